"""What the lexical index and the vectors say about a query, before any of it is weighed."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Protocol

from .lexical.documents import Level, Project, file_of, folded
from .lexical.index import LexicalIndex, Scores
from .lexical.terms import qualifiers, terms
from .query import MAX_TERMS, Query, is_surely_code

Signals = dict[str, Scores]
"""For each named signal, its value for the files or passages that have it."""

MAX_COMPLETIONS = 8
MAX_VERBATIM = 8
MAX_VERBATIM_CHARS = 50_000

# The index adds up the values of the terms that match, so each sum tells which ones did.
_VALUE, _FUNCTION, _TYPE, _EXACT, _QUALIFIED = 1, 2, 4, 8, 16
_DEFINITION_SIGNALS = {
    "defines_value": _VALUE,
    "defines_function": _FUNCTION,
    "defines_type": _TYPE,
    "defines_exactly": _EXACT,
    "defines_qualified": _QUALIFIED,
}


class Neighbour(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def start_line(self) -> int: ...
    @property
    def end_line(self) -> int: ...
    @property
    def similarity(self) -> float: ...


class Matches:
    """Every signal lies between 0 and 1, and BM25 is scaled so that a query's best match has 1."""

    def __init__(
        self, project: Project, index: LexicalIndex, query: Query, within: Collection[str] | None, depth: int
    ) -> None:
        self.project, self.index, self.query, self.depth = project, index, query, depth
        self.files: Signals = {}
        self.passages: Signals = {}
        self.has_words = False
        self.terms = query.terms + query.compounds
        self._within = None if within is None else set(within)
        self._only = None if within is None else index.only([index.file_ids[path] for path in within])

    def add_words(self) -> None:
        self.has_words = True
        if self.query.is_name and self.query.terms and not self.index.frequency(self.query.terms[-1]):
            self.terms += tuple(self.index.completions(self.query.terms[-1], MAX_COMPLETIONS))  # a name typed in part
        for field in ("text", "path", "names"):
            self.files[field] = self._bm25("files", field, self.depth)
        self.passages["text"] = self._bm25("passages", "text", 2 * self.depth)
        self.passages["name"] = self._bm25("passages", "name", self.depth)
        self.passages["coverage"] = self._coverage()
        self.passages |= self._definitions(self.depth)
        self.passages["verbatim"] = self._verbatim()
        if self.query.asked_paths:
            self.passages["text_of_kind"] = self._among_asked_files()

    def add_neighbours(self, neighbours: Sequence[Neighbour], trust: float) -> None:
        """Similarities are spread between the farthest and the nearest, so that the weights suit any embedder."""
        floor = min(neighbour.similarity for neighbour in neighbours) - 1e-3
        spread = max(neighbour.similarity for neighbour in neighbours) - floor
        files, passages = self.files.setdefault("vector", {}), self.passages.setdefault("vector", {})
        for neighbour in neighbours:
            file, value = self.index.file_ids[neighbour.path], trust * (neighbour.similarity - floor) / spread
            passage = self.index.passage_at(file, neighbour.start_line)
            if passage is None:
                continue
            if neighbour.start_line == 1 and neighbour.end_line >= self.project.files[neighbour.path].lines:
                files[file] = max(files.get(file, 0), value)
            else:
                passages[passage] = max(passages.get(passage, 0), value)

    def passage_at(self, path: str, line: int) -> int | None:
        """None outside the files that are searched."""
        is_searched = self._within is None or path in self._within
        return self.index.passage_at(self.index.file_ids[path], line) if is_searched else None

    def _bm25(self, level: Level, field: str, limit: int) -> Scores:
        return _scaled(self.index.bm25(level, field, self.terms, limit, self._only))

    def _among_asked_files(self) -> Scores:
        """A copybook or a page has few words, so it would seldom be a candidate beside the code that uses it."""
        pattern = re.compile(self.query.asked_paths, re.IGNORECASE)
        paths = filter(pattern.search, self.project.files if self._within is None else self._within)
        only = self.index.only([self.index.file_ids[path] for path in paths])
        return _scaled(self.index.bm25("passages", "text", self.terms, self.depth // 4, only))

    def _coverage(self) -> Scores:
        """The share of the query that a passage holds, with rare terms counting for more."""
        files = len(self.project.files) + 1
        counts = {term: self.index.frequency(term) for term in self.query.terms}
        rarities = {term: math.log(files / count) for term, count in counts.items() if count}
        total = sum(rarities.values())
        shares = {term: rarity / total for term, rarity in rarities.items()}
        return self.index.sums("text", shares, self.depth, self._only)

    def _verbatim(self) -> Scores:
        """People paste error messages, and then word order and stop words matter after all."""
        phrase = self.query.phrase
        if not phrase:
            return {}
        needed = sorted(set(phrase.split()))[:MAX_TERMS]
        if self.query.text.isascii() and self.query.text.isidentifier():  # its whole form is a term, so that is proof
            return dict.fromkeys(self.index.holding_all(needed, self.depth, self._only), 1)
        found: Scores = {}
        for passage in self.index.holding_all(needed, MAX_VERBATIM, self._only):
            place = self.index.place(passage)
            lines = self.project.lines(self.index.path(place.file))[place.start_line - 1 : place.end_line]
            if phrase in terms(" ".join(lines)[:MAX_VERBATIM_CHARS]):
                found[passage] = 1
        return found

    def _definitions(self, limit: int) -> Signals:
        signals: Signals = defaultdict(dict)
        for identifier in self.query.identifiers:
            parts = qualifiers(identifier)
            name = folded(parts[-1])
            values = {f"v{name}": _VALUE, f"f{name}": _FUNCTION, f"t{name}": _TYPE, f"e{parts[-1]}": _EXACT}
            if len(parts) > 1:
                values[f"q{folded('.'.join(parts[-2:]))}"] = _QUALIFIED
            found = self.index.sums("defines", values, limit, self._only)
            # In a question, a name that many files define says little about any of them.
            rarity = max(len({file_of(passage) for passage in found}), 1) ** -0.5
            rarity = 1 if self.query.is_name else rarity if is_surely_code(identifier) else rarity / 3
            for passage, matched in found.items():
                for signal, bit in _DEFINITION_SIGNALS.items():
                    if int(matched) & bit:
                        value = 1 if bit == _QUALIFIED else rarity
                        signals[signal][passage] = max(signals[signal].get(passage, 0), value)
        return signals


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}
