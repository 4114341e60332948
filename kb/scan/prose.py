"""Finds the headings of Markdown, reStructuredText and POD."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..outline import Outline, Symbol

_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_ATX = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_SETEXT = re.compile(r" {0,3}(?:(=+)|-{2,})[ \t]*")
_NOT_A_PARAGRAPH = re.compile(r"\s*$| {4}|\t| {0,3}(?:[-*+>|<#]|\d+[.)] |```|~~~)")
_ADORNMENT = re.compile(r"""([-=~^"'`#*+_:.<>])\1+[ \t]*""")
_POD_HEADING = re.compile(r"=head([1-6])\s+(\S.*)")
_POD_CODE = re.compile(r"[A-Z]<<+\s+(.*?)\s+>>+|[A-Z]<([^<>]*)>")
_POD_ESCAPES = {"E<lt>": "‹", "E<gt>": "›", "E<sol>": "/", "E<verbar>": "|"}  # noqa: RUF001
_LONGEST_TITLE = 200
_LONGEST_DOC = 400


class Heading(NamedTuple):
    level: int
    title: str
    line: int
    last_line: int
    """Of the heading itself, with its underline."""


def pod_text(text: str) -> str:
    """Without formatting codes such as `C<...>`."""
    for escape, character in _POD_ESCAPES.items():
        text = text.replace(escape, character)
    for _ in range(3):  # codes nest
        text = _POD_CODE.sub(_plain_code, text)
    return text.replace(_POD_ESCAPES["E<lt>"], "<").replace(_POD_ESCAPES["E<gt>"], ">")


def _plain_code(code: re.Match[str]) -> str:
    inside = code[1] or code[2] or ""
    if code[0].startswith("L"):  # a link reads as its label, or else as its target
        return inside.partition("|")[0].replace('"', "").removeprefix("/")
    return "" if code[0].startswith("X") else inside


def pod_headings(lines: list[str]) -> Iterator[Heading]:
    for number, line in enumerate(lines, 1):
        if found := _POD_HEADING.match(line):
            yield Heading(int(found[1]), pod_text(found[2][: 2 * _LONGEST_TITLE]), number, number)


def _markdown_headings(lines: list[str]) -> Iterator[Heading]:
    fence, in_comment = "", False
    front_matter = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:100] else 0
    for number, line in enumerate(lines[front_matter:], front_matter + 1):
        marks = _FENCE.match(line)
        if fence:
            if marks and marks[1].startswith(fence) and not line[marks.end() :].strip():
                fence = ""
        elif in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        elif marks:
            fence = marks[1]
        elif found := _ATX.match(line):
            title = found[2].rstrip()
            yield Heading(len(found[1]), bare if (bare := title.rstrip("#")).endswith(" ") else title, number, number)
        elif number - 1 > front_matter and (found := _SETEXT.fullmatch(line)):
            title = lines[number - 2]
            if not _NOT_A_PARAGRAPH.match(title) and not _SETEXT.fullmatch(title):
                yield Heading(1 if found[1] else 2, title, number - 1, number)


def _rst_headings(lines: list[str]) -> Iterator[Heading]:
    styles: dict[tuple[str, bool], int] = {}
    last_underline = -1
    for index in range(1, len(lines)):
        title, under = lines[index - 1], lines[index].rstrip()
        if not _ADORNMENT.fullmatch(under) or not title.strip() or _ADORNMENT.fullmatch(title):
            continue
        above = lines[index - 2].rstrip() if index - 2 > last_underline else ""
        overlined = above == under
        if (overlined or not (above or title[0].isspace())) and len(under) >= min(len(title.strip()), 4):
            level = styles.setdefault((under[0], overlined), len(styles) + 1)
            last_underline = index
            yield Heading(level, title, index - overlined, index + 1)


HEADINGS: dict[str, Callable[[list[str]], Iterator[Heading]]] = {
    "markdown": _markdown_headings,
    "pod": pod_headings,
    "rst": _rst_headings,
}


def prose_outline(path: str, language: str, text: str) -> Outline:
    """A `section` for each heading, which lasts until the next heading of any level."""
    lines = text.removesuffix("\n").split("\n")
    headings = list(HEADINGS[language](lines))
    sections: list[Symbol] = []
    above: list[tuple[int, str]] = []
    for heading, after in zip(headings, [*(found.line for found in headings[1:]), len(lines) + 1], strict=False):
        above = [(level, name) for level, name in above if level < heading.level]
        parent = above[-1][1] if above else ""
        title = heading.title.strip()[:_LONGEST_TITLE]
        name = f"{parent} > {title}" if parent else title
        above.append((heading.level, name))
        last = after - 1
        while last > heading.line and not lines[last - 1].strip():
            last -= 1
        doc = _first_paragraph(lines[heading.last_line : min(last, heading.last_line + 20)])
        doc = pod_text(doc) if language == "pod" else doc
        sections.append(Symbol(title, name, "section", path, heading.line, last, heading.line, parent, doc=doc))
    return Outline(symbols=tuple(sections), doc=sections[0].doc if sections else "")


def _first_paragraph(lines: list[str]) -> str:
    paragraphs = "\n".join(line.strip() for line in lines).strip().split("\n\n")
    return next((" ".join(text[:_LONGEST_DOC].split()) for text in paragraphs if text[:1].isalnum()), "")
