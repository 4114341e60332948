"""A diagram as typed data: every node is something that the scan found, and every arrow has its line."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["architecture", "dependencies", "classes", "sequence"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True, order=True)
class Evidence:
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
    """Lines drawn under the label: a count of files, or a class's members."""
    group: str = ""
    in_cycle: bool = False
    scope: str = ""
    """Of a box of several files: the scope that draws its inside, if a name selects just those files."""


@dataclass(frozen=True, slots=True)
class Arrow:
    source: str
    target: str
    evidence: Evidence
    kind: str
    """`import`, `inherit` or `call`."""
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
        from .mermaid import to_mermaid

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
