"""Turns verdicts on cases into a status for each function, and into the counts that a report leads with."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from .original.coverage import CoverageMap
from .original.library import Function
from .original.oracle import Original
from .results import Cases, Coverage, FunctionResult, Share, Status, Verdict
from .suite import UNSTEADY, Suite, Trial, counting_steps


class Tally:
    def __init__(self, original: Original, suite: Suite, verdicts: Sequence[Verdict]) -> None:
        self._original, self._suite, self._verdicts = original, suite, verdicts
        self._map = CoverageMap(original)
        self._points = self._map.points_by_function(suite.points)
        self._reached: set[int] = set()
        self._examined: set[int] = set()
        """Of those points, the ones reached while the port ran their function's counterpart."""
        self._bypassed: set[Function] = set()
        self._agreed, self._failed = Counter[Function](), Counter[Function]()
        self._found: dict[Function, str] = {}
        self.blamed: dict[str, set[Function]] = {}
        """For each case that differs, the functions that may be at fault."""
        self._open: list[set[Function]] = []
        self._doubts = dict(suite.doubts)
        counted, judged = counting_steps(suite.trials), list(zip(suite.trials, verdicts, strict=True))
        failing_alone = {
            self.called(trial, verdict)
            for trial, verdict in judged
            if verdict.outcome == "differs" and _bearing_on(trial, verdict.step) == _linked(trial, verdict.step)
        }
        for trial, verdict in judged:
            if verdict.outcome == "differs":
                # An earlier call may have left a global wrong, unless this function fails without one too.
                steps = _linked if self.called(trial, verdict) in failing_alone else _bearing_on
                self._blame(trial, verdict, steps(trial, verdict.step))
            elif verdict.outcome == "matches":
                self._credit(trial, verdict, counted[trial.id])
            elif verdict.outcome == "absent":
                self._doubt_readers(trial, verdict)

    def _blame(self, trial: Trial, verdict: Verdict, steps: Sequence[int]) -> None:
        ran, excused = self._ran(trial, steps), verdict.bypassed - {self.called(trial, verdict)}
        self.blamed[trial.id] = {each for each in ran if each.name not in excused} or ran
        self._failed.update(self.blamed[trial.id])
        self._reached.update(trial.reached[verdict.step])

    def _credit(self, trial: Trial, verdict: Verdict, steps: Sequence[int]) -> None:
        ran = self._ran(trial, steps)
        bypassed = {each for each in ran if each.name in verdict.bypassed}
        self._bypassed |= bypassed
        self._agreed.update(ran - bypassed)
        self._open += [ran - bypassed] * (not trial.held_back)
        for index in steps:
            self._reached.update(trial.reached[index])
            self._examined |= set(trial.reached[index]).difference(*(self._points.get(each, ()) for each in bypassed))
            if called := self._map.called(trial.case.steps[index], trial.expected[index]):
                self._found[called] = verdict.found[index]

    def _doubt_readers(self, trial: Trial, verdict: Verdict) -> None:
        """A port that lacks a variable which callers set may have its usual value written in."""
        for name in trial.case.steps[verdict.step].variables:
            for function in self._ran(trial, [verdict.step]) if verdict.difference.endswith(name) else ():
                if name.rpartition("::")[2] in self._original.library.text_of(function):
                    self._doubts[function.name] = f"it reads {name}, which callers set and the port lacks"

    def _ran(self, trial: Trial, steps: Sequence[int]) -> set[Function]:
        ran: set[Function] = set()
        for index in steps:
            points = (self._suite.points[number] for number in trial.reached[index])
            ran |= self._map.ran(trial.case.steps[index], trial.expected[index], points)
        return ran

    def called(self, trial: Trial, verdict: Verdict) -> str:
        step = trial.case.steps[verdict.step]
        function = self._map.called(step, trial.expected[verdict.step])
        return function.name if function else step.callee

    def suspects(self) -> list[Function]:
        """Ranked by Ochiai's measure over the cases open to repair: run by those that fail, and seldom by others."""
        failing = [self.blamed[each.id] for each in self._verdicts if each.id in self.blamed and not each.held_back]
        in_failing = Counter(function for ran in failing for function in ran)
        in_all = in_failing + Counter(function for ran in self._open for function in ran)
        scores = {each: count / math.sqrt(len(failing) * in_all[each]) for each, count in in_failing.items()}
        return sorted(scores, key=lambda each: (-scores[each], each.path, each.start_line))

    def function(self, function: Function, target: str | None) -> FunctionResult:
        points = self._points.get(function, set())
        agreed, failed = self._agreed[function], self._failed[function]
        unreached = points - (self._reached if failed else self._examined) if agreed or failed else points
        target = target or (None if failed else self._found.get(function)) or None
        is_in_program = function.path in self._original.library.programs
        status: Status = "differs" if failed else "unexercised" if not agreed else "partly" if unreached else "matched"
        note = ""
        if not target and (is_in_program or (function.is_private and status in ("matched", "partly"))):
            note = "it has no counterpart of its own, and is judged through its callers"
        elif not target:
            status = "missing"
        if doubt := self._doubt(function, status, unreached):
            status, note = "partly" if status == "matched" else status, doubt
        never_ran = tuple(sorted({self._suite.points[number].line for number in unreached}))
        place = function.path, function.start_line, function.end_line
        return FunctionResult(
            function.name, target and target.replace(":", "."), status, agreed + failed, failed, *place, never_ran, note
        )

    def _doubt(self, function: Function, status: Status, unreached: set[int]) -> str:
        """Why the status is no better, where lines that never ran do not say it."""
        is_measured = function in self._points
        if status == "unexercised" and function.path in self._original.survey.failed:
            return "its module does not load"
        if status == "matched":
            return self._doubts.get(function.name, "") if is_measured else "its coverage could not be measured"
        if function in self._bypassed and (
            status == "unexercised" or (status == "partly" and unreached & self._reached)
        ):
            return "the port does not call it where the original does"
        if status == "unexercised" and self._suite.points and not (is_measured or function.shares_code):
            return "its coverage could not be measured, so only a direct call would count"
        return ""

    def coverage(self, functions: Sequence[Function]) -> Coverage:
        paths = {each.path for each in functions}
        points = [
            (number in self._reached, point) for number, point in enumerate(self._suite.points) if point.path in paths
        ]
        lines: dict[tuple[str, int], bool] = {}
        never_ran: dict[str, set[int]] = {}
        for is_reached, point in points:
            if point.kind == "statement":
                lines[point.path, point.line] = is_reached and lines.get((point.path, point.line), True)
            if not is_reached:
                never_ran.setdefault(point.path, set()).add(point.line)
        branches = [is_reached for is_reached, point in points if point.kind != "statement"]
        return Coverage(
            bool(self._suite.points),
            Share(sum(each in self._agreed or each in self._failed for each in functions), len(functions)),
            Share(sum(lines.values()), len(lines)),
            Share(sum(branches), len(branches)),
            {path: tuple(sorted(numbers)) for path, numbers in sorted(never_ran.items())},
        )

    def cases(self) -> Cases:
        outcomes = Counter(each.outcome for each in self._verdicts)
        pairs = zip(self._suite.trials, self._verdicts, strict=True)
        valid = [(trial, verdict) for trial, verdict in pairs if verdict.outcome in ("matches", "differs")]
        held_back = [verdict.outcome == "matches" for _, verdict in valid if verdict.held_back]
        discarded: Mapping[str, int] = Counter(self._suite.discarded) + Counter({UNSTEADY: outcomes["unsteady"]})
        return Cases(
            valid=len(valid),
            matched=outcomes["matches"],
            differing=outcomes["differs"],
            discarded=sum(discarded.values()),
            not_judged=outcomes["absent"] + outcomes["not run"],
            by_origin=dict(Counter(trial.origin for trial, _ in valid)),
            held_back=Share(sum(held_back), len(held_back)),
            discarded_because=dict(discarded),
            dropped=self._suite.dropped,
        )


def _bearing_on(trial: Trial, failing: int) -> list[int]:
    """The failing step, and those before it that made or may have changed something."""
    steps = trial.case.steps[: failing + 1]
    needed = {name for step in steps for name in step.needs}
    return [
        n for n, step in enumerate(steps) if n == failing or step.save in needed or not trial.expected[n].get("pure")
    ]


def _linked(trial: Trial, failing: int) -> list[int]:
    """Of those, the ones that share an object with the failing step."""
    linked, names = [failing], trial.case.steps[failing].needs
    for index in reversed(_bearing_on(trial, failing)[:-1]):
        if names & {(step := trial.case.steps[index]).save, *step.needs}:
            linked.insert(0, index)
            names |= step.needs
    return linked
