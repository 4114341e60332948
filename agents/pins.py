"""A pin is a short digest of some lines. With it they are found again after an edit, or known to have changed.

Pins are made and followed in masked snapshots, so that none is a digest of a secret.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from ..kb import Snapshot
from ..kb.outline import Symbol
from ..kb.records import SECRET_PLACEHOLDER, Span, text_hash

PIN_PATTERN = r"[0-9a-f]{8}(?:[0-9a-f]{4}){5}[01]"
State = Literal["same", "moved", "changed", "gone", "unknown"]

_CONTEXT_LINES = 2
_MOST_CANDIDATES = 200


@dataclass(frozen=True, slots=True)
class Followed:
    state: State
    """`gone` is said of the file, and `unknown` of lines that have no pin."""
    span: Span | None = None
    """Where the lines are now or, if they changed, what stands in their place."""


class _Pin(NamedTuple):
    whole: str
    first: str
    last: str
    before: str
    after: str
    holder: str
    """Of the name of the innermost definition around the lines."""
    unique: str
    """`1` if no other lines of the file began and ended as these do."""


def pin(snapshot: Snapshot, span: Span) -> str:
    """Empty if the snapshot has no such lines."""
    if span.path not in snapshot.files or not 1 <= span.start_line <= span.end_line <= snapshot.files[span.path].lines:
        return ""
    file = _File(snapshot, span.path)
    start, end = span.start_line, span.end_line
    first, last = file.digests[start - 1], file.digests[end - 1]
    unique = len(file.starts(first, last, end - start)) == 1
    around = file.before(start), file.after(end), file.holder(start, end)
    return "".join(_Pin(file.whole(start, end), first, last, *around, str(int(unique))))


def pins(snapshot: Snapshot, spans: Iterable[Span]) -> dict[str, str]:
    """By `place_of` each span that the snapshot has."""
    in_order = sorted(set(spans), key=lambda span: (span.path, span.start_line, span.end_line))
    return {place_of(span): made for span in in_order if (made := pin(snapshot, span))}


def place_of(span: Span) -> str:
    return f"{span.path}:{span.start_line}-{span.end_line}"


def follow(snapshot: Snapshot, span: Span, pinned: str) -> Followed:
    """What became of the lines that were at `span` when they were pinned. A change of indentation is no change."""
    if span.path not in snapshot.files:
        return Followed("gone")
    if not re.fullmatch(PIN_PATTERN, pinned):
        return Followed("unknown", span if span.end_line <= snapshot.files[span.path].lines else None)
    wanted = _Pin(pinned[:8], *(pinned[at : at + 4] for at in range(8, len(pinned), 4)))
    file, extent = _File(snapshot, span.path), span.end_line - span.start_line

    def neighbours(start: int) -> int:
        return (file.before(start) == wanted.before) + (file.after(start + extent) == wanted.after)

    starts = file.starts(wanted.first, wanted.last, extent)
    starts.sort(key=lambda start: (-neighbours(start), abs(start - span.start_line)))
    for start in starts[:_MOST_CANDIDATES]:
        # A common line, such as `return None`, is the same line only among the same neighbours.
        is_alone = wanted.unique == "1" and len(starts) == 1
        is_at_home = neighbours(start) and file.holder(start, start + extent) == wanted.holder
        if (is_alone or is_at_home) and file.whole(start, start + extent) == wanted.whole:
            return Followed("same" if start == span.start_line else "moved", Span(span.path, start, start + extent))
    return Followed("changed", file.successor(wanted, span))


class _File:
    def __init__(self, snapshot: Snapshot, path: str) -> None:
        self._symbols = snapshot.outline(path).symbols
        self._lines, self.digests = _read(tuple(snapshot.lines(path)))

    def starts(self, first: str, last: str, extent: int) -> list[int]:
        ends = zip(self.digests, self.digests[extent:], strict=False)
        return [number for number, pair in enumerate(ends, 1) if pair == (first, last)]

    def whole(self, start: int, end: int) -> str:
        return text_hash("\n".join(self._lines[start - 1 : end]))[:8]

    def before(self, start: int) -> str:
        return self._context(range(start - 2, -1, -1))

    def after(self, end: int) -> str:
        return self._context(range(end, len(self._lines)))

    def holder(self, start: int, end: int) -> str:
        around = (symbol for symbol in self._symbols if symbol.lead_line <= start and end <= symbol.end_line)
        innermost = min(around, key=lambda symbol: symbol.length, default=None)
        return _digest(innermost.qualified_name if innermost else "")

    def successor(self, wanted: _Pin, old: Span) -> Span | None:
        """What lies between the old neighbours, or else the definition that held the lines."""

        def distance(symbol: Symbol) -> int:
            return abs(symbol.start_line - old.start_line)

        holders = (symbol for symbol in self._symbols if _digest(symbol.qualified_name) == wanted.holder)
        holder = min(holders, key=distance, default=None)
        if holder is None and wanted.holder != _digest(""):
            return None
        within = range(holder.lead_line, holder.end_line + 1) if holder else range(1, len(self._lines) + 1)
        written = [line for line in within if line <= len(self._lines) and self._lines[line - 1]]
        starts = [line for line in written if self.before(line) == wanted.before]
        ends = [line for line in written if self.after(line) == wanted.after]
        if len(starts) == len(ends) == 1 and starts <= ends:
            return Span(old.path, starts[0], ends[0])
        return holder and holder.span

    def _context(self, indexes: range) -> str:
        written = filter(None, (self._lines[index] for index in indexes[:50]))
        return _digest("\n".join(islice(written, _CONTEXT_LINES)))


@lru_cache(maxsize=8)
def _read(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """A placeholder may differ between two knowledge bases of one project."""
    plain = [SECRET_PLACEHOLDER.sub("", line).strip() for line in lines]
    return plain, [_digest(line) for line in plain]


def _digest(text: str) -> str:
    return text_hash(text)[:4]
