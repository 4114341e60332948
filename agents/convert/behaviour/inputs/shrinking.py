"""Smaller forms of a case, boldest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from ..case import Case, File, tag_of

SHORT_TEXT = 8
SMALL_NUMBER = 100
"""Values up to these sizes are read at a glance, and are left as they are."""

Items = TypeVar("Items", str, list[Any])


def smaller_cases(case: Case) -> Iterator[Case]:
    for index in reversed(range(len(case.steps) - 1)):
        if not any(case.steps[index].save in later.needs for later in case.steps[index + 1 :]):
            yield replace(case, steps=case.steps[:index] + case.steps[index + 1 :])
    for name in case.files:
        yield replace(case, files={each: file for each, file in case.files.items() if each != name})
    each_argument = [
        [
            case.with_step(index, replace(step, args=[*step.args[:at], smaller, *step.args[at + 1 :]]))
            for smaller in (() if isinstance(value, str) and value in {*case.files, *case.classes} else _smaller(value))
        ]
        for index, step in enumerate(case.steps)
        for at, value in enumerate(step.args)
    ]
    for index, step in enumerate(case.steps):
        each_argument.append([case.with_step(index, replace(step, stdin=text)) for text in _smaller(step.stdin)])
    for name, file in case.files.items():
        each_argument.append(
            [replace(case, files=case.files | {name: File(t, file.time)}) for t in _smaller(file.data)]
        )
    yield from _in_turns(each_argument)


def _smaller(value: Any) -> Iterator[Any]:
    if isinstance(value, str) and len(value) > SHORT_TEXT:
        lines = value.splitlines(keepends=True)
        yield from map("".join, _shorter(lines)) if len(lines) > 1 else _shorter(value)
    elif type(value) is int and abs(value) > SMALL_NUMBER:
        yield from (0, 1, value // 10, value // 2)
    elif isinstance(value, list):
        items = cast("list[Any]", value)
        yield from _shorter(items)
        yield from (
            [*items[:at], each, *items[at + 1 :]] for at, item in enumerate(items[:8]) for each in _smaller(item)
        )
    elif (tag := tag_of(value)) in ("$scalar", "$handle"):
        tagged = cast("dict[str, Any]", value)
        yield from (tagged | {tag: each} for each in _smaller(tagged[tag]))
    elif isinstance(value, dict) and not tag:
        fields = cast("dict[str, Any]", value)
        yield from ({name: item for name, item in fields.items() if name != key} for key in fields)
        yield from (fields | {key: each} for key, item in fields.items() for each in _smaller(item))


def _shorter(items: Items) -> Iterator[Items]:
    """Without each half, then each quarter, and so on."""
    size = (len(items) + 1) // 2
    while size and len(items) // size <= 32:
        yield from (items[:at] + items[at + size :] for at in range(0, len(items), size))
        size //= 2


def _in_turns(lists: Sequence[Sequence[Case]]) -> Iterator[Case]:
    for turn in range(max(map(len, lists), default=0)):
        yield from (each[turn] for each in lists if turn < len(each))
