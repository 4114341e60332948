"""Compares the output with the original from outside. Differences drive repair, except in the cases held back."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..application.entry_point import AS_PORT, ENTRY_POINT, address_of
from ..application.templates import delivered, is_current, keep_template, stored
from ..behaviour.suite import HOLD_BACK_EVERY
from ..outside import Baseline, ProgramResults, ProgramSuite, compare_port, read_suite, run_original
from ..plan.plan import FilePlan
from ..workspace import Workspace
from .patches import Fault, Patch, can_mend, try_patch

SHOWN_DIFFERENCES = 8
FILES_PER_ROUND = 4
SUSPECT_TEMPLATES = 2

Place = tuple[str, int]


class Programs:
    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._recent: list[tuple[dict[str, bytes], ProgramResults]] = []

    @cached_property
    def suite(self) -> ProgramSuite | None:
        """None unless the cases file has programs or sessions."""
        suite = read_suite(Path(self._work.job.cases)) if self._work.job.cases else None
        if suite is None or not suite.suite.cases:
            return None
        return suite.with_port(AS_PORT) if (server := self._work.plan.server) and server.path == ENTRY_POINT else suite

    def require(self) -> None:
        """Finds a wrong file of cases before anything is paid for."""
        if self.suite:
            self.suite.require("original")
            self.suite.require("port")

    @cached_property
    def baseline(self) -> Baseline:
        assert self.suite
        return run_original(self.suite, self._work.snapshot)

    def result(self, instead: Mapping[str, bytes] | None = None) -> ProgramResults:
        """Of the code as it now stands, with the templates of `instead`."""
        work = self._work
        current = (source for source in work.plan.templates if is_current(work, source))
        paths = {work.plan.draft.files[source].target: source for source in current}
        texts = {path: delivered(work, paths[path]).encode() for path in paths if not work.output.is_edited(path)}
        texts |= {**work.texts(), **(instead or {})}
        found = next((result for ran, result in self._recent if ran == texts), None)
        if found is None:
            found = compare_port(self.baseline, work.output.path, texts)
            cases = (replace(c, held_back=n % HOLD_BACK_EVERY == 0) for n, c in enumerate(found.cases, 1))
            found = replace(found, cases=tuple(cases))
        self._recent = [(texts, found), *(each for each in self._recent if each[1] is not found)][:2]
        return found

    def faults(self, given_up: Collection[str]) -> list[Fault]:
        """A difference is put down to the file that crashed, else to a template with its words, else to its program."""
        by_source: dict[str, list[str]] = {}
        suspects: dict[str, dict[Place, None]] = {}
        for difference in _open_differences(self.result()):
            places = list(self._suspects(difference))
            has_crashed = any(self._in_traceback(difference))
            sources = [*self._templates(difference), *(source for source, _ in places)]
            sources.sort(key=lambda source: has_crashed and not self._is_named(source, difference))
            if source := next((each for each in sources if each not in given_up), None):
                by_source.setdefault(source, []).append(difference)
                first = sorted(places, key=lambda place: place[0] != source)
                suspects.setdefault(source, {}).update(
                    dict.fromkeys(first if source in self._work.plan.project else ())
                )
        return [
            Fault("outside", source, "\n\n".join(found[:SHOWN_DIFFERENCES]), tuple(suspects[source]))
            for source, found in list(by_source.items())[:FILES_PER_ROUND]
        ]

    def try_patch(self, patch: Patch) -> str:
        work, before = self._work, self.result()
        if not patch.template:
            return try_patch(work, patch, lambda: _objection(before, self.result()))
        path = work.plan.draft.files[patch.source].target
        if not (reason := _objection(before, self.result({path: work.snapshot.reveal(patch.template).encode()}))):
            keep_template(work, patch.source, replace(stored(work, patch.source), text=patch.template))
        return reason

    def _suspects(self, difference: str) -> Iterator[Place]:
        """The units in a traceback, the innermost first, then the program that was asked, then what that uses."""
        work = self._work
        programs = [file for file in work.plan.files if file.is_program and not file.is_test]
        asked = [file for file in programs if f" {address_of(file.source)}" in difference.partition("):")[0]]
        reached = [file.source for file in asked or programs]
        for source in reached:
            reached += [used for used in work.plan.project[source].uses if used not in reached]
        files = (work.plan.project[source] for source in reached)
        units = [*self._in_traceback(difference), *((file, unit.number) for file in files for unit in file.units)]
        return ((file.source, number) for file, number in units if can_mend(work, file, file.units[number - 1]))

    def _in_traceback(self, difference: str) -> Iterator[tuple[FilePlan, int]]:
        files = {file.target: file for file in self._work.plan.files}
        for path, line in reversed(re.findall(r'([\w./-]+)(?:", line |:)(\d+)', difference)):
            if (file := files.get(path)) and (number := self._work.text(file).unit_at(int(line))):
                yield file, number

    def _is_named(self, source: str, difference: str) -> bool:
        return self._work.plan.draft.files[source].target in difference

    def _templates(self, difference: str) -> list[str]:
        """Those that a crash names, or else those that hold the rarest of the markup around the difference."""
        work = self._work
        own = (s for s in work.plan.templates if not work.output.is_edited(work.plan.draft.files[s].target))
        texts = {source: work.snapshot.text(source) for source in own if is_current(work, source)}
        if " crashed: " in difference or "<" not in difference:
            return [source for source in texts if PurePosixPath(source).name in difference]
        likeness = dict.fromkeys(texts, 0.0)
        for word in set(re.findall(r"<[a-z]\w*|[\w-]+=|[A-Za-z]{4,}", difference.partition("):")[2])):
            holders = [source for source, text in texts.items() if word in text]
            likeness |= {source: likeness[source] + 1 / len(holders) for source in holders}
        return sorted(texts, key=lambda source: -likeness[source])[:SUSPECT_TEMPLATES]


def _open_differences(results: ProgramResults) -> list[str]:
    cases = (case for case in results.cases if not case.held_back)
    return [f"{case.name}, {part}: {how}" for case in cases for part, how in case.differences.items()]


def _objection(before: ProgramResults, after: ProgramResults) -> str:
    def badness(results: ProgramResults) -> tuple[int, int, int]:
        """One fault may hide the next, so a crash that becomes a difference is a gain too."""
        found = [pair for case in results.cases if not case.held_back for pair in case.differences.items()]
        return sum(part == "run" for part, _ in found), len(found), sum(" crashed: " in how for _, how in found)

    new = [each for each in _open_differences(after) if each not in _open_differences(before)]
    return "" if badness(after) < badness(before) else f"no more matched with it{f'; then: {new[0]}' if new else ''}"
