"""Gathers the copies in a project into groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..outline import CloneGroup, Symbol
from ..store.contents import Contents
from .candidates import candidate_pairs
from .fingerprints import Fingerprint, Likeness, fingerprints, likeness

LEAST_SHAPE = 0.72
LONG, LEAST_SHAPE_IF_LONG = 50, 0.62
"""Long functions seldom look alike by chance."""
SAME_WORDS, LEAST_SHAPE_IF_SAME_WORDS = 0.7, 0.55
LEAST_SHAPE_IN_GROUP = 0.5
"""Between the first members of two groups that join, so that a chain of small edits cannot link unlike functions."""


@dataclass(slots=True, eq=False)
class _Group:
    members: list[Fingerprint]
    score: float = 1.0

    @property
    def repeated_size(self) -> float:
        return self.score**4 * sum(len(member.shape) for member in self.members[1:])


def find_clones(snapshot: Contents, min_score: float = 0) -> list[CloneGroup]:
    """Groups of copies, those that repeat the most code the most closely first."""
    functions = fingerprints(snapshot)
    group_of = {function: _Group([function]) for function in functions}
    for score, one, other in sorted(_links(functions), key=lambda link: -link[0]):
        if score < min_score:
            break
        smaller, larger = sorted((group_of[other], group_of[one]), key=lambda group: len(group.members))
        if smaller is not larger and likeness(larger.members[0], smaller.members[0]).shape >= LEAST_SHAPE_IN_GROUP:
            larger.members += smaller.members
            larger.score = score
            group_of.update(dict.fromkeys(smaller.members, larger))

    groups = [group for group in dict.fromkeys(group_of.values()) if len(group.members) > 1]
    outer = _outer_functions(functions)
    return [
        CloneGroup(group.score, tuple(sorted((member.symbol for member in group.members), key=_place)))
        for group in sorted(groups, key=lambda group: -group.repeated_size)
        if not _came_along(group, outer, group_of)
    ]


def _is_copy(found: Likeness) -> bool:
    if found.words >= SAME_WORDS:
        return found.shape >= LEAST_SHAPE_IF_SAME_WORDS
    return found.shape >= (LEAST_SHAPE_IF_LONG if found.size >= LONG else LEAST_SHAPE)


def _links(functions: Sequence[Fingerprint]) -> Iterator[tuple[float, Fingerprint, Fingerprint]]:
    by_shape: dict[bytes, list[Fingerprint]] = {}
    for function in functions:
        by_shape.setdefault(function.shape.tobytes(), []).append(function)
    twins = [sorted(same, key=lambda function: function.text) for same in by_shape.values()]
    pairs = [pair for same in twins for pair in pairwise(same)]
    pairs += [(twins[one][0], twins[other][0]) for one, other in candidate_pairs([same[0].shape for same in twins])]
    for one, other in pairs:
        if not one.holds(other) and not other.holds(one) and _is_copy(found := likeness(one, other)):
            yield found.score, one, other


def _outer_functions(functions: Sequence[Fingerprint]) -> dict[Fingerprint, Fingerprint]:
    outer: dict[Fingerprint, Fingerprint] = {}
    top: Fingerprint | None = None
    for function in functions:
        if top and top.holds(function):
            outer[function] = top
        else:
            top = function
    return outer


def _came_along(group: _Group, outer: dict[Fingerprint, Fingerprint], group_of: dict[Fingerprint, _Group]) -> bool:
    """Its members are the inner functions of another group's members, so it tells nothing new."""
    holders = {outer[member] for member in group.members if member in outer}
    return len(holders) == len(group.members) and len({group_of[holder] for holder in holders}) == 1


def _place(symbol: Symbol) -> tuple[str, int]:
    return symbol.path, symbol.start_line
