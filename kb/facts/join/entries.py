"""Entry points: each route under the prefixes of the routers that it is mounted on, with its handler."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from ...graph.index import nearest
from ...graph.names import CALLABLE, CONTAINERS
from ...outline import Symbol
from .. import Entry, EntryKind, Unread
from ..reading.names import address, camel, folded
from ..records import HOLE, Handler, Link, Mount, Route, Router, Start
from ..rules.routes import ANY, HTTP_METHODS
from .index import FactIndex, Found

_Key = tuple[str, str]
"""A router: the file that makes it, and its name there."""
_MOST_PREFIXES = 50
_KEEP_SLASH = ("Django", "Flask", "FastAPI", "Symfony", "gin", "net/http")
"""In these, the pattern `/` under the prefix `/a` is `/a/` and not `/a`."""
_MOUNT_ONLY_ROUTES = ("Django", "Flask", "FastAPI", "Laravel")
"""In others, what is mounted may be middleware."""
_ELSEWHERE = "routes that come from outside the project, or from a file with none that were recognised"
_KINDS = ("route", "cgi", "page", "transaction", "job", "scheduled", "queued", "command", "program", "script")
_SERVLET_METHODS = {f"do{method.title()}": method for method in HTTP_METHODS}
_VIEW_METHODS = {method.lower(): method for method in HTTP_METHODS}


class Entries:
    def __init__(self, facts: FactIndex) -> None:
        self._facts = facts
        self.unread: list[Unread] = []
        self._linked = {found.fact.file for found in facts.of(Link)}
        routers = _Routers(facts)
        found = [entry for route in facts.of(Route) for entry in self._routes(route, routers.prefixes_of(route))]
        self.unread += (Unread(path, mount.line, "entries", _ELSEWHERE) for path, _, mount in routers.unknown)
        found += (self._start(start) for start in facts.of(Start) if not self._is_included(start))
        unique = {(entry.kind, entry.name, entry.path, entry.line): entry for entry in reversed(found)}
        self.all = sorted(
            unique.values(), key=lambda e: (_KINDS.index(e.kind), e.name.split(" ")[::-1], e.path, e.line)
        )

    def _routes(self, found: Found[Route], prefixes: list[str]) -> Iterator[Entry]:
        path, _, route = found
        symbol = self._handler(path, route.line, route.handler)
        for prefix in prefixes:
            pattern = self._facts.fill(path, route.line, route.pattern)
            pattern = "" if pattern == "/" and found.framework not in _KEEP_SLASH else pattern
            if prefix.startswith("*."):
                prefix, pattern = "", pattern + prefix[1:]
            whole = f"/{prefix}{pattern}" if found.framework == "Django" else address(prefix, pattern)
            if HOLE.search(whole):
                self.unread.append(Unread(path, route.line, "entries", "a route whose address is computed"))
            if HOLE.fullmatch(whole.strip("/")):
                continue
            whole = HOLE.sub("…", pattern if pattern.startswith("*.") else whole)
            for method, handler in self._methods(route.methods, symbol):
                yield self._entry("route", f"{method} {whole}", found, route.handler, handler)

    def _methods(self, listed: tuple[str, ...], handler: Symbol | None) -> list[tuple[str, Symbol | None]]:
        """A servlet or a class of views has a method for each of HTTP's."""
        if handler is None or handler.kind != "class" or listed == (ANY,):
            return [(method, handler) for method in listed or (ANY,)]
        names = _SERVLET_METHODS if handler.path.endswith(".java") else _VIEW_METHODS
        own = {method: found for name, method in names.items() if (found := self._facts.member(handler, name))}
        return [(method, own.get(method, handler)) for method in listed or own or (ANY,)]

    def _start(self, found: Found[Start]) -> Entry:
        path, _, start = found
        return self._entry(start.kind, start.name, found, start.handler, self._handler(path, start.line, start.handler))

    def _is_included(self, found: Found[Start]) -> bool:
        project = self._facts.project
        is_linked = posixpath.basename(found.path) in self._linked
        users = project.users(f"file:{found.path}") if found.fact.kind in ("page", "program") and not is_linked else ()
        return any(edge.target == found.path for user in users for edge in project.resolution(user).dependencies.edges)

    def _entry(
        self, kind: EntryKind, name: str, found: Found[Route | Start], given: Handler, symbol: Symbol | None
    ) -> Entry:
        declared = self._facts.site(found.path, found.fact.line)
        if symbol:
            lines = symbol.start_line, symbol.end_line
            is_missing = (
                symbol.kind in CONTAINERS and given.by_convention and not _ends(symbol, _parts(given.name)[-1:])
            )
            return Entry(
                kind, name, symbol.qualified_name, symbol.path, *lines, found.framework, declared, not is_missing
            )
        is_whole_file = kind in ("script", "cgi", "page") and given.lines is None
        first, last = given.lines or (
            declared.line,
            self._facts.project.files[found.path].lines if is_whole_file else declared.line,
        )
        holder = declared.symbol if given.lines else ""
        return Entry(
            kind, name, holder, found.path, first, last, found.framework, declared, is_whole_file or bool(given.lines)
        )

    def _handler(self, path: str, line: int, handler: Handler) -> Symbol | None:
        if handler.lines:
            holder = self._facts.holder(path, handler.lines[0])
            return holder if holder and holder.end_line <= handler.lines[1] and holder.kind != "variable" else None
        if not handler.name:
            return None
        parts = _parts(handler.name)
        for name in () if handler.by_convention else dict.fromkeys((handler.name, ".".join(parts[-2:]))):
            if isinstance(found := self._facts.resolve(path, line, name), Symbol):
                return found
        symbol = self._by_convention(path, parts) if handler.by_convention or len(parts) > 1 else None
        return symbol or self._handler(path, line, Handler(handler.wrapper))

    def _by_convention(self, path: str, parts: list[str]) -> Symbol | None:
        """The definition whose name ends in the most of these parts; failing that, the class that should have it."""
        graph = self._facts.graph
        for owner in self._named(path, parts[:-1]):
            if member := self._facts.member(owner, parts[-1]):
                return member
        for symbol in self._named(path, parts):
            if len(parts) == 1 or symbol.kind in CONTAINERS or _ends(symbol, parts[-2:]):
                return symbol
        is_on_value = path.endswith(".go") or (path.endswith(".py") and parts[0] in self._variables(path))
        namesakes = [s for s in graph.find(parts[-1]) if s.kind in CALLABLE] if is_on_value else []
        return namesakes[0] if len(namesakes) == 1 else next(iter(self._named(path, parts[:-1])), None)

    def _variables(self, path: str) -> set[str]:
        return {variable.name for variable in self._facts.project.outline(path).variables}

    def _named(self, path: str, parts: list[str]) -> list[Symbol]:
        """The best fit first, and of those the nearest."""
        if not parts:
            return []
        last = parts[-1]
        spellings = {last, camel(last), last.capitalize(), last.upper()}
        found = {s for name in spellings for s in self._facts.graph.find(name) if s.kind != "section"}
        language = self._facts.project.files[path].language
        is_code = language in ("perl", "php", "ruby", "python", "go")
        found = {s for s in found if not is_code or self._facts.project.files[s.path].language == language}
        fit = {s: max(n for n in range(len(parts) + 1) if n == 0 or _ends(s, parts[-n:])) for s in found}
        return sorted(
            found, key=lambda s: (-fit[s], s.path.endswith(".jcl"), len(s.qualified_name), s.path, s.start_line)
        )


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[^\w$!?-]+", name) if part]


def _ends(symbol: Symbol, parts: list[str]) -> bool:
    own = _parts(symbol.qualified_name)
    whole = (
        own if len(own) >= len(parts) else _parts(posixpath.splitext(symbol.path)[0].removesuffix("/__init__")) + own
    )
    return [folded(part) for part in whole[-len(parts) :]] == [folded(part) for part in parts]


class _Routers:
    def __init__(self, facts: FactIndex) -> None:
        self._facts = facts
        self._own = {
            (path, router.name): facts.fill(path, router.line, router.prefix) for path, _, router in facts.of(Router)
        }
        self._keys: dict[_Key, _Key] = {}
        self._in_file: defaultdict[str, set[_Key]] = defaultdict(set)
        for path, _, fact in (*facts.of(Route), *facts.of(Mount)):
            key = self._key(path, fact.line, fact.router)
            self._in_file[key[0]].add(key)
        self._inner = {(path, mount.child) for path, _, mount in facts.of(Mount)}
        self._mounts: defaultdict[_Key, list[Found[Mount]]] = defaultdict(list)
        self.unknown: list[Found[Mount]] = []
        for found in facts.of(Mount):
            children = self._children(found.path, found.fact)
            for child in children:
                self._mounts[child].append(found)
            if not children and found.framework in _MOUNT_ONLY_ROUTES and not found.fact.may_be_empty:
                self.unknown.append(found)

    def prefixes_of(self, found: Found[Route]) -> list[str]:
        key = self._key(found.path, found.fact.line, found.fact.router)
        return list(dict.fromkeys(islice(self._prefixes(key, ()), _MOST_PREFIXES))) or [""]

    def _prefixes(self, key: _Key, below: tuple[_Key, ...]) -> Iterator[str]:
        own = self._own.get(key, "")
        mounts = [
            (found, self._key(found.path, found.fact.line, found.fact.router)) for found in self._mounts.get(key, ())
        ]
        mounts = [(found, parent) for found, parent in mounts if parent != key and parent not in below]
        if not mounts:
            yield own
        for (path, framework, mount), parent in mounts:
            prefix = self._facts.fill(path, mount.line, mount.prefix)
            for outer in self._prefixes(parent, (*below, key)):
                if framework == "Django":  # it joins patterns as they are, and the site's own prefix may be computed
                    yield outer + HOLE.sub("", prefix)
                else:
                    yield address(outer, prefix, "" if mount.replaces_prefix else own).rstrip("/")

    def _key(self, path: str, line: int, name: str) -> _Key:
        """A router that is imported is the one in the file that makes it."""
        if (path, name) not in self._keys:
            if name.startswith("*"):
                key = nearest(path, (file for file, each in self._own if each == name)) or "", name
            else:
                found = None if (path, name) in self._own else self._facts.resolve(path, line, name)
                key = (found.path, found.name) if isinstance(found, Symbol) and found.kind != "class" else (path, name)
            self._keys[path, name] = key
        return self._keys[path, name]

    def _children(self, path: str, mount: Mount) -> list[_Key]:
        if mount.file:
            return self._outermost(self._file(path, mount.file))
        if mount.child.startswith("*") or (path, mount.child) in self._in_file[path]:
            return [self._key(path, mount.line, mount.child)]
        found = self._facts.resolve(path, mount.line, mount.child)
        if not isinstance(found, Symbol):
            return self._outermost(found or self._imported(path, mount.child))
        key = found.path, found.name
        return (
            [key]
            if key in self._in_file[found.path] or key in self._own
            else self._outermost(found.path) * (found.name == "default")
        )

    def _imported(self, path: str, name: str) -> str:
        """The file of `const name = require(...)`, whose export is no definition."""
        modules = (
            found.module for found in self._facts.project.outline(path).imports if name in (found.alias, found.name)
        )
        return self._file(path, next(modules, ""))

    def _file(self, path: str, name: str) -> str:
        is_relative = name.startswith(".")
        stem = "/" + (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) if is_relative else name)
        wanted = re.compile(rf"{'^' * is_relative}{re.escape(stem.removesuffix('.js'))}(/index|/__init__)?(\.\w+)?$")
        return (
            name and nearest(path, (file for file in self._in_file if file != path and wanted.search(f"/{file}")))
        ) or ""

    def _outermost(self, path: str) -> list[_Key]:
        """The routers of a file that it does not mount itself."""
        return sorted(key for key in self._in_file.get(path, ()) if key not in self._inner) if path else []
