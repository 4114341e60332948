"""How a snapshot differs from a commit. `git diff` is not used, because it runs the repository's filter programs."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from ..errors import InputError
from ..files.decode import decode
from ..files.git import GitRevision, git_root, resolve_commit
from ..files.git_command import GitError, run_git
from ..files.screening import refusal
from ..outline import Symbol
from ..records import Span
from ..scan.pool import scan_files
from ..scan.result import RawFile
from ..settings import Selection, read_section
from ..store.contents import Contents
from ..text import split_lines

_NAMED_ELSEWHERE = ("module", "class", "type", "function", "method", "property", "constant")


@dataclass(frozen=True)
class Diff:
    base: str
    """The commit that the snapshot was compared with."""
    spans: tuple[Span, ...]
    """The snapshot's lines that are new or changed."""
    removed: tuple[Symbol, ...]
    """Definitions that only the commit has."""
    deleted: tuple[str, ...]
    """Files that only the commit has."""


def diff(contents: Contents, root: Path | None, rev: str) -> Diff:
    """From where the snapshot's branch left `rev`, as a pull request shows it, and with what is not committed."""
    root = checkout(root, "a diff")
    base = _merge_base(root, re.sub(r"\.\.\.?(?:HEAD)?$", "", rev), contents.header.commit or "HEAD")
    old_files, unchanged = _read_changed(contents, root, base)
    added = contents.files.keys() - unchanged - {file.path for file in old_files}
    spans = [Span(path, 1, max(contents.files[path].lines, 1)) for path in sorted(added)]
    removed: list[Symbol] = []
    for old, scan in zip(old_files, scan_files(old_files, contents.header.limits), strict=True):
        exists = old.path in contents.files
        now = {symbol.qualified_name: symbol for symbol in contents.outline(old.path).symbols} if exists else {}
        removed += (s for s in scan.outline.symbols if s.qualified_name not in now and s.kind in _NAMED_ELSEWHERE)
        if exists:
            before = split_lines(decode(old.path, old.data, old.encoding).text)
            spans += _changed_spans(old.path, before, contents.lines(old.path), scan.outline.symbols, now)
    deleted = tuple(file.path for file in old_files if file.path not in contents.files)
    return Diff(base, tuple(dict.fromkeys(spans)), tuple(removed), deleted)


def checkout(root: Path | None, wanted: str) -> Path:
    if root is None or not root.is_dir() or git_root(root) is None:
        raise InputError(f"{wanted} comes from git, and the project's folder is not in a git checkout on this machine")
    return root


def line_changes(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Stretches of old and new lines, counted from 0, and whether the two are the same."""
    head = _same_at_start(before, after)
    tail = _same_at_start(before[head:][::-1], after[head:][::-1])
    old, new = range(head, len(before) - tail), range(head, len(after) - tail)
    yield True, range(head), range(head)
    matcher = SequenceMatcher(None, before[head : old.stop], after[head : new.stop])
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        yield tag == "equal", old[old_start:old_stop], new[new_start:new_stop]
    yield True, range(old.stop, len(before)), range(new.stop, len(after))


def _same_at_start(before: Sequence[str], after: Sequence[str]) -> int:
    differing = (index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differing, min(len(before), len(after)))


def _merge_base(root: Path, rev: str, tip: str) -> str:
    commits = resolve_commit(root, rev), resolve_commit(root, tip)
    try:
        return run_git(root, "merge-base", *commits).strip()
    except GitError as error:
        raise InputError(f"{rev} shares no commit with {tip}; if the clone is shallow, fetch more of it") from error


def _read_changed(contents: Contents, root: Path, commit: str) -> tuple[list[RawFile], set[str]]:
    """The commit's version of each file that differs, and the paths of the others."""
    asked, configured = contents.header.selection, read_section(root, "index", Selection)
    selection = Selection(asked.include or configured.include, (*configured.exclude, *asked.exclude))
    skipped = {skip.path for skip in contents.skipped}
    changed: list[RawFile] = []
    unchanged: set[str] = set()
    with closing(GitRevision(root, commit, selection, contents.header.limits)) as revision:
        listing = revision.list()
        submodules = tuple(f"{skip.path}/" for skip in listing.skipped if skip.reason.startswith("submodule"))
        unchanged.update(path for path in contents.files if path.startswith(submodules))
        for candidate in listing.candidates:
            path, file = candidate.path, contents.files.get(candidate.path)
            if file and file.size == candidate.size and _is_blob(contents.data(path), candidate.stamp):
                unchanged.add(path)
            elif path not in skipped and not refusal(path, data := revision.read(candidate), file and file.encoding):
                changed.append(RawFile(path, data, file and file.encoding))
    return changed, unchanged


def _is_blob(data: bytes, blob: str) -> bool:
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == blob


def _changed_spans(
    path: str, before: Sequence[str], after: Sequence[str], old_symbols: Sequence[Symbol], now: dict[str, Symbol]
) -> Iterator[Span]:
    """A deleted line is a change to the definition that held it, and not to whatever now stands in its place."""
    for is_same, old, new in line_changes(before, after):
        if is_same:
            continue
        if written := [index + 1 for index in new if after[index].strip()]:
            yield Span(path, written[0], written[-1])
        for number in (index + 1 for index in old if before[index].strip()):
            holders = (s for s in old_symbols if s.lead_line <= number <= s.end_line and s.kind != "module")
            holder = min(holders, key=lambda symbol: symbol.length, default=None)
            if holder is None and not written:
                yield Span(path, 1, 1)  # stands for the file's top level
            elif holder and (kept := now.get(holder.qualified_name)) and not _overlaps(kept, written):
                yield Span(path, kept.start_line, kept.start_line)


def _overlaps(symbol: Symbol, lines: Sequence[int]) -> bool:
    return bool(lines) and symbol.lead_line <= lines[-1] and lines[0] <= symbol.end_line
