"""Cuts a file into code chunks: on the bounds of its definitions or sections, else in line windows."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..outline import Outline, Symbol
from ..records import Piece
from ..settings import Limits
from ..text import Lines

Bounds = tuple[int, int]
"""A first and a last line."""

WINDOW_OVERLAP = 16
WHOLE_CLASS_LINES = 60
"""A longer class is cut at its members."""
SMALL_MEMBERS_LINES = 50
"""Neighbours inside a class share a chunk while it stays this short."""

_INK = re.compile(r"\S")
_CLOSER = re.compile(r"(?:[\s});\]]|end\b|1;|#endif\b.*)*+")


@dataclass
class _Block:
    first: int
    last: int
    kind: str
    members: list["_Block"] = field(default_factory=list["_Block"])


def split_text(text: str, size: int) -> list[str]:
    """Parts of at most `size` characters that join into `text`, cut after a line or a space where there is one."""
    parts: list[str] = []
    start = 0
    while len(text) - start > size:
        low, high = start + size // 2, start + size
        end = text.rfind("\n", low, high) + 1 or text.rfind(" ", low, high) + 1 or high
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


class Cutter:
    def __init__(self, text: str, limits: Limits) -> None:
        self._text = text
        self._limits = limits
        self.lines = Lines(text)

    def in_windows(self) -> list[Piece]:
        return self._pieces(self._windows(1, self.lines.count))

    def at_lines(self, starts: Iterable[int]) -> list[Piece]:
        """A chunk from each of these lines to the next: sections of prose, or cells."""
        cuts = sorted({1, *starts, self.lines.count + 1})
        return self._fitted(self._trimmed(first, after - 1) for first, after in pairwise(cuts))

    def at_definitions(self, outline: Outline, headings: Iterable[int] = ()) -> list[Piece]:
        file = _Block(1, self.lines.count, "module")
        holders = [file]
        sizable = (s for s in outline.symbols if s.end_line - s.lead_line > 2 or _has_body(s))
        spans = [(s.lead_line, s.end_line, s.kind) for s in sizable] + [(*block, "class") for block in outline.blocks]
        for first, last, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
            while len(holders) > 1 and first > holders[-1].last:
                holders.pop()
            holders[-1].members.append(_Block(first, min(last, holders[-1].last), kind))
            holders.append(holders[-1].members[-1])
        bounds = self._divide(file)
        if cuts := sorted(headings):
            bounds = [part for whole in bounds for part in self._cut(whole, cuts)]
        return self._fitted(bounds)

    def _cut(self, whole: Bounds, cuts: list[int]) -> Iterator[Bounds]:
        inside = [whole[0], *cuts[bisect_right(cuts, whole[0]) : bisect_right(cuts, whole[1])], whole[1] + 1]
        return (bounds for first, after in pairwise(inside) if (bounds := self._trimmed(first, after - 1)))

    def _divide(self, block: _Block) -> list[Bounds]:
        is_long_class = block.kind == "class" and block.last - block.first >= WHOLE_CLASS_LINES
        if not (block.kind == "module" or is_long_class):
            return [(block.first, block.last)]
        parts: list[Bounds] = []
        done = block.first - 1
        for member in block.members:
            parts += filter(None, [self._trimmed(done + 1, member.first - 1)])
            parts += self._divide(member)
            done = member.last
        if rest := self._trimmed(done + 1, block.last):
            if (
                parts
                and _CLOSER.fullmatch(self._text[self.lines.span(*rest)])
                and rest[1] - parts[-1][0] < self._window
            ):
                rest = (parts.pop()[0], rest[1])
            parts.append(rest)
        return _merged(parts, min(SMALL_MEMBERS_LINES, self._window)) if is_long_class else parts

    @property
    def _window(self) -> int:
        return self._limits.window_lines

    def _trimmed(self, first: int, last: int) -> Bounds | None:
        if first > last:
            return None
        span = self.lines.span(first, last)
        part = self._text[span]
        if not (ink := _INK.search(part)):
            return None
        return self.lines.number_at(span.start + ink.start()), self.lines.number_at(span.start + len(part.rstrip()) - 1)

    def _windows(self, first: int, last: int) -> Iterator[Bounds]:
        step = self._window - min(WINDOW_OVERLAP, self._window // 2)
        while first + self._window <= last:
            yield first, first + self._window - 1
            first += step
        if first <= last:
            yield first, last

    def _fitted(self, bounds: Iterable[Bounds | None]) -> list[Piece]:
        return self._pieces(window for whole in bounds if whole for window in self._windows(*whole))

    def _pieces(self, bounds: Iterable[Bounds]) -> list[Piece]:
        wanted = [(first, last) for first, last in bounds if self._has_ink(first, last)]
        most = self._limits.max_code_chunks
        group = -(-len(wanted) // most) or 1
        while True:  # too many chunks: neighbours grow together until there are few enough
            grown = [
                (wanted[at][0], wanted[min(at + group, len(wanted)) - 1][1]) for at in range(0, len(wanted), group)
            ]
            pieces = [piece for first, last in grown for piece in self._within_size(first, last)]
            if len(pieces) <= most or len(grown) <= 1:
                return pieces
            group *= 2

    def _has_ink(self, first: int, last: int) -> bool:
        span = self.lines.span(first, last)
        return bool(_INK.search(self._text, span.start, span.stop))

    def _within_size(self, first: int, last: int) -> Iterator[Piece]:
        size = self._limits.max_chunk_chars
        while first <= last:
            span = self.lines.span(first, last)
            fits = last if span.stop - span.start <= size else self.lines.number_at(span.start + size + 1) - 1
            fits = max(first, fits)
            for part in split_text(self._text[self.lines.span(first, fits)], size):
                if _INK.search(part) or (part and first == fits and self._has_ink(first, first)):
                    yield Piece("code", part, first, fits)
            first = fits + 1


def _has_body(symbol: Symbol) -> bool:
    return symbol.kind in ("module", "class", "function", "method")


def _merged(parts: list[Bounds], most_lines: int) -> list[Bounds]:
    merged = parts[:1]
    for first, last in parts[1:]:
        if last - merged[-1][0] < most_lines:
            merged[-1] = (merged[-1][0], last)
        else:
            merged.append((first, last))
    return merged
