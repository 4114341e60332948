"""Printing: JSON for programs, colour and tables for a terminal, plain text for a pipe.

rich is imported only for a terminal, because it would double the time of a scripted search.
"""

import json
import logging
import re
import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager

import msgspec

from ...kb.records import Progress, silent

# Text from a repository or a model must not drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def print_json(value: object) -> None:
    """Dataclasses become objects."""
    print(json.dumps(msgspec.to_builtins(value)), flush=True)


def print_line(text: str = "", style: str | None = None) -> None:
    if style and sys.stdout.isatty():
        from rich.console import Console

        Console().print(harmless(text), style=style, markup=False, highlight=False, emoji=False, soft_wrap=True)
    else:
        print(harmless(text))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In a pipe, rows are tab-separated with no heading."""
    listed = list(rows)
    if not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(map(_one_line, row)) + "\n" for row in listed)
    elif listed:
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=None, header_style="bold", pad_edge=False)
        for place, (column, first) in enumerate(zip(columns, listed[0], strict=True)):
            justify = "right" if isinstance(first, int) else "left"
            table.add_column(column, justify=justify, overflow="fold", style="cyan" if place == 0 else None)
        for row in listed:
            table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else harmless(str(cell))) for cell in row))
        Console().print(table)


def _one_line(cell: object) -> str:
    text = str(cell)
    return text if text.isprintable() else " ".join(harmless(text).splitlines())


def print_code(text: str, path: str, start_line: int = 1) -> None:
    if not sys.stdout.isatty():
        print(harmless(text))
        return
    from rich.console import Console
    from rich.syntax import Syntax

    lexer = Syntax.guess_lexer(path)
    code = Syntax(harmless(text), lexer, theme="ansi_dark", line_numbers=True, start_line=start_line, word_wrap=True)
    Console().print(code)


def complain(message: str, *, as_json: bool = False) -> None:
    print(f"codeken: {harmless(' '.join(message.splitlines()))}", file=sys.stderr)
    if as_json:
        print_json({"error": message})


class _Notices(logging.Handler):
    """Says a thing once, even when a batch of queries or a server's loop meets it again and again."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._recent: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)
        if message not in self._recent:
            self._recent = [*self._recent[-4:], message]
            print(harmless(message), file=sys.stderr)


@contextmanager
def notices_on_stderr() -> Generator[None]:
    logger, handler = logging.getLogger("codeken"), _Notices()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bars() -> Generator[Progress]:
    """A bar for each stage on a terminal's stderr, gone when the job ends."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=Console(stderr=True), transient=True) as shown:
        tasks: dict[str, bars.TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = shown.add_task(stage)
            shown.update(tasks[stage], completed=done, total=total)

        yield advance
