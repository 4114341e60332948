"""Splits a file into units that together cover every non-blank line, each line once."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ....kb.records import text_hash
from ....tools.tokens import clip, count_tokens
from ..blueprint.names import Definition
from ..sources.source import Source
from ..targets.target import indentation

LONG_VARIABLE_LINES = 8

Kind = Literal["definition", "code", "docs", "data", "filler"]


@dataclass(frozen=True)
class Unit:
    number: int
    name: str
    kind: Kind
    """Only definitions and code need a model. Filler has no meaning outside the source language."""
    start_line: int
    end_line: int
    text: str
    tokens: int
    owner: str
    """The target class whose source surrounds it."""
    definitions: tuple[Definition, ...]
    key: str
    """Stays the same while its text and names do, wherever it moves in the file."""

    @property
    def needs_model(self) -> bool:
        return self.kind in ("definition", "code")


@dataclass(frozen=True)
class Part:
    """A stretch of a unit that is too large for one request."""

    start_line: int
    end_line: int
    text: str


def split_file(
    lines: Sequence[str],
    language: Source,
    definitions: Sequence[Definition],
    limit: int,
    statement_starts: Callable[[], Collection[int]],
) -> tuple[Unit, ...]:
    """Top-level code over `limit` tokens is cut at `statement_starts`, which is asked only then."""
    units: list[Unit] = []
    seen = Counter[str]()
    firsts = [definition.symbol.start_line for definition in definitions]
    classes = [definition for definition in definitions if definition.kind == "class"]
    for kind, first, last in _stretches(lines, language, definitions):
        spans = _within_limit(lines, first, last, limit, statement_starts) if kind == "code" else [(first, last)]
        for start, end in filter(None, (_trimmed(lines, *span) for span in spans)):
            text = "\n".join(lines[start - 1 : end])
            held = tuple(definitions[bisect_right(firsts, start - 1) : bisect_right(firsts, end)])
            around = [c.target for c in classes if c.symbol.lead_line <= end and start <= c.symbol.end_line]
            owner = held[0].owner if held and held[0].kind == "function" and held[0].owner else "".join(around[-1:])
            identity = text_hash(repr((text, owner, [d.full_target for d in held])))
            seen[identity] += 1
            real = "definition" if held else _plain_kind(text, language) if kind in ("code", "definition") else kind
            name = held[0].name if held else f"({'code' if real == 'filler' else real})"
            key = f"{identity}-{seen[identity]}"
            units.append(Unit(len(units) + 1, name, real, start, end, text, count_tokens(text), owner, held, key))
    return tuple(units)


def _stretches(
    lines: Sequence[str], language: Source, definitions: Sequence[Definition]
) -> Iterator[tuple[Kind, int, int]]:
    regions = language.regions(lines)
    region_ends = [region.end_line for region in regions]

    def lead(definition: Definition) -> int:
        earlier = region_ends[: bisect_right(region_ends, definition.symbol.start_line - 1)]
        return max(definition.symbol.lead_line, earlier[-1] + 1 if earlier else 1)

    marked: list[tuple[int, int, Kind]] = [(region.start_line, region.end_line, region.kind) for region in regions]
    for definition in definitions:
        start, end = definition.symbol.start_line, definition.symbol.end_line
        is_long = definition.kind != "class" and end - start >= LONG_VARIABLE_LINES
        if (is_long or definition.kind in ("function", "type")) and not definition.nested:
            marked.append((lead(definition), end, "definition"))
    merged: list[tuple[int, int, Kind]] = []
    for start, end, kind in sorted(marked):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))

    classes = [definition for definition in definitions if definition.kind == "class"]
    cuts = sorted({line for found in classes for line in (lead(found), found.symbol.end_line + 1)})
    position = 1
    merged.append((len(lines) + 1, len(lines), "code"))
    for start, end, kind in merged:
        for first, following in pairwise([position, *(cut for cut in cuts if position < cut < start), start]):
            yield "code", first, following - 1
        yield kind, start, end
        position = end + 1


def _within_limit(
    lines: Sequence[str], first: int, last: int, limit: int, statement_starts: Callable[[], Collection[int]]
) -> list[tuple[int, int]]:
    if count_tokens("\n".join(lines[first - 1 : last])) <= limit:
        return [(first, last)]
    spans, size = [(first, first - 1)], 0
    for start, following in pairwise([first, *sorted(n for n in statement_starts() if first < n <= last), last + 1]):
        tokens = count_tokens("\n".join(lines[start - 1 : following - 1])) + 1
        if size and size + tokens > limit:
            spans.append((start, start))
            size = 0
        spans[-1] = (spans[-1][0], following - 1)
        size += tokens
    return spans


def _trimmed(lines: Sequence[str], start: int, end: int) -> tuple[int, int] | None:
    while start <= end and not lines[start - 1].strip():
        start += 1
    while start <= end and not lines[end - 1].strip():
        end -= 1
    return (start, end) if start <= end else None


def _plain_kind(text: str, language: Source) -> Kind:
    return "docs" if language.is_comment(text) else "filler" if language.is_filler(text) else "code"


def split_unit(whole: Unit | Part, limit: int) -> list[Part]:
    """Parts of at most `limit` tokens, each ending where the code is least deeply nested."""
    rows: list[tuple[int, str, int]] = []
    for number, line in enumerate(whole.text.split("\n"), whole.start_line):
        line += "\n"
        while line:
            piece = line if 4 * len(line) < limit else clip(line, limit) or line[0]
            rows.append((number, piece, count_tokens(piece)))
            line = line[len(piece) :]
    parts: list[Part] = []
    start = 0
    while start < len(rows):
        end, size = start + 1, rows[start][2]
        while end < len(rows) and size + rows[end][2] <= limit:
            size += rows[end][2]
            end += 1
        if end < len(rows):
            end = min(range(end, (start + end) // 2, -1), key=lambda cut: _depth(rows[cut - 1][1], rows[cut][1]))
        text = "".join(row[1] for row in rows[start:end]).removesuffix("\n")
        parts.append(Part(rows[start][0], rows[end - 1][0], text))
        start = end
    return parts


def _depth(before: str, line: str) -> tuple[bool, bool, int]:
    """How bad a place the start of `line` is for a cut."""
    continues = not line.strip() or bool(re.match(r"\s*(?:[)\]}]|(?:else|elsif|elif|except|catch|finally)\b)", line))
    return continues, before.rstrip()[-1:] not in ";},", indentation(line)
