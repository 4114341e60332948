"""COBOL's text as words: without sequence numbers, comments and the margin, in fixed or free form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_INDICATOR, _MARGIN = 6, 72
_FORMAT = re.compile(r""">>\s*SOURCE\s+(?:FORMAT\s+)?(?:IS\s+)?(\w+)|\$\s*SET\s+SOURCEFORMAT\W+(\w+)""", re.IGNORECASE)
_WORD = re.compile(r"""\*>.*|"[^"]*"?|'[^']*'?|==|\.(?!\S)|[()]|(?:[^\s"'(),;.=]|\.(?=\S))+|=""")


class Word(NamedTuple):
    text: str
    """In upper case, unless it is a literal. A literal keeps its quotes; the period that ends a sentence is a word."""
    line: int

    @property
    def is_literal(self) -> bool:
        return self.text[0] in "\"'"

    @property
    def value(self) -> str:
        return self.text.strip("\"'").strip()


@dataclass(frozen=True)
class Source:
    words: list[Word]
    comments: dict[int, str]
    """The text of each line that is only a comment."""


def read_source(text: str) -> Source:
    source = Source([], {})
    for number, indicator, code in code_lines(text):
        if indicator in "*/":
            source.comments[number] = code
            continue
        found = [word for word in _WORD.findall(code) if not word.startswith("*>")]
        words = [Word(word if word[0] in "\"'" else word.upper(), number) for word in found]
        if indicator == "-" and words and source.words:
            start, rest = source.words.pop(), words.pop(0)
            source.words.append(Word(start.text + rest.text[rest.is_literal :], start.line))
        source.words.extend(words)
    return source


def code_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, its indicator (`*` for a comment, `-` for a continuation), and its code."""
    lines = text.expandtabs().split("\n")
    is_fixed = _looks_fixed(lines)
    # Compilers can be told to read past the margin, and then lines are longer than a card.
    margin = _MARGIN if all(len(line.rstrip()) <= 80 or line[_INDICATOR] in "*/" for line in lines) else None
    for number, line in enumerate(lines, 1):
        if directive := _FORMAT.search(line):
            is_fixed = (directive[1] or directive[2]).upper() != "FREE"
        elif line.lstrip().startswith("*>"):
            yield number, "*", line.lstrip()[2:]
        elif not is_fixed:
            yield number, " ", line
        elif len(line) > _INDICATOR:
            yield number, line[_INDICATOR], line[_INDICATOR + 1 : margin]


def _looks_fixed(lines: list[str]) -> bool:
    """In free form, some code begins left of the indicator's column and runs through it."""
    code = [line for line in lines if len(line) > _INDICATOR and not line.lstrip().startswith(("*>", ">>"))]
    return 20 * sum(line[_INDICATOR] not in " */-Dd$" for line in code) <= len(code)
