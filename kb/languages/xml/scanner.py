"""Cuts XML at the children of its root. One with an `id` or a `name`, such as a mapper's statement, is a section."""

from contextlib import suppress
from xml.parsers import expat

from ...outline import Outline, Symbol
from ...scan.scanner import Scanned, Scanner, SourceFile

_SHORTEST_CHUNK = 12
_MOST_SECTIONS = 500
"""A file with more is data."""


def scanner(language: str) -> Scanner:
    return XmlScanner()


class XmlScanner:
    def scan(self, file: SourceFile) -> Scanned:
        parser = expat.ParserCreate()
        opened: list[tuple[int, dict[str, str]]] = []
        sections: list[Symbol] = []
        cuts = [1]

        def start(tag: str, attributes: dict[str, str]) -> None:
            opened.append((parser.CurrentLineNumber, attributes))

        def end(tag: str) -> None:
            (first, attributes), last = opened.pop(), parser.CurrentLineNumber
            if len(opened) != 1:
                return
            name = (attributes.get("id") or attributes.get("name") or "")[:200] if last > first else ""
            if name:
                sections.append(Symbol(name, name, "section", file.path, first, last, first, signature=f"<{tag}>"))
            if name or first - cuts[-1] >= _SHORTEST_CHUNK:
                cuts.append(first)

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.DefaultHandler = lambda data: None  # with this set, entities are not expanded
        with suppress(expat.ExpatError):  # what follows a fault is cut into windows
            parser.Parse(file.text, True)
        if len(sections) > _MOST_SECTIONS:
            return Scanned(Outline(), is_code=False, cut_at_definitions=False)
        return Scanned(Outline(tuple(sections)), is_code=False, cuts=tuple(cuts), cut_at_definitions=False)
