"""Renders a list a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ...kb import InputError, Snapshot
from ...kb.records import Span
from ..rendered import Context, check_budget, citation, first_that_fits, notice_only, numbered
from ..tokens import clip, count_tokens, fits

LONGEST_QUOTE = 300
"""In characters. A list points at a longer line without quoting it."""

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Row:
    text: str
    source: Span | None = None
    """The source lines that `text` quotes whole."""


def render_page(title: str, items: Sequence[Item], row: Callable[[Item], Row], budget: int, offset: int = 0) -> Context:
    """The title, then rows from `offset` on, then how to get the rest. Only rows that are reached are made."""
    check_budget(budget)
    if not items:
        return notice_only(budget, title, "(raise the budget)")
    if not 0 <= offset < len(items):
        raise InputError(f"offset {offset} is outside the list; it runs from 0 to {len(items) - 1}")

    def page(rows: Sequence[Row]) -> str:
        end = offset + len(rows)
        rest = [f"({len(items) - end} more: repeat with offset={end})"] if end < len(items) else []
        return "\n".join([title, *(row.text for row in rows), *rest])

    rows: list[Row] = []
    room = budget - count_tokens(title)
    for index in range(offset, len(items)):
        rows.append(row(items[index]))
        room -= count_tokens(rows[-1].text + "\n")
        if room < -1:
            break
    first = rows[0]
    while rows and not fits(page(rows), budget):
        rows.pop()
    left = len(items) - offset - len(rows)
    if rows:
        return Context.of(page(rows), dict.fromkeys(row.source for row in rows if row.source), left)

    # A row longer than the whole page is cut, so that paging still advances.
    cut = " … (cut: raise the budget)"
    start = clip(first.text, budget - count_tokens(page([Row(cut)])) - 2)
    wordings = [page([Row(start + cut)])] if start else []
    return Context.of(first_that_fits([*wordings, f"({left} more: raise the budget)"], budget), omitted=left)


def quoted_row(snapshot: Snapshot, path: str, number: int, note: str) -> Row:
    span, line = Span(path, number, number), snapshot.lines(path)[number - 1]
    if len(line) > LONGEST_QUOTE:
        return Row(f"{path}, line {number}, {note or 'too long to quote'}")
    return Row(f"{citation(span)} {note}".rstrip() + f"\n{numbered(number, line)}", span)


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…"
