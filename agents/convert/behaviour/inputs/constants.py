"""The numbers, strings and hash keys that a piece of code spells out. Its branches often turn on them."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from ..original.library import STRING

MAX_NUMBER = 2**32
MAX_TEXT = 40
NUMBER = re.compile(r"(?<![\w$.\\])(?:0x[\da-fA-F]+|\d[\d_]*(?:\.\d+)?)(?![\w])")
KEY = re.compile(r"""(?<=[\w>}\]])\{\s*['"]?([A-Za-z_]\w*)['"]?\s*\}""")
PATTERN = re.compile(r"(?:[=!]~\s*(?:[ms]|tr)?|\b(?:qr|split|if|unless|grep|m|s)\s*\(?\s*)/((?:[^/\\]|\\.){1,400})/")
OTHER_DELIMITERS = re.compile(r"(?:[=!]~\s*(?:[ms]|tr)|\bqr)(?:([#!|,])(.+?)\1|\{(.+)\})")
PIECE = re.compile(r"\\x\{?[\da-fA-F]{2,4}\}?|\\0[0-7]*|\\.|\(\?\S|\$\w+|\w+|[^\w()\[\]{}*+?|^$.]")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "s": " ", "d": "7", "w": "w", "f": "\f", "e": "\x1b"}


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()

    def __add__(self, other: "Constants") -> "Constants":
        return _constants(self.numbers + other.numbers, self.texts + other.texts, self.keys + other.keys)


def perl_constants(code: str) -> Constants:
    numbers = [
        float(text) if "." in text else int(text, 16) if "x" in text else int(text)
        for text in (found.replace("_", "") for found in NUMBER.findall(code))
        if len(text) < 20
    ]
    quoted = [one or _unescaped(other) for one, other in STRING.findall(code) if not re.search(r"[$@]\w", other)]
    words = [word for listed in re.findall(r"\bqw\s*[(/\[{]([^)/\]}]*)", code) for word in listed.split()]
    patterns = [*PATTERN.findall(code), *(one or other for _, one, other in OTHER_DELIMITERS.findall(code))]
    pieces = [piece for pattern in patterns for piece in PIECE.findall(pattern)]
    in_patterns = [_unescaped(piece) for piece in pieces if not re.match(r"\(\?|\$|\\[A-Zbz]", piece)]
    # A key made of a prefix and a variable, such as "OFFSET_$side", is tried with each short string.
    prefixes = re.findall(r"\{\"(\w+)\$\w+\"\}", code)
    keys = [*KEY.findall(code), *(prefix + text for prefix in prefixes for text in quoted if re.fullmatch(r"\w", text))]
    return _constants(numbers, [*quoted, *words, *in_patterns, *re.findall(r"(\w+)\s*=>", code)], keys)


def python_constants(code: bytes) -> Constants:
    """Those that the code compares something with."""
    values: list[object] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        compared = (node for node in ast.walk(ast.parse(code)) if isinstance(node, (ast.Compare, ast.MatchValue)))
        values = [node.value for each in compared for node in ast.walk(each) if isinstance(node, ast.Constant)]
    numbers = [each for each in values if isinstance(each, (int, float)) and not isinstance(each, bool)]
    return _constants(numbers, [each for each in values if isinstance(each, str) and each != "__main__"], ())


def _constants(numbers: Iterable[float], texts: Iterable[str], keys: Iterable[str]) -> Constants:
    return Constants(
        tuple(dict.fromkeys(number for number in numbers if number <= MAX_NUMBER)),
        tuple(dict.fromkeys(text for text in texts if 0 < len(text) <= MAX_TEXT)),
        tuple(dict.fromkeys(keys)),
    )


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[3]:
            return ESCAPES.get(found[3], found[3])
        return chr((int(found[1], 16) if found[1] else int(found[2], 8)) % 128)

    return re.sub(r"\\x\{?([\da-fA-F]{2,4})\}?|\\(0[0-7]{,2})|\\(.)", character, text)
