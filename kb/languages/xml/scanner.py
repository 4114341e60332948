"""Cuts XML at the children of its root. One with an `id` or a `name`, such as a mapper's statement, is a section."""

import re
from contextlib import suppress
from xml.parsers import expat

from ...outline import Import, Outline, Symbol
from ...paths import role_of
from ...scan.scanner import Scanned, Scanner, SourceFile

_SHORTEST_CHUNK = 12
_MOST_SECTIONS = 500
"""A file with more is data."""
_CLASS = re.compile(r"(?:[a-z]\w*\.)+[A-Z]\w*")


def scanner(language: str) -> Scanner:
    return XmlScanner()


class XmlScanner:
    def scan(self, file: SourceFile) -> Scanned:
        parser = expat.ParserCreate()
        opened: list[tuple[int, dict[str, str]]] = []
        sections: list[Symbol] = []
        cuts = [1]
        classes: dict[str, Import] = {}

        def note(text: str) -> None:
            if _CLASS.fullmatch(name := text.strip()):
                classes.setdefault(name, Import(name, parser.CurrentLineNumber))

        def start(tag: str, attributes: dict[str, str]) -> None:
            opened.append((parser.CurrentLineNumber, attributes))
            for value in attributes.values():
                note(value)

        def end(tag: str) -> None:
            (first, attributes), last = opened.pop(), parser.CurrentLineNumber
            if len(opened) != 1:
                return
            name = (attributes.get("id") or attributes.get("name") or "")[:200] if last > first else ""
            if name:
                sections.append(Symbol(name, name, "section", file.path, first, last, first, signature=f"<{tag}>"))
            if name or first - cuts[-1] >= _SHORTEST_CHUNK:
                cuts.append(first)

        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, note
        parser.DefaultHandler = lambda data: None  # with this set, entities are not expanded
        with suppress(expat.ExpatError):  # what follows a fault is cut into windows
            parser.Parse(file.text, True)
        if len(sections) > _MOST_SECTIONS:
            return Scanned(Outline(), is_code=False, cut_at_definitions=False)
        is_code = role_of(file.path) == "source"
        outline = Outline(tuple(sections), tuple(classes.values()) if is_code else ())
        return Scanned(outline, is_code=is_code, cuts=tuple(cuts), cut_at_definitions=False)
