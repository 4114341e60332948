"""What a documentation run tells its caller."""

from dataclasses import dataclass
from typing import Literal

from ..model import Usage

Status = Literal["written", "unchanged", "failed", "planned"]


@dataclass(frozen=True, slots=True)
class Problem:
    page: str
    reason: str


@dataclass(frozen=True, slots=True)
class PageResult:
    path: str
    files: tuple[str, ...]
    status: Status
    problems: tuple[Problem, ...] = ()
    estimate: Usage = Usage()  # noqa: RUF009 (it is frozen)
    """In a plan: what a model would read and write for it."""
