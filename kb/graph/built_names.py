"""Names that code puts together at run time, as in `getattr(self, f"visit_{kind}")` or `"_check_$field"`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..outline import FUNCTION_KINDS, CallSite, Symbol
from .hierarchy import Hierarchy
from .index import TABLES_KEPT, last_part
from .project import LinkedProject

_START = re.compile(r"""["'](\w{2,})["']\s*[+.]\s*\$?\w|\b(\w{2,}_)(?:["'${%#*]|\[%)|["'`](\w{2,})[$#]?\{""")
_END = re.compile(r"""(?:\}|%s|[+.]\s*["'])(\w{3,})["'`]""")
_CALL_BY_NAME = re.compile(
    r"getattr\(|globals\(\)|\bthis\[|->(?:\$|\{\W*[a-z]\w*['\"] ?\.|can\()|&\{?\$|\b(?:public_)?send\b|call_user_func"
)


def fragments(text: str) -> set[str]:
    """The written starts of built names, as `visit_*`, and their written ends, as `*_count`."""
    return {f"{''.join(start)}*" for start in _START.findall(text)} | {f"*{end}" for end in _END.findall(text)}


def fragments_of(name: str) -> list[str]:
    """Those from which it could be built: it can be cut between any two of its words."""
    seams = [at for at in range(1, len(name)) if name[at].isupper() or "_" in name[at - 1 : at + 1]]
    return [fragment for at in seams for fragment in (f"{name[:at]}*", f"*{name[at:]}")]


class BuiltNames:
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
