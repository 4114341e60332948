"""Decides which lines of a passage matter most, for when it cannot be shown whole."""

import math
import re
from collections.abc import Iterator, Sequence

from ...kb.outline import Symbol
from ...kb.records import Span
from ...kb.text import STOP_WORDS, is_unspaced, words

LONGEST_SIGNATURE = 8
BLOCK_LINES = 6
"""Lines are chosen in blocks, so that an excerpt reads as code and not as the output of grep."""
SPREAD = 0.5
"""The share of a block's score that passes to the next one."""
DOC_WEIGHT = 0.2
"""Documentation shares more words with a question than code does, and proves less."""

_DOCSTRING = re.compile(r"""\s*[rRuU]?("{3}|'{3})""")


def signature(lines: Sequence[str], symbol: Symbol) -> Span:
    """From the definition's first line to the one that names it, and on to the end of its parameters."""
    candidates = range(symbol.start_line, min(symbol.end_line, len(lines)) + 1)[:LONGEST_SIGNATURE]
    named, depth = False, 0
    for number in candidates:
        line = lines[number - 1]
        named = named or symbol.name in line
        depth += line.count("(") - line.count(")")
        if named and depth <= 0:
            return Span(symbol.path, symbol.start_line, number)
    return Span(symbol.path, symbol.start_line, symbol.start_line)


def by_importance(lines: Sequence[str], span: Span, symbol: Symbol | None, query: str) -> list[int]:
    """Every line of the span: the signature, the blocks that match the query, their neighbours, then from the top."""
    numbers = range(span.start_line, min(span.end_line, len(lines)) + 1)
    opening = range(symbol.start_line, signature(lines, symbol).end_line + 1) if symbol else range(0)
    docstring = _docstring(lines, opening.stop, numbers.stop) if symbol else range(0)
    doc = {*range(numbers.start, opening.start), *docstring}
    matches = _matches(lines, numbers, query)

    blocks = list(_blocks(lines, [number for number in numbers if number not in opening], doc))
    weights = [DOC_WEIGHT if block[0] in doc else 1.0 for block in blocks]
    own = [weight * sum(matches[number] for number in block) for block, weight in zip(blocks, weights, strict=True)]
    scores = _spread(own)
    order = [*opening, *docstring[:1]]
    for index in sorted(range(len(blocks)), key=lambda index: -(scores[index] + 1e-3) * weights[index]):
        best = max(blocks[index], key=matches.__getitem__)
        order += sorted(blocks[index], key=lambda number: abs(number - best))
    return order


def stems(query: str) -> list[str]:
    """The start of each word, which is enough to find its other forms inside identifiers."""
    found: list[str] = []
    for word in words(query):
        if is_unspaced(word):
            found += (word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        elif len(word) > 1 and word not in STOP_WORDS:
            found.append(word[: max(4, len(word) - 3)])
    return list(dict.fromkeys(found))


def _docstring(lines: Sequence[str], first: int, stop: int) -> range:
    opened = _DOCSTRING.match(lines[first - 1]) if first < stop else None
    if opened is None:
        return range(0)
    closing = (number for number in range(first, stop) if lines[number - 1].count(opened[1]) > (number == first))
    return range(first, next(closing, first) + 1)


def _blocks(lines: Sequence[str], numbers: Sequence[int], doc: set[int]) -> Iterator[list[int]]:
    """Short stretches that end at a blank line where they can, and never mix code with documentation."""
    block: list[int] = []
    for number in numbers:
        is_new_paragraph = 2 * len(block) >= BLOCK_LINES and not lines[number - 2].strip()
        if block and (len(block) >= BLOCK_LINES or is_new_paragraph or (number in doc) != (block[0] in doc)):
            yield block
            block = []
        block.append(number)
    if block:
        yield block


def _matches(lines: Sequence[str], numbers: range, query: str) -> dict[int, float]:
    lowered = {number: lines[number - 1].lower() for number in numbers}
    scores = dict.fromkeys(numbers, 0.0)
    for stem in stems(query):
        found = [number for number, text in lowered.items() if stem in text]
        for number in found:
            scores[number] += math.log(1 + len(numbers) / len(found)) / math.sqrt(len(found))
    return scores


def _spread(scores: Sequence[float]) -> list[float]:
    down, up = list(scores), list(scores)
    for index in range(1, len(scores)):
        down[index] = max(down[index], down[index - 1] * SPREAD)
        up[-index - 1] = max(up[-index - 1], up[-index] * SPREAD)
    return [max(pair) for pair in zip(down, up, strict=True)]
