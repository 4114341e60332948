"""Line numbers by offset, in four bytes a line: a list of millions of short strings would not fit."""

import re
from array import array
from bisect import bisect_right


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
