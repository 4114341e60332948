"""Compares the output with the original. Mismatches drive repair, except in the cases that are held back from it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..behaviour.differential import Place, Suite, Trial, build_suite, is_comparable
from ..behaviour.observations import first_difference, in_python, perl
from ..workspace import Workspace
from .patches import Fault, Patch, can_mend, try_patch

SHOWN_MISMATCHES = 12


class Behaviour:
    def __init__(self, work: Workspace) -> None:
        self._work = work
        self.sources = [file.source for file in work.plan.files if is_comparable(work, file)]
        self.suites: dict[str, Suite] = {}
        self._recent: list[tuple[dict[str, bytes], dict[str, list[Trial]]]] = []

    def require(self) -> None:
        if self.sources:
            perl()

    def propose(self, source: str) -> None:
        file = self._work.plan.project[source]
        entries = self._work.entries(file)
        if source not in self.suites and any(
            u.needs_model and entries[u.key].status == "converted" for u in file.units
        ):
            self.suites[source] = build_suite(self._work, file)

    def result(self) -> dict[str, list[Trial]]:
        """Each file's cases, run on the code as it now stands."""
        texts = self._work.texts()
        found = next((result for ran, result in self._recent if ran == texts), None) or self._run(texts)
        self._recent = [(texts, found), *(each for each in self._recent if each[1] is not found)][:2]
        return found

    def faults(self) -> list[Fault]:
        faults: dict[str, Fault] = {}
        for trials in self.result().values():
            failing = [
                t for t in trials if t.difference and not t.held_back and " was not converted" not in t.difference
            ]
            if suspects := self._suspects(failing):
                problems = "\n\n".join(trial.difference for trial in failing[:SHOWN_MISMATCHES])
                faults.setdefault(suspects[0][0], Fault("compare", suspects[0][0], problems, tuple(suspects)))
        return list(faults.values())

    def try_patch(self, patch: Patch) -> str:
        def mismatches() -> int:
            return sum(bool(t.difference) and not t.held_back for trials in self.result().values() for t in trials)

        before = mismatches()
        return try_patch(self._work, patch, lambda: "" if mismatches() < before else "no more cases matched with it")

    def _suspects(self, failing: Sequence[Trial]) -> list[Place]:
        """Ranked by Ochiai's measure: a unit that runs in the failing cases, and seldom in the others, comes first."""
        in_failing = Counter(place for trial in failing for place in trial.ran)
        in_all = Counter(place for each in self.result().values() for t in each if not t.held_back for place in t.ran)
        scores = {place: count / math.sqrt(len(failing) * in_all[place]) for place, count in in_failing.items()}
        ranked: list[tuple[float, Place]] = []
        for file in self._work.plan.files:
            for unit in file.units if (file.source, 0) in scores else ():
                is_top_level = all(each.kind != "function" for each in unit.definitions)
                score = scores.get((file.source, unit.number), 0.0) or is_top_level * scores[file.source, 0] / 2
                if score and can_mend(self._work, file, unit):
                    ranked.append((-score, (file.source, unit.number)))
        return [place for _, place in sorted(ranked)]

    def _run(self, texts: dict[str, bytes]) -> dict[str, list[Trial]]:
        work = self._work
        for source in self.sources:
            self.propose(source)
        trials = [(source, t) for source in self.sources if source in self.suites for t in self.suites[source].trials]
        maps = {file.target: (file.source, work.text(file)) for file in work.plan.files}
        judged: list[Trial] = []
        for (_, trial), actual in zip(trials, in_python(work, [t.case for _, t in trials], texts), strict=True):
            index, how = first_difference(trial.case, trial.expected, actual) or (len(trial.case), "")
            entered = [(*maps[p], line) for seen in actual.steps[: index + 1] for p, line in seen.ran if p in maps]
            ran = {(source, number) for source, text, line in entered for number in (0, text.unit_at(line))}
            difference = how and "; ".join(map(str, trial.case[: index + 1])) + f"\n  {how}"
            judged.append(replace(trial, difference=difference, ran=frozenset(ran)))
        at_first = work.output.ledger.get("run", work.run, list[bool]) or [not trial.difference for trial in judged]
        work.output.ledger.put("run", work.run, at_first)
        by_source: dict[str, list[Trial]] = {source: [] for source in self.suites}
        for (source, _), trial, matched in zip(trials, judged, at_first, strict=False):
            by_source[source].append(replace(trial, matched_at_first=matched))
        return by_source
