"""NDCG@10 of search on folders of query sets, as the mean over repositories.

python -m codeken.evals.retrieval.quality SETS... --checkouts FOLDER [--semble PYTHON]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ...kb.records import SearchMode
from .harness import indexed, new_parser, run, table
from .sets import DEPTH, Case, Found, ndcg, read_sets

MODES: dict[str, SearchMode] = {"Lexical": "lexical", "Vectors alone": "vector", "Both (auto)": "auto"}


def scores(folder: Path, name: str, cases: Sequence[Case], options: argparse.Namespace) -> dict[str, float]:
    """By system."""
    snapshot = indexed(folder, options.work / name, not options.no_vectors, options.embedder)
    modes: dict[str, SearchMode] = {
        system: mode for system, mode in MODES.items() if mode == "lexical" or not options.no_vectors
    }
    answers: dict[str, Sequence[Sequence[Found]]] = {
        system: [snapshot.search(case.query, DEPTH, mode=mode) for case in cases] for system, mode in modes.items()
    }
    if options.semble:
        answers["Semble"] = [answer.hits for answer in options.semble.search(folder, [case.query for case in cases])]
    return {
        system: fmean(ndcg(hits, case.relevant) for hits, case in zip(found, cases, strict=True))
        for system, found in answers.items()
    }


def add_vector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-vectors", action="store_true", help="score lexical search only")
    parser.add_argument("--embedder", help="instead of the default")


def report(options: argparse.Namespace) -> None:
    rows: list[Sequence[object]] = []
    systems: list[str] = []
    for folder in options.sets:
        sets = read_sets(folder)
        results = [scores(each.folder(options.checkouts), each.name, each.cases(), options) for each in sets]
        systems = list(results[0])
        if options.each:
            pairs = zip(sets, results, strict=True)
            rows += [[f"{folder.name}/{each.name}", len(each.queries), *result.values()] for each, result in pairs]
        means = [fmean(result[system] for result in results) for system in systems]
        rows.append([folder.name, sum(len(each.queries) for each in sets), *means])
    print(table(["NDCG@10", "Queries", *systems], rows))


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with a JSON file for each repository")
    parser.add_argument("--checkouts", type=Path, required=True, help="holds each repository under its set's name")
    parser.add_argument("--each", action="store_true", help="add a row for each repository")
    add_vector_options(parser)
    run(parser, report)


if __name__ == "__main__":
    main()
