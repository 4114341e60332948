"""The Python in a notebook."""

import re

from ..files.notebook import Notebook

_MAGIC = re.compile(rb"(\s*)(?:[%!?][^\s=]|\w+\s*=\s*[%!]|[\w.]+\?+$)")
_MAGIC_OVER_PYTHON = re.compile(rb"%%(?:time|timeit|capture|prun)\b")


def python_of(notebook: Notebook) -> bytes:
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
    return b"\n".join(lines)
