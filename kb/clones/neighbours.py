"""The functions most like a given one: by shape for copies, by vectors for the same purpose."""

from __future__ import annotations

import logging
from collections.abc import Iterator

from ..errors import CodekenError, InputError
from ..outline import FUNCTION_KINDS, Symbol
from ..records import Hit
from ..store.contents import Contents
from ..store.vectors import Vectors
from .fingerprints import fingerprints, likeness

LEAST_SHAPE = 0.5
LEAST_COSINE = 0.5
PURPOSE_WEIGHT = 0.6
"""Keeps a function that only sounds alike below a copy."""
NEAREST_FETCHED = 100

log = logging.getLogger(__name__)


def similar(snapshot: Contents, vectors: Vectors, path: str, line: int, k: int = 10) -> list[Hit]:
    """The `k` functions most like the one at a line, the closest first."""
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    symbol = _function_at(snapshot, path, line)
    scores = dict(_same_purpose(snapshot, vectors, symbol, k))
    for other, score in _same_shape(snapshot, symbol):
        scores[other] = max(score, scores.get(other, 0))
    others = [other for other in scores if not _overlaps(symbol, other)]
    others.sort(key=lambda other: (-scores[other], other.path, other.start_line))
    return [
        Hit(
            other.path,
            other.start_line,
            other.end_line,
            scores[other],
            snapshot.excerpt(other.path, other.start_line, other.end_line),
        )
        for other in others[:k]
    ]


def _function_at(snapshot: Contents, path: str, line: int) -> Symbol:
    functions = [symbol for symbol in snapshot.outline(path).symbols if symbol.kind in FUNCTION_KINDS]
    if not functions:
        raise InputError(f"{path} defines no function")
    holders = [symbol for symbol in functions if symbol.lead_line <= line <= symbol.end_line]
    if not holders:
        nearest = min(functions, key=lambda symbol: min(abs(symbol.start_line - line), abs(symbol.end_line - line)))
        raise InputError(f"{path}:{line} is in no function; the nearest is {nearest.name} at line {nearest.start_line}")
    return min(holders, key=lambda symbol: symbol.length)


def _same_shape(snapshot: Contents, symbol: Symbol) -> Iterator[tuple[Symbol, float]]:
    functions = fingerprints(snapshot)
    own = next((function for function in functions if function.symbol == symbol), None)
    if own is None:
        return
    for other in functions:
        shorter, longer = sorted((len(own.shape), len(other.shape)))
        if 2 * shorter >= LEAST_SHAPE * (shorter + longer) and (found := likeness(own, other)).shape >= LEAST_SHAPE:
            yield other.symbol, found.score


def _same_purpose(snapshot: Contents, vectors: Vectors, symbol: Symbol, k: int) -> list[tuple[Symbol, float]]:
    try:
        vector = vectors.at(symbol.path, symbol.start_line)
        if vector is None:
            log.warning("%s has no vector yet, so only copies are found; `codeken index` adds it", symbol.name)
            return []
        nearest = vectors.nearest(vector, NEAREST_FETCHED + k)
    except CodekenError as error:
        log.warning("only copies are found: %s", error)
        return []
    by_end = {(function.symbol.path, function.symbol.end_line): function.symbol for function in fingerprints(snapshot)}
    return [
        (other, round(PURPOSE_WEIGHT * neighbour.similarity, 4))
        for neighbour in reversed(nearest)
        if neighbour.similarity >= LEAST_COSINE
        and (other := by_end.get((neighbour.path, neighbour.end_line)))
        and other.lead_line <= neighbour.start_line <= other.start_line
    ]


def _overlaps(one: Symbol, other: Symbol) -> bool:
    return one.path == other.path and one.start_line <= other.end_line and other.start_line <= one.end_line
