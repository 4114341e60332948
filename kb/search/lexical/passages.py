"""Cuts a file into the passages that search ranks: its definitions, and what stands between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from ...outline import FUNCTION_KINDS, Symbol

MAX_LINES = 60
STATEMENT_LINES = 12
"""A script's statements stay together until they are this long."""
TYPE_KINDS = ("class", "type", "module")
VALUE_KINDS = ("constant", "variable", "property", "declaration")


@dataclass(slots=True)
class Passage:
    start_line: int
    end_line: int
    owner: Symbol | None
    """The innermost definition or section that these lines belong to."""
    defined: list[Symbol] = field(default_factory=list[Symbol])


def cut(lines: Sequence[str], symbols: Sequence[Symbol], is_script: bool = False) -> list[Passage]:
    """In order, without overlap, and covering every line that is not blank. A script works outside definitions too."""
    passages = [
        Passage(first, last, owner)
        for start, stop, owner in _runs(len(lines), list(_units(symbols)))
        for part in (_statements(lines, start, stop) if is_script and owner is None else [(start, stop)])
        for first, last in _windows(lines, *part)
    ]
    starts = [passage.start_line for passage in passages]
    for symbol in symbols if passages else ():
        passages[max(bisect_right(starts, symbol.start_line) - 1, 0)].defined.append(symbol)
    return passages


def _units(symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Outer before inner. A short function keeps what it nests, and a run of bare constants stays together."""
    taken_until = 0
    for symbol in sorted(symbols, key=lambda symbol: (symbol.lead_line, -symbol.end_line)):
        length = symbol.end_line - symbol.lead_line + 1
        if symbol.end_line <= taken_until or (symbol.kind in VALUE_KINDS and length < 3):
            continue
        if symbol.kind in FUNCTION_KINDS and length <= MAX_LINES:
            taken_until = symbol.end_line
        yield symbol


def _runs(count: int, units: Sequence[Symbol]) -> Iterator[tuple[int, int, Symbol | None]]:
    """Ranges of line offsets, each with the innermost of the units that hold it."""
    bounds = [(min(max(unit.lead_line - 1, 0), count), min(unit.end_line, count)) for unit in units]
    edges = sorted({0, count, *chain.from_iterable(bounds)})
    owners = [-1] * (len(edges) - 1)  # of the stretch that starts at each edge
    for number, (start, stop) in enumerate(bounds):
        first, last = bisect_left(edges, start), bisect_left(edges, stop)
        owners[first:last] = [number] * (last - first)
    first = 0
    for number, run in groupby(owners):
        last = first + len(list(run))
        yield edges[first], edges[last], units[number] if number >= 0 else None
        first = last


def _statements(lines: Sequence[str], start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cut after a blank line; inside an indented block, only once the part has grown long."""
    for at in range(start + 1, stop):
        line = lines[at]
        depth = len(line) - len(line.lstrip())
        if line.strip() and not lines[at - 1].strip() and at - start >= STATEMENT_LINES * (1 + min(depth, 2)):
            yield start, (start := at)
    yield start, stop


def _windows(lines: Sequence[str], start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Equal parts of `lines[start:stop]`, without blank lines at their ends."""
    count = -((start - stop) // MAX_LINES)
    for part in range(count):
        first, last = (start + (stop - start) * edge // count for edge in (part, part + 1))
        while first < last and not lines[first].strip():
            first += 1
        while first < last and not lines[last - 1].strip():
            last -= 1
        if first < last:
            yield first + 1, last
