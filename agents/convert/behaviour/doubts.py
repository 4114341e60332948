"""Finds the functions whose every line may run without the cases showing what it does. They are never `matched`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .case import Case, Step, walk
from .original.coverage import CoverageMap
from .original.library import STRING, Function
from .original.oracle import Original
from .port.replay.matching import Seen

TRIED_CASES = 40
"""For each function, without its call."""
EFFECTS = ("error", "output", "warned", "after", "calls", "files", "variables")
UNSEEN_EFFECT = re.compile(
    r"(?<![\w$@%>:{])(system|exec|fork|kill|chmod|chown|chdir|utime|symlink|flock|sleep|syslog|socket)\b(?!\s*=>)"
    r"(?=\s*[($@\"\d]|\s*;)|(?<![\w$@%>])(qx)\b|(`)[^`\n]+`"
)
RETURNS_A_VALUE = re.compile(r"\breturn\s+(?!(?:1|undef|\(\))\s*[;}]|(?:if|unless)\b)[^\s;}]")
LOOP = re.compile(r"\b(?:map|grep|for|foreach|while|until)\b")
ASSIGNED = re.compile(
    r"(?<!local )[$@%]([A-Za-z][\w:]*)(?:\s*(?:->)?[{\[][^;=]*?[}\]])*\s*(?:(?:[-+*.]|\|\||//)?=(?![=~>])|\+\+|--)"
    r"|(?:\b(?:push|unshift|delete|undef|splice)\b[\s(]*|\+\+|--)[$@%{]+([A-Za-z][\w:]*)"
)
DECLARED = re.compile(r"\b(?:my|state)\s*(\([^)]*\)|[$@%]\w+)|\bsub\s*\w*\s*(\([^)]*\))")

Observed = tuple[Case, Sequence[Seen], Sequence[Sequence[int]]]
"""A case, what each step did, and the points that each reached."""


@dataclass(frozen=True)
class _Call:
    case: Case
    expected: Sequence[Seen]
    index: int

    @property
    def step(self) -> Step:
        return self.case.steps[self.index]

    @property
    def seen(self) -> Seen:
        return self.expected[self.index]


def find_doubts(original: Original, cases: Sequence[Observed]) -> dict[str, str]:
    """The reason for each, by the function's name."""
    covered, calls, helpers = CoverageMap(original), dict[Function, list[_Call]](), set[Function]()
    for case, expected, reached in cases:
        for index, (step, seen) in enumerate(zip(case.steps, expected, strict=True)):
            called = covered.called(step, seen)
            helpers |= covered.ran(step, seen, (original.points[number] for number in reached[index])) - {called}
            if called and "error" not in seen:
                calls.setdefault(called, []).append(_Call(case, expected, index))
    code = {each: STRING.sub('""', original.library.text_of(each)) for each in {*calls, *helpers}}
    # What a helper does shows in the results of its callers.
    calls = {function: own for function, own in calls.items() if function not in helpers}
    silent = {function: own for function, own in calls.items() if _only_changes_state(code[function], own)}
    doubts = dict.fromkeys(_never_read_back(original, silent), "no case reads back what it makes or changes")
    for function, own in calls.items():
        if all(call.step.void for call in own) and RETURNS_A_VALUE.search(code[function]):
            doubts.setdefault(function, "no case uses its result")
        if LOOP.search(code[function]) and _had_nothing_to_loop_over(own):
            doubts[function] = "every case gave it nothing to loop over"
    for function, text in code.items():
        if found := UNSEEN_EFFECT.search(re.sub(r"(?<![$\\])#.*", "", text)):
            doubts[function] = f"it uses {found[1] or found[2] or 'backticks'}, whose effect is not compared"
    for function, text in code.items():
        if name := next((each for each in original.library.load_time_names if re.search(rf"\b{each}\b", text)), ""):
            doubts[function] = f"{name} is set from the environment as its module loads, and no case varies that"
    return {function.name: reason for function, reason in doubts.items()}


def _only_changes_state(code: str, calls: Sequence[_Call]) -> bool:
    """As a setter or a constructor does, whose result is nothing, success, an object or its own argument."""

    def is_silent(call: _Call) -> bool:
        plain = (None, "1", *map(str, call.step.args))
        results = [each for each in call.seen.get("value", []) if not _is_blank_object(each) and each not in plain]
        return not results and not any(key in call.seen for key in EFFECTS)

    declared = set(re.findall(r"\w+", " ".join(map("".join, DECLARED.findall(code)))))
    sets_global = any((one or other) not in declared for one, other in ASSIGNED.findall(code))
    changes_object = any(call.seen.get("mutates") for call in calls)
    makes_object = any(
        any(map(_is_blank_object, call.seen.get("value", [])))
        for call in calls
        if (call.seen.get("pure") if call.step.form == "method" else call.step.args)
    )
    return (sets_global or changes_object or makes_object) and all(map(is_silent, calls))


def _is_blank_object(value: Any) -> bool:
    return isinstance(value, dict) and "object" in value and value["text"] is None


def _never_read_back(original: Original, silent: dict[Function, list[_Call]]) -> Iterator[Function]:
    """A call is read back if the calls after it do something else without it."""
    tried: list[tuple[Function, _Call]] = []
    for function, calls in silent.items():
        followed = [call for call in calls if call.case.steps[call.index + 1 :]]
        tried += [(function, call) for call in followed[:: len(followed) // TRIED_CASES + 1]]
    without = [replace(c.case, steps=c.case.steps[: c.index] + c.case.steps[c.index + 1 :]) for _, c in tried]

    def shown(steps: Sequence[Seen]) -> list[object]:
        return [[seen.get(key) for key in ("value", *EFFECTS)] for seen in steps]

    read_back = {
        function
        for (function, call), observed in zip(tried, original.run(without, seed=1), strict=True)
        if shown(observed.steps[call.index :]) != shown(call.expected[call.index + 1 :])
    }
    return (function for function in silent if function not in read_back)


def _had_nothing_to_loop_over(calls: Sequence[_Call]) -> bool:
    """Coverage cannot tell whether the body of a `map`, or of a loop written as a modifier, has run."""
    first = calls[0].seen
    if any(call.seen.get("value") != first.get("value") or any(key in call.seen for key in EFFECTS) for call in calls):
        return False
    empty: tuple[object, ...] = (None, "", "0", [], {"hash": {}})
    is_given_nothing = all(any(each in ([], {}) for each in walk(call.step.args)) for call in calls)
    values = first.get("value", [])
    return bool(values) and (is_given_nothing or all(each in empty for each in values))
