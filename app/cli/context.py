"""The context command."""

import logging
from typing import Annotated

import typer

from ...kb import InputError
from .options import AsJson, Where
from .output import print_json, print_line
from .search import Mode, Queries, read_queries

log = logging.getLogger(__name__)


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
    from ...tools.context import file_context, search_context
    from ...tools.rendered import Context, check_budget

    if (query is None) == (queries is None):
        raise InputError("give either a query or --queries FILE")
    check_budget(budget)
    batch = None if queries is None else read_queries(queries)
    snapshot = where.open(create=True).snapshot()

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
