"""Compiles or imports the output with the target's own toolchain, and traces its errors to units."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..assembly import shown_code
from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..process import Finished, run_limited, scratch
from ..targets.target import Diagnostic
from ..translate.attempts import Attempt
from ..translate.imports import libraries_in
from ..translate.translation import Translation
from ..workspace import Workspace
from .patches import Fault, Patch, can_mend, try_patch


@dataclass(frozen=True)
class Compiled:
    passed: bool | None
    """None when the toolchain gave no verdict on this file."""
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Compilation:
    files: dict[str, Compiled]
    diagnostics: list[Diagnostic]


class Compiler:
    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._recent: list[tuple[dict[str, bytes], Compilation]] = []

    def require(self) -> None:
        """A missing program is better found before anything is paid for."""
        with scratch({}) as folder:
            self._command(folder)

    def result(self) -> Compilation:
        """Of the code as it now stands."""
        texts = self._work.texts()
        found = next((result for compiled, result in self._recent if compiled == texts), None) or self._compile(texts)
        self._recent = [(texts, found), *(each for each in self._recent if each[1] is not found)][:2]
        return found

    def faults(self, given_up: Collection[str]) -> list[Fault]:
        return [
            Fault(
                "compile",
                file.source,
                "\n".join(f"u{number}: {error}" for number in errors for error in errors[number]),
                tuple((file.source, number) for number in errors),
            )
            for file, errors in self._errors()
            if file.source not in given_up
        ]

    def try_patch(self, patch: Patch) -> str:
        """One error may hide the next, so it is enough that the file's errors move on to other units."""
        file, before = self._work.plan.project[patch.source], self.result()

        def errors() -> list[tuple[int, str]]:
            own = (found for found in self.result().diagnostics if found.path == file.target)
            return [(self._unit_at(file, found), found.message) for found in own]

        def objection() -> str:
            for source, compiled in self.result().files.items():
                if compiled.passed is False and before.files[source].passed:
                    return f"{source} then did not compile: {compiled.problems[0]}"
            new = errors()
            has_moved_on = len(new) == len(old) and {unit for unit, _ in new}.isdisjoint(unit for unit, _ in old)
            return "" if len(new) < len(old) or has_moved_on else "; ".join(f"then: {error}" for _, error in new[:3])

        old = errors()
        return try_patch(self._work, patch, objection)

    def has_new_errors(self) -> bool:
        return any(self._new_errors())

    def give_up(self) -> None:
        """Takes out this run's code that does not compile, so that the rest can."""
        for file, unit, errors in list(self._new_errors()):
            translation, entry = Translation(self._work, file), self._work.entries(file)[unit.key]
            retry = translation.retries.of(unit)
            retry.asked, retry.best = entry.attempts, Attempt(shown_code(self._work.plan.target, entry.blocks))
            translation.give_up(unit, "; ".join(errors[:3]))
            self._work.write(file)

    def run_tests(self) -> Finished:
        work = self._work
        with scratch({}, work.output.path) as folder:
            run_limited(self._command(folder), folder, work.job.run_seconds)
            return run_limited(work.job.test_command, folder, work.job.run_seconds)

    def _command(self, folder: Path) -> list[str]:
        files = self._work.files
        modules = [file.target for file in files if not file.is_program]
        return self._work.plan.target.compiler(folder, modules, [file.target for file in files if file.is_program])

    def _compile(self, texts: dict[str, bytes]) -> Compilation:
        work, target = self._work, self._work.plan.target
        with scratch(texts, work.output.path) as folder:
            finished = run_limited(self._command(folder), folder, work.job.run_seconds)
        diagnostics = target.diagnostics(finished.output)
        errors: defaultdict[str, list[str]] = defaultdict(list)
        for found in diagnostics:
            errors[found.path].append(f"line {found.line}: {found.message}" if found.line else found.message)
        if finished.status == 0 or (target.judges_each_file and finished.status == 1 and diagnostics):
            others = Compiled(True)
        elif any(file.target in errors for file in work.files):
            others = Compiled(None)
        else:
            others = Compiled(None, (f"the toolchain failed ({finished.summary}): {finished.output[-300:]}",))
        files = {
            file.source: Compiled(False, tuple(dict.fromkeys(errors[file.target]))) if file.target in errors else others
            for file in work.files
        }
        return Compilation(files, diagnostics)

    def _errors(self) -> Iterator[tuple[FilePlan, dict[int, list[str]]]]:
        """Those that new code for a unit could mend, by file and unit."""
        work, diagnostics = self._work, self.result().diagnostics
        for file in work.plan.files:
            own = [found for found in dict.fromkeys(diagnostics) if found.path == file.target]
            if not own or self._lacks_something(file, own):
                continue
            lines, by_unit = work.text(file).text.split("\n"), dict[int, list[str]]()
            for found in own:
                if (number := self._unit_at(file, found)) and can_mend(work, file, file.units[number - 1]):
                    by_unit.setdefault(number, []).append(
                        f"{found.message}, at `{lines[found.line - 1].strip()[:120]}`"
                    )
            if by_unit:
                yield file, by_unit

    def _unit_at(self, file: FilePlan, found: Diagnostic) -> int:
        """Imports are merged, so one that fails belongs to the unit that asked for the name in the message."""
        if name := re.search(r"(?:cannot import name|has no exported member(?: named)?) '(\w+)'", found.message):
            for unit in file.units:
                imports = (block for block in self._work.entries(file)[unit.key].blocks if block.kind == "import")
                if any(name[1] in re.findall(r"\w+", block.text) for block in imports):
                    return unit.number
        return self._work.text(file).unit_at(found.line)

    def _new_errors(self) -> Iterator[tuple[FilePlan, Unit, list[str]]]:
        for file, errors in self._errors():
            for unit in (file.units[number - 1] for number in errors):
                if (entry := self._work.entries(file)[unit.key]).run == self._work.run and not entry.kept:
                    yield file, unit, errors[unit.number]

    def _lacks_something(self, file: FilePlan, diagnostics: list[Diagnostic]) -> bool:
        """A library that is not installed, or a file that was not chosen, is no fault of the code."""
        work, target = self._work, self._work.plan.target
        if any(not (work.output.path / work.plan.project.targets[path]).exists() for path in file.uses):
            return True
        libraries = {target.distribution(name) for name in libraries_in(work, file, list(work.blocks(file)))}
        missing = [found.missing for found in diagnostics if found.missing]
        return any(target.distribution(name) in libraries or target.is_standard(name) for name in missing)
