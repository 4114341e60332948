"""Builds a case's arguments as Python values, and describes the port's results in the terms that Perl's are in."""

# The port's values have no static types.
# pyright: reportUnknownMemberType=false, reportUnknownArgumentType=false, reportUnknownVariableType=false

from __future__ import annotations

import contextlib
import dataclasses
import enum
import importlib
import io
import itertools
import re
import types
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any, cast

MAX_DEPTH = 12
MAX_ITEMS = 100_000
BOX_FIELDS = ("value", "val", "v", "text", "content", "contents", "data")
SPELLINGS = {
    "scalar": ("stream", "plain", "box", "list", "port"),
    "option": ("stream", "list", "box", "port", "plain"),
    "file": ("name", "path"),
    "bytes": ("bytes", "latin-1", "utf-8"),
    "handle": ("text", "utf-8", "bytes"),
    "class": ("name", "class"),
    "text": ("str", "bytes"),
    "number": ("as recorded", "number", "text"),
}
"""The forms in which a port may take what Python has no one form for. The first of each is tried first."""


class Box:
    def __init__(self, value: Any) -> None:
        self.value = value


class Values:
    """For one case. `port` names the module and class of each Perl package, and the spellings chosen."""

    def __init__(self, port: Mapping[str, Any], case: Mapping[str, Any]) -> None:
        self.port, self.case = port, case
        self.saved: dict[str, Any] = {}
        self.asked: list[dict[str, Any]] = []
        self.callee = ""
        self._packages = {(each["module"], each["class"]): name for name, each in port["packages"].items()}
        self._stand_ins: dict[str, type] = {}
        self._objects: dict[int, Any] = {}
        self._readers: dict[int, tuple[Any, Callable[[], Any]]] = {}

    def class_named(self, package: str) -> Any:
        if package in self.case["classes"]:
            return self._stand_in(package)
        place = self.port["packages"][package]
        module = importlib.import_module(place["module"])
        return getattr(module, place["class"]) if place["class"] else module

    def package_of(self, kind: type) -> str:
        """Empty for a class that stands for no package."""
        names = [name for name, each in self._stand_ins.items() if each is kind]
        return names[0] if names else self._packages.get((kind.__module__, kind.__name__), "")

    def built(self, value: Any, in_hash: bool = False) -> Any:
        if isinstance(value, list):
            return [self.built(item) for item in cast("list[Any]", value)]
        if not isinstance(value, dict):
            return self._scalar(value)
        fields = cast("dict[str, Any]", value)
        if "$saved" in fields:
            return self.saved[fields["$saved"]]
        if "$bytes" in fields:
            return _decoded(bytes.fromhex(fields["$bytes"]), self._spelling("bytes"))
        if "$scalar" in fields:
            return self._reference(self.built(fields["$scalar"]), self._spelling("option" if in_hash else "scalar"))
        if "$callback" in fields:
            return self._answerer("callback", fields["$callback"])
        if "$handle" in fields:
            return self._handle(fields["$handle"], fields.get("mode") == "w")
        if "$regex" in fields:
            return compiled(fields["$regex"], fields.get("flags", ""))
        if "$object" in fields:
            if fields["id"] not in self._objects:
                self._objects[fields["id"]] = made = object.__new__(self._stand_in(fields["$object"]))
                vars(made)["_recorded"] = fields
            return self._objects[fields["id"]]
        return {key: self.built(item, in_hash=True) for key, item in fields.get("$hash", fields).items()}

    def _spelling(self, kind: str) -> str:
        return self.port["spellings"].get(f"{kind} {self.callee}", SPELLINGS[kind][0])

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, (int, float)) and self._spelling("number") == "text":
            return str(value)
        if not isinstance(value, str):
            return value
        if value in self.case["classes"] or (value in self.port["packages"] and self._spelling("class") == "class"):
            return self.class_named(value)
        if value in self.case["files"] and self._spelling("file") == "path":
            return Path(value)
        if self._spelling("number") == "number" and re.fullmatch(r"-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?", value):
            return float(value) if "." in value else int(value)
        return value.encode(errors="surrogatepass") if self._spelling("text") == "bytes" else value

    def _reference(self, content: Any, spelling: str) -> Any:
        made: Any
        if spelling == "plain":
            return content
        if spelling == "stream" and isinstance(content, (str, bytes, type(None))):
            made = io.BytesIO(content) if isinstance(content, bytes) else _Appending(content or "", newline="\n")
            return self._watched(made, lambda: made.getvalue() or (content and made.getvalue()))
        if spelling == "list":
            made = [content]
            return self._watched(made, lambda: made[0] if len(made) == 1 else "".join(filter(None, made)))
        module, _, name = self.port["box"].partition(":")
        made = getattr(importlib.import_module(module), name)(content) if spelling == "port" and name else Box(content)
        return self._watched(made, lambda: _unboxed(made))

    def _handle(self, text: str, is_output: bool) -> Any:
        data = _decoded(text.encode("latin-1"), self._spelling("handle")) if max(text, default="") < "\u0100" else text
        made: Any = _OpenBytes(data) if isinstance(data, bytes) else _OpenText(data, newline="\n")
        return self._watched(made, made.getvalue if is_output else lambda: ...)

    def _watched(self, value: Any, reader: Callable[[], Any]) -> Any:
        self._readers[id(value)] = value, reader
        return value

    def _answerer(self, name: str, answers: Sequence[Mapping[str, Any]]) -> Callable[..., Any]:
        """Answers as the caller's code did when it was recorded, by the same rule as in the original."""
        turns, unasked = Counter[str](), itertools.count()

        def answer(*given: Any, **named: Any) -> Any:
            args = [*given, *itertools.chain.from_iterable(named.items())]
            self.asked.append({"name": name, "args": self.described(args)})
            alike = [each for each in answers if _key(each.get("args", [])) == _key(args)]
            chosen: Mapping[str, Any] = {}
            if alike:
                chosen = alike[min(turns[_key(args)], len(alike) - 1)]
                turns[_key(args)] += 1
            elif answers:
                chosen = answers[next(unasked) % len(answers)]
                if chosen.get("echo") and args and isinstance(args[0], (str, bytes, int, float, type(None))):
                    return args[0]
            if "dies" in chosen:
                raise RuntimeError(chosen["dies"].rstrip("\n"))
            values = self.built(list(chosen.get("returns", [])))
            return values[0] if len(values) == 1 else values or None

        return answer

    def _stand_in(self, name: str) -> type:
        if name not in self._stand_ins:
            recorded = self.case["classes"][name]
            parents = [self.class_named(each) for each in recorded["isa"] if each in self.port["packages"]]
            members: dict[str, Any] = {each: self._method(each, recorded["answers"]) for each in recorded["methods"]}
            if not parents:
                members["__str__"] = _recorded_text
            bases = [each for each in parents if isinstance(each, type)]
            bases = [each for each in bases if not any(each in other.__mro__[1:] for other in bases)]
            self._stand_ins[name] = types.new_class(name, tuple(bases), exec_body=lambda body: body.update(members))
        return self._stand_ins[name]

    def _method(self, name: str, answers: Sequence[Mapping[str, Any]]) -> Any:
        answers, answerers = [each for each in answers if each["method"] == name], dict[int, Any]()
        answerer = self._answerer

        class Method:
            """Perl calls a method on a class as readily as on an object."""

            def __get__(self, instance: Any, _: type) -> Any:
                number = getattr(instance, "__dict__", {}).get("_recorded", {}).get("id", 0)
                own = [each for each in answers if each.get("id", 0) == number]
                return answerers.setdefault(number, answerer(name, own or answers))

        return Method()

    def is_object(self, value: Any) -> bool:
        is_closure = callable(value) and not isinstance(value, type)
        return is_closure or isinstance(value, Iterator) or any(map(self.package_of, value.__class__.__mro__))

    def objects_in(self, value: Any, depth: int = 0) -> list[Any]:
        """In the order in which the original numbers its own."""
        if self.is_object(value):
            return [value]
        inner: Any = value if isinstance(value, (list, tuple)) else ()
        if isinstance(value, dict):
            inner = [item for _, item in sorted(cast("Any", value).items(), key=lambda pair: str(pair[0]))]
        return [found for item in inner for found in self.objects_in(item, depth + 1)] if depth < 6 else []

    def described(self, value: Any, depth: int = 0) -> Any:
        if id(value) in self._readers:
            return self.described(self._readers[id(value)][1](), depth + 1)
        if depth > MAX_DEPTH or value is ...:
            return {"opaque": 1}
        if isinstance(value, type):
            return self.package_of(value) or value.__name__
        if packages := [*filter(None, map(self.package_of, value.__class__.__mro__))]:
            return {"object": packages[0], "text": _text(value)}
        if isinstance(value, enum.Enum):
            return self.described(value.value, depth + 1)
        if value is None or isinstance(value, (bool, int, str)):
            return value
        if isinstance(value, (float, Decimal, Fraction)):
            return {"float": repr(float(value))}
        if isinstance(value, (bytes, bytearray)):
            return {"bytes": value.decode("latin-1")}
        if isinstance(value, PurePath):
            return str(value)
        if isinstance(value, Mapping):
            pairs = cast("Mapping[Any, Any]", value).items()
            return {"hash": {_key([key]): self.described(item, depth + 1) for key, item in pairs}}
        if isinstance(value, (list, tuple, range, deque, Set, type({}.values()))):
            return [self.described(item, depth + 1) for item in itertools.islice(cast("Any", value), MAX_ITEMS)]
        if callable(value) or (isinstance(value, Iterator) and not isinstance(value, io.IOBase)):
            return {"code": 1}
        if (
            isinstance(value, io.StringIO)
            or f"{value.__class__.__module__}:{value.__class__.__name__}" == self.port["box"]
        ):
            return self.described(value.getvalue() if isinstance(value, io.StringIO) else _unboxed(value), depth + 1)
        names = [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        fields = {name: self.described(getattr(value, name), depth + 1) for name in names}
        return {"object": type(value).__name__, "text": _text(value), **({"fields": fields} if names else {})}


class _Appending(io.StringIO):
    """Reads from the start, and writes at the end as `$$text .= ...` does."""

    def write(self, text: str, /) -> int:
        self.seek(0, io.SEEK_END)
        return super().write(text)


class _OpenText(io.StringIO):
    def close(self) -> None:
        """What was written is still to be compared."""


class _OpenBytes(io.BytesIO):
    def close(self) -> None:
        """What was written is still to be compared."""


def compiled(pattern: str, flags: str) -> re.Pattern[str]:
    """Raises re.error for a pattern that only Perl can read."""
    ends = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)"}
    pattern = re.sub(r"\\.", lambda found: ends.get(found[0], found[0]), pattern)
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", re.sub(r"\(\?\^u?", "(?", pattern))
    return re.compile(f"(?{flags}){pattern}" if flags else pattern)


def _decoded(data: bytes, spelling: str) -> str | bytes:
    if spelling == "utf-8":
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode()
    return data if spelling == "bytes" else data.decode("latin-1")


def _unboxed(box: Any) -> Any:
    return next((getattr(box, name) for name in BOX_FIELDS if hasattr(box, name)), ...)


def _key(args: Sequence[Any]) -> str:
    """The arguments as Perl would print them; a reference counts as empty."""

    def text(value: Any) -> str:
        if isinstance(value, bytes):
            return value.decode("latin-1")
        if isinstance(value, bool):
            return "1" * value
        return f"{value:.15g}" if isinstance(value, float) else str(value) if isinstance(value, (str, int)) else ""

    return "\0".join(map(text, args))


def _recorded_text(stand_in: Any) -> str:
    return vars(stand_in).get("_recorded", {}).get("text", "")


def _text(value: Any) -> str | None:
    try:
        return str(value)
    except Exception:
        return None
