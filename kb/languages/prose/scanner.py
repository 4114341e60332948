"""Finds the headings of Markdown, reStructuredText and POD."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ...outline import Outline, Symbol
from ...scan.scanner import Scanned, Scanner, SourceFile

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


def _pod_headings(lines: list[str]) -> Iterator[Heading]:
    for number, line in enumerate(lines, 1):
        if found := _POD_HEADING.match(line):
            yield Heading(int(found[1]), pod_text(found[2][: 2 * _LONGEST_TITLE]), number, number)


def _markdown_headings(lines: list[str]) -> Iterator[Heading]:
    from markdown_it import MarkdownIt  # slow to load, and Perl needs this module for POD alone

    front_matter = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:100] else 0
    blocks = MarkdownIt("commonmark").enable("table").disable("inline")
    tokens = blocks.parse("\n" * front_matter + "\n".join(lines[front_matter:]))
    for opening, title in pairwise(tokens):
        if opening.type == "heading_open" and opening.level == 0 and opening.map and title.content:
            yield Heading(int(opening.tag[1]), title.content.replace("\n", " "), opening.map[0] + 1, opening.map[1])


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


def scanner(language: str) -> Scanner:
    return ProseScanner({"markdown": _markdown_headings, "pod": _pod_headings, "rst": _rst_headings}[language])


@dataclass(frozen=True)
class ProseScanner:
    headings: Callable[[list[str]], Iterator[Heading]]

    def scan(self, file: SourceFile) -> Scanned:
        lines = file.text.removesuffix("\n").split("\n")
        sections = _sections(file.path, lines, list(self.headings(lines)), is_pod=self.headings is _pod_headings)
        outline = Outline(symbols=tuple(sections), doc=sections[0].doc if sections else "")
        return Scanned(outline, is_code=False, cuts=tuple(s.start_line for s in sections), cut_at_definitions=False)


def _sections(path: str, lines: list[str], headings: list[Heading], is_pod: bool) -> list[Symbol]:
    """A `section` for each heading, which lasts until the next heading of any level."""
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
        doc = pod_text(doc) if is_pod else doc
        sections.append(Symbol(title, name, "section", path, heading.line, last, heading.line, parent, doc=doc))
    return sections


def _first_paragraph(lines: list[str]) -> str:
    paragraphs = "\n".join(line.strip() for line in lines).strip().split("\n\n")
    return next((" ".join(text[:_LONGEST_DOC].split()) for text in paragraphs if text[:1].isalnum()), "")
