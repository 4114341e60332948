"""The semantic IR: one shape for what a file defines, imports and calls, in every language.

These records are stored by field name, so a new field needs a default.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .records import Span

FUNCTION_KINDS = ("function", "method")
MOST_AFFECTED = 10_000
"""An impact takes no further step once it has this many places."""
UNKNOWN = "?"
"""Stands for an expression that is no chain of names and calls."""
BUILT_IN = "!"
"""Stands for a literal, such as a string or a list, as a receiver or a type."""


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    qualified_name: str
    kind: str
    """`module`, `class`, `function`, `method`, `property`, `constant`, `variable`, `type`, `declaration`, `section`."""
    path: str
    start_line: int
    end_line: int
    lead_line: int
    """Where its comment and decorators begin; `start_line` when it has none."""
    parent: str = ""
    """The qualified name of the definition that holds it."""
    signature: str = ""
    doc: str = ""
    role: str = ""
    """Of a class: `data`, `utility`, `exception`, `interface`, `test`, ..."""
    bases: tuple[str, ...] = ()
    public: bool = True
    type: str = ""
    """What it holds or returns, written as `Variable.type` is."""
    parameters: int = -1
    """How many it takes, where that tells overloads apart."""
    alias: str = ""
    """What it is another name for, as in `weigh = weigh_parcel`."""

    def __hash__(self) -> int:
        return hash((self.path, self.qualified_name, self.start_line))  # far quicker than all the fields

    @property
    def span(self) -> Span:
        return Span(self.path, self.start_line, self.end_line)

    @property
    def length(self) -> int:
        return self.end_line - self.start_line + 1


def holders_by_line(symbols: Iterable[Symbol]) -> dict[int, Symbol]:
    """The innermost definition at each line. `self.x = 1` defines a property, but the line is its function's."""
    holders: dict[int, Symbol] = {}
    for symbol in sorted(symbols, key=lambda symbol: -symbol.length):
        outer = holders.get(symbol.start_line)
        if not (outer and outer.kind in FUNCTION_KINDS and symbol.kind not in (*FUNCTION_KINDS, "class")):
            holders.update(dict.fromkeys(range(symbol.lead_line, symbol.end_line + 1), symbol))
    return holders


@dataclass(frozen=True, slots=True)
class Import:
    module: str
    line: int
    name: str = ""
    """What it takes from the module: a name, `*` for all, or nothing for the module itself."""
    alias: str = ""
    kind: str = ""
    """A tag by which a language's query tells its resolver what form this is."""
    scope: str = ""
    """The qualified name of the enclosing definition."""


@dataclass(frozen=True, slots=True)
class Export:
    name: str
    local: str
    """Its name inside the file."""
    kind: str = ""
    scope: str = ""


@dataclass(frozen=True, slots=True)
class Parent:
    """Class `child` extends, implements or mixes in `name`."""

    child: str
    name: str
    line: int


@dataclass(frozen=True, slots=True)
class Variable:
    """A name that hides outer ones in its scope, and may have a known type."""

    name: str
    scope: str
    type: str = ""
    """A declared type such as `a.B`, or the call that made it such as `a.make()`; empty if unknown."""
    hides_calls: bool = True
    """False if the calls with its name all stand before it, or outside its block."""


@dataclass(frozen=True, slots=True)
class Reference:
    """The first mention in a file of a name that may be another file's, with no import to say so."""

    name: str
    line: int
    scope: str = ""
    arguments: int = -1
    """How many type arguments it is given, where that tells types apart."""


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    line: int
    caller: str = ""
    """The qualified name of the enclosing definition."""
    receiver: str = ""
    """What it is called on, without arguments (`self.pool.get()`), or `?` if that is no chain of names."""
    arguments: int = -1
    is_reference: bool = False
    """The function is only named, to be called later: `Class::method` or `\\&name`."""


class Read(NamedTuple):
    """A name that is neither called nor a local variable's. A tuple, because there are millions."""

    name: str
    line: int
    scope: str = ""
    receiver: str = ""


@dataclass(frozen=True, slots=True)
class Outline:
    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    calls: tuple[Call, ...] = ()
    doc: str = ""
    entry_points: tuple[int, ...] = ()
    """Lines at which the file starts as a program."""
    dynamic_loads: tuple[int, ...] = ()
    """Lines that load or evaluate code chosen at run time."""
    exports: tuple[Export, ...] = ()
    parents: tuple[Parent, ...] = ()
    variables: tuple[Variable, ...] = ()
    references: tuple[Reference, ...] = ()
    blocks: tuple[tuple[int, int], ...] = ()
    """First and last lines of what groups members without being a symbol, as Rust's `impl` does."""
    reads: tuple[Read, ...] = ()
    templates: tuple[Import, ...] = ()
    """The names under which it may `render` or `include` a template."""
    template_reads: tuple[Read, ...] = ()
    """Of a template: the members and functions of the application that its tags may mean."""
    facts: str = ""
    """Its routes, tables and settings, packed by `facts.records`."""


@dataclass(frozen=True, slots=True)
class Edge:
    """File `source` uses file `target`, as `line` of `source` proves."""

    source: str
    target: str
    kind: str
    """`import`, `inherit`, `use` for what is named with no import, `render`, `include`, or `run` for a job's."""
    line: int


@dataclass(frozen=True, slots=True)
class External:
    source: str
    module: str
    line: int


@dataclass(frozen=True, slots=True)
class Dependencies:
    edges: tuple[Edge, ...] = ()
    external: tuple[External, ...] = ()


class Use(NamedTuple):
    """A line that uses a definition, as it is stored. `target` and `on` are made by `definition_id`."""

    line: int
    caller: str
    kind: Literal["call", "implied", "reference", "read", "inherit", "implement", "member", "field", "template"]
    """An `implied` call runs a constructor, or what an alias stands for. A `reference` names a function, and a `read`
    anything. `implement` is not written in the code. A `member` is defined apart from its class.
    A `field` holds an object of the target."""
    name: str
    target: str = ""
    """Empty if nothing settles it."""
    on: str = ""
    """The class whose subclasses may override the target, or `UNKNOWN`. For `inherit` and `implement`, the child."""
    arguments: int = -1
    certain: bool = False


@dataclass(frozen=True, slots=True)
class Resolution:
    """What one file uses. It holds no line number of another file, so it outlives most edits to them."""

    dependencies: Dependencies = Dependencies()
    uses: tuple[Use, ...] = ()
    targets: tuple[str, ...] = ()
    """The keys under which the file is to be found as a user."""
    looked_up: tuple[str, ...] = ()
    """It stays valid until one of these keys changes."""


@dataclass(frozen=True, slots=True)
class CallSite:
    path: str
    line: int
    caller: str
    callee: Symbol
    certain: bool
    """Scope, an import or a type settles it. Otherwise the name matches, or the callee is one override of several."""
    kind: str = "call"
    """`call`, `dispatch` (through a base class or an interface), `reference` (named as a value) or `template`."""


@dataclass(frozen=True, slots=True)
class Mention:
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of the project's code the graph was built from. Prose and data do not count as code."""

    files: int
    lines: int
    analysed_files: int
    analysed_lines: int
    unanalysed: dict[str, int]
    """The other files of code, counted by language or ending."""
    partial: tuple[str, ...]
    """Analysed files with syntax that could not be read."""
    dynamic: tuple[Mention, ...]
    """Lines that load or evaluate code chosen at run time."""


@dataclass(frozen=True, slots=True)
class Affected:
    """A line in `symbol` that uses something changed or affected. `symbol` is empty for a file's top level."""

    path: str
    line: int
    symbol: str
    certain: bool
    """True if every step back to the change is certain."""
    kind: str
    """A `CallSite`'s kind; `import`; or `implicit`, for the use of a class whose method is called for it."""
    depth: int
    uses: str
    """The qualified name, or the path, of what the line uses."""
    via: int | None
    """Where that stands in `Impact.affected`; None if it is itself changed."""


@dataclass(frozen=True, slots=True)
class EntryPoint:
    kind: str
    name: str
    symbol: str
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Impact:
    changed: tuple[Symbol, ...]
    affected: tuple[Affected, ...]
    """Nearest first, each definition once."""
    entries: tuple[EntryPoint, ...]
    tests: tuple[str, ...]
    """Nearest first."""
    unanalysed: tuple[str, ...]
    """Changed files whose users are not known."""

    @property
    def is_cut_short(self) -> bool:
        """The walk stopped before its end, so places, entry points and tests are missing."""
        return len(self.affected) >= MOST_AFFECTED

    def chain(self, affected: Affected) -> list[Affected]:
        """The lines that lead from `affected` back to the change."""
        steps = [affected]
        while (via := steps[-1].via) is not None:
            steps.append(self.affected[via])
        return steps


@dataclass(frozen=True, slots=True)
class Unused:
    symbols: tuple[Symbol, ...]
    examined: int
    """How many functions, methods and classes were looked at."""
    limits: tuple[str, ...]
    """Sentences on the uses that could not be seen."""


@dataclass(frozen=True, slots=True)
class Inheritance:
    child: Symbol
    base_name: str
    base: Symbol | None
    """None for a base outside the project."""
    line: int


@dataclass(frozen=True, slots=True)
class SyntaxNode:
    type: str
    named: bool
    """False for keywords and punctuation."""
    field: str
    """Its role in its parent, such as `name` or `body`."""
    depth: int
    start_byte: int
    end_byte: int
    start_line: int
    end_line: int
    text: str | None
    """The source of a node that has no children."""


@dataclass(frozen=True, slots=True)
class CloneGroup:
    score: float
    """Of its weakest link: 1 for exact copies, 0.9 or more for renamed ones, less for edited ones."""
    members: tuple[Symbol, ...]
