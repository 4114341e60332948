"""Asks the model to mend a fault, and keeps its change only if the evidence gets better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError, StoppedError
from ...model.caller import Completion
from ..application.templates import NOT_AT_FAULT, mended_template
from ..ledger import Entry
from ..lookups import ask_with_lookups, side_by_side
from ..plan.batches import cost
from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..translate.attempts import Attempt, judge, output_room, try_parts
from ..translate.briefing import briefing
from ..translate.replies import by_file, read_answers
from ..translate.translation import check_file, new_entry
from ..workspace import Workspace

MAX_SUSPECTS = 16
REJECTION_TOKENS = 100


@dataclass(frozen=True)
class Fault:
    check: Literal["compile", "compare", "outside"]
    source: str
    problems: str
    suspects: tuple[tuple[str, int], ...]
    """Units by file and number, the likeliest first. The first is in `source`. None if that is a template."""


@dataclass(frozen=True)
class Patch:
    source: str
    """The file whose fault it is for. It may change others."""
    entries: dict[str, dict[str, Entry]] = field(default_factory=dict[str, dict[str, Entry]])
    problem: str = ""
    """Why it is of no use."""
    template: str = ""
    """The new text, if `source` is a template."""


def can_mend(work: Workspace, file: FilePlan, unit: Unit) -> bool:
    if file.source not in work.plan.chosen or not unit.needs_model or work.output.is_edited(file.target):
        return False
    return work.entries(file)[unit.key].status != "failed" and unit.key not in work.outdated(file)


def propose_patch(work: Workspace, fault: Fault, rejections: Sequence[str], round_: int) -> Patch:
    """`rejections` say why earlier patches for this file were not kept."""
    fault = replace(fault, problems=work.secrets.conceal(fault.problems))
    rejections = [work.secrets.conceal(reason) for reason in rejections]
    if not fault.suspects:
        text, problem = mended_template(work, fault.source, fault.problems, round_)
        return Patch(fault.source, problem=problem, template=text)
    limit, home = work.plan.sizes.batch_tokens, work.plan.project[fault.source]
    problems, room = fit(fault.problems, limit // 2), 2 * limit - REJECTION_TOKENS * len(rejections[-2:])
    texts: dict[tuple[str, int], str] = {}
    for source, number in fault.suspects[:MAX_SUSPECTS]:
        text = side_by_side(work, work.plan.project[source], work.plan.project[source].units[number - 1])
        if count_tokens(text) <= room:
            room -= count_tokens(text) + 2
            texts[source, number] = text
    units = [unit for unit in home.units if (home.source, unit.number) in texts]
    try:
        if fault.suspects[0] not in texts:  # too large to show beside its code, so it is converted again
            unit = home.units[fault.suspects[0][1] - 1]
            attempt = try_parts(work, home, unit, limit, Attempt(problems=(problems,)), (fault.check, round_))
            return _patch(work, fault, {home.source: {unit.number: attempt}})
        reasons = [fit(reason, REJECTION_TOKENS) for reason in rejections[-2:]]
        task = render(
            "convert/repair", file=home, fault=fault, problems=problems, units=texts.values(), rejections=reasons
        )
        output = output_room(work, max(limit // 2, sum(map(cost, units))))
        said = ask_with_lookups(work, work.plan.sizes.system, task, briefing(work, home, units), output, round_)
    except (StoppedError, ModelError) as error:
        return Patch(fault.source, problem=str(error))
    patch = _read_patch(work, fault, list(texts), said)
    is_prose = not (said.cut_off or "```" in said.text or read_answers(said.text, False))
    return replace(patch, problem=NOT_AT_FAULT) if patch.problem and is_prose and fault.check != "compile" else patch


def _read_patch(work: Workspace, fault: Fault, places: Sequence[tuple[str, int]], said: Completion) -> Patch:
    shown = [(work.plan.project[source], work.plan.project[source].units[number - 1]) for source, number in places]
    files = {name: file for file in work.plan.files for name in (file.source, file.target)}
    attempts: dict[str, dict[int, Attempt]] = {}
    for path, text in by_file(said.text, shown).items():
        if (file := files.get(path)) is None:
            return Patch(fault.source, problem=f"{path} is not one of the files being converted")
        numbers = read_answers(text, False).keys()
        named = [unit for unit in file.units if unit.number in numbers and can_mend(work, file, unit)]
        if units := named if numbers else [unit for home, unit in shown if home is file]:
            attempts.setdefault(file.source, {}).update(judge(work, file, units, Completion(text, said.cut_off)))
    return _patch(work, fault, attempts)


def _patch(work: Workspace, fault: Fault, attempts: dict[str, dict[int, Attempt]]) -> Patch:
    entries: dict[str, dict[str, Entry]] = {}
    for source, by_number in attempts.items():
        file = work.plan.project[source]
        for unit, attempt in ((file.units[number - 1], attempt) for number, attempt in by_number.items()):
            if attempt.problems:
                return Patch(fault.source, problem=f"u{unit.number}: {attempt.problems[0]}")
            if attempt.blocks != (old := work.entries(file)[unit.key]).blocks:
                entries.setdefault(source, {})[unit.key] = new_entry(work, file, unit, attempt, old.attempts + 1)
    return Patch(fault.source, entries, "" if entries else "it changed nothing")


def try_patch(work: Workspace, patch: Patch, objection: Callable[[], str]) -> str:
    """Why it was not kept, or nothing. `objection` is asked with the patch in place."""
    if patch.problem:
        return patch.problem
    files = [work.plan.project[source] for source in patch.entries]
    before = [work.entries(file) for file in files]
    known = {problem for file in files for found in check_file(work, file).values() for problem in found}
    for file in files:
        work.keep(file, {**work.entries(file), **patch.entries[file.source]}, save=False)
    new = (each for file in files for found in check_file(work, file).values() for each in found if each not in known)
    reason = next(new, "") or objection()
    for file, entries in zip(files, before, strict=True):
        if reason:
            work.keep(file, entries, save=False)
        else:
            work.write(file)
    return reason
