"""The project's graph: which file uses which, which class extends which, and who uses what."""

import re
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..outline import UNKNOWN, CallSite, Dependencies, Inheritance, Mention, Symbol, Use
from ..paths import is_test
from .hierarchy import Hierarchy
from .index import files_ending_with, last_part
from .indirect import IndirectUses
from .linker import Linker, definition_id, id_of
from .names import CALLABLE, CONTAINERS, principal
from .project import LinkedProject
from .usage import Namesakes, site_of, uses_of

_SEPARATORS = re.compile(r"::|->|[./\\#]")
_KIND_ORDER = ("dispatch", "call", "reference", "template")
_MOST_FILES_TO_GUESS_FROM = 3


class Graph:
    """Reads only the files that a question needs. Safe to share between threads."""

    def __init__(self, project: LinkedProject) -> None:
        self.project = project
        self.hierarchy = Hierarchy(project)
        self.indirect = IndirectUses(project, self.hierarchy)
        self._linker = Linker(project)
        self._lock = threading.Lock()
        self._overrides = lru_cache(4096)(self._find_overrides)
        self._calls = lru_cache(256)(self._read_calls)
        self._namesakes = lru_cache(4096)(self._read_namesakes)

    def links(self, path: str) -> Dependencies:
        """What `path` uses. Each edge has the first line that proves it."""
        return self.project.resolution(path).dependencies

    def find(self, name: str) -> list[Symbol]:
        """By `run`, `Flask.run`, `flask.app.Flask.run` or `app.py:run`, with any language's separators. Exact first."""
        name = name.strip().removesuffix("()")
        file, colon, rest = name.partition(":")
        if colon and (paths := files_ending_with(self.project, file.replace("\\", "/").removeprefix("./"))):
            return [symbol for symbol in self.find(rest.lstrip(":")) if symbol.path in paths]
        parts = [part for part in _SEPARATORS.split(name) if part]
        matches = self._matching(name, parts)
        if not matches and len(parts) > 1:
            classes = (found for found in self._matching("", parts[:-1]) if found.kind in CONTAINERS)
            matches = list(dict.fromkeys(member for found in classes for member in self._inherited(found, parts[-1])))
        return sorted(matches, key=lambda s: (s.kind == "section", s.qualified_name != name, s.path, s.start_line))

    def resolve(self, path: str, scope: str, chain: str) -> Symbol | str | None:
        """What a name such as `views.Index` means in a scope of a file: a definition, or the path of a module."""
        with self._lock:
            return self._linker.meaning(path, scope, chain)

    def callers(self, wanted: str | Symbol | Iterable[Symbol]) -> list[CallSite]:
        """Every use, the certain ones first. A line is listed once for each definition that it uses."""
        symbols = self.find(wanted) if isinstance(wanted, str) else [wanted] if isinstance(wanted, Symbol) else wanted
        symbols = list(symbols)
        sites = list(self.uses_of(symbols))
        sites += [called for site in sites for called in self.indirect.through_parameter(site)]
        sites = _strongest(sites or (site for symbol in symbols for site in self.indirect.of_special_method(symbol)))
        settled = {(site.path, site.line) for site in sites if site.certain}
        sites = [site for site in sites if site.certain or (site.path, site.line) not in settled]
        return sorted(sites, key=lambda site: (not site.certain, site.path, site.line))

    def uses_of(self, symbols: Iterable[Symbol]) -> Iterator[CallSite]:
        """In no order, and perhaps several for one line."""
        symbols = list(symbols)
        yield from uses_of(self.project, self.hierarchy, symbols)
        for symbol in symbols:
            yield from self.indirect.built(symbol)
            yield from self.indirect.through_stand_in(symbol)
            yield from self.indirect.on_import(symbol)

    def callees(self, path: str, symbol: Symbol | None = None) -> list[CallSite]:
        """What a definition uses, with all that it holds, or else what the file's top level does. In source order."""
        if symbol:
            built = (site for site in self.indirect.built_in(path) if symbol.start_line <= site.line <= symbol.end_line)
            sites = _strongest([*self.uses_in(path, symbol.lead_line, symbol.end_line), *built])
            return sorted(sites, key=lambda site: site.line)
        return [site for site in self.uses_in(path) if self._is_top_level(path, site.caller)]

    def uses_in(self, path: str, first_line: int = 1, last_line: int = sys.maxsize) -> list[CallSite]:
        """Every use in these lines, with each override that a call may reach. In source order."""
        sites: list[CallSite] = []
        for use in self.project.resolution(path).uses:
            if first_line <= use.line <= last_line and use.kind not in ("member", "implement", "field"):
                sites += self._sites(path, use)
                if use.kind != "inherit" and use.on not in ("", UNKNOWN):
                    overrides = self._overrides(use.on, use.name, use.arguments)
                    sites += (CallSite(path, use.line, use.caller, found, False, "dispatch") for found in overrides)
        return sorted(_strongest(sites), key=lambda site: site.line)

    def calls_in(self, path: str) -> list[CallSite]:
        """In source order. An unsettled call is listed, as uncertain, only if just one definition can be meant."""
        return list(self._calls(path))

    def calls_from(self, symbol: Symbol) -> list[CallSite]:
        return [
            site
            for site in self._calls(symbol.path)
            if site.caller == symbol.qualified_name and symbol.start_line <= site.line <= symbol.end_line
        ]

    def unsettled_calls(self, path: str, caller: str) -> int:
        """How many calls in a definition are not certain, yet have the name of something in the project."""
        calls = [use for use in self.project.resolution(path).uses if use.kind == "call" and use.caller == caller]
        open_calls = {(use.line, use.name) for use in calls} - {(use.line, use.name) for use in calls if use.certain}
        return sum(bool(self.project.providers(f"name:{name}")) for _, name in open_calls)

    def mentions(self, symbols: Iterable[Symbol], besides: Iterable[CallSite] = ()) -> list[Mention]:
        """The lines, in any file, that spell the name of one of the symbols, other than their first lines."""
        symbols = list(symbols)
        listed = {(site.path, site.line) for site in besides} | {(found.path, found.start_line) for found in symbols}
        found: set[tuple[str, int]] = set()
        any_case = any(s.kind in CALLABLE and self.hierarchy.rules(s.path).ignores_case for s in symbols)
        for name in {last_part(symbol.name).lstrip("$@%#") for symbol in symbols} - {""}:
            whole_name = re.compile(rf"{re.escape(name)}(?!\w)(?<!\w{re.escape(name)})", re.IGNORECASE * any_case)
            for path in self.project.files if any_case else self.project.spelling(name):
                text, line, counted = self.project.text(path), 1, 0
                for match in whole_name.finditer(text):
                    line, counted = line + text.count("\n", counted, match.start()), match.start()
                    found.add((path, line))
        return [Mention(*place) for place in sorted(found - listed)]

    def inheritance(self, path: str) -> list[Inheritance]:
        return [
            Inheritance(child, use.name, self._symbol(use.target), use.line)
            for use in self.project.resolution(path).uses
            if use.kind in ("inherit", "implement") and (child := self._symbol(use.on))
        ]

    def implementations(self, method: Symbol) -> list[Symbol]:
        """What may run in its place: its overrides, and the implementations of an interface's method."""
        rules, owner = self.hierarchy.rules(method.path), self.hierarchy.owner(method)
        if method.kind not in CALLABLE or not method.parent or rules.is_private(method):
            return []
        found = self._overrides(owner, method.name, method.parameters)
        return [override for override in found if id_of(override) != id_of(method)]

    def calls_its_parent(self, method: Symbol) -> bool:
        supers = self.hierarchy.rules(method.path).super_names
        calls = (call for call in self.project.outline(method.path).calls if call.caller == method.qualified_name)
        return any(call.name == method.name and call.receiver.removesuffix("()") in supers for call in calls)

    def associations(self, owner: Symbol) -> list[tuple[Symbol, Symbol]]:
        """Each field of a class, with each class of the project that its type names, as in `List<Order>`."""
        fields = [s for s in self.project.definitions(owner.path).symbols if s.parent == owner.qualified_name]
        by_line = {field.start_line: field for field in fields if field.kind == "property"}
        found: dict[tuple[Symbol, Symbol], None] = {}
        for use in self.project.resolution(owner.path).uses:
            if use.kind == "field":
                field, held = self._symbol(definition_id(owner.path, use.caller)), self._symbol(use.target)
            elif use.kind == "read" and use.certain:
                field, held = by_line.get(use.line), self._symbol(use.target)
                if field and not re.search(rf"\b{re.escape(use.name)}\b", field.signature.partition("=")[0]):
                    continue
            else:
                continue
            if field and field.parent == owner.qualified_name and held and held.kind == "class":
                found[field, held] = None
        return list(found)

    def _symbol(self, definition: str) -> Symbol | None:
        symbols = self.hierarchy.symbols(definition) if definition else []
        return principal(symbols) if symbols else None

    def _is_top_level(self, path: str, caller: str) -> bool:
        holder = self._symbol(definition_id(path, caller))
        return holder is None or holder.kind == "module"

    def _named(self, name: str) -> Iterator[Symbol]:
        """Every symbol whose name, or the last part of it, is `name`."""
        for path in self.project.providers(f"name:{name}"):
            symbols = self.project.definitions(path).symbols
            yield from (s for s in symbols if s.name.endswith(name) and name in (s.name, last_part(s.name)))

    def _matching(self, name: str, parts: list[str]) -> list[Symbol]:
        candidates = dict.fromkeys(symbol for each in {name, *parts[-1:]} for symbol in self._named(each))
        return [symbol for symbol in candidates if symbol.name == name or _is_called(symbol, parts)]

    def _inherited(self, child: Symbol, name: str) -> list[Symbol]:
        members = (self.hierarchy.members(ancestor, name) for ancestor in self.hierarchy.ancestors(id_of(child)))
        return next(filter(None, members), None) or []

    def _find_overrides(self, owner: str, name: str, arguments: int) -> list[Symbol]:
        """The members that a subclass of `owner` has under this name, its own or from another parent."""
        hierarchy = self.hierarchy
        inherited = set(hierarchy.ancestors(owner))
        found: dict[Symbol, None] = {}
        for child in hierarchy.descendants(owner)[1:]:
            for ancestor in hierarchy.ancestors(child):
                if ancestor not in inherited and (members := hierarchy.members(ancestor, name)):
                    found.update(dict.fromkeys(members))
                    break
        if arguments < 0 or not hierarchy.rules(owner.partition("\0")[0]).exact_arity:
            return list(found)
        return [member for member in found if member.parameters in (arguments, -1)]

    def _read_calls(self, path: str) -> list[CallSite]:
        calls = [use for use in self.project.resolution(path).uses if use.kind == "call"]
        settled = {(use.line, use.name) for use in calls if use.certain}
        calls = [use for use in calls if use.certain or (use.line, use.name) not in settled]
        return list(dict.fromkeys(site for use in calls for site in self._sites(path, use)))

    def _sites(self, path: str, use: Use) -> list[CallSite]:
        if use.target:
            return [site_of(path, use, self.hierarchy.symbols(use.target))]
        if use.kind == "inherit" or use.on not in ("", UNKNOWN):
            return []
        if use.on and use.name in self.hierarchy.rules(path).library_methods:
            return []
        meant = self._namesakes(self.hierarchy.family(path), use.name).meant_by(path, use)
        if len({id_of(symbol) for symbol in meant}) != 1 or self._is_unlikely(path, use, meant[0]):
            return []
        return [site_of(path, use, self.hierarchy.symbols(id_of(meant[0])))]

    def _is_unlikely(self, path: str, use: Use, namesake: Symbol) -> bool:
        """Too much so to draw an arrow: it is a test's, a library's too, or of a class that the caller is not in."""
        if is_test(namesake.path) and not is_test(path):
            return True
        if use.on:
            return self.calls_its_parent(namesake) and self.hierarchy.has_outside_parent(self.hierarchy.owner(namesake))
        owner = self._symbol(self.hierarchy.owner(namesake)) if namesake.kind == "method" else None
        return owner is not None and owner.kind == "class" and self.hierarchy.rules(path).duck_typed

    def _read_namesakes(self, family: str, name: str) -> Namesakes:
        namesakes = Namesakes(self.hierarchy)
        if len(self.project.providers(f"name:{name}")) <= _MOST_FILES_TO_GUESS_FROM:
            for symbol in self._named(name):
                if self.hierarchy.family(symbol.path) == family:
                    namesakes.add(symbol)
        return namesakes


def _strongest(sites: Iterable[CallSite]) -> list[CallSite]:
    """Of the uses of one definition on one line, the one that says the most."""
    best: dict[tuple[str, int, str, str], CallSite] = {}
    for site in sorted(sites, key=lambda site: (not site.certain, _KIND_ORDER.index(site.kind))):
        best.setdefault((site.path, site.line, site.caller, id_of(site.callee)), site)
    return list(best.values())


def _is_called(symbol: Symbol, parts: list[str]) -> bool:
    """Whether `parts` end the symbol's full name, which begins with its file's module path."""
    module = symbol.path.rpartition(".")[0].removesuffix("/__init__")
    return [part for part in _SEPARATORS.split(f"{module}/{symbol.qualified_name}") if part][-len(parts) :] == parts
