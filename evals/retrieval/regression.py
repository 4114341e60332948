"""Softmax regression over the candidates of each query, and its cross-validation by repository."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ...kb.search.matches import Signals
from .sets import DEPTH

FOLDS = 5
STEPS = 25
PULL = 0.5
"""How hard a weight is pulled towards zero, in units of one query's loss."""

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    """One query's candidates, as rows of signals."""

    group: str
    repository: str
    names: tuple[str, ...]
    rows: Array
    is_relevant: NDArray[np.bool_]
    targets: int

    @classmethod
    def of(cls, group: str, repository: str, signals: Signals, relevant: Collection[int], targets: int) -> "Example":
        keys = sorted({key for scores in signals.values() for key in scores})
        rows = np.array([[scores.get(key, 0) for scores in signals.values()] for key in keys], np.float64)
        is_relevant = np.array([key in relevant for key in keys], np.bool_)
        return cls(group, repository, tuple(signals), rows.reshape(len(keys), len(signals)), is_relevant, targets)

    def columns(self, names: Sequence[str]) -> Array:
        padded = np.column_stack([self.rows, np.zeros(len(self.rows))])
        return padded[:, [self.names.index(name) if name in self.names else -1 for name in names]]

    def ndcg(self, weights: Mapping[str, float]) -> float:
        scores = self.rows @ np.array([weights.get(name, 0) for name in self.names])
        ranks = np.flatnonzero(self.is_relevant[np.argsort(-scores, kind="stable")][:DEPTH])[: self.targets]
        return float((1 / np.log2(ranks + 2)).sum() / (1 / np.log2(np.arange(self.targets) + 2)).sum())


def fit(examples: Sequence[Example], fixed: Mapping[str, float]) -> dict[str, float]:
    """Newton's method, for the weights that are not `fixed`."""
    usable = [each for each in examples if each.is_relevant.any()]
    if not usable:
        return dict(fixed)
    names = sorted({name for each in usable for name in each.names} - set(fixed))
    rows = np.concatenate([each.columns(names) for each in usable])
    offset = np.concatenate([each.columns(list(fixed)) for each in usable]) @ np.array([*fixed.values()], np.float64)
    sizes = [len(each.rows) for each in usable]
    starts = np.cumsum([0, *sizes[:-1]])
    wanted = np.concatenate([each.is_relevant / each.is_relevant.sum() for each in usable])
    weights = np.zeros(len(names))
    for _ in range(STEPS):
        scores = rows @ weights + offset
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        shares = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        expected = np.add.reduceat(rows * shares[:, None], starts)
        gradient = rows.T @ (shares - wanted) + PULL * weights
        curvature = (rows.T * shares) @ rows - expected.T @ expected + PULL * np.eye(len(names))
        step = np.linalg.solve(curvature, gradient)
        size = float(np.abs(step).max(initial=0))
        weights -= step / max(size / 2, 1)  # a full step overshoots when it starts far off
        if size < 0.005:
            break
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)} | dict(fixed)


def folds(examples: Sequence[Example]) -> list[tuple[list[Example], list[Example]]]:
    """Pairs of training and held-out examples that share no repository."""
    repositories = sorted({each.repository for each in examples})
    held_out = [set(repositories[fold::FOLDS]) for fold in range(min(FOLDS, len(repositories)))]
    return [
        ([e for e in examples if e.repository not in held], [e for e in examples if e.repository in held])
        for held in held_out
    ]


def mean_by_group(scored: Sequence[tuple[Example, float]]) -> dict[str, float]:
    """Each repository of a group counts alike, however many queries it has."""
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for example, score in scored:
        groups[example.group][example.repository].append(score)
    return {group: fmean(map(fmean, repositories.values())) for group, repositories in sorted(groups.items())}
