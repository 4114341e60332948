"""Sets of queries with known answers, and the score of a ranking against them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, ValidationError

from ...kb import InputError

DEPTH = 10


class Found(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def start_line(self) -> int: ...
    @property
    def end_line(self) -> int: ...


class Target(BaseModel, frozen=True):
    path: str
    start_line: int | None = None
    end_line: int | None = None

    def is_met_by(self, hit: Found) -> bool:
        """A target with lines needs an overlap."""
        first, last = self.start_line or 1, self.end_line or math.inf
        return hit.path == self.path and hit.start_line <= last and hit.end_line >= first


class Case(BaseModel, frozen=True):
    query: str
    relevant: list[Target]
    commit: str | None = None


class QuerySet(BaseModel, frozen=True):
    """One JSON file. Its targets' paths start at the top of the repository, and only `root` is indexed."""

    name: str
    root: str = "."
    revision: str | None = None
    queries: list[Case]

    def folder(self, checkouts: Path) -> Path:
        folder = checkouts / self.name / self.root
        if not folder.is_dir():
            raise InputError(f"{folder} is missing; export {self.name} at {self.revision} there")
        return folder

    def cases(self) -> list[Case]:
        """With paths that start at `root`, as those of hits do."""
        prefix = self.root.strip("/") + "/"

        def rooted(target: Target) -> Target:
            return target.model_copy(update={"path": target.path.removeprefix(prefix)})

        return [Case(query=case.query, relevant=[*map(rooted, case.relevant)]) for case in self.queries]


def read_sets(folder: Path) -> list[QuerySet]:
    sets: list[QuerySet] = []
    for file in sorted(folder.glob("*.json")):
        try:
            sets.append(QuerySet.model_validate_json(file.read_bytes()))
        except ValidationError as error:
            raise InputError(f"{file} is not a set of queries: {error.errors()[0]['msg']}") from error
    if not sets:
        raise InputError(f"{folder} holds no .json sets of queries")
    return sets


def ndcg(hits: Sequence[Found], targets: Sequence[Target]) -> float:
    """Binary NDCG@10. A target counts once, at its first hit."""
    ranks = {next((n for n, hit in enumerate(hits[:DEPTH]) if target.is_met_by(hit)), None) for target in targets}
    ideal = sum(map(_gain, range(min(len(targets), DEPTH))))
    return sum(_gain(rank) for rank in ranks if rank is not None) / ideal


def _gain(rank: int) -> float:
    return 1 / math.log2(rank + 2)
