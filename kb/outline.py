"""The semantic IR: one shape for what a file defines, imports and calls, in every language.

These records are stored by field name, so a new field needs a default.
"""

from dataclasses import dataclass

from .records import Span

FUNCTION_KINDS = ("function", "method")
UNKNOWN = "?"
"""Stands for an expression that is no chain of names and calls."""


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

    @property
    def span(self) -> Span:
        return Span(self.path, self.start_line, self.end_line)

    @property
    def length(self) -> int:
        return self.end_line - self.start_line + 1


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


@dataclass(frozen=True, slots=True)
class Edge:
    """File `source` uses file `target`, as `line` of `source` proves."""

    source: str
    target: str
    kind: str
    """`import` or `inherit`."""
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


@dataclass(frozen=True, slots=True)
class CallSite:
    path: str
    line: int
    caller: str
    callee: Symbol
    certain: bool
    """Scope or an import settles it; otherwise only the name matches."""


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
