"""What depends on a change: a breadth-first walk from the changed definitions to their users, and on."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from ..outline import MOST_AFFECTED, Affected, CallSite, EntryPoint, Impact, Symbol, holders_by_line
from ..paths import is_test
from ..records import Span
from .graph import Graph
from .index import last_part
from .linker import definition_id, id_of
from .names import CALLABLE, CONTAINERS

_TOP_PACKAGE = re.compile(r"^(?:(?:src|lib)/)?([^/.]*).*")


class _Node(NamedTuple):
    """A definition, or with no symbol a file's top level."""

    path: str
    symbol: Symbol | None

    @property
    def id(self) -> str:
        return definition_id(self.path, self.name)

    @property
    def name(self) -> str:
        return self.symbol.qualified_name if self.symbol else ""


class _Step(NamedTuple):
    """Line `line` of `user` uses `used`."""

    user: _Node
    line: int
    kind: str
    certain: bool
    used: _Node


def impact_of_symbols(graph: Graph, symbols: Iterable[Symbol]) -> Impact:
    """A class changes with all its members."""
    changed = [
        inner
        for symbol in symbols
        for inner in (graph.project.definitions(symbol.path).symbols if symbol.kind in CONTAINERS else [symbol])
        if symbol.start_line <= inner.start_line and inner.end_line <= symbol.end_line
    ]
    return _Walk(graph).run([_Node(symbol.path, symbol) for symbol in changed], [])


def impact_of_lines(graph: Graph, spans: Iterable[Span]) -> Impact:
    """Each line changes the innermost definition that holds it, or else its file's top level."""
    walk, nodes, unanalysed = _Walk(graph), dict[_Node, None](), dict[str, None]()
    for span in spans:
        file = graph.project.files.get(span.path)
        if file is None or not file.parsed:
            unanalysed[span.path] = None
        if file is None:
            continue
        lines = graph.project.text(span.path).split("\n")
        numbers = range(max(span.start_line, 1), min(max(span.start_line, span.end_line), len(lines)) + 1)
        for number in [number for number in numbers if lines[number - 1].strip()] or numbers[:1] or [1]:
            nodes[walk.holder(span.path, number)] = None
        for symbol in graph.project.definitions(span.path).symbols:  # several may share a line
            if span.start_line <= symbol.start_line and symbol.end_line <= span.end_line and symbol.kind != "section":
                nodes[_Node(span.path, symbol)] = None
        if span.start_line <= 1 and span.end_line >= file.lines:
            nodes[_Node(span.path, None)] = None
    return walk.run(list(nodes), list(unanalysed))


class _Walk:
    def __init__(self, graph: Graph) -> None:
        self._project = graph.project
        self._hierarchy = graph.hierarchy
        self._uses_of = graph.uses_of
        self._is_shared = cache(self._find_shared)
        self._holders = lru_cache(64)(self._holders_by_line)

    def run(self, changed: list[_Node], unanalysed: list[str]) -> Impact:
        places: dict[str, int | None] = dict.fromkeys(node.id for node in changed)
        affected: list[Affected] = []
        reached, frontier, depth = list(changed), changed, 0
        while frontier and len(affected) < MOST_AFFECTED:
            depth += 1
            spelled = chain(self._quoted_calls(changed), self._outside_tests(changed)) if depth == 1 else ()
            steps, frontier = chain(self._steps(frontier), spelled), list[_Node]()
            best: dict[str, _Step] = {}
            for step in (step for step in steps if step.user.id not in places):
                via = places[step.used.id]
                step = step._replace(certain=step.certain and (via is None or affected[via].certain))
                if step.user.id not in best or step.certain > best[step.user.id].certain:
                    best[step.user.id] = step
            for user, line, kind, certain, used in sorted(
                best.values(), key=lambda s: (not s.certain, s[0].path, s.line)
            ):
                places[user.id] = len(affected)
                name, via = used.name or used.path, places[used.id]
                affected.append(Affected(user.path, line, user.name, certain, kind, depth, name, via))
                frontier.append(user)
            reached += frontier
        entries = {entry.path: entry for node in reached for entry in self._entry(node)}
        tests = [node.path for node in reached if is_test(node.path) and self._project.files[node.path].parsed]
        return Impact(
            changed=tuple(dict.fromkeys(node.symbol for node in changed if node.symbol)),
            affected=tuple(affected),
            entries=tuple(entries.values()),
            tests=tuple(dict.fromkeys([*tests, *self._tests_naming(changed), *self._tests_evaluating(reached)])),
            unanalysed=tuple(unanalysed),
        )

    def holder(self, path: str, line: int) -> _Node:
        return _Node(path, self._holders(path).get(line))

    def _steps(self, nodes: list[_Node]) -> Iterator[_Step]:
        symbols = {id_of(node.symbol): node.symbol for node in nodes if node.symbol}
        programs = {
            id_of(symbol): node
            for node in nodes
            if node.symbol is None and self._hierarchy.rules(node.path).falls_through
            for symbol in self._project.definitions(node.path).symbols
            if symbol.kind == "module"
        }
        used, named = set[str](), set[str]()
        overloads = (symbol for definition in (*symbols, *programs) for symbol in self._hierarchy.symbols(definition))
        for site in self._uses_of(overloads):
            named.add(id_of(site.callee))
            if site.certain and not is_test(site.path):
                used.add(id_of(site.callee))
            user = self._user(site.path, site.line, site.caller)
            callee = programs.get(id_of(site.callee)) or _Node(site.callee.path, site.callee)
            yield _Step(user, site.line, site.kind, site.certain, callee)
            if user.symbol and self._runs_on_loading(site):
                yield _Step(_Node(site.path, None), site.line, site.kind, site.certain, callee)
        for node in nodes:
            if node.symbol is None or node.symbol.kind == "module":
                yield from self._importers(node)
            if node.symbol and (holder := self._runs_with(node.symbol, node.id in used, node.id in named)):
                yield _Step(holder, node.symbol.start_line, "implicit", False, node)

    def _user(self, path: str, line: int, caller: str) -> _Node:
        """A use in a table of callbacks is the table's, and one in a decorator is the decorated definition's."""
        return _Node(path, function) if (function := self._function(path, line, caller)) else self.holder(path, line)

    def _function(self, path: str, line: int, caller: str) -> Symbol | None:
        named = [s for s in self._hierarchy.symbols(definition_id(path, caller)) if s.start_line <= line <= s.end_line]
        return named[0] if named and named[0].kind in CALLABLE else None

    def _runs_on_loading(self, site: CallSite) -> bool:
        """In a scripting language, a call in a class's body, a decorator or a global's value does."""
        is_call = site.kind == "call" and site.callee.kind in CALLABLE and self._hierarchy.rules(site.path).duck_typed
        return is_call and not self._function(site.path, site.line, site.caller)

    def _importers(self, node: _Node) -> Iterator[_Step]:
        """A file's top level runs for whoever loads it."""
        for path in sorted(self._project.users(f"file:{node.path}")):
            edges = self._project.resolution(path).dependencies.edges
            if edge := next((edge for edge in edges if edge.target == node.path), None):
                yield _Step(self.holder(path, edge.line), edge.line, edge.kind, True, node)
        for path in self._hierarchy.rules(node.path).loaded_for(node.path, self._project.files):
            yield _Step(_Node(path, None), 1, "implicit", False, node)

    def _runs_with(self, symbol: Symbol, is_used: bool, is_named: bool) -> _Node | None:
        """What may run a definition without naming it: its class, its file, or the function around it.

        `is_used` says that the application certainly uses it, and `is_named` that some line may.
        """
        rules = self._hierarchy.rules(symbol.path)
        is_special = self._hierarchy.is_implicit(symbol)
        owner = next(iter(self._hierarchy.symbols(self._hierarchy.owner(symbol))), None)
        if rules.falls_through:
            return _Node(symbol.path, None)
        if owner is None or owner.kind == "module":
            is_loaded_by_name = symbol.kind == "class" and rules.duck_typed and not (is_named or is_test(symbol.path))
            return _Node(symbol.path, None) if is_loaded_by_name or (is_special and symbol.name != "main") else None
        if symbol.name in (*rules.initializers, *rules.constructors, last_part(owner.name)):
            # A class that is kept in a table or a setting is called where no name of it stands.
            return _Node(owner.path, owner) if rules.duck_typed else None
        if owner.kind != "class":
            return None if is_used else _Node(owner.path, owner)
        # A library can call the methods of a subclass of its own, or of any object that it is handed.
        may_be_called = not is_used and (self._hierarchy.has_outside_parent(id_of(owner)) or self._is_shared(owner))
        is_dynamic = rules.duck_typed and not is_named and symbol.kind in CALLABLE  # or else it is dead
        return _Node(owner.path, owner) if is_special or may_be_called or is_dynamic else None

    def _find_shared(self, owner: Symbol) -> bool:
        """Whether an object of the class is made once, outside any function, for all to use."""
        return self._hierarchy.rules(owner.path).duck_typed and any(
            (holder := self.holder(site.path, site.line).symbol) and holder.kind in ("variable", "constant", "property")
            for site in self._uses_of([owner])
            if site.kind == "call" and not is_test(site.path)
        )

    def _quoted_calls(self, changed: list[_Node]) -> Iterator[_Step]:
        """Calls such as `A->f()` in the strings of a function that writes code."""
        for node in changed:
            symbol = node.symbol
            if not symbol or symbol.kind != "method" or not self._hierarchy.rules(node.path).open_classes:
                continue
            call = f"{symbol.parent}->{symbol.name}("
            for path in self._project.spelling(symbol.name):
                text = self._project.text(path)
                for number, line in enumerate(text.split("\n") if call in text else (), 1):
                    if call in line.partition("#")[0] and (user := self.holder(path, number)).symbol:
                        yield _Step(user, number, "mention", False, node)

    def _outside_tests(self, changed: list[_Node]) -> Iterator[_Step]:
        """A test that spells the package and loads none of it runs it in another process, or through a library."""
        scripted = (node for node in changed if self._hierarchy.rules(node.path).duck_typed and not is_test(node.path))
        for package, node in {_TOP_PACKAGE.sub(r"\1", node.path): node for node in scripted}.items():
            for path in filter(is_test, self._project.spelling(package)):
                edges = self._project.resolution(path).dependencies.edges
                if self._project.files[path].parsed and all(is_test(edge.target) for edge in edges):
                    text = self._project.text(path)
                    if found := re.search(rf"\b{re.escape(package)}\b", text):
                        yield _Step(_Node(path, None), text.count("\n", 0, found.start()) + 1, "mention", False, node)

    def _tests_evaluating(self, reached: list[_Node]) -> Iterator[str]:
        """A test that evaluates code made at run time may call anything in the files that it loads."""
        files = {node.path for node in reached}
        for path in filter(is_test, self._project.providers("dynamic")):
            if any(edge.target in files for edge in self._project.resolution(path).dependencies.edges):
                yield path

    def _tests_naming(self, changed: list[_Node]) -> Iterator[str]:
        """Tests that have a changed function's name in a string, a table or a template, to call it by that name."""
        for symbol in (node.symbol for node in changed if node.symbol and node.symbol.kind in CALLABLE):
            if not self._hierarchy.rules(symbol.path).duck_typed or not symbol.name.isidentifier():
                continue
            name = symbol.name
            quoted = re.compile(rf"""['"]{name}['"]|\bqw\W[\w\s]{{0,500}}\b{name}\b|\b{name}\s*=>|\w\.{name}\b""")
            for path in sorted(filter(is_test, self._project.spelling(symbol.name))):
                if self._hierarchy.family(path) == self._hierarchy.family(symbol.path):
                    yield from [path] if quoted.search(self._project.text(path)) else []

    def _entry(self, node: _Node) -> Iterator[EntryPoint]:
        for line in self._project.definitions(node.path).entry_points[:1] if not is_test(node.path) else ():
            if node.symbol is None or node.symbol == self.holder(node.path, line).symbol:
                yield EntryPoint("script", node.path, node.name, node.path, line)

    def _holders_by_line(self, path: str) -> dict[int, Symbol]:
        return holders_by_line(
            s for s in self._project.definitions(path).symbols if s.kind not in ("module", "section")
        )
