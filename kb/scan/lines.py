"""Line numbers by offset, in four bytes a line: a list of millions of short strings would not fit."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import overload

from ..text import split_lines

_SPLIT_AT_ONCE = 500_000


class Lines:
    def __init__(self, text: str | bytes) -> None:
        breaks = re.finditer("\n", text) if isinstance(text, str) else re.finditer(b"\n", text)
        self._starts = array("I", [0])
        self._starts.extend(found.end() for found in breaks)
        if self._starts[-1] < len(text):
            self._starts.append(len(text) + 1)
        self.count = len(self._starts) - 1

    def number_at(self, offset: int) -> int:
        return max(1, min(bisect_right(self._starts, offset), self.count))

    def span(self, first: int, last: int) -> slice:
        """Lines `first` to `last`, without the final newline."""
        return slice(self._starts[first - 1], self._starts[last] - 1)


class TextLines(Sequence[str]):
    """The lines of a text whose newlines are `\\n`, each cut out only when it is asked for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = Lines(text)

    def __len__(self) -> int:
        return self._lines.count

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        numbers = range(1, len(self) + 1)[index]
        if isinstance(numbers, int):
            return self._text[self._lines.span(numbers, numbers)]
        if numbers and numbers.step == 1:
            return self._text[self._lines.span(numbers[0], numbers[-1])].split("\n")
        return [self[number - 1] for number in numbers]


def lines_of(text: str) -> Sequence[str]:
    return TextLines(text) if len(text) > _SPLIT_AT_ONCE else tuple(split_lines(text))
