"""Asks a model for cases that reach what is still uncovered. They are data, never code."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from .....prompts import render
from .....tools.tokens import count_tokens, fit
from ..case import Case, Step
from ..original.library import Function, Library
from .case_file import read_reply

CASES_PER_SUB = 4
TOKENS_PER_CASE = 150
SUBS_PER_REQUEST = 14
INVOCANT = re.compile(r"\$(?:self|class|this|proto)\b|\bshift\s*->|\bbless\b")
MARK = "  # <- not yet run"


@dataclass(frozen=True)
class Gap:
    """What no case has run in one file."""

    path: str
    round: int
    functions: tuple[Function, ...]
    lines: frozenset[int]
    examples: tuple[str, ...] = ()
    """Cases that ran near it, none of them held back."""


Propose = Callable[[Gap], Sequence[Case] | None]
"""None ends the asking."""


class Ask(Protocol):
    def __call__(self, system: str, task: str, context: Callable[[int], str], output_tokens: int, /) -> str | None:
        """The reply; empty if this request failed, and None if the run has stopped."""


def propose_cases(library: Library, gap: Gap, ask: Ask, max_output_tokens: int) -> list[Case] | None:
    system, cases = render("convert/cases_system"), list[Case]()
    is_program = gap.path in library.programs
    each = max(1, min(SUBS_PER_REQUEST, max_output_tokens // (CASES_PER_SUB * TOKENS_PER_CASE)))
    requests = 1 if is_program else math.ceil(len(gap.functions) / each)
    for group in (gap.functions[index::requests] for index in range(requests)):
        count = CASES_PER_SUB * max(3, len(group))
        task = render(
            "convert/runs" if is_program else "convert/cases",
            file={"source": gap.path},
            calls=[_call_form(library, function) for function in group],
            count=count,
            each=CASES_PER_SUB - 1,
        )
        room = min(max_output_tokens, 1_000 + 2 * TOKENS_PER_CASE * count)
        reply = ask(system, task, lambda budget, subs=group: _context(library, gap, subs, budget), room)
        if reply is None:
            return None
        cases += read_reply(reply, library.packages.keys(), gap.path if is_program else "")
    return cases


def released_cases(stored: bytes) -> list[Case]:
    """Reads cases as the first release kept them in a ledger: each a list of steps, with the names that it needs."""
    fields = ("form", "on", "name", "args", "save", "void", "stdin")
    return [
        Case(tuple(Step(**{name: step[name] for name in fields if name in step}) for step in steps))
        for steps in json.loads(stored)
    ]


def _call_form(library: Library, function: Function) -> str:
    if function.bare == "new":
        return f"{function.package}->new"
    is_method = INVOCANT.search(library.text_of(function))
    form = f"the method {function.bare} of {function.package}" if is_method else function.name
    return f"{form} (private: reach it through its callers)" if function.is_private else form


def _context(library: Library, gap: Gap, subs: Sequence[Function], budget: int) -> str:
    """The subs under test, then the rest of the file's code, then cases that exist, then what else can be called."""
    lines = [line + MARK * (n in gap.lines) for n, line in enumerate(library.code[gap.path].split("\n"), 1)]
    wanted = {n for each in subs for n in range(each.start_line, each.end_line + 1)}
    chosen: set[int] = set()
    room = budget * 3 // 4 - 20
    for number in sorted(range(1, len(lines) + 1), key=lambda n: n not in wanted):
        if lines[number - 1].strip() and (room := room - count_tokens(lines[number - 1]) - 1) > 0:
            chosen.add(number)
    source = "<source>\n" + "\n".join(lines[number - 1] for number in sorted(chosen)) + "\n</source>"
    packages = [name for name, path in library.packages.items() if path != gap.path and name in library.code[gap.path]]
    others = [
        _call_form(library, each) for each in library.functions if each.package in packages and not each.is_private
    ]
    extra = [*["Cases that exist:"][: len(gap.examples)], *gap.examples, *["Also callable:"][: len(others)], *others]
    return f"{source}\n{fit(chr(10).join(extra), max(0, budget - count_tokens(source) - 10))}".strip()
