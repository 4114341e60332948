"""The terms of the lexical index: an identifier's stemmed words, and its whole form."""

from itertools import pairwise

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from .words import MAX_IDENTIFIER_CHARS, Memo, is_unspaced, split, tokens

MAX_TERM_CHARS = 64

_stemmer = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()

stem = Memo(lambda word: "".join(_stemmer.analyze(word[:MAX_TERM_CHARS]))).__getitem__


def terms(text: str) -> str:
    """Separated by spaces, as the index takes them."""
    return " ".join(map(_expansion, tokens(text)))


def _expand(token: str) -> str:
    if token.isascii():
        parts = split(token) if len(token) <= MAX_IDENTIFIER_CHARS else [token.lower()]
        return " ".join(map(stem, [*parts, "".join(parts)] if len(parts) > 1 else parts))
    found: list[str] = []
    for part in split(token):
        # With no dictionary to find words by, single characters give recall and their pairs give precision.
        found += [*part, *map("".join, pairwise(part))] if is_unspaced(part) else [stem(part)]
    return " ".join(found)


_expansion = Memo(_expand).__getitem__
