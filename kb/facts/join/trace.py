"""Follows an entry point through calls, dispatch, mappers and templates to the tables."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ...graph.index import Index
from ...graph.linker import id_of
from ...graph.names import CALLABLE, CONTAINERS
from ...graph.templates import template_edges
from ...outline import CallSite, Symbol
from .. import Entry, Reached, Role, Site, Step, Trace, Unread
from ..reading.expressions import last_name
from ..reading.names import camel
from ..records import Filter
from .index import FactIndex, Found
from .tables import Tables, Touched

_MAINFRAME = ("cobol", "jcl")


class Place(NamedTuple):
    """Lines that run together: a definition, a closure, or with no lines a file's top level."""

    path: str
    name: str = ""
    lines: tuple[int, int] | None = None


class _Link(NamedTuple):
    site: Site
    kind: str
    target: Place


_Ways = dict[Place, tuple[Place, _Link] | None]
"""For each place that was reached, where from and by which link."""


class Tracer:
    """Remembers what each place leads to, so that tracing every entry point reads each definition once."""

    def __init__(self, facts: FactIndex, tables: Tables, unread: Iterable[Unread]) -> None:
        self._facts = facts
        self._models, self._loaded_in = tables.models, tables.loaded_in
        self._index = Index(facts.project)
        self._touched: defaultdict[str, list[Touched]] = defaultdict(list)
        self._mapped: defaultdict[tuple[str, str], list[Touched]] = defaultdict(list)
        self._unread: defaultdict[str, list[Unread]] = defaultdict(list)
        for each in tables.touched:
            self._touched[each.site.path].append(each)
            for method in facts.graph.find(each.method) if each.method else ():
                self._mapped[method.path, method.qualified_name] += [each] * (method.kind != "section")
        for problem in unread:
            self._unread[problem.path].append(problem)
        self._filters: defaultdict[str, list[Found[Filter]]] = defaultdict(list)
        for found in facts.of(Filter):
            if owner := facts.class_at(found.path, found.fact.line):
                self._filters[id_of(owner)].append(found)
        self._links = cache(self._read_links)
        self._touches = cache(self._read_touches)
        self._uses = cache(facts.graph.uses_in)
        self._in_file = cache(self._read_file)
        self._owners = cache(self._guess_owners)
        self._classes = cache(facts.graph.find)
        self._templates = cache(self._read_templates)

    def place_of(self, start: Entry | Symbol) -> Place:
        if isinstance(start, Symbol):
            return Place(start.path, start.qualified_name, (start.lead_line, start.end_line))
        if start.kind in ("script", "cgi", "page") and not start.symbol:
            return Place(start.path)
        holder = self._facts.holder(start.path, start.line)
        if holder and (holder.start_line, holder.end_line) == (start.line, start.end_line) and start.has_handler:
            return self.place_of(holder)
        return Place(start.path, "", (start.line, start.end_line if start.has_handler else start.line))

    def trace(self, name: str, starts: list[Place], *, is_route: bool) -> Trace:
        """Each place is reached by its shortest certain chain, if it has one."""
        came_by: _Ways = {}
        queue: list[tuple[bool, int, int, Place, tuple[Place, _Link] | None]] = [
            (False, 0, i, p, None) for i, p in enumerate(starts)
        ]
        count = len(queue)
        steps: defaultdict[Place | None, list[tuple[Step, Place]]] = defaultdict(list)
        while queue:
            is_doubtful, depth, _, place, way = heapq.heappop(queue)
            if place in came_by:
                continue
            came_by[place] = way
            if way:
                site, kind = way[1].site, way[1].kind
                step = Step(
                    site.path,
                    site.line,
                    site.symbol,
                    not is_doubtful,
                    depth,
                    kind,
                    place.name or place.path,
                    place.path,
                )
                steps[way[0]].append((step, place))
            for link in (*(self._run_before(place) if is_route and not way else ()), *self._links(place)):
                if link.target not in came_by:
                    count += 1
                    heapq.heappush(
                        queue, (is_doubtful or not link.site.certain, depth + 1, count, link.target, (place, link))
                    )
        ordered = dict(_in_order_of_calls(starts, steps))
        templates = dict.fromkeys(step.callee_path for step in ordered.values() if step.kind in ("render", "include"))
        unread = {u for place in came_by for u in self._unread.get(place.path, ()) if self._holds(place, u.line)}
        tables = self._tables(came_by, {place: index for index, place in enumerate(ordered)})
        return Trace(name, tuple(ordered.values()), tables, tuple(templates), tuple(sorted(unread)))

    def _tables(self, came_by: _Ways, steps: dict[Place, int]) -> tuple[Reached, ...]:
        """A program's files are bound anew by each job, so a job reaches only its own data sets."""
        jobs = {place.path for place in came_by if self._facts.project.files[place.path].language == "jcl"}
        reached: dict[tuple[str, Role], Reached] = {}
        for place in came_by:
            for touched in (each for each in self._touches(place) if not (jobs and each.job) or each.job in jobs):
                known = reached.get((touched.table, touched.role))
                if known is None or (
                    touched.site.certain and not known.via[-1].certain and _is_certain(place, came_by)
                ):
                    via = (*_chain(place, came_by), touched.site)
                    reached[touched.table, touched.role] = Reached(touched.table, touched.role, via, steps.get(place))
        return tuple(sorted(reached.values(), key=lambda each: (not each.certain, each.name.lower(), each.access)))

    def _holds(self, place: Place, line: int) -> bool:
        """A program or a job runs its paragraphs and steps by calls, so it holds only the lines outside them."""
        holder = self._facts.holder(place.path, line)
        if place.lines is None:
            return holder is None or holder.kind not in (*CALLABLE, "class")
        if place.name and self._facts.project.files[place.path].language in _MAINFRAME:
            return holder is not None and holder.qualified_name == place.name
        return place.lines[0] <= line <= place.lines[1]

    def _makes(self, place: Place, use: CallSite) -> bool:
        """The call by which a program runs into a paragraph stands on that paragraph's line."""
        is_mainframe = self._facts.project.files[place.path].language in _MAINFRAME
        return use.caller == place.name if is_mainframe and place.name else self._holds(place, use.line)

    def _read_file(self, path: str) -> list[Touched]:
        listed = self._touched.get(path, [])
        lines = {each.site.line for each in listed}
        return listed + [each for each in self._loaded_in(path) if each.site.line not in lines]

    def _read_touches(self, place: Place) -> list[Touched]:
        own = [each for each in self._in_file(place.path) if self._holds(place, each.site.line)]
        return own + self._mapped.get((place.path, place.name), [])

    def _read_links(self, place: Place) -> list[_Link]:
        path, project = place.path, self._facts.project
        links = [
            _Link(Site(path, use.line, use.caller, use.certain), use.kind, self.place_of(use.callee))
            for use in self._uses(path)
            if self._makes(place, use) and self._runs(use)
        ]
        links += self._by_names(place, {(link.site.line, last_name(link.target.name)) for link in links})
        files = self._templates(path)
        if project.files[path].language in ("php", "cobol"):  # what these include runs in place
            edges = project.resolution(path).dependencies.edges
            files = files + [(e.line, e.target, "import") for e in edges if e.kind == "import" and self._acts(e.target)]
        links += (
            _Link(self._facts.site(path, line), kind, Place(file))
            for line, file, kind in files
            if self._holds(place, line)
        )
        return sorted(links, key=lambda link: link.site.line)

    def _run_before(self, handler: Place) -> Iterator[_Link]:
        hierarchy, name = self._facts.graph.hierarchy, last_name(handler.name)
        owner = self._facts.class_at(handler.path, handler.lines[0]) if handler.lines and self._filters else None
        for ancestor in hierarchy.ancestors(id_of(owner)) if owner else ():
            for path, _, each in self._filters.get(ancestor, ()):
                method = self._facts.member(owner, each.method) if owner else None
                if method and name in (each.only or (name,)) and name not in each.skipped:
                    yield _Link(self._facts.site(path, each.line), "filter", self.place_of(method))

    def _by_names(self, place: Place, known: set[tuple[int, str]]) -> Iterator[_Link]:
        """In `current_user.follow(other)` or `$file->delete`, only a name says whose method is called."""
        for call in self._facts.project.outline(place.path).calls:
            if call.receiver and (call.line, call.name) not in known and self._holds(place, call.line):
                owners = self._owners(place.path, re.split(r"\W+", call.receiver.removesuffix("()"))[-1])
                methods = [m for owner in owners if (m := self._facts.member(owner, call.name)) and m.kind in CALLABLE]
                if len(methods) == 1:
                    yield _Link(Site(place.path, call.line, call.caller, False), "call", self.place_of(methods[0]))

    def _guess_owners(self, path: str, name: str) -> list[Symbol]:
        if model := self._models.guessed(path, name):
            return [owner] if (owner := self._facts.holder(model.path, model.fact.line)) else []
        project = self._facts.project
        if not name or project.files[path].language not in ("perl", "php"):
            return []
        if re.search(rf"\${name}\s*=\s*\$\w+->SUPER::new\b", project.text(path)):
            return [symbol for symbol in project.outline(path).symbols if symbol.kind in CONTAINERS]
        made_by = re.findall(rf"\${name}\s*=\s*([A-Z][\w:]+)->new\b", project.text(path))
        found = {symbol for each in made_by or (camel(name), name.capitalize()) for symbol in self._classes(each)}
        return [symbol for symbol in found if project.files[symbol.path].language == project.files[path].language]

    def _runs(self, use: CallSite) -> bool:
        """A constant counts for the SQL that it holds, or for the templates and functions that it names."""
        callee = use.callee
        if callee.kind == "module":
            return use.kind == "call" and self._facts.project.files[callee.path].language in _MAINFRAME
        if callee.kind in CALLABLE or callee.role == "property":
            return True
        if callee.kind == "class":
            return use.kind == "call" and callee.path.endswith(".sql")
        lines = range(callee.start_line, callee.end_line + 1)
        facts = [each.site.line for each in self._touched.get(callee.path, ())]
        facts += (line for line, _, _ in self._templates(callee.path))
        return any(line in lines for line in facts) or any(
            inner.line in lines and inner.kind == "reference" and inner.callee.kind in CALLABLE
            for inner in self._uses(callee.path)
        )

    def _acts(self, path: str) -> bool:
        top = Place(path)
        return bool(self._touches(top)) or any(
            use.kind == "call" and self._holds(top, use.line) for use in self._uses(path)
        )

    def _read_templates(self, path: str) -> list[tuple[int, str, str]]:
        return list(template_edges(self._index, path))


def _chain(place: Place, came_by: _Ways) -> list[Site]:
    sites: list[Site] = []
    while way := came_by[place]:
        place = way[0]
        sites.append(way[1].site)
    return sites[::-1]


def _is_certain(place: Place, came_by: _Ways) -> bool:
    return all(site.certain for site in _chain(place, came_by))


def _in_order_of_calls(
    starts: list[Place], steps: dict[Place | None, list[tuple[Step, Place]]]
) -> Iterator[tuple[Place, Step]]:
    """Each step, and then those of what it leads to."""

    def below(place: Place) -> list[tuple[Step, Place]]:
        return sorted(steps.get(place, ()), key=lambda each: each[0].line)[::-1]

    pending = [each for start in reversed(dict.fromkeys(starts)) for each in below(start)]
    while pending:
        step, place = pending.pop()
        yield place, step
        pending += below(place)
