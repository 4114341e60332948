"""The control sections of mainframe assembler, so that COBOL's calls of them lead somewhere."""

import re

from ...outline import Outline, Symbol
from ...scan.scanner import Scanned, SourceFile

_SECTION = re.compile(r"([\w$#@]+) +(?:CSECT|RSECT|START)\b")


class AssemblerScanner:
    def scan(self, file: SourceFile) -> Scanned:
        lines = file.text.rstrip().split("\n")
        starts = [(number, found) for number, line in enumerate(lines, 1) if (found := _SECTION.match(line))]
        ends = [number - 1 for number, _ in starts[1:]] + [len(lines)]
        symbols = tuple(
            Symbol(found[1].upper(), found[1].upper(), "module", file.path, first, last, first, signature=found[0])
            for (first, found), last in zip(starts, ends, strict=False)
        )
        return Scanned(Outline(symbols), notice="of assembler, only the control sections are read")
