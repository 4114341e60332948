"""Collects the cases that a port is judged by, with what the original does in each. It never looks at the port."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, cast

from .case import Case, Origin, Step, tag_of, walk
from .doubts import EFFECTS, find_doubts
from .inputs.case_file import CaseFile, Drop
from .inputs.constants import Constants
from .inputs.proposals import Gap, Propose
from .inputs.variation import Run, Variation
from .original.coverage import CoverageMap
from .original.library import Function
from .original.oracle import Observed, Original, Point
from .original.recording import Recording, record
from .port.replay.matching import PERLS_OWN, Seen, in_order
from .port.replay.values import MAX_DEPTH, compiled

HOLD_BACK_EVERY = 3
ASKING_ROUNDS = 2
PARALLEL_REQUESTS = 16
UNSTEADY = "the original's results differ from run to run"
NOTHING_TO_COMPARE = "it has no result, error or output to compare"
ONLY_CRASHES = "the original only crashes"


@dataclass(frozen=True)
class Trial:
    """A case with its expected results."""

    id: str
    case: Case
    origin: Origin
    expected: tuple[Seen, ...]
    reached: tuple[tuple[int, ...], ...]
    """For each step, the numbers of its points."""
    held_back: bool = False
    """From repair: no model sees it."""
    parent: str = ""

    def functions(self, covered: CoverageMap, points: Sequence[Point]) -> set[Function]:
        """Those that it ran."""
        steps = zip(self.case.steps, self.expected, self.reached, strict=True)
        return {each for step, seen, hit in steps for each in covered.ran(step, seen, (points[n] for n in hit))}


@dataclass(frozen=True)
class Dropped:
    case: str
    reason: str
    cases: int


@dataclass(frozen=True)
class Suite:
    trials: tuple[Trial, ...] = ()
    points: tuple[Point, ...] = ()
    """Empty where coverage could not be measured."""
    discarded: dict[str, int] = field(default_factory=dict[str, int])
    """How many cases could judge nothing, by reason."""
    dropped: tuple[Dropped, ...] = ()
    recording: Recording | None = None
    doubts: dict[str, str] = field(default_factory=dict[str, str])
    """Why a function can be no better than `partly`, by its name."""


def collect(
    original: Original,
    command: str = "",
    written: CaseFile | None = None,
    propose: Propose | None = None,
    constants: Constants | None = None,
    *,
    vary: bool = True,
) -> Suite:
    """Records `command`, adds the `written` cases, varies both, and asks `propose` for what is then uncovered.

    `constants` are values to try besides the original's own.
    """
    written, collector = written or CaseFile(), _Collector(original)
    recording, recorded = None, list[tuple[Case, Observed]]()
    if command:
        recording, recorded, collector.discarded = record(original, command)
    seeds = collector.add((Run(case, seen, case.id) for case, seen in recorded), "recorded")
    seeds += collector.add(collector.observed(written.cases), "user")
    if vary:
        collector.add(Variation(original, seeds, constants or Constants()).run(), "varied")
    dropped = [collector.drop(drop) for drop in written.drops]
    if propose:
        collector.ask(propose)
        dropped = [replace(each, cases=each.cases + collector.drop(Drop(each.case, "")).cases) for each in dropped]
    trials = tuple(collector.worth_keeping())
    _spread_disorder(trials)
    doubts = find_doubts(original, [(each.case, each.expected, each.reached) for each in trials])
    discarded = dict(collector.discarded.most_common())
    return Suite(trials, tuple(original.points), discarded, tuple(dropped), recording, doubts)


class _Collector:
    def __init__(self, original: Original) -> None:
        self._original, self._map = original, CoverageMap(original)
        self.trials: dict[str, Trial] = {}
        self.discarded = Counter[str]()

    def observed(self, cases: Sequence[Case]) -> list[Run]:
        cases = list({case.id: case for case in cases}.values())
        return [
            Run(replace(case, steps=case.steps[: len(seen.steps)] or case.steps), seen, case.id)
            for case, seen in zip(cases, self._original.run(cases), strict=True)
        ]

    def add(self, given: Iterable[Run], origin: Origin, turns: Mapping[str, int] | None = None) -> list[Run]:
        """Keeps those that give the same results again, and returns them."""
        runs, reasons = list[Run](), list[str]()
        for run in given:
            if reason := run.observed.broken or _unportable(run.case):
                reasons.append(reason)
            elif run.case.id not in self.trials:
                runs.append(run)
        kept: list[Run] = []
        for run, expected in zip(runs, _settled(self._original, runs), strict=True):
            if expected is None:
                reasons.append(UNSTEADY)
                continue
            # A varied case is held back with its parent, which it would give away.
            turn = turns[run.parent] if turns else int(run.parent, 16)
            is_written = origin == "user" or (run.parent in self.trials and self.trials[run.parent].origin == "user")
            held_back = turn % HOLD_BACK_EVERY == 0 and not is_written
            reached = tuple(tuple(sorted(hits)) for hits in run.observed.hits)
            key = run.case.id
            self.trials[key] = Trial(key, run.case, origin, expected, reached, held_back, run.parent)
            kept.append(run)
        self.discarded.update(reasons if origin != "varied" else ())
        return kept

    def drop(self, drop: Drop) -> Dropped:
        def is_named(trial: Trial) -> bool:
            pattern = drop.case.replace("[", "[[]")
            return drop.case in (trial.id, trial.parent) or ("*" in pattern and fnmatchcase(str(trial.case), pattern))

        before = len(self.trials)
        self.trials = {key: trial for key, trial in self.trials.items() if not is_named(trial)}
        return Dropped(drop.case, drop.reason, before - len(self.trials))

    def ask(self, propose: Propose) -> None:
        """A file is asked about again only if the first round ran none of it, or narrowed its gap."""
        paths = sorted(set(self._original.chosen) - self._original.survey.failed.keys())
        asked: dict[str, Gap] = {}
        for round_ in range(ASKING_ROUNDS):
            ran = {f.path for trial in self.trials.values() for f in trial.functions(self._map, self._original.points)}
            gaps = [
                gap
                for gap in self._gaps(paths, round_)
                if gap.path not in ran or gap.path not in asked or asked[gap.path].lines != gap.lines
            ]
            asked |= {gap.path: gap for gap in gaps}
            with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
                replies = list(pool.map(propose, gaps))
            turns = {case.id: turn for cases in replies for turn, case in enumerate(cases or (), 1)}
            self.add(self.observed([case for cases in replies for case in cases or ()]), "model", turns)
            if None in replies:
                return

    def _gaps(self, paths: Sequence[str], round_: int) -> Iterator[Gap]:
        points, trials = self._original.points, list(self.trials.values())
        counted = counting_steps(trials)
        steps = [(trial, index) for trial in trials for index in counted[trial.id]]
        reached = {number for trial, index in steps for number in trial.reached[index]}
        called = {self._map.called(trial.case.steps[index], trial.expected[index]) for trial, index in steps}
        owned = self._map.points_by_function(points)

        def is_open(function: Function) -> bool:
            if owned.get(function, reached) - reached:
                return True
            return (
                (function.shares_code or function not in owned) and function not in called and not function.is_private
            )

        for path in paths:
            functions = [each for each in self._original.functions if each.path == path and not each.is_hook]
            if functions := tuple(filter(is_open, functions)):
                near = {number for each in functions for number in owned.get(each, ())}
                examples = {
                    trial.case.steps[-1].callee: self._original.library.secrets.conceal(text)
                    for trial in reversed(trials)
                    if not trial.held_back
                    and near.intersection(trial.reached[-1])
                    and len(text := str(trial.case)) < 300
                }
                lines = frozenset(points[number].line for number in near - reached)
                yield Gap(path, round_, functions, lines, tuple(examples.values())[:8])

    def worth_keeping(self) -> Iterator[Trial]:
        """A crash is kept only beside cases in which the same function works, since any wrong port can crash too."""
        trials = list(self.trials.values())
        counted = counting_steps(trials)
        working = {trial.case.steps[index].callee for trial in trials for index in counted[trial.id]}
        for trial in trials:
            crashes = [
                (step, seen) for step, seen in zip(trial.case.steps, trial.expected, strict=True) if is_crash(seen)
            ]
            if counted[trial.id] or any(step.callee in working for step, _ in crashes):
                yield trial
            elif trial.origin != "varied":
                self.discarded[f"{ONLY_CRASHES}: {crashes[0][1].get('error')}" if crashes else NOTHING_TO_COMPARE] += 1


def _spread_disorder(trials: Sequence[Trial]) -> None:
    """A small hash may keep its order by chance. A call that took the same path as one that did not is unordered."""
    steps = [pair for trial in trials for pair in zip(trial.reached, trial.expected, strict=True) if pair[0]]
    depths = {path: seen["unordered"] for path, seen in steps if "unordered" in seen}
    for path, seen in steps:
        if path in depths:
            seen.setdefault("unordered", depths[path])


def is_crash(seen: Seen) -> bool:
    return bool(PERLS_OWN.match(seen.get("error", "")))


def counting_steps(trials: Sequence[Trial]) -> dict[str, list[int]]:
    """The steps of each trial whose coverage counts: those that work, up to the last that shows something."""

    def shows(step: Step, seen: Seen) -> bool:
        values = [] if step.void else seen.get("value", [])
        has_value = not all(map(_is_opaque, values)) and any(each is not None for each in values)
        return not is_crash(seen) and (has_value or any(key in seen for key in EFFECTS))

    pairs = {trial.id: list(zip(trial.case.steps, trial.expected, strict=True)) for trial in trials}
    telling = {step.callee for each in pairs.values() for step, seen in each if shows(step, seen)}

    def tells(step: Step, seen: Seen) -> bool:
        """Returning nothing, or not dying, tells something of a function that at other times does more."""
        hides_an_effect = step.form == "method" and not seen.get("pure")
        is_plain = not any(seen.get("value", []))
        return shows(step, seen) or (step.callee in telling and is_plain and not hides_an_effect and not is_crash(seen))

    counted: dict[str, list[int]] = {}
    for key, each in pairs.items():
        last = max((index for index, pair in enumerate(each) if tells(*pair)), default=-1)
        counted[key] = [index for index in range(last + 1) if not is_crash(each[index][1])]
    return counted


def _is_opaque(value: Any) -> bool:
    fields = cast("dict[str, Any]", value) if isinstance(value, dict) else {}
    return "opaque" in fields or ("foreign" in fields and fields["text"] is None)


def _unportable(case: Case) -> str:
    for value in walk([step.args for step in case.steps]):
        if tag_of(value) == "$regex":
            try:
                compiled(value["$regex"], value.get("flags", ""))
            except re.error:
                return "it passes a regular expression that Python cannot read"
    return ""


def _settled(original: Original, runs: Sequence[Run]) -> list[tuple[Seen, ...] | None]:
    """Runs each again with another hash order and date. That run also shows what list context would return."""
    as_lists = original.repeat([run.case for run in runs], [run.observed.steps for run in runs], 1, all_lists=True)
    doubtful = [run for run, other in zip(runs, as_lists, strict=True) if run.observed.steps != other.steps]
    repeated = original.repeat([run.case for run in doubtful], [run.observed.steps for run in doubtful], 2)
    again = dict(zip(map(id, doubtful), repeated, strict=True))
    settled: list[tuple[Seen, ...] | None] = []
    for run, other in zip(runs, as_lists, strict=True):
        steps = run.observed.steps
        if id(run) in again:
            is_scalar = any(step.scalar for step in run.case.steps)
            steps = agreed(steps, [again[id(run)], *([] if is_scalar else [other])])
        for index, (seen, listed) in enumerate(zip(steps or (), other.steps, strict=False)):
            if run.case.steps[index].scalar and "value" in listed and listed["value"] != seen.get("value"):
                seen["as_list"] = listed["value"]
        settled.append(steps)
    return settled


def agreed(steps: Sequence[Seen], others: Sequence[Observed]) -> tuple[Seen, ...] | None:
    """The steps, if other runs did the same. A result that differs only in its order is marked as unordered."""

    def essence(seen: Seen) -> object:
        kept = {key: item for key, item in seen.items() if key not in ("as_list", "unordered", "warning")}
        return kept | {"value": in_order(seen.get("value"), MAX_DEPTH)}

    if any([*map(essence, other.steps)] != [*map(essence, steps)] for other in others):
        return None

    def marked(index: int, seen: Seen) -> Seen:
        values = [seen.get("value"), *(other.steps[index].get("value") for other in others)]
        depths = range(seen.get("unordered", 0), MAX_DEPTH + 1)
        depth = next(n for n in depths if all(in_order(each, n) == in_order(values[0], n) for each in values[1:]))
        return seen | Seen(unordered=depth) if depth else seen

    return tuple(marked(index, seen) for index, seen in enumerate(steps))
