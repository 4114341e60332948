"""Which legacy encoding a file is in.

Source files often hold only a word or two outside ASCII, too few for the usual detectors.
So each encoding's reading is priced in bits, as text of a language written in it, and the cheapest wins.
"""

import codecs
import re
from collections import Counter
from itertools import islice

from .alphabets import ENCODINGS, MISSPELLINGS, Alphabet, script_of
from .decode import decodes

_SAMPLE_WORDS = 200
_ASCII_BITS = 4.5
# No encoding here uses a byte below 0x30 inside a character, so words can be cut there.
_WORD = re.compile(rb"(?<![\x30-\xff])[\x30-\x7f]*+[\x80-\xff][\x30-\xff]*")
_DECLARATION = re.compile(
    rb"""(?:^[ \t]*(?:\#|//|/?\*|--|;|%).*?coding[:=][ \t]*  # Python, Ruby, Emacs, Vim
        |<\?xml[^>\n]*encoding=|<meta[^>\n]*charset=|^@charset[ ]|^=encoding[ ]+|^use[ ]+encoding[ ]+
        |^"Content-Type:.*charset=)["']?([\w.-]+)""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
# Files that declare the standard are saved in the vendor's superset of it.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "cp950",
}


def legacy_encoding(data: bytes) -> str:
    """The encoding of `data`, which is not valid UTF-8."""
    if declared := _declared(data):
        return declared
    words = list(dict.fromkeys(word[0] for word in islice(_WORD.finditer(data), 20 * _SAMPLE_WORDS)))
    if _is_damaged_utf8(words):
        return "utf-8"
    sample = b" ".join(words[:_SAMPLE_WORDS])[: 20 * _SAMPLE_WORDS]
    return min(ENCODINGS, key=lambda encoding: _bits(sample, encoding))


def _declared(data: bytes) -> str | None:
    found = _DECLARATION.search(data[:2048])
    if found is None:
        return None
    try:
        name = codecs.lookup(found[1].decode()).name
    except LookupError:
        return None
    name = _SUPERSETS.get(name, name)
    is_charset = name in ENCODINGS or name.startswith(("cp", "iso8859", "koi8", "mac", "euc", "big5", "shift", "tis"))
    return name if is_charset and decodes(data, name) and found[0].decode(name).isascii() else None


def _is_damaged_utf8(words: list[bytes]) -> bool:
    """Legacy text is seldom valid UTF-8 by chance, so a file where half is valid was edited in two encodings."""
    text = b" ".join(words).decode("utf-8", "replace")
    valid_words = sum(decodes(word, "utf-8") for word in words)
    damaged = text.count("\ufffd")
    intact = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return intact >= 4 * damaged or (intact >= damaged and 2 * valid_words >= len(words))


def _bits(sample: bytes, encoding: str) -> float:
    rarity, alphabets = ENCODINGS[encoding]
    text = sample.decode(encoding, "replace")
    counts = Counter(text)
    spelling = min(_spelling_bits(counts, alphabet) for alphabet in alphabets)
    return rarity + spelling + _shape_bits(text) + 6 * len(MISSPELLINGS.findall(text.lower()))


def _spelling_bits(counts: Counter[str], alphabet: Alphabet) -> float:
    return sum(count * (_ASCII_BITS if char < "\x80" else alphabet.bits(char)) for char, count in counts.items())


def _shape_bits(text: str) -> float:
    """The price of what words do not do: change script or case midway, or hold a symbol."""
    padded = f" {text} "
    bits = 0.0
    for before, char, after in zip(padded, padded[1:], padded[2:], strict=False):
        if (before + char).isascii():
            continue
        left, script, right = script_of(before), script_of(char), script_of(after)
        if left and script and left != script:
            bits += 4 if "east asian" in (left, script) else 10
        elif before.islower() and char.isupper():
            bits += 9
        elif before.isupper() and char.isupper():
            bits += 6 if after.islower() else 0.25
        elif char.isupper() and not char.isascii():
            bits += 2
        if script == left == "latin" and not before.isascii() and not char.isascii():
            bits += 2 if after.isascii() else 6
        if not script and not char.isascii() and left and right and "east asian" not in (left, right):
            bits += 0 if char in "\u2019\u2013\u2014\xb4\xb7\xa0\xad" else 8
        if script in ("cyrillic", "greek", "hebrew", "arabic", "thai") and not left and not right:
            bits += 3
    return bits
