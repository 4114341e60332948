"""Every stored line that matches a pattern."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import InputError
from ..records import Match
from ..store.contents import Contents

LONGEST_PATTERN = 4_000
MOST_REPEATS = 100_000
"""Counted repeats are written out when a pattern is compiled."""
PATIENCE_SECONDS = 2.0
SECONDS_PER_CHARACTER = 1e-6
"""A regular expression gets both, which is many times what one needs unless it backtracks without end."""

# What could match a line end, or look past one. A pattern with none of it is tried on a whole file at once.
_SEES_OTHER_LINES = re.compile(r"\[\^|\[:|\(\?[^:]|\\[^\Wwdb]|[\x00-\x1f]")


def grep(
    contents: Contents, paths: Iterable[str], pattern: str, *, regex: bool, ignore_case: bool, word: bool
) -> Iterator[Match]:
    if not pattern or len(pattern) > LONGEST_PATTERN or "\n" in pattern:
        raise InputError(f"a pattern is one line of 1 to {LONGEST_PATTERN:,} characters")
    finder = (_Expression if regex else _Literal)(pattern, ignore_case, word)
    for path in paths:
        try:
            yield from (Match(path, number, line) for number, line in finder.lines(contents.text(path)))
        except TimeoutError:
            raise InputError(
                f"the regular expression was stopped in {path}, because it takes too long; "
                "avoid a repeat inside a repeat, as in (a+)+, and several .* in a row"
            ) from None


class _Literal:
    def __init__(self, pattern: str, ignore_case: bool, word: bool) -> None:
        escaped = re.escape(pattern)
        # The look behind comes last, so that the search can still skip ahead to the literal.
        whole = rf"{escaped}(?!\w)(?<!\w{escaped})" if word else escaped
        self._compiled: Any = re.compile(whole, re.IGNORECASE if ignore_case else 0)

    def lines(self, text: str) -> Iterator[tuple[int, str]]:
        number, position = 1, 0
        while position < len(text) and (found := self._search(text, position)):
            start = text.rfind("\n", 0, found.start()) + 1
            if start == len(text):
                return  # an empty match after the last line end
            end = text.find("\n", start) % (len(text) + 1)
            number += text.count("\n", position, start)
            yield number, text[start:end]
            number, position = number + 1, end + 1

    def _search(self, text: str, position: int) -> Any:
        return self._compiled.search(text, position)


class _Expression(_Literal):
    def __init__(self, pattern: str, ignore_case: bool, word: bool) -> None:
        import regex  # unlike `re`, it can be given a time limit

        counts = [max(int(count), 1) for count in re.findall(r"(?<!\\)\{(\d+)[,}]", pattern)]
        if (math.prod(counts) if "){" in pattern else sum(counts)) > MOST_REPEATS:
            raise InputError(f"the regular expression counts more than {MOST_REPEATS:,} repeats; use + or *")
        flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        try:
            self._compiled = regex.compile(pattern, flags)
            if word:
                self._compiled = regex.compile(rf"(?<!\w)(?:{pattern})(?!\w)", flags)
        except (regex.error, ValueError, LookupError, RecursionError) as error:
            raise InputError(f"the pattern is not a regular expression in Python's syntax: {error}") from error
        self._line_by_line = _SEES_OTHER_LINES.search(pattern) is not None
        self._seconds_left = PATIENCE_SECONDS

    def lines(self, text: str) -> Iterator[tuple[int, str]]:
        self._seconds_left += len(text) * SECONDS_PER_CHARACTER
        if not self._line_by_line:
            return super().lines(text)
        lines = text.removesuffix("\n").split("\n") if text else []
        return ((number, line) for number, line in enumerate(lines, 1) if self._search(line, 0))

    def _search(self, text: str, position: int) -> Any:
        if self._seconds_left <= 0:
            raise TimeoutError
        started = time.perf_counter()
        found = self._compiled.search(text, position, timeout=self._seconds_left)
        self._seconds_left -= time.perf_counter() - started
        return found
