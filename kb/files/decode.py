"""The text of a source file, which for a notebook is that of its cells."""

from dataclasses import dataclass

from ..text import detect_encoding, to_text
from .notebook import Notebook, is_notebook, read_notebook


@dataclass(frozen=True, slots=True)
class Decoded:
    text: str
    """With no byte order mark, no lone surrogate, and `\\n` for every line end."""
    encoding: str
    """The name of a Python codec."""
    notebook: Notebook | None = None
    """Of a notebook, where its cells lie in `text`."""


def decode(path: str, data: bytes, encoding: str | None = None) -> Decoded:
    encoding = encoding or detect_encoding(data)
    text = to_text(data, encoding)
    if is_notebook(path) and (notebook := read_notebook(text)):
        return Decoded(notebook.text, encoding, notebook)
    return Decoded(text, encoding)


def text_of(path: str, data: bytes, encoding: str) -> str:
    """The text of a stored file, from the encoding that was recorded for it."""
    return decode(path, data, encoding).text
