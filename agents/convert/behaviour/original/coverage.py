"""Which function each point of the original belongs to, and so which functions a call ran."""

import re
from collections.abc import Iterable, Mapping

from ..case import Step
from ..port.replay.matching import Seen
from .library import Function
from .oracle import Original, Point

TABLE = re.compile(r"\s*(?:my|our)?\s*[$@%](?:\w+::)*(\w+)\s*(?:\{[^}]*\}\s*)?=")


class CoverageMap:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._named = {each.name: each for each in original.functions}
        self._in_file: dict[str, list[Function]] = {}
        for each in original.functions:
            self._in_file.setdefault(each.path, []).append(each)
        self._owners: dict[Point, tuple[Function, ...]] = {}

    def owners(self, point: Point) -> tuple[Function, ...]:
        if point not in self._owners:
            self._owners[point] = tuple(self._find_owners(point))
        return self._owners[point]

    def _find_owners(self, point: Point) -> list[Function]:
        functions = self._in_file.get(point.path, [])
        around = [each for each in functions if each.start_line <= point.line <= each.end_line]
        if any(each.name == point.sub for each in functions):
            return [each for each in functions if each.name == point.sub or (each.shares_code and each in around)]
        if around:
            shortest = min(each.end_line - each.start_line for each in around)
            return [each for each in around if each.end_line - each.start_line == shortest]
        # A sub in a file's own table or variable is part of the functions that use the table.
        library = self._original.library
        lines = library.code[point.path].split("\n")[: point.line]
        table = next((found[1] for line in reversed(lines) if line[:1].strip() and (found := TABLE.match(line))), "")
        uses = re.compile(rf"[$@%&]\{{?(?:\w+::)*{table}\b")
        return [each for each in functions if table and uses.search(library.text_of(each))]

    def points_by_function(self, points: Iterable[Point]) -> Mapping[Function, set[int]]:
        found: dict[Function, set[int]] = {}
        for number, point in enumerate(points):
            for owner in self.owners(point):
                found.setdefault(owner, set()).add(number)
        return found

    def called(self, step: Step, seen: Seen) -> Function | None:
        """The function that the step names."""
        if step.form in ("function", "program"):
            return self._named.get(step.callee if step.name else step.on)
        package = step.on if step.form == "class" else seen.get("package", "")
        names = (f"{parent}::{step.name}" for parent in self._original.survey.parents.get(package, ()))
        return next((self._named[name] for name in names if name in self._named), None)

    def ran(self, step: Step, seen: Seen, points: Iterable[Point]) -> set[Function]:
        ran = {each for point in points for each in self.owners(point) if not each.shares_code}
        return ran | {called} if (called := self.called(step, seen)) else ran
