"""Orders a search's hits by what each is worth for its tokens, which is not quite the order of their scores."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..kb.records import Hit
from .excerpts import innermost

if TYPE_CHECKING:
    from ..kb import Snapshot

CALLERS_FOLLOWED = 5
CALLEE_CREDIT = 0.1
"""The share of a hit's score that passes to each hit it calls: the words are often in the caller, the work not."""
HEADER_CHARS, ABRIDGED_CHARS = 160, 1_760


def by_worth(snapshot: Snapshot, hits: Sequence[Hit]) -> list[Hit]:
    """The best hit stays first."""
    credit: dict[tuple[str, int], float] = defaultdict(float)
    for hit in hits[:CALLERS_FOLLOWED]:
        if caller := innermost(snapshot.outline(hit.path).symbols, hit.start_line, hit.end_line):
            for callee in {call.callee for call in snapshot.graph.calls_from(caller) if call.certain} - {caller}:
                credit[callee.path, callee.end_line] += CALLEE_CREDIT * hit.score

    def worth(hit: Hit) -> float:
        cost = HEADER_CHARS + min(len(hit.text), ABRIDGED_CHARS)
        return (hit.score + credit[hit.path, hit.end_line]) / math.sqrt(cost)

    return [*hits[:1], *sorted(hits[1:], key=worth, reverse=True)]
