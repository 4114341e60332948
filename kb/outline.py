"""The semantic IR: one shape for what a file defines, imports and calls, in every language.

These records are stored by field name, so a new field needs a default.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    qualified_name: str
    kind: str
    """`module`, `class`, `function`, `method`, `property`, `constant`, `type`, or `section` in prose."""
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


@dataclass(frozen=True, slots=True)
class Import:
    module: str
    line: int


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    line: int
    caller: str = ""
    """The qualified name of the enclosing definition."""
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
