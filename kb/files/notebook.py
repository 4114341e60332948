"""A Jupyter notebook as text: the sources of its cells, without their outputs."""

import json
from dataclasses import dataclass
from typing import Any

from ..text import split_lines


@dataclass(frozen=True, slots=True)
class Cell:
    kind: str
    """`code`, `markdown` or `raw`."""
    start_line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Notebook:
    text: str
    """The cells that are not blank, with an empty line between them."""
    cells: tuple[Cell, ...]
    language: str


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_notebook(document: str) -> Notebook | None:
    """None if `document` is not a notebook of format 3 or 4, as after a merge conflict."""
    try:
        notebook = json.loads(document, strict=False)
        return _flatten(notebook)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _flatten(notebook: Any) -> Notebook:
    lines: list[str] = []
    cells: list[Cell] = []
    for sheet in notebook.get("worksheets") or [notebook]:
        for cell in sheet["cells"]:
            source = "".join(cell.get("source") or cell.get("input") or "")
            if not source.strip():
                continue
            if lines:
                lines.append("")
            start = len(lines) + 1
            lines += split_lines(source)
            kind = cell.get("cell_type")
            cells.append(Cell(kind if kind in ("code", "raw") else "markdown", start, len(lines)))
    text = "".join(f"{line}\n" for line in lines)
    # JSON can spell half a surrogate pair, which no encoder downstream accepts.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Notebook(text, tuple(cells), _language(notebook))


def _language(notebook: Any) -> str:
    for table, key in (("language_info", "name"), ("kernelspec", "language")):
        try:
            return notebook["metadata"][table][key].lower()
        except (LookupError, TypeError, AttributeError):
            continue
    return "python"
