"""All of `codeken compare` for functions: from a port's folder to its report."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ....kb import InputError, Snapshot
from ....kb.records import Progress, silent
from ...model.settings import ModelSettings
from ..job import Job
from ..plan.plan import Plan, make_plan
from .comparison import Comparison
from .export import export_tests
from .inputs.case_file import read_case_file
from .inputs.constants import Constants, python_constants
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
        if not self.seconds > 0:
            raise InputError("--run-seconds must be above zero")


def compare_port(snapshot: Snapshot, request: Request, progress: Progress = silent) -> Report:
    folder = request.port.expanduser().resolve()
    with open_original(snapshot, request.files, request.seconds) as original:
        library = original.library
        if request.files and not original.chosen:
            raise InputError(f"{request.files[0]} holds no Perl module or program")
        written = read_case_file(request.cases, library.packages, library.programs) if request.cases else None
        job = Job("python", str(folder))
        planned = planned_places(make_plan(snapshot, job, ModelSettings().max_prompt_tokens)) if library.code else {}
        progress("Comparing", 0, STAGES)
        # A port can go wrong at a value that only the port mentions.
        constants = sum(map(python_constants, python_files(folder).values()), Constants())
        comparison = Comparison(
            original, collect(original, request.record, written, constants=constants), folder, planned
        )
        progress("Comparing", 1, STAGES)
        verdicts = comparison.run()
        progress("Comparing", 2, STAGES)
        report = comparison.report(verdicts)
        if request.export_to:
            _write(
                request.export_to,
                export_tests(comparison, verdicts, os.path.relpath(folder, request.export_to.resolve())),
            )
    if library.code and not (request.record or request.cases):
        hint = "there are no cases; record some with --record 'prove -lr t', or write some for --cases"
        return replace(report, problems=(hint, *report.problems))
    return report


def planned_places(plan: Plan) -> dict[str, Planned]:
    """Where the plan puts each Perl definition, by its qualified name, and each file, by its path."""
    places: dict[str, Planned] = {}
    for file in (each for each in plan.project.values() if each.language == "perl"):
        places[file.source] = Planned(file.target)
        for each in file.definitions:
            name = each.name.replace("$", "") if "::" in each.name or each.kind == "class" else f"main::{each.name}"
            places.setdefault(name, Planned(file.target, each.full_target))
    return places


def _write(folder: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
