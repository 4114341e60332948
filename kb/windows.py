"""Overlapping line windows: the chunks of any text that has no structure to follow."""

from dataclasses import dataclass

from .errors import InputError
from .records import text_hash


@dataclass(frozen=True, slots=True)
class TextChunk:
    """Lines of a file, counted from 1 with both ends included, and the SHA-256 of their text."""

    file: str
    start_line: int
    end_line: int
    text: str
    content_hash: str


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. Unlike `str.splitlines`, a form feed or U+2028 ends none."""
    lines = unify_newlines(text).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def chunk_text(file: str, text: str, max_lines: int = 120, overlap: int = 16) -> list[TextChunk]:
    """Cut `text` into windows of `max_lines` lines, each repeating `overlap` lines of the one before.

    The last window ends at the last line, and blank windows are left out.
    An overlap as large as the window is clamped, so that each window advances.
    """
    if max_lines < 1:
        raise InputError(f"max_lines must be at least 1, not {max_lines}")
    if overlap < 0:
        raise InputError(f"overlap must be at least 0, not {overlap}")
    lines = split_lines(text)
    chunks: list[TextChunk] = []
    for start in range(0, len(lines), max(1, max_lines - overlap)):
        end = min(start + max_lines, len(lines))
        window = "\n".join(lines[start:end])
        if window.strip():
            chunks.append(TextChunk(file, start + 1, end, window, text_hash(window)))
        if end == len(lines):
            break
    return chunks
