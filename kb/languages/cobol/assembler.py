"""The control sections of mainframe assembler, and the screens that BMS, a set of its macros, describes."""

import re
from itertools import takewhile

from ...outline import Outline, Symbol
from ...scan.scanner import Scanned, SourceFile
from .comments import purpose

_SECTION = re.compile(r"([\w$#@]+) +(?:CSECT|RSECT|START)\b")
_MAP = re.compile(r"([\w$#@]+) +DFHMDI\b")


class AssemblerScanner:
    def scan(self, file: SourceFile) -> Scanned:
        symbols = _definitions(file, _SECTION, "module")
        return Scanned(Outline(symbols), notice="of assembler, only the control sections are read")


class MapScanner:
    def scan(self, file: SourceFile) -> Scanned:
        lines = file.text.split("\n")
        comments = dict(takewhile(lambda each: each[1].startswith("*"), enumerate(lines, 1)))
        return Scanned(Outline(_definitions(file, _MAP, "section"), doc=purpose(comments, len(comments) + 1)))


def _definitions(file: SourceFile, heading: re.Pattern[str], kind: str) -> tuple[Symbol, ...]:
    lines = file.text.rstrip().split("\n")
    starts = [(number, found) for number, line in enumerate(lines, 1) if (found := heading.match(line))]
    ends = [number - 1 for number, _ in starts[1:]] + [len(lines)]
    return tuple(
        Symbol(found[1].upper(), found[1].upper(), kind, file.path, first, last, first, signature=found[0])
        for (first, found), last in zip(starts, ends, strict=False)
    )
