"""What scanning one file takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple

from ..outline import Outline
from ..records import FileRecord, Piece

SCAN_VERSION = 12
"""Raise it when the same bytes would scan differently, so that stored scans are made again."""


class RawFile(NamedTuple):
    path: str
    data: bytes
    encoding: str | None = None
    """None to have it detected."""
    language: str | None = None


@dataclass(frozen=True, slots=True)
class FileScan:
    file: FileRecord
    outline: Outline
    pieces: tuple[Piece, ...]
    """Its code chunks, overview and semantic IR. The other chunk types derive from the tree and the graph."""
    tree: bytes | None = None
    """Packed, for `syntax.py` to read."""
