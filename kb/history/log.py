"""The commits that changed a file, or some of its lines."""

from pathlib import Path

from ..files.git_command import GitError, run_git, run_git_bytes
from ..files.notebook import is_notebook
from ..records import Commit, History, Span
from ..store.contents import Contents
from ..text import counted, split_lines, to_text
from .diff import checkout, line_changes

# A repository's settings could otherwise have its own diff, text conversion or signature program run.
_LOG = ("log", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-patch", "--no-color", "--encoding=UTF-8")
_FORMAT = "--format=%x00%H%x00%aI%x00%aN%x00%s%x00%b"
_FIELDS = 5


def history(contents: Contents, root: Path | None, path: str, spans: list[Span]) -> History:
    """With no `spans`, of the whole file, followed through renames."""
    root = checkout(root, "history")
    # A file of a submodule has its history there, so git is asked in the nearest folder that exists.
    file = root / path
    folder = root if contents.header.commit else next(above for above in file.parents if above.is_dir())
    name, start = file.relative_to(folder).as_posix(), contents.header.commit or "HEAD"
    is_shallow = run_git(folder, "rev-parse", "--is-shallow-repository").strip() == "true"
    notes = ["The clone is shallow, so older commits are missing."] if is_shallow else []
    if not _is_committed(folder, start, name):
        return History((), (*notes, f"{path} has not been committed under this name."))
    committed = run_git_bytes(folder, "cat-file", "blob", f"{start}:./{name}")

    before = split_lines(to_text(committed, contents.files[path].encoding))
    if spans and (is_notebook(path) or len(before) != len(committed.removesuffix(b"\n").split(b"\n"))):
        notes.append("Git numbers this file's lines differently, so this is the history of the whole file.")
        spans = []
    if not spans:
        if not is_notebook(path) and before != list(contents.lines(path)):
            notes.append("The file has changes that are not committed.")
        return History(_log(folder, "--follow", start, "--", f":(literal){name}"), tuple(notes))

    ranges, edited = _committed_ranges(before, list(contents.lines(path)), spans)
    if edited:
        notes.append(f"{counted(edited, 'line')} of these changed after the last commit.")
    options = [f"-L{lines.start + 1},{lines.stop}:./{name}" for lines in ranges]
    return History(_log(folder, *options, start) if options else (), tuple(notes))


def _is_committed(folder: Path, commit: str, name: str) -> bool:
    try:
        run_git(folder, "rev-parse", "--verify", f"{commit}:./{name}")
    except GitError:
        return False
    return True


def _committed_ranges(before: list[str], after: list[str], spans: list[Span]) -> tuple[list[range], int]:
    """Where these lines, or those that they replaced, stand in the commit, and how many of them are new."""
    ranges: list[range] = []
    edited = 0
    for is_same, old, new in line_changes(before, after):
        for span in spans:
            first, stop = max(new.start, span.start_line - 1), min(new.stop, span.end_line)
            if first < stop:
                ranges.append(old[first - new.start : stop - new.start] if is_same else old)
                edited += 0 if is_same else stop - first
    return [lines for lines in ranges if lines], edited


def _log(folder: Path, *arguments: str) -> tuple[Commit, ...]:
    output = run_git_bytes(folder, *_LOG, _FORMAT, *arguments).decode(errors="replace")
    fields = [field.strip() for field in output.split("\0")[1:]]
    return tuple(Commit(*fields[start : start + _FIELDS]) for start in range(0, len(fields), _FIELDS))
