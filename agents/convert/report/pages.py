"""The pages for people. The report has source and target side by side, with each unit's evidence."""

import logging
import re
from collections import Counter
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


@dataclass(frozen=True)
class Row:
    unit: UnitResult
    source: str
    target: str
    best_attempt: str


def write_report(work: Workspace, result: Conversion) -> Conversion:
    counts = Counter(unit.status for file in result.files for unit in file.units)
    rows = [(file, _rows(work, file)) for file in result.files]
    work.output.write(f"{REPORT_FOLDER}/.gitignore", "*\n")  # which also keeps it out of `index OUT --target`
    for name in ("report.md", "report.html"):
        title, path = work.plan.target.title, f"{REPORT_FOLDER}/{name}"
        text = render_page(name, result=result, files=rows, counts=counts, project=work.snapshot.name, title=title)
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


def _verdict(passed: bool | None) -> str:
    return "not checked" if passed is None else "yes" if passed else "no"


def _rows(work: Workspace, result: FileResult) -> list[Row]:
    file = work.plan.project[result.source]
    entries = [work.entries(file).get(unit.key, Entry("failed")) for unit in file.units]
    return [
        Row(shown, unit.text, shown_code(work.plan.target, entry.blocks), entry.best_attempt)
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
