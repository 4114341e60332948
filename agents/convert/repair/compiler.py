"""Compiles or imports the output with the target's own toolchain, and sends its errors back for repair."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..process import Finished, run_limited, scratch
from ..targets.target import Diagnostic
from ..translate.imports import libraries_in
from ..translate.translation import Translation
from ..workspace import Workspace

STUBBING_ROUNDS = 3
"""A stub can uncover or cause other errors."""


@dataclass(frozen=True)
class Compiled:
    passed: bool | None
    """None when the toolchain gave no verdict on this file."""
    problems: tuple[str, ...] = ()


def compile_and_repair(work: Workspace, translations: Mapping[str, Translation]) -> dict[str, Compiled]:
    by_target = {each.file.target: each for each in translations.values()}
    for round_ in range(work.job.repairs + STUBBING_ROUNDS):
        verdicts, diagnostics = compile_output(work)
        faults = _faults(work, by_target, diagnostics)
        if not faults:
            return verdicts
        for path, problems in faults.items():
            by_target[path].repair(problems, may_retry=round_ < work.job.repairs)
    return compile_output(work)[0]


def compile_output(work: Workspace) -> tuple[dict[str, Compiled], list[Diagnostic]]:
    with scratch({}, work.output.folder) as folder:
        finished = run_limited(compiler(work, folder), folder, work.job.run_seconds)
    diagnostics = work.plan.target.diagnostics(finished.output)
    verdicts: dict[str, Compiled] = {}
    for file in work.plan.files:
        own = [f"line {d.line}: {d.message}" if d.line else d.message for d in diagnostics if d.path == file.target]
        if own:
            verdicts[file.source] = Compiled(False, tuple(dict.fromkeys(own)))
        elif finished.status == 0 or (work.plan.target.judges_each_file and finished.status == 1 and diagnostics):
            verdicts[file.source] = Compiled(True)
        elif any(d.path == other.target for d in diagnostics for other in work.plan.files):
            verdicts[file.source] = Compiled(None)
        else:
            verdicts[file.source] = Compiled(
                None, (f"the toolchain failed ({finished.summary}): {finished.output[-300:]}",)
            )
    return verdicts, diagnostics


def compiler(work: Workspace, folder: Path) -> list[str]:
    modules = [file.target for file in work.plan.files if not file.is_program]
    return work.plan.target.compiler(folder, modules, [file.target for file in work.plan.files if file.is_program])


def run_test_command(work: Workspace) -> Finished:
    with scratch({}, work.output.folder) as folder:
        run_limited(compiler(work, folder), folder, work.job.run_seconds)
        return run_limited(work.job.test_command, folder, work.job.run_seconds)


def _faults(
    work: Workspace, by_target: Mapping[str, Translation], diagnostics: list[Diagnostic]
) -> dict[str, dict[int, list[str]]]:
    """The errors that new code for a unit could mend, by file and unit."""
    faults: dict[str, dict[int, list[str]]] = {}
    for path, translation in by_target.items():
        own = [found for found in diagnostics if found.path == path]
        if not own or translation.is_edited or _lacks_something(work, translation, own):
            continue
        assembled, by_unit = translation.assembled(), defaultdict[int, list[str]](list)
        lines = assembled.text.split("\n")
        for found in own:
            unit = translation.file.units[number - 1] if (number := assembled.unit_at(found.line)) else None
            if unit and unit.needs_model and translation.entries[unit.key].status == "converted":
                by_unit[number].append(f"{found.message}, at `{lines[found.line - 1].strip()[:120]}`")
        if by_unit:
            faults[path] = by_unit
    return faults


def _lacks_something(work: Workspace, translation: Translation, diagnostics: list[Diagnostic]) -> bool:
    """A library that is not installed, or a file that was not chosen, is no fault of the code."""
    file, target = translation.file, work.plan.target
    if any(not (work.output.folder / work.plan.project[path].target).exists() for path in file.uses):
        return True
    libraries = {target.distribution(name) for name in libraries_in(work, file, list(work.blocks(file)))}
    missing = [found.missing for found in diagnostics if found.missing]
    return any(target.distribution(name) in libraries or target.is_standard(name) for name in missing)
