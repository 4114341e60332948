"""Writes the report: source and target side by side, with each unit's evidence."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ...output import digest
from ..assembly import shown_code
from ..ledger import Entry
from ..output import REPORT_FOLDER
from ..workspace import Workspace
from .behaviour import functions_in
from .results import Conversion, FileResult
from .review import REVIEW, REVIEW_FILE, STATUSES, Review, ReviewedUnit, render_page

log = logging.getLogger(__name__)

SHOWN_MISMATCHES = 5


def write_report(work: Workspace, result: Conversion) -> Conversion:
    review = REVIEW.validate_python(_concealed(REVIEW.dump_python(_review(work, result)), work.snapshot.conceal))
    work.output.replace(REVIEW_FILE, REVIEW.dump_json(review))
    work.output.write(f"{REPORT_FOLDER}/.gitignore", "*\n")  # which also keeps it out of `index OUT --target`
    for name in ("report.md", "report.html"):
        path, beside = f"{REPORT_FOLDER}/{name}", f"{REPORT_FOLDER}/new-{name}"
        text = render_page(name, review=review, result=review.result, units=review.units)
        if work.output.write(path, text):
            work.output.delete(beside)
        else:
            log.warning("%s was edited, so the new report is beside it as new-%s", path, name)
            work.output.write(path := beside, text)
        result = replace(result, report=str(work.output.path / path))
    return result


def _review(work: Workspace, result: Conversion) -> Review:
    units = (unit for file in result.files for unit in _units(work, result, file))
    written = ((file.target, work.output.read_bytes(file.target)) for file in result.files)
    return Review(
        project=work.snapshot.name,
        language=work.plan.target.title,
        result=result,
        units=tuple(sorted(units, key=lambda unit: STATUSES.index(unit.status))),
        sources={file.source: work.snapshot.files[file.source].sha256 for file in result.files},
        targets={path: digest(content) for path, content in written if content is not None},
    )


def _units(work: Workspace, conversion: Conversion, result: FileResult) -> Iterator[ReviewedUnit]:
    file, report = work.plan.project[result.source], conversion.comparison
    functions = [each for each in report.functions if each.path == file.source] if report else []
    never_ran = report.coverage.never_ran.get(file.source, ()) if report else ()
    assembled, rows = work.text(file), defaultdict[int, list[tuple[int, str]]](list)
    for number, line in enumerate(assembled.text.split("\n")[:-1], 1):
        rows[assembled.unit_at(number)].append((number, line))
    for shown, unit in zip(result.units, file.units, strict=True):
        entry = work.entries(file).get(unit.key, Entry("failed"))
        code = rows[unit.number] or list(enumerate(shown_code(work.plan.target, entry.blocks).splitlines()))
        names = {each.source for each in functions_in(unit, functions)}
        mismatches = [str(each) for each in report.mismatches if each.function in names] if report else []
        if shown.behaviour == "differs" and not mismatches and result.behaviour:  # it was reached through another
            mismatches = result.behaviour.mismatches
        yield ReviewedUnit(
            source=file.source,
            target=file.target,
            name=shown.name,
            status=shown.behaviour or shown.status if shown.status == "converted" else shown.status,
            detail=shown.reason or "; ".join(shown.evidence),
            start_line=unit.start_line,
            code=unit.text,
            never_ran=tuple(line for line in never_ran if unit.start_line <= line <= unit.end_line),
            target_code="\n".join(line for _, line in code),
            target_lines=tuple(number if rows[unit.number] else 0 for number, _ in code),
            best_attempt=entry.best_attempt,
            mismatches=tuple(mismatches[:SHOWN_MISMATCHES]),
        )


def _concealed(data: Any, conceal: Callable[[str], str]) -> Any:
    """Before anything is escaped, which would hide a value from the search for it."""
    match data:
        case str():
            return conceal(data.encode(errors="replace").decode())
        case dict():
            return {_concealed(key, conceal): _concealed(value, conceal) for key, value in data.items()}  # pyright: ignore
        case list() | tuple():
            return [_concealed(each, conceal) for each in data]  # pyright: ignore
        case _:
            return data
