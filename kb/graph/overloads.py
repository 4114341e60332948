"""Which of the functions with one name a call means, as far as its number of arguments tells."""

import re
from collections.abc import Sequence

from ..outline import Symbol
from .index import Index
from .names import CALLABLE, Names, principal

_PERL_MODIFIERS = ("around", "before", "after")
_PARAMETER_TYPE = re.compile(r"([\w\[\]]+)(?:<.*?>+)?\??\s+\w+\s*[,)]")
_TYPE_PARAMETER = re.compile(r"[A-Z]\d?|T[A-Z]\w+")


def best_overload(namesakes: Sequence[Symbol], arguments: int) -> Symbol:
    """Of one file's symbols with one name, the one that a call runs."""
    functions = [symbol for symbol in namesakes if symbol.kind in CALLABLE]
    if len(namesakes) == 1 or not functions or principal(namesakes).kind == "class":
        return principal(namesakes)
    bodies = [s for s in functions if s.kind != "declaration" and s.role not in _PERL_MODIFIERS] or functions
    return max(bodies, key=lambda s: (s.parameters == arguments, s.parameters < 0, s.length, s.start_line))


def overloads(names: Names, found: Symbol, arguments: int) -> list[Symbol]:
    """Several, if only the arguments' types could tell a class's method from one that it inherits."""
    if not names.resolver(found.path).exact_arity and len(names.index.symbols(found.path)[found.qualified_name]) == 1:
        return [found]
    return names.index.remember(_overloads, names, found, arguments)


def _overloads(names: Names, found: Symbol, arguments: int) -> list[Symbol]:
    own = _functions(names.index, found)
    if not own or found.kind == "class":
        return [found]
    best = best_overload(own, arguments)
    if not names.resolver(found.path).exact_arity or arguments < 0:
        return [best]
    owner = names.defined(found.path, found.parent)
    hidden = names.inherited(owner, found.name) if owner and owner.kind == "class" else []
    inherited = [rival for namesake in hidden for rival in _functions(names.index, namesake)]
    fitting = [rival for rival in (best, *inherited) if rival.parameters in (arguments, -1)]
    return fitting[:1] + [rival for rival in fitting[1:] if not _overrides(own + fitting[:1], rival)]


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
