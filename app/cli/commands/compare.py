"""The `compare` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ....agents.convert.behaviour.port_folder import Request, compare_port
from ....agents.convert.behaviour.results import FunctionResult, Report, line_ranges
from ....agents.convert.job import Job
from ....kb import InputError
from ....kb.text import counted
from ..options import AsJson, Where
from ..output import print_json, print_line, print_table, progress_bars

SHOWN_LINES = 12


def compare(
    where: Where,
    port: Annotated[Path, Argument(metavar="PORT", help="The folder that holds the port.")],
    run_code: Annotated[bool, Option("--run-code", help="Allow the original and the port to run.")] = False,
    record: Annotated[
        str, Option(metavar="COMMAND", help="Record the calls that this makes, such as 'prove -lr t'.")
    ] = "",
    cases: Annotated[
        Path | None, Option(metavar="FILE", help="Cases of your own: calls, runs of programs, web sessions.")
    ] = None,
    file: Annotated[
        list[str] | None, Option("--file", metavar="F", help="Judge only this file or folder of the original.")
    ] = None,
    export_tests: Annotated[
        Path | None, Option(metavar="DIR", help="Write the cases as a pytest suite that needs no Perl.")
    ] = None,
    run_seconds: Annotated[float, Option(metavar="N", help="The time limit of each process.")] = Job.run_seconds,
    as_json: AsJson = False,
) -> None:
    """Judge a port, whoever wrote it, by what the original really does. Needs no model."""
    if not run_code:
        raise InputError("comparing runs the original and the port; allow that with --run-code")
    request = Request(port, record, cases, tuple(file or ()), export_tests, run_seconds)
    snapshot = where.open().masked().snapshot()
    with progress_bars() as progress:
        report = compare_port(snapshot, request, progress)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
        if export_tests:
            print_line(f"`pytest {export_tests}` runs these cases with no Perl and no codeken.", "dim")
    if not report.ok:
        raise typer.Exit(1)


def _print_report(report: Report) -> None:
    if report.functions or not report.outside:
        _print_functions(report)
    if report.outside:
        summary, *details = report.outside.lines()
        print_line("\n" * bool(report.functions) + summary, "bold")
        for line in details:
            print_line(line)
    _print_list("Problems", list(report.problems))
    print_line(f"\n{report.isolation}", "dim")


def _print_functions(report: Report) -> None:
    print_line(report.headline(), "bold")
    if report.coverage.measured:
        ran = report.coverage
        print_line(f"They ran {ran.subs} subs, {ran.lines} lines and {ran.branches} branches of the original.")
    if recorded := report.recording:
        print_line(f"Of {counted(recorded.calls, 'recorded call')}, {recorded.replayed:,} replay in the original.")
    print_line()
    rows = [(each.source, each.target or "-", each.status, each.cases, _why(each)) for each in report.functions]
    print_table(("Original", "Port", "Status", "Cases", "Never ran, or why"), rows)
    for mismatch in report.mismatches:
        print_line(f"\n{mismatch.function}, case {mismatch.id}:", "red")
        for line in str(mismatch).split("\n"):
            print_line(f"  {line}")
    _print_list("Discarded", [f"{count:,}: {reason}" for reason, count in report.cases.discarded_because.items()])
    _print_list(
        "Dropped", [f"{each.case} ({counted(each.cases, 'case')}): {each.reason}" for each in report.cases.dropped]
    )
    _print_list("Left out", [f"{name}: {reason}" for name, reason in report.left_out.items()])
    _print_list("Chosen", list(report.choices))


def _why(function: FunctionResult) -> str:
    if function.failed:
        return f"{function.failed:,} differ"
    has_gaps = function.status == "partly" and function.never_ran
    return "; ".join(
        filter(None, [f"{function.path}: {line_ranges(function.never_ran)}" * bool(has_gaps), function.note])
    )


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        print_line(f"\n{heading}:", "bold")
    for line in lines[:SHOWN_LINES]:
        print_line(f"  {line}")
    if len(lines) > SHOWN_LINES:
        print_line(f"  and {len(lines) - SHOWN_LINES:,} more; --json gives all", "dim")
