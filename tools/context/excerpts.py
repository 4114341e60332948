"""A set of source lines that grows within a token budget, and renders as citable excerpts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from ...kb.outline import Symbol
from ...kb.records import Span
from ..rendered import citation, numbered
from ..tokens import LONGEST_TOKEN, count_tokens

if TYPE_CHECKING:
    from ...kb import Snapshot

HEADER_TOKENS = 16
"""About what a header costs. A cheaper gap between two excerpts is shown rather than skipped."""


class Excerpts:
    """Overlaps merge by construction, and `tokens` is exact.

    Each rendered line starts with a visible character, so no token straddles two lines and their costs add up.
    """

    def __init__(self, snapshot: Snapshot, budget: int) -> None:
        self.budget = budget
        self.tokens = 0
        self._snapshot = snapshot
        self._files: dict[str, _File] = {}

    @property
    def room(self) -> int:
        return self.budget - self.tokens

    def take(self, path: str, lines: Iterable[int], allowance: int, rank: int, least: int = 1) -> bool:
        """Show as many of `lines`, the most wanted first, as the allowance pays for: at least `least`, or none."""
        file, allowance = self._file(path), min(allowance, self.room)
        wanted: list[int] = []
        spent = 0
        for number in dict.fromkeys(lines):
            if number in file.ranks or not 1 <= number <= len(file.lines) or file.cost(number) > allowance:
                continue
            wanted.append(number)
            spent += file.cost(number)
            if spent > allowance + 4 * HEADER_TOKENS:
                break

        def price(count: int) -> int:
            return file.price(wanted[:count]) - file.tokens

        # All at once is tried first: closing a gap saves a header, so fewer lines do not always cost less.
        count = len(wanted)
        if price(count) > allowance:
            count = bisect_right(range(1, count), allowance, key=price)
        if not wanted or count < min(least, len(wanted)) or price(count) > allowance:
            return False
        self.tokens += price(count)
        file.add(wanted[:count], rank)
        return True

    def take_whole(self, span: Span, allowance: int, rank: int) -> bool:
        missing, file = self.missing(span), self._file(span.path)
        if any(spent > min(allowance, self.room) for spent in accumulate(map(file.cost, missing))):
            return False
        return not missing or self.take(span.path, missing, allowance, rank, least=len(missing))

    def shown(self, span: Span) -> int:
        """How many of its lines that are not blank are shown."""
        file = self._file(span.path)
        return sum(number in file.ranks for number in file.written(span))

    def missing(self, span: Span) -> list[int]:
        file = self._file(span.path)
        return [number for number in file.written(span) if number not in file.ranks]

    def spans(self) -> list[Span]:
        """The best first, and the parts of one passage in their order."""
        runs = (run for file in self._files.values() for run in file.runs(()))
        return sorted(runs, key=lambda run: self._files[run.path].rank(run))

    def render(self) -> str:
        texts = {run: text for file in self._files.values() for run, text in file.render()}
        return "".join(texts[run] for run in self.spans())

    def _file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(self._snapshot, path, self.budget)
        return self._files[path]


class _File:
    def __init__(self, snapshot: Snapshot, path: str, budget: int) -> None:
        self.path = path
        self.lines = snapshot.lines(path)
        self.ranks: dict[int, int] = {}
        self.tokens = 0
        self._symbols = snapshot.outline(path).symbols
        self._budget = budget
        self._line_costs: dict[int, int] = {}
        self._run_costs: dict[tuple[Span, str], int] = {}
        self._holders: dict[Span, Symbol | None] = {}

    def written(self, span: Span) -> list[int]:
        last = min(span.end_line, len(self.lines))
        return [number for number in range(span.start_line, last + 1) if self.lines[number - 1].strip()]

    def rank(self, run: Span) -> int:
        return min(self.ranks[number] for number in range(run.start_line, run.end_line + 1))

    def cost(self, number: int) -> int:
        if number not in self._line_costs:
            line = self.lines[number - 1]
            hopeless = len(line) > self._budget * LONGEST_TOKEN
            self._line_costs[number] = len(line) if hopeless else count_tokens(numbered(number, line) + "\n")
        return self._line_costs[number]

    def price(self, added: Sequence[int]) -> int:
        return sum(self._run_cost(run, header) for run, header in self._headed(self.runs(added)))

    def add(self, added: Sequence[int], rank: int) -> None:
        self.tokens = self.price(added)
        for run in self.runs(added):
            for number in range(run.start_line, run.end_line + 1):
                self.ranks.setdefault(number, rank)

    def runs(self, added: Sequence[int]) -> list[Span]:
        """The stretches that would be shown: none starts or ends on a blank line, and cheap gaps are closed."""
        numbers = sorted(number for number in {*self.ranks, *added} if self.lines[number - 1].strip())
        runs: list[Span] = []
        for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            stretch = [number for _, number in group]
            joins = runs and self._is_cheap(range(runs[-1].end_line + 1, stretch[0]))
            runs.append(Span(self.path, runs.pop().start_line if joins else stretch[0], stretch[-1]))
        return runs

    def render(self) -> Iterator[tuple[Span, str]]:
        for run, header in self._headed(self.runs(())):
            body = (numbered(number, self.lines[number - 1]) for number in range(run.start_line, run.end_line + 1))
            yield run, "\n".join([header, *body]) + "\n\n"

    def _is_cheap(self, gap: range) -> bool:
        if all(number in self.ranks for number in gap):
            return True
        return len(gap) < HEADER_TOKENS and sum(map(self.cost, gap)) <= HEADER_TOKENS

    def _run_cost(self, run: Span, header: str) -> int:
        if (run, header) not in self._run_costs:
            edges = count_tokens(f"{header}\n{numbered(run.end_line, self.lines[run.end_line - 1])}\n\n")
            self._run_costs[run, header] = edges + sum(map(self.cost, range(run.start_line, run.end_line)))
        return self._run_costs[run, header]

    def _headed(self, runs: Iterable[Span]) -> Iterator[tuple[Span, str]]:
        """A header names the definition that holds its lines, unless the one before did."""
        previous: Symbol | None = None
        for run in runs:
            if run not in self._holders:
                self._holders[run] = innermost(self._symbols, run.start_line, run.end_line)
            holder = self._holders[run]
            yield run, citation(run) + (_label(run, holder) if holder and holder is not previous else "")
            previous = holder


def _label(run: Span, holder: Symbol) -> str:
    name = " ".join(holder.qualified_name[:100].split())
    if run.start_line <= holder.start_line and run.end_line == holder.end_line:
        return f" {name}"
    return f" in {name} ({holder.start_line}-{holder.end_line})"


def innermost(symbols: Iterable[Symbol], start_line: int, end_line: int) -> Symbol | None:
    """The smallest definition that holds these lines. A module is none: its path says as much."""
    around = (symbol for symbol in symbols if symbol.lead_line <= start_line and end_line <= symbol.end_line)
    holders = (symbol for symbol in around if symbol.kind != "module")
    return min(holders, key=lambda symbol: symbol.end_line - symbol.lead_line, default=None)
