"""Sequence diagrams: the calls that a function or a script makes, in source order."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from ...kb import InputError, Snapshot
from ...kb.outline import FUNCTION_KINDS, CallSite, Symbol
from ...kb.paths import is_test
from ...kb.text import counted
from .entry import entry_sequence
from .figure import Arrow, Diagram, Node, Size, SourceLine
from .scope import Scope, code_files

_MOST_CALLS = 36
_MOST_PARTICIPANTS = 10
_MOST_IMPLEMENTATIONS = 4
_FILES_TO_WEIGH = 25
_AMPLE_REACH = 16
_ACCESSOR_LINES = 5
_NAMED_ACCESSOR_LINES = 15
_ACCESSOR_NAME = re.compile(r"_*(?i:get|set|is|has)(?:[A-Z_]|$)")
_GIVES_FIELD = re.compile(r"(?:\|\||//|\?\?)=|return (?:\$?self|\$?this|\$_\[0\])(?:\.|->)\{?['\"]?\w+['\"]?[};\s]*$")
_STUB_ENDING = re.compile(r"""\s*(?:(?:raise|throw|die|croak|confess|panic|pass)\b|Throw\w*\(|\.\.\.|.*["']{3})""")

_NO_ROOM = ("call for lack of room", "calls for lack of room")
_TO_ACCESSOR = ("call to an accessor", "calls to accessors")
_TO_ATTRIBUTE = ("call to a plain attribute", "calls to plain attributes or constants")
_REPEATED = ("call repeated within one function", "calls repeated within one function")
_UNSETTLED = ("call whose target is not settled", "calls whose targets are not settled")
_OVERRIDE = ("override that may run instead", "overrides that may run instead")


@dataclass
class _Step:
    site: CallSite
    inner: list["_Step"] = field(default_factory=list["_Step"])


def sequence(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    if scope.entry:
        return entry_sequence(snapshot, scope.entry, size)
    start = next(iter(starting_points(snapshot, scope)), None)
    if start is None:
        raise InputError(f"{scope.title} has no function or script to start from; choose another scope or kind")
    trace = _Trace(snapshot, start, scope.heir, size, with_accessors=True)
    if trace.left[_NO_ROOM]:
        trace = _Trace(snapshot, start, scope.heir, size, with_accessors=False)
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
            yield Arrow(caller, callee, evidence, site.kind, site.callee.name, certain=site.certain, depth=depth)
            yield from arrows(callee, step.inner, depth + 1)

    edges = tuple(arrows(participant(start), trace.steps, 0))
    omitted = tuple(counted(number, *wordings) for wordings, number in trace.left.items() if number)
    title = f"Calls from {start.qualified_name or start.path}" + (f" in {scope.heir}" if scope.heir else "")
    return Diagram("sequence", title, tuple(nodes.values()), edges, omitted)


def starting_points(snapshot: Snapshot, scope: Scope) -> list[Symbol]:
    """The functions in a scope whose calls tell the most, best first. A named function or script is the only one."""
    named = [symbol for symbol in scope.symbols if symbol.kind in (*FUNCTION_KINDS, "declaration")]
    if named and not scope.retrieved:
        return named
    if len(scope.paths) == 1 and not scope.symbols and snapshot.outline(scope.paths[0]).entry_points:
        script = _top_level(scope.paths[0])
        if len({site.callee for site in _calls(snapshot, script)}) > 1:  # else it only calls `main`
            return [script]
    links = Counter(end for edge in snapshot.dependencies().edges for end in (edge.source, edge.target))
    central = sorted(code_files(snapshot, scope), key=links.__getitem__, reverse=True)[:_FILES_TO_WEIGH]
    owners = {symbol.qualified_name for symbol in scope.symbols if not scope.retrieved}
    relevance = {symbol: 1 / (5 + rank) for rank, symbol in enumerate(named)}

    @cache
    def callees(symbol: Symbol) -> frozenset[Symbol]:
        sites = _calls(snapshot, symbol) if symbol.kind in (*FUNCTION_KINDS, "script") else ()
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
    if not owners and not any(map(callees, functions)):
        functions += filter(callees, map(_top_level, central))
    return sorted(functions, key=promise, reverse=True)


class _Trace:
    """Level by level, so that what does not fit is the deepest detail and not the end of the story."""

    def __init__(self, snapshot: Snapshot, start: Symbol, heir: str, size: Size, *, with_accessors: bool) -> None:
        self.steps: list[_Step] = []
        self.left: Counter[tuple[str, str]] = Counter()
        self._snapshot, self._heir, self._with_accessors = snapshot, heir, with_accessors
        self._room = size.edges or _MOST_CALLS
        self._most_owners = size.nodes or _MOST_PARTICIPANTS
        self._owners, self._followed = {_owner(start)}, {start}
        level = [(start, self.steps)]
        if not heir:
            level += self._add_implementations(start, self.steps)
        for depth in range(size.depth):
            # The shortest first, so that the room which they leave is shared among the longer ones.
            waiting = sorted(level, key=lambda pair: len(_calls(snapshot, pair[0])))
            level = [
                deeper
                for done, (caller, steps) in enumerate(waiting)
                for deeper in self._add_calls(caller, steps, depth, math.ceil(self._room / (len(waiting) - done)))
            ]

    def _add_calls(
        self, caller: Symbol, steps: list[_Step], depth: int, share: int
    ) -> Iterator[tuple[Symbol, list[_Step]]]:
        """Yields the functions to follow on the next level, each with the list that its calls go in."""
        sites = [site for site in _calls(self._snapshot, caller) if site.certain or not self._is_far_fetched(site)]
        scopes = {caller.qualified_name, *(site.caller for site in sites)}
        unsettled = sum(self._snapshot.graph.unsettled_calls(caller.path, scope) for scope in scopes)
        self.left[_UNSETTLED] += max(unsettled - sum(not site.certain for site in sites), 0)
        drawn = Counter[Symbol]()
        most_repeats = 1 if depth else math.inf if self._with_accessors else 2
        for site in sites:
            own = self._heirs_own(caller, site.callee) if site.certain else None
            site = replace(site, callee=own or site.callee)
            if site.callee.kind in ("property", "constant"):
                self.left[_TO_ATTRIBUTE] += 1
            elif not self._with_accessors and self._is_accessor(site.callee):
                self.left[_TO_ACCESSOR] += 1
            elif drawn[site.callee] >= most_repeats:
                self.left[_REPEATED] += 1
            elif drawn.total() >= share:
                self.left[_NO_ROOM] += 1
            elif step := self._add(site, steps):
                drawn[site.callee] += 1
                if site.certain and site.callee not in self._followed:
                    self._followed.add(site.callee)
                    if site.callee.kind in FUNCTION_KINDS:
                        yield site.callee, step.inner
                    if not own:
                        yield from self._add_implementations(site.callee, step.inner)

    def _add_implementations(self, method: Symbol, steps: list[_Step]) -> Iterator[tuple[Symbol, list[_Step]]]:
        """A method that does no work itself stands for its implementations. Each one's own line is its proof."""
        found = [each for each in self._snapshot.graph.implementations(method) if not is_test(each.path)]
        if not found or len(found) > _MOST_IMPLEMENTATIONS or not self._is_stub(method):
            self.left[_OVERRIDE] += len(found)
            return
        for each in found:
            site = CallSite(each.path, self._naming_line(each), method.qualified_name, each, False, "dispatch")
            if (step := self._add(site, steps)) and each not in self._followed:
                self._followed.add(each)
                yield each, step.inner

    def _add(self, site: CallSite, steps: list[_Step]) -> _Step | None:
        if not self._room or len(self._owners | {_owner(site.callee)}) > self._most_owners:
            self.left[_NO_ROOM] += 1
            return None
        self._room -= 1
        self._owners.add(_owner(site.callee))
        steps.append(step := _Step(site))
        return step

    def _heirs_own(self, caller: Symbol, callee: Symbol) -> Symbol | None:
        """When the sequence starts at `Child.inherited`, a base class's call on itself reaches the child's method."""
        if not self._heir or _owner(caller) != _owner(callee):
            return None
        candidates = {callee, *self._snapshot.graph.implementations(callee)}
        return next((s for s in self._snapshot.graph.find(f"{self._heir}.{callee.name}") if s in candidates), None)

    def _is_far_fetched(self, site: CallSite) -> bool:
        """A match by name in some subclass of a library's class, which the caller's file never names.

        The call more likely means the library's method, which that subclass happens to override.
        """
        graph, callee = self._snapshot.graph, site.callee
        if callee.path in {site.path, *(edge.target for edge in graph.links(site.path).edges)}:
            return False
        bases = [link.base for link in graph.inheritance(callee.path) if link.child.qualified_name == callee.parent]
        links = (link for base in bases if base for link in graph.inheritance(base.path) if link.child == base)
        return any(link.base is None for link in links)

    def _is_accessor(self, symbol: Symbol) -> bool:
        """A short method that returns a field or caches a value, or a getter or setter that calls nothing."""
        if symbol.kind not in FUNCTION_KINDS or not symbol.parent or not (code := self._code(symbol)):
            return False
        if len(code) <= _ACCESSOR_LINES and any(map(_GIVES_FIELD.search, code)):
            return True
        is_abstract = self._is_stub(symbol) and self._snapshot.graph.implementations(symbol)
        is_plain = len(code) <= _NAMED_ACCESSOR_LINES and not _calls(self._snapshot, symbol)
        return bool(_ACCESSOR_NAME.match(symbol.name)) and is_plain and not is_abstract

    def _is_stub(self, method: Symbol) -> bool:
        code = self._code(method)
        if method.kind == "declaration" or not code:
            return True
        last = code[-1] if code[1:] else re.sub(r"^.*?(?:\{|\)(?: -> .+)?:|$)", "", code[0], count=1).strip(" };")
        return not last or _STUB_ENDING.match(last) is not None

    def _code(self, symbol: Symbol) -> list[str]:
        lines = self._snapshot.lines(symbol.path)[self._naming_line(symbol) - 1 : symbol.end_line]
        return [line for line in lines if line.strip(" \t{};") not in ("", "end") and line.strip()[0] not in "#/"]

    def _naming_line(self, symbol: Symbol) -> int:
        """Annotations may stand between a definition's first line and its name."""
        lines, numbers = self._snapshot.lines(symbol.path), range(symbol.start_line, symbol.end_line + 1)
        return next((number for number in numbers if symbol.name in lines[number - 1]), symbol.start_line)


def _top_level(path: str) -> Symbol:
    return Symbol(path, "", "script", path, 1, 1, 1)


def _calls(snapshot: Snapshot, caller: Symbol) -> list[CallSite]:
    if caller.kind != "script":
        return snapshot.graph.calls_from(caller)
    packages = {symbol.qualified_name for symbol in snapshot.outline(caller.path).symbols if symbol.kind == "module"}
    return [site for site in snapshot.graph.calls_in(caller.path) if site.caller in {"", *packages}]


def _owner(symbol: Symbol) -> tuple[str, str]:
    """The participant that a definition belongs to: its class or package, else its file."""
    return symbol.path, symbol.qualified_name if symbol.kind == "class" else symbol.parent
