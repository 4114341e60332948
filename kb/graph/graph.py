"""The project's graph: which file uses which, which class extends which, and who calls what."""

import re
import threading
from collections import defaultdict
from functools import lru_cache

from ..outline import Call, CallSite, Dependencies, Edge, External, Inheritance, Symbol
from .index import Index, Project, last_part
from .names import Names
from .overloads import overload
from .resolver import OUTSIDE, Module, Outside, Parents, Target, Value

_SEPARATORS = re.compile(r"::|->|[./\\#]")


class Graph:
    """Worked out from outlines as it is asked for. Safe to share between threads."""

    def __init__(self, project: Project) -> None:
        self._index = Index(project)
        self._names = Names(self._index)
        self._lock = threading.RLock()
        self._sites = lru_cache(256)(self._call_sites)
        self._receiver = lru_cache(4096)(self._names.resolve)
        self._mentions: _Mentions | None = None

    def links(self, path: str) -> Dependencies:
        """What `path` uses. Each edge has the first line that proves it."""
        with self._lock:
            resolver = self._names.resolver(path)
            proofs: list[tuple[int, str, str]] = []
            external: dict[str, External] = {}
            for found in self._index.outline(path).imports:
                files = resolver.files(path, found)
                proofs += [(found.line, file, "import") for file in files or ()]
                if files is not None and not files:
                    external.setdefault(found.module, External(path, found.module, found.line))
            imported = {file for _, file, _ in proofs}
            proofs += [(line, file, "import") for file, line in resolver.implied_links(path) if file not in imported]
            for parent in self._index.outline(path).parents:
                if isinstance(base := self._names.base(path, parent.child, parent.name), Symbol):
                    proofs.append((parent.line, base.path, "inherit"))
        edges: dict[tuple[str, str], Edge] = {}
        for line, file, kind in sorted(proofs):
            if file != path:
                edges.setdefault((file, kind), Edge(path, file, kind, line))
        return Dependencies(tuple(edges.values()), tuple(external.values()))

    def inheritance(self, path: str) -> list[Inheritance]:
        found: list[Inheritance] = []
        with self._lock:
            for parent in self._index.outline(path).parents:
                if child := self._names.enclosing_class(path, parent.child):
                    base = self._names.base(path, parent.child, parent.name)
                    found.append(
                        Inheritance(child, parent.name, base if isinstance(base, Symbol) else None, parent.line)
                    )
        return found

    def find(self, name: str) -> list[Symbol]:
        """By `run`, `Flask.run`, `flask.app.Flask.run` or `app.py:run`, with any language's separators. Exact first."""
        name = name.strip().removesuffix("()")
        with self._lock:
            file, colon, rest = name.partition(":")
            if colon and (paths := self._index.ending_with(file.replace("\\", "/").removeprefix("./"))):
                return [symbol for symbol in self.find(rest.lstrip(":")) if symbol.path in paths]
            parts = [part for part in _SEPARATORS.split(name) if part]
            candidates = dict.fromkeys(self._index.named(name) + (self._index.named(parts[-1]) if parts else []))
        matches = [symbol for symbol in candidates if symbol.name == name or _is_called(symbol, parts)]
        return sorted(matches, key=lambda s: (s.kind == "section", s.qualified_name != name, s.path, s.start_line))

    def callers(self, name_or_symbol: str | Symbol) -> list[CallSite]:
        """Calls that are settled on the symbol, then those that share its name and are settled on nothing."""
        wanted = self.find(name_or_symbol) if isinstance(name_or_symbol, str) else [name_or_symbol]
        wanted = [symbol for symbol in wanted if symbol.kind != "section"]
        places = {(symbol.path, symbol.qualified_name) for symbol in wanted}
        sites: dict[CallSite, None] = {}
        with self._lock:
            self._mentions = self._mentions or _Mentions(self._index)
            names = self._mentions.aliases({last_part(symbol.name) for symbol in wanted})
            names.update(
                name for s in wanted if s.kind == "class" for name in self._names.resolver(s.path).constructors
            )
            for path in sorted({path for name in names for path in self._mentions.files.get(name, ())}):
                for call in self._index.outline(path).calls:
                    if last_part(call.name) not in names:
                        continue
                    made = self._constructed(path, call)
                    target = made if made and (made.path, made.qualified_name) in places else self._target(path, call)
                    if isinstance(target, Symbol):
                        if (target.path, target.qualified_name) in places:
                            sites[CallSite(path, call.line, call.caller, target, True)] = None
                    elif target is None and (like := self._namesakes(path, call, wanted)):
                        sites[CallSite(path, call.line, call.caller, like[0], False)] = None
        return sorted(sites, key=lambda site: (not site.certain, site.path, site.line))

    def calls_in(self, path: str) -> list[CallSite]:
        """In source order. An unsettled call is listed, as uncertain, only if just one definition has its name."""
        with self._lock:
            return list(self._sites(path))

    def calls_from(self, symbol: Symbol) -> list[CallSite]:
        return [
            site
            for site in self.calls_in(symbol.path)
            if site.caller == symbol.qualified_name and symbol.start_line <= site.line <= symbol.end_line
        ]

    def _call_sites(self, path: str) -> list[CallSite]:
        sites: list[CallSite] = []
        named = lru_cache(None)(self._index.named)
        for call in self._index.outline(path).calls:
            target = self._target(path, call)
            if isinstance(target, Symbol):
                sites.append(CallSite(path, call.line, call.caller, target, True))
            elif target is None and self._index.count_files_naming(name := last_part(call.name)) <= 3:
                like = self._namesakes(path, call, named(name))
                if len({(symbol.path, symbol.qualified_name) for symbol in like}) == 1:
                    sites.append(CallSite(path, call.line, call.caller, like[-1], False))
        return sites

    def _target(self, path: str, call: Call) -> Target | None:
        names = self._names
        resolver = names.resolver(path)
        if call.receiver:
            receiver = self._receiver(path, call.caller, call.receiver)
            target = names.member(path, receiver, call.name)
            if target is None and (made := self._constructed(path, call)):
                return made
            if target is None and isinstance(receiver, Parents):
                return OUTSIDE
        elif resolver.separator in call.name:
            target = names.resolve(path, call.caller, call.name)
        else:
            target = names.lookup(path, call.caller, call.name, calling=True)
        if isinstance(target, Module):  # a module that is itself called, as in CommonJS
            target = names.member(path, target, "default")
        if isinstance(target, Symbol):
            callee = resolver.implementation(path, target)
            return callee and overload(self._index, names, callee, call)
        return target if isinstance(target, Outside | Value) else None

    def _constructed(self, path: str, call: Call) -> Symbol | None:
        """The class in `Class->new`."""
        if not call.receiver or call.name not in self._names.resolver(path).constructors:
            return None
        receiver = self._receiver(path, call.caller, call.receiver)
        return receiver if isinstance(receiver, Symbol) and receiver.kind == "class" else None

    def _namesakes(self, path: str, call: Call, symbols: list[Symbol]) -> list[Symbol]:
        """Those that an unsettled call could mean."""
        resolver = self._names.resolver(path)
        kinds = ("function", "class", "method") if call.receiver or resolver.implicit_self else ("function", "class")
        if call.receiver and resolver.constructors:
            kinds = (*kinds, "property")  # where objects are made by a method, their attributes are read by one too
        return [
            symbol
            for symbol in symbols
            if symbol.kind in kinds
            and symbol.name in (call.name, last_part(call.name))
            and self._index.family(symbol.path) == resolver.family
        ]


class _Mentions:
    """Which files call each name, and the other names that imports and exports give it."""

    def __init__(self, index: Index) -> None:
        self.files: defaultdict[str, list[str]] = defaultdict(list)
        self._renamed: defaultdict[str, set[str]] = defaultdict(set)
        for path in index.files:
            outline = index.outline(path)
            for name in {last_part(call.name) for call in outline.calls}:
                self.files[name].append(path)
            for found in outline.imports:
                if found.alias:
                    self._renamed[last_part(found.name or found.module)].add(found.alias)
                    self._renamed["default"].update([] if found.name else [found.alias])
            for export in outline.exports:
                self._renamed[export.local].add(export.name)

    def aliases(self, names: set[str]) -> set[str]:
        while more := {alias for name in names for alias in self._renamed.get(name, ())} - names:
            names = names | more
        return names


def _is_called(symbol: Symbol, parts: list[str]) -> bool:
    """Whether `parts` end the symbol's full name, which begins with its file's module path."""
    module = symbol.path.rpartition(".")[0].removesuffix("/__init__")
    return [part for part in _SEPARATORS.split(f"{module}/{symbol.qualified_name}") if part][-len(parts) :] == parts
