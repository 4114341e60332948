"""Architecture and dependency diagrams: boxes of files, and the imports between them."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from posixpath import commonpath, dirname
from typing import TYPE_CHECKING

from ...kb.outline import Edge
from ...tools.structure import MAX_COMPONENTS, Component, components, tangles
from .figure import Arrow, Diagram, Evidence, Node, Size, counted
from .scope import Scope, code_files

if TYPE_CHECKING:
    from ...kb.snapshot import Snapshot

_ALWAYS_READABLE_ARROWS = 30
_ARROWS_PER_BOX = 1.6


def architecture(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    paths = _with_neighbours(snapshot, scope.paths[0]) if len(scope.paths) == 1 else scope.paths
    found = components(snapshot, paths, size.nodes)
    shown = [component for component in found if component.kind == "code"] or found
    nodes = _component_nodes(snapshot, shown)
    arrows, omitted = _thin(_arrows(snapshot, nodes), len(nodes), size)
    if hidden := [component.name for component in found if component not in shown]:
        omitted.append(f"tests and files that are not code ({', '.join(hidden)})")
    return Diagram("architecture", f"Architecture of {scope.title}", nodes, arrows, tuple(omitted))


def dependencies(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    most = size.nodes or MAX_COMPONENTS
    paths = code_files(snapshot, scope) or list(scope.paths)
    omitted: list[str] = []
    if others := len(scope.paths) - len(paths):
        omitted.append(counted(others, "file that is a test or not code", "files that are tests or not code"))
    centre = paths[0] if len(paths) == 1 else None
    if centre:
        paths = _with_neighbours(snapshot, centre)

    if len(paths) <= most:
        nodes = _file_nodes(paths)
    else:
        groups = components(snapshot, [path for path in paths if path != centre], max(1, most * 2 // 3))
        nodes = _component_nodes(snapshot, [Component(centre, (centre,)), *groups] if centre else groups)
        omitted.append(f"single files: {len(paths):,} are grouped into {len(nodes)} boxes")

    arrows = _arrows(snapshot, nodes)
    if centre:
        middle = next(node.id for node in nodes if node.files == (centre,))
        own = [arrow for arrow in arrows if arrow.in_cycle or middle in (arrow.source, arrow.target)]
        if between := len(arrows) - len(own):
            omitted.append(f"{counted(between, 'arrow')} between its neighbours")
        arrows = own
    tangled = {end for arrow in arrows if arrow.in_cycle for end in (arrow.source, arrow.target)}
    nodes = tuple(replace(node, in_cycle=node.id in tangled) for node in nodes)
    kept, thinned = _thin(arrows, len(nodes), size, mark_cycles=True)
    return Diagram("dependencies", f"Dependencies of {scope.title}", nodes, kept, (*omitted, *thinned))


def _with_neighbours(snapshot: Snapshot, path: str) -> list[str]:
    edges = snapshot.dependencies(path).edges
    return sorted({path, *(edge.source for edge in edges), *(edge.target for edge in edges)})


def _file_nodes(paths: Sequence[str]) -> tuple[Node, ...]:
    folder = commonpath([dirname(path) for path in paths]) + "/" if paths else ""
    return tuple(Node(f"n{number}", path.removeprefix(folder), (path,)) for number, path in enumerate(sorted(paths), 1))


def _component_nodes(snapshot: Snapshot, found: Iterable[Component]) -> tuple[Node, ...]:
    named = {component.files: component.name for component in components(snapshot)}

    def node(number: int, component: Component) -> Node:
        sources = [path for path in component.files if snapshot.files[path].parsed]
        files = tuple(dict.fromkeys([*sources, *component.files]))
        if len(sources) < 2:
            return Node(f"n{number}", component.name, files)
        folder = commonpath(files)
        is_whole = sum(path.startswith(f"{folder}/") for path in snapshot.files) == len(files)
        scope = folder if is_whole else named.get(component.files, "")
        return Node(f"n{number}", component.name, files, details=(counted(len(sources), "file"),), scope=scope)

    return tuple(node(number, component) for number, component in enumerate(found, 1))


def _arrows(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Arrow]:
    """One arrow for each pair of boxes whose files depend on each other. A cycle is one among files, not boxes."""
    box = {path: node.id for node in nodes for path in node.files}
    edges = [edge for edge in snapshot.dependencies().edges if edge.source in box and edge.target in box]
    groups = tangles((edge.source, edge.target) for edge in edges)
    tangle = {path: number for number, group in enumerate(groups) for path in group}

    def in_cycle(edge: Edge) -> bool:
        return edge.source in tangle and tangle[edge.source] == tangle.get(edge.target)

    bundles: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in edges:
        if box[edge.source] != box[edge.target]:
            bundles[box[edge.source], box[edge.target]].append(edge)
    arrows: list[Arrow] = []
    for (source, target), bundle in bundles.items():
        proof = min(bundle, key=lambda edge: (not in_cycle(edge), edge.source, edge.line, edge.kind))
        kind = "inherit" if any(edge.kind == "inherit" for edge in bundle if edge.line == proof.line) else proof.kind
        weight = len({(edge.source, edge.target) for edge in bundle})
        evidence = Evidence(proof.source, proof.line)
        arrows.append(Arrow(source, target, evidence, kind, weight=weight, in_cycle=in_cycle(proof)))
    return sorted(arrows, key=lambda arrow: (arrow.evidence, arrow.target))


def _thin(
    arrows: list[Arrow], boxes: int, size: Size, mark_cycles: bool = False
) -> tuple[tuple[Arrow, ...], list[str]]:
    """The strongest arrows, and among them at least one for every box that has any."""
    most = size.edges or max(_ALWAYS_READABLE_ARROWS, round(boxes * _ARROWS_PER_BOX))
    if not mark_cycles:
        arrows = [replace(arrow, in_cycle=False) for arrow in arrows]
    if len(arrows) <= most:
        return tuple(arrows), []
    users = Counter(arrow.target for arrow in arrows)

    def strength(arrow: Arrow) -> float:
        # An arrow to what everything uses says little.
        return arrow.weight * (2 if arrow.in_cycle else 1) / math.sqrt(users[arrow.target])

    ranked = sorted(arrows, key=strength, reverse=True)
    best_out = {arrow.source: arrow for arrow in reversed(ranked)}
    best_in = {arrow.target: arrow for arrow in reversed(ranked)}
    anchors = {*best_out.values(), *best_in.values()}
    kept = set(sorted(ranked, key=lambda arrow: arrow not in anchors)[:most])
    phrase = f"{counted(len(arrows) - most, 'weaker arrow')} of {len(arrows):,}"
    return tuple(arrow for arrow in arrows if arrow in kept), [phrase]
