"""How often a short file in a legacy encoding is read back right, beside charset-normalizer.

Each file is a line of code with one translated message as its comment, from gettext catalogs:

    python -m codeken.evals.encodings /usr/share/locale
"""

import argparse
import contextlib
import gettext
import random
from collections.abc import Callable
from pathlib import Path

from ..kb.files.decode import decode

CASES = {
    "Western": [(language, "cp1252") for language in ("de", "fr", "es", "pt_BR", "it", "sv", "da")],
    "Western, DOS and Mac": [("de", "cp850"), ("fr", "cp850"), ("de", "mac-roman"), ("fr", "mac-roman")],
    "Central European": [("pl", "cp1250"), ("pl", "iso8859-2"), ("cs", "cp1250"), ("hu", "iso8859-2")],
    "Cyrillic": [("ru", "cp1251"), ("ru", "koi8-r"), ("ru", "cp866"), ("uk", "cp1251"), ("bg", "cp1251")],
    "Japanese": [("ja", "cp932"), ("ja", "euc_jp"), ("ja", "iso2022_jp")],
    "Chinese": [("zh_CN", "gbk"), ("zh_TW", "big5")],
    "Korean": [("ko", "euc_kr")],
    "Greek, Turkish, Hebrew": [("el", "cp1253"), ("tr", "cp1254"), ("he", "cp1255")],
    "UTF-16 with no mark": [("de", "utf-16-le"), ("ru", "utf-16-be"), ("ja", "utf-16-le"), ("zh_CN", "utf-16-be")],
}

Sample = tuple[str, bytes]


def messages(locales: Path, language: str) -> list[str]:
    found: set[str] = set()
    for catalog in (locales / language / "LC_MESSAGES").glob("*.mo"):
        if catalog.name.startswith(("iso_", "xkeyboard")):  # lists of foreign names
            continue
        with catalog.open("rb") as stream, contextlib.suppress(ValueError, LookupError):  # some are malformed
            translations: dict[object, str] = vars(gettext.GNUTranslations(stream))["_catalog"]
            found.update(text for text in translations.values() if len(text) <= 60 and text.isprintable())
    return sorted(text for text in found if not text.isascii())


def samples(texts: list[str], encoding: str, comments: int, count: int, seed: int) -> list[Sample]:
    usable = [text for text in texts if text.encode(encoding, "replace").decode(encoding) == text]
    choose = random.Random(seed).choice
    files = ("".join(f"# {choose(usable)}\n" for _ in range(comments)) + "sub fee { 1 }\n" for _ in range(count))
    return [(text, text.encode(encoding)) for text in files]


def by_codeken(data: bytes) -> str:
    return decode("sample.pl", data).text


def by_charset_normalizer(data: bytes) -> str:
    from charset_normalizer import from_bytes

    return str(from_bytes(data).best())


def accuracy(read: Callable[[bytes], str], files: list[Sample]) -> str:
    return f"{sum(read(data) == text for text, data in files) / len(files):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locales", type=Path)
    parser.add_argument("--files", type=int, default=100, help="for each language and encoding")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Encodings | Files | One comment | Five comments | charset-normalizer, one | five |")
    print("|---|--:|--:|--:|--:|--:|")
    for family, cases in CASES.items():
        texts = [(messages(options.locales, language), encoding) for language, encoding in cases]
        if not all(found for found, _ in texts):
            parser.error(f"{options.locales} lacks catalogs for {family}")
        sets = [
            [file for case in texts for file in samples(*case, comments, options.files, options.seed)]
            for comments in (1, 5)
        ]
        scores = [accuracy(read, files) for read in (by_codeken, by_charset_normalizer) for files in sets]
        print(f"| {family} | {len(sets[0])} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
