"""Compares the output with the original. Mismatches drive repair, except in the cases that are held back from it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from ....kb.records import text_hash
from ...model import ModelError, StoppedError
from ..behaviour.case import Case
from ..behaviour.comparison import Comparison, failing
from ..behaviour.inputs.case_file import CaseFile, read_case_file
from ..behaviour.inputs.constants import Constants, python_constants
from ..behaviour.inputs.proposals import Gap, propose_cases, released_cases
from ..behaviour.original.library import Function
from ..behaviour.original.oracle import Original, open_original, perl
from ..behaviour.port_folder import planned_places
from ..behaviour.results import Verdict
from ..behaviour.statuses import Tally
from ..behaviour.suite import Suite, collect
from ..workspace import Workspace
from .patches import Fault, Patch, can_mend, try_patch

FILES_PER_ROUND = 10
FILES_PER_CASE = 2
"""Or a case that no port can match would be paid for in every file that it runs through."""
ALWAYS_RUN = 500
"""Of a larger suite, a patch is tried only on the cases that fail or that run what it changes."""


class Behaviour:
    def __init__(self, work: Workspace, hold: Callable[[AbstractContextManager[Original]], Original]) -> None:
        """`hold` keeps the original's scratch copy until the run ends."""
        self._work, self._hold = work, hold
        self.sources = [file.source for file in work.plan.files if file.can_be_compared]
        self._suite: Suite | None = None
        self._verdicts: dict[str, Verdict] = {}
        self._judged: dict[str, bytes] | None = None

    def require(self) -> None:
        """Finds a missing program or a wrong file of cases before anything is paid for."""
        if self.sources:
            perl()
            self._written_cases()

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self._original, self.collect(), self._work.output.path, planned_places(self._work.plan))

    def collect(self) -> Suite:
        """The cases. Those of a run that did not finish are used again."""
        if self._suite:
            return self._suite
        work = self._work
        written = Path(work.job.cases).read_bytes() if work.job.cases else b""
        key = text_hash(repr((work.snapshot.digest, self.sources, work.job.record, work.job.model_cases, written)))
        if (suite := work.output.ledger.get("run", key, Suite)) is None:
            # A port can go wrong at a value that only the port mentions.
            constants = sum(map(python_constants, work.texts().values()), Constants())
            propose = self._propose if work.job.model_cases else None
            suite = collect(self._original, work.job.record, self._written_cases(), propose, constants)
            if not work.caller.stopped:
                work.output.ledger.put("run", key, suite)
        self._suite = suite
        return suite

    def verdicts(self) -> list[Verdict]:
        """On the code as it now stands in the output folder."""
        if (texts := self._work.texts()) != self._judged:
            self._verdicts, self._judged = {each.id: each for each in self.comparison.run()}, texts
            if self._work.output.ledger.get("run", self._work.run, list[str]) is None:
                matching = [each.id for each in self._verdicts.values() if each.outcome == "matches"]
                self._work.output.ledger.put("run", self._work.run, matching)
        return list(self._verdicts.values())

    def matched_at_first(self) -> set[str]:
        return set(self._work.output.ledger.get("run", self._work.run, list[str]) or ())

    def faults(self, given_up: Collection[str]) -> list[Fault]:
        """Each failing case is put down to the likeliest function that it ran, and each file gets one request."""
        verdicts = self.verdicts()
        tally = Tally(self._original, self.comparison.suite, verdicts)
        places = {function: place for function in tally.suspects() if (place := self._unit_of(function))}
        rank = {function: number for number, function in enumerate(places)}
        by_file: defaultdict[str, dict[str, Function]] = defaultdict(dict)
        for verdict in verdicts:
            ran = sorted(tally.blamed.get(verdict.id, set()) & rank.keys(), key=rank.__getitem__)
            files = list(dict.fromkeys(function.path for function in ran))[:FILES_PER_CASE]
            likeliest = next((each for each in ran if each.path in files and each.path not in given_up), None)
            if likeliest and not verdict.held_back and " was not converted" not in verdict.difference:
                by_file[likeliest.path][verdict.id] = likeliest
        faults: list[Fault] = []
        for source, cases in sorted(by_file.items(), key=lambda each: -len(each[1]))[:FILES_PER_ROUND]:
            first, ran = set(cases.values()), {function for case in cases for function in tally.blamed[case]}
            ranked = sorted((each for each in places if each in ran), key=lambda each: each not in first)
            units = self._work.plan.project[source].units
            top_level = (unit for unit in units if all(each.kind != "function" for each in unit.definitions))
            around = [(source, u.number) for u in top_level if can_mend(self._work, self._work.plan.project[source], u)]
            suspects = dict.fromkeys(
                [*(places[each] for each in ranked[:10]), *around, *map(places.__getitem__, ranked)]
            )
            mismatches = self._only(cases).mismatches([each for each in verdicts if each.id in cases])
            faults.append(Fault("compare", source, "\n\n".join(map(str, mismatches)), tuple(suspects)))
        return faults

    def try_patch(self, patch: Patch) -> str:
        if not self._verdicts:
            self.verdicts()
        part = self._only(self._bearing_on(patch))

        def objection() -> str:
            before, after = [self._verdicts[trial.id] for trial in part.suite.trials], part.run(self._work.texts())
            if failing(after) < failing(before):
                self._verdicts |= {each.id: each for each in after}
                return ""
            pairs = zip(part.suite.trials, before, after, strict=True)
            broken = (f"{t.case}: {new.difference}" for t, old, new in pairs if failing([new]) > failing([old]))
            return next((f"it broke {each}" for each in broken), "no more cases matched with it")

        return try_patch(self._work, patch, objection)

    @cached_property
    def _original(self) -> Original:
        return self._hold(open_original(self._work.snapshot, self.sources, self._work.job.run_seconds))

    def _written_cases(self) -> CaseFile | None:
        if not self._work.job.cases:
            return None
        library = self._original.library
        return read_case_file(Path(self._work.job.cases), library.packages, library.programs)

    def _propose(self, gap: Gap) -> Sequence[Case] | None:
        work = self._work

        def ask(system: str, task: str, context: Callable[[int], str], output_tokens: int) -> str | None:
            try:
                return work.ask(system, task, context, output_tokens, (gap.round, sorted(gap.lines))).text
            except StoppedError:
                return None
            except ModelError:
                return ""

        key = f"{gap.path} {work.snapshot.files[gap.path].sha256} {gap.round}"
        if (stored := work.output.ledger.get("cases", key, msgspec.Raw)) is not None:
            return released_cases(bytes(stored))
        if (cases := work.output.ledger.get("proposals", key, list[Case])) is None:
            cases = propose_cases(self._original.library, gap, ask, work.job.max_output_tokens)
            if cases or (cases is not None and gap.examples):
                work.output.ledger.put("proposals", key, cases)
        return cases

    def _unit_of(self, function: Function) -> tuple[str, int] | None:
        if function.path not in self._work.plan.chosen:
            return None
        file = self._work.plan.project[function.path]
        held = (u for u in file.units if u.start_line <= function.end_line and function.start_line <= u.end_line)
        is_program = function.name == function.path
        own = (unit for unit in held if not is_program or all(each.kind != "function" for each in unit.definitions))
        return next(((file.source, unit.number) for unit in own if can_mend(self._work, file, unit)), None)

    def _bearing_on(self, patch: Patch) -> Collection[str]:
        suite, project = self.comparison.suite, self._work.plan.project
        units = [
            (path, unit) for path, keys in patch.entries.items() for unit in project[path].units if unit.key in keys
        ]
        is_top_level = any(all(each.kind != "function" for each in unit.definitions) for _, unit in units)
        if len(suite.trials) <= ALWAYS_RUN or is_top_level or not suite.points:
            return self._verdicts.keys()
        points = {
            number
            for number, point in enumerate(suite.points)
            if any(point.path == path and unit.start_line <= point.line <= unit.end_line for path, unit in units)
        }
        running = {trial.id for trial in suite.trials if any(points.intersection(hits) for hits in trial.reached)}
        return running | {each.id for each in self._verdicts.values() if failing([each])}

    def _only(self, cases: Collection[str]) -> Comparison:
        part, suite = copy(self.comparison), self.comparison.suite
        part.suite = replace(suite, trials=tuple(trial for trial in suite.trials if trial.id in cases))
        return part
