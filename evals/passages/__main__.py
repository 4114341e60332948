"""Prints how often the context holds the answering function, at each budget.

python -m codeken.evals.passages CORPORA [--semble PYTHON] [--picture docs/recall.svg]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ...kb.records import Span
from ...tools.context import search_context
from ..retrieval import harness
from .picture import draw
from .questions import Package, load_packages, unpacked
from .scoring import HELD, share_shown, within_budget

BUDGETS = (500, 1_000, 2_000, 4_000, 8_000)
HEADLINE_BUDGET = 2_000
PEER_RESULTS = (10, 100)
"""Semble ranks its first ten better when asked for ten, so those come first and the longer list fills the rest."""


def measure(package: Package, options: argparse.Namespace) -> Iterator[tuple[str, int, float]]:
    """The share of the answering function that is shown, for each question, system and budget."""
    folder = unpacked(package, options.corpora)
    snapshot = harness.indexed(folder, options.work / package.name)
    questions = [question for question in package.questions if question.half == options.half]
    texts = [question.text for question in questions]
    peer = [options.semble.search(folder, texts, k) for k in PEER_RESULTS] if options.semble else []
    for number, question in enumerate(questions):
        for budget in BUDGETS:
            shown: dict[str, Sequence[Span]] = {
                "codeken": search_context(snapshot, [question.text], budget).sources,
                "codeken, no vectors": search_context(snapshot, [question.text], budget, mode="lexical").sources,
            }
            if peer:
                hits = dict.fromkeys(hit for answers in peer for hit in answers[number].hits)
                shown["Semble"] = within_budget(snapshot, hits, budget)
            for system, sources in shown.items():
                yield system, budget, share_shown(question, snapshot.lines(question.path), sources)


def report(options: argparse.Namespace) -> None:
    shares: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for package in load_packages():
        for system, budget, share in measure(package, options):
            shares[system][budget].append(share)
    recall = {
        system: {budget: fmean(share >= HELD for share in found) for budget, found in by_budget.items()}
        for system, by_budget in shares.items()
    }
    rows: list[list[str]] = []
    for system, by_budget in recall.items():
        headline = shares[system][HEADLINE_BUDGET]
        extremes = [fmean(share > 0 for share in headline), fmean(share == 1 for share in headline)]
        rows.append([system, *(f"{share:.0%}" for share in [*by_budget.values(), *extremes])])
    title = f"{len(shares['codeken'][HEADLINE_BUDGET])} model-labelled questions, {options.half} half"
    extremes = [f"Any line at {HEADLINE_BUDGET:,}", f"Whole at {HEADLINE_BUDGET:,}"]
    print(title, harness.table(["Held within", *(f"{budget:,}" for budget in BUDGETS), *extremes], rows), sep="\n\n")
    if options.picture:
        draw(recall, title, options.picture)


def main() -> None:
    parser = harness.new_parser(__doc__)
    parser.add_argument("corpora", type=Path, help="a folder for the packages; missing ones are downloaded into it")
    parser.add_argument("--half", choices=("tuning", "untuned"), default="untuned")
    parser.add_argument("--picture", type=Path, metavar="SVG", help="draw recall against budget; needs matplotlib")
    harness.run(parser, report)


if __name__ == "__main__":
    main()
