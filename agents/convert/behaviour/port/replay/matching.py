"""Decides whether a call in the port did what it did in the original."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict, cast

SHOWN_CHARACTERS = 400
PERLS_OWN = re.compile(
    r"Can't (?:call method|locate|use|modify|take (?:log|sqrt))|Not an? \w+ reference|Illegal (?:division|modulus)"
    r"|Modification of|Too (?:few|many) arguments|Negative (?:offset|length)|'.' outside of|Odd name/value"
    r"|(?:substr|Attempt to bless|Wide character|Unmatched|Quantifier|Nested quant|Invalid \[\]|Trailing \\)"
)
"""Errors that the interpreter raises, whose wording no port should copy."""
NOT_AN_ANSWER = frozenset(
    [
        "NotImplementedError",
        "Overtime",
        "NameError",
        "UnboundLocalError",
        "ImportError",
        "ModuleNotFoundError",
        "SyntaxError",
        "MemoryError",
        "RecursionError",
        "IndentationError",
    ]
)
ACCIDENTS = frozenset(["TypeError", "AttributeError", "KeyError", "IndexError", "ZeroDivisionError"])
"""Exceptions that do not stand for an object which the original throws."""
STACK_TRACE = re.compile(r"\s|(?:Traceback|Stack) \(most recent")
NUMBER = re.compile(r"-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]\d+)?|Inf)|NaN")


class Seen(TypedDict, total=False):
    """What one call did. Perl's scalars are all strings, since it has no other difference between 1 and "1"."""

    value: Any
    """From Perl, always the list that the call returned."""
    as_list: Any
    """What a call in scalar context returns in list context, where that is something else."""
    unordered: int
    """Down to this depth, the order of its lists follows that of a hash's keys."""
    error: str
    error_type: str
    status: int
    """From Perl: that of a program which chose to fail."""
    output: str
    warned: str
    """What it wrote to standard error; from the port, also what it logged or gave to `warnings`."""
    noted: str
    """From the port: log records below WARNING, and warnings of the kinds that Python itself gives."""
    after: dict[str, Any]
    """Arguments as the call left them, by position. The invocant is at -1."""
    kept: list[Any]
    """From Perl: the arguments that the sub may assign to, if this call left them all as they were."""
    changed: list[str]
    """From the port: which of those it changed."""
    options: list[str]
    """From the port: which of those it takes as options."""
    calls: list[dict[str, Any]]
    """To callbacks and stand-ins."""
    files: dict[str, str | None]
    """Written, or with None removed. The name of a folder ends in a slash."""
    variables: dict[str, Any]
    """The package variables that it set for its callers to read, such as `$errstr`."""
    warning: str
    """The first that Perl itself gave."""
    package: str
    """The class of a method's object."""
    pure: bool
    """It is a method that left its object and arguments as they were."""
    mutates: bool
    """It was seen to change its object. One whose state is hidden may be neither this nor pure."""
    assigned: bool
    """The port has an assignment where the original has a method, so there is no result."""
    absent: str
    """The port has no counterpart of this."""
    found: str
    """The name of the port's function that took the call."""
    entered: list[str]
    """The port's functions that ran, each as `path:line`."""


def first_difference(
    steps: Sequence[Mapping[str, Any]], expected: Sequence[Seen], actual: Sequence[Seen], messages: bool = True
) -> tuple[int, str] | None:
    """The step at which the two part, and how. Without `messages`, any exception matches any error."""
    for index, (step, wanted, got) in enumerate(zip(steps, expected, actual)):  # noqa: B905
        if "absent" in got:
            return index, f"the port has no counterpart of {got['absent']}"
        for difference in _differences(step, wanted, got, messages):
            return index, difference
    return None


def leniencies(wanted: Seen, got: Seen) -> Iterator[str]:
    """What was let pass in a call that agrees."""
    if any(at in wanted.get("after", ()) and at not in got.get("changed", ()) for at in got.get("options", ())):
        yield "fills defaults into its caller's options and the port does not; that is not counted"
    if "as_list" in wanted and not same_list(wanted.get("value", []), got.get("value"), wanted.get("unordered", 0)):
        yield "gives something else in scalar context, where the port gives the list; that is not counted"
    if "error_type" in wanted and not wanted.get("error"):
        yield "throws an object that has no text; the port must raise, but what it raises is not compared"


def _differences(step: Mapping[str, Any], wanted: Seen, got: Seen, messages: bool) -> Iterator[str]:
    replaced = [value for at, value in wanted.get("after", {}).items() if at not in got.get("after", {})]
    values, new = wanted.get("value", []), replaced or wanted.get("kept", [])
    if "error" in wanted or "error" in got:
        is_same = _same_error(wanted, got, messages)
    elif new and any(same_list(each, got.get("value")) for each in (new, values + new, new + values)):
        is_same = True  # Python cannot assign to its caller's variable, so it returns the new value
    else:
        is_same = not replaced and (step["void"] or "assigned" in got or _same_result(step, wanted, got.get("value")))
    if not is_same:
        changing = f" and set its arguments to {_short(replaced)}" if replaced else ""
        yield f"Perl {_told(wanted, from_perl=True)}{changing}, but Python {_told(got, from_perl=False)}"
    if not same_value(wanted.get("output", ""), got.get("output", "")):
        yield f"Perl printed {_contrast(wanted.get('output', ''), got.get('output', ''), 'Python printed')}"
    if not _same_warnings(step, wanted, got, messages):
        yield f"Perl warned {_contrast(wanted.get('warned', ''), got.get('warned', ''), 'Python warned')}"
    status = got.get("error") if got.get("error_type") == "SystemExit" and got.get("error", "").isdigit() else "1"
    if "status" in wanted and str(wanted["status"]) != status:
        yield f"Perl exited with status {wanted['status']}, but Python exited with {status}"
    for name, value in wanted.get("variables", {}).items():
        if name not in got.get("variables", {}):
            yield f"Perl set ${name} to {_short(value)}, but Python has no such variable"
        elif not same_value(value, other := got.get("variables", {})[name]):
            yield f"Perl set ${name} to {_contrast(value, other, 'Python left it as')}"
    yield from _argument_differences(step, wanted, got)
    yield from _callback_differences(wanted.get("calls", []), got.get("calls", []))
    ours, theirs = wanted.get("files", {}), got.get("files", {})
    for name in sorted(ours.keys() | theirs.keys()):
        one, other = (files.get(name, "(as it was)") for files in (ours, theirs))
        if not same_value(one, other):
            yield f"Perl left the file {name} as {_contrast(one, other, 'Python left it as')}"


def _same_result(step: Mapping[str, Any], wanted: Seen, result: Any) -> bool:
    lists: list[Any] = [wanted.get("value", []), *([wanted["as_list"]] if "as_list" in wanted else [])]
    if step["form"] == "operator" and step["name"] == "bool":
        return (lists[0] not in ([None], [""], ["0"])) == result
    is_empty = step["scalar"] and lists[0] == [None] and result == []
    return is_empty or any(same_list(values, result, wanted.get("unordered", 0)) for values in lists)


def _same_error(wanted: Seen, got: Seen, messages: bool) -> bool:
    if "error" not in wanted or "error" not in got:
        return False
    message, raised = wanted["error"].rstrip("\n"), got["error"].rstrip("\n")
    if message and same_value(message, raised):
        return True
    if got.get("error_type") in NOT_AN_ANSWER or ("error_type" in wanted and got.get("error_type") in ACCIDENTS):
        return False
    is_system_error = (found := re.match(r"\[Errno \d+\] ([^:]+)", raised)) and found[1] in message
    return not messages or not message or bool(is_system_error or PERLS_OWN.match(message))


def _same_warnings(step: Mapping[str, Any], wanted: Seen, got: Seen, messages: bool) -> bool:
    """A line of the port's may say more, as loggers add words of their own."""

    def holds(text: str, line: str) -> bool:
        return line in text or line in _encoded(text) if messages else bool(text)

    ours, shown = [*filter(None, map(str.strip, wanted.get("warned", "").split("\n")))], got.get("warned", "")
    if not all(holds(shown + got.get("noted", ""), line) for line in ours):
        return False
    if "warning" in wanted or (step["form"] == "program" and "error" in wanted):
        return True  # the port may stand in for Perl's own warning, or say why it fails
    theirs = [line for line in shown.split("\n") if line.strip() and not (ours and STACK_TRACE.match(line))]
    return all(any(holds(text, line) for line in ours) for text in theirs)


def _argument_differences(step: Mapping[str, Any], wanted: Seen, got: Seen) -> Iterator[str]:
    ours, theirs = wanted.get("after", {}), got.get("after", {})
    for at in sorted(theirs.keys() & (ours.keys() | set(got.get("changed", ())))):
        which = "its object" if at == "-1" else f"argument {int(at) + 1}"
        if at not in ours:
            if at not in got.get("options", ()):
                yield f"Perl left {which} as it was, but Python changed it to {_short(theirs[at])}"
        elif not same_value(ours[at], _with_defaults(step, at, ours[at], got)):
            yield f"Perl left {which} as {_contrast(ours[at], theirs[at], 'Python left it as')}"


def _with_defaults(step: Mapping[str, Any], at: str, wanted: Any, got: Seen) -> Any:
    """Perl often fills defaults into its caller's options. A port that works on a copy of them is as good."""
    value = got.get("after", {})[at]
    if at not in got.get("options", ()) or _field(wanted, "hash") is None or _field(value, "hash") is None:
        return value
    given = {key for key, item in step["args"][int(at)].items() if item is not None}
    return {"hash": wanted["hash"] | {key: item for key, item in value["hash"].items() if key in given}}


def _callback_differences(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> Iterator[str]:
    """Calls made for their effect must agree in order. Those made for their answer may be made more or less often."""

    def is_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
        return one["name"] == other["name"] and same_value(_as_asked(one["args"], other["args"]), other["args"])

    def says_something(call: dict[str, Any]) -> bool:
        return call["args"] != [""]

    ours, theirs = [*filter(says_something, ours)], [*filter(says_something, theirs)]
    for_effect = {call["name"] for call in ours} - {call["name"] for call in ours if not call["void"]}
    in_perl, in_port = ([call for call in calls if call["name"] in for_effect] for calls in (ours, theirs))
    if len(in_perl) != len(in_port) or not all(map(is_same, in_perl, in_port)):
        one, other = ([call["args"] for call in calls] for calls in (in_perl, in_port))
        yield f"Perl called back with {_contrast(one, other, 'Python with')}"
    for call in ours:
        if not any(is_same(call, other) for other in theirs):
            yield f"Perl called {call['name']} with {_short(call['args'])}, and Python did not"
    # A callback that gives answers, such as a key or an ordering, may be asked other questions. An object may not.
    answers = any(call["name"] == "callback" for call in ours)
    for other in theirs:
        if not (answers and other["name"] == "callback") and not any(is_same(call, other) for call in ours):
            yield f"Perl made no such call, but Python called {other['name']} with {_short(other['args'])}"


def _as_asked(ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Options handed on to a callback need not hold the same defaults."""
    return [
        {"hash": {key: item for key, item in one["hash"].items() if key in _field(other, "hash")}}
        if _field(one, "hash") and _field(other, "hash")
        else one
        for one, other in zip(ours, [*theirs, *[None] * len(ours)])  # noqa: B905
    ]


def same_list(values: list[Any], result: Any, unordered: int = 0) -> bool:
    """Perl returns a list, of which Python's one result may be all, the only value, or the lack of any."""
    if not values and (result is None or result is False):
        return True
    if len(values) == 1 and same_value(values[0], result, unordered - 1):
        return True
    if _field(result, "hash") is not None and len(values) % 2 == 0 and all(isinstance(k, str) for k in values[::2]):
        return same_value({"hash": dict(zip(values[::2], values[1::2]))}, result, unordered - 1)  # noqa: B905
    return same_value(values, result, unordered)


def same_value(wanted: Any, got: Any, unordered: int = 0) -> bool:
    if isinstance(got, bool):
        return wanted == "1" if got else wanted in (None, "", "0")
    if isinstance(wanted, str):
        if isinstance(got, int) or _field(got, "float"):
            return wanted == str(got) or _same_number(wanted, got)
        if (data := _field(got, "bytes")) is not None:
            return wanted == data or _encoded(wanted) == data
        return isinstance(got, str) and wanted in (got, _encoded(got))
    if isinstance(wanted, list):
        return isinstance(got, list) and _same_items(cast("list[Any]", wanted), cast("list[Any]", got), unordered)
    if (fields := _field(wanted, "hash")) is not None:
        others = _field(got, "hash")
        if others is None and (others := _field(got, "fields")) is not None:  # a record in place of a hash
            fields, others = ({plain(key): item for key, item in each.items()} for each in (fields, others))
        return (
            others is not None
            and fields.keys() == others.keys()
            and all(same_value(fields[k], others[k], unordered) for k in fields)
        )
    if kind := _field(wanted, "object"):
        return kind == _field(got, "object") and (wanted["text"] is None or same_value(wanted["text"], got["text"]))
    if _field(wanted, "foreign") and wanted["text"] is not None:
        return same_value(wanted["text"], got) or same_value(wanted["text"], _field(got, "text"))
    return got is not None if _field(wanted, "opaque") or _field(wanted, "foreign") else wanted == got


def _same_items(ours: list[Any], theirs: list[Any], unordered: int) -> bool:
    if len(ours) != len(theirs) or unordered < 1:
        return len(ours) == len(theirs) and all(map(same_value, ours, theirs))
    left = in_order(theirs, 1)  # sorting only makes the search short, as the two languages spell numbers differently
    for item in in_order(ours, 1):
        at = next((at for at, other in enumerate(left) if same_value(item, other, unordered - 1)), None)
        if at is None:
            return False
        del left[at]
    return True


def in_order(value: Any, depth: int) -> Any:
    """With its lists sorted, down to that depth."""
    if isinstance(value, list):
        items = [in_order(item, depth - 1) for item in cast("list[Any]", value)]
        return sorted(items, key=lambda item: json.dumps(item).replace('"', "")) if depth > 0 else items
    if (fields := _field(value, "hash")) is not None:
        return {"hash": {key: in_order(fields[key], depth) for key in sorted(fields)}}
    return value


def plain(name: str) -> str:
    """The same for `net_price`, `netPrice` and `_net_price_`."""
    return name.replace("_", "").replace("-", "").lower()


def _encoded(text: str) -> str:
    return text.encode(errors="surrogatepass").decode("latin-1")


def _same_number(wanted: str, got: Any) -> bool:
    if not NUMBER.fullmatch(wanted):
        return False
    if isinstance(got, int) and not re.search(r"[.e]", wanted):
        return False  # two integers, which would have been the same text
    number = float(str(got) if isinstance(got, int) else got["float"])
    return math.isclose(float(wanted), number, rel_tol=1e-13) or (wanted == "NaN" and math.isnan(number))


def _field(value: Any, name: str) -> Any:
    return cast("dict[str, Any]", value).get(name) if isinstance(value, dict) else None


def _told(seen: Seen, from_perl: bool) -> str:
    if "error" not in seen:
        value = seen.get("value")
        return (
            f"returned the list ({_short(value)[1:].removesuffix(']')})" if from_perl else f"returned {_short(value)}"
        )
    if not from_perl:
        return f"raised {seen.get('error_type')}({_short(seen['error'])})"
    return f"died with {_short(seen['error'].rstrip())}" if seen["error"] else "failed"


def _contrast(ours: object, theirs: object, words: str) -> str:
    return f"{_short(ours)}, but {words} {_short(theirs)}"


def _short(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."
