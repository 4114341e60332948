"""The way in: a kind and a scope become a diagram, with no model."""

from collections.abc import Sequence
from dataclasses import replace

from ...kb import InputError, Snapshot
from ...tools.uses import covered_percent
from .boxes import architecture, dependencies
from .classes import classes
from .data import data
from .figure import KINDS, Diagram, Size
from .scope import Scope, entry_scope, named_scope, retrieved_scope, table_scope, whole_project
from .sequence import sequence

# Mermaid 11, common in viewers, refuses more than 500 arrows or 50,000 characters.
MAX_NODES = 100
MAX_EDGES = 400
MAX_DEPTH = 10

_KINDS_NAMED = 3
_BUILDERS = {
    "architecture": architecture,
    "dependencies": dependencies,
    "classes": classes,
    "sequence": sequence,
    "data": data,
}


def draw(
    snapshot: Snapshot,
    kind: str,
    scope: str | Sequence[str] | None = None,
    *,
    about: str | None = None,
    depth: int = Size().depth,
    max_nodes: int | None = None,
    max_edges: int | None = None,
) -> Diagram:
    """Draw a file, folder or symbol, a list of files, or the whole project; `about` narrows that by retrieval.

    A class diagram of a scope without classes has no nodes. A sequence starts at an entry point or a function, and
    picks the one that reaches furthest when the scope holds several. The scope of `data` may be a table.
    """
    size = checked_size(kind, depth, max_nodes, max_edges)
    return build(snapshot, kind, find_scope(snapshot, kind, scope, about), size)


def checked_size(kind: str, depth: int, max_nodes: int | None, max_edges: int | None) -> Size:
    if kind not in KINDS:
        raise InputError(f"no such kind of diagram as {kind!r}; choose {', '.join(KINDS)}")
    limits = {"depth": (depth, 1, MAX_DEPTH), "boxes": (max_nodes, 2, MAX_NODES), "arrows": (max_edges, 1, MAX_EDGES)}
    for name, (value, least, most) in limits.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"a diagram's {name} must be from {least} to {most}, not {value}")
    return Size(max_nodes, max_edges, depth)


def find_scope(snapshot: Snapshot, kind: str, scope: str | Sequence[str] | None, about: str | None) -> Scope:
    if not scope:
        found = whole_project(snapshot)
    elif isinstance(scope, str) and kind == "data":
        found = table_scope(snapshot, scope)
    elif isinstance(scope, str):
        found = entry_scope(snapshot, scope) if kind == "sequence" else None
        found = found or named_scope(snapshot, scope, prefer_symbol=kind in ("classes", "sequence"))
    else:
        found = Scope(scope[0] if len(scope) == 1 else f"{len(scope)} files", tuple(map(snapshot.resolve, scope)))
    return retrieved_scope(snapshot, about, found) if about else found


def build(snapshot: Snapshot, kind: str, scope: Scope, size: Size) -> Diagram:
    diagram = _BUILDERS[kind](snapshot, scope, size)
    coverage = snapshot.coverage()
    if not coverage.unanalysed:
        return diagram
    # No counts, so that a page of documentation does not go stale with each new file.
    kinds = ", ".join(list(coverage.unanalysed)[:_KINDS_NAMED])
    gap = f"code that was not analysed ({kinds}), so this rests on {covered_percent(coverage)}% of the project's lines"
    return replace(diagram, omitted=(*diagram.omitted, gap))
