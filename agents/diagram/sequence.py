"""Sequence diagrams: the calls that a function makes, in source order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...kb.errors import InputError
from ...kb.outline import CallSite, Symbol
from .figure import Arrow, Diagram, Evidence, Node, Size, counted
from .scope import Scope, code_files

if TYPE_CHECKING:
    from ...kb.snapshot import Snapshot

_MOST_CALLS = 36
_MOST_PARTICIPANTS = 10
_FILES_TO_WEIGH = 25
_CALLABLE = ("function", "method")


@dataclass
class _Step:
    site: CallSite
    inner: list[_Step] = field(default_factory=list["_Step"])


def sequence(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    start = next(iter(starting_points(snapshot, scope)), None)
    if start is None:
        raise InputError(f"{scope.title} has no function to start from; name one as the scope")
    steps, omitted = _trace(snapshot, start, size)
    nodes: dict[tuple[str, str], Node] = {}

    def participant(symbol: Symbol) -> str:
        path, owner = key = _owner(symbol)
        if key not in nodes:
            taken = any(node.label == owner for node in nodes.values())
            label = f"{owner} ({path})" if taken else owner or path
            nodes[key] = Node(f"n{len(nodes) + 1}", label, (path,), symbol.start_line)
        return nodes[key].id

    def arrows(caller: str, steps: list[_Step], depth: int) -> Iterator[Arrow]:
        for step in steps:
            site, callee = step.site, participant(step.site.callee)
            evidence = Evidence(site.path, site.line)
            yield Arrow(caller, callee, evidence, "call", site.callee.name, certain=site.certain, depth=depth)
            yield from arrows(callee, step.inner, depth + 1)

    edges = tuple(arrows(participant(start), steps, 0))
    return Diagram("sequence", f"Calls from {start.qualified_name}", tuple(nodes.values()), edges, omitted)


def starting_points(snapshot: Snapshot, scope: Scope) -> list[Symbol]:
    """The functions in a scope whose calls tell the most, best first; a function that was named is the only one."""
    named = [symbol for symbol in scope.symbols if symbol.kind in _CALLABLE]
    if named and not scope.retrieved:
        return named
    if named:
        discount = {symbol: 1 / (3 + rank) for rank, symbol in enumerate(named)}
        return sorted(named, key=lambda symbol: _reach(snapshot, symbol) ** 0.5 * discount[symbol], reverse=True)
    links = Counter(end for edge in snapshot.dependencies().edges for end in (edge.source, edge.target))
    central = sorted(code_files(snapshot, scope), key=links.__getitem__, reverse=True)[:_FILES_TO_WEIGH]
    owners = {symbol.qualified_name for symbol in scope.symbols if not scope.retrieved}
    functions = [
        symbol
        for path in central
        for symbol in snapshot.outline(path).symbols
        if symbol.kind in _CALLABLE and (not owners or symbol.parent in owners)
    ]
    return sorted(functions, key=lambda symbol: _reach(snapshot, symbol) * (1 if symbol.public else 0.5), reverse=True)


def _reach(snapshot: Snapshot, symbol: Symbol) -> int:
    callees = {site.callee for site in snapshot.graph.calls_from(symbol) if site.certain}
    return len(callees) + len({_owner(callee) for callee in callees})


def _owner(symbol: Symbol) -> tuple[str, str]:
    """The participant that a definition belongs to: its class or package, else its file."""
    return symbol.path, symbol.qualified_name if symbol.kind == "class" else symbol.parent


def _trace(snapshot: Snapshot, start: Symbol, size: Size) -> tuple[list[_Step], tuple[str, ...]]:
    """Level by level, so that what does not fit is the deepest detail and not the end of the story."""
    room = size.edges or _MOST_CALLS
    owners, followed = {_owner(start)}, {start}
    left: Counter[str] = Counter()
    top: list[_Step] = []
    level = [(start, top)]
    for depth in range(size.depth):
        deeper: list[tuple[Symbol, list[_Step]]] = []
        for caller, steps in level:
            for site in _worth_drawing(snapshot.graph.calls_from(caller), depth, left):
                if not room or len(owners | {_owner(site.callee)}) > (size.nodes or _MOST_PARTICIPANTS):
                    left["for lack of room"] += 1
                    continue
                room -= 1
                owners.add(_owner(site.callee))
                steps.append(step := _Step(site))
                if site.certain and site.callee.kind in _CALLABLE and site.callee not in followed:
                    followed.add(site.callee)
                    deeper.append((site.callee, step.inner))
        level = deeper
    return top, tuple(f"{counted(number, 'call')} {reason}" for reason, number in left.items())


def _worth_drawing(sites: Iterable[CallSite], depth: int, left: Counter[str]) -> Iterator[CallSite]:
    """A match by name alone is drawn only where one definition has that name. Below the top, repeats are not."""
    by_call: dict[tuple[int, str], list[CallSite]] = {}
    for site in sites:
        by_call.setdefault((site.line, site.callee.name), []).append(site)
    drawn: set[Symbol] = set()
    for candidates in by_call.values():
        settled = [site for site in candidates if site.certain]
        if not settled and len({site.callee for site in candidates}) > 1:
            left["whose target is unclear"] += 1
            continue
        for site in settled or candidates[:1]:
            if depth and site.callee in drawn:
                left["repeated in one function"] += 1
            else:
                drawn.add(site.callee)
                yield site
