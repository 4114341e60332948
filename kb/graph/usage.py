"""Finds the uses of definitions: those that were resolved, those that match by name, and names that are built."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..outline import FUNCTION_KINDS, UNKNOWN, CallSite, Symbol, Use
from .hierarchy import Hierarchy
from .index import TABLES_KEPT, last_part
from .linker import definition_id, id_of, member_key, unsettled_key
from .names import CALLABLE, principal
from .overloads import best_overload
from .project import LinkedProject

_MEMBERS = ("method", "property", "constant", "declaration")
_FREE = "function of no class or package"
_NAME_START = re.compile(r"""["'](\w{2,})["']\s*[+.]\s*\$?\w|\b(\w{2,}_)(?:["'${%#*]|\[%)|["'`](\w{2,})[$#]?\{""")
_NAME_END = re.compile(r"""(?:\}|%s|[+.]\s*["'])(\w{3,})["'`]""")
_CALL_BY_NAME = re.compile(
    r"getattr\(|globals\(\)|\bthis\[|->(?:\$|\{\W*[a-z]\w*['\"] ?\.|can\()|&\{?\$|\b(?:public_)?send\b|call_user_func"
)
_SEAM = re.compile(r"(?=[A-Z_])|(?<=_)(?=.)|(?<=\D)(?=\d)")


def uses_of(project: LinkedProject, hierarchy: Hierarchy, symbols: Iterable[Symbol]) -> Iterator[CallSite]:
    """In one pass over the files that may hold any. A use that may mean several symbols is given for the first."""
    settled: dict[str, list[Symbol]] = {}
    overriding: dict[str, dict[int, Symbol]] = {}
    by_name: dict[str, Namesakes] = {}
    for symbol in symbols:
        if symbol.kind == "section":
            continue
        settled.setdefault(id_of(symbol), []).append(symbol)
        for name in (last_part(symbol.name), *hierarchy.aliases(symbol)):
            by_name.setdefault(unsettled_key(hierarchy.family(symbol.path), name), Namesakes(hierarchy)).add(symbol)
        if symbol.kind in _MEMBERS and symbol.parent and not hierarchy.rules(symbol.path).is_private(symbol):
            for receiver in hierarchy.receivers(symbol):
                overriding.setdefault(member_key(receiver, symbol.name), {}).setdefault(symbol.parameters, symbol)

    for path in sorted({path for key in (*settled, *overriding, *by_name) for path in project.users(key)}):
        family, counts_arguments = hierarchy.family(path), hierarchy.rules(path).exact_arity
        for use in project.resolution(path).uses:
            if use.kind in ("member", "field"):
                continue
            if use.target in settled:
                yield site_of(path, use, settled[use.target])
            elif use.kind in ("inherit", "implement"):
                continue
            elif use.on not in ("", UNKNOWN):
                for parameters, override in overriding.get(member_key(use.on, use.name), {}).items():
                    if not counts_arguments or _fits(parameters, use):
                        yield CallSite(path, use.line, use.caller, override, False, "dispatch")
                        break
            elif not use.target and (namesakes := by_name.get(unsettled_key(family, use.name))):
                yield from (site_of(path, use, [found]) for found in namesakes.meant_by(path, use)[:1])


def site_of(path: str, use: Use, namesakes: list[Symbol]) -> CallSite:
    is_call = use.kind in ("call", "implied")
    callee = best_overload(namesakes, use.arguments) if is_call else principal(namesakes)
    kind = "call" if is_call else "template" if use.kind == "template" else "reference"
    return CallSite(path, use.line, use.caller, callee, use.certain, kind)


class Namesakes:
    """The definitions with one name, grouped so that matching a use does not take longer the more there are."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._groups: dict[str, dict[tuple[str, int, str], dict[str, Symbol]]] = {}

    def add(self, symbol: Symbol) -> None:
        holders = self._hierarchy.symbols(definition_id(symbol.path, symbol.parent))
        is_local = symbol.kind != "method" and bool(holders) and principal(holders).kind in CALLABLE
        is_hidden = is_local or self._hierarchy.rules(symbol.path).is_private(symbol)
        groups = self._groups.setdefault(symbol.path if is_hidden else "", {})
        kind = _FREE if symbol.kind == "function" and not symbol.parent else symbol.kind
        if symbol.alias and symbol.parent and self._hierarchy.rules(symbol.path).methods_are_values:
            kind = "method"  # it holds a function or a class, so it may be called
        group = groups.setdefault((kind, symbol.parameters, symbol.parent if is_local else ""), {})
        if len(group) < 2:
            group.setdefault(id_of(symbol), symbol)

    def meant_by(self, path: str, use: Use) -> list[Symbol]:
        """Some that an unsettled use could mean: at least two, if there are several."""
        rules = self._hierarchy.rules(path)
        kinds = {"function", "class"}
        if not use.on or rules.modules_are_values:
            kinds.add(_FREE)
        if use.on or rules.implicit_self:
            kinds.add("method")
        if use.on and rules.constructors:
            kinds |= {"property", "constant"}  # where objects are made by a method, attributes are read by one too
        if use.kind == "read":
            kinds = {"property", "constant", "method"} if rules.methods_are_values else {"property", "constant"}
        return [
            symbol
            for place in (path, "")
            for (kind, parameters, scope), group in self._groups.get(place, {}).items()
            if kind in kinds
            and (kind == "class" or not rules.exact_arity or _fits(parameters, use))
            and (not scope or (not use.on and use.caller.startswith(scope)))
            for symbol in group.values()
        ]


def _fits(parameters: int, use: Use) -> bool:
    return parameters == use.arguments or parameters < 0 or use.arguments < 0


def fragments(text: str) -> set[str]:
    """The written starts of built names, as `visit_*`, and their written ends, as `*_count`."""
    return {f"{''.join(start)}*" for start in _NAME_START.findall(text)} | {
        f"*{end}" for end in _NAME_END.findall(text)
    }


def fragments_of(name: str) -> list[str]:
    """Those from which it could be built: it can be cut between any two of its words, and before a number."""
    seams = [seam.start() for seam in _SEAM.finditer(name, 1)]
    return [fragment for at in seams for fragment in (f"{name[:at]}*", f"*{name[at:]}")]


class BuiltNames:
    """Names that code puts together at run time, as in `getattr(self, f"visit_{kind}")` or `"_check_$field"`."""

    def __init__(self, project: LinkedProject, hierarchy: Hierarchy) -> None:
        self._project, self._hierarchy = project, hierarchy
        self._builders = lru_cache(TABLES_KEPT)(self._read_builders)

    def uses(self, symbol: Symbol) -> Iterator[CallSite]:
        """The lines that may build a function's name to call it, in its own file and those of its class's ancestors."""
        if symbol.kind not in FUNCTION_KINDS or not self._hierarchy.rules(symbol.path).duck_typed:
            return
        classes = self._hierarchy.ancestors(self._hierarchy.owner(symbol))
        for path in dict.fromkeys([symbol.path, *(each.partition("\0")[0] for each in classes)]):
            for fragment in fragments_of(last_part(symbol.name)):
                for line, caller in self._builders(path).get(fragment, ()):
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
