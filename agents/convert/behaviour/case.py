"""A case is a sequence of calls, as data. It carries no expected result: the original supplies that.

Arguments are JSON values, in which an array or object is a reference. What JSON lacks is an object with one of `TAGS`;
docs/evidence.md describes each.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, cast

import msgspec

TAGS = ("$saved", "$bytes", "$scalar", "$callback", "$handle", "$regex", "$object", "$hash")
Origin = Literal["recorded", "varied", "user", "model"]


@dataclass(frozen=True)
class Step:
    form: Literal["function", "class", "method", "operator", "closure", "program"]
    on: str
    """A package, the name of a saved result, or a program's path."""
    name: str
    args: list[Any]
    save: str = ""
    """Later steps name the whole result as NAME, and the Nth object in it as NAME.N."""
    void: bool = False
    scalar: bool = False
    """With neither this nor `void`, the call is in list context."""
    variables: dict[str, Any] = field(default_factory=dict[str, Any])
    """Set for the call: `$Package::name` or `$ENV{NAME}`."""
    stdin: str = ""

    @property
    def is_on_result(self) -> bool:
        return self.form in ("method", "operator", "closure")

    @property
    def callee(self) -> str:
        """As far as the step alone can tell: a method's class is known only when it runs."""
        return f"{self.on}::{self.name}" if self.form == "function" else self.name or self.form

    @property
    def needs(self) -> set[str]:
        """The saved results that it uses."""
        names = [value["$saved"] for value in walk(self.args) if tag_of(value) == "$saved"]
        return {name.partition(".")[0] for name in [*names, *([self.on] if self.is_on_result else [])]}

    def __str__(self) -> str:
        if self.form == "program":
            return f"{self.on} with the arguments {json.dumps(self.args)} and the input {json.dumps(self.stdin)}"
        forms = {"function": "{}::{}", "class": "{}->{}", "operator": "${}->(operator {})"}
        call = f"{forms.get(self.form, '${}->{}').format(self.on, self.name)}({', '.join(map(shown, self.args))})"
        settings = "".join(f"local {name} = {shown(value)}; " for name, value in self.variables.items())
        saving = f"${self.save} = " if self.save else "scalar " * (self.scalar and self.form != "operator")
        return re.sub(r"(\$\w+)\.0\b", r"\1", settings + saving + call) if "$" in call else settings + saving + call


@dataclass(frozen=True)
class File:
    data: str
    """Its bytes, as Latin-1."""
    time: int = 1_000_000_000


@dataclass(frozen=True)
class StandIn:
    """A class of the tests or of another library, which gives the answers that the real one gave."""

    isa: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    answers: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Case:
    steps: tuple[Step, ...]
    files: dict[str, File] = field(default_factory=dict[str, File])
    """Put in the working folder first. A name that ends in a slash is a folder."""
    classes: dict[str, StandIn] = field(default_factory=dict[str, StandIn])

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.as_data(), sort_keys=True).encode()).hexdigest()[:10]

    def as_data(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def with_step(self, index: int, step: Step) -> "Case":
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))

    def __str__(self) -> str:
        files = [f"the file {name} holds {json.dumps(file.data)}" for name, file in self.files.items()]
        return "; ".join([*map(str, self.steps), *files])


def tag_of(value: Any) -> str:
    return next((tag for tag in TAGS if tag in value), "") if isinstance(value, dict) else ""


def walk(value: Any) -> Iterator[Any]:
    """The value and all that it holds."""
    yield value
    if isinstance(value, (list, tuple, dict)):
        for inner in cast("Any", value.values() if isinstance(value, dict) else value):
            yield from walk(inner)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has been applied to every value, innermost first."""
    if isinstance(value, list):
        return change([mapped(item, change) for item in cast("list[Any]", value)])
    if isinstance(value, dict):
        return change({key: mapped(item, change) for key, item in cast("dict[str, Any]", value).items()})
    return change(value)


def shown(value: Any) -> str:
    """Much as Perl would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, cast('list[Any]', value)))}]"
    if not isinstance(value, dict):
        return "undef" if value is None else json.dumps(value)
    fields = cast("Mapping[str, Any]", value)
    match tag_of(value):
        case "$saved":
            return f"${fields['$saved']}"
        case "$bytes":
            return '"' + repr(bytes.fromhex(fields["$bytes"]))[2:-1] + '"'
        case "$scalar":
            return "\\" + shown(fields["$scalar"])
        case "$regex":
            return f"qr/{fields['$regex']}/{fields.get('flags', '')}"
        case "$handle":
            return (
                "<a handle to write to>" if fields.get("mode") == "w" else f"<a handle on {shown(fields['$handle'])}>"
            )
        case "$object":
            return f"<a {fields['$object']}{' ' + shown(fields['text']) if 'text' in fields else ''}>"
        case "$callback":
            results = dict.fromkeys(", ".join(map(shown, each.get("returns", []))) for each in fields["$callback"])
            return f"sub {{ {' or '.join(list(results)[:3])} }}"
        case _:
            return "{" + ", ".join(f"{key} => {shown(item)}" for key, item in fields.get("$hash", fields).items()) + "}"
