"""Turns a plan, and then the ledger and the runs, into results that claim only what was checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ....kb.records import text_hash
from ..behaviour.differential import Suite, Trial
from ..ledger import Entry
from ..plan.plan import FilePlan, Plan
from ..plan.units import Unit
from ..repair.compiler import Compiled
from ..targets.target import UnparsableError
from ..translate.imports import libraries_in
from ..translate.translation import Translation
from ..workspace import Workspace
from .results import Behaviour, Conversion, Estimate, ExternalModule, FileResult, Tally, UnitResult

OUTPUT_PER_SOURCE_TOKEN = 1.2
UNPARSED = "it has no syntax tree, so it is converted by windows and is unchecked for lost definitions"


def planned(plan: Plan) -> Conversion:
    users: defaultdict[str, list[str]] = defaultdict(list)
    for file in plan.files:
        for module in file.external:
            users[module].append(file.source)
    external = tuple(ExternalModule(m, plan.conventions.counterpart(m), tuple(users[m])) for m in sorted(users))
    batches = [tokens for file in plan.files for tokens in file.batches]
    source_tokens = sum(unit.tokens for file in plan.files for unit in file.units if unit.needs_model)
    estimate = Estimate(
        len(batches), sum(batches), int(source_tokens * OUTPUT_PER_SOURCE_TOKEN), max(batches, default=0)
    )
    return Conversion(plan.target.name, tuple(map(_planned_file, plan.files)), estimate, external, dict(plan.skipped))


def _planned_file(file: FilePlan) -> FileResult:
    units = tuple(
        UnitResult(u.name, u.start_line, u.end_line, "planned", u.kind, tuple(d.full_target for d in u.definitions))
        for u in file.units
    )
    notes = () if file.parsed else (UNPARSED,)
    return FileResult(file.source, file.target, "planned", units, file.cycle, file.batches, notes=notes)


def file_result(
    translation: Translation,
    compiled: Compiled | None,
    suite: Suite | None,
    trials: Sequence[Trial],
    ran: Sequence[Trial],
) -> FileResult:
    """`trials` are the file's own cases, and `ran` those of any file."""
    work, file, result = translation.work, translation.file, _planned_file(translation.file)
    text = translation.assembled().text
    problems, notes = list(translation.problems), list(result.notes)
    if notice := work.snapshot.files[file.source].notice:
        notes.append(f"its scan may have missed definitions: {notice}")
    if libraries := libraries_in(work, file, list(work.blocks(file))):
        notes.append(f"it imports {', '.join(sorted(libraries))}, from outside the project")
    if absent := [path for path in file.uses if not (work.output.folder / work.plan.project[path].target).exists()]:
        notes.append(f"it needs files that are not converted yet: {', '.join(absent)}")
    if translation.is_unfinished:
        notes.append("the run stopped first, so the file that an earlier run wrote was left in place")
    elif translation.is_edited and work.output.offer(file.target, text):
        problems.append(f"a person made or edited it; merge {file.target}.new into it, then delete that file")
    elif translation.is_edited:
        notes.append("a person has edited it, so it was left alone; its units are shown as they were converted")
    text = (work.output.folder / file.target).read_text(encoding="utf-8-sig", errors="replace")
    try:
        work.plan.target.parse(text)
        parses = True
    except UnparsableError as error:
        parses = False
        problems.append(f"it {error}")

    behaviour = _behaviour(suite, trials) if suite and trials else None
    faults = list(compiled.problems if compiled else ())
    if behaviour and behaviour.mismatches:
        faults.append(f"it differs from the original on {len(behaviour.mismatches)} of {len(trials)} cases")
    problems += _with_earlier(work, file, text, faults if compiled else None)
    if suite and not trials:
        problems.append(
            f"behaviour was not compared: {(*suite.discarded, 'the model proposed no usable case')[0][:300]}"
        )
    if behaviour and behaviour.uncovered:
        notes.append(f"no case calls {', '.join(behaviour.uncovered)}")

    units = tuple(
        _unit_result(base, file, unit, translation.entries[unit.key], ran if not translation.is_edited else ())
        for base, unit in zip(result.units, file.units, strict=True)
    )
    status = "failed" if problems or any(unit.status == "failed" for unit in units) else "converted"
    checked = replace(result, parses=parses, compiles=compiled and compiled.passed, behaviour=behaviour)
    return replace(checked, status=status, units=units, problems=tuple(problems), notes=tuple(notes))


def _with_earlier(work: Workspace, file: FilePlan, text: str, faults: list[str] | None) -> list[str]:
    """A run that runs no code must not forget what running the same code showed."""
    key = f"{file.target} {text_hash(text)}"
    if faults is not None:
        work.output.ledger.put("faults", key, faults)
        return faults
    return [f"when it was last run: {fault}" for fault in work.output.ledger.get("faults", key, list[str]) or ()]


def _unit_result(base: UnitResult, file: FilePlan, unit: Unit, entry: Entry, trials: Sequence[Trial]) -> UnitResult:
    def evidence() -> Iterator[str]:
        if not unit.needs_model:
            yield "copied whole, as a string" if unit.kind == "data" else "copied whole, as a comment"
            return
        yield "parses"
        yield from [f"defines {', '.join(base.targets)}"] if base.targets else []
        yield "no placeholder" if file.parsed else "unchecked for lost definitions"
        if (tally := _tally(trial for trial in trials if (file.source, unit.number) in trial.ran)).cases:
            yield f"matched on {tally} cases that ran it"

    found = tuple(evidence()) if entry.status == "converted" else ()
    return replace(base, status=entry.status, reason=entry.reason, evidence=found, attempts=entry.attempts)


def _tally(trials: Iterable[Trial]) -> Tally:
    return sum((Tally(int(not trial.difference), 1) for trial in trials), Tally())


def _behaviour(suite: Suite, trials: Sequence[Trial]) -> Behaviour:
    calls_on_one = (Counter(step.on for step in trial.case if step.form == "method") for trial in trials)
    return Behaviour(
        open_to_repair=_tally(trial for trial in trials if not trial.held_back),
        held_back=_tally(trial for trial in trials if trial.held_back),
        before_repair=Tally(sum(bool(trial.matched_at_first) for trial in trials), len(trials)),
        error_cases=sum(any(seen.error is not None for seen in trial.expected.steps) for trial in trials),
        sequence_cases=sum(max(counts.values(), default=0) > 1 for counts in calls_on_one),
        discarded=len(suite.discarded),
        uncovered=suite.uncovered,
        mismatches=tuple(f"{'(held back) ' * t.held_back}{t.difference}" for t in trials if t.difference),
    )
