"""Fits the ranking weights, and reports how they score on repositories that they were not fitted on.

python -m codeken.evals.retrieval.fit SETS... --checkouts FOLDER [--packages FOLDER] [--write]

Every query teaches the weights of files. Those of passages come from the questions in `functions/`, the tuning half
of the passage questions, and names drawn from each repository.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ...kb import Snapshot
from ...kb.paths import role_of
from ...kb.records import Span
from ...kb.search.lexical.documents import TYPE, Level
from ...kb.search.matches import Matches
from ...kb.search.searcher import WEIGHTS_FILE, Profile, Weights
from ...kb.search.signals import file_signals, passage_signals, weigh
from ..passages.questions import load_packages, unpacked
from .harness import indexed, new_parser, run, table
from .regression import Example, fit, folds, mean_by_group
from .sets import DEPTH, Case, Target, read_sets

FUNCTIONS = Path(__file__).with_name("functions")
NAMES_PER_REPOSITORY = 12

# The sets hardly ever ask for a test, a document or a pasted message, so fitting these would bury them for good.
_ROLES = {"is_test": -4.5, "is_example": -3, "is_vendored": -3, "is_history": -7, "is_prose": -2.5, "is_data": -2}
# The sets are libraries, so these were chosen on the questions in `evals/applications`.
_FACTS = {"is_entry": 10, "defines_table": 4, "touches_table": 2.5, "sets_setting": 4, "text_of_kind": 3}
_FILES_FACTS = {
    "best_is_entry": 6,
    "best_defines_table": 3,
    "best_touches_table": 1.5,
    "best_sets_setting": 2,
    "best_text_of_kind": 1,
}
_LITERAL = {
    "is_asked_for": 3,
    "best_verbatim": 3,
    "path_typed": 4,
    "best_defines_qualified": 1,
    "best_defines_exactly": 0.3,
}
# The questions all seek a function of some length and avoid its name. Users' questions need not.
_SHAPE = {"is_function": 2.5, "is_type": 1, "size": 4.5}
_NAMED = {
    "name": 1.5,
    "verbatim": 6,
    "defines_exactly": 1.5,
    "defines_qualified": 2.5,
    "defines_function": 1.5,
    "defines_type": 1.5,
    "defines_value": 1.5,
}
# A drawn name has one definition, so it can't teach which of several comes first.
_DEFINED = {
    "defines_qualified": 6,
    "defines_exactly": 3.5,
    "defines_type": 2.5,
    "defines_function": 2,
    "defines_value": 1,
    "verbatim": 4,
    "coverage": 1,
}
FIXED: Weights = {
    "files": {
        "name": _ROLES
        | {f"best_{name}": weight for name, weight in _DEFINED.items()}
        | {"path_typed": 14, "names": 0.5},
        "lexical": _ROLES | _LITERAL | _FILES_FACTS,
        "hybrid": _ROLES | _LITERAL | _FILES_FACTS,
        "vector": {name: weight / 2 for name, weight in _ROLES.items()} | {"size": 1},
    },
    "passages": {
        "name": _DEFINED | {"file": 5, "size": 1, "is_function": 0.5, "is_type": 1, "name": 1},
        "lexical": _SHAPE | _NAMED | _FACTS,
        "hybrid": _SHAPE | _NAMED | _FACTS,
        "vector": {name: weight / 2 for name, weight in _SHAPE.items()},
    },
}


@dataclass(frozen=True)
class Trial:
    group: str
    repository: str
    targets: list[Target]
    matches: Matches
    profile: Profile

    def files(self) -> Example:
        relevant = {self.matches.index.file_ids.get(target.path, -1) for target in self.targets}
        return Example.of(self.group, self.repository, file_signals(self.matches), relevant, len(relevant))

    def passages(self, file_weights: dict[str, float]) -> Example:
        index, [target] = self.matches.index, self.targets
        places = {passage: index.place(passage) for passage in index.passages_of(index.file_ids[target.path])}
        relevant = {
            passage
            for passage, place in places.items()
            if target.is_met_by(Span(target.path, place.start_line, place.end_line))
            and (place.kind != TYPE or self.profile == "name")
        }
        signals = passage_signals(self.matches, weigh(file_signals(self.matches), file_weights))
        return Example.of(self.group, self.repository, signals, relevant, 1)


def trials(snapshot: Snapshot, repository: str, cases: Sequence[tuple[str, Case]]) -> Iterator[Trial]:
    for group, case in [*cases, *(("names", case) for case in _drawn_names(snapshot))]:
        for mode in ("lexical", "auto", "vector"):
            matches, profile = snapshot.searcher.gather(case.query, DEPTH, None, mode)
            yield Trial(group, repository, case.relevant, matches, profile)
            if profile == "name":
                break


def _drawn_names(snapshot: Snapshot) -> list[Case]:
    """Names with one definition, which is then the answer."""
    symbols = [each for each in snapshot.symbols() if each.kind not in ("section", "declaration")]
    counts = Counter(each.name for each in symbols)
    unique = [s for s in symbols if counts[s.name] == 1 and s.name.isidentifier() and role_of(s.path) == "source"]
    drawn = random.Random(0).sample(unique, min(NAMES_PER_REPOSITORY, len(unique)))
    return [
        Case(query=s.name, relevant=[Target(path=s.path, start_line=s.start_line, end_line=s.start_line)])
        for s in drawn
    ]


def fit_all(found: Sequence[Trial]) -> tuple[Weights, str]:
    """The weights, and a table of their cross-validated NDCG@10."""
    weights: Weights = {"files": {}, "passages": {}}
    scored: dict[tuple[Level, Profile], list[tuple[Example, float]]] = defaultdict(list)
    for level in get_args(Level):
        for profile in get_args(Profile):
            own = [trial for trial in found if trial.profile == profile]
            if level == "files":
                examples = [trial.files() for trial in own]
            else:
                spanned = [trial for trial in own if trial.group in ("functions", "tuning", "names")]
                examples = [trial.passages(weights["files"][profile]) for trial in spanned]
            weights[level][profile] = fit(examples, FIXED[level][profile])
            for training, held_out in folds(examples):
                fitted = fit(training, FIXED[level][profile])
                scored[level, profile] += [(example, example.ndcg(fitted)) for example in held_out]

    groups = sorted({trial.group for trial in found})
    rows: list[list[object]] = []
    for level in get_args(Level):
        for profile in ("lexical", "vector", "hybrid"):
            means = mean_by_group(scored[level, profile] + scored[level, "name"])
            rows.append([f"{level}, {profile}", *(means.get(group, "") for group in groups)])
    return weights, table(["NDCG@10, cross-validated", *groups], rows)


def cases_by_repository(options: argparse.Namespace) -> dict[tuple[str, Path], list[tuple[str, Case]]]:
    cases: dict[tuple[str, Path], list[tuple[str, Case]]] = defaultdict(list)
    for folder in [*options.sets, FUNCTIONS]:
        for each in read_sets(folder):
            if folder != FUNCTIONS or (options.checkouts / each.name).is_dir():
                cases[each.name, each.folder(options.checkouts)] += [(folder.name, case) for case in each.cases()]
    for package in load_packages() if options.packages else ():
        for question in package.questions:
            if question.half == "tuning":
                target = Target(path=question.path, start_line=question.start_line, end_line=question.end_line)
                case = Case(query=question.text, relevant=[target])
                cases[package.name, unpacked(package, options.packages)].append(("tuning", case))
    return cases


def report(options: argparse.Namespace) -> None:
    found: list[Trial] = []
    for (name, folder), cases in cases_by_repository(options).items():
        found += trials(indexed(folder, options.work / name), name, cases)
    weights, scores = fit_all(found)
    print(scores)
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(weights, indent=1, sort_keys=True) + "\n")


def main() -> None:
    parser = new_parser(__doc__, with_semble=False)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with a JSON file for each repository")
    parser.add_argument("--checkouts", type=Path, required=True, help="holds each repository under its set's name")
    parser.add_argument("--packages", type=Path, help="holds the packages of the passage questions")
    parser.add_argument("--write", action="store_true", help=f"replace {WEIGHTS_FILE.name}")
    run(parser, report)


if __name__ == "__main__":
    main()
