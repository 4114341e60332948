"""What the store needs from a place that holds a project's files."""

from dataclasses import dataclass
from typing import Protocol

from ..records import Skip
from .screening import refusal

__all__ = ["Candidate", "Listing", "Source", "refusal"]


@dataclass(frozen=True, slots=True)
class Candidate:
    path: str
    size: int
    stamp: str
    """Equal stamps mean equal bytes. Empty if the file was modified too recently to tell."""


@dataclass(frozen=True, slots=True)
class Listing:
    """Both sorted by path. What an ignore rule leaves out is in neither."""

    candidates: list[Candidate]
    skipped: list[Skip]


class Source(Protocol):
    def list(self) -> Listing: ...

    def read(self, candidate: Candidate) -> bytes:
        """The bytes of a file in the last listing, or `OSError`."""
        ...

    def close(self) -> None: ...
