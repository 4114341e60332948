"""Answers a query: finds what matches, ranks the files, then ranks the passages within them."""

from __future__ import annotations

import json
import logging
import math
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, get_args

from ..errors import CodekenError, InputError, add_notice
from ..records import Hit, SearchMode
from ..text import MAX_IDENTIFIER_CHARS, split, tokens
from .embeddings.protocols import Vectors
from .facts import add_facts
from .lexical.cache import open_index
from .lexical.documents import Level, Project, file_of
from .lexical.index import LexicalIndex, Scores
from .lexical.terms import stem, terms
from .matches import Matches, Neighbour
from .query import parse_query
from .signals import file_signals, passage_signals, weigh

if TYPE_CHECKING:
    from ..facts.application import Application

log = logging.getLogger(__name__)

Profile = Literal["name", "lexical", "hybrid", "vector"]
Weights = dict[Level, dict[Profile, dict[str, float]]]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
DEPTH = 80
MAX_FILES = 10_000
NEIGHBOURS = 200
MAX_NEIGHBOURS = 1_000
MAX_EXACT_FILES = 300


class VectorIndex(Protocol):
    def count(self) -> int: ...
    def backlog(self) -> int: ...
    def embed_query(self, text: str) -> Vectors: ...
    def nearest(self, vector: Vectors, k: int) -> Sequence[Neighbour]: ...
    def exact(self, vector: Vectors, paths: list[str]) -> Sequence[Neighbour]: ...


class Searchable(Project, Protocol):
    @property
    def vectors(self) -> VectorIndex: ...
    @property
    def application(self) -> Application: ...
    def excerpt(self, path: str, start: int, end: int, /) -> str: ...


@cache
def fitted_weights() -> Weights:
    return json.loads(WEIGHTS_FILE.read_bytes())


class Searcher:
    """A hit's score is its softmax probability among the candidates, so it compares within one answer only."""

    def __init__(self, snapshot: Searchable, weights: Weights | None = None, quoted: Searchable | None = None) -> None:
        """The text of a hit is read from `quoted`, if it is given."""
        self._quoted = quoted or snapshot
        self._snapshot, self._weights = snapshot, weights or fitted_weights()
        self._index: LexicalIndex | None = None
        self._opening = threading.Lock()
        self._notices: set[str] = set()

    def prepare(self) -> LexicalIndex:
        with self._opening:
            self._index = self._index or open_index(self._snapshot)
            return self._index

    @staticmethod
    def terms_matched(query: str, lines: Sequence[str]) -> list[set[str]]:
        """For each line, the terms of the query that it holds."""
        wanted = set(parse_query(query).terms)
        return [wanted.intersection(terms(line).split()) for line in lines]

    def files_with(self, word: str) -> list[str]:
        """At least the files that hold this name whole. One with punctuation is sought by its longest word."""
        word = max(tokens(word), key=len, default="")
        parts = split(word) if word.isascii() and len(word) <= MAX_IDENTIFIER_CHARS else []
        if not parts:
            return list(self._snapshot.files)
        index = self.prepare()
        return sorted({index.path(file_of(passage)) for passage in index.every_holding(stem("".join(parts)))})

    def search(self, query: str, k: int = 10, within: Collection[str] | None = None, mode: str = "auto") -> list[Hit]:
        """Each file's best passage before any file's second."""
        matches, profile = self.gather(query, k, within, mode)
        files = weigh(file_signals(matches), self._weights["files"][profile])
        by_file = dict(islice(_softmax(files).items(), k))
        ranked = self._rank_passages(matches, profile, {file: files[file] for file in by_file})
        best = {file_of(passage): passage for passage in reversed(ranked)}
        firsts = {best[file] if file in best else _any_passage(matches, file): score for file, score in by_file.items()}
        ceiling = min(by_file.values(), default=0)
        others = ((passage, score * ceiling) for passage, score in ranked.items() if passage not in firsts)
        return list(islice(self._hits(matches.index, chain(firsts.items(), others), whole=False), k))

    def passages(self, query: str, k: int = 10, within: Collection[str] | None = None, mode: str = "auto") -> list[Hit]:
        """Whole functions, heads of classes and the lines between, best first, however many come from one file."""
        matches, profile = self.gather(query, k, within, mode)
        files = weigh(file_signals(matches), self._weights["files"][profile])
        ranked = self._rank_passages(matches, profile, files)
        matched = {file_of(passage) for passage in ranked}
        floor = min(ranked.values(), default=1)
        by_path = (
            (_any_passage(matches, file), score * floor)
            for file, score in _softmax(files).items()
            if file not in matched
        )
        return list(islice(self._hits(matches.index, chain(ranked.items(), by_path), whole=True), k))

    def gather(self, text: str, k: int, within: Collection[str] | None, mode: str) -> tuple[Matches, Profile]:
        """What matches a query, and which set of weights suits it."""
        if mode not in get_args(SearchMode):
            raise InputError(f"no such mode as {mode}; use auto, lexical or vector")
        if not 1 <= k <= sys.maxsize:
            raise InputError(f"{k} is not a number of results; ask for at least one")
        query, index = parse_query(text), self.prepare()
        if within is not None:
            within = [path for path in within if path in self._snapshot.files]
            within = None if len(set(within)) == len(self._snapshot.files) else within
        matches = Matches(self._snapshot, index, query, within, max(DEPTH, 2 * min(k, MAX_FILES)))
        wants_vectors = mode == "vector" or (mode == "auto" and not query.is_name)
        if (
            neighbours := self._neighbours(query.text, max(NEIGHBOURS, min(k, MAX_NEIGHBOURS)), within)
            if wants_vectors
            else ()
        ):
            # The nearest of the first few vectors need not be near, so they count for less until the rest are there.
            vectors = self._snapshot.vectors
            matches.add_neighbours(neighbours, trust=vectors.count() / (vectors.count() + vectors.backlog()))
            if mode == "vector":
                return matches, "vector"
        matches.add_words()
        add_facts(matches, lambda: self._snapshot.application)
        return matches, "name" if query.is_name else "hybrid" if neighbours else "lexical"

    def _rank_passages(self, matches: Matches, profile: Profile, files: Scores) -> Scores:
        return _softmax(weigh(passage_signals(matches, files), self._weights["passages"][profile]))

    def _neighbours(self, text: str, k: int, within: Collection[str] | None) -> Sequence[Neighbour]:
        vectors = self._snapshot.vectors
        try:
            if not vectors.count():
                if self._snapshot.files:
                    self._notice("There are no vectors yet, so this search is lexical. `codeken index` adds them.")
                return ()
            if backlog := vectors.backlog():
                self._notice(f"{backlog:,} vectors are still missing. `codeken index` adds them.")
            vector = vectors.embed_query(text)
            if within is None:
                return vectors.nearest(vector, k)
            if len(within) <= MAX_EXACT_FILES:
                found = vectors.exact(vector, list(within))
            else:
                wanted = set(within)
                found = [each for each in vectors.nearest(vector, 10 * k) if each.path in wanted]
            return sorted(found, key=lambda each: (-each.similarity, each.path, each.start_line))[:k]
        except CodekenError as error:
            self._notice(f"This search is lexical: {error}")
            return ()

    def _notice(self, message: str) -> None:
        add_notice(message)
        if message not in self._notices:
            self._notices.add(message)
            log.warning("%s", message)

    def _hits(self, index: LexicalIndex, ranked: Iterable[tuple[int, float]], *, whole: bool) -> Iterator[Hit]:
        """Each place once. `whole` widens a passage to its definition."""
        seen: set[tuple[int, int, int]] = set()
        for passage, score in ranked:
            place = index.place(passage)
            first, last = (place.first_line, place.last_line) if whole else (place.start_line, place.end_line)
            if (span := (place.file, first, last)) not in seen:
                seen.add(span)
                yield self._hit(*span, score)

    def _hit(self, file: int, start: int, end: int, score: float) -> Hit:
        path = self.prepare().path(file)
        return Hit(path, start, end, float(f"{score:.4g}"), self._quoted.excerpt(path, start, end))


def _softmax(scores: Scores) -> Scores:
    """The softmax that the weights were fitted for, best first. Ids, which follow from content alone, settle ties."""
    ranked = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
    odds = {key: math.exp(score - ranked[0][1]) for key, score in ranked}
    total = sum(odds.values())
    return {key: value / total for key, value in odds.items()}


def _any_passage(matches: Matches, file: int) -> int:
    """For a file that ranks by its path or as a whole, while none of its passages stood out."""
    index = matches.index
    found = index.bm25("passages", "text", matches.terms, 1, index.only([file]))
    return next(iter(found), index.passages_of(file).start)
