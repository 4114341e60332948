"""Commands that find code: `search`, `context`, `similar` and `clones`."""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from ....kb import InputError, Snapshot
from ....kb.records import Hit, SearchMode
from ....kb.text import counted, detect_encoding, split_lines, to_text
from ..options import AsJson, Where
from ..output import print_code, print_json, print_line

SHOWN_LINES = 12
SHOWN_COLUMNS = 240

log = logging.getLogger(__name__)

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
    snapshot = where.open(create=True, once=batch is None).snapshot()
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
    if str(file) == "-":
        return (line.decode("utf-8-sig", "replace").strip() for line in sys.stdin.buffer)
    try:
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file} could not be read: {error.strerror}") from error
    return map(str.strip, split_lines(to_text(data, detect_encoding(data))))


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


def context(
    where: Where,
    query: Annotated[str | None, typer.Argument(help="A name, or a question in plain words.")] = None,
    budget: Annotated[int, typer.Option(metavar="N", help="The most cl100k_base tokens to print.")] = 2_000,
    file: Annotated[str | None, typer.Option("--file", help="Keep to this file or folder.")] = None,
    mode: Mode = "auto",
    queries: Queries = None,
    as_json: AsJson = False,
) -> None:
    """Print the code that answers a question, within a token budget, ready to paste into a prompt."""
    from ....tools.context import file_context, search_context
    from ....tools.rendered import Context, check_budget

    if (query is None) == (queries is None):
        raise InputError("give either a query or --queries FILE")
    check_budget(budget)
    batch = None if queries is None else read_queries(queries)
    snapshot = where.open(create=True, once=batch is None).masked().snapshot()

    def answer(question: str) -> Context:
        if file is None:
            return search_context(snapshot, [question], budget, mode=mode)
        return file_context(snapshot, question, file, budget, mode)

    if batch is not None:
        for line in batch:
            # A blank line gets an empty answer, so that the lines of input and output stay paired.
            print_json(answer(line) if line else Context("", 0))
    elif as_json:
        print_json(answer(query or ""))
    elif text := answer(query or "").text:
        print_line(text)
    else:
        log.warning("Nothing fits in that budget; raise it.")


def similar(
    where: Where,
    place: Annotated[str, typer.Argument(metavar="FILE:LINE", help="Any line of a function.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find functions like this one: its copies, even renamed or edited, then those with the same purpose."""
    file, _, lines = place.rpartition(":")
    line = lines.partition("-")[0]  # a citation's range may be pasted as it is
    if not file or not line.isdecimal() or len(line) > 18:
        raise InputError(f"give a place as FILE:LINE, such as app.py:120, not {place}")
    snapshot = where.open(once=True).snapshot()
    hits = snapshot.similar(file, int(line), k)
    if as_json:
        print_json({"results": hits})
        return
    if not hits:
        log.warning("No function is like this one.")
    for hit in hits:
        text = hit.text.split("\n")
        print_line(f"{hit.path}:{hit.start_line}-{hit.end_line}  {hit.score:.2f}", "bold cyan")
        print_code("\n".join(text[:SHOWN_LINES]), hit.path, hit.start_line)
        print_line("...\n" if len(text) > SHOWN_LINES else "", "dim")


def clones(
    where: Where,
    file: Annotated[
        str | None, typer.Option("--file", help="Only groups with a member in this file or folder.")
    ] = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="1 keeps exact copies only, and 0.9 renamed ones too.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """List groups of functions that are copies of each other, those that repeat the most code first."""
    from ....tools.uses import not_compared  # `search` does not need it

    snapshot = where.open().snapshot()
    paths = set(snapshot.select(file))
    groups = [group for group in snapshot.clones(min_score) if any(each.path in paths for each in group.members)]
    if gap := not_compared(snapshot, sorted(paths)):
        log.warning("%s", gap)
    if as_json:
        keys = ("name", "qualified_name", "path", "start_line", "end_line")
        listed = [
            {"score": group.score, "members": [{key: getattr(each, key) for key in keys} for each in group.members]}
            for group in groups
        ]
        print_json({"groups": listed})
        return
    if not groups:
        log.warning("No copies found.")
    for group in groups:
        print_line(f"{counted(len(group.members), 'function')}, {group.score:.0%} alike", "bold")
        for member in group.members:
            print_line(f"  {member.path}:{member.start_line}-{member.end_line}  {member.qualified_name}")
