"""Proposes the pairs worth comparing, by MinHash with banding, so that the work grows with the project's size."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

BANDS, ROWS = 48, 4
"""Shapes that share 70% of their runs meet in some band 98 times of 100; at 20%, under once."""
NEIGHBOURS = 8
"""In a crowded band each shape is paired with this many, not with all. Groups form through the chain."""
LEAST_AGREEMENT = 0.3
_BATCH = 50_000


def candidate_pairs(shapes: Sequence[NDArray[np.uint64]]) -> list[tuple[int, int]]:
    if len(shapes) < 2:
        return []
    signatures = _signatures(shapes)
    codes: list[NDArray[np.int64]] = []
    for band in range(BANDS):
        keys = signatures[:, band * ROWS : (band + 1) * ROWS].sum(axis=1, dtype=np.uint64)
        order = np.argsort(keys, kind="stable")
        for step in range(1, NEIGHBOURS + 1):
            same = np.flatnonzero(keys[order[step:]] == keys[order[:-step]])
            codes.append(order[same] * len(shapes) + order[same + step])
    unique = np.unique(np.concatenate(codes))
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(unique), _BATCH):
        ones, others = np.divmod(unique[start : start + _BATCH], len(shapes))
        likely = (signatures[ones] == signatures[others]).mean(axis=1) >= LEAST_AGREEMENT
        pairs += zip(ones[likely].tolist(), others[likely].tolist(), strict=True)
    return pairs


def _signatures(shapes: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    runs = np.concatenate(shapes)
    starts = np.cumsum([0, *map(len, shapes[:-1])])
    multipliers = np.random.PCG64(0).random_raw(BANDS * ROWS) | np.uint64(1)
    return np.stack([np.minimum.reduceat(runs * multiplier, starts) for multiplier in multipliers], axis=1)
