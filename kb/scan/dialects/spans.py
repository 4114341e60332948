"""Byte ranges that may nest, kept by name."""

from bisect import bisect, insort
from collections import defaultdict

from tree_sitter import Node


class Spans:
    def __init__(self) -> None:
        self._starts: defaultdict[str, list[int]] = defaultdict(list)
        self._ends: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, name: str, node: Node) -> None:
        insort(self._starts[name], node.start_byte)
        insort(self._ends[name], node.end_byte)

    def cover(self, name: str, position: int) -> bool:
        """A position is inside one if more have begun than ended."""
        return bisect(self._starts.get(name, ()), position) > bisect(self._ends.get(name, ()), position)
