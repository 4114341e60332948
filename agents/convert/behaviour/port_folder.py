"""All of `codeken compare`: from a port's folder to its report."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ....kb import InputError, Snapshot
from ....kb.records import Progress, silent
from ...model.settings import ModelSettings
from ..application.entry_point import AS_PORT, ENTRY_POINT
from ..job import Job
from ..outside import compare_port as compare_from_outside
from ..outside import export_programs, read_suite, run_original
from ..plan.plan import Plan, make_plan
from ..process import sandbox, write_files
from ..secrecy import Secrets
from .comparison import Comparison
from .export import export_tests
from .inputs.case_file import CaseFile, read_case_file
from .inputs.constants import Constants, python_constants
from .original.library import Library
from .original.oracle import open_original
from .port.counterparts import Planned, python_files
from .results import Report
from .suite import collect

STAGES = 3


@dataclass(frozen=True)
class Request:
    port: Path
    record: str = ""
    cases: Path | None = None
    files: tuple[str, ...] = ()
    export_to: Path | None = None
    seconds: float = Job.run_seconds

    def __post_init__(self) -> None:
        if not self.port.expanduser().is_dir():
            raise InputError(f"{self.port} is not a folder; name the folder that holds the port")
        if self.cases and not self.cases.is_file():
            raise InputError(f"there is no cases file {self.cases}")
        if self.export_to and self.export_to.expanduser().is_file():
            raise InputError(f"{self.export_to} is a file; name a folder for the tests")
        if not self.seconds > 0:
            raise InputError("--run-seconds must be above zero")


def compare_port(snapshot: Snapshot, request: Request, progress: Progress = silent) -> Report:
    """With a masked snapshot, the code runs with its real secrets, and the report holds none of them."""
    folder, secrets = request.port.expanduser().resolve(), Secrets(snapshot)
    programs = read_suite(request.cases) if request.cases else None
    programs = programs if programs and programs.suite.cases else None
    if programs:
        programs = programs.with_port(AS_PORT) if (folder / ENTRY_POINT).is_file() else programs
        programs.require("original")
        programs.require("port")
    way_to_port = os.path.relpath(folder, request.export_to.expanduser().resolve()) if request.export_to else ""
    report, tests = _compare_functions(snapshot, request, way_to_port, progress, is_required=not programs)
    if programs:
        baseline = run_original(programs, snapshot)
        report = report.with_outside(compare_from_outside(baseline, folder))
        tests |= export_programs(baseline, way_to_port) if request.export_to else {}
    if request.export_to:
        write_files(tests, request.export_to.expanduser())
        if any(secrets.are_in(data.decode(errors="replace")) for data in tests.values()):
            report = replace(report, problems=(*report.problems, "the exported tests hold a secret of the project"))
    return secrets.concealed(report)


def _compare_functions(
    snapshot: Snapshot, request: Request, way_to_port: str, progress: Progress, is_required: bool
) -> tuple[Report, dict[str, bytes]]:
    """With the files of the exported tests, if there is a way from them to the port."""
    folder, library = request.port.expanduser().resolve(), Library(snapshot)
    written = read_case_file(request.cases, library.packages, library.programs) if request.cases else CaseFile()
    if not is_required and not request.record and not written.cases:
        return Report.of_no_functions(sandbox().active, sandbox().description), {}
    if not library.code:
        raise InputError(
            "functions are compared only from Perl to Python, and the project has no Perl;"
            " to compare it from outside, give --cases a file with [[program]] or [[session]] entries"
        )
    with open_original(snapshot, request.files, request.seconds) as original:
        if request.files and not original.chosen:
            raise InputError(f"{request.files[0]} holds no Perl module or program")
        planned = planned_places(make_plan(snapshot, Job("python", str(folder)), ModelSettings().max_prompt_tokens))
        progress("Comparing", 0, STAGES)
        # A port can go wrong at a value that only the port mentions.
        constants = sum(map(python_constants, python_files(folder).values()), Constants())
        suite = collect(original, request.record, written, constants=constants)
        comparison = Comparison(original, suite, folder, planned)
        progress("Comparing", 1, STAGES)
        verdicts = comparison.run()
        progress("Comparing", 2, STAGES)
        report = comparison.report(verdicts)
        tests = export_tests(comparison, verdicts, way_to_port) if way_to_port else {}
    if not (request.record or written.cases):
        hint = "there are no cases; record some with --record 'prove -lr t', or write some for --cases"
        report = replace(report, problems=(hint, *report.problems))
    return report, {path: text.encode() for path, text in tests.items()}


def planned_places(plan: Plan) -> dict[str, Planned]:
    """Where the plan puts each Perl definition, by its qualified name, and each file, by its path."""
    places: dict[str, Planned] = {}
    for file in (each for each in plan.project.values() if each.language == "perl"):
        places[file.source] = Planned(file.target)
        for each in file.definitions:
            name = each.name.replace("$", "") if "::" in each.name or each.kind == "class" else f"main::{each.name}"
            places.setdefault(name, Planned(file.target, each.full_target))
    return places
