"""Uses that no line spells out: built names, callbacks, stand-ins and special methods. None of them is certain."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice

from ..outline import FUNCTION_KINDS, CallSite, Mention, Symbol
from .hierarchy import Hierarchy
from .index import TABLES_KEPT, last_part
from .linker import definition_id, id_of
from .project import LinkedProject
from .usage import uses_of

_NAME_START = re.compile(r"""["'](\w{2,})["']\s*[+.]\s*\$?\w|\b(\w{2,}_)(?:["'${%#*]|\[%)|["'`](\w{2,})[$#]?\{""")
_NAME_END = re.compile(r"""(?:\}|%s|[+.]\s*["'])(\w{3,})["'`]""")
_CALL_BY_NAME = re.compile(
    r"getattr\(|globals\(\)|\bthis\[|->(?:\$|\{\W*[a-z]\w*['\"] ?\.|can\()|&\{?\$|\b(?:public_)?send\b|call_user_func"
)
_SEAM = re.compile(r"(?=[A-Z_])|(?<=_)(?=.)|(?<=\D)(?=\d)")
_LONGEST_CALL = 12
"""In lines."""


def fragments(text: str) -> set[str]:
    """The written starts of built names, as `visit_*`, and their written ends, as `*_count`."""
    return {f"{''.join(start)}*" for start in _NAME_START.findall(text)} | {
        f"*{end}" for end in _NAME_END.findall(text)
    }


def fragments_of(name: str) -> list[str]:
    """Those from which it could be built: it can be cut between any two of its words, and before a number."""
    seams = [seam.start() for seam in _SEAM.finditer(name, 1)]
    return [fragment for at in seams for fragment in (f"{name[:at]}*", f"*{name[at:]}")]


class IndirectUses:
    def __init__(self, project: LinkedProject, hierarchy: Hierarchy) -> None:
        self._project, self._hierarchy = project, hierarchy
        self._builders = lru_cache(TABLES_KEPT)(self._read_builders)
        self._resolution = lru_cache(1)(project.resolution)  # sites come a file at a time

    def built(self, symbol: Symbol) -> Iterator[CallSite]:
        """The lines that may build a function's name to call it, as `getattr(self, f"visit_{kind}")` does.

        They are sought in its own file, and in those of its class's ancestors.
        """
        if symbol.kind not in FUNCTION_KINDS or not self._hierarchy.rules(symbol.path).duck_typed:
            return
        classes = self._hierarchy.ancestors(self._hierarchy.owner(symbol))
        for path in dict.fromkeys([symbol.path, *(each.partition("\0")[0] for each in classes)]):
            yield from self._built_in(path, symbol)

    def built_in(self, path: str) -> Iterator[CallSite]:
        """The same uses, from the side of the file that builds the names."""
        if not self._hierarchy.rules(path).duck_typed or not self._builders(path):
            return
        own = self._project.definitions(path).symbols
        heirs = (heir for found in own if found.kind == "class" for heir in self._hierarchy.descendants(id_of(found)))
        for symbol in own:
            yield from self._built_in(path, symbol)
        for file, _, name in (heir.partition("\0") for heir in heirs):
            for symbol in self._project.definitions(file).symbols if file != path else ():
                yield from self._built_in(path, symbol) if symbol.parent == name else ()

    def starts_of(self, names: Iterable[str]) -> Iterator[tuple[str, Mention]]:
        """Each start of these names from which a line of any file builds something, with the first such line."""
        starts = {part for name in names for part in fragments_of(name) if part.endswith("_*") and part.strip("_*")}
        for start in sorted(starts):
            yield from ((start[:-1], line) for line in islice(self._lines_building(start), 1))

    def through_stand_in(self, method: Symbol) -> Iterator[CallSite]:
        """An object that passes unknown calls on can stand for any other, so it may get the calls of its namesakes."""
        hierarchy = self._hierarchy
        catch_all, owner = hierarchy.rules(method.path).catch_all, hierarchy.owner(method)
        if method.kind != "method" or not catch_all or hierarchy.is_implicit(method) or not method.public:
            return
        if any(hierarchy.members(ancestor, catch_all) for ancestor in hierarchy.ancestors(owner)):
            files = self._project.providers(f"name:{method.name}")
            symbols = (symbol for file in files for symbol in self._project.definitions(file).symbols)
            declared = (s for s in symbols if s.name == method.name and self._is_in_interface(s))
            for site in uses_of(self._project, hierarchy, declared):
                yield replace(site, callee=method, certain=False, kind="dispatch")

    def through_parameter(self, handed: CallSite) -> Iterator[CallSite]:
        """A function that is handed to another runs where that one calls its parameter of the same name."""
        function = handed.callee
        if handed.kind != "reference" or function.kind != "function":
            return
        for use in self._resolution(handed.path).uses:
            if use.kind == "call" and use.target and 0 <= handed.line - use.line < _LONGEST_CALL:
                for taker in self._hierarchy.symbols(use.target) if use.caller == handed.caller else ():
                    if function.name in re.findall(r"\w+", taker.signature.partition("(")[2]):
                        yield from self._calls_of_parameter(taker, function)

    def of_special_method(self, method: Symbol) -> Iterator[CallSite]:
        """Where each file first makes an object of its class: from there on, `__eq__` or `DESTROY` may run."""
        hierarchy = self._hierarchy
        if hierarchy.is_special(method):
            classes = (symbol for heir in hierarchy.heirs(method) for symbol in hierarchy.symbols(heir))
            made = (site for site in uses_of(self._project, hierarchy, classes) if site.kind == "call")
            for _, sites in groupby(made, key=lambda site: site.path):
                yield replace(next(sites), callee=method, certain=False, kind="reference")

    def on_import(self, function: Symbol) -> Iterator[CallSite]:
        """Perl's `use A` calls `A->import`."""
        if function.name != self._hierarchy.rules(function.path).importer:
            return
        for file, _, package in (heir.partition("\0") for heir in self._hierarchy.heirs(function)):
            for path in self._project.users(f"file:{file}"):
                found = (each for each in self._project.outline(path).imports if each.module == package)
                yield from (
                    CallSite(path, each.line, each.scope, function, False) for each in found if each.kind != "parent"
                )

    def _lines_building(self, start: str) -> Iterator[Mention]:
        for path in self._project.spelling(start.strip("_*")):
            text = self._project.text(path) if self._project.files[path].parsed else ""
            for number, line in enumerate(text.split("\n") if start[:-1] in text else (), 1):
                if start[:-1] in line and start in fragments(line):
                    yield Mention(path, number)

    def _is_in_interface(self, member: Symbol) -> bool:
        return any(s.role == "interface" for s in self._hierarchy.symbols(definition_id(member.path, member.parent)))

    def _calls_of_parameter(self, taker: Symbol, function: Symbol) -> Iterable[CallSite]:
        return (
            CallSite(taker.path, call.line, call.caller, function, False, "call")
            for call in self._project.outline(taker.path).calls
            if call.name == function.name and not call.receiver and taker.start_line <= call.line <= taker.end_line
        )

    def _built_in(self, path: str, symbol: Symbol) -> Iterator[CallSite]:
        builders = self._builders(path)
        for fragment in fragments_of(last_part(symbol.name)) if builders and symbol.kind in FUNCTION_KINDS else ():
            for line, caller in builders.get(fragment, ()):
                yield CallSite(path, line, caller, symbol, False, "reference")

    def _read_builders(self, path: str) -> dict[str, list[tuple[int, str]]]:
        """Only a function that also calls something by its name counts. Others build keys and messages."""
        builders: dict[str, list[tuple[int, str]]] = {}
        text = self._project.text(path)
        lines = text.split("\n") if _CALL_BY_NAME.search(text) else []
        for function in self._project.definitions(path).symbols if lines else ():
            body = lines[function.start_line - 1 : function.end_line] if function.kind in FUNCTION_KINDS else []
            if any(map(_CALL_BY_NAME.search, body)):
                for number, line in enumerate(body, function.start_line):
                    for fragment in fragments(line):
                        builders.setdefault(fragment, []).append((number, function.qualified_name))
        return builders
