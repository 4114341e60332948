"""Cases as people and models write them: each step a `call` such as `My::Stack->new` or `$s->push`, with `args`."""

import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, time
from pathlib import Path, PurePosixPath
from typing import Any, cast

import msgspec

from .....kb import InputError
from ...outside.suite import read_cases_file
from ..case import Case, File, StandIn, Step, mapped, tag_of

CASE_OPENING = re.compile(r'\[\s*\{\s*"(?:call|args|save|void|stdin|context|variables)"')
CALL = re.compile(
    r"(?:\$(?P<saved>\w+(?:\.\d+)?)(?:->(?P<method>\w*))?|(?P<on>\w+(?:::\w+)*)(?P<how>->|::)(?P<name>\w+))(?:\(\))?"
)
VARIABLE = re.compile(r"\$(?:ENV\{\w+\}|(?:\w+::)+\w+)")
STEP_KEYS = {"call", "args", "save", "void", "context", "variables", "program", "stdin"}


@dataclass(frozen=True)
class Drop:
    case: str
    """A case's id, or a glob over its text."""
    reason: str


@dataclass(frozen=True)
class CaseFile:
    cases: tuple[Case, ...] = ()
    drops: tuple[Drop, ...] = ()


def read_case_file(path: Path, packages: Collection[str], programs: Collection[str]) -> CaseFile:
    table, cases = read_cases_file(path), list[Case]()
    listed: Any = table.get("case", [])
    for number, entry in enumerate(cast("list[Any]", listed if isinstance(listed, list) else [listed]), 1):
        try:
            cases.append(_case(entry, packages, programs))
        except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
            raise InputError(f"{path}: case {number}: {error}") from error
    try:
        drops = msgspec.convert(table.get("drop", ()), tuple[Drop, ...])
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: each [[drop]] needs a `case` and a `reason`: {error}") from error
    if unexplained := [drop.case for drop in drops if not drop.reason.strip()]:
        raise InputError(f"{path}: give a reason for dropping {unexplained[0]}")
    return CaseFile(tuple(cases), drops)


def read_reply(reply: str, packages: Collection[str], program: str = "") -> Iterator[Case]:
    """Takes lines, one array of cases, or objects with `steps`. A case that is cut off or malformed is passed over."""
    decoder, position = json.JSONDecoder(parse_constant=str), 0
    while opening := CASE_OPENING.search(reply, position):
        try:
            steps, position = decoder.raw_decode(reply, opening.start())
            steps = [{key: item for key, item in step.items() if key in STEP_KEYS} for step in steps]
            if program:
                yield from [_case(run | {"program": program}, (), [program]) for run in steps]
            else:
                yield _case(steps, packages, ())
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            position = max(position, opening.end())


def _case(entry: Any, packages: Collection[str], programs: Collection[str]) -> Case:
    fields = dict(cast("Any", entry if isinstance(entry, dict) else {"steps": entry}))
    fields.pop("name", None)
    files = {name: File(text.encode().decode("latin-1")) for name, text in fields.pop("files", {}).items()}
    if outside := [name for name in files if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts]:
        raise ValueError(f"the file {outside[0]} is outside the working folder")
    classes = msgspec.convert(fields.pop("classes", {}), dict[str, StandIn])
    saved: set[str] = set()
    steps = [_step(step, saved, {*packages, *classes}, programs) for step in fields.get("steps", [fields])]
    if not steps or (len(steps) > 1 and any(step.form == "program" for step in steps)):
        raise ValueError("it needs one or more calls, or one run of a program")
    return Case(tuple(steps), files, classes)


def _step(step: Any, saved: set[str], packages: Collection[str], programs: Collection[str]) -> Step:
    if unknown := sorted(step.keys() - STEP_KEYS):
        raise ValueError(f"a step has no key `{unknown[0]}`; the original supplies the expected results")
    given: Any = step.get("args")
    listed = cast("list[Any]", [] if given is None else given if isinstance(given, list) else [given])
    if "program" in step:
        if step["program"] not in programs:
            raise ValueError(f"the project has no Perl program {step['program']}")
        return Step("program", step["program"], "", list(map(str, listed)), stdin=str(step.get("stdin") or ""))
    call = CALL.fullmatch(str(step.get("call", "")).strip())
    if not call:
        raise ValueError("`call` must be like Class->method, Package::function, $name->method or $name->()")
    if call["saved"] and call["saved"].partition(".")[0] not in saved:
        raise ValueError(f"no earlier step saves ${call['saved']}")
    if call["on"] and call["on"] not in packages:
        raise ValueError(f"the project has no package {call['on']}")
    context = "void" if step.get("void") is True and not step.get("save") else step.get("context", "list")
    variables = {
        name: mapped(value, lambda v: _argument(v, saved)) for name, value in step.get("variables", {}).items()
    }
    if context not in ("list", "scalar", "void") or not all(map(VARIABLE.fullmatch, variables)):
        raise ValueError("`context` is list, scalar or void, and `variables` are like $Package::name or $ENV{NAME}")
    args = [_with_saved(mapped(value, lambda each: _argument(each, saved)), saved) for value in listed]
    saved.add(save := str(step.get("save") or "").lstrip("$"))
    if call["saved"]:
        form, on, name = "method" if call["method"] else "closure", call["saved"], call["method"] or ""
    else:
        form, on, name = "class" if call["how"] == "->" else "function", call["on"], call["name"]
    return Step(form, on, name, args, save, context == "void", context == "scalar", variables)


def _with_saved(value: Any, saved: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_with_saved(item, saved) for item in cast("list[Any]", value)]
    if isinstance(value, dict) and not tag_of(value):
        return {key: _with_saved(item, saved) for key, item in cast("dict[str, Any]", value).items()}
    is_saved = isinstance(value, str) and value[:1] == "$" and value[1:] and value[1:] in saved
    return {"$saved": cast("str", value)[1:]} if is_saved else cast("Any", value)


def _argument(value: Any, saved: Collection[str]) -> Any:
    """Checked, since a malformed one would fail in both languages alike."""
    if isinstance(value, dict) and "$undef" in value:  # TOML has no null
        return None
    if isinstance(value, (date, time)) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"Perl has no value {value}; write it as a string")
    value = cast("Any", value)
    tag = tag_of(value)
    if tag == "$bytes":
        bytes.fromhex(value[tag])
    elif tag == "$callback":
        answers = msgspec.convert(value[tag], list[dict[str, Any]])
        if not all(isinstance(each.get(key, []), list) for each in answers for key in ("args", "returns")):
            raise ValueError("a callback's `args` and `returns` are lists")
    elif tag in ("$handle", "$regex", "$saved", "$object") and not isinstance(value[tag], str):
        raise ValueError(f"{tag} takes a string")
    elif tag == "$saved" and value[tag].partition(".")[0] not in saved:
        raise ValueError(f"no earlier step saves ${value[tag]}")
    return {"id": 1} | value if tag == "$object" else value
