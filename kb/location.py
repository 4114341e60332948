"""Finding the knowledge base, or the project that should get one, from the current folder."""

import os
from pathlib import Path

from .errors import InputError
from .paths import DEFAULT_FOLDER
from .settings import Limits, Selection
from .store.store import Store


def absolute(typed: str | os.PathLike[str]) -> Path:
    """With `~` expanded where it can be, and links left as they are."""
    if "\0" in os.fspath(typed):
        raise InputError(f"{os.fspath(typed)!r} is not a path")
    return Path(os.path.expanduser(typed)).absolute()


def find_directory(start: Path) -> Path | None:
    """The nearest knowledge base at or above a folder, unless the folder is in a checkout which that one leaves out."""
    checkout: Path | None = None
    for folder in (start, *start.parents):
        if Store(folder / DEFAULT_FOLDER).exists:
            return folder / DEFAULT_FOLDER if checkout is None or _lists(folder, checkout) else None
        checkout = checkout or (folder if os.path.lexists(folder / ".git") else None)
    return None


def _lists(project: Path, checkout: Path) -> bool:
    """A submodule is part of the project. A second work tree, or a clone in an ignored folder, is not."""
    from .files.tree import WorkingTree

    inside = checkout.relative_to(project).as_posix() + "/"
    return any(file.path.startswith(inside) for file in WorkingTree(project, Selection(), Limits()).list().candidates)


def current_project(start: Path) -> Path:
    """The git root, else the folder itself; never the home folder, which holds far more than a project."""
    from .files.git import git_root

    home = Path.home().resolve()
    for folder in (git_root(start), start):
        if folder is not None and not home.is_relative_to(folder.resolve()):
            return folder
    raise InputError(f"{start} is not a project; change to one, or run `codeken index PATH`")


def refuse_if_tracked(directory: Path) -> None:
    """One that came with a repository could name any folder to read and any server to send it to."""
    from .files.git import is_tracked

    if directory.name == DEFAULT_FOLDER and is_tracked(directory):
        raise InputError(
            f"git tracks {directory}, so it may be a stranger's; remove it with `git rm -r`, or pass another --kb"
        )
