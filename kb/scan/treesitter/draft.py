"""What a query found in a file, by position, and the scopes that its definitions form."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from ...outline import BUILT_IN, Export, Import

CALLABLE = ("function", "method")
_VALUES = ("property", "constant", "variable", "declaration")

Captures = dict[str, list[Node]]
Settings = Mapping[str, str]


@dataclass(slots=True, eq=False)
class Definition:
    kind: str
    """A symbol's kind; or `scope`, which only lends its name; or `local`, an anonymous function."""
    name: str
    start: int
    end: int
    """In bytes, as `start` is."""
    body: int = 0
    """Where its signature ends, if before the end of its first line."""
    lead: int | None = None
    """Where its documentation begins, if above the comments that touch it."""
    free: bool = False
    """A function that is no method, though it stands in a class or has an owner."""
    rank: int = 0
    """Of several patterns that match one name, the earliest decides the kind."""
    scope: str = ""
    owner: str = ""
    signature: str = ""
    """If not its text as far as `body`."""
    doc: str = ""
    role: str = ""
    type: str = ""
    alias: str = ""
    visibility: str = ""
    parameters: int = -1
    bases: list[tuple[str, int]] = field(default_factory=list[tuple[str, int]])
    """Names with their lines."""
    name_node: Node | None = None
    holder: "Definition | None" = None
    qualified_name: str = ""


class Mention(NamedTuple):
    at: int
    name: str
    line: int = 0
    detail: str = ""
    """A call's receiver, or a variable's type."""
    arguments: int = -1
    is_reference: bool = False


@dataclass
class Draft:
    path: str
    source: bytes
    root: Node
    definitions: list[Definition] = field(default_factory=list[Definition])
    imports: list[tuple[int, Import]] = field(default_factory=list[tuple[int, Import]])
    exports: list[tuple[int, Export]] = field(default_factory=list[tuple[int, Export]])
    calls: list[Mention] = field(default_factory=list[Mention])
    reads: list[Mention] = field(default_factory=list[Mention])
    """Those that are calls, definitions or local variables are dropped later."""
    variables: list[Mention] = field(default_factory=list[Mention])
    bases: list[Mention] = field(default_factory=list[Mention])
    """Parents that a statement inside the class names."""
    references: list[Mention] = field(default_factory=list[Mention])
    marked: defaultdict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """The nodes of every other capture, such as `comment`, `entry` and a dialect's own."""
    uncalled: set[int] = field(default_factory=set[int])
    """Where the variables stand that are out of reach of every call with their name."""
    cuts: list[int] = field(default_factory=list[int])
    """Lines at which a chunk must begin."""
    doc: str = ""
    redeclares: bool = False
    """Each of `variables` is a new declaration, so one's type says nothing of a namesake in the same function."""

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def mark(self, capture: str, position: int) -> None:
        if node := self.root.descendant_for_byte_range(position, position + 1):
            self.marked[capture].append(node)

    def nodes(self, capture: str) -> list[Node]:
        return self.marked.get(capture, [])


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def is_inferred(type_: str) -> bool:
    """From one assigned value, so that another assignment may give another. A declared type holds for all."""
    return type_ == BUILT_IN or type_.endswith(")")


class Scopes:
    def __init__(self, definitions: list[Definition], separator: str) -> None:
        self.definitions: list[Definition] = []
        """In source order, each with its holder and qualified name; without local values."""
        self._separator = separator
        self._starts = [0]
        self._inside: list[Definition | None] = [None]
        self._open: list[Definition] = []
        self._values: dict[str, Definition] = {}
        for definition in sorted(definitions, key=lambda found: (found.start, -found.end)):
            self._add(definition)
        self._close_before(max((found.end for found in self._open), default=0))

    def at(self, position: int) -> Definition | None:
        return self._inside[bisect_right(self._starts, position) - 1]

    def name_at(self, position: int) -> str:
        inside = self._inside[bisect_right(self._starts, position) - 1]
        return inside.qualified_name if inside else ""

    def _add(self, definition: Definition) -> None:
        self._close_before(definition.start)
        top = self._open[-1] if self._open else None
        if top and definition.scope == top.scope == "rest" and definition.end == top.end:
            top.end = definition.start
            self._close_before(definition.start)
        holder = self._open[-1] if self._open else None
        if definition.scope == "class":
            holder = next((found for found in reversed(self._open) if found.kind == "class"), None)
            if holder is None:
                return
        elif definition.scope in ("rest", "global"):
            holder = None
        elif definition.scope == "module":
            holder = next((found for found in reversed(self._open) if found.kind in ("module", "class")), None)
        elif definition.kind in _VALUES and holder and holder.kind in (*CALLABLE, "local"):
            return
        self._name(definition, holder)
        if definition.kind in _VALUES:
            self._add_value(definition)
            return
        if definition.kind != "local":
            self.definitions.append(definition)
        if definition.kind == "type":  # `typedef struct node {...} node_t` holds nothing, though it spans `node`
            return
        self._open.append(definition)
        self._starts.append(definition.start)
        self._inside.append(definition)

    def _name(self, definition: Definition, holder: Definition | None) -> None:
        in_class = definition.owner or (holder and holder.kind in ("class", "scope"))
        if definition.kind == "function" and in_class and not definition.free:
            definition.kind = "method"
        while holder and holder.kind == "local":
            holder = holder.holder
        definition.holder = holder
        parts = (holder.qualified_name if holder else "", definition.owner, definition.name)
        definition.qualified_name = self._separator.join(filter(None, parts))

    def _add_value(self, definition: Definition) -> None:
        """A value assigned twice is one symbol, whose type or alias is known only if both agree."""
        first = self._values.setdefault(definition.qualified_name, definition)
        if first is definition or definition.kind == "declaration":
            self.definitions.append(definition)
            return
        if first.type != definition.type and is_inferred(first.type):
            first.type = ""
        if first.alias != definition.alias:
            first.alias = ""

    def _close_before(self, position: int) -> None:
        while self._open and self._open[-1].end <= position:
            self._starts.append(max(self._open.pop().end, self._starts[-1]))
            self._inside.append(self._open[-1] if self._open else None)
