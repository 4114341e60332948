"""Finds whole words in a file. A regex that starts at a word's edge tries every byte, which is several times slower."""

import re
from collections.abc import Iterator
from functools import cache

_ONLY_WORDS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_MOST_SEARCHES = 40
"""For more words than this, one slow pass is quicker than a fast one for each."""


class Words:
    def __init__(self, source: bytes) -> None:
        self._spaced = b" " + source.translate(_ONLY_WORDS) + b" "
        self._distinct = b" " + b" ".join(set(self._spaced.split())) + b" "

    def offsets(self, word: bytes) -> Iterator[int]:
        at = -1
        while word and (at := self._spaced.find(b" " + word + b" ", at + 1)) >= 0:
            yield at

    def matching(self, names: str) -> list[int]:
        """The offsets of the words that match a regex, in order."""
        words = _whole(names).findall(self._distinct)
        if len(words) > _MOST_SEARCHES:
            return [found.start() for found in _whole(names).finditer(self._spaced)]
        return sorted(at for word in words for at in self.offsets(word))


@cache
def _whole(names: str) -> re.Pattern[bytes]:
    return re.compile(rf" ((?:{names}))(?= )".encode())
