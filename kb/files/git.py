"""A commit, read straight from git's objects."""

import contextlib
import errno
import os
import subprocess
from pathlib import Path

from ..errors import InputError
from ..records import Skip
from ..settings import Limits, Selection
from .git_command import GitError, run_git, start_git
from .scope import IGNORE_FILE, NEVER_LISTED, RULE_FILES, Scope, printable, read_rules
from .screening import screen
from .source import Candidate, Listing

_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


def is_checkout(folder: Path | str) -> bool:
    """In a submodule or a linked work tree, `.git` is a file that names the real folder."""
    marker = os.path.join(folder, ".git")
    return os.path.isfile(os.path.join(marker, "HEAD")) or read_rules(marker).startswith(b"gitdir:")


def git_root(folder: Path) -> Path | None:
    """The top of the checkout that holds `folder`."""
    folder = folder.resolve()
    return next((above for above in (folder, *folder.parents) if is_checkout(above)), None)


def is_tracked(folder: Path) -> bool:
    """Whether git tracks `folder` itself, as a link or a submodule, or any file in it."""
    parent = folder.absolute().parent
    if not os.path.lexists(folder) or git_root(parent) is None:
        return False
    try:
        return bool(run_git(parent, "ls-files", "-z", "--", f":(literal,icase){folder.absolute().name}"))
    except GitError:
        return False


class GitRevision:
    """The files that commit `rev` has under `root`, which may be a subfolder of its repository."""

    def __init__(self, root: Path, rev: str, selection: Selection, limits: Limits) -> None:
        self._root = root
        self._selection = selection
        self._limits = limits
        self._reader: subprocess.Popen[bytes] | None = None
        self.commit = resolve_commit(root, rev)

    def list(self) -> Listing:
        entries: dict[str, tuple[str, str, str]] = {}
        for row in self._rows():
            details, _, path = row.partition("\t")
            mode, _, blob, size = details.split()
            entries[printable(path)] = (mode, blob, size)
        if not entries:
            raise InputError(f"commit {self.commit[:12]} has no files in {self._root}; pick another revision")

        scopes: dict[str, Scope | None] = {}
        listing = Listing([], [])
        for path, (mode, blob, size) in sorted(entries.items()):
            folder, _, name = path.rpartition("/")
            scope = self._scope(folder, scopes, entries)
            if scope is None or name in NEVER_LISTED or scope.verdict(path, mode == _SUBMODULE_MODE):
                continue
            if mode == _SUBMODULE_MODE:
                listing.skipped.append(Skip(path, "submodule: its files are in another repository"))
            elif mode == _LINK_MODE:
                listing.skipped.append(Skip(path, "link: never followed"))
            elif not size.isdigit():
                listing.skipped.append(Skip(path, "unreadable: this clone lacks its content"))
            elif skip := screen(path, int(size), self._limits.max_file_bytes):
                listing.skipped.append(skip)
            else:
                listing.candidates.append(Candidate(path, int(size), blob))
        return listing

    def read(self, candidate: Candidate) -> bytes:
        return self._blob(candidate.stamp)

    def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader is not None:
            reader.kill()
            with contextlib.suppress(OSError):
                reader.communicate()

    def _rows(self) -> tuple[str, ...]:
        try:
            return tuple(run_git(self._root, "ls-tree", "-r", "-l", "-z", self.commit).split("\0")[:-1])
        except GitError as error:
            remedy = "if this is a partial clone, check the commit out once so that git fetches it"
            raise InputError(f"commit {self.commit[:12]} could not be read ({error}); {remedy}") from error

    def _scope(
        self, folder: str, known: dict[str, Scope | None], entries: dict[str, tuple[str, str, str]]
    ) -> Scope | None:
        """None if the whole folder is left out."""
        missing: list[str] = []
        above = folder
        while above not in known:
            missing.append(above)
            if not above:
                break
            above = above.rpartition("/")[0]
        for path in reversed(missing):
            parent, _, name = path.rpartition("/")
            scope = known[parent] if path else Scope.of(self._selection)
            if scope is None or name in NEVER_LISTED or name in (".", "..") or (path and scope.verdict(path, True)):
                known[path] = None
                continue
            prefix = f"{path}/" if path else ""
            for rules in RULE_FILES:
                mode, blob, size = entries.get(prefix + rules, ("", "", ""))
                if mode != _LINK_MODE and size.isdigit() and int(size) <= self._limits.max_file_bytes:
                    scope = scope.with_rules(rules, self._blob(blob), prefix)
            # What is kept from the model today must not reach it through an older commit.
            if current := read_rules(os.path.join(self._root, prefix + IGNORE_FILE)):
                scope = scope.with_rules(IGNORE_FILE, current, prefix)
            known[path] = scope.inside(path) if path else scope
        return known[folder]

    def _blob(self, blob: str) -> bytes:
        """Plain `cat-file` applies no filter and no text conversion, which are programs of the repository's choice."""
        reader = self._reader = self._reader or start_git(self._root, "cat-file", "--batch")
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{blob}\n".encode())
        reader.stdin.flush()
        match reader.stdout.readline().split():
            case [_, b"blob", size] if len(data := reader.stdout.read(int(size))) == int(size):
                reader.stdout.read(1)
                return data
            case _:
                self.close()
                raise OSError(errno.EIO, "git lacks its content, or it is damaged")


def resolve_commit(root: Path, rev: str) -> str:
    """The full id of the commit that `rev` names."""
    try:
        run_git(root, "rev-parse", "--git-dir")
    except GitError as error:
        raise InputError(f"--rev needs a git repository, and {root} is not a usable one: {error}") from error
    try:
        # In two steps, because a suffix would become part of a revision such as `:/message`.
        named = run_git(root, "rev-parse", "--verify", "--end-of-options", rev).strip()
        commit = run_git(root, "rev-parse", "--verify", "--end-of-options", f"{named}^{{commit}}").strip()
    except GitError:
        commit = ""
    if not commit.isalnum():
        raise InputError(f"no commit named {rev!r} in {root}; give a branch, a tag or a commit id")
    return commit
