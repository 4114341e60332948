"""Identifiers and prose in any script, cut into plain lower-case words."""

import re
import unicodedata
from functools import cache

STOP_WORDS = frozenset(
    """a about an and are as at be been being but by can could did do does for from had has have how i if in into is it
    its me my of on or our should so than that the their them then there these they this those to was we were what when
    where which while who why will with would you your""".split()  # noqa: SIM905
)

_BREAKS = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_ASCII_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul do not (or not always) put spaces between words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)


def tokens(text: str) -> list[str]:
    """What stands between white space and ASCII punctuation. Several times faster than a regular expression."""
    return text.translate(_BREAKS).split()


def split(token: str) -> list[str]:
    """`parseHTTPHeader_v2` gives parse, http, header, v, 2. A run of unspaced script stays one word."""
    if token.isascii():
        return [word.lower() for word in _ASCII_WORD.findall(token)]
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


def words(text: str) -> list[str]:
    return [word for token in tokens(text) for word in split(token)]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _unspaced().match(word) is not None


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]")  # takes milliseconds to compile, which an ASCII query need not pay
