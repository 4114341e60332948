"""Signals from the map of an application: the lines that an entry point, table or setting in a question stands for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from ..facts import Site
from ..text import words
from .lexical.terms import stem
from .matches import Matches
from .query import Query

if TYPE_CHECKING:
    from ..facts.application import Application

_ADDRESS = re.compile(r"(?:\b(?:GET|POST|PUT|PATCH|DELETE) +|(?<!\S))/[^\s?,]*[^\s?,.]")
_JOB = re.compile(r"\b[A-Z][A-Z0-9]{3,7}\b")
_STARTS = "transaction job"
_DEFINITIONS = "column schema"
_STATEMENTS = "sql database query"
_SETTINGS = "configured setting set"
_WRITING = "add change create delete insert purge reduce remove save store update write"
_UNNAMED = 0.5
"""For a fact of the kind that is asked for, whose own name the question does not hold."""
_MOST_SITES = 2_000

_Sites = Iterator[tuple[str, Site, float]]


def add_facts(matches: Matches, application: Callable[[], Application]) -> None:
    """Facts are joined only for a question that asks for one. One that it does not name must match in words too."""
    matched = {passage for scores in matches.passages.values() for passage in scores}
    signals: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for signal, site, value in _sites(matches.query, application):
        passage = matches.passage_at(site.path, site.line)
        if passage is not None and (value > _UNNAMED or passage in matched):
            signals[signal][passage] = max(signals[signal].get(passage, 0), value)
    matches.passages |= signals


def _sites(query: Query, application: Callable[[], Application]) -> _Sites:
    def asks(cues: str) -> bool:
        return query.is_sentence and any(stem(cue) in query.terms for cue in cues.split())

    for name in _ADDRESS.findall(query.text) + _JOB.findall(query.text) * asks(_STARTS):
        for entry in application().entries_named(name):
            yield "is_entry", Site(entry.path, entry.line) if entry.kind == "route" else entry.declared, 1
    if asks(_DEFINITIONS):
        yield from _named("defines_table", query, ((table.name, table.defined) for table in application().tables))
    elif asks(_STATEMENTS):
        uses = ((t.name, t.writers if asks(_WRITING) else t.readers + t.writers) for t in application().tables)
        yield from _named("touches_table", query, uses)
    if asks(_SETTINGS) and query.text.lower().startswith(("where", "which")):
        yield from _named("sets_setting", query, ((each.name, each.defined) for each in application().settings))


def _named(signal: str, query: Query, facts: Iterable[tuple[str, tuple[Site, ...]]]) -> _Sites:
    asked = {*query.terms, *query.compounds}
    for name, sites in facts:
        stems = [stem(word) for word in words(name)]
        share = 1 if stem("".join(words(name))) in asked else sum(each in asked for each in stems) / (len(stems) or 1)
        value = _UNNAMED + (1 - _UNNAMED) * share * (share >= 0.5)
        yield from ((signal, site, value) for site in sites[:_MOST_SITES])
