"""Decides which lines of a passage matter most, for when it cannot be shown whole."""

import math
from collections.abc import Sequence

from ..kb.outline import Symbol
from ..kb.records import Span
from ..kb.search.words import STOP_WORDS, is_unspaced, words

LONGEST_SIGNATURE = 8
SPREAD = 0.7
"""The share of a matching line's score that passes to the next one, so that excerpts read as code, not as grep."""
DOC_WEIGHT = 0.15
"""Documentation shares more words with a question than code does, and proves less."""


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
    """Every line of the span: the signature, then the lines that match the query with their neighbours."""
    numbers = range(span.start_line, min(span.end_line, len(lines)) + 1)
    texts = [lines[number - 1] for number in numbers]
    scores = _matches(texts, query)
    doc = " ".join(symbol.doc.split()) if symbol else ""
    weights = [
        DOC_WEIGHT if symbol and (number < symbol.start_line or _quotes(doc, text)) else 1.0
        for number, text in zip(numbers, texts, strict=True)
    ]
    scores = _spread([score * weight for score, weight in zip(scores, weights, strict=True)])
    order = sorted(range(len(numbers)), key=lambda index: -(scores[index] + 1e-3) * weights[index])
    opening = range(symbol.start_line, signature(lines, symbol).end_line + 1) if symbol else ()
    return [*opening, *(numbers[index] for index in order)]


def stems(query: str) -> list[str]:
    """The start of each word, which is enough to find its other forms inside identifiers."""
    found: list[str] = []
    for word in words(query):
        if is_unspaced(word):
            found += (word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        elif len(word) > 1 and word not in STOP_WORDS:
            found.append(word[: max(4, len(word) - 3)])
    return list(dict.fromkeys(found))


def _matches(texts: Sequence[str], query: str) -> list[float]:
    lowered = [text.lower() for text in texts]
    scores = [0.0] * len(texts)
    for stem in stems(query):
        found = [index for index, text in enumerate(lowered) if stem in text]
        for index in found:
            scores[index] += len(stem) * math.log(1 + len(texts) / len(found))
    return scores


def _spread(scores: Sequence[float]) -> list[float]:
    down, up = list(scores), list(scores)
    for index in range(1, len(scores)):
        down[index] = max(down[index], down[index - 1] * SPREAD)
        up[-index - 1] = max(up[-index - 1], up[-index] * SPREAD)
    return [max(pair) for pair in zip(down, up, strict=True)]


def _quotes(doc: str, line: str) -> bool:
    text = " ".join(line.strip().strip("\"'").split())
    return len(text) > 12 and text in doc
