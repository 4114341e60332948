"""Judges a port, whoever wrote it, by a suite of cases."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from ....kb.settings import read_section
from ....kb.text import counted
from ..process import sandbox
from .case import Case
from .inputs.shrinking import smaller_cases
from .inputs.variation import is_ordinary
from .original.coverage import CoverageMap
from .original.library import Function
from .original.oracle import Observed, Original, explained
from .port.counterparts import Counterparts, Finder, Planned, python_files
from .port.replay.matching import Seen, leniencies
from .port.runner import Job, Result, Runner, Spellings
from .results import STATUSES, Mismatch, Outcome, Report, Verdict
from .statuses import Tally
from .suite import Suite, Trial, agreed

SHOWN_MISMATCHES = 12
SHRINKING_ROUNDS = 6
SHRINKING_CASES = 40
"""For each mismatch in each round."""
CONFIRMED_CASES = 6
FEW_SEEDS, MORE_SEEDS = range(3, 9), range(9, 29)
"""For a sample of a function's failing cases, and for all of them once one has varied."""
USES_A_HASH = re.compile(r"\b(?:keys|values|each|rand|shuffle)\b|%[$\w{]|Dump|(?:en|to_)code|json", re.I)
SPELLED = {
    "scalar": "a reference to a scalar",
    "option": "a reference to a scalar in a hash",
    "file": "a file's name",
    "bytes": "a string of bytes",
    "handle": "a handle",
    "class": "a class's name",
    "text": "a string",
    "number": "a number",
    "stream": "an io.StringIO",
    "plain": "the value itself",
    "box": "an object with a `value`",
    "list": "a list of one item",
    "port": "the port's own reference class",
    "path": "a Path",
    "latin-1": "Latin-1 text",
    "utf-8": "UTF-8 text",
}


@dataclass(frozen=True)
class Settings:
    """The `[compare]` table of `codeken.toml`."""

    names: dict[str, str] = field(default_factory=dict[str, str])
    ignore: dict[str, str] = field(default_factory=dict[str, str])
    """Functions, packages or files that the port leaves out on purpose, each with the reason."""
    messages: bool = True


def failing(verdicts: Sequence[Verdict]) -> int:
    """How many of the cases that are open to repair do not match."""
    return sum(each.outcome in ("differs", "absent", "not run") and not each.held_back for each in verdicts)


class Comparison:
    def __init__(self, original: Original, suite: Suite, folder: Path, planned: Mapping[str, Planned]) -> None:
        """`planned` is keyed by qualified name, and for a file by its path."""
        self.original, self.suite, self.folder = original, suite, folder
        self.settings = read_section(original.library.snapshot.root, "compare", Settings)
        self.spellings: Spellings = {}
        self._planned, self._map = planned, CoverageMap(original)
        self._confirmed: dict[str, tuple[Seen, ...] | None] = {}
        self._ran: dict[str, set[Function]] = {}
        self._leniencies: set[str] = set()

    def counterparts(self, instead: Mapping[str, bytes] | None = None) -> Counterparts:
        library = self.original.library
        steps = (step for trial in self.suite.trials for step in trial.case.steps)
        variables = {name[1:] for step in steps for name in step.variables if "::" in name}
        variables |= {*library.variables, *library.shown_variables}
        finder = Finder(self.folder.name, {**python_files(self.folder), **(instead or {})}, self._planned)
        return finder.find(self.original.functions, library.packages, sorted(variables), self.settings.names)

    def runner(self, instead: Mapping[str, bytes] | None = None) -> Runner:
        return Runner(self.original, self.folder, self.counterparts(instead), instead or {}, self.settings.messages)

    def job(self, trial: Trial) -> Job:
        return Job(trial.case, self._confirmed.get(trial.id) or trial.expected)

    def run(self, instead: Mapping[str, bytes] | None = None) -> tuple[Verdict, ...]:
        """A verdict for each trial, with the files of `instead` in place of the port's own."""
        trials, runner = self.suite.trials, self.runner(instead)
        results, spellings = runner.settle([self.job(trial) for trial in trials], self.spellings)
        self.spellings = self.spellings if instead else spellings
        reordered = self._confirm([(t, r) for t, r in zip(trials, results, strict=True) if _outcome(r) == "differs"])
        again = [number for number, trial in enumerate(trials) if trial.id in reordered]
        for number, result in zip(again, runner.run([self.job(trials[n]) for n in again], spellings), strict=True):
            results[number] = result
        return tuple(self._verdict(trial, result, runner.found) for trial, result in zip(trials, results, strict=True))

    def _verdict(self, trial: Trial, result: Result, counterparts: Counterparts) -> Verdict:
        if self._confirmed.get(trial.id, ()) is None:
            return Verdict(trial.id, trial.held_back, "unsteady")
        for step, wanted, got in zip(trial.case.steps, trial.expected, result.steps, strict=False):
            self._leniencies |= {f"{step.callee} {each}" for each in leniencies(wanted, got) if not result.difference}
        step, difference = result.difference or (len(result.steps), "")
        found = tuple(seen.get("found", "") for seen in result.steps[:step])
        entered = {place for seen in result.steps for place in seen.get("entered", ())}
        names, entries = (each.name for each in self._functions_run(trial)), counterparts.entries
        bypassed = frozenset(name for name in names if name in entries and entered.isdisjoint(entries[name]))
        outcome = _outcome(result)
        if outcome == "absent" and self._should_be_reachable(trial, step, result, counterparts):
            outcome = "differs"
        return Verdict(trial.id, trial.held_back, outcome, step, difference, found, bypassed)

    def _functions_run(self, trial: Trial) -> set[Function]:
        if trial.id not in self._ran:
            self._ran[trial.id] = trial.functions(self._map, self.suite.points)
        return self._ran[trial.id]

    def _should_be_reachable(self, trial: Trial, index: int, result: Result, counterparts: Counterparts) -> bool:
        """A method that an object lacks is a fault, unless the sub itself is reported as missing."""
        step = trial.case.steps[index]
        if step.form not in ("class", "method") or result.steps[index].get("absent", "").startswith("$"):
            return False
        if called := self._map.called(step, trial.expected[index]):
            return called.name in counterparts.names
        return any(each.bare == "AUTOLOAD" for each in self._functions_run(trial))

    def _confirm(self, failed: Sequence[tuple[Trial, Result]]) -> set[str]:
        """Two runs can agree on the order of a small hash by chance, so a failing case gets more before it counts.

        A few are tried for each function, and the rest only if one of those varies. Returns those found unordered.
        """
        by_callee: dict[str, list[Trial]] = {}
        for trial, result in failed:
            if result.difference and "error" not in result.steps[result.difference[0]] and self._reads_a_hash(trial):
                by_callee.setdefault(trial.case.steps[result.difference[0]].callee, []).append(trial)
        samples = (own[:: max(1, len(own) // CONFIRMED_CASES)] for own in by_callee.values())
        self._repeat([each for own in samples for each in own if each.id not in self._confirmed], FEW_SEEDS)
        self._repeat([each for own in by_callee.values() if any(map(self._varies, own)) for each in own], MORE_SEEDS)
        return {trial.id for trial, _ in failed if self._confirmed.get(trial.id) not in (None, trial.expected)}

    def _repeat(self, trials: Sequence[Trial], seeds: range) -> None:
        """Each runs in a process of its own, until it varies."""
        for seed in seeds:
            trials = [each for each in trials if not self._varies(each)]
            for trial, other in zip(trials, self.original.run([each.case for each in trials], seed=seed), strict=True):
                self._confirmed[trial.id] = agreed(trial.expected, [other])

    def _varies(self, trial: Trial) -> bool:
        return self._confirmed.get(trial.id, trial.expected) != trial.expected

    def _reads_a_hash(self, trial: Trial) -> bool:
        """Whether the code that it ran may go through a hash, or hands one to code that is not measured."""
        functions = self._functions_run(trial) if self.suite.points else ()
        return not functions or any(USES_A_HASH.search(self.original.library.text_of(each)) for each in functions)

    def mismatches(self, verdicts: Sequence[Verdict], held_back: bool = False) -> list[Mismatch]:
        """Some of the cases that differ, each shrunk."""
        tally = Tally(self.original, self.suite, verdicts)
        by_function: dict[str, list[tuple[Trial, Verdict]]] = {}
        for trial, verdict in zip(self.suite.trials, verdicts, strict=True):
            if trial.id in tally.blamed and (held_back or not trial.held_back):
                by_function.setdefault(tally.called(trial, verdict), []).append((trial, verdict))
        ranked = [
            (turn, name, *pair)
            for name, own in by_function.items()
            for turn, pair in enumerate(_unlike(sorted(own, key=lambda pair: len(str(pair[0].case)))))
        ]
        chosen = sorted(ranked, key=lambda each: each[0])[:SHOWN_MISMATCHES]
        shrunk = self._shrunk([(trial, verdict) for _, _, trial, verdict in chosen])
        found = {
            str(job.case): Mismatch(trial.id, name, str(job.case), difference, trial.held_back)
            for (_, name, trial, _), (job, difference) in zip(chosen, shrunk, strict=True)
        }
        return [self.original.library.secrets.concealed(each) for each in found.values()]

    def _shrunk(self, failed: Sequence[tuple[Trial, Verdict]]) -> list[tuple[Job, str]]:
        """Each round tries smaller forms of all the cases at once, and keeps the smallest that fails alike."""
        best: list[tuple[Job, str]] = []
        for trial, verdict in failed:
            case = replace(trial.case, steps=trial.case.steps[: verdict.step + 1])
            best.append((Job(case, self.job(trial).expected[: verdict.step + 1]), verdict.difference))
        runner, first, open_ = self.runner(), best[:], range(len(best))
        for _ in range(SHRINKING_ROUNDS):
            candidates = [(n, case) for n in open_ for case in islice(smaller_cases(best[n][0].case), SHRINKING_CASES)]
            improved: set[int] = set()
            for number, job, difference in self._failing_alike(runner, candidates, first, shared=True):
                if len(str(job.case)) < len(str(best[number][0].case)):
                    best[number] = job, difference
                    improved.add(number)
            if not (open_ := sorted(improved)):
                break
        changed = [(number, each[0].case) for number, each in enumerate(best) if each is not first[number]]
        alone = {
            n: (job, difference) for n, job, difference in self._failing_alike(runner, changed, first, shared=False)
        }
        return [alone.get(number, each) for number, each in enumerate(first)]

    def _failing_alike(
        self, runner: Runner, candidates: Sequence[tuple[int, Case]], first: Sequence[tuple[Job, str]], shared: bool
    ) -> Iterator[tuple[int, Job, str]]:
        cases = [case for _, case in candidates]
        observed = self.original.run(cases, seed=1, shared=shared)
        has_lists = any("as_list" in seen for job, _ in first for seen in job.expected)
        as_lists = self.original.run(cases, seed=2, all_lists=True, shared=shared) if has_lists else observed
        jobs = [
            (number, Job(case, expected))
            for (number, case), one, other in zip(candidates, observed, as_lists, strict=True)
            if len(expected := _still_valid(first[number][0], one, other)) == len(case.steps)
        ]
        results = runner.run_as([(job, self.spellings) for _, job in jobs], shared)
        for (number, job), result in zip(jobs, results, strict=True):
            index, difference = result.difference or (-1, "")
            if index == len(job.case.steps) - 1 and _kind(difference) == _kind(first[number][1]):
                yield number, job, difference

    def report(self, verdicts: Sequence[Verdict], with_mismatches: bool = True) -> Report:
        tally, found = Tally(self.original, self.suite, verdicts), self.counterparts()
        judged, left_out = list[Function](), dict[str, str]()
        for function in (each for each in self.original.functions if each.path in self.original.chosen):
            if omission := self._omission(function, found):
                left_out[omission[0]] = omission[1]
            else:
                judged.append(function)
        targets = found.names | found.programs
        functions = tuple(tally.function(each, targets.get(each.name)) for each in judged)
        statuses, cases = Counter(each.status for each in functions), tally.cases()
        is_unexplained = not all(tally.blamed.values())  # a constant differs, say, and is no function
        return Report(
            ok=not (statuses["differs"] or statuses["missing"] or is_unexplained)
            and any(each.cases for each in functions),
            counts={status: statuses[status] for status in STATUSES},
            functions=functions,
            coverage=tally.coverage(judged),
            cases=cases,
            mismatches=tuple(self.mismatches(verdicts, held_back=True) if with_mismatches else ()),
            recording=self.suite.recording,
            choices=tuple(self._choices(found, judged)),
            left_out=left_out,
            problems=tuple(self._problems(verdicts)),
            sandboxed=sandbox().active,
            isolation=sandbox().description,
        )

    def _omission(self, function: Function, found: Counterparts) -> tuple[str, str] | None:
        for name in (function.name, function.package, function.path):
            if name in self.settings.ignore:
                return name, self.settings.ignore[name]
        if function.path in self.original.library.programs and function.path not in found.programs:
            return function.path, "a program that has no counterpart in the port"
        if function.is_hook and function.name not in found.names:
            return function.name, "only Perl itself calls it"
        return None

    def _choices(self, found: Counterparts, judged: Sequence[Function]) -> Iterator[str]:
        callees: dict[tuple[str, str], list[str]] = {}
        for key, option in sorted(self.spellings.items()):
            kind, _, callee = key.partition(" ")
            callees.setdefault((kind, option), []).append(callee)
        for (kind, option), own in callees.items():
            yield f"{SPELLED[kind]} is passed as {SPELLED.get(option, option)} to {', '.join(own)}"
        yield from sorted(self._leniencies)
        if not self.settings.messages:
            yield "the wording of errors and warnings is not compared"
        for name in (each.name for each in judged if each.name in found.guesses):
            yield f"{name} is taken to be {found.guesses[name].replace(':', '.')}"

    def _problems(self, verdicts: Sequence[Verdict]) -> Iterator[str]:
        yield from self.suite.recording.problems if self.suite.recording else ()
        failed, by_cause = self.original.survey.failed, dict[str, list[str]]()
        for path in sorted(failed, key=lambda path: (path not in self.original.chosen, path)):
            by_cause.setdefault(explained(failed[path]), []).append(path)
        for cause, (path, *others) in by_cause.items():
            yield f"{path} does not load: {cause}" + f"; nor do {len(others):,} more, for that reason" * bool(others)
        if self.original.library.code and not self.original.is_measured:
            yield "coverage needs Perl 5.26 or later with Devel::Cover; without it no function is better than `partly`"
        for reason, count in Counter(each.difference for each in verdicts if each.outcome == "absent").most_common(5):
            yield f"{counted(count, 'case')} could not be judged: {reason}"
        yield from (f"no case is named by the drop {json.dumps(d.case)}" for d in self.suite.dropped if not d.cases)


def _outcome(result: Result) -> Outcome:
    if not result.steps:
        return "not run"
    if result.difference is None:
        return "matches"
    return "absent" if "absent" in result.steps[result.difference[0]] else "differs"


def _kind(difference: str) -> tuple[str, str]:
    """Such as ("returned", "raised")."""
    return difference.split()[1], difference.rpartition(", but Python ")[2].split()[0]


def _unlike(pairs: Sequence[tuple[Trial, Verdict]]) -> list[tuple[Trial, Verdict]]:
    """The first of each kind of difference, and then a few more."""
    firsts = {_kind(pair[1].difference): pair for pair in reversed(pairs)}
    return [*firsts.values(), *(pair for pair in pairs[:3] if not any(pair is first for first in firsts.values()))]


def _still_valid(larger: Job, one: Observed, as_lists: Observed) -> tuple[Seen, ...]:
    if not is_ordinary(one, Observed(tuple(larger.expected))) or len(one.steps) != len(as_lists.steps):
        return ()
    last = larger.expected[-1]
    if "as_list" not in last and not last.get("unordered") and one.steps[-1] != as_lists.steps[-1]:
        return ()
    return tuple(
        seen | Seen(as_list=other.get("value", []), unordered=last.get("unordered", 0))
        for seen, other in zip(one.steps, as_lists.steps, strict=True)
    )
