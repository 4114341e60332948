"""The map of an application: how work comes in, where its data is, who touches it, and what configures it.

Facts are read from each file when it is scanned (`extract`), and joined when they are asked for (`application`).
"""

from dataclasses import dataclass
from typing import Literal

from ..outline import EntryPoint

Role = Literal["read", "write"]
Topic = Literal["entries", "tables", "config"]
EntryKind = Literal["route", "cgi", "page", "script", "program", "command", "scheduled", "queued", "job", "transaction"]


@dataclass(frozen=True, slots=True, order=True)
class Site:
    path: str
    line: int
    symbol: str = ""
    """The qualified name of the definition that holds the line."""
    certain: bool = True
    """False if only a name or a convention says that the line belongs here."""


@dataclass(frozen=True, slots=True)
class Entry(EntryPoint):
    """A way in. `symbol`, `path` and the lines are its handler's, or its declaration's if that was not found."""

    end_line: int
    framework: str
    declared: Site
    has_handler: bool = True


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str = ""
    primary: bool = False
    references: str = ""
    """The table that it is a foreign key to."""
    line: int = 0
    path: str = ""
    """Where it is declared, or for a foreign key where that is."""


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    kind: str
    """`table`, `view`, `data set`, or `file` for a COBOL or CICS file that nothing binds to a data set."""
    columns: tuple[Column, ...]
    defined: tuple[Site, ...]
    readers: tuple[Site, ...]
    writers: tuple[Site, ...]


@dataclass(frozen=True, slots=True)
class Setting:
    """It holds no value, as that may be a secret."""

    name: str
    kind: str
    """`environment` or `config`."""
    defined: tuple[Site, ...]
    readers: tuple[Site, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """A line that leads on to `callee`, a definition or a template in the file `callee_path`."""

    path: str
    line: int
    symbol: str
    certain: bool
    """False if this step, or one on the way to it, is uncertain."""
    depth: int
    kind: str
    callee: str
    callee_path: str


@dataclass(frozen=True, slots=True)
class Reached:
    name: str
    access: Role
    via: tuple[Site, ...]
    """The shortest chain of lines from the start to one that touches the table."""
    step: int | None = None
    """The place among the trace's steps of the last call in that chain."""

    @property
    def certain(self) -> bool:
        return all(site.certain for site in self.via)


@dataclass(frozen=True, slots=True)
class Trace:
    start: str
    steps: tuple[Step, ...]
    tables: tuple[Reached, ...]
    templates: tuple[str, ...]
    unread: tuple["Unread", ...] = ()
    """On the way, so the tables may be more."""


@dataclass(frozen=True, slots=True, order=True)
class Unread:
    """Something that looked like a fact but could not be read."""

    path: str
    line: int
    topic: str
    """`entries`, `tables` or `config`."""
    reason: str


@dataclass(frozen=True, slots=True)
class Basis:
    """What an answer on one topic rests on, and what it lacks."""

    frameworks: tuple[str, ...]
    unread: tuple[Unread, ...]
    unexamined: tuple[str, ...]
    """Source files that no rule could read, because they were not parsed."""
