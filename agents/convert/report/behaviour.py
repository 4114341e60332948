"""Shares a comparison of the whole output out among its files and units."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from ..behaviour import statuses
from ..behaviour.comparison import Comparison
from ..behaviour.results import FunctionResult, Report, Verdict, line_ranges
from ..behaviour.suite import Trial
from ..plan.units import Unit
from .results import Behaviour, Tally

Judged = tuple[Trial, Verdict]


def by_file(
    comparison: Comparison, verdicts: Sequence[Verdict], report: Report, matched_at_first: Collection[str]
) -> dict[str, Behaviour]:
    """A case belongs to the file of the last function that it calls."""
    tally = statuses.Tally(comparison.original, comparison.suite, verdicts)
    homes = {**comparison.original.library.packages, **{each.name: each.path for each in comparison.original.functions}}
    cases: defaultdict[str, list[Judged]] = defaultdict(list)
    for trial, verdict in zip(comparison.suite.trials, verdicts, strict=True):
        if verdict.outcome in ("matches", "differs"):
            name = tally.called(trial, Verdict(trial.id, False, "matches", len(trial.case.steps) - 1))
            cases[homes.get(name) or homes.get(name.rpartition("::")[0], "")].append((trial, verdict))
    return {path: _behaviour(path, own, report, matched_at_first) for path, own in cases.items()}


def _behaviour(path: str, cases: Sequence[Judged], report: Report, matched_at_first: Collection[str]) -> Behaviour:
    calls_on_one = (Counter(step.on for step in trial.case.steps if step.form == "method") for trial, _ in cases)
    shrunk = {each.id: str(each) for each in report.mismatches}
    differing = sorted((pair for pair in cases if pair[1].outcome == "differs"), key=lambda p: p[0].id not in shrunk)
    return Behaviour(
        open_to_repair=_tally(verdict for _, verdict in cases if not verdict.held_back),
        held_back=_tally(verdict for _, verdict in cases if verdict.held_back),
        before_repair=Tally(sum(trial.id in matched_at_first for trial, _ in cases), len(cases)),
        error_cases=sum(any("error" in seen for seen in trial.expected) for trial, _ in cases),
        sequence_cases=sum(max(counts.values(), default=0) > 1 for counts in calls_on_one),
        discarded=report.cases.discarded,
        uncovered=tuple(each.source for each in report.functions if each.path == path and not each.cases),
        mismatches=tuple(
            "(held back) " * verdict.held_back + shrunk.get(trial.id, f"{trial.case}\n  {verdict.difference}")
            for trial, verdict in differing
        ),
        functions=dict(Counter(each.status for each in report.functions if each.path == path)),
    )


def _tally(verdicts: Iterable[Verdict]) -> Tally:
    return sum((Tally(int(each.outcome == "matches"), 1) for each in verdicts), Tally())


def functions_in(unit: Unit, functions: Iterable[FunctionResult]) -> list[FunctionResult]:
    """`functions` are those of the unit's file. A program's top level is one function, spread over several units."""
    is_top_level = unit.needs_model and all(each.kind != "function" for each in unit.definitions)
    return [
        each
        for each in functions
        if (is_top_level if each.source == each.path else unit.start_line <= each.start_line <= unit.end_line)
    ]


def described(functions: Sequence[FunctionResult]) -> Iterator[str]:
    for each in functions:
        name, agree = f"{each.source}: " * (len(functions) > 1), f"{each.cases - each.failed} of {each.cases} cases"
        gap = f"lines {line_ranges(each.never_ran)} never ran in full" if each.never_ran else each.note
        yield (
            name
            + {
                "matched": f"matched on {agree} that ran it",
                "partly": f"partly checked: {agree} agree, but {gap}",
                "differs": f"differs on {each.failed} of {each.cases} cases that ran it",
                "unexercised": "no valid case ran it",
                "missing": "no counterpart was found to call",
            }[each.status]
        )
