"""One record for each function: its shape, which renaming leaves unchanged, and its words.

The shape is the set of runs of `RUN` tokens. A run keeps each token's kind and which of its names are the same name,
but no spelling.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from ..outline import FUNCTION_KINDS, Symbol
from ..scan.syntax import unpack_tree
from ..store.codec import read_cache, write_cache
from ..store.contents import Contents
from .leaves import Hashes, Leaves, Mask, read_leaves

RUN = 6
SHORT_BODY_TOKENS, SHORT_BODY_LINES, ONE_LINE_BODY_TOKENS = 15, 3, 30
"""Below these a body is an accessor or a plain delegation, and looks like a thousand others."""
WORDS_WEIGHT = 0.1
"""A copy with every name changed scores `1 - WORDS_WEIGHT`."""

_CACHE_FILE = "fingerprints-1"
"""Raise the number when the same function would get another fingerprint."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    symbol: Symbol
    shape: Hashes
    words: Hashes
    """Its names and literals."""
    text: int
    """A hash of its tokens, without comments and layout."""

    def holds(self, other: Fingerprint) -> bool:
        outer, inner = self.symbol, other.symbol
        return outer.path == inner.path and outer.start_line <= inner.start_line and inner.end_line <= outer.end_line


@dataclass(frozen=True, slots=True)
class Likeness:
    shape: float
    words: float
    exact: bool
    size: int
    """The runs of the shorter one."""

    @property
    def score(self) -> float:
        return 1.0 if self.exact else round(min(self.shape * (1 - WORDS_WEIGHT * (1 - self.words)), 0.99), 4)


def likeness(one: Fingerprint, other: Fingerprint) -> Likeness:
    size = min(len(one.shape), len(other.shape))
    return Likeness(_dice(one.shape, other.shape), _dice(one.words, other.words), one.text == other.text, size)


_known: WeakKeyDictionary[Contents, list[Fingerprint]] = WeakKeyDictionary()


def fingerprints(snapshot: Contents) -> list[Fingerprint]:
    """Of every function that is not trivial, in the order of the files. Only changed files are read."""
    if snapshot not in _known:
        file = snapshot.cache_directory / _CACHE_FILE
        cached = _read_cache(file)
        by_scan = {
            key: cached[key] if key in cached else _of_file(snapshot, path) for path, key in snapshot.scan_keys.items()
        }
        if by_scan.keys() != cached.keys():
            _write_cache(file, by_scan)
        _known[snapshot] = list(chain.from_iterable(by_scan.values()))
    return _known[snapshot]


def _read_cache(file: Path) -> dict[str, list[Fingerprint]]:
    stored = read_cache(file, dict[str, list[tuple[Symbol, bytes, bytes, int]]]) or {}
    return {
        key: [
            Fingerprint(symbol, np.frombuffer(shape, np.uint64), np.frombuffer(words, np.uint64), text)
            for symbol, shape, words, text in functions
        ]
        for key, functions in stored.items()
    }


def _write_cache(file: Path, by_scan: dict[str, list[Fingerprint]]) -> None:
    stored = {
        key: [(each.symbol, each.shape.data, each.words.data, each.text) for each in functions]
        for key, functions in by_scan.items()
    }
    write_cache(file, stored)


def _of_file(snapshot: Contents, path: str) -> list[Fingerprint]:
    functions = [symbol for symbol in snapshot.definitions(path).symbols if symbol.kind in FUNCTION_KINDS]
    tree = snapshot.tree(path) if functions else None
    if tree is None:
        return []
    leaves = read_leaves(unpack_tree(tree), snapshot.text(path).encode())
    shaping = np.flatnonzero(~leaves.is_layout)
    # In `self.size = size` the two may be renamed apart, so a member's name never equals a variable's.
    names = leaves.texts * np.uint64(2) + leaves.is_member
    runs = _runs(leaves.kinds[shaping], names[shaping], leaves.is_word[shaping])

    by_lines = {(symbol.start_line, -symbol.end_line): symbol for symbol in reversed(functions)}
    found: list[Fingerprint] = []
    for _, symbol in sorted(by_lines.items()):
        first, end = np.searchsorted(leaves.lines, [symbol.start_line, symbol.end_line + 1]).tolist()
        low, high = np.searchsorted(shaping, [first, end]).tolist()
        if high - low >= RUN and not _is_trivial(leaves, first, end):
            texts = leaves.texts[first:end]
            words = np.unique(texts[leaves.is_word[first:end]])
            found.append(Fingerprint(symbol, _as_set(runs[low : high - RUN + 1]), words, crc32(texts.tobytes())))
    return found


def _is_trivial(leaves: Leaves, first: int, end: int) -> bool:
    low, high = np.searchsorted(leaves.body_starts, [first, end]).tolist()
    if low == high:
        return True
    body = int(leaves.body_starts[low + np.argmax(leaves.body_ends[low:high])])
    lines = set(leaves.lines[body:end][leaves.is_word[body:end]].tolist())
    return end - body < (SHORT_BODY_TOKENS if len(lines) >= SHORT_BODY_LINES else ONE_LINE_BODY_TOKENS)


def _runs(kinds: Hashes, names: Hashes, is_word: Mask) -> Hashes:
    """A hash of the run that starts at each token."""
    count = max(len(kinds) - RUN + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for place in range(RUN):
        here = slice(place, place + count)
        repeats = np.zeros(count, np.uint64)
        for earlier in range(place):
            repeats[is_word[here] & (names[earlier : earlier + count] == names[here])] = earlier + 1
        hashes = (hashes + kinds[here] * np.uint64(RUN) + repeats + np.uint64(1)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _as_set(runs: Hashes) -> Hashes:
    """A run's second occurrence counts as a new member, so that length matters."""
    runs = np.sort(runs)
    occurrence = np.arange(len(runs)) - np.searchsorted(runs, runs)
    return np.sort(runs + occurrence.astype(np.uint64) * _MIXER)


def _dice(one: Hashes, other: Hashes) -> float:
    total = len(one) + len(other)
    return 2 * len(np.intersect1d(one, other, assume_unique=True)) / total if total else 1.0
