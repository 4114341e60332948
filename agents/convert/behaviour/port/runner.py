"""Runs cases in a copy of the port, and settles the form in which each of its functions takes its arguments."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...process import run_limited, scratch
from ...targets.python import interpreter
from ..case import Case, Step, tag_of, walk
from ..original import oracle
from .counterparts import Counterparts
from .replay.matching import Seen, first_difference
from .replay.values import SPELLINGS

PACKAGE = "codeken_replay"
TRIED_CASES = 12
"""For each function and spelling."""
CHECKED_CASES = 8
TYPE_ERRORS = ("TypeError", "AttributeError")

Item = TypeVar("Item")
Spellings = Mapping[str, str]
"""By the kind of value and the callee, such as `scalar Text::Diff::diff`."""


@dataclass(frozen=True)
class Job:
    case: Case
    expected: Sequence[Seen]

    def as_data(self) -> dict[str, Any]:
        data = self.case.as_data()
        for step, seen in zip(data["steps"], self.expected, strict=True):
            step["gives_code"] = seen.get("value") == [{"code": 1}]
            step["sets"] = list(seen.get("variables", ()))
        return data


@dataclass(frozen=True)
class Result:
    steps: Sequence[Seen]
    """Empty if the case was not run."""
    difference: tuple[int, str] | None


def replay_files() -> dict[str, str]:
    files = sorted((Path(__file__).parent / "replay").glob("*.py"))
    return {f"{PACKAGE}/{file.name}": file.read_text(encoding="utf-8") for file in files}


def _some(items: list[Item], count: int) -> list[Item]:
    return items[:: max(1, len(items) // count)][:count]


class Runner:
    def __init__(
        self, original: oracle.Original, folder: Path, found: Counterparts, instead: Mapping[str, bytes], messages: bool
    ) -> None:
        self._original, self._folder, self._instead, self._messages = original, folder, instead, messages
        self.found, parents = found, original.survey.parents
        self.port: dict[str, Any] = {
            "roots": found.roots,
            "packages": {
                name: {"module": scope.module, "class": scope.owner, "parents": parents.get(name, [name])}
                for name, scope in found.packages.items()
            },
            "names": found.names,
            "programs": found.programs,
            "box": found.box,
            "data": msgspec.to_builtins(original.library.data),
            "package": re.sub(r"\W", "_", folder.name) if (folder / "__init__.py").exists() else "",
        }

    def run(self, jobs: Sequence[Job], spellings: Spellings) -> list[Result]:
        """Cases share a process, for speed. If one that fails does better alone, all that fail like it run alone."""
        results = self.run_as([(job, spellings) for job in jobs], shared=True)
        failing: dict[str, list[int]] = {}
        for number, result in enumerate(results):
            if result.difference and result.steps[result.difference[0]].get("error_type") != "Overtime":
                failing.setdefault(jobs[number].case.steps[result.difference[0]].callee, []).append(number)

        def alone(numbers: list[int]) -> dict[int, Result]:
            return dict(zip(numbers, self.run_as([(jobs[n], spellings) for n in numbers], shared=False), strict=True))

        again = alone([number for own in failing.values() for number in _some(own, CHECKED_CASES)])
        leaky = [own for own in failing.values() if any(n in again and again[n] != results[n] for n in own)]
        again |= alone([number for own in leaky for number in own if number not in again])
        return [again.get(number, result) for number, result in enumerate(results)]

    def settle(self, jobs: Sequence[Job], spellings: Spellings) -> tuple[list[Result], Spellings]:
        """A spelling is chosen for a function, never for a case, so that a wrong port cannot pick what suits it."""
        results = self.run(jobs, spellings)
        for _ in range(3):
            if not (better := self._better(jobs, results, spellings)):
                break
            spellings = {**spellings, **better}
            callees = {key.partition(" ")[2] for key in better}
            again = [n for n, job in enumerate(jobs) if any(step.callee in callees for step in job.case.steps)]
            for number, result in zip(again, self.run([jobs[n] for n in again], spellings), strict=True):
                results[number] = result
        return results, spellings

    def _better(self, jobs: Sequence[Job], results: Sequence[Result], spellings: Spellings) -> dict[str, str]:
        failing: dict[str, list[Job]] = {}
        passing: dict[str, list[Job]] = {}
        for job, result in zip(jobs, results, strict=True):
            last = result.difference[0] if result.difference else len(job.case.steps) - 1
            is_type_error = bool(result.difference) and result.steps[last].get("error_type") in TYPE_ERRORS
            for key in {f"{kind} {s.callee}" for s in job.case.steps[: last + 1] for kind in self._kinds(job.case, s)}:
                if not result.difference:
                    passing.setdefault(key, []).append(job)
                elif is_type_error or not key.startswith(("text ", "number ")):
                    failing.setdefault(key, []).append(job)
        trials = [
            (key, option, job, is_failing)
            for key in sorted(failing)
            for option in SPELLINGS[key.partition(" ")[0]]
            if option != spellings.get(key, SPELLINGS[key.partition(" ")[0]][0])
            and (option != "port" or self.port["box"])
            for is_failing, own in ((True, failing[key]), (False, passing.get(key, [])))
            for job in _some(own, TRIED_CASES)
        ]
        gains = Counter[tuple[str, str]]()
        outcomes = self.run_as([(job, {**spellings, key: option}) for key, option, job, _ in trials], shared=True)
        for (key, option, _, is_failing), result in zip(trials, outcomes, strict=True):
            matches = bool(result.steps) and not result.difference
            gains[key, option] += matches if is_failing else -TRIED_CASES * (not matches)
        return {key: option for (key, option), gain in reversed(gains.most_common()) if gain > 0}

    def _kinds(self, case: Case, step: Step) -> Iterator[str]:
        for value in walk([step.args, [each.answers for each in case.classes.values()]]):
            if isinstance(value, str):
                yield "file" if value in case.files else "class" if value in self.port["packages"] else "text"
            if isinstance(value, (int, float)) or (isinstance(value, str) and value[-1:].isdigit()):
                yield "number"
            if (tag := tag_of(value)) in ("$bytes", "$handle"):
                yield tag[1:]
            elif tag == "$scalar":
                yield "scalar"
            elif isinstance(value, dict) and "$scalar" in map(tag_of, value.values()):  # pyright: ignore
                yield "option"

    def run_as(self, jobs: Sequence[tuple[Job, Spellings]], shared: bool) -> list[Result]:
        """A case that takes the whole process down has failed, and the process starts again after it."""
        if not jobs:
            return []
        files = {**self._instead, **{path: text.encode() for path, text in replay_files().items()}}
        data: list[dict[str, Any]] = [{"case": job.as_data(), "spellings": spellings} for job, spellings in jobs]
        observed: list[list[Seen]] = []
        with scratch(files, self._folder) as folder:
            task, results = folder / PACKAGE / "task.json", folder / PACKAGE / "results.jsonl"
            settings = {"port": self.port | {"folder": str(folder)}, "seconds": oracle.CASE_SECONDS, "shared": shared}
            while len(observed) < len(jobs):
                task.write_text(json.dumps(settings | {"jobs": data[len(observed) :]}))
                results.write_bytes(b"")
                command = [*interpreter(), "-m", f"{PACKAGE}.isolation", str(task), str(results)]
                finished = run_limited(command, folder, self._original.seconds)
                lines = results.read_bytes().split(b"\n")[:-1]
                observed += map(json.loads, lines)
                if not lines:
                    error = f"the port could not be run ({finished.summary}) {finished.output[-300:]}".strip()
                    observed += [[Seen(error=error, error_type="Overtime")]] * (len(jobs) - len(observed))
        return [
            Result(steps, first_difference(each["case"]["steps"], job.expected, steps, self._messages))
            for (job, _), each, steps in zip(jobs, data, observed, strict=True)
        ]
