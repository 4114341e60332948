"""The terms of the lexical index: an identifier's stemmed words, and its whole form."""

from itertools import pairwise

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from .words import is_unspaced, split, tokens

MAX_TERM_CHARS = 64
MAX_IDENTIFIER_CHARS = 120
"""Anything longer is data, such as base64, whose pieces would only swell the index."""
MAX_REMEMBERED = 200_000

_stemmer = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


class _Stems(dict[str, str]):
    def __missing__(self, word: str) -> str:
        if len(self) > MAX_REMEMBERED:
            self.clear()
        found = self[word] = "".join(_stemmer.analyze(word[:MAX_TERM_CHARS]))
        return found


class _Expansions(dict[str, str]):
    def __missing__(self, token: str) -> str:
        if len(self) > MAX_REMEMBERED:
            self.clear()
        if len(token) > MAX_IDENTIFIER_CHARS:
            return stem(token.lower()) if token.isascii() else " ".join(_expand(token))
        found = self[token] = " ".join(_expand(token))
        return found


# A project repeats a few thousand tokens a million times, and a dictionary hit runs no Python code.
stem = _Stems().__getitem__
_expansion = _Expansions().__getitem__


def terms(text: str) -> str:
    """Separated by spaces, as the index takes them."""
    return " ".join(map(_expansion, tokens(text)))


def _expand(token: str) -> list[str]:
    parts = split(token)
    if token.isascii():
        return [*map(stem, parts), stem("".join(parts))] if len(parts) > 1 else [*map(stem, parts)]
    found: list[str] = []
    for part in parts:
        # With no dictionary to find words by, single characters give recall and their pairs give precision.
        found += [*part, *map("".join, pairwise(part))] if is_unspaced(part) else [stem(part)]
    return found
