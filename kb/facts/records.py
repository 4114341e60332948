"""What one file says, before it is joined with the rest. Stored by position, so a change needs a new SCAN_VERSION.

A text may hold `HOLE`s: expressions whose value the file does not give. The join fills those that name a constant.
"""

import re
from typing import Literal

import msgspec

from . import Column, EntryKind, Role

HOLE = re.compile("\x02([^\x03]*)\x03")


def hole(name: str = "") -> str:
    return f"\x02{name}\x03"


class Record(msgspec.Struct, frozen=True, array_like=True, tag=True):
    line: int


class Handler(msgspec.Struct, frozen=True, array_like=True):
    name: str = ""
    """With dots between its parts."""
    by_convention: bool = False
    """The name is not in scope: it ends a qualified name, in any letter case and with or without underscores."""
    lines: tuple[int, int] | None = None
    """Where it stands, if it is in this file."""
    wrapper: str = ""
    """The function that `name` is passed to, which stands for it if it is no definition."""


class Route(Record, frozen=True):
    methods: tuple[str, ...]
    """Empty if its handler is a class with a method for each."""
    pattern: str
    handler: Handler
    router: str = ""
    """The name, in this file, of what it is added to."""


class Router(Record, frozen=True):
    name: str
    prefix: str


class Mount(Record, frozen=True):
    """Serves the routes of the router `child`, or of the whole `file`, under a prefix of `router`."""

    router: str
    prefix: str
    child: str = ""
    file: str = ""
    replaces_prefix: bool = False
    may_be_empty: bool = False


class Filter(Record, frozen=True):
    """A method that runs before the handlers of the class at this line, and of its subclasses."""

    method: str
    only: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


class Start(Record, frozen=True):
    """An entry point that is no route."""

    kind: EntryKind
    name: str
    handler: Handler


class Link(Record, frozen=True):
    """A form, link or redirect that sends a browser to a page."""

    file: str
    """Without its folder."""


class Schema(Record, frozen=True):
    """A table's definition, or a change to it."""

    action: Literal["create", "alter", "drop", "rename", "temporary"]
    table: str
    columns: tuple[Column, ...] = ()
    dropped: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    new_name: str = ""
    kind: str = "table"
    order: str = ""
    """Where the names of the files do not give the order of migrations."""


class Access(Record, frozen=True):
    table: str
    role: Role
    certain: bool = True
    """If not, it counts only when something else shows that there is such a table."""
    method: str = ""
    """The qualified name of the method that runs it, for a statement that stands outside the code."""


class Relation(msgspec.Struct, frozen=True, array_like=True):
    name: str
    model: str
    reverse: str = ""
    """Its name on the other model."""
    through: str = ""
    """Its own table, if it has one."""
    is_eager: bool = False
    cascades: bool = False


class Model(Record, frozen=True):
    """A class that stands for a table, if it `is_model` or one of its bases is one."""

    name: str
    is_model: bool
    bases: tuple[str, ...] = ()
    table: str = ""
    default_table: str = ""
    inherits: Literal["always", "declared", "never"] = "never"
    """When it shares the table of its base: always, or only one that the base names."""
    abstract: bool = False
    columns: tuple[Column, ...] = ()
    relations: tuple[Relation, ...] = ()
    kind: str = "table"


class Repository(Record, frozen=True):
    """A class whose methods read and write a model."""

    name: str
    model: str


class ModelUse(Record, frozen=True):
    """A read or write of whatever `steps` lead to: class names, members, `calls()` and `=variables`."""

    steps: tuple[str, ...]
    role: Role
    verb: str = ""
    column: str = ""
    """It counts only if the model has this column."""
    is_implied: bool = False
    """The framework reads or writes for this line, but elsewhere. It counts in a trace, and is not listed."""


class SettingUse(Record, frozen=True):
    name: str
    kind: Literal["environment", "config"]
    defines: bool = False
    certain: bool = True
    """If not, it counts only when something else shows that there is such a setting."""


class FileAccess(Record, frozen=True):
    """A COBOL statement on the file with a DD name, or on a CICS file."""

    file: str
    role: Role
    cics: bool = False
    certain: bool = True
    copied: tuple[str, str] | None = None
    """It holds only if this copybook has this record."""


class JobStep(Record, frozen=True):
    name: str
    program: str
    procedure: str
    data_sets: tuple[tuple[str, str, int], ...]
    """Each DD name with its data set and its line."""
    symbols: tuple[tuple[str, str], ...] = ()
    inside: str = ""
    """The procedure that it is a step of."""
    copies: tuple[tuple[str, str], ...] = ()
    """The DD names that IDCAMS copies from and to."""
    created: tuple[int, ...] = ()
    """The lines of the data sets that are new."""


class Alias(Record, frozen=True):
    """Another name for a data set: a CICS file, an alternate index or its path."""

    name: str
    data_set: str
    cics: bool = False


class Unreadable(Record, frozen=True):
    topic: Literal["entries", "tables", "config", ""]
    """Empty if it may be any."""
    reason: str


Fact = (
    Route | Router | Mount | Filter | Start | Link
    | Schema | Access | Model | Repository | ModelUse
    | SettingUse
    | FileAccess | JobStep | Alias
    | Unreadable
)  # fmt: skip
FileFacts = dict[str, list[Fact]]
"""By the name of the framework that found them."""

_DECODER = msgspec.json.Decoder(FileFacts)


def pack(facts: FileFacts) -> str:
    return msgspec.json.encode(facts).decode() if facts else ""


def unpack(packed: str) -> FileFacts:
    return _DECODER.decode(packed) if packed else {}
