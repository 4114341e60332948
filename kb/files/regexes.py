"""A regular expression from a user or a stranger, which can take neither much time nor much memory."""

import math
import re
import time
from collections.abc import Collection, Iterator
from typing import Any

from ..errors import InputError

LONGEST_PATTERN = 4_000
MOST_REPEATS = 100_000
"""Counted repeats are written out when a pattern is compiled."""
PATIENCE_SECONDS = 2.0
SECONDS_PER_CHARACTER = 1e-6
"""A regular expression gets both, which is many times what one needs unless it backtracks without end."""
TOO_SLOW = "because it takes too long; avoid a repeat inside a repeat, as in (a+)+, and several .* in a row"


class UserRegex:
    """Its searches raise `TimeoutError` once they have used up their time together."""

    def __init__(self, pattern: str, *, ignore_case: bool = False, word: bool = False) -> None:
        import regex  # unlike `re`, it can be given a time limit

        if len(pattern) > LONGEST_PATTERN:
            raise InputError(f"a pattern has at most {LONGEST_PATTERN:,} characters")
        counts = [max(int(count), 1) for count in re.findall(r"(?<!\\)\{(\d+)[,}]", pattern)]
        if (math.prod(counts) if re.search(r"\)\s*\{", pattern) else sum(counts)) > MOST_REPEATS:
            raise InputError(f"the regular expression counts more than {MOST_REPEATS:,} repeats; use + or *")
        flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
        try:
            self._compiled: Any = regex.compile(pattern, flags)
            if word:
                self._compiled = regex.compile(rf"(?<!\w)(?:{pattern})(?!\w)", flags)
        except (regex.error, ValueError, LookupError, RecursionError) as error:
            raise InputError(f"the pattern is not a regular expression in Python's syntax: {error}") from error
        self.groups: Collection[str] = self._compiled.groupindex
        self._seconds_left = PATIENCE_SECONDS

    def allow_for(self, text: str) -> None:
        self._seconds_left += len(text) * SECONDS_PER_CHARACTER

    def search(self, text: str, position: int) -> Any:
        if self._seconds_left <= 0:
            raise TimeoutError
        started = time.perf_counter()
        found = self._compiled.search(text, position, timeout=self._seconds_left)
        self._seconds_left -= time.perf_counter() - started
        return found

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        self.allow_for(text)
        position = 0
        while position <= len(text) and (found := self.search(text, position)):
            yield found
            position = max(found.end(), position + 1)
