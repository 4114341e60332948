"""SQL's routines are known in the whole database, in any letter case."""

from collections.abc import Iterator, Sequence

from ...graph.index import nearest
from ...graph.resolver import Resolver
from ...outline import Call, Outline, Symbol


class SqlResolver(Resolver):
    ignores_case = True

    implicit_names = ".*"  # applications call routines from strings, in any letter case

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        return {f"routine:{symbol.name.lower()}" for symbol in outline.symbols if symbol.kind == "function"}

    def callees(self, path: str, call: Call) -> Sequence[Symbol]:
        name, packages = call.name.lower(), ("", (call.receiver or call.caller.partition(".")[0]).lower())
        routines = [
            symbol
            for file in self.index.providers(f"routine:{name}")
            for symbol in self.index.outline(file).symbols
            if symbol.kind == "function" and symbol.name.lower() == name and symbol.parent.lower() in packages
        ]
        # Projects keep one copy of the schema for each database, or each version, in a folder of its own.
        file = path if any(each.path == path for each in routines) else nearest(path, {each.path for each in routines})
        return [each for each in routines if each.path == file]

    def used_files(self, path: str) -> Iterator[tuple[str, int]]:
        for call in self.index.outline(path).calls:
            yield from ((callee.path, call.line) for callee in self.callees(path, call))
