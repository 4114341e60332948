"""What a query found in a file, by position, before each finding is given its scope."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from ..outline import Export, Import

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


@dataclass
class Draft:
    path: str
    source: bytes
    root: Node
    definitions: list[Definition] = field(default_factory=list[Definition])
    imports: list[tuple[int, Import]] = field(default_factory=list[tuple[int, Import]])
    exports: list[tuple[int, Export]] = field(default_factory=list[tuple[int, Export]])
    calls: list[Mention] = field(default_factory=list[Mention])
    variables: list[Mention] = field(default_factory=list[Mention])
    bases: list[Mention] = field(default_factory=list[Mention])
    """Parents that a statement inside the class names."""
    references: list[Mention] = field(default_factory=list[Mention])
    marked: defaultdict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """The nodes of every other capture, such as `comment`, `entry` and a dialect's own."""
    uncalled: set[int] = field(default_factory=set[int])
    """Where the variables stand that are out of reach of every call with their name."""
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
