"""How much of the answering function a set of shown lines holds."""

from collections.abc import Iterable, Sequence

from ...kb import Snapshot
from ...kb.records import Span
from ...tools.tokens import count_tokens
from .questions import Question

HELD = 0.5
"""A function is held when at least this share of its lines that are not blank are shown."""


def share_shown(question: Question, lines: Sequence[str], sources: Iterable[Span]) -> float:
    written = [number for number in range(question.start_line, question.end_line + 1) if lines[number - 1].strip()]
    spans = [span for span in sources if span.path == question.path]
    return sum(any(span.start_line <= number <= span.end_line for span in spans) for number in written) / len(written)


def within_budget(snapshot: Snapshot, hits: Iterable[Span], budget: int) -> list[Span]:
    """A peer's results in order, skipping any that does not fit. Each pays only for its place and its text."""
    kept: list[Span] = []
    for hit in hits:
        text = snapshot.excerpt(hit.path, hit.start_line, hit.end_line)
        cost = count_tokens(f"{hit.path}:{hit.start_line}-{hit.end_line}\n{text}\n")
        if cost <= budget:
            budget -= cost
            kept.append(hit)
    return kept
