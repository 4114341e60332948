"""Building blocks of a page. Whatever goes through `text` or `code` is shown as written."""

import re
from collections.abc import Iterable, Sequence

from ...tools.rendered import fenced

# An underscore inside a word is not emphasis, and escaping it would make names hard to read and to grep.
_MARKUP = re.compile(r"[\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\d)[.)](?= |$)|#$")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"})
_CONTROL = re.compile(r"[\s\x00-\x1f\x7f]+")


def one_line(raw: str) -> str:
    return _CONTROL.sub(" ", raw).strip()


def text(raw: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(raw)).translate(_ENTITIES)


def code(raw: str) -> str:
    raw = one_line(raw)
    ticks = "`" * (_longest_run(raw) + 1)
    padding = " " if "`" in raw or not raw else ""
    return f"{ticks}{padding}{raw}{padding}{ticks}"


def fence(raw: str, language: str) -> str:
    return fenced(raw.rstrip(), language)


def table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    """Cells are Markdown; numbers are aligned right. A column with nothing in it is left out."""
    rows = list(rows)
    if not rows:
        return ""
    columns = [column for column in range(len(header)) if any(row[column] != "" for row in rows)]
    rule = ["--:" if isinstance(cell, int) else "---" for cell in rows[0]]
    return "\n".join(f"| {' | '.join(_cell(row[column]) for column in columns)} |" for row in [header, rule, *rows])


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def blocks(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def section(title: str, *parts: str, lead: str = "", level: int = 2) -> str:
    """Nothing at all, if it has no content."""
    return blocks(f"{'#' * level} {title}", lead, *parts) if any(parts) else ""


def listed(items: Sequence[str], limit: int) -> str:
    rest = len(items) - limit
    return ", ".join(items[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def _cell(value: str | int) -> str:
    # A table is split at bars before code spans are read, so those need their escape too.
    return f"{value:,}" if isinstance(value, int) else value.replace("|", "\\|")


def _longest_run(raw: str) -> int:
    return max(map(len, re.findall("`+", raw)), default=0)
