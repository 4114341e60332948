"""A conversion as a person reviews it, the worst first. The report on disk and the web page show the same review."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from pydantic import TypeAdapter, ValidationError

from ....kb import Snapshot
from ....tools.rendered import fenced
from ...output import digest
from ..behaviour.results import line_ranges
from ..output import STATE_FOLDER
from .results import Conversion

REVIEW_FILE = f"{STATE_FOLDER}/review.json"
REVIEW_STYLES = Path(__file__).with_name("templates") / "review.css"
NEEDS_ATTENTION = ("failed", "differs", "missing", "outdated", "unexercised", "partly")
STATUSES = (*NEEDS_ATTENTION, "matched", "converted", "omitted")
"""A unit is only `converted` if no case could judge it."""

COLUMN = 64
SHOWN_REASONS = 8


@dataclass(frozen=True)
class ReviewedUnit:
    source: str
    target: str
    name: str
    status: str
    detail: str
    start_line: int
    code: str
    never_ran: tuple[int, ...] = ()
    target_code: str = ""
    target_lines: tuple[int, ...] = ()
    """The number of each line of `target_code` in its file."""
    best_attempt: str = ""
    mismatches: tuple[str, ...] = ()

    @property
    def end_line(self) -> int:
        return self.start_line + self.code.count("\n")

    @property
    def source_rows(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.code.split("\n"), self.start_line)

    @property
    def target_rows(self) -> Iterator[tuple[int, str]]:
        return zip(self.target_lines, self.target_code.split("\n"), strict=False)

    @property
    def target_place(self) -> str:
        lines = line_ranges(tuple(filter(None, self.target_lines)))
        return f"{self.target}, lines {lines}" if lines else ""

    def has_status(self, wanted: str | None) -> bool:
        """With none wanted, whether it needs attention."""
        return wanted in ("all", self.status) if wanted else self.status in NEEDS_ATTENTION


@dataclass(frozen=True)
class Review:
    project: str
    language: str
    result: Conversion
    units: tuple[ReviewedUnit, ...]
    sources: dict[str, str]
    targets: dict[str, str]
    """Both give each file's digest at the end of the run."""

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(unit.status for unit in self.units)
        return {status: counts[status] for status in STATUSES if counts[status]}

    @property
    def unit_counts(self) -> Counter[str]:
        """By how the conversion of each went, whatever the cases say."""
        return Counter(unit.status for file in self.result.files for unit in file.units)

    @property
    def remarks(self) -> Iterator[str]:
        """What the comparison left out, and how it ran."""
        if report := self.result.comparison:
            discarded = list(report.cases.discarded_because.items())[:SHOWN_REASONS]
            yield from (f"{count:,} discarded: {reason}" for reason, count in discarded)
            yield from (f"{each.cases:,} dropped by {each.case}: {each.reason}" for each in report.cases.dropped)
            yield from (f"{name} was left out: {reason}" for name, reason in report.left_out.items())
            yield from (*report.problems, *report.choices[:SHOWN_REASONS], report.isolation)

    def changed_since(self, snapshot: Snapshot, folder: Path) -> list[str]:
        """The files, on either side, that are no longer what was judged."""

        def is_edited(file: Path, known: str) -> bool:
            return not (file.resolve().is_relative_to(folder) and file.is_file()) or digest(file.read_bytes()) != known

        files = snapshot.files
        sources = (path for path, known in self.sources.items() if path not in files or files[path].sha256 != known)
        return [*sources, *(path for path, known in self.targets.items() if is_edited(folder / path, known))]


REVIEW = TypeAdapter(Review)


def load(folder: Path) -> Review | None:
    try:
        file = folder / REVIEW_FILE
        return None if file.is_symlink() else _read(file, file.stat().st_mtime_ns)
    except (OSError, ValidationError):
        return None


def summary_html(review: Review) -> str:
    return render_page("review_summary.html", review=review, result=review.result)


def units_html(units: Iterable[ReviewedUnit]) -> str:
    return render_page("review_units.html", units=units)


def render_page(template: str, /, **variables: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(REVIEW_STYLES.parent),
        undefined=StrictUndefined,
        autoescape=select_autoescape(),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = {"plain": _plain, "code": _code, "fenced": _fenced, "side_by_side": _side_by_side, "verdict": _verdict}
    return templates.get_template(template).render(variables, NEEDS_ATTENTION=NEEDS_ATTENTION, **helpers)


@lru_cache(maxsize=1)
def _read(file: Path, _written_at: int) -> Review:
    return REVIEW.validate_json(file.read_bytes())


def _verdict(passed: bool | None) -> str:
    return "not checked" if passed is None else "yes" if passed else "no"


def _plain(text: object) -> str:
    """Text that Markdown will not read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&~!#])", r"\\\1", " ".join(str(text).split()))


def _code(text: str) -> str:
    return f"`{text}`" if re.fullmatch(r"[^`\n\r]+", text) else _plain(text)


def _fenced(text: str) -> str:
    return fenced(text, "text")


def _side_by_side(unit: ReviewedUnit) -> str:
    def wrapped(lines: Iterable[str]) -> list[str]:
        spaced = (line.expandtabs(4) for line in lines)
        return [line[start : start + COLUMN] for line in spaced for start in range(0, len(line) or 1, COLUMN)]

    marks = dict.fromkeys(unit.never_ran, "! ")
    source = (marks.get(number, "  " if marks else "") + line for number, line in unit.source_rows)
    pairs = zip_longest(wrapped(source), wrapped(unit.target_code.split("\n")), fillvalue="")
    return _fenced("\n".join(f"{left:{COLUMN}} | {right}".rstrip() for left, right in pairs))
