"""Citations that follow their code when lines are added or removed above it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...kb import Snapshot
from ...kb.outline import Symbol
from ...kb.records import Span, text_hash


@dataclass(frozen=True, slots=True)
class Anchor:
    path: str
    symbol: str
    """The innermost definition that holds the lines, if there is one."""
    offset: int
    """Of the first line, from the start of that definition or of the file."""
    length: int
    first: str
    last: str
    """Digests of the first and last lines."""


def anchor(snapshot: Snapshot, span: Span) -> Anchor:
    holders = [
        symbol
        for symbol in snapshot.symbols(span.path)
        if symbol.lead_line <= span.start_line and span.end_line <= symbol.end_line
    ]
    holder = min(holders, key=lambda symbol: symbol.end_line - symbol.lead_line, default=None)
    lines = snapshot.lines(span.path)
    return Anchor(
        span.path,
        holder.qualified_name if holder else "",
        span.start_line - (holder.start_line if holder else 1),
        span.end_line - span.start_line + 1,
        _digest(lines[span.start_line - 1]),
        _digest(lines[span.end_line - 1]),
    )


def locate(snapshot: Snapshot, anchor: Anchor) -> Span | None:
    """The same lines today; their whole definition if they were rewritten; None if that is gone too."""
    if anchor.path not in snapshot.files:
        return None
    lines = snapshot.lines(anchor.path)
    if not anchor.symbol:
        return _find(anchor, lines, range(1, len(lines) + 1), 1)
    holders = [symbol for symbol in snapshot.symbols(anchor.path) if symbol.qualified_name == anchor.symbol]
    found = [
        (
            abs(span.start_line - holder.start_line - anchor.offset),
            abs(span.end_line - span.start_line + 1 - anchor.length),
            span,
        )
        for holder in holders  # overloads share a name
        if (span := _find(anchor, lines, _extent(holder), holder.start_line))
    ]
    if found:
        return min(found, key=lambda match: match[:2])[2]
    return holders[-1].span if holders else None


def _extent(symbol: Symbol) -> range:
    return range(symbol.lead_line, symbol.end_line + 1)


def _find(anchor: Anchor, lines: Sequence[str], within: range, origin: int) -> Span | None:
    def nearest(digest: str, expected: int, among: range) -> int | None:
        by_distance = sorted(among, key=lambda line: abs(line - expected))
        return next((line for line in by_distance if _digest(lines[line - 1]) == digest), None)

    start = nearest(anchor.first, origin + anchor.offset, within)
    end = start and nearest(anchor.last, start + anchor.length - 1, range(start, within.stop))
    return Span(anchor.path, start, end) if start and end else None


def _digest(line: str) -> str:
    return text_hash(line.strip())[:8]
