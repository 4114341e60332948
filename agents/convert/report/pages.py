"""The pages for people. The report has source and target side by side, with each unit's evidence."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ....tools.rendered import fenced
from ..assembly import shown_code
from ..ledger import Entry
from ..output import REPORT_FOLDER
from ..workspace import Workspace
from .results import Conversion, FileResult, UnitResult

log = logging.getLogger(__name__)

COLUMN = 64
SHOWN_REASONS = 8


@dataclass(frozen=True)
class Row:
    unit: UnitResult
    source: list[tuple[str, bool]]
    """Each line, and whether some of it never ran."""
    target: str
    best_attempt: str

    @property
    def marked_source(self) -> str:
        if not any(never_ran for _, never_ran in self.source):
            return "\n".join(line for line, _ in self.source)
        return "\n".join(f"{'!' if never_ran else ' '} {line}" for line, never_ran in self.source)


def write_report(work: Workspace, result: Conversion) -> Conversion:
    counts = Counter(unit.status for file in result.files for unit in file.units)
    never_ran = result.comparison.coverage.never_ran if result.comparison else {}
    rows = [(file, _rows(work, file, set(never_ran.get(file.source, ())))) for file in result.files]
    work.output.write(f"{REPORT_FOLDER}/.gitignore", "*\n")  # which also keeps it out of `index OUT --target`
    for name in ("report.md", "report.html"):
        title, path = work.plan.target.title, f"{REPORT_FOLDER}/{name}"
        text = render_page(
            name,
            result=result,
            files=rows,
            counts=counts,
            project=work.snapshot.name,
            title=title,
            remarks=list(_remarks(result)),
        )
        text = work.snapshot.conceal(text)
        if not work.output.write(path, text):
            log.warning("%s was edited, so the new report is beside it as new-%s", path, name)
            work.output.write(path := f"{REPORT_FOLDER}/new-{name}", text)
        result = replace(result, report=str(work.output.path / path))
    return result


def render_page(template: str, /, **variables: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        autoescape=select_autoescape(),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = {"plain": _plain, "code": _code, "fenced": _fenced, "side_by_side": _side_by_side, "verdict": _verdict}
    return templates.get_template(template).render(variables, **helpers)


def _remarks(result: Conversion) -> Iterator[str]:
    """What the comparison left out, and how it ran."""
    if report := result.comparison:
        discarded = list(report.cases.discarded_because.items())[:SHOWN_REASONS]
        yield from (f"{count:,} discarded: {reason}" for reason, count in discarded)
        yield from (f"{each.cases:,} dropped by {each.case}: {each.reason}" for each in report.cases.dropped)
        yield from (f"{name} was left out: {reason}" for name, reason in report.left_out.items())
        yield from (*report.problems, *report.choices[:SHOWN_REASONS], report.isolation)


def _verdict(passed: bool | None) -> str:
    return "not checked" if passed is None else "yes" if passed else "no"


def _rows(work: Workspace, result: FileResult, never_ran: Collection[int]) -> list[Row]:
    file = work.plan.project[result.source]
    entries = [work.entries(file).get(unit.key, Entry("failed")) for unit in file.units]
    return [
        Row(
            shown,
            [(line, n in never_ran) for n, line in enumerate(unit.text.split("\n"), unit.start_line)],
            shown_code(work.plan.target, entry.blocks),
            entry.best_attempt,
        )
        for shown, unit, entry in zip(result.units, file.units, entries, strict=True)
    ]


def _plain(text: object) -> str:
    """Text that Markdown will not read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&~!#])", r"\\\1", " ".join(str(text).split()))


def _code(text: str) -> str:
    return f"`{text}`" if re.fullmatch(r"[^`\n\r]+", text) else _plain(text)


def _fenced(text: str) -> str:
    return fenced(text, "text")


def _side_by_side(left: str, right: str) -> str:
    def wrapped(text: str) -> list[str]:
        lines = text.expandtabs(4).split("\n")
        return [line[start : start + COLUMN] for line in lines for start in range(0, len(line) or 1, COLUMN)]

    pairs = zip_longest(wrapped(left), wrapped(right), fillvalue="")
    return _fenced("\n".join(f"{source:{COLUMN}} | {target}".rstrip() for source, target in pairs))
