"""What a name can stand for. `None`, where a target is expected, means that nothing settles it."""

from dataclasses import dataclass
from typing import Final

from ..outline import Symbol


@dataclass(frozen=True, slots=True)
class Module:
    """The top-level names of some files, with those that they import."""

    files: tuple[str, ...]
    folder: str | None = None
    """Where its submodules are."""
    scope: str = ""
    """The qualified name that its definitions stand under, such as a Go package's."""


@dataclass(frozen=True, slots=True)
class Namespace:
    """The qualified names that begin with `name`, in any file."""

    name: str


@dataclass(frozen=True, slots=True)
class Value:
    """A variable, whose `type` is to be read in `scope` of `path`."""

    path: str
    scope: str
    type: str


@dataclass(frozen=True, slots=True)
class Parents:
    """What `super` stands for inside `child`."""

    child: Symbol


class Outside:
    """Known not to be the project's."""


OUTSIDE: Final = Outside()

Target = Symbol | Module | Namespace | Value | Parents | Outside
