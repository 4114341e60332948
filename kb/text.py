"""Plain text: decoding it, its lines, overlapping windows of them, and its words in any script."""

import codecs
import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import chain
from typing import TypeVar, overload

from .errors import InputError
from .records import text_hash

MAX_REMEMBERED = 60_000
MAX_IDENTIFIER_CHARS = 120
"""Anything longer is data, such as base64."""

STOP_WORDS = frozenset(
    """a about an and are as at be been being but by can could did do does for from had has have how i if in into is it
    its me my of on or our should so than that the their them then there these they this those to was we were what when
    where which while who why will with would you your""".split()  # noqa: SIM905
)

_BREAKS = bytes(code if code > 127 or chr(code).isalnum() or chr(code) == "_" else 32 for code in range(256))
_ASCII_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul do not (or not always) put spaces between words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
# Ordinary code can look like the first two. The rest are rare, and win by chance when a file has few accents.
_NEVER_GUESSED = """hz utf-7 mac-cyrillic mac-greek mac-iceland mac-latin2 mac-turkish cp720 cp737 cp775 cp855 cp856
    cp860 cp861 cp862 cp863 cp864 cp869 cp1006 cp1125 hp-roman8 johab koi8-t kz1048 ptcp154""".split()  # noqa: SIM905
_AS_WESTERN = "codeken-western"
_CARD_COLUMNS = 80
_SPLIT_AT_ONCE = 500_000
_LICENCE_NOTICE = re.compile(
    r"copyright\W+(?:\(c\)|\d{4})|^\W*copyright\b|\(c\) \d|©|spdx-|all rights reserved|is free software"
    r"|licensed (?:under|to|materials)\b|(?:public|apache|mit|bsd)\s+licen[sc]e|permission is hereby"
    r"|redistribution and use|licen[sc]e information",
    re.IGNORECASE | re.MULTILINE,
)
_LICENCE_TERMS = re.compile(
    r"(?i)licen[sc]e|warrant|as is\b|redistribut|original code|initial developer|contributor|endorse|permission notice"
    r"|this file is part of|^\W*https?://\S+\W*$"
)
_IRREGULAR_PLURALS = {"class": "classes", "property": "properties"}

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class TextChunk:
    """Lines of a file, counted from 1 with both ends included, and the SHA-256 of their text."""

    file: str
    start_line: int
    end_line: int
    text: str
    content_hash: str


def detect_encoding(data: bytes) -> str:
    """chardet's guess. ASCII, and what it takes for binary, are recorded as UTF-8."""
    import chardet  # its first call takes as long as a whole search

    guess = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,  # short ASCII can pass for EBCDIC
        max_bytes=len(data) or 1,
        compat_names=False,
        exclude_encodings=_NEVER_GUESSED,
    )
    return "utf-8" if guess["encoding"] in (None, "ascii") else codec_name(guess["encoding"])


def codec_name(encoding: str) -> str:
    """Python's own name for an encoding, or `LookupError`."""
    with suppress(LookupError):
        return codecs.lookup(encoding).name
    import_module("ebcdic")  # registers the mainframe code pages that Python lacks, such as cp1047
    return codecs.lookup(encoding).name


def to_text(data: bytes, encoding: str) -> str:
    """Without a byte order mark, and with `\\n` for every line end. A stray byte costs one character, not the file."""
    codec = codec_name(encoding)
    text = data.decode(codec, _AS_WESTERN if codec in ("utf-8", "utf-8-sig", "cp1252") else "replace")
    is_ebcdic = b"\x40".decode(codec, "ignore") == " "
    return unify_newlines(_mainframe_lines(text) if is_ebcdic else text.lstrip("\ufeff"))


def _mainframe_lines(text: str) -> str:
    """Lines end in NEL or, in a data set that was copied byte for byte, are 80 columns with nothing between them."""
    text = text.replace("\x85", "\n")
    if "\n" in text or "\r" in text or len(text) % _CARD_COLUMNS:
        return text
    return "".join(text[start : start + _CARD_COLUMNS] + "\n" for start in range(0, len(text), _CARD_COLUMNS))


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """Stored files were scanned with their stray bytes read as Windows-1252, so they must always be read that way."""
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.start + 1]
    return stray.decode("cp1252", "ignore") or stray.decode("latin-1"), error.start + 1


codecs.register_error(_AS_WESTERN, _as_western)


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


class Memo(dict[str, Value]):
    """A project repeats a few thousand tokens a million times, and a plain dictionary finds them fastest."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, token: str) -> Value:
        if len(self) > MAX_REMEMBERED:
            self.clear()
        found = self._compute(token)
        if len(token) <= MAX_IDENTIFIER_CHARS:
            self[token] = found
        return found


def tokens(text: str) -> list[str]:
    """What stands between white space and ASCII punctuation. Several times faster than a regular expression."""
    return text.encode("utf-8", "replace").translate(_BREAKS).decode().split()


def split(token: str) -> list[str]:
    """`parseHTTPHeader_v2` gives parse, http, header, v, 2. A run of unspaced script stays one word."""
    if token.isascii():
        return [token] if token.isalpha() and token.islower() else list(map(str.lower, _ASCII_WORD.findall(token)))
    spaced: list[str] = []
    previous = " "
    for character in unicodedata.normalize("NFKC", token):
        if unicodedata.category(character)[0] not in "LMN":
            character = " "
        elif is_unspaced(character) != is_unspaced(previous) or (previous.islower() and character.isupper()):
            spaced.append(" ")
        spaced.append(character)
        previous = character
    parts = "".join(spaced).split()
    return [word for part in parts for word in (split(part) if part.isascii() else [part.casefold()])]


_remembered_split = Memo(split).__getitem__


def words(text: str) -> list[str]:
    return list(chain.from_iterable(map(_remembered_split, tokens(text))))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _unspaced().match(word) is not None


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]")  # takes milliseconds to compile, which an ASCII query need not pay


def plural(noun: str) -> str:
    return _IRREGULAR_PLURALS.get(noun, f"{noun}s")


def counted(number: int, noun: str, several: str = "") -> str:
    return f"{number} {noun if number == 1 else several or plural(noun)}"


class Lines:
    """Line numbers by offset, in four bytes a line: a list of millions of short strings would not fit."""

    def __init__(self, text: str | bytes) -> None:
        breaks = re.finditer("\n", text) if isinstance(text, str) else re.finditer(b"\n", text)
        self._starts = array("I", [0])
        self._starts.extend(found.end() for found in breaks)
        if self._starts[-1] < len(text):
            self._starts.append(len(text) + 1)
        self.count = len(self._starts) - 1

    def number_at(self, offset: int) -> int:
        return max(1, min(bisect_right(self._starts, offset), self.count))

    def span(self, first: int, last: int) -> slice:
        """Lines `first` to `last`, without the final newline."""
        return slice(self._starts[first - 1], self._starts[last] - 1)


class TextLines(Sequence[str]):
    """The lines of a text whose newlines are `\\n`, each cut out only when it is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = Lines(text)

    def __len__(self) -> int:
        return self._lines.count

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        numbers = range(1, len(self) + 1)[index]
        if isinstance(numbers, int):
            return self._text[self._lines.span(numbers, numbers)]
        if numbers and numbers.step == 1:
            return self._text[self._lines.span(numbers[0], numbers[-1])].split("\n")
        return [self[number - 1] for number in numbers]


def lines_of(text: str) -> Sequence[str]:
    return TextLines(text) if len(text) > _SPLIT_AT_ONCE else tuple(split_lines(text))


def without_licence(comment: str) -> str:
    """The words of a licence's later paragraphs count only beside a notice: code may well be about warranties."""
    if not _LICENCE_NOTICE.search(comment):
        return comment
    paragraphs = re.split(r"\n\s*\n", comment)
    return "\n\n".join(
        text for text in paragraphs if not _LICENCE_NOTICE.search(text) and not _LICENCE_TERMS.search(text)
    )
