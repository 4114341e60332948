"""Turns a plan, and then the ledger and the runs, into results that claim only what was checked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....kb.records import SECRET_PLACEHOLDER, text_hash
from ...model.caller import Caller
from ..behaviour.results import FunctionResult, Report
from ..blueprint.blueprint import BLUEPRINT
from ..job import Job
from ..ledger import Entry
from ..outside import ProgramResults
from ..plan.estimate import estimate
from ..plan.plan import FilePlan, Plan
from ..plan.units import Unit
from ..repair import mismatches
from ..repair.compiler import Compilation, Compiled
from ..targets.target import UnparsableError
from ..translate.imports import libraries_in
from ..translate.translation import check_file
from ..workspace import Workspace
from .behaviour import by_file, described, functions_in
from .results import Behaviour, CommandResult, Conversion, ExternalModule, FileResult, OtherFile, UnitResult

UNPARSED = "it has no syntax tree, so it is converted by windows and is unchecked for lost definitions"
OUTDATED = "its source, its rules or a function that it calls has changed since it was converted"
WORST_FIRST = ("differs", "missing", "unexercised", "partly", "matched")
LARGEST_LISTED_CYCLE = 100


def planned(plan: Plan, job: Job, caller: Caller | None = None, files: Sequence[FilePlan] = ()) -> Conversion:
    """Of `files`, or else of this run's."""
    files = files or plan.files
    users: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        for module in file.external:
            users[module].append(file.source)
    external = tuple(_external(plan, module, users[module]) for module in sorted(users))
    listed, indexed = {file.source for file in files}, plan.draft.indexed
    others = [
        OtherFile(
            source, entry.action, "not named in this run" if source in plan.project else entry.reason, entry.target
        )
        for source, entry in plan.draft.files.items()
        if source not in listed
    ]
    others += [
        OtherFile(source, "omit", "inside the output folder") for source in sorted(indexed - plan.draft.files.keys())
    ]
    result = Conversion(
        to=plan.target.name,
        files=tuple(map(_planned_file, files)),
        estimate=estimate(plan, job),
        external=external,
        skipped={} if job.files else {each.source: each.reason for each in others},
        others=tuple(each for each in others if each.source in indexed),
        unindexed=tuple(each for each in others if each.source not in indexed),
        blueprint=str(job.folder / BLUEPRINT) if job.output and (job.folder / BLUEPRINT).is_file() else None,
    )
    return replace(result, usage=caller.usage, stopped=caller.stopped, ok=not caller.stopped) if caller else result


def outcome(
    work: Workspace,
    compilation: Compilation | None,
    behaviour: mismatches.Behaviour | None,
    tested: CommandResult | None,
    outside: ProgramResults | None,
) -> Conversion:
    """Of the whole output folder, whichever of its files this run was for."""
    report, by_source = None, dict[str, Behaviour]()
    if behaviour:
        report = behaviour.comparison.report(verdicts := behaviour.verdicts())
        by_source = by_file(behaviour.comparison, verdicts, report, behaviour.matched_at_first())
    if report and not report.cases.valid and outside and outside.ok:
        report, by_source = None, {}  # code that needs its database, say, is still run by the cases from outside
    compared = set(behaviour.sources if behaviour else ())
    files = tuple(
        _file_result(
            work,
            file,
            compilation and compilation.files[file.source],
            report if file.source in compared else None,
            by_source.get(file.source),
        )
        for file in work.files
    )
    result = planned(work.plan, work.job, work.caller, work.files)
    ok = result.ok and all(file.status == "converted" for file in files) and (tested is None or tested.passed)
    ok &= outside is None or outside.ok
    tested, report, outside = work.secrets.concealed((tested, report, outside))
    return replace(result, files=files, test_command=tested, comparison=report, programs=outside, ok=ok)


def _external(plan: Plan, module: str, users: Sequence[str]) -> ExternalModule:
    installed = plan.installed(module, plan.project[users[0]])
    return ExternalModule(module, plan.counterpart(module), tuple(users), str(installed.file) if installed else "")


def _planned_file(file: FilePlan) -> FileResult:
    units = tuple(
        UnitResult(u.name, u.start_line, u.end_line, "planned", u.kind, tuple(d.full_target for d in u.definitions))
        for u in file.units
    )
    near = file.cycle if len(file.cycle) <= LARGEST_LISTED_CYCLE else file.cycle.intersection(file.uses)
    cycle, notes = tuple(sorted(near - {file.source})), () if file.parsed else (UNPARSED,)
    return FileResult(file.source, file.target, "planned", units, cycle, file.batches, notes=notes)


def _file_result(
    work: Workspace,
    file: FilePlan,
    compiled: Compiled | None,
    report: Report | None,
    behaviour: Behaviour | None,
) -> FileResult:
    """`report` is given if the file was in the comparison."""
    result, is_edited = _planned_file(file), work.output.is_edited(file.target)
    problems = check_file(work, file).get(0, []) if work.is_converted(file) else []
    notes = [*result.notes, *_notes(work, file)]
    if is_edited and _has_offer(work, file):
        problems.append(f"a person made or edited it; merge {file.target}.new into it, then delete that file")
    elif is_edited:
        notes.append("a person has edited it, so it was left alone; its units are shown as they were converted")
    content = work.output.read_bytes(file.target)
    text, parses = (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n"), content is not None
    for lost in set(SECRET_PLACEHOLDER.findall(text)) - set(SECRET_PLACEHOLDER.findall(_source_text(work, file))):
        problems.append(f"{lost} stands for a secret that is no longer in the source; put its value there")
    try:
        work.plan.target.parse(text)
        problems += [] if parses else ["it is not in the output folder; convert it again"]
    except UnparsableError as error:
        parses = False
        problems.append(f"it {error}")

    functions = [each for each in (report.functions if report else ()) if each.path == file.source]
    key = f"{file.target} {text_hash(text)}"
    problems += _with_earlier(work, key, list(compiled.problems) if compiled else None)
    problems += _with_earlier(work, f"{key} behaviour", list(_differences(functions, behaviour)) if report else None)
    if report and functions and not report.cases.valid:
        reason = next(iter([*report.problems, *report.cases.discarded_because]), "the model proposed no usable case")
        problems.append(f"behaviour was not compared: {reason[:300]}")
    elif uncalled := [each.source for each in functions if each.status == "unexercised"]:
        notes.append(f"no case calls {', '.join(uncalled)}")

    entries, outdated = work.entries(file), work.outdated(file)
    units = tuple(
        _unit_result(base, file, unit, entries.get(unit.key), unit.key in outdated, functions_in(unit, functions))
        for base, unit in zip(result.units, file.units, strict=True)
    )
    is_failed = problems or any(unit.status == "failed" for unit in units)
    status = "failed" if is_failed else "outdated" if outdated else "converted"
    checked = replace(result, parses=parses, compiles=compiled and compiled.passed, behaviour=behaviour)
    return replace(checked, status=status, units=units, problems=tuple(problems), notes=tuple(notes))


def _source_text(work: Workspace, file: FilePlan) -> str:
    return work.snapshot.data(file.source).decode("latin-1")


def _differences(functions: Sequence[FunctionResult], behaviour: Behaviour | None) -> Iterator[str]:
    if behaviour and behaviour.mismatches:
        cases = behaviour.open_to_repair.cases + behaviour.held_back.cases
        yield f"it differs from the original on {len(behaviour.mismatches)} of {cases} cases"
    elif differing := [each.source for each in functions if each.status == "differs"]:
        yield f"cases that differ from the original ran {', '.join(differing)}"
    if missing := [each.source for each in functions if each.status == "missing"]:
        yield f"no counterpart was found for {', '.join(missing)}"


def _has_offer(work: Workspace, file: FilePlan) -> bool:
    if file.source in work.plan.chosen:
        return work.output.offer(file.target, work.text(file).text)
    return work.output.read_bytes(f"{file.target}.new") is not None


def _notes(work: Workspace, file: FilePlan) -> Iterator[str]:
    if notice := work.snapshot.files[file.source].notice:
        yield f"its scan may have missed definitions: {notice}"
    if libraries := libraries_in(work, file, list(work.blocks(file))):
        yield f"it imports {', '.join(sorted(libraries))}, from outside the project"
    if absent := [path for path in file.uses if not (work.output.path / work.plan.project.targets[path]).exists()]:
        yield f"it needs files that are not converted yet: {', '.join(absent)}"


def _with_earlier(work: Workspace, key: str, faults: list[str] | None) -> list[str]:
    """A run that runs no code must not forget what running the same code showed."""
    if faults is not None:
        work.output.ledger.put("faults", key, faults)
        return faults
    return [f"when it was last run: {fault}" for fault in work.output.ledger.get("faults", key, list[str]) or ()]


def _unit_result(
    base: UnitResult,
    file: FilePlan,
    unit: Unit,
    entry: Entry | None,
    is_outdated: bool,
    functions: Sequence[FunctionResult],
) -> UnitResult:
    if entry is None:
        return replace(base, status="failed", reason="it is new in the source, and has not been converted")
    if is_outdated:
        reason = f"the code of an earlier run was kept: {entry.reason}" if entry.kept else OUTDATED
        return replace(base, status="outdated", reason=reason, attempts=entry.attempts)

    def evidence() -> Iterator[str]:
        if not unit.needs_model:
            yield "copied whole, as a string" if unit.kind == "data" else "carried over as documentation"
            return
        yield "parses"
        yield from [f"defines {', '.join(base.targets)}"] if base.targets else []
        yield "no placeholder" if file.parsed else "unchecked for lost definitions"
        yield from described(functions)

    found = tuple(evidence()) if entry.status == "converted" else ()
    worst = min((each.status for each in functions), key=WORST_FIRST.index, default=None)
    return replace(
        base, status=entry.status, reason=entry.reason, evidence=found, attempts=entry.attempts, behaviour=worst
    )
