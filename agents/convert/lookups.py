"""Lets the model look at both sides, for a few steps, before it answers.

A lookup is a line of the reply's text. Each step is then a request of its own, cached like any other, and it works
with a model that has no tool calls.
"""

import json
import re
import threading
from collections.abc import Callable
from typing import Any

from ...kb import CodekenError, InputError, KnowledgeBase
from ...kb.paths import is_test
from ...prompts import render
from ...tools.table import TOOLS
from ...tools.tokens import count_tokens, fit
from ...tools.tool import Tool
from ..model.caller import Completion
from .assembly import shown_code
from .output import STATE_FOLDER
from .plan.batches import shown
from .plan.plan import FilePlan
from .plan.units import Unit
from .workspace import Workspace

MAX_STEPS = 3
MAX_CALLS = 4
LEAST_ROOM = 1_500
MOST_RESULT_TOKENS = 2_500
OFFERED = ("search_codebase", "read_file", "find_symbol", "callers", "semantic_ir")
UNIT_TOOL = "unit(symbol): A definition's source beside its converted code, with the id and file to mend it by."

_LOOKUP = re.compile(r"<lookup\s+tool\s*=\s*[\"']?(\w+)[\"']?\s*>(.*?)</lookup>", re.S)
_TOOLS = {tool.name: tool for tool in TOOLS if tool.name in OFFERED}
_INDEXING = threading.Lock()


def ask_with_lookups(
    work: Workspace, system: str, task: str, context: Callable[[int], str], output_tokens: int, attempt: object
) -> Completion:
    """As `Workspace.ask`. No lookup is offered where the cap leaves no room for its result."""
    room = (work.caller.gateway.room(system) - count_tokens(task)) * 2 // 3
    if room < LEAST_ROOM:
        return work.ask(system, task, context, output_tokens, attempt)
    has_target = not work.job.blueprint_only
    tools = [*[UNIT_TOOL] * has_target, *map(_described, _TOOLS.values())]
    results: list[str] = []
    steps = MAX_STEPS
    while True:
        offer = render(
            "convert/lookups",
            results=results,
            tools=steps and tools,
            steps=steps,
            most=MAX_CALLS,
            has_target=has_target,
        )
        said = work.ask(system, f"{task}\n\n{offer}", context, output_tokens, attempt)
        if not (steps and (calls := _LOOKUP.findall(said.text)[:MAX_CALLS])):
            return said
        budget = min(MOST_RESULT_TOKENS, room * 2 // 3 // len(calls))
        results += [_result(work, name, arguments, budget) for name, arguments in calls]
        while sum(map(count_tokens, results)) > room:
            del results[0]
        steps -= 1


def side_by_side(work: Workspace, file: FilePlan, unit: Unit) -> str:
    code = shown_code(work.plan.target, work.entries(file)[unit.key].blocks)
    return f'{shown(unit)}\n<converted id="u{unit.number}" file="{file.target}">\n{code}\n</converted>'


def _described(tool: type[Tool]) -> str:
    arguments = (name for name in tool.model_fields if name not in (*Tool.model_fields, "offset", "column"))
    return f"{tool.name}({', '.join(arguments)}): {tool.description().partition('. ')[0]}."


def _result(work: Workspace, name: str, arguments: str, budget: int) -> str:
    """A mistake in the call goes back to the model as its result."""
    try:
        text = _run(work, name, {**json.loads(arguments)}, budget)
    except (ValueError, TypeError, RecursionError, CodekenError) as error:
        text = f"error: {error}"
    return f"<result of={fit(f'{name} {arguments.strip()}', 60)!r}>\n{fit(text, budget)}\n</result>"


def _run(work: Workspace, name: str, arguments: dict[str, Any], budget: int) -> str:
    if name == "unit":
        return _units(work, str(arguments.get("symbol", "")))
    if name not in _TOOLS:
        raise InputError(f"there is no tool {name}")
    arguments.pop("rev", None)
    if not arguments.pop("target", False):
        if work.job.record and _may_show_tests(work, name, arguments):
            raise InputError("the source's tests hold cases that are held back; use find_symbol, or read another file")
        return _TOOLS[name].call(work.kb, arguments, budget).text
    with _INDEXING, KnowledgeBase(work.output.path / STATE_FOLDER / "index") as converted:
        converted.index(work.output.path, vectors=False, include=[f"*{work.plan.target.suffix}"])
        return work.snapshot.conceal(_TOOLS[name].call(converted, arguments, budget).text)


def _may_show_tests(work: Workspace, tool: str, arguments: dict[str, Any]) -> bool:
    if tool == "read_file":
        return is_test(work.snapshot.resolve(str(arguments.get("path"))))
    return tool in ("search_codebase", "callers")


def _units(work: Workspace, symbol: str) -> str:
    wanted = re.findall(r"\w+", symbol)

    def is_named(*names: str) -> bool:
        return any(re.findall(r"\w+", name)[-len(wanted) :] == wanted for name in names)

    found = [
        side_by_side(work, file, unit)
        for file in work.plan.files
        for unit in file.units
        if unit.key in work.entries(file)
        if any(is_named(d.name, f"{work.plan.target.module(file.target)}.{d.full_target}") for d in unit.definitions)
    ]
    return "\n".join(found) or f"No converted unit defines {symbol}."
