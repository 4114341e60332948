"""The search command."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...kb import InputError, Snapshot
from ...kb.records import Hit, SearchMode
from .options import AsJson, Where
from .output import print_code, print_json, print_line

SHOWN_LINES = 12
SHOWN_COLUMNS = 240

Mode = Annotated[SearchMode, typer.Option(help="auto uses vectors for questions, not for names.")]
Queries = Annotated[
    Path | None,
    typer.Option(
        "--queries", metavar="FILE", help="Read one query a line (- for stdin); print one JSON object a line."
    ),
]


def search(
    where: Where,
    query: Annotated[str | None, typer.Argument(help="A name, or a question in plain words.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many results.")] = 10,
    file: Annotated[str | None, typer.Option("--file", help="Search only this file or folder.")] = None,
    mode: Mode = "auto",
    queries: Queries = None,
    as_json: AsJson = False,
) -> None:
    """Find code by name or by question: each file's best passage before any file's second."""
    if (query is None) == (queries is None):
        raise InputError("give either a query or --queries FILE")
    batch = None if queries is None else read_queries(queries)
    snapshot = where.open(create=True).snapshot()
    within = None if file is None else snapshot.select(file)
    if batch is not None:
        for line in batch:
            # A blank line gets an empty answer, so that the lines of input and output stay paired.
            print_json({"query": line, "results": snapshot.search(line, k, within, mode) if line else []})
    elif as_json:
        print_json({"results": snapshot.search(query or "", k, within, mode)})
    else:
        _show(snapshot, snapshot.search(query or "", k, within, mode), query or "")


def read_queries(file: Path) -> Iterator[str]:
    """Standard input is read as it comes, so that one process can answer a program's queries in turn."""
    from ...kb.files.decode import decode
    from ...kb.text import split_lines

    if str(file) == "-":
        return (line.decode("utf-8-sig", "replace").strip() for line in sys.stdin.buffer)
    try:
        return map(str.strip, split_lines(decode("queries.txt", file.read_bytes()).text))
    except OSError as error:
        raise InputError(f"{file} could not be read: {error.strerror}") from error


def _show(snapshot: Snapshot, hits: Sequence[Hit], query: str) -> None:
    if not hits:
        print("Nothing matches.", file=sys.stderr)
    for hit in hits:
        lines = hit.text.split("\n")
        first = _best_window(snapshot, lines, query)
        shown = lines[first : first + SHOWN_LINES]
        print_line(f"{hit.path}:{hit.start_line}-{hit.end_line}", "bold cyan")
        if first:
            print_line("...", "dim")
        print_code("\n".join(line[:SHOWN_COLUMNS] for line in shown), hit.path, hit.start_line + first)
        if first + len(shown) < len(lines):
            print_line("...", "dim")
        print_line()


def _best_window(snapshot: Snapshot, lines: Sequence[str], query: str) -> int:
    """The first of the runs of lines that hold the most of the query's terms."""
    held = snapshot.searcher.terms_matched(query, [line[:SHOWN_COLUMNS] for line in lines])
    starts = range(max(len(lines) - SHOWN_LINES, 0) + 1)
    return max(starts, key=lambda start: len(set[str]().union(*held[start : start + SHOWN_LINES])))
