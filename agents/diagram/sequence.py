"""Sequence diagrams: the calls that a function makes, in source order."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from ...kb import InputError, Snapshot
from ...kb.outline import FUNCTION_KINDS, CallSite, Symbol
from ...kb.text import counted
from .figure import Arrow, Diagram, Node, Size, SourceLine
from .scope import Scope, code_files

_MOST_CALLS = 36
_MOST_PARTICIPANTS = 10
_FILES_TO_WEIGH = 25
_AMPLE_REACH = 16


@dataclass
class _Step:
    site: CallSite
    inner: list["_Step"] = field(default_factory=list["_Step"])


def sequence(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    start = next(iter(starting_points(snapshot, scope)), None)
    if start is None:
        raise InputError(f"{scope.title} has no function to start from; choose another scope or kind")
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
            evidence = SourceLine(site.path, site.line)
            yield Arrow(caller, callee, evidence, "call", site.callee.name, certain=site.certain, depth=depth)
            yield from arrows(callee, step.inner, depth + 1)

    edges = tuple(arrows(participant(start), steps, 0))
    return Diagram("sequence", f"Calls from {start.qualified_name}", tuple(nodes.values()), edges, omitted)


def starting_points(snapshot: Snapshot, scope: Scope) -> list[Symbol]:
    """The functions in a scope whose calls tell the most, best first; a function that was named is the only one."""
    named = [symbol for symbol in scope.symbols if symbol.kind in FUNCTION_KINDS]
    if named and not scope.retrieved:
        return named
    links = Counter(end for edge in snapshot.dependencies().edges for end in (edge.source, edge.target))
    central = sorted(code_files(snapshot, scope), key=links.__getitem__, reverse=True)[:_FILES_TO_WEIGH]
    owners = {symbol.qualified_name for symbol in scope.symbols if not scope.retrieved}
    relevance = {symbol: 1 / (5 + rank) for rank, symbol in enumerate(named)}

    @cache
    def callees(symbol: Symbol) -> frozenset[Symbol]:
        sites = snapshot.graph.calls_from(symbol) if symbol.kind in FUNCTION_KINDS else ()
        return frozenset(site.callee for site in sites if site.certain and site.callee.kind != "property")

    def promise(symbol: Symbol) -> tuple[float, float]:
        """How much of what was retrieved it ties together, and then how far it reaches."""
        near = callees(symbol)
        far = near.union(*map(callees, near))
        reach = (len(near) + len(far) + len({_owner(callee) for callee in far})) * (1 if symbol.public else 0.5)
        topical = math.fsum(relevance.get(each, 0) for each in (symbol, *near, *(far | {symbol})))
        return topical * math.sqrt(min(reach, _AMPLE_REACH)), reach

    functions = [
        symbol
        for path in central
        for symbol in snapshot.outline(path).symbols
        if symbol.kind in FUNCTION_KINDS and (not owners or symbol.parent in owners)
    ]
    return sorted(functions, key=promise, reverse=True)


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
                if site.certain and site.callee.kind in FUNCTION_KINDS and site.callee not in followed:
                    followed.add(site.callee)
                    deeper.append((site.callee, step.inner))
        level = deeper
    return top, tuple(f"{counted(number, 'call')} {reason}" for reason, number in left.items())


def _worth_drawing(sites: Iterable[CallSite], depth: int, left: Counter[str]) -> Iterator[CallSite]:
    drawn: set[Symbol] = set()
    for site in sites:
        if site.callee.kind == "property":
            left["to a plain attribute"] += 1
        elif depth and site.callee in drawn:
            left["repeated within one function"] += 1
        else:
            drawn.add(site.callee)
            yield site
