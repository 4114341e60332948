"""The arrows between boxes of files, and which of them to keep when there are too many to read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence

from ...kb import Snapshot
from ...kb.outline import Edge
from ...tools.structure import strong_components
from .figure import Arrow, Node, SourceLine

_MOST_FILES_TO_COUNT_CALLS = 150
_INHERITANCE = 4.0
_REEXPORT = 0.3
_HUB_SHARE = 0.7


def arrows_between(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Arrow]:
    """One arrow for each pair of boxes whose files depend on each other. A cycle is one among files, not boxes."""
    box = {path: node.id for node in nodes for path in node.files}
    edges = [edge for edge in snapshot.dependencies().edges if edge.source in box and edge.target in box]
    groups = strong_components((edge.source, edge.target) for edge in edges)
    cycle_of = {path: number for number, group in enumerate(groups) for path in group}
    coupling = _coupling(snapshot, {edge.source for edge in edges})

    def in_cycle(edge: Edge) -> bool:
        return edge.source in cycle_of and cycle_of[edge.source] == cycle_of.get(edge.target)

    between: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in edges:
        if box[edge.source] != box[edge.target]:
            between[box[edge.source], box[edge.target]].append(edge)
    arrows: list[Arrow] = []
    for (source, target), links in between.items():
        proof = max(links, key=lambda edge: (in_cycle(edge), edge.kind == "import", coupling(edge)))
        arrows.append(
            Arrow(
                source,
                target,
                SourceLine(proof.source, proof.line),
                proof.kind,
                weight=len({(edge.source, edge.target) for edge in links}),
                strength=sum(map(coupling, links)),
                in_cycle=in_cycle(proof),
            )
        )
    return sorted(arrows, key=lambda arrow: (arrow.evidence, arrow.target))


def strongest(arrows: Sequence[Arrow], most: int, minor: Collection[str] = ()) -> list[Arrow]:
    """Strong arrows, spread over the boxes. `minor` boxes hold leftovers, so their arrows say little."""
    users = Counter(arrow.target for arrow in arrows)
    common = hubs(arrows)
    # A small cycle is worth showing whole; one that holds most of the arrows can't be.
    shows_cycles = sum(arrow.in_cycle for arrow in arrows) <= most / 2
    kept: dict[tuple[str, str], Arrow] = {}
    into, out_of = Counter[str](), Counter[str]()

    def interest(arrow: Arrow) -> float:
        source, target = arrow.source, arrow.target
        # An arrow says less when it points at what everything uses, and with each one that its boxes already have.
        worth = arrow.strength / math.sqrt(users[target]) / (1 + into[target] + out_of[source] / 3)
        worth *= 0.3 ** ((source in minor) + (target in minor) + (target in common))
        if arrow.in_cycle and shows_cycles:
            return math.inf
        return worth / 4 if (target, source) in kept else worth

    left = list(arrows)
    while left and len(kept) < most:
        joins = [arrow for arrow in left if not all(into[end] + out_of[end] for end in (arrow.source, arrow.target))]
        lonely = {end for arrow in joins for end in (arrow.source, arrow.target) if not into[end] + out_of[end]}
        # The last places are kept for boxes that have no arrow yet.
        best = max(joins if len(lonely) >= most - len(kept) else left, key=interest)
        left.remove(best)
        kept[best.source, best.target] = best
        into[best.target] += 1
        out_of[best.source] += 1
    return [arrow for arrow in arrows if (arrow.source, arrow.target) in kept]


def hubs(arrows: Sequence[Arrow]) -> dict[str, int]:
    """The boxes that nearly all others use, and how many do."""
    others = len({end for arrow in arrows for end in (arrow.source, arrow.target)}) - 1
    users = Counter(arrow.target for arrow in arrows)
    return {box: count for box, count in users.items() if count >= _HUB_SHARE * others}


def _coupling(snapshot: Snapshot, sources: Collection[str]) -> Callable[[Edge], float]:
    """How much an edge matters. Among many files their number tells enough, and settling every call would be slow."""
    calls = Counter[tuple[str, str]]()
    if len(sources) <= _MOST_FILES_TO_COUNT_CALLS:
        sites = (site for path in sources for site in snapshot.graph.calls_in(path) if site.certain)
        calls.update((site.path, site.callee.path) for site in sites)
    definers = {symbol.path for symbol in snapshot.symbols() if symbol.kind in ("class", "function", "method")}

    def coupling(edge: Edge) -> float:
        if edge.kind == "inherit":
            return _INHERITANCE
        return (1 if edge.source in definers else _REEXPORT) + 1.5 * math.log1p(calls[edge.source, edge.target])

    return coupling
