"""Which of the functions with one name a call means, as far as its number of arguments tells."""

import re

from ..outline import Call, Symbol
from .index import Index
from .names import CALLABLE, Names

_PERL_MODIFIERS = ("around", "before", "after")
_PARAMETER_TYPE = re.compile(r"([\w\[\]]+)(?:<.*?>+)?\??\s+\w+\s*[,)]")
_TYPE_PARAMETER = re.compile(r"[A-Z]\d?|T[A-Z]\w+")


def overload(index: Index, names: Names, found: Symbol, call: Call) -> Symbol | None:
    """None if only the arguments' types could tell a class's method from one that it inherits."""
    own = _functions(index, found)
    if not own or found.kind == "class":
        return found
    bodies = [rival for rival in own if rival.kind != "declaration" and rival.role not in _PERL_MODIFIERS] or own
    best = max(
        bodies,
        key=lambda s: (s.parameters == call.arguments, s.parameters < 0, s.end_line - s.start_line, s.start_line),
    )
    if not names.resolver(found.path).exact_arity or call.arguments < 0:
        return best
    inherited = [rival for namesake in names.hidden_by(found) for rival in _functions(index, namesake)]
    fitting = [rival for rival in (best, *inherited) if rival.parameters in (call.arguments, -1)]
    return fitting[0] if fitting and all(_overrides(own + fitting[:1], rival) for rival in fitting[1:]) else None


def _functions(index: Index, symbol: Symbol) -> list[Symbol]:
    return [found for found in index.symbols(symbol.path)[symbol.qualified_name] if found.kind in CALLABLE]


def _overrides(methods: list[Symbol], inherited: Symbol) -> bool:
    theirs = _parameter_types(inherited)
    return any(
        len(ours) == len(theirs)
        and all(our == their or _TYPE_PARAMETER.fullmatch(their) for our, their in zip(ours, theirs, strict=True))
        for ours in map(_parameter_types, methods)
    )


def _parameter_types(method: Symbol) -> list[str]:
    return _PARAMETER_TYPE.findall(method.signature.partition("(")[2])
