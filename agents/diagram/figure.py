"""A diagram as typed data, and as Mermaid text. Ids are generated and labels escaped, so a name stays text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, get_args

Kind = Literal["architecture", "dependencies", "classes", "sequence", "data"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_THICK_FROM = 10
_DEEP_PATH = 4
_WIDE_COLUMNS = '%%{init: {"flowchart": {"rankSpacing": 180}}}%%'
_CYCLE_COLOUR = "#d9480f"
# Mermaid reads these as Markdown, icons, maths or its own keywords, even between quotes.
_MARKUP = re.compile(r"(?<![^\W_])_|_(?![^\W_])|^\d+(?=[.)])|^[ +-]| $|(?<= ) |(?<=direction) |(?<=www)\.")
_ORDINARY = re.compile(r"(?!(?:no)?wrap:)(?:[A-Za-z0-9 _./,()-]|(?<=\w)::(?=\w))+", re.IGNORECASE)
# Mermaid replaces these pairs even in the finished picture, so an invisible joiner has to part them.
_PLACEHOLDERS = re.compile("(?<=\ufb02)(?=\u00b0)|(?<=\u00b6)(?=\u00df)")


@dataclass(frozen=True, slots=True, order=True)
class SourceLine:
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    label: str
    files: tuple[str, ...]
    line: int = 1
    """Where it is defined, in the first of its files."""
    details: tuple[str, ...] = ()
    """Lines drawn under the label: a count of files, a class's members, or a table's columns."""
    group: str = ""
    in_cycle: bool = False
    scope: str = ""
    """Of a box of several files: the scope that selects just those. Empty if it would be too long."""


@dataclass(frozen=True, slots=True)
class Arrow:
    source: str
    target: str
    evidence: SourceLine
    kind: str
    """Such as `import`, `inherit`, `association`, `key`, `call`, `dispatch` to an implementation, `read` or `write`."""
    label: str = ""
    weight: int = 1
    """How many pairs of files it stands for."""
    strength: float = 1
    """How tightly it ties its ends: inheritance and calls count for more than a bare import."""
    certain: bool = True
    in_cycle: bool = False
    depth: int = 0
    """Of a call: how many calls lead to it."""


@dataclass(frozen=True, slots=True)
class Diagram:
    kind: Kind
    title: str
    nodes: tuple[Node, ...]
    edges: tuple[Arrow, ...]
    omitted: tuple[str, ...] = ()
    """What was left out to keep it readable, a phrase each."""

    @property
    def mermaid(self) -> str:
        return to_mermaid(self)

    def as_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "title": self.title,
            "mermaid": self.mermaid,
            "nodes": [
                {
                    "id": node.id,
                    "label": node.label,
                    "files": node.files,
                    "line": node.line,
                    "group": node.group,
                    "cycle": node.in_cycle,
                    "scope": node.scope,
                }
                for node in self.nodes
            ],
            "edges": [
                {
                    "from": edge.source,
                    "to": edge.target,
                    "evidence": {"path": edge.evidence.path, "line": edge.evidence.line},
                    "kind": edge.kind,
                    "label": edge.label,
                    "weight": edge.weight,
                    "certain": edge.certain,
                    "cycle": edge.in_cycle,
                }
                for edge in self.edges
            ],
            "omitted": self.omitted,
        }


@dataclass(frozen=True, slots=True)
class Size:
    """How much a diagram may hold. None leaves the number of boxes or arrows to its kind."""

    nodes: int | None = None
    edges: int | None = None
    depth: int = 2


def to_mermaid(diagram: Diagram) -> str:
    lines = {"classes": _classes, "data": _classes, "sequence": _sequence}.get(diagram.kind, _flowchart)(diagram)
    notes = [f"%% Left out: {_label(phrase)}" for phrase in diagram.omitted]
    return "\n  ".join([*lines, *notes]) + "\n"


def escape(text: str) -> str:
    """`text` with every character that could be syntax written as `#<decimal>;`."""
    text = _PLACEHOLDERS.sub("\u2060", text)
    risky = {index for match in _MARKUP.finditer(text) for index in range(*match.span())}
    return "".join(
        char if index not in risky and (char.isalnum() or char in " _./-,") else f"#{ord(visible(char))};"
        for index, char in enumerate(text)
    )


def _label(text: str) -> str:
    """Names such as `Mojo::Base` are safe anywhere but in a class's members, and stay readable in the source."""
    return text if _ORDINARY.fullmatch(text) and not _MARKUP.search(text) else escape(text)


def visible(char: str) -> str:
    """XML can't hold control characters, so they are drawn as their Unicode pictures."""
    if char < " ":
        return chr(0x2400 + ord(char))
    return "\ufffd" if unicodedata.category(char) in ("Cc", "Cs") or char in "\ufffe\uffff" else char


def _flowchart(diagram: Diagram) -> Iterator[str]:
    # The many neighbours of one file read best as columns.
    is_star = any(all(node.id in (edge.source, edge.target) for edge in diagram.edges) for node in diagram.nodes)
    yield from ("flowchart LR", _WIDE_COLUMNS) if is_star and len(diagram.nodes) > 5 else ("flowchart TB",)
    # The layout breaks cycles in the order of declaration, so users come before what they use.
    inflow = Counter[str]()
    for edge in diagram.edges:
        inflow.update({edge.target: 1, edge.source: -1})
    tails = _tails(diagram.nodes)
    by_group = sorted(diagram.nodes, key=lambda node: (node.group, inflow[node.id]))
    for number, (group, nodes) in enumerate(groupby(by_group, key=lambda node: node.group), 1):
        boxes = [f'{node.id}["{"<br>".join(map(_label, (tails[node.id], *node.details)))}"]' for node in nodes]
        if group:
            boxes = [f'subgraph g{number}["{_label(group)}"]', *(f"  {box}" for box in boxes), "end"]
        yield from boxes
    heaviest = max((edge.strength for edge in diagram.edges), default=1)
    for edge in diagram.edges:
        yield f"{edge.source} {'==>' if edge.strength > max(_THICK_FROM, heaviest / 2) else '-->'} {edge.target}"
    if cyclic := [node.id for node in diagram.nodes if node.in_cycle]:
        yield f"classDef cycle stroke:{_CYCLE_COLOUR},stroke-width:2px"
        yield f"class {','.join(cyclic)} cycle"
    if looping := [str(number) for number, edge in enumerate(diagram.edges) if edge.in_cycle]:
        yield f"linkStyle {','.join(looping)} stroke:{_CYCLE_COLOUR}"


def _tails(nodes: tuple[Node, ...]) -> dict[str, str]:
    """A deep folder, such as a Java package's, is drawn as the end of its path if that tells it from the rest."""
    ends = {node.id: "/".join(node.label.split("/")[-2:]) for node in nodes}
    counts = Counter(ends.values())
    deep = {node.id for node in nodes if node.label.count("/") >= _DEEP_PATH and counts[ends[node.id]] == 1}
    return {node.id: f"…/{ends[node.id]}" if node.id in deep else node.label for node in nodes}


def _classes(diagram: Diagram) -> Iterator[str]:
    yield "classDiagram"
    # Boxes without arrows share one rank, which as a column would make the picture very tall.
    linked = {end for edge in diagram.edges for end in (edge.source, edge.target)}
    yield "direction TB" if diagram.kind == "data" and 2 * len(linked) < len(diagram.nodes) else "direction LR"
    yield _WIDE_COLUMNS
    for node in diagram.nodes:
        yield f'class {node.id}["{_label(node.label)}"]'
        yield from _members(node)
    for edge in diagram.edges:
        if edge.kind in ("association", "key"):
            yield f"{edge.source} --> {edge.target} : {escape(edge.label)}"
        else:
            yield f"{edge.target} <|-- {edge.source}"


def _members(node: Node) -> Iterator[str]:
    for member in node.details:
        # Bare parentheses are what puts a member in the methods' compartment.
        name = member.removesuffix("()")
        yield f"{node.id} : {escape(name)}{member[len(name) :]}"


def _sequence(diagram: Diagram) -> Iterator[str]:
    yield "sequenceDiagram"
    for node in diagram.nodes:
        yield f"participant {node.id} as {_label(node.label)}"
    yield f"Note over {diagram.nodes[0].id}: {_label(diagram.title)}"
    running: list[Arrow] = []
    for edge, following in zip(diagram.edges, (*diagram.edges[1:], None), strict=False):
        yield f"{edge.source}{'->>' if edge.certain else '-->>'}{edge.target}: {_label(edge.label)}"
        next_depth = following.depth if following else 0
        if next_depth > edge.depth:
            running.append(edge)
            yield f"activate {edge.target}"
        while len(running) > next_depth:
            yield f"deactivate {running.pop().target}"
