"""Every stored line that matches a pattern."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ..errors import InputError
from ..files.regexes import LONGEST_PATTERN, TOO_SLOW, UserRegex
from ..records import Match
from ..store.contents import Contents

_ATOM = re.compile(r"\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]")
"""An escape, or a class of characters."""
_NEEDS_SINGLE_LINES = re.compile(r"\(\?(?![:=!<>]|P<|i\))|\(\*|\\(?![\Wwdsb_WDSt]|[1-9](?!\d))|[\x00-\x1f]")
"""Flags and rare escapes, which may see a line end in ways that `_within_lines` does not know."""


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
            raise InputError(f"the regular expression was stopped in {path}, {TOO_SLOW}") from None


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
        """One search of a whole file is many times faster than one of each line."""
        compiled = partial(UserRegex, ignore_case=ignore_case, word=word)
        as_typed = compiled(pattern)  # so that an error names a place in what was typed
        narrowed = "" if _NEEDS_SINGLE_LINES.search(pattern) else _ATOM.sub(_within_lines, pattern)
        self._line_by_line = not 0 < len(narrowed) <= LONGEST_PATTERN
        self._expression = as_typed if self._line_by_line else compiled(narrowed)

    def lines(self, text: str) -> Iterator[tuple[int, str]]:
        self._expression.allow_for(text)
        if not self._line_by_line:
            return super().lines(text)
        lines = text.removesuffix("\n").split("\n") if text else []
        return ((number, line) for number, line in enumerate(lines, 1) if self._search(line, 0))

    def _search(self, text: str, position: int) -> Any:
        return self._expression.search(text, position)


def _within_lines(atom: re.Match[str]) -> str:
    """The same atom, except that it does not match a line end."""
    if atom[0] in (r"\s", "[[:space:]]"):
        return r"[^\S\n]"  # a plain class repeats much faster than a group
    matches_line_end = not atom[0][1:].isdigit() and UserRegex(atom[0]).search("\n", 0)
    return rf"(?:(?!\n){atom[0]})" if matches_line_end else atom[0]
