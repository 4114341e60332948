"""A notebook is cut at its cells, and the Python in them is scanned as one file."""

import re
from dataclasses import replace

from ...files.notebook import Notebook
from ...outline import Outline
from ...scan.scanner import Scanned, Scanner, SourceFile, UnscannableError, load_scanner

_MAGIC = re.compile(rb"(\s*)(?:[%!?][^\s=]|\w+\s*=\s*[%!]|[\w.]+\?+$)")
_MAGIC_OVER_PYTHON = re.compile(rb"%%(?:time|timeit|capture|prun)\b")


def scanner(language: str) -> Scanner:
    return NotebookScanner(load_scanner("python"))


class NotebookScanner:
    def __init__(self, python: Scanner) -> None:
        self._python = python

    def scan(self, file: SourceFile) -> Scanned:
        if file.notebook is None:
            raise UnscannableError("not a valid notebook")
        scanned = Scanned(Outline(), is_code=False)
        if file.notebook.language == "python":
            scanned = self._python.scan(replace(file, text=_python_of(file.notebook)))
        return replace(scanned, cuts=tuple(cell.start_line for cell in file.notebook.cells), cut_at_definitions=False)


def _python_of(notebook: Notebook) -> str:
    """Its text with prose and magics blanked, so that every offset and line stays where it was."""
    lines = notebook.text.encode().split(b"\n")
    for cell in notebook.cells:
        opening = lines[cell.start_line - 1]
        is_python = cell.kind == "code" and (not opening.startswith(b"%%") or _MAGIC_OVER_PYTHON.match(opening))
        for index in range(cell.start_line - 1, cell.end_line):
            if not is_python:
                lines[index] = b" " * len(lines[index])
            elif magic := _MAGIC.match(lines[index]):
                lines[index] = (magic[1] + b"0").ljust(len(lines[index]))  # it may be the only statement of a block
    return b"\n".join(lines).decode()
