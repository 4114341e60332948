"""Turns matches into the signals that files, and then their passages, are ranked by."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from ..paths import role_of
from ..text import words
from .lexical.documents import FUNCTION, TYPE, file_of
from .lexical.index import Scores
from .lexical.terms import stem
from .matches import Matches, Signals
from .query import Query, is_surely_code

SUBSTANTIAL_LINES = 16
"""Shorter passages are seldom the answer, and longer ones no more often."""

_NAMELESS = frozenset({"__init__", "index", "mod"})


def file_signals(matches: Matches) -> Signals:
    """For the most promising files only."""
    found = dict(matches.files)
    for name, scores in matches.passages.items():
        best, mass = _by_file(scores)
        found[f"best_{name}"] = best
        if name == "vector":
            found["mass_vector"] = mass
    shortlist = _most_promising(found.values(), matches.depth // 2)
    signals: Signals = defaultdict(dict)
    for name, scores in found.items():
        signals[name] = {file: scores[file] for file in shortlist if file in scores}

    query = matches.query
    paths = {file: matches.index.path(file) for file in shortlist}
    for file, path in paths.items():
        signals["size"][file] = math.log(matches.project.files[path].size + 200) / 10
        is_asked_for = bool(query.asked_paths and re.search(query.asked_paths, path, re.IGNORECASE))
        if is_asked_for:
            signals["is_asked_for"][file] = 1
        if (role := role_of(path)) not in ("source", *query.roles) and not (is_asked_for and role == "data"):
            signals[f"is_{role}"][file] = 1
    if not matches.has_words:
        return signals
    if not query.is_name and any(map(is_surely_code, query.identifiers)):
        signals["best_text_given_code"] = signals["best_text"]
    elif query.is_sentence and "best_vector" in signals:
        signals["best_vector_given_sentence"] = signals["best_vector"]
    return signals | _path_signals(query, paths)


def passage_signals(matches: Matches, file_scores: Scores) -> Signals:
    candidates = {
        passage for scores in matches.passages.values() for passage in scores if file_of(passage) in file_scores
    }
    signals: Signals = defaultdict(dict)
    for name, scores in matches.passages.items():
        signals[name] = {passage: value for passage, value in scores.items() if passage in candidates}
    for passage in candidates:
        place = matches.index.place(passage)
        signals["file"][passage] = file_scores[place.file] / 10
        signals["size"][passage] = math.log(min(place.end_line - place.start_line + 1, SUBSTANTIAL_LINES)) / 4
        if place.kind in (FUNCTION, TYPE):
            signals["is_function" if place.kind == FUNCTION else "is_type"][passage] = 1
    return signals


def weigh(signals: Signals, weights: Mapping[str, float]) -> Scores:
    total: Scores = defaultdict(float)
    for name, scores in signals.items():
        weight = weights.get(name, 0)
        for key, value in scores.items():
            total[key] += weight * value
    return total


def _path_signals(query: Query, paths: Mapping[int, str]) -> Signals:
    signals: Signals = defaultdict(dict)
    asked, typed = _Asked(query), tuple(f"/{identifier}" for identifier in query.identifiers if "." in identifier)
    for file, path in paths.items():
        name, folder, whole = _path_stems(path)
        if covered := 1 if whole in asked.exact else asked.coverage(name):
            signals["name_touched"][file] = 1
            signals["name_share"][file] = covered
            if query.is_task:
                signals["name_share_given_task"][file] = covered
            if query.is_name and (whole,) == query.terms[-1:]:
                signals["name_whole"][file] = 1
        if covered := asked.coverage(folder):
            signals["folder_share"][file] = covered
        if f"/{path}".endswith(typed):
            signals["path_typed"][file] = 1
    return signals


class _Asked:
    """The query's words, for matching the names of files, which are often abbreviated: `conn.c`, `config.ts`."""

    def __init__(self, query: Query) -> None:
        self.exact = {*query.terms, *query.compounds}
        self._openings = {word[:length] for word in query.words for length in range(3, min(len(word), 12))}
        self._stems = tuple(term for term in query.terms if len(term) > 3)

    def coverage(self, stems: tuple[str, ...]) -> float:
        matched = 0.0
        for each in stems:
            if each in self.exact:
                matched += 1
            elif each in self._openings or each.startswith(self._stems) or each.endswith(self._stems):
                matched += 0.6
        return matched and matched / len(stems)


@lru_cache(maxsize=1 << 14)
def _path_stems(path: str) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    """Of its name, of its folder's name, and of its name as one word. An `index.js` goes by its folder."""
    *folders, name = ["", "", *path.split("/")]
    name = name.rpartition(".")[0] or name
    if name in _NAMELESS and folders[-1]:
        name = folders.pop()
    parts = words(name)
    return tuple(map(stem, parts)), tuple(map(stem, words(folders[-1]))), stem("".join(parts))


def _by_file(passages: Scores) -> tuple[Scores, Scores]:
    """Each file's best passage, and a sum in which only its strong passages count for much."""
    best: Scores = {}
    mass: Scores = defaultdict(float)
    for passage, value in passages.items():
        file = file_of(passage)
        mass[file] += value * value * value
        if value > best.get(file, 0):
            best[file] = value
    return best, {file: math.log1p(value) for file, value in mass.items()}


def _most_promising(signals: Iterable[Scores], count: int) -> list[int]:
    total: Scores = defaultdict(float)
    for scores in signals:
        for key, value in scores.items():
            total[key] += value
    return heapq.nlargest(count, total, key=total.__getitem__)
