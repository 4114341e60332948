"""XML with the line of each element and piece of text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    content: list[Element | tuple[int, str]] = field(default_factory=list["Element | tuple[int, str]"])

    @property
    def children(self) -> list[Element]:
        return [part for part in self.content if isinstance(part, Element)]

    @property
    def text(self) -> str:
        return "".join(piece for _, piece in self.pieces()).strip()

    def child_text(self, *tags: str) -> str:
        return next((child.text for child in self.children if child.tag in tags), "")

    def pieces(self) -> Iterator[tuple[int, str]]:
        """Its text and its children's, each piece with its line."""
        for part in self.content:
            yield from [(part.line, " "), *part.pieces(), (part.line, " ")] if isinstance(part, Element) else [part]


def elements(text: str) -> list[Element]:
    """All of them, parents first, without namespaces. expat fetches no external entity, and limits internal ones."""
    parser = expat.ParserCreate()
    found: list[Element] = []
    stack = [Element("", {}, 0)]
    blank_lines = text.count("\n", 0, len(text) - len(text.lstrip()))

    def start(tag: str, attributes: dict[str, str]) -> None:
        found.append(Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber + blank_lines))
        stack[-1].content.append(found[-1])
        stack.append(found[-1])

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].content.append((parser.CurrentLineNumber + blank_lines, data))
    parser.Parse(text.lstrip(), True)
    return found
