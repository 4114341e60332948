"""The questions that can be asked of an application. Each part is joined when it is first needed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import TypeVar

from ..errors import InputError
from ..graph.graph import Graph
from ..graph.impact import impact_of_lines
from ..graph.unused import is_code
from ..outline import Affected, Impact, Symbol
from ..paths import role_of
from ..records import Span
from . import Basis, Entry, Reached, Setting, Site, Table, Topic, Trace, Unread
from .join.entries import Entries
from .join.index import FactIndex
from .join.tables import Tables
from .join.trace import Tracer
from .patterns import Patterns, declared_facts
from .records import HOLE, Mount, Route, SettingUse, Unreadable, unpack

T = TypeVar("T")
_BROKEN = "some syntax, so facts may be missing"
_PARAMETER = re.compile(r"\{[^}]*\}|<[^>]*>|[:*#]\w+")


class Application:
    def __init__(self, graph: Graph, patterns: Patterns) -> None:
        self._graph = graph
        self._patterns = patterns
        self._reached: dict[Entry, tuple[Reached, ...]] = {}

    @property
    def entries(self) -> list[Entry]:
        return self._entries.all

    @property
    def tables(self) -> list[Table]:
        return self._tables.all

    @cached_property
    def settings(self) -> list[Setting]:
        uses = [(path, self._facts.fill(path, use.line, use.name), use) for path, _, use in self._facts.of(SettingUse)]
        known = {(name, use.kind) for _, name, use in uses if use.certain and not HOLE.search(name)}
        sites: defaultdict[tuple[str, str], tuple[set[Site], set[Site]]] = defaultdict(lambda: (set(), set()))
        for path, name, use in uses:
            if (name, use.kind) in known:
                sites[name, use.kind][not use.defines].add(self._facts.site(path, use.line))
        return [
            Setting(name, kind, tuple(sorted(defined)), tuple(sorted(readers)))
            for (name, kind), (defined, readers) in sorted(
                sites.items(), key=lambda item: (item[0][0].lower(), item[0])
            )
        ]

    def basis(self, topic: Topic) -> Basis:
        if topic == "entries":
            frameworks, unread = {entry.framework for entry in self.entries}, self._entries.unread
        elif topic == "tables":
            frameworks, unread = self._tables.frameworks, self._tables.unread
        else:
            frameworks, unread = {found.framework for found in self._facts.of(SettingUse) if found.fact.certain}, []
        files = self._graph.project.files.values()
        unexamined = (
            f.path
            for f in files
            if not f.parsed and role_of(f.path) == "source" and is_code(f) and f.language != "html"
        )
        broken = (
            Unread(f.path, 1, topic, _BROKEN) for f in files if f.parsed and f.notice and role_of(f.path) == "source"
        )
        return Basis(
            tuple(sorted(frameworks, key=str.lower)),
            tuple(sorted({*unread, *self._unreadable(topic), *broken})),
            tuple(sorted(unexamined)),
        )

    def tables_named(self, name: str) -> list[Table]:
        """In any letter case, and with or without its schema or the first qualifiers of a data set."""
        exact = [table for table in self.tables if table.name.lower() == name.lower()]
        return exact or [t for t in self.tables if f".{t.name}".lower().endswith(f".{name.lower()}")]

    def settings_named(self, name: str) -> list[Setting]:
        """The setting with that name, and those below it."""
        return [s for s in self.settings if re.match(rf"{re.escape(name)}($|[.:])", s.name, re.IGNORECASE)]

    def entries_named(self, name: str) -> list[Entry]:
        """A route may be given without its method, and with its parameters spelled in any way."""
        method, _, address = name.strip().rpartition(" ")

        def is_meant(entry: Entry) -> bool:
            own_method, _, own = entry.name.rpartition(" ")
            is_route = entry.kind == "route" and (bool(method) or address.startswith("/"))
            return is_route and _shape(own) == _shape(address) and (not method or own_method in (method.upper(), "ANY"))

        return [entry for entry in self.entries if entry.name == name] or list(filter(is_meant, self.entries))

    def entries_containing(self, text: str | None) -> list[Entry]:
        """In their kind, name, handler or path."""
        return [e for e in self.entries if (text or "").lower() in f"{e.kind} {e.name} {e.symbol} {e.path}".lower()]

    def table(self, name: str) -> list[Table]:
        """As `tables_named`, but it is an error if there is none."""
        return _required(self.tables_named(name), "table", name, self.tables, "tables")

    def setting(self, name: str) -> list[Setting]:
        """As `settings_named`, but it is an error if there is none."""
        return _required(self.settings_named(name), "setting", name, self.settings, "config")

    def trace(self, start: str | Entry) -> Trace:
        """From an entry point, or from the entry points or definitions that a name stands for."""
        if isinstance(start, Entry):
            return self._tracer.trace(start.name, [self._tracer.place_of(start)], is_route=start.kind == "route")
        found: list[Entry | Symbol] = [*self.entries_named(start)]
        found = found or [symbol for symbol in self._graph.find(start) if symbol.kind != "section"]
        starts = _required(found, "entry point or definition", start, self.entries, "entries")
        return self._tracer.trace(start, [*map(self._tracer.place_of, starts)], is_route=starts[0].kind == "route")

    def reached(self, entry: Entry) -> tuple[Reached, ...]:
        """The tables of its trace, which are remembered."""
        if entry not in self._reached:
            self._reached[entry] = self.trace(entry).tables if self.tables else ()
        return self._reached[entry]

    def tables_meant(self, name: str) -> list[Table]:
        """As `tables_named`, unless the code has a definition with that name."""
        in_code = (s for s in self._graph.find(name) if s.kind != "section" and self._language(s.path) != "sql")
        return [] if any(in_code) else self.tables_named(name)

    def impact(self, tables: Iterable[Table]) -> Impact:
        """The lines that read or write the tables, and then all that depends on those."""
        names = {table.name for table in tables}
        first: dict[tuple[str, str], Affected] = {}
        spans: list[Span] = []
        touched = [each for each in self._tables.touched if each.table in names]
        for each in sorted(touched, key=lambda each: (not each.site.certain, each.role != "write", each.site)):
            methods = [s for s in self._graph.find(each.method) if s.kind != "section"] if each.method else []
            for site in (each.site, *(Site(s.path, s.start_line, s.qualified_name) for s in methods)):
                spans.append(Span(site.path, site.line, site.line))
                direct = Affected(site.path, site.line, site.symbol, site.certain, each.role, 1, each.table, None)
                first.setdefault((site.path, site.symbol), direct)
        further = impact_of_lines(self._graph, spans)
        places = {each.symbol or each.path: place for place, each in reversed(list(enumerate(first.values())))}
        affected = list(first.values())
        for each in further.affected:
            via = places.get(each.uses) if each.via is None else each.via + len(first)
            certain = each.certain and (via is None or affected[via].certain)
            affected.append(replace(each, certain=certain, depth=each.depth + 1, via=via))
        return self.with_entries(Impact((), tuple(affected), (), further.tests, ()), spans)

    def with_entries(self, impact: Impact, changed: Iterable[Span] = ()) -> Impact:
        """With the entry points whose handlers are changed or affected, nearest first."""
        by_path: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            by_path[entry.path].append(entry)
        reached = {(s.path, s.qualified_name) for s in impact.changed} | {(a.path, a.symbol) for a in impact.affected}
        spans = [*changed, *(Span(s.path, s.start_line, s.start_line) for s in impact.changed)]
        spans += (Span(each.path, each.line, each.line) for each in impact.affected)
        found = [entry for span in spans for entry in by_path.get(span.path, ()) if self._runs(entry, span)]
        # Closures share a holder, and an impact has one line for each holder.
        closures = (e for path in dict.fromkeys(span.path for span in spans) for e in by_path.get(path, ()))
        found += (entry for entry in closures if entry.kind == "route" and self._uses_any(entry, reached))
        return replace(impact, entries=tuple(dict.fromkeys(found)))

    def is_handler(self, symbol: Symbol) -> bool:
        """Whether it is, or holds, what an entry point runs."""
        return any(symbol.start_line <= line <= symbol.end_line for line in self._handler_lines.get(symbol.path, ()))

    def _language(self, path: str) -> str:
        return self._graph.project.files[path].language

    def _runs(self, entry: Entry, span: Span) -> bool:
        if entry.kind in ("script", "cgi", "page") and not entry.symbol:
            holders = (self._facts.holder(entry.path, line) for line in range(span.start_line, span.end_line + 1))
            return any(holder is None or holder.kind not in ("function", "method", "class") for holder in holders)
        holder = self._facts.holder(entry.path, span.start_line)
        overlaps = entry.line <= span.end_line and span.start_line <= entry.end_line
        return entry.has_handler and (overlaps or (holder is not None and holder.start_line == entry.line))

    def _uses_any(self, entry: Entry, definitions: set[tuple[str, str]]) -> bool:
        uses = self._graph.uses_in(entry.path, entry.line, entry.end_line) if entry.has_handler else ()
        return any((use.callee.path, use.callee.qualified_name) in definitions for use in uses)

    @cached_property
    def _handler_lines(self) -> dict[str, set[int]]:
        lines: defaultdict[str, set[int]] = defaultdict(set)
        for entry in (entry for entry in self.entries if entry.symbol and entry.has_handler):
            lines[entry.path].add(entry.line)
        return lines

    def _unreadable(self, topic: Topic) -> list[Unread]:
        """What only looks like a route is no loss in a file whose routes were read."""
        routed = {found.path for found in (*self._facts.of(Route), *self._facts.of(Mount))}
        return [
            Unread(path, fact.line, topic, fact.reason)
            for path, _, fact in self._facts.of(Unreadable)
            if fact.topic in (topic, "") and not (fact.topic == "entries" and path in routed)
        ]

    @cached_property
    def _facts(self) -> FactIndex:
        project = self._graph.project
        stored = ((path, unpack(project.outline(path).facts)) for path in project.providers("facts"))
        return FactIndex(self._graph, (*stored, *declared_facts(self._patterns, project)))

    @cached_property
    def _entries(self) -> Entries:
        return Entries(self._facts)

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self._facts)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._facts, self._tables, [*self._tables.unread, *self._unreadable("tables")])


def _required(found: list[T], what: str, name: str, known: Iterable[Entry | Table | Setting], command: str) -> list[T]:
    if found:
        return found
    alike = get_close_matches(name[:200], [each.name for each in known], n=3)
    remedy = f"did you mean {', '.join(alike)}?" if alike else f"`codeken {command}` lists those that were"
    raise InputError(f"no {what} {name} was found; {remedy}")


def _shape(address: str) -> str:
    return _PARAMETER.sub("*", address).strip("/").lower()
