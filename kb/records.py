"""What the knowledge base holds about files and their chunks.

These records are stored by field name, so a new field needs a default.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

ChunkType = Literal[
    "code", "file_overview", "ast_json", "ast_node", "dependency", "semantic_ir_overview", "semantic_ir_detail"
]
SearchMode = Literal["auto", "lexical", "vector"]
SECRET_PLACEHOLDER = re.compile(r"REDACTED_[0-9a-f]{8}")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and how much there is in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default: tell nobody."""


def side_name(is_target: bool) -> str:
    return "target" if is_target else "source"


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


@dataclass(frozen=True, slots=True)
class FileRecord:
    path: str
    language: str
    encoding: str
    lines: int
    sha256: str
    size: int
    parsed: bool = False
    """A grammar gave it a syntax tree and an outline."""
    notice: str = ""
    """Why its scan is less than whole: minified, timed out, syntax errors."""
    secrets: int = 0
    """How many values in it look like credentials."""


@dataclass(frozen=True, slots=True)
class Skip:
    path: str
    reason: str
    oversize: int = 0
    """The size in bytes, when that is the reason."""


@dataclass(frozen=True, slots=True)
class Span:
    """Lines of a file, counted from 1, both ends included."""

    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Secret:
    path: str
    line: int
    name: str
    """Its key, or else its kind. Never its value."""


@dataclass(frozen=True, slots=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    score: float
    text: str


@dataclass(frozen=True, slots=True)
class Match:
    path: str
    line: int
    text: str


@dataclass(frozen=True, slots=True)
class Commit:
    commit: str
    date: str
    """When it was written, in ISO 8601."""
    author: str
    subject: str
    body: str


@dataclass(frozen=True)
class History:
    commits: tuple[Commit, ...]
    """Newest first."""
    limits: tuple[str, ...]
    """Sentences on what the commits do not show."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A chunk's content, before it is given a place in a project."""

    chunk_type: ChunkType
    text: str
    start_line: int
    end_line: int
    node_index: int | None = None
    node_chunk_index: int | None = None


@dataclass(frozen=True, slots=True)
class Chunk:
    name: str
    text: str
    content_hash: str
    chunk_type: ChunkType
    source_file_path: str
    file_name: str
    file_directory: str
    is_target: bool
    chunk_index: int
    """Its place among the file's chunks of the same type."""
    start_line: int
    end_line: int
    ast_part_index: int | None = None
    node_index: int | None = None
    node_chunk_index: int | None = None
    doc_type: str | None = None


@dataclass(frozen=True)
class IndexReport:
    """`files` and `chunks` count the whole snapshot; the other numbers count this run."""

    files: int
    parsed: int
    unchanged: int
    removed: int
    chunks: int
    embedded: int
    skipped: tuple[Skip, ...]
    notices: tuple[FileRecord, ...]
    """Files that are stored whole but scanned in part, each with its `notice`."""
    commit: str | None
