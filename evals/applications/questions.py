"""How often 2,000 tokens of context hold the answer to a question about an application.

python -m codeken.evals.applications.questions --checkouts FOLDER [--no-vectors] [--misses]

An answer is held if half of its lines are shown, or 20 of a longer one. A question may have several answers.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ...kb.records import Span
from ...tools.context import search_context
from ..retrieval.harness import indexed, new_parser, run, table
from ..retrieval.quality import add_vector_options
from ..retrieval.sets import Target, read_sets

SETS = Path(__file__).with_name("question_sets")
BUDGET = 2_000
ENOUGH_LINES = 20


def is_held(answer: Target, sources: Iterable[Span]) -> bool:
    lines = range(answer.start_line or 1, (answer.end_line or 1) + 1)
    shown = {n for span in sources if span.path == answer.path for n in range(span.start_line, span.end_line + 1)}
    return len(shown.intersection(lines)) >= min(len(lines) / 2, ENOUGH_LINES)


def report(options: argparse.Namespace) -> None:
    rows: list[tuple[str, int, int]] = []
    for each in read_sets(options.sets):
        folder = each.folder(options.checkouts)
        snapshot = indexed(folder, options.work / each.name, not options.no_vectors, options.embedder)
        held = 0
        for case in each.cases():
            sources = search_context(snapshot, [case.query], BUDGET).sources
            if any(is_held(answer, sources) for answer in case.relevant):
                held += 1
            elif options.misses:
                print(f"{each.name}: {case.query}")
        rows.append((each.name, len(each.queries), held))
    total = ("all", sum(row[1] for row in rows), sum(row[2] for row in rows))
    print(table(["Application", "Questions", "Held"], [*rows, total]))


def main() -> None:
    parser = new_parser(__doc__, with_semble=False)
    parser.add_argument("--checkouts", type=Path, required=True, help="holds each application under its set's name")
    parser.add_argument("--sets", type=Path, default=SETS, help="a folder with a JSON file for each application")
    parser.add_argument("--misses", action="store_true", help="print the questions whose answer was not held")
    add_vector_options(parser)
    run(parser, report)


if __name__ == "__main__":
    main()
