"""Bytes to text, whatever editor saved them."""

import codecs
import re
from dataclasses import dataclass

from ..text import unify_newlines
from .notebook import Notebook, read_notebook

SAMPLE_BYTES = 8192

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNPRINTABLE = r"[\x00-\x08\x0e-\x19\x1c-\x1f\x7f-\x9f\ufffd-\uffff]"
_AS_WESTERN = "codeken-western"


@dataclass(frozen=True, slots=True)
class Decoded:
    text: str
    """With no byte order mark, no lone surrogate, and `\\n` for every line end."""
    encoding: str
    """The name of a Python codec."""
    notebook: Notebook | None = None
    """Of a notebook, where its cells lie in `text`."""


def decode(path: str, data: bytes) -> Decoded:
    """Never fails: a byte that fits no encoding costs one character, not the file."""
    return _decode_as(path, data, detect_encoding(data))


def text_of(path: str, data: bytes, encoding: str) -> str:
    """The text that `decode` gave, from the encoding that it recorded."""
    return _decode_as(path, data, encoding).text


def detect_encoding(data: bytes) -> str:
    if wide := wide_encoding(data):
        return wide
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if data.isascii():
        return "iso2022_jp_ext" if b"\x1b$" in data and decodes(data, "iso2022_jp_ext") else "utf-8"
    # Valid UTF-8 outranks a declaration: editors convert a file and leave its `coding:` line behind.
    if decodes(data, "utf-8"):
        return "utf-8"

    from .legacy import legacy_encoding  # most projects never need its tables

    return legacy_encoding(data)


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, told by its mark, or else by where the zero bytes of ASCII characters fall."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:SAMPLE_BYTES]
    if b"\0" not in sample:
        return None
    readings = {name: sample.decode(name, "replace") for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
    # Any bytes are some CJK text in UTF-16, so only spaces and line ends count as evidence.
    breaks = {name: sum(map(text.count, " \n\r")) for name, text in readings.items() if is_printable(text)}
    best = max(breaks, key=breaks.__getitem__, default=None)
    if best is None:
        return None
    text = readings[best]
    ascii_share = len(text.encode("ascii", "ignore")) / len(text)
    return best if (breaks[best] and ascii_share > 0.02) or (ascii_share == 1 and len(text) > 3) else None


def is_printable(sample: str) -> bool:
    """The last character is let off, because the sample may end inside it."""
    return len(re.findall(_UNPRINTABLE, sample[:-1])) <= len(sample) // 200


def decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except (ValueError, LookupError):
        return False
    return True


def _decode_as(path: str, data: bytes, encoding: str) -> Decoded:
    text = data.decode(encoding, _AS_WESTERN if encoding in ("utf-8", "utf-8-sig", "cp1252") else "replace")
    text = unify_newlines(text.lstrip("\ufeff"))
    if path.lower().endswith(".ipynb") and (notebook := read_notebook(text)):
        return Decoded(notebook.text, encoding, notebook)
    return Decoded(text, encoding)


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """Stray bytes in UTF-8 were nearly always typed in a Western editor."""
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.start + 1]
    return stray.decode("cp1252", "ignore") or stray.decode("latin-1"), error.start + 1


codecs.register_error(_AS_WESTERN, _as_western)
