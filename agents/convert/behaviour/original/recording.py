"""Runs the user's command under the recorder, and turns each recorded call into a case that stands alone."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from ...process import Finished, run_limited, scratch, write_files
from ..case import Case, File, StandIn, Step, mapped, tag_of, walk
from .oracle import HOME, Observed, Original, environment, perl_literal, scripts

MAX_STEPS = 80
RECENT_CALLS = 30
"""A call that does not replay from its objects' history is tried again after this many of the calls before it."""
MAX_CASES = 20_000
TEST_RESULTS = re.compile(r"^(?:not )?ok\b|\bTests=\d+|^Result: \w+|\bFailed:? \d+|\bWstat: \d+", re.M)


@dataclass(frozen=True)
class Recording:
    command: str
    calls: int
    replayed: int
    """The calls that gave the same results, errors and changed arguments when their cases ran in a new process."""
    distinct: int
    """The cases that those calls make."""
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Call:
    """A line of the recorder's log."""

    number: int
    form: str = ""
    on: str | None = ""
    name: str = ""
    args: list[Any] = field(default_factory=list[Any])
    context: str = "list"
    variables: dict[str, Any] = field(default_factory=dict[str, Any])
    files: dict[str, File] = field(default_factory=dict[str, File])
    classes: dict[str, StandIn] = field(default_factory=dict[str, StandIn])
    answers: list[dict[str, Any]] = field(default_factory=list[dict[str, Any]])
    touches: list[str] | None = None
    pure: int | None = 0
    outcome: str = ""
    lost: str = ""
    last: int = 0

    @property
    def uses(self) -> set[int]:
        """The numbers of the calls that made the objects it was given, or that those hold."""
        named = [value["$saved"] for value in walk([self.args, self.answers]) if tag_of(value) == "$saved"]
        names = [*named, *(self.touches or ()), *([self.on or ""] if self.form == "closure" else [])]
        return {int(name[1:].partition(".")[0]) for name in names}


class _LostError(Exception):
    pass


class _Log:
    """The calls of one process."""

    def __init__(self, calls: Sequence[_Call], defaults: dict[str, Any]) -> None:
        self.calls, self._defaults = {call.number: call for call in calls}, defaults
        self._uses = {call.number: call.uses for call in calls}
        self._changes: dict[int, list[int]] = {}
        for call in calls:
            for made_by in self._uses[call.number] if not call.pure else ():
                self._changes.setdefault(made_by, []).append(call.number)

    def case(self, last: _Call, recent: int = 0) -> Case:
        """The call, after those that made or changed its objects, and after `recent` others."""
        if last.lost:
            raise _LostError(last.lost)
        earlier = [number for number in range(last.number - recent, last.number) if number in self.calls]
        pending = [last.number, *(n for n in earlier if not self.calls[n].lost and not self._uses[n])]
        chosen = set(pending)
        while pending:
            number = pending.pop()
            for made_by in self._uses[number]:
                needed = {made_by, *(each for each in self._changes.get(made_by, ()) if each < number)} - chosen
                chosen |= needed
                pending += needed
            if len(chosen) > MAX_STEPS:
                raise _LostError(f"its objects have a history of over {MAX_STEPS} calls")
        if any(number not in self.calls or self.calls[number].lost for number in chosen):
            raise _LostError("its objects come from a call that could not be recorded")
        return self._assembled([self.calls[number] for number in sorted(chosen)])

    def _assembled(self, calls: Sequence[_Call]) -> Case:
        """Names are given afresh, so that the same calls make the same case wherever they were recorded."""
        made = sorted({number for call in calls for number in self._uses[call.number]})
        names = {f"r{number}": f"o{index}" for index, number in enumerate(made, 1)}
        answers = [answer for call in calls for answer in call.answers]
        ids: dict[int, int] = {}

        def renamed(name: str) -> str:
            result, _, index = name.partition(".")
            return f"{names[result]}.{index or 0}"

        def tape(own: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
            kept = [{key: item for key, item in each.items() if key not in ("callback", "class")} for each in own]
            return _with_echo([portable(each | {"id": number(each["id"])} if "id" in each else each) for each in kept])

        def number(recorded: int) -> int:
            return ids.setdefault(recorded, len(ids) + 1)

        def changed(value: Any) -> Any:
            match tag_of(value):
                case "$saved":
                    return {"$saved": renamed(value["$saved"])}
                case "$object":
                    return value | {"id": number(value["id"])}
                case "$callback":
                    return {"$callback": tape(each for each in answers if each.get("callback") == value["$callback"])}
                case _:
                    return value

        def portable(value: Any) -> Any:
            return mapped(value, changed)

        steps: list[Step] = []
        for call in calls:
            args, on = portable(call.args), call.on or ""
            if call.form in ("class", "method", "operator"):
                invocant, *args = args
                if call.form != "class" and tag_of(invocant) != "$saved":
                    raise _LostError("it is made on an object that no recorded call made")
                on = invocant if call.form == "class" else invocant["$saved"]
            variables = {name: portable(v) for name, v in call.variables.items() if self._defaults.get(name, ...) != v}
            step = {
                "form": call.form,
                "on": renamed(on) if call.form == "closure" else on,
                "name": call.name,
                "args": args[:2] if call.form == "operator" else args,
                "save": names.get(f"r{call.number}", ""),
                "void": call.context == "void",
                "scalar": call.context == "scalar",
                "variables": variables,
            }
            steps.append(msgspec.convert(step, Step))
        classes = {name: each for call in calls for name, each in call.classes.items()}
        for name, each in classes.items():
            own = tape(answer for answer in answers if answer.get("class") == name)
            methods = {method for method in each.methods if not method.startswith("_")} | {a["method"] for a in own}
            classes[name] = replace(each, methods=tuple(sorted(methods)), answers=tuple(own))
        # Of a file that several calls name, the case starts with what the first found. Its time would vary by run.
        files = {name: File(file.data) for call in reversed(calls) for name, file in call.files.items()}
        return Case(tuple(steps), files, classes)


def _with_echo(answers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A callback that maps text to text answers a question that it was never asked with that question."""
    results = {json.dumps(answer.get("returns")) for answer in answers}
    maps_text = all(
        answer["args"][:1] != [None] and answer["args"] and [type(each) for each in answer.get("returns", ())] == [str]
        for answer in answers
    )
    return [answer | {"echo": True} for answer in answers] if maps_text and len(results) > 1 else answers


def record(original: Original, command: str) -> tuple[Recording, list[tuple[Case, Observed]], Counter[str]]:
    """The cases that replay, each with what the original did; and why the other calls gave none."""
    plain, _ = _run(original, command, is_recorded=False)
    finished, logs = _run(original, command, is_recorded=True)
    pending = [(log, call) for log in logs for call in log.calls.values()]
    problems, total = list(_problems(plain, finished, [call for _, call in pending])), len(pending)
    observed: dict[str, tuple[Case, Observed]] = {}
    kept: dict[str, tuple[Case, Observed]] = {}
    reasons: dict[tuple[int, int], str] = {}
    undated: dict[tuple[int, int], str] = {}
    for attempt in ("history", "dates", "recent"):
        tried: list[tuple[_Log, _Call, str]] = []
        fresh: dict[str, Case] = {}
        for log, call in pending:
            try:
                case = log.case(call, RECENT_CALLS * (attempt == "recent"))
            except (_LostError, RecursionError) as error:
                reasons.setdefault((id(log), call.number), f"the call could not be recorded: {error}")
                continue
            case = replace(case, files=case.files | call.files) if attempt != "history" else case
            key = case.id
            if key not in observed and len(observed) + len(fresh) < MAX_CASES:
                fresh[key] = case
            if key in observed or key in fresh:
                tried.append((log, call, key))
                undated.setdefault((id(log), call.number), key)
            else:
                reasons[id(log), call.number] = f"only the first {MAX_CASES:,} recorded cases are used"
        observed |= zip(fresh, zip(fresh.values(), original.run([*fresh.values()]), strict=True), strict=True)
        pending = list[tuple[_Log, _Call]]()
        for log, call, key in tried:
            case, seen = observed[key]
            if len(seen.steps) == len(case.steps) and seen.outcomes[-1] == call.outcome:
                key = undated[id(log), call.number] if attempt == "dates" else key
                kept[key] = observed[key]
                reasons.pop((id(log), call.number), None)
            else:
                reason = seen.broken or f"{case.steps[-1].callee} gave another result when replayed in the original"
                reasons.setdefault((id(log), call.number), reason)
                pending.append((log, call))
    summary = Recording(command, total, total - len(reasons), len(kept), tuple(problems))
    return summary, list(kept.values()), Counter(reasons.values())


def _run(original: Original, command: str, is_recorded: bool) -> tuple[Finished, list[_Log]]:
    """In a copy of its own, with the files that are not indexed, since tests read and write what they like."""
    library, snapshot = original.library, original.library.snapshot
    files = {path: snapshot.data(path) for path in snapshot.files}
    with scratch(files, snapshot.root if snapshot.root and snapshot.root.is_dir() else None) as folder:
        write_files(scripts(), home := folder / HOME)
        roots = [*(str(folder / root) for root in library.roots), *filter(None, [os.environ.get("PERL5LIB")])]
        variables = {"PERL5LIB": os.pathsep.join(roots), **environment()}
        if is_recorded:
            (home / "recording.pl").write_text(perl_literal(original.settings(folder)))
            variables["PERL5LIB"] += f"{os.pathsep}{home}"
            variables |= {"PERL5OPT": f"-I{home} -MCodeken::Recorder", "CODEKEN_RECORDING": str(home)}
        finished = run_limited(command, folder, original.seconds, **variables)
        texts = sorted(home.glob("calls-*.jsonl"), key=lambda file: (len(file.name), file.name))
        calls = [[_read(line) for line in file.read_bytes().split(b"\n")[:-1]] for file in texts]
    return finished, [_Log(each, original.survey.defaults) for each in calls]


def _read(line: bytes) -> _Call:
    return msgspec.convert(json.loads(line), _Call, strict=False)


def _problems(plain: Finished, recorded: Finished, calls: Sequence[_Call]) -> Iterator[str]:
    ending = " ".join(plain.output.split())[-200:]
    if plain.status:
        yield f"the command fails even without the recorder ({plain.summary}): {ending}"
    before, after = (Counter(TEST_RESULTS.findall(each.output)) for each in (plain, recorded))
    if recorded.limit:
        yield f"the recording was {recorded.limit}, so later calls are missing; raise --run-seconds"
    elif plain.status != recorded.status or before != after:
        yield (
            f"the recorder changed the command's result: {_results(plain, before)} without it,"
            f" and {_results(recorded, after)} with it"
        )
    elif not before and plain.output != recorded.output:
        yield "the command printed something else under the recorder; unless its output always varies, that changed it"
    if any(call.last for call in calls):
        yield "a process made more calls than the recorder keeps, so its later calls are missing"
    if not calls:
        yield "the command made no call into the project's modules"


def _results(finished: Finished, counts: Counter[str]) -> str:
    parts = [f"{count} {text}" if text.endswith("ok") else text for text, count in sorted(counts.items())]
    return ", ".join([finished.summary, *parts[:6]])
