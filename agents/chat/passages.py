"""The answer when there is no model to write one: the best passages, quoted."""

from collections.abc import Sequence

from ...kb import Snapshot
from ...kb.records import Hit, Span
from ...tools.context import NOTHING_MATCHES, by_value_per_token
from ...tools.context.reading import read_lines
from ...tools.rendered import fenced
from ..citations import CheckedText, Citation

MOST_PASSAGES = 5
PASSAGE_LINES = 60
PASSAGE_TOKENS = 1_000


def best_passages(snapshot: Snapshot, query: str, scope: str | None) -> list[Span]:
    """A person reads a few unbroken passages more easily than the many fragments that suit a model."""
    within = snapshot.select(scope) if scope else None
    hits = by_value_per_token(snapshot, snapshot.searcher.passages(query, 4 * MOST_PASSAGES, within, "auto"))
    openings = [Span(path, 1, snapshot.files[path].lines) for path in (within or [])[:MOST_PASSAGES]]
    chosen: list[Span] = []
    for span in [_to_end_of_definition(snapshot, hit) for hit in hits] or openings:
        end_line = _last_line(snapshot.lines(span.path), span)
        overlaps = any(
            e.path == span.path and e.start_line <= end_line and span.start_line <= e.end_line for e in chosen
        )
        if end_line and not overlaps and len(chosen) < MOST_PASSAGES:
            chosen += read_lines(snapshot, span.path, PASSAGE_TOKENS, span.start_line, end_line).sources[:1]
    return chosen


def quote_passages(snapshot: Snapshot, spans: Sequence[Span]) -> CheckedText:
    citations = tuple(Citation(each.path, each.start_line, each.end_line, verified=True) for each in spans)
    quotes: list[str] = []
    for citation in citations:
        code = snapshot.excerpt(citation.path, citation.start_line, citation.end_line)
        quotes.append(f"{citation}\n{fenced(code, snapshot.files[citation.path].language)}")
    return CheckedText("\n\n".join(quotes) or NOTHING_MATCHES, citations)


def _last_line(lines: Sequence[str], span: Span) -> int:
    """A long passage is cut before a blank line, if one is near."""
    most = span.start_line + PASSAGE_LINES - 1
    if span.end_line <= most:
        return span.end_line
    return next((number for number in range(most, most - PASSAGE_LINES // 2, -1) if not lines[number].strip()), most)


def _to_end_of_definition(snapshot: Snapshot, hit: Hit) -> Span:
    """A class is found by its heading and docstring, but the answer lies below them."""
    symbols = snapshot.outline(hit.path).symbols
    ends = [
        each.end_line for each in symbols if each.kind == "class" and hit.start_line <= each.start_line <= hit.end_line
    ]
    return Span(hit.path, hit.start_line, max([hit.end_line, *ends]))
