"""The `diagram` tool: Mermaid text that is always whole, and the line that proves each arrow."""

from typing import ClassVar

from pydantic import Field

from ...kb import Snapshot
from ...kb.records import Span
from ...tools.rendered import Context, citation, notice_only
from ...tools.tokens import fits
from ...tools.tool import Tool
from .draw import MAX_DEPTH, build, find_scope
from .figure import Diagram, Kind, Size
from .scope import MAX_SCOPE_CHARS

_LONGEST_QUOTE = 160


class DrawDiagram(Tool):
    """Draw a Mermaid diagram from the code, with a line as proof of each arrow. Use it when asked for a diagram
    or how parts fit together, and show its Mermaid unchanged."""

    name: ClassVar[str] = "diagram"

    kind: Kind = "architecture"
    scope: str | None = Field(
        default=None, max_length=MAX_SCOPE_CHARS, description="File, folder, symbol, table or entry point"
    )
    about: str | None = Field(default=None, max_length=1_000, description="A topic, to find the scope by search")
    depth: int = Field(default=Size().depth, ge=1, le=MAX_DEPTH, description="Levels of calls in a sequence")

    def render(self, snapshot: Snapshot) -> Context:
        scope = find_scope(snapshot, self.kind, self.scope, self.about)
        diagram = build(snapshot, self.kind, scope, Size(depth=self.depth))
        if not diagram.nodes:
            return notice_only(self.budget, f"{diagram.title}: there are none.", "None.")
        nodes, edges = len(diagram.nodes), len(diagram.edges)
        # Cut Mermaid would not parse, so a smaller diagram is drawn in its place.
        while not fits(_text(diagram, []), self.budget):
            if nodes <= 2 and edges <= 1:
                return notice_only(self.budget, "No diagram fits: raise the budget.", omitted=len(diagram.nodes))
            nodes, edges = max(2, nodes * 2 // 3), max(1, edges * 2 // 3)
            diagram = build(snapshot, self.kind, scope, Size(nodes, edges, self.depth))
        return _with_proofs(snapshot, diagram, self.budget)


def _with_proofs(snapshot: Snapshot, diagram: Diagram, budget: int) -> Context:
    rows: list[str] = []
    quoted: list[Span] = []
    for edge in diagram.edges:
        span = Span(edge.evidence.path, edge.evidence.line, edge.evidence.line)
        line = snapshot.excerpt(span.path, span.start_line, span.end_line).strip()
        quote = line if len(line) <= _LONGEST_QUOTE else ""
        row = f"{edge.source}>{edge.target} {citation(span)} {quote}".rstrip()
        if not fits(_text(diagram, [*rows, row]), budget):
            break
        rows.append(row)
        if quote:
            quoted.append(span)
    return Context.of(_text(diagram, rows), dict.fromkeys(quoted), len(diagram.edges) - len(rows))


def _text(diagram: Diagram, proofs: list[str]) -> str:
    unproven = len(diagram.edges) - len(proofs)
    rest = [f"({unproven} more lines of proof: raise the budget)"] if unproven else []
    return "\n".join([diagram.title, f"```mermaid\n{diagram.mermaid}```", *proofs, *rest])
