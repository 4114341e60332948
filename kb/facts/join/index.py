"""The facts of all files by their type, and what every join needs to know of a line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar, cast

from ...graph.graph import Graph
from ...graph.linker import id_of
from ...graph.names import CALLABLE, CONTAINERS
from ...outline import Symbol
from .. import Site
from ..records import HOLE, Fact, FileFacts, hole

F = TypeVar("F", bound=Fact, covariant=True)
_LITERAL = (
    r"(?:[^=,{]*[=,]>?|[^={]*\{\s*(?:return)?)\s*(?P<prefix>[\w$:>-]+\s*[.+]\s*)?"
    r"""(?P<quote>["'])(?P<inside>\{\$[\w>-]+\})?(?P<text>[\w./{}:*-]*)(?P=quote)\s*(?:[;,)}#]|$)"""
)


class Found(NamedTuple, Generic[F]):
    path: str
    framework: str
    fact: F


class FactIndex:
    def __init__(self, graph: Graph, files: Iterable[tuple[str, FileFacts]]) -> None:
        self.graph = graph
        self.project = graph.project
        self._by_type: defaultdict[type, list[Found[Fact]]] = defaultdict(list)
        self._holders = lru_cache(512)(self._holders_by_line)
        self._constant = lru_cache(4096)(self._read_constant)
        self._frameworks: set[str] = set()
        for path, facts in files:
            self._frameworks.update(facts)
            for framework, found in facts.items():
                for fact in found:
                    self._by_type[type(fact)].append(Found(path, framework, fact))

    def of(self, kind: type[F]) -> list[Found[F]]:
        return cast(list[Found[F]], self._by_type.get(kind, []))

    def has_framework(self, name: str) -> bool:
        return any(each.startswith(name) for each in self._frameworks)

    def holder(self, path: str, line: int) -> Symbol | None:
        """The innermost definition at a line. A local variable is none, nor is a COBOL record."""
        return self._holders(path).get(line)

    def class_at(self, path: str, line: int) -> Symbol | None:
        classes = (s for s in self.project.outline(path).symbols if s.kind in CONTAINERS)
        return min((s for s in classes if s.start_line <= line <= s.end_line), key=lambda s: s.length, default=None)

    def scope(self, path: str, line: int) -> str:
        return holder.qualified_name if (holder := self.holder(path, line)) else ""

    def site(self, path: str, line: int, certain: bool = True) -> Site:
        return Site(path, line, self.scope(path, line), certain)

    def resolve(self, path: str, line: int, name: str) -> Symbol | str | None:
        is_known = name and self.project.files[path].parsed
        return self.graph.resolve(path, self.scope(path, line), name) if is_known else None

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        hierarchy = self.graph.hierarchy
        members = (member for each in hierarchy.ancestors(id_of(owner)) for member in hierarchy.members(each, name))
        return next(members, None) if owner.kind in CONTAINERS else None

    def fill(self, path: str, line: int, text: str) -> str:
        """Fills the holes that name a constant of another file."""
        return HOLE.sub(lambda found: self._constant(path, line, found[1]) or found[0], text)

    def literal(self, constant: Symbol) -> str:
        """The name or address that a constant holds or a method returns. What is joined before it is a hole."""
        lines = self.project.text(constant.path).split("\n")[constant.start_line - 1 : constant.end_line]
        found = re.search(rf"\b{re.escape(constant.name.lstrip('$'))}\b{_LITERAL}", "\n".join(lines))
        return hole() * bool(found["prefix"] or found["inside"]) + found["text"] if found else ""

    def _read_constant(self, path: str, line: int, name: str) -> str:
        symbol = self.resolve(path, line, name) if name.rpartition(".")[2][:1].isupper() else None
        return self.literal(symbol) if isinstance(symbol, Symbol) else ""

    def _holders_by_line(self, path: str) -> dict[int, Symbol]:
        holders: dict[int, Symbol] = {}
        is_cobol = self.project.files[path].language == "cobol"
        symbols = self.project.outline(path).symbols
        starts = {symbol.start_line for symbol in symbols}
        for symbol in sorted(symbols, key=lambda symbol: -symbol.length):
            outer = holders.get(symbol.start_line)
            is_local = (
                outer and (outer.kind in CALLABLE or is_cobol) and symbol.kind not in (*CALLABLE, "class", "module")
            )
            if not is_local:
                lead = (n for n in range(symbol.lead_line, symbol.start_line) if n not in starts)
                holders.update(dict.fromkeys([*lead, *range(symbol.start_line, symbol.end_line + 1)], symbol))
        return holders
