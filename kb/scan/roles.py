"""Gives a class a plain role, from its name, its parents and its members."""

import re
from collections.abc import Sequence

from .draft import Definition
from .scopes import CALLABLE

_BY_NAME_OR_PARENT = (
    ("test", re.compile(r"^Test(?![a-z])|(?:Tests?|TestCase|Spec)$")),
    ("exception", re.compile(r"(?:Error|Exception|Warning|Throwable)$|^exception$|_error$")),
)
_BY_PARENT = (
    ("interface", re.compile(r"Protocol|ABC")),
    ("enum", re.compile(r"(?:Int|Str)?(?:Enum|Flag)")),
    ("data", re.compile(r"NamedTuple|TypedDict|BaseModel|Model|Struct")),
)
_UTILITY = re.compile(r"(?:Utils?|Utilities|Helpers?|Tools)$")
_ACCESSOR = re.compile(r"__\w+__|(?:get|set|is|Get|Set)[A-Z_].*|new|initialize|constructor|equals|hashCode|toString")


def class_role(definition: Definition, members: Sequence[Definition]) -> str:
    name = _last_part(definition.name)
    parents = [_last_part(base) for base, _ in definition.bases]
    for role, pattern in _BY_NAME_OR_PARENT:
        if any(map(pattern.search, [name, *parents])):
            return role
    for role, pattern in _BY_PARENT:
        if any(map(pattern.fullmatch, parents)):
            return role
    methods = [member for member in members if member.kind in CALLABLE and member.name != name]
    if _UTILITY.search(name) or (methods and all(method.role == "static" for method in methods)):
        return "utility"
    if name.endswith("Mixin"):
        return "mixin"
    has_state = any(member.kind == "property" for member in members)
    if has_state and not parents and all(m.role == "property" or _ACCESSOR.fullmatch(m.name) for m in methods):
        return "data"
    return "general"


def _last_part(name: str) -> str:
    return re.split(r"[.:\\]", name)[-1]
