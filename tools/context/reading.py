"""Renders a file's lines in order, a page at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...kb import InputError
from ...kb.records import Span
from ...kb.text import counted
from ..rendered import Context, check_budget, citation, notice_only, numbered
from ..tokens import clip, count_tokens, fits

if TYPE_CHECKING:
    from ...kb import Snapshot

LONGEST_PART = 50_000
"""In characters. A longer run with no break in it is slow to count."""


def read_lines(
    snapshot: Snapshot, path: str, budget: int, start_line: int = 1, end_line: int | None = None, column: int = 1
) -> Context:
    """As many whole lines as fit. A line longer than the page is given in parts, from `column` on."""
    check_budget(budget)
    lines = snapshot.lines(path)
    if not lines:
        return notice_only(budget, f"{path} is empty.", "Empty.")
    if not 1 <= start_line <= len(lines):
        raise InputError(f"{path} has {counted(len(lines), 'line')}, so it has no line {start_line}")
    if end_line is not None and end_line < start_line:
        raise InputError(f"end_line {end_line} comes before start_line {start_line}")
    wanted = Span(path, start_line, min(end_line or len(lines), len(lines)))
    if column > 1:
        return _part_of_line(lines[start_line - 1], wanted, column, budget)

    def page(rows: list[str]) -> str:
        last = start_line + len(rows) - 1
        rest = [_rest(last + 1, wanted.end_line)] if last < wanted.end_line else []
        return "\n".join([f"{citation(Span(path, start_line, last))} of {counted(len(lines), 'line')}", *rows, *rest])

    rows: list[str] = []
    room = budget
    for number in range(start_line, wanted.end_line + 1):
        row = numbered(number, lines[number - 1])
        if not fits(row, room):
            break
        rows.append(row)
        room -= count_tokens(row + "\n")
    while rows and not fits(page(rows), budget):
        rows.pop()
    if not rows:
        return _part_of_line(lines[start_line - 1], wanted, 1, budget)
    last = start_line + len(rows) - 1
    return Context.of(page(rows), [Span(path, start_line, last)], wanted.end_line - last)


def _rest(start_line: int, end_line: int) -> str:
    return f"({counted(end_line - start_line + 1, 'more line')}: read_file with start_line={start_line})"


def _part_of_line(line: str, wanted: Span, column: int, budget: int) -> Context:
    number, left = wanted.start_line, wanted.end_line - wanted.start_line + 1
    if column > max(len(line), 1):
        raise InputError(f"line {number} of {wanted.path} has {len(line)} characters, so it has no column {column}")

    def page(part: str) -> str:
        rest = [_rest(number + 1, wanted.end_line)] if left > 1 else []
        if column + len(part) <= len(line):
            rest = [f"(line cut: read_file with start_line={number}, column={column + len(part)})"]
        return "\n".join([f"{wanted.path}, line {number} from column {column}:", part, *rest])

    for room in range(budget - count_tokens(page("")), 0, -1):
        part = clip(line[column - 1 : column - 1 + LONGEST_PART], room)
        if part and fits(page(part), budget):
            return Context.of(page(part), omitted=left - (column > 1 and column + len(part) > len(line)))
    return notice_only(budget, f"({counted(left, 'more line')}: raise the budget)", omitted=left)
