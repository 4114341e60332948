"""One record for each function: its shape, which renaming leaves unchanged, and its words.

The shape is the set of runs of `RUN` tokens. A run keeps each token's kind and which of its names are the same name,
but no spelling. It is read from the stored syntax tree, so it needs no knowledge of any one language.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...outline import Symbol
from ...scan.syntax import Columns, unpack_tree

if TYPE_CHECKING:
    from ...snapshot import Snapshot

FUNCTION_KINDS = ("function", "method", "property")
RUN = 6
SHORT_BODY_TOKENS, SHORT_BODY_LINES, ONE_LINE_BODY_TOKENS = 15, 3, 30
"""Below these a body is an accessor or a plain delegation, and looks like a thousand others."""
WORDS_WEIGHT = 0.1
"""A copy with every name changed scores `1 - WORDS_WEIGHT`."""

_MEMBER_FIELDS = ("attribute", "property", "field", "name", "method", "key")
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]
Integers = NDArray[np.int64]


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

    @property
    def score(self) -> float:
        return 1.0 if self.exact else round(min(self.shape * (1 - WORDS_WEIGHT * (1 - self.words)), 0.99), 4)


def likeness(one: Fingerprint, other: Fingerprint) -> Likeness:
    return Likeness(_dice(one.shape, other.shape), _dice(one.words, other.words), one.text == other.text)


_known: WeakKeyDictionary[Snapshot, list[Fingerprint]] = WeakKeyDictionary()


def fingerprints(snapshot: Snapshot) -> list[Fingerprint]:
    """Of every function that is not trivial, in the order of the files."""
    if snapshot not in _known:
        _known[snapshot] = [found for path in snapshot.files for found in _of_file(snapshot, path)]
    return _known[snapshot]


def _of_file(snapshot: Snapshot, path: str) -> list[Fingerprint]:
    functions = [symbol for symbol in snapshot.outline(path).symbols if symbol.kind in FUNCTION_KINDS]
    tree = snapshot.tree(path) if functions else None
    if tree is None:
        return []
    tokens = _Tokens(unpack_tree(tree), snapshot.text(path).encode())
    by_lines = {(symbol.start_line, symbol.end_line): symbol for symbol in reversed(functions)}
    return [found for lines in sorted(by_lines) if (found := tokens.fingerprint(by_lines[lines]))]


class _Tokens:
    """The leaves of a tree, without comments and docstrings, as columns."""

    def __init__(self, columns: Columns, source: bytes) -> None:
        kinds, fields, depths = np.array(columns.type), np.array(columns.field), np.array(columns.depth)
        starts: Integers = np.cumsum(columns.start_delta)
        ends: Integers = starts + columns.length
        is_leaf = np.append(depths[1:] <= depths[:-1], True) & (ends > starts)
        leaves = np.flatnonzero(is_leaf & ~_commentary(columns, kinds, starts, ends))
        line_ends = np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n"))
        self._lines: Integers = np.searchsorted(line_ends, starts[leaves]) + 1

        present, kind_of = np.unique(kinds[leaves], return_inverse=True)
        types = [columns.types[kind] for kind in present.tolist()]
        self._kinds: Hashes = np.array([crc32(name.encode()) for name, _ in types], np.uint64)[kind_of]
        self._named: NDArray[np.bool_] = np.array([named for _, named in types], np.bool_)[kind_of]
        spans = zip(starts[leaves].tolist(), ends[leaves].tolist(), strict=True)
        self._texts: Hashes = np.array([crc32(source[start:end]) for start, end in spans], np.uint64)

        # In `self.size = size` the two may be renamed apart, so a member's name never equals a variable's.
        members = np.isin(fields[leaves], _fields(columns, _MEMBER_FIELDS))
        self._runs = _runs(self._kinds, self._texts * np.uint64(2) + members, self._named)
        bodies = np.flatnonzero(np.isin(fields, _fields(columns, ("body",))))
        self._body_starts: Integers = np.searchsorted(starts[leaves], starts[bodies])
        self._body_ends: Integers = np.searchsorted(starts[leaves], ends[bodies])

    def fingerprint(self, symbol: Symbol) -> Fingerprint | None:
        first, end = np.searchsorted(self._lines, [symbol.start_line, symbol.end_line + 1]).tolist()
        if self._is_trivial(first, end):
            return None
        runs = np.sort(self._runs[first : end - RUN + 1])
        # The second time that a run occurs counts as a new member, so that length matters.
        repeats = np.arange(len(runs)) - np.searchsorted(runs, runs)
        texts = self._texts[first:end]
        words = np.unique(texts[self._named[first:end]])
        return Fingerprint(symbol, np.sort(runs + repeats.astype(np.uint64) * _MIXER), words, crc32(texts.tobytes()))

    def _is_trivial(self, first: int, end: int) -> bool:
        low, high = np.searchsorted(self._body_starts, [first, end]).tolist()
        if low < high:
            first = int(self._body_starts[low + np.argmax(self._body_ends[low:high])])
        if end - first < SHORT_BODY_TOKENS:
            return True
        lines = set(self._lines[first:end][self._named[first:end]].tolist())
        return len(lines) < SHORT_BODY_LINES and end - first < ONE_LINE_BODY_TOKENS


def _commentary(columns: Columns, kinds: Integers, starts: Integers, ends: Integers) -> NDArray[np.bool_]:
    """Marks the nodes inside comments, and inside strings that stand as a statement."""
    names = {kind: name for kind, (name, _) in columns.types.items()}
    comments = np.isin(kinds, [kind for kind, name in names.items() if "comment" in name or name == "pod"])
    statements = np.isin(kinds, [kind for kind, name in names.items() if name == "expression_statement"])
    strings = np.isin(kinds, [kind for kind, name in names.items() if name == "string"])
    docstrings = np.append(statements[:-1] & strings[1:] & (ends[:-1] == ends[1:]), False)
    return starts < np.maximum.accumulate(np.where(comments | docstrings, ends, 0))


def _fields(columns: Columns, names: tuple[str, ...]) -> list[int]:
    return [field for field, name in columns.fields.items() if name in names]


def _runs(kinds: Hashes, names: Hashes, named: NDArray[np.bool_]) -> Hashes:
    """A hash of the run that starts at each token."""
    count = max(len(kinds) - RUN + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for place in range(RUN):
        here = slice(place, place + count)
        repeats = np.zeros(count, np.uint64)
        for earlier in range(place):
            repeats[named[here] & (names[earlier : earlier + count] == names[here])] = earlier + 1
        hashes = (hashes + kinds[here] * np.uint64(RUN) + repeats) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _dice(one: Hashes, other: Hashes) -> float:
    total = len(one) + len(other)
    return 2 * len(np.intersect1d(one, other, assume_unique=True)) / total if total else 1.0
