"""A made-up project of any size, and a stand-in model with a small window."""

import re
from collections.abc import Callable

from ..messages_server import OVERFLOW, Fail, Received

_FILE = re.compile(r"^File (.+) \([1-9]\d* lines?\)$", re.MULTILINE)
_CITATION = re.compile(r"\[[^\[\]\s]+:\d+-\d+\]")
_MODULE = '''"""Handles step {number} of area {area}."""

from big.area{neighbour}.module{other} import load_{other}


def load_{number}(record):
    """Read record kind {number}."""
    return record[{number}]


def process_{number}(record):
    """Combine it with kind {other}."""
    return load_{number}(record) + load_{other}(record)
'''


def made_up_project(files: int, areas: int = 8) -> dict[str, str]:
    project: dict[str, str] = {}
    for number in range(files):
        other = files - 1 if number == 0 else number // 2
        text = _MODULE.format(number=number, area=number % areas, other=other, neighbour=other % areas)
        project[f"big/area{number % areas}/module{number}.py"] = text
    return project


def files_shown(request: Received) -> list[str]:
    return _FILE.findall(request.user)


def stand_in(window: int) -> Callable[[Received], str | Fail]:
    """Refuses a prompt larger than the window, and otherwise cites something that it was shown."""

    def reply(request: Received) -> str | Fail:
        if request.tokens > window:
            return OVERFLOW
        cited = [f"[{path}:1-1]" for path in files_shown(request)] or _CITATION.findall(request.user)
        return f"Scripted text {' '.join(cited[:2])}."

    return reply
