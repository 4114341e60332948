"""Finds the uses of definitions: those that were resolved, and those that match by name."""

from collections.abc import Iterable, Iterator

from ..outline import UNKNOWN, CallSite, Symbol, Use
from .hierarchy import Hierarchy
from .index import last_part
from .linker import definition_id, id_of, member_key, unsettled_key
from .names import CALLABLE, principal
from .overloads import best_overload
from .project import LinkedProject

_MEMBERS = ("method", "property", "constant", "declaration")
_FREE, _GLOBAL = "function that is no member", "value that is no member"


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
            for receiver in hierarchy.ancestors(*hierarchy.heirs(symbol)):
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
        rules = self._hierarchy.rules(symbol.path)
        groups = self._groups.setdefault(symbol.path if is_local or rules.is_private(symbol) else "", {})
        kind = _FREE if symbol.kind == "function" and not (symbol.parent and rules.open_classes) else symbol.kind
        if symbol.kind in ("constant", "variable") and not symbol.parent:
            kind = _GLOBAL
        if symbol.alias and symbol.parent and rules.methods_are_values:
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
            kinds = {"property", "constant"} if use.on else {_FREE, _GLOBAL, "class"}
            kinds |= {"method"} if use.on and rules.methods_are_values else set()
            kinds |= {_GLOBAL} if rules.modules_are_values else set()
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
