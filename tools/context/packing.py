"""Spends a token budget on ranked passages.

Small definitions go in whole and large ones as their signature and matching lines. Then come the signatures of what
the best ones call, and whatever is left completes the abridged ones.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...kb.outline import Symbol
from ...kb.records import Span
from ...kb.text import counted
from ..rendered import Context, check_budget, first_that_fits
from ..tokens import clip, count_tokens, fits
from .abridge import by_importance, signature, stems
from .excerpts import HEADER_TOKENS, Excerpts, innermost

if TYPE_CHECKING:
    from ...kb import Snapshot

BEST_SHARE = 0.15
"""Of the budget, for the first passage. The share falls with rank, and what a passage does not need is passed on."""
SHARE_DECAY = 0.7
MOST_SHARE = 0.6
LEAST_ALLOWANCE = 250
"""In tokens, about twenty lines: less than that seldom answers anything."""
STRETCH = 3
"""A passage may take this many times its share if that shows it whole."""
LEAST_LINES = 3
CALLEE_SHARE = 0.05
CALLERS_FOLLOWED = 3
NOTICE_SHARE = 0.25
LONGEST_GLIMPSE = 2_000
"""In characters."""


@dataclass(frozen=True, slots=True)
class Passage:
    span: Span
    query: str = ""
    """What found it, and so which of its lines matter."""
    belief: float = 0.0
    """The search's estimate that this is the answer, from 0 to 1. A likelier passage gets more room."""


def pack(
    snapshot: Snapshot,
    passages: Iterable[Passage],
    budget: int,
    *,
    heading: str = "",
    callees_within: Iterable[str] | None = None,
) -> Context:
    """`passages` come best first. A heading that would take over a third of the budget is dropped."""
    check_budget(budget)
    ranked, copies = _distinct(snapshot, passages)
    heading = heading + "\n\n" if heading and fits(heading + "\n\n", budget // 3) else ""
    room = budget - count_tokens(heading)
    allowed = snapshot.files.keys() if callees_within is None else set(callees_within)

    excerpts = Excerpts(snapshot, room)
    if not all(excerpts.take_whole(passage.span, room, rank) for rank, passage in enumerate(ranked)):
        notice = first_that_fits(_notices([passage.span for passage in ranked]), int(room * NOTICE_SHARE))
        excerpts = Excerpts(snapshot, room - count_tokens(notice))
        _share_out(snapshot, excerpts, ranked, reserve=int(room * CALLEE_SHARE))
    callees = [span for span in _callees(snapshot, ranked[:CALLERS_FOLLOWED], excerpts) if span.path in allowed]
    for span in callees:
        if excerpts.room > HEADER_TOKENS:
            excerpts.take_whole(span, room, len(ranked))
    for rank, passage in enumerate(ranked):
        if excerpts.room > 0 and excerpts.missing(passage.span):
            excerpts.take(passage.span.path, _order(snapshot, passage), excerpts.room, rank)

    left_out = [passage.span for passage in ranked if excerpts.missing(passage.span)]
    room -= excerpts.tokens
    unseen_first = sorted(left_out, key=lambda span: excerpts.shown(span) > 0)
    notice = first_that_fits(_notices(unseen_first) if left_out else _copy_notices(copies), room)
    glimpse = _glimpse(snapshot, ranked, excerpts, room - count_tokens(notice))
    text = heading + excerpts.render() + glimpse + notice
    trimmed = text.rstrip("\n")
    return Context.of(trimmed if fits(trimmed, budget) else text, excerpts.spans(), len(left_out))


def contents(symbols: Iterable[Symbol], budget: int) -> str:
    """Names with their lines: a map of what is too long to show, at a third of the cost of its signatures."""
    listed = [symbol for symbol in symbols if symbol.kind in ("class", "type", "function", "method", "section")]
    entries = [f"{symbol.name} {symbol.start_line}-{symbol.end_line}" for symbol in listed]
    largest_first = sorted(range(len(listed)), key=lambda index: listed[index].start_line - listed[index].end_line)

    def naming(count: int) -> str:
        rest = [f"and {len(entries) - count} more (use semantic_ir)"] if count < len(entries) else []
        return " Contents: " + ", ".join([*(entries[index] for index in sorted(largest_first[:count])), *rest]) + "."

    count = bisect_right(range(1, len(entries) + 1), budget, key=lambda count: count_tokens(naming(count)))
    return naming(count) if count else ""


def _distinct(snapshot: Snapshot, passages: Iterable[Passage]) -> tuple[list[Passage], list[Span]]:
    """The passages without repeats, and the places that hold a copy of one."""
    by_text: dict[str | Span, Passage] = {}
    copies: dict[Span, None] = {}
    for passage in passages:
        span = passage.span
        lines = snapshot.lines(span.path)[span.start_line - 1 : span.end_line]
        # A line or two may mean something else in another place.
        first = by_text.setdefault("\n".join(lines) if len(lines) >= LEAST_LINES else span, passage)
        if first.span != span:
            copies[span] = None
    return list(by_text.values()), list(copies)


def _share_out(snapshot: Snapshot, excerpts: Excerpts, ranked: Sequence[Passage], reserve: int) -> None:
    least = min(LEAST_ALLOWANCE, excerpts.budget // 3)
    for rank, passage in enumerate(ranked):
        room = excerpts.room - (reserve if rank else 0)
        if room < 3 * HEADER_TOKENS:
            return
        portion = max(BEST_SHARE / (rank + 1) ** SHARE_DECAY, min(passage.belief, MOST_SHARE))
        share = max(int(excerpts.budget * portion), least, room // (len(ranked) - rank))
        if not excerpts.take_whole(passage.span, min(int(share * STRETCH), room), rank):
            excerpts.take(passage.span.path, _order(snapshot, passage), min(share, room), rank, least=LEAST_LINES)


def _order(snapshot: Snapshot, passage: Passage) -> list[int]:
    span = passage.span
    return by_importance(snapshot.lines(span.path), span, _definition(snapshot, span), passage.query)


def _definition(snapshot: Snapshot, span: Span) -> Symbol | None:
    return innermost(snapshot.outline(span.path).symbols, span.start_line, span.end_line)


def _callees(snapshot: Snapshot, best: Sequence[Passage], excerpts: Excerpts) -> list[Span]:
    """The signatures of what the shown lines of these passages certainly call."""
    definitions = filter(None, (_definition(snapshot, passage.span) for passage in best))
    calls = (call for symbol in definitions for call in snapshot.graph.calls_from(symbol))
    shown = (call for call in calls if call.certain and excerpts.shown(Span(call.path, call.line, call.line)))
    return [signature(snapshot.lines(callee.path), callee) for callee in dict.fromkeys(call.callee for call in shown)]


def _notices(left_out: Sequence[Span]) -> list[str]:
    """From the most helpful to the shortest."""
    count = counted(len(left_out), "passage")
    return [
        *(
            f"({count} cut or left out, such as {_places(left_out[:named])}: use read_file or raise the budget)"
            for named in (2, 1)
        ),
        f"({count} cut or left out: raise the budget)",
        f"({len(left_out)} omitted)",
    ]


def _copy_notices(copies: Sequence[Span]) -> list[str]:
    if not copies:
        return []
    count = f"{len(copies)} identical, not repeated"
    return [f"({count}: {_places(copies)})", f"({count})"]


def _places(spans: Iterable[Span]) -> str:
    return ", ".join(f"{span.path}:{span.start_line}-{span.end_line}" for span in spans)


def _glimpse(snapshot: Snapshot, ranked: Sequence[Passage], excerpts: Excerpts, room: int) -> str:
    """Part of the best line that is too long to show, as in minified code. It is no source: it is not whole."""
    passage = next((passage for passage in ranked if excerpts.missing(passage.span)), None)
    if passage is None or room < 3 * HEADER_TOKENS:
        return ""
    missing = set(excerpts.missing(passage.span))
    number = next(number for number in _order(snapshot, passage) if number in missing)
    line = snapshot.lines(passage.span.path)[number - 1]
    lowered = line.lower()
    rarest = min((stem for stem in stems(passage.query) if stem in lowered), key=lowered.count, default="")
    start = max(min(lowered.find(rarest), len(line)) - min(room, LONGEST_GLIMPSE) // 2, 0)
    header = f"Part of {passage.span.path}, line {number}, from column {start + 1}:\n"
    part = clip(line[start : start + LONGEST_GLIMPSE], room - count_tokens(header) - 4)
    return first_that_fits([f"{header}{part}\n\n"] if part else [], room)
