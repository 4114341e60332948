"""The files of a folder on disk, less what git would ignore."""

import errno
import os
import stat
import time
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from ..errors import InputError
from ..records import Skip
from ..settings import Limits, Selection
from .checkout import Checkout, common_directory
from .git import git_root, is_checkout
from .observed import FOLDER, LEFT_OUT, Observed, is_folder, stamp
from .patterns import Patterns, first_verdict
from .scope import NEVER_LISTED, RULE_FILES, Scope, printable
from .screening import screen, size_limit
from .source import Candidate, Listing

_FOREIGN_NAMES = {
    "node_modules": "installed packages",
    "bower_components": "installed packages",
    "__pycache__": "a cache",
    ".hg": "version control data",
    ".svn": "version control data",
    ".bzr": "version control data",
    ".jj": "version control data",
}
_FOREIGN_MARKERS = {
    "pyvenv.cfg": "a virtual environment",
    "conda-meta": "a virtual environment",
    "CACHEDIR.TAG": "a cache",
}
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


@dataclass(frozen=True, slots=True)
class _Folder:
    path: str
    """From the root; empty, or ending in `/`."""
    scope: Scope
    checkout: Checkout | None = None
    git_rules: tuple[Patterns, ...] = ()
    """Innermost first."""
    is_ignored: bool = False
    """Git ignores it, so only what is tracked counts."""
    is_wanted: bool = False
    """A `!` line of `.codekenignore` names it."""


class WorkingTree:
    def __init__(self, root: Path, selection: Selection, limits: Limits, kb_directory: Path | None = None) -> None:
        self._root = os.path.realpath(root)
        self._selection = selection
        self._limits = limits
        self._kb_directory = os.path.realpath(kb_directory) if kb_directory else None
        self._real_names: dict[str, str] = {}
        self._above = ""
        """The way from the top of the checkout down to the root, which git's rules see as part of each path."""
        self.observed = Observed()
        """By the last listing."""

    @property
    def setting(self) -> str:
        """All that decides a listing, besides what it observes."""
        homes = map(os.environ.get, ("HOME", "XDG_CONFIG_HOME"))
        top = git_root(Path(self._root))
        return ascii((self._root, top, self._selection, self._limits, self._kb_directory, *homes))

    def list(self) -> Listing:
        listing, self.observed = Listing([], []), Observed()
        try:
            pending = [*self._visit(self._top(), listing)]
        except OSError as error:
            raise InputError(f"{self._root} could not be read as a folder: {error.strerror}") from error
        while pending:
            folder = pending.pop()
            try:
                pending += self._visit(folder, listing)
            except OSError as error:
                listing.skipped.append(Skip(printable(folder.path[:-1]), f"unreadable: {error.strerror}"))
                self.observed.is_complete = False
        listing.candidates.sort(key=attrgetter("path"))
        listing.skipped.sort(key=attrgetter("path"))
        return listing

    def read(self, candidate: Candidate) -> bytes:
        """Checks again what the listing checked, since the file may have been replaced meanwhile."""
        file = os.path.join(self._root, self._real_names.get(candidate.path, candidate.path))
        with open(file, "rb", opener=lambda name, _: os.open(name, _OPEN_FLAGS)) as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "no longer a regular file")
            if status.st_size > size_limit(candidate.path, self._limits.max_file_bytes):
                raise OSError(errno.EFBIG, "grew past the size limit")
            return stream.read(status.st_size)

    def close(self) -> None:
        """Nothing stays open."""

    def _top(self) -> _Folder:
        """The root, with the rules that it inherits from a checkout around it."""
        alone = _Folder("", Scope.of(self._selection))
        self._above = ""
        top = git_root(Path(self._root))
        if top is None or top == Path(self._root):
            return alone
        checkout = Checkout(str(top), "", self.observed)
        rules, above, is_ignored = checkout.standing_rules(), "", False
        for name in Path(self._root).relative_to(top).parts:
            content = self.observed.read_rules(str(top / above / ".gitignore"))
            rules = (Patterns(content, above, checkout.ignore_case), *rules)
            is_ignored = is_ignored or bool(first_verdict(rules, above + name, True))
            above += f"{name}/"
        with os.scandir(self._root) as entries:
            hides_all = is_ignored or all(
                entry.name in NEVER_LISTED or first_verdict(rules, above + entry.name, is_folder(entry))
                for entry in entries
            )
        if hides_all and not checkout.tracks(above[:-1]):
            return alone  # asked for by name, yet no part of the outer project: an unpacked library, say
        self._above = above
        return replace(alone, checkout=checkout, git_rules=rules, is_ignored=is_ignored)

    def _visit(self, folder: _Folder, listing: Listing) -> tuple[_Folder, ...]:
        """Add one folder's files to the listing, and return its subfolders."""
        location = os.path.join(self._root, folder.path)
        with os.scandir(location) as scan:
            entries = {entry.name: entry for entry in scan}
        stamps = {name: FOLDER if is_folder(entry) else LEFT_OUT for name, entry in entries.items()}
        self.observed.folders[location] = stamps
        if folder.path and not folder.is_wanted and (kind := self._foreign_kind(folder, location, entries)):
            listing.skipped.append(Skip(printable(folder.path[:-1]), f"not the project's own: {kind}"))
            return ()
        folder = self._with_own_rules(folder, location, entries)

        subfolders: list[_Folder] = []
        now = time.time_ns()
        for name, entry in entries.items():
            path, is_subfolder = folder.path + name, stamps[name] == FOLDER
            choice = folder.scope.verdict(path, is_subfolder)
            if choice or name in NEVER_LISTED:
                continue
            is_ignored = choice is None and (
                folder.is_ignored or bool(first_verdict(folder.git_rules, self._above + path, is_subfolder))
            )
            if is_ignored and not self._is_tracked(folder, path):
                continue
            if not is_subfolder:
                stamps[name] = self._add_file(path, entry, now, listing)
            elif os.path.normpath(entry.path) != self._kb_directory:
                scope, is_wanted = folder.scope.inside(path), choice is False
                subfolders.append(_Folder(f"{path}/", scope, folder.checkout, folder.git_rules, is_ignored, is_wanted))
        return tuple(subfolders)

    def _is_tracked(self, folder: _Folder, path: str) -> bool:
        return folder.checkout is not None and folder.checkout.tracks(self._above + path)

    def _foreign_kind(self, folder: _Folder, location: str, entries: dict[str, os.DirEntry[str]]) -> str | None:
        kind = _FOREIGN_NAMES.get(folder.path[:-1].rpartition("/")[2])
        kind = kind or next((marked for marker, marked in _FOREIGN_MARKERS.items() if marker in entries), None)
        if ".git" in entries and folder.checkout and common_directory(location) == folder.checkout.common_directory:
            kind = "another work tree of this repository"
        return kind if kind and not self._is_tracked(folder, folder.path[:-1]) else None

    def _with_own_rules(self, folder: _Folder, location: str, entries: dict[str, os.DirEntry[str]]) -> _Folder:
        base, read_rules = self._above + folder.path, self.observed.read_rules
        if ".git" in entries and is_checkout(location):
            # A submodule or a nested repository answers to its own rules only.
            checkout = Checkout(location, base, self.observed)
            folder = replace(folder, checkout=checkout, git_rules=checkout.standing_rules(), is_ignored=False)
        if ".gitignore" in entries:
            ignore_case = folder.checkout is not None and folder.checkout.ignore_case
            patterns = Patterns(read_rules(entries[".gitignore"].path), base, ignore_case)
            folder = replace(folder, git_rules=(patterns, *folder.git_rules))
        for name in entries.keys() & RULE_FILES:
            folder = replace(folder, scope=folder.scope.with_rules(name, read_rules(entries[name].path), folder.path))
        return folder

    def _add_file(self, real_path: str, entry: os.DirEntry[str], now: int, listing: Listing) -> str:
        """Returns its stamp, even if it is skipped."""
        path = printable(real_path)
        try:
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return ""
        except OSError as error:
            listing.skipped.append(Skip(path, f"unreadable: {error.strerror}"))
            return ""
        if not stat.S_ISREG(status.st_mode):
            is_link = stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode)
            skip = Skip(path, "link: never followed" if is_link else "special file: a pipe, socket or device")
        elif path != real_path and os.path.lexists(os.path.join(self._root, path)):
            skip = Skip(path, "unreadable: its name is not UTF-8, and another file has the name it would be given")
        else:
            skip = screen(path, status.st_size, self._limits.max_file_bytes)
        stamped = stamp(status, now)
        if skip:
            listing.skipped.append(skip)
        else:
            listing.candidates.append(Candidate(path, status.st_size, stamped))
            if path != real_path:
                self._real_names[path] = real_path
        return stamped
