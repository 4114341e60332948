"""Tests the Python against the Perl. Mismatches drive repair, except in the cases that are held back from it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError
from ..asker import StoppedError
from ..behaviour.differential import Place, Suite, Trial
from ..behaviour.observations import first_difference, in_python
from ..plan.batches import cost, shown
from ..plan.units import Unit
from ..translate.assembly import shown_code
from ..translate.attempts import judge, output_room
from ..translate.briefing import briefing
from ..translate.translation import Translation
from ..workspace import Workspace

SHOWN_MISMATCHES = 12
MAX_SUSPECTS = 16


class Comparison:
    def __init__(self, work: Workspace, translations: Mapping[str, Translation], suites: Mapping[str, Suite]) -> None:
        self._work, self._translations = work, translations
        self._homes = [source for source, suite in suites.items() for _ in suite.trials]
        trials = self._run([trial for suite in suites.values() for trial in suite.trials], {})
        self._trials = [replace(trial, matched_at_first=not trial.difference) for trial in trials]

    def trials(self, source: str) -> list[Trial]:
        return [trial for home, trial in zip(self._homes, self._trials, strict=True) if home == source]

    def repair(self, source: str) -> None:
        """Ends when the file's cases match, or after `repairs` requests that mended nothing."""
        fruitless = Counter[str]()
        for round_ in range(3 * self._work.job.repairs):
            open_trials = [trial for trial in self.trials(source) if not trial.held_back]
            suspects = self._suspects(open_trials)
            if not suspects or fruitless.total() == self._work.job.repairs:
                return
            file = min(dict.fromkeys(path for path, _ in suspects), key=lambda path: fruitless[path])
            numbers = [number for path, number in suspects if path == file]
            failing = [trial for trial in open_trials if trial.difference and any(p == file for p, _ in trial.ran)]
            try:
                fruitless[file] += not self._mend(self._translations[file], numbers, failing, round_)
            except StoppedError:
                return
            except ModelError:
                fruitless[file] += 1

    def _suspects(self, trials: Sequence[Trial]) -> list[Place]:
        """Ranked by Ochiai's measure: a unit that runs in the failing cases, and seldom in the others, comes first."""
        failing = [trial for trial in trials if trial.difference and " was not converted" not in trial.difference]
        in_failing = Counter(place for trial in failing for place in trial.ran)
        in_all = Counter(place for trial in self._trials if not trial.held_back for place in trial.ran)
        scores = {place: count / math.sqrt(len(failing) * in_all[place]) for place, count in in_failing.items()}
        ranked: list[tuple[float, Place]] = []
        for source, translation in self._translations.items():
            for unit in translation.file.units if (source, 0) in scores and not translation.is_edited else ():
                is_top_level = all(each.kind != "function" for each in unit.definitions)
                score = scores.get((source, unit.number), 0.0) or is_top_level * scores[source, 0] / 2
                if score and unit.needs_model and translation.entries[unit.key].status == "converted":
                    ranked.append((-score, (source, unit.number)))
        return [place for _, place in sorted(ranked)]

    def _mend(self, translation: Translation, numbers: Sequence[int], failing: Sequence[Trial], round_: int) -> bool:
        """Keeps the change only if more of the cases that are open to repair then match."""
        work, file, limit = self._work, translation.file, self._work.plan.sizes.batch_tokens
        mismatches = fit("\n\n".join(trial.difference for trial in failing[:SHOWN_MISMATCHES]), limit // 2)
        units, texts, room = list[Unit](), list[str](), 2 * limit
        for unit in (file.units[number - 1] for number in numbers[:MAX_SUSPECTS]):
            code = shown_code(work.plan.target, translation.entries[unit.key].blocks)
            text = f'{shown(unit)}\n<converted id="u{unit.number}">\n{code}\n</converted>'
            if count_tokens(text) <= room:
                room -= count_tokens(text) + 2
                units.append(unit)
                texts.append(text)
        before = dict(translation.entries)
        if file.units[numbers[0] - 1] not in units:  # too large to show beside its code, so it is converted again
            changed = translation.revise(translation.redo(file.units[numbers[0] - 1], mismatches, round_))
        else:
            task = render("convert/mismatch", file=file, mismatches=mismatches, units=texts)
            output = output_room(work, sum(map(cost, units)))
            said = work.asker.ask(work.plan.sizes.system, task, briefing(work, file, units), output, round_)
            changed = translation.revise(judge(work, file, [u for u in file.units if u in units], said))
        if not changed:
            return False
        reached = [index for index, trial in enumerate(self._trials) if (file.source, 0) in trial.ran]
        old = [self._trials[index] for index in reached]
        new = self._run(old, {file.target: translation.assembled().text.encode()})
        if _open_mismatches(new) >= _open_mismatches(old):
            translation.restore(before)
            return False
        translation.write()
        for index, trial in zip(reached, new, strict=True):
            self._trials[index] = trial
        return True

    def _run(self, trials: Sequence[Trial], instead: Mapping[str, bytes]) -> list[Trial]:
        maps = {each.file.target: (source, each.assembled()) for source, each in self._translations.items()}
        judged: list[Trial] = []
        for trial, actual in zip(trials, in_python(self._work, [t.case for t in trials], instead), strict=True):
            index, how = first_difference(trial.case, trial.expected, actual) or (len(trial.case), "")
            entered = [
                (*maps[path], line) for seen in actual.steps[: index + 1] for path, line in seen.ran if path in maps
            ]
            ran = {(source, number) for source, text, line in entered for number in (0, text.unit_at(line))}
            difference = how and "; ".join(map(str, trial.case[: index + 1])) + f"\n  {how}"
            judged.append(replace(trial, difference=difference, ran=frozenset(ran)))
        return judged


def _open_mismatches(trials: Sequence[Trial]) -> int:
    return sum(bool(trial.difference) for trial in trials if not trial.held_back)
