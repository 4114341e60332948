"""Builds the evidence for a question: the passages that answer it, within a token budget."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from ...kb import InputError
from ...kb.records import Hit, SearchMode, Span
from ...kb.text import counted
from ..rendered import DEFAULT_BUDGET, Context, check_budget, notice_only
from .excerpts import innermost
from .packing import Passage, contents, pack
from .reading import read_lines

if TYPE_CHECKING:
    from ...kb import KnowledgeBase, Snapshot

NOTHING_MATCHES = "Nothing matches. Try other words, or a name from the code."
MAX_QUERIES = 100
FEWEST_PASSAGES, MOST_PASSAGES = 20, 400
TOKENS_PER_PASSAGE = 60
"""Low on purpose: enough passages are fetched to fill the budget even when all are small."""
CALLERS_FOLLOWED = 5
CALLEE_CREDIT = 0.1
"""The share of a hit's score that passes to each hit it calls: the words are often in the caller, the work not."""
HEADER_CHARS, ABRIDGED_CHARS = 160, 1_760


def build_context(
    kb: KnowledgeBase,
    queries: str | Sequence[str],
    budget: int = DEFAULT_BUDGET,
    *,
    files: str | Sequence[str] = (),
    languages: str | Sequence[str] = (),
    mode: SearchMode = "auto",
    target: bool | None = None,
    rev: str | None = None,
) -> Context:
    """The best passages for one query or several, which take turns. `files` are files or folders to keep to."""
    snapshot = kb.masked().snapshot(target=target, rev=rev)
    within = _within(snapshot, _listed(files), _listed(languages))
    return search_context(snapshot, _listed(queries), budget, within, mode)


def build_file_context(
    kb: KnowledgeBase,
    question: str,
    file: str,
    budget: int = DEFAULT_BUDGET,
    *,
    mode: SearchMode = "auto",
    target: bool | None = None,
    rev: str | None = None,
) -> Context:
    """The evidence in one file or folder. A file that fits is given whole."""
    return file_context(kb.masked().snapshot(target=target, rev=rev), question, file, budget, mode)


def search_context(
    snapshot: Snapshot,
    queries: Sequence[str],
    budget: int,
    within: Sequence[str] | None = None,
    mode: SearchMode = "auto",
) -> Context:
    passages = _search(snapshot, queries, budget, within, mode)
    if not passages:
        return notice_only(budget, NOTHING_MATCHES, "Nothing matches.")
    return pack(snapshot, passages, budget, callees_within=within)


def file_context(snapshot: Snapshot, question: str, file: str, budget: int, mode: SearchMode = "auto") -> Context:
    paths = snapshot.select(file)
    passages = _search(snapshot, [question], budget, paths, mode)
    if len(paths) == 1 and not (whole := read_lines(snapshot, paths[0], budget)).omitted:
        return whole

    # "What does this do?" matches nothing, so the opening lines take the room that matches leave.
    wholes = [Span(path, 1, snapshot.files[path].lines) for path in paths[:MOST_PASSAGES]]
    if len(paths) > 1:
        heading = f"Searched {counted(len(paths), 'file')}." + ("" if passages else " Nothing matches; they begin:")
        return pack(snapshot, passages or map(Passage, wholes), budget, heading=heading, callees_within=paths)
    heading = f"From {paths[0]}, {counted(wholes[0].end_line, 'line')}."
    heading += contents(snapshot.outline(paths[0]).symbols, budget // 6)
    rest = Passage(wholes[0], question)
    return pack(snapshot, [*passages, rest], budget, heading=heading, callees_within=paths)


def _search(
    snapshot: Snapshot, queries: Sequence[str], budget: int, within: Sequence[str] | None, mode: SearchMode
) -> list[Passage]:
    check_budget(budget)
    asked = [query for query in dict.fromkeys(queries) if query.strip()]
    if not asked:
        raise InputError("the query is empty; give a question, or a name from the code")
    if len(asked) > MAX_QUERIES:
        raise InputError(f"at most {MAX_QUERIES} queries fit one context, not {len(asked)}")
    count = min(max(budget // TOKENS_PER_PASSAGE // len(asked), FEWEST_PASSAGES), MOST_PASSAGES)
    rankings = [
        [
            Passage(Span(hit.path, hit.start_line, hit.end_line), query, hit.score / len(asked))
            for hit in by_value_per_token(snapshot, snapshot.searcher.passages(query, count, within, mode))
        ]
        for query in asked
    ]
    return [passage for passage in chain.from_iterable(zip_longest(*rankings)) if passage]


def _within(snapshot: Snapshot, files: Sequence[str], languages: Sequence[str]) -> list[str] | None:
    if not files and not languages:
        return None
    paths = sorted({path for file in files for path in snapshot.select(file)} if files else snapshot.files)
    if not languages:
        return paths
    wanted = {language.lower() for language in languages}
    known = {record.language for record in snapshot.files.values()}
    if unknown := sorted(wanted - known):
        raise InputError(f"no file is in {unknown[0]}; the project has {', '.join(sorted(known))}")
    return [path for path in paths if snapshot.files[path].language in wanted]


def _listed(values: str | Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def by_value_per_token(snapshot: Snapshot, hits: Sequence[Hit]) -> list[Hit]:
    """Orders hits by score for each token that they cost. The best hit stays first."""
    credit: dict[tuple[str, int], float] = defaultdict(float)
    for hit in hits[:CALLERS_FOLLOWED]:
        if caller := innermost(snapshot.outline(hit.path).symbols, hit.start_line, hit.end_line):
            for callee in {call.callee for call in snapshot.graph.calls_from(caller) if call.certain} - {caller}:
                credit[callee.path, callee.end_line] += CALLEE_CREDIT * hit.score

    def value(hit: Hit) -> float:
        cost = HEADER_CHARS + min(len(hit.text), ABRIDGED_CHARS)
        return (hit.score + credit[hit.path, hit.end_line]) / math.sqrt(cost)

    return [*hits[:1], *sorted(hits[1:], key=value, reverse=True)]
