"""The mainframe's names: a program or a copybook is known everywhere, and a paragraph inside its program."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...graph.index import nearest
from ...graph.resolver import Resolver
from ...outline import UNKNOWN, Call, Import, Outline, Symbol


class MainframeResolver(Resolver):
    ignores_case = True
    falls_through = True

    implicit_names = ".*"  # a paragraph can be reached by running on from the one before

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        units = {f"unit:{family}:{symbol.name}" for symbol in outline.symbols if symbol.kind == "module"}
        return {*units, f"library:{family}:{_member_name(path)}"}

    def files(self, path: str, found: Import) -> Sequence[str]:
        members = self.index.providers(f"library:{self.family}:{_member_name(found.module)}")
        # A program and its copybook often share a name. A screen's copybook is generated from its map.
        maps = [file for file in members if self.index.language(file) == "bms"]
        others = [file for file in members if file != path and file not in maps]
        copybooks = [file for file in others if not self._units(file)] or ([] if maps else others)
        return [file for files in (copybooks, maps) if (file := nearest(path, files))]

    def callees(self, path: str, call: Call) -> Sequence[Symbol]:
        if " " in call.name and not call.receiver:
            return self._range(path, call)
        if not call.receiver:
            return self._paragraphs(path, call)
        family = "jcl" if call.receiver == "procedure" else "cobol"
        # The compiler names a program by its PROGRAM-ID, and the loader by its file.
        files = self.index.providers(f"unit:{family}:{call.name}") or self.index.providers(
            f"library:{family}:{call.name}"
        )
        same_name = [file for file in files if _member_name(file) == call.name and self._units(file)]
        file = path if path in files else nearest(path, same_name or [file for file in files if self._units(file)])
        units = self._units(file) if file else []
        return [unit for unit in units if unit.name == call.name] or units[:1]

    def use_kind(self) -> str:
        return "run" if self.family == "jcl" else "use"

    def used_files(self, path: str) -> Iterator[tuple[str, int]]:
        for call in self.index.outline(path).calls:
            if call.receiver not in ("", UNKNOWN) and not call.is_reference:
                yield from ((callee.path, call.line) for callee in self.callees(path, call))

    def _paragraphs(self, path: str, call: Call) -> list[Symbol]:
        """In the same section, else in the same program, else in a copybook."""
        symbols, scope = self.index.symbols(path), call.caller
        while scope:
            if found := symbols.get(f"{scope}.{call.name}"):
                return found[-1:]
            scope = scope.rpartition(".")[0]
        program = call.caller.partition(".")[0]
        for file in [path, *sorted(self.imported_files(path))]:
            named = self.index.remember(self._steps_by_name, file).get(call.name, [])
            if found := [s for s in named if s.qualified_name.startswith(f"{program}.")] or named:
                return found
        return []

    def _range(self, path: str, call: Call) -> list[Symbol]:
        """The paragraphs that follow the first of `PERFORM A THRU B`, whose call is named `A B`."""
        ends = [found for name in call.name.split() for found in self._paragraphs(path, replace(call, name=name))[:1]]
        if len(ends) != 2:
            return []
        steps = [symbol for symbol in self.index.outline(ends[0].path).symbols if symbol.kind == "function"]
        return [step for step in steps if ends[0].start_line < step.start_line <= ends[1].start_line]

    def _steps_by_name(self, path: str) -> dict[str, list[Symbol]]:
        steps: dict[str, list[Symbol]] = {}
        for symbol in self.index.outline(path).symbols:
            if symbol.kind == "function":
                steps.setdefault(symbol.name, []).append(symbol)
        return steps

    def _units(self, path: str) -> list[Symbol]:
        return [symbol for symbol in self.index.outline(path).symbols if symbol.kind == "module"]


def _member_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].partition(".")[0].upper()
