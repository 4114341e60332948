"""The calls that the model proposes for a Perl module. They are data, never code, and carry no expected result."""

import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError, StoppedError
from ..blueprint.names import Definition
from ..plan.plan import FilePlan
from ..workspace import Workspace

CASES_PER_SUB = 4
FEWEST_CASES = 24
TOKENS_PER_CASE = 150
SUBS_PER_REQUEST = 14
CASE_OPENING = re.compile(r'\[\s*\{\s*"(?:call|args|save|void|stdin)"')
CALL = re.compile(
    r"(?:\$(?P<saved>\w+)(?:->(?P<method>\w*))?|(?P<on>\w+(?:::\w+)*)(?P<how>->|::)(?P<name>\w+))(?:\(\))?"
)


@dataclass(frozen=True)
class Step:
    form: Literal["function", "class", "method", "closure", "program"]
    on: str
    """A package, the name of a saved result, or a program's path."""
    name: str
    args: list[Any]
    save: str
    void: bool
    needs: tuple[str, ...]
    stdin: str = ""

    def __str__(self) -> str:
        if self.form == "program":
            return f"{self.on} with the arguments {json.dumps(self.args)} and the input {json.dumps(self.stdin)}"
        callee = {"function": "{}::{}", "class": "{}->{}", "method": "${}->{}", "closure": "${}->{}"}[self.form]
        args = re.sub(r'\{"\$saved": "(\w+)"\}', r"$\1", json.dumps(self.args)[1:-1])
        return f"{f'${self.save} = ' if self.save else ''}{callee.format(self.on, self.name)}({args})"


Case = tuple[Step, ...]


def public_subs(file: FilePlan) -> list[Definition]:
    if file.is_program:
        return []
    callables = (each for each in file.definitions if each.kind in ("function", "accessor"))
    return [each for each in callables if not re.match(r"_|[A-Z]+$|(?:un)?import$", each.name.rpartition("::")[2])]


def propose_cases(work: Workspace, file: FilePlan, subs: Sequence[Definition], round_: int) -> list[Case] | None:
    """None if the run stopped first."""
    system, cases = render("convert/cases_system"), list[Case]()
    affordable = min(
        work.job.max_output_tokens // (CASES_PER_SUB * TOKENS_PER_CASE), work.plan.sizes.batch_tokens // 40
    )
    requests = max(1, math.ceil(len(subs) / max(1, min(SUBS_PER_REQUEST, affordable))))
    for group in (subs[index::requests] for index in range(requests)):
        count = max(CASES_PER_SUB * len(group), 0 if round_ else FEWEST_CASES)
        calls = [_call_form(each) for each in group]
        task = render(
            "convert/runs" if file.is_program else "convert/cases",
            file=file,
            calls=calls,
            count=count,
            each=CASES_PER_SUB - 1,
        )
        room = min(work.job.max_output_tokens, 1_000 + 2 * TOKENS_PER_CASE * count)
        try:
            said = work.ask(system, task, lambda budget, g=group: _source(work, file, g, budget), room, round_)
        except StoppedError:
            return None
        except ModelError:
            continue
        cases += read_cases(said.text, perl_packages(work).keys(), file.source if file.is_program else "")
    return cases


def _call_form(definition: Definition) -> str:
    package, _, name = definition.name.rpartition("::")
    if definition.constructor:
        return f"{package}->{name}"
    return f"the method {name} of {package}" if definition.owner else definition.name


def _source(work: Workspace, file: FilePlan, subs: Sequence[Definition], budget: int) -> str:
    """The subs under test, then the rest of the file's code, then its documentation, then the modules it uses."""
    texts: dict[int, str] = {}
    for unit in sorted(file.units, key=lambda u: (not any(each in subs for each in u.definitions), not u.needs_model)):
        if budget > 50 and unit.kind != "filler":
            texts[unit.number] = fit(unit.text, budget // 2)
            budget -= count_tokens(texts[unit.number]) + 2
    shown = [texts[number] for number in sorted(texts)]
    others = [f"# {path}\n" + "\n".join(map(_call_form, public_subs(work.plan.project[path]))) for path in file.uses]
    return "\n".join([f"<source>\n{chr(10).join(shown)}\n</source>", fit("\n".join(others), budget - 20)]).strip()


def perl_packages(work: Workspace) -> dict[str, dict[str, Any]]:
    """For each package: its file, and the module, class and names that it has in Python."""
    packages: dict[str, dict[str, Any]] = {}
    for file in work.plan.project.values():
        if file.language == "perl" and not file.is_program:
            for each in (each for each in file.definitions if each.kind != "variable"):
                name, _, sub = (f"{each.name}::" if each.kind == "class" else each.name).rpartition("::")
                empty = {"source": file.source, "module": work.plan.target.module(file.target), "class": ""}
                package = packages.setdefault(name or "main", {**empty, "functions": {}, "methods": {}})
                if each.kind == "class":
                    package["class"] = each.target
                else:
                    package["methods" if each.owner else "functions"][sub] = each.target
    return packages


def read_cases(reply: str, packages: Collection[str], program: str = "") -> Iterator[Case]:
    """Takes lines, one array of cases, or objects with `steps`. A case that is cut off or malformed is passed over."""
    decoder, position = json.JSONDecoder(parse_constant=str), 0
    while opening := CASE_OPENING.search(reply, position):
        try:
            steps, position = decoder.raw_decode(reply, opening.start())
            yield from _runs(steps, program) if program else [tuple(_steps(steps, packages))]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            position = max(position, opening.end())


def _runs(runs: list[Any], program: str) -> list[Case]:
    return [
        (Step("program", program, "", list(map(str, run.get("args", []))), "", True, (), str(run.get("stdin") or "")),)
        for run in runs
    ]


def _steps(steps: list[Any], packages: Collection[str]) -> Iterator[Step]:
    saved: set[str] = set()
    for step in steps:
        call = CALL.fullmatch(str(step["call"]).strip())
        if not call or not (call["saved"] in saved or call["on"] in packages) or call["method"] == "new":
            raise ValueError(step["call"])
        needs = [call["saved"]] if call["saved"] else []
        given: Any = step.get("args")
        args = _with_references([] if given is None else given if isinstance(given, list) else [given], saved, needs)
        save = str(step.get("save") or "").lstrip("$")
        saved.add(save)
        if call["saved"]:
            form, on, name = "method" if call["method"] else "closure", call["saved"], call["method"] or ""
        else:
            form, on, name = "class" if call["how"] == "->" else "function", call["on"], call["name"]
        yield Step(form, on, name, args, save, step.get("void") is True and not save, tuple(needs))


def _with_references(value: Any, saved: Collection[str], needs: list[str]) -> Any:
    if isinstance(value, list):
        return [_with_references(item, saved, needs) for item in cast("list[Any]", value)]
    if isinstance(value, dict):
        fields = cast("dict[str, Any]", value)
        bytes.fromhex(fields.get("$bytes", ""))
        return {key: _with_references(item, saved, needs) for key, item in fields.items()}
    if isinstance(value, str) and value.startswith("$") and value[1:] and value[1:] in saved:
        needs.append(value[1:])
        return {"$saved": value[1:]}
    return value
