"""The `convert` command."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ....agents.convert.job import Job
from ....agents.model.choice import keep_traces_local
from ....agents.model.settings import ModelSettings
from ....agents.model.usage import Usage, dollars
from ....kb import InputError
from ....kb.settings import read_section
from ....kb.text import counted
from ..model_options import Batch, ModelOptions, spending_told
from ..options import AsJson, Where
from ..output import complain, print_json, print_line, print_table, progress_bars

if TYPE_CHECKING:
    from ....agents.convert.report.results import Conversion

SHOWN_PROBLEMS = 20


def convert(
    where: Where,
    model: ModelOptions,
    to: Annotated[str, Option("--to", metavar="LANGUAGE", help="python, typescript or java.")],
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Files or folders; by default all the code.")
    ] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="DIR", help="The folder to write.")] = None,
    plan: Annotated[bool, Option("--plan", help="Show the order, units and cost. Needs no model.")] = False,
    blueprint: Annotated[
        bool, Option("--blueprint", help="Only write DIR/blueprint.toml, to edit. A model, if any, improves the draft.")
    ] = False,
    run_code: Annotated[
        bool, Option("--run-code", help="Compile and test the output. Runs your code and the model's.")
    ] = False,
    test_command: Annotated[
        str, Option(metavar="COMMAND", help="With --run-code, run this in a copy of the output.")
    ] = "",
    record: Annotated[
        str,
        Option(metavar="COMMAND", help="With --run-code, take cases from the calls that this makes: 'prove -lr t'."),
    ] = "",
    cases: Annotated[Path | None, Option(metavar="FILE", help="Cases of your own, and cases to drop.")] = None,
    model_cases: Annotated[
        bool, Option(help="Ask the model for cases that reach what the others leave uncovered.")
    ] = Job.model_cases,
    repairs: Annotated[int, Option(metavar="N", help="Repairs for each kind of check.")] = Job.repairs,
    jobs: Annotated[int, Option("--jobs", metavar="N", help="Requests under way at once.")] = Job.jobs,
    max_output_tokens: Annotated[int, Option(metavar="N", help="The longest reply.")] = Job.max_output_tokens,
    max_total_tokens: Annotated[
        int | None, Option(metavar="N", help="Stop before this run's requests and replies could pass N tokens.")
    ] = None,
    run_seconds: Annotated[float, Option(metavar="N", help="The time limit of a compile or test.")] = Job.run_seconds,
    batch: Batch = False,
    as_json: AsJson = False,
) -> None:
    """Convert the project to another language, and account for every line."""
    job = Job(
        to=to,
        output=str(output or ""),
        files=tuple(files or ()),
        plan_only=plan,
        blueprint_only=blueprint,
        jobs=jobs,
        run_code=run_code,
        test_command=test_command,
        record=record,
        cases=str(cases or ""),
        model_cases=model_cases,
        repairs=repairs,
        max_output_tokens=max_output_tokens,
        max_total_tokens=max_total_tokens,
        run_seconds=run_seconds,
    )
    kb = where.open()
    root = kb.snapshot().root
    gateway = None if plan else model.gateway(root, kb.directory if batch else None)
    if gateway is None and not (plan or blueprint):
        raise InputError("converting needs a model; set ANTHROPIC_API_KEY or --base-url, or see the plan with --plan")

    from ....agents.convert.graph import convert_project
    from ....agents.convert.plan.estimate import Range

    keep_traces_local()
    cap = model.max_prompt_tokens or read_section(root, "model", ModelSettings).max_prompt_tokens
    with spending_told(gateway), progress_bars() as progress:
        result = convert_project(kb, gateway, job, cap, progress)
    total, out = result.estimate.total, result.estimate.output
    ends = ((total.low - out.low, out.low), (total.high - out.high, out.high))
    low, high = (model.priced(root, Usage(int(read), int(written)), is_batch=batch) for read, written in ends)
    if low.cost is not None and high.cost is not None:
        result = replace(result, estimate=replace(result.estimate, cost=Range(low.cost, high.cost)))
    if as_json:
        print_json(result)
    elif plan or blueprint:
        _print_plan(result, low.priced_as)
    else:
        _print_outcome(result, job)
    if result.stopped:
        complain(f"stopped: {result.stopped}")
    if not result.ok:
        raise typer.Exit(1)


def _print_plan(result: "Conversion", priced_as: str | None) -> None:
    rows = [(f.source, f.target, len(f.units), len(f.batches), "in a cycle" * bool(f.cycle)) for f in result.files]
    print_table(("Source, in order", "Target", "Units", "Batches", ""), rows)
    if result.external:
        print_line("\nExternal modules that need a counterpart ([modules] in the blueprint):", "bold")
        modules = [(m.module, m.counterpart or "no mapping", counted(len(m.used_by), "file")) for m in result.external]
        print_table(("Module", "Counterpart", "Used by"), modules)
    for each in (each for each in result.external if each.installed):
        print_line(f"To convert {each.module} too, copy {each.installed} to lib/{each.module.replace('::', '/')}.pm.")
    _print_notes(result)
    cost = result.estimate
    work = f"{counted(len(result.files), 'file')} in {counted(cost.requests, 'batch', 'batches')}"
    price = cost.cost
    money = f", or {dollars(price.middle)} ({dollars(price.low)} to {dollars(price.high)})" if price else ""
    money += f" at the price of {priced_as}" if money and priced_as else ""
    print_line(f"\n{work}: about {cost.likely:,} tokens in and out ({cost.total}){money}.", "bold")
    print_line("; ".join(f"{name} {tokens}" for name, tokens in cost.parts.items() if tokens.high) + ".")
    if result.usage.requests:
        print_line(f"Improving the blueprint took {result.usage}.")
    print_line(
        f"Blueprint: {result.blueprint}" if result.blueprint else "--blueprint -o DIR writes this to edit.", "dim"
    )


def _print_outcome(result: "Conversion", job: Job) -> None:
    parses = {True: "parses", False: "does not parse", None: "not parsed"}
    compiles = {True: "compiles", False: "does not compile", None: "not compiled"}
    rows = [
        (f.source, f.target, f.status, f"{parses[f.parses]}, {compiles[f.compiles]}, {f.behaviour or 'not compared'}")
        for f in result.files
    ]
    rows += [(each.source, each.target, each.status, each.detail[:80]) for each in result.resources]
    print_table(("Source", "Target", "Status", "Evidence"), rows)
    problems = [f"{file.target}: {problem}" for file in result.files for problem in file.problems] + [
        f"{file.source}:{unit.start_line}-{unit.end_line} {unit.name}: {unit.reason}"
        for file in result.files
        for unit in file.units
        if unit.status in ("failed", "outdated") and not (result.stopped and result.stopped in unit.reason)
    ]
    for problem in problems[:SHOWN_PROBLEMS]:
        print_line(problem, "red")
    if len(problems) > SHOWN_PROBLEMS:
        print_line(f"and {len(problems) - SHOWN_PROBLEMS:,} more in the report", "red")
    _print_notes(result)
    if compared := result.comparison:
        print_line(f"{compared.headline()} Held back from repair, {compared.cases.held_back} agree.", "bold")
        print_line(compared.isolation, "dim")
    for line in result.programs.lines() if result.programs else ():
        print_line(line)
    if tested := result.test_command:
        print_line("The test command passed." if tested.passed else f"The test command failed: {tested.summary}")
    units = Counter(unit.status for file in result.files for unit in file.units)
    summary = ", ".join(f"{units[status]:,} {status}" for status in ("converted", "omitted", "failed"))
    summary += f", {units['outdated']:,} out of date" if units["outdated"] else ""
    print_line(f"\nUnits: {summary}. {result.usage}.", "bold")
    print_line(f"Report: {result.report}")
    print_line(f"What still needs a person: {result.handover}")
    if not job.run_code:
        print_line("No code was run; --run-code compiles and tests it.", "dim")
    print_line(f"`codeken index {job.output} --target` makes the output searchable beside the source.", "dim")


def _print_notes(result: "Conversion") -> None:
    for note in [f"{file.source}: {note}" for file in result.files for note in file.notes][:SHOWN_PROBLEMS]:
        print_line(note, "yellow")
    if actions := Counter(file.action for file in (*result.others, *result.unindexed)):
        counts = ", ".join(f"{count:,} {action}" for action, count in actions.most_common())
        print_line(f"Other files: {counts}; --json gives each with its reason.", "dim")
