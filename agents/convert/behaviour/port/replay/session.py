"""Makes the calls of one case in the port, whatever reasonable shape the port has given to each function."""

# The port's values have no static types.
# pyright: reportUnknownMemberType=false, reportUnknownArgumentType=false, reportUnknownVariableType=false

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import io
import itertools
import operator
import os
import re
import runpy
import sys
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any, cast

from .matching import Seen, plain
from .values import MAX_ITEMS, Values
from .watching import files_here, noting_entries, noting_warnings

ZONE = "CET-1CEST,M3.5.0,M10.5.0/3"
"""Both sides run in one time zone. It is not UTC, so that a port which confuses the two is found out."""
INVOCANT = re.compile(r"_?(?:cls|class|klass|class_name|self|proto|package|invocant)_?")
OPTIONS = re.compile(r"_?(?:opts?|options?|config|conf|cfg|settings|params)_?")
UNARY: dict[str, Callable[[Any], Any]] = {
    '""': str,
    "0+": float,
    "bool": bool,
    "!": operator.not_,
    "neg": operator.neg,
    "abs": abs,
    "@{}": list,
    "%{}": dict,
    "<>": lambda value: next(value, None),
}


def _ordering(left: Any, right: Any) -> int:
    return -1 if left < right else 0 if left == right else 1


BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("==", "eq"), operator.eq),
    **dict.fromkeys(("!=", "ne"), operator.ne),
    **dict.fromkeys(("<", "lt"), operator.lt),
    **dict.fromkeys(("<=", "le"), operator.le),
    **dict.fromkeys((">", "gt"), operator.gt),
    **dict.fromkeys((">=", "ge"), operator.ge),
    **dict.fromkeys(("<=>", "cmp"), _ordering),
    **dict.fromkeys(("+", "."), operator.add),
    **dict.fromkeys(("*", "x"), operator.mul),
    "-": operator.sub,
    "/": operator.truediv,
    "%": operator.mod,
    "**": operator.pow,
    "+=": operator.iadd,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "-=": operator.isub,
    "*=": operator.imul,
}


class Overtime(BaseException):
    """Not an Exception, which the code under test might catch."""


class AbsentError(Exception):
    pass


class Session:
    """Runs in the current folder, which should be empty. `port` is what counterparts.py found."""

    def __init__(self, port: Mapping[str, Any], case: Mapping[str, Any]) -> None:
        self._port, self._case, self._values = port, case, Values(port, case)
        self._seen: Seen = {}
        self._args: list[Any] = []
        self._step: Mapping[str, Any] = {}
        self._keys: dict[int, list[str]] = {}

    def run(self) -> Iterator[Seen]:
        for name, file in {**self._port["data"], **self._case["files"]}.items():
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            if not name.endswith("/"):
                Path(name).write_bytes(file["data"].encode("latin-1"))
                os.utime(name, (file["time"], file["time"]))
        files = files_here()
        for step in self._case["steps"]:
            with noting_entries(self._port["folder"]) as entered:
                seen = self._observe(step)
            seen["entered"] = entered
            before, files = files, files_here()
            seen["files"] = {name: files.get(name) for name in {*before, *files} if before.get(name) != files.get(name)}
            yield seen
            if "absent" in seen or seen.get("error_type") == Overtime.__name__:
                return

    def _observe(self, step: Mapping[str, Any]) -> Seen:
        values, seen = self._values, Seen()
        self._seen, self._step, values.asked = seen, step, []
        values.callee = f"{step['on']}::{step['name']}" if step["form"] == "function" else step["name"] or step["form"]
        output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="replace", newline="", write_through=True)
        watched: dict[str, Any] = {}
        before: dict[str, Any] = {}
        try:
            self._args = args = values.built(list(step["args"]))
            watched = {str(at): arg for at, arg in enumerate(args) if not isinstance(arg, (str, bytes, int, float))}
            watched = {at: arg for at, arg in watched.items() if arg is not None}
            before = {at: values.described(arg) for at, arg in watched.items() if not values.is_object(arg)}
            if step["form"] in ("method", "operator"):
                watched["-1"] = values.saved[step["on"]]
            with contextlib.redirect_stdout(output), noting_warnings(seen), self._variables(step["variables"]):
                result = self._call(step, list(args))
                if isinstance(result, Iterator) and not step.get("gives_code") and not values.package_of(type(result)):
                    result = list(itertools.islice(cast("Iterator[Any]", result), MAX_ITEMS))
            seen["value"] = values.described(result)
            if step["save"]:
                values.saved[step["save"]] = result
                values.saved |= {f"{step['save']}.{n}": each for n, each in enumerate(values.objects_in(result))}
        except AbsentError as error:
            return {"absent": str(error)}
        except (Exception, SystemExit, Overtime) as error:
            seen["error"] = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
            seen["error_type"] = type(error).__name__
        seen["calls"] = values.asked[:]
        seen["variables"] = dict(self._read(step["sets"]))
        seen["after"] = {at: values.described(arg) for at, arg in watched.items()}
        seen["changed"] = [at for at, described in before.items() if described != seen["after"][at]]
        seen["output"] = output.buffer.getvalue().decode(errors="surrogateescape")
        if re.search("[\udc80-\udcff]", seen["output"]):
            seen["output"] = seen["output"].encode(errors="surrogateescape").decode("latin-1")
        return seen

    @contextlib.contextmanager
    def _variables(self, variables: Mapping[str, Any]) -> Generator[None]:
        with contextlib.ExitStack() as restoring:
            for name, value in variables.items():
                if found := re.fullmatch(r"\$ENV\{(\w+)\}", name):
                    restoring.callback(_set_environment, found[1], os.environ.get(found[1]))
                    _set_environment(found[1], value)
                    continue
                if name[1:] not in self._port["names"]:
                    raise AbsentError(name)
                holder, attribute = self._located(name[1:])
                restoring.callback(setattr, holder, attribute, getattr(holder, attribute))
                setattr(holder, attribute, self._values.built(value))
            yield

    def _read(self, variables: list[str]) -> Iterator[tuple[str, Any]]:
        """A sub that has a variable's name is taken to return it."""
        for name in variables:
            with contextlib.suppress(Exception):
                value = getattr(*self._located(name))
                yield name, self._values.described(value() if callable(value) else value)

    def _located(self, name: str) -> tuple[Any, str]:
        """What holds the counterpart of a qualified name, and under which attribute."""
        module, _, path = self._port["names"][name].partition(":")
        holder: Any = importlib.import_module(module)
        *owners, attribute = path.split(".")
        for owner in owners:
            holder = getattr(holder, owner)
        return holder, attribute

    def _call(self, step: Mapping[str, Any], args: list[Any]) -> Any:
        form, on, name = step["form"], step["on"], step["name"]
        if form == "program":
            if on not in self._port["programs"]:
                raise AbsentError(on)
            return _run_program(os.path.join(self._port["folder"], self._port["programs"][on]), args, step["stdin"])
        if form == "function":
            return self._call_function(on, name, args)
        if form == "class":
            if on not in self._port["packages"] and on not in self._case["classes"]:
                raise AbsentError(f"{on}::{name}")
            return self._call_method(self._values.class_named(on), on, name, args)
        target = self._values.saved[on]
        if form == "closure":
            return self._invoke(target, args) if callable(target) else next(target, None)
        if form == "method":
            packages = filter(None, map(self._values.package_of, target.__class__.__mro__))
            return self._call_method(target, next(packages, ""), name, args)
        if name in UNARY:
            return UNARY[name](target)
        if name not in BINARY:
            raise AbsentError(f"the operator {name}")
        return BINARY[name](args[0], target) if args[1] else BINARY[name](target, args[0])

    def _call_function(self, package: str, name: str, args: list[Any]) -> Any:
        if f"{package}::{name}" in self._port["names"]:
            holder, attribute = self._located(f"{package}::{name}")
        elif package in self._port["packages"]:
            holder = importlib.import_module(self._port["packages"][package]["module"])
            attribute = _attribute(holder, [name]) or name
        else:
            raise AbsentError(f"{package}::{name}")
        if attribute == "__init__":  # `Parent::new($class, ...)`, as a subclass's constructor calls it
            made = _blank(args[0] if args and isinstance(args[0], type) else holder)
            self._invoke(functools.partial(getattr(holder, attribute), made), args[1:])
            return made
        if not hasattr(holder, attribute):
            raise AbsentError(f"{package}::{name}")
        member = getattr(holder, attribute)
        if isinstance(holder, type) and _is_plain_method(holder, attribute) and not isinstance((*args, 0)[0], holder):
            args = [_blank(holder), *args[1:]]
        return self._invoke(member, args) if callable(member) else member

    def _call_method(self, target: Any, package: str, name: str, args: list[Any]) -> Any:
        """`target` is an object, a class, or the module of a package that has no class."""
        recorded = self._case["classes"].get(package)
        ancestors = recorded["isa"] if recorded else self._port["packages"].get(package, {}).get("parents", [])
        known = [each for parent in ancestors if (each := f"{parent}::{name}") in self._port["names"]]
        is_instance = not isinstance(target, type) and not inspect.ismodule(target)
        if known:
            holder, attribute = self._located(known[0])
            if inspect.ismodule(holder) and callable(function := getattr(holder, attribute)):
                first = next(iter(_parameters(function)), None)
                takes_it = is_instance or (first is not None and INVOCANT.fullmatch(first.name))
                invocant = package if inspect.ismodule(target) else target
                return self._invoke(function, [invocant, *args] if takes_it else args)
            if inspect.ismodule(holder):
                return getattr(holder, attribute)
        names = [self._port["names"][each].rpartition(":")[2].rpartition(".")[2] for each in known[:1]]
        if names == ["__init__"] or (name == "new" and not _attribute(target, [*names, name])):
            if inspect.ismodule(target):
                raise AbsentError(f"{package}::{name}")
            return self._invoke(type(target) if is_instance else target, args)
        accessor = f"set_{name}" if args and not hasattr(type(target), name) else f"get_{name}"
        attribute = _attribute(target, [accessor, *names, name] if accessor[:3] == "set" else [*names, name, accessor])
        if attribute is None:
            raise AbsentError(f"{package}::{name}")
        member = getattr(target, attribute)
        if name.isupper() and attribute in ("__getitem__", "__setitem__", "__delitem__", "__iter__"):
            return self._as_tied(target, name, member, args)
        if inspect.isfunction(member) and isinstance(target, type) and _is_plain_method(target, attribute):
            return self._invoke(getattr(_blank(target), attribute), args)
        is_data = is_instance and (attribute in getattr(target, "__dict__", ()) or _is_property(target, attribute))
        if callable(member) and not (is_data and not inspect.ismethod(member)):
            return self._invoke(member, args)
        self._seen["found"] = f"{type(target).__module__}:{type(target).__qualname__}.{attribute}"
        if args:
            setattr(target, _attribute(target, [f"set_{name}"]) or attribute, args[0] if len(args) == 1 else args)
            self._seen["assigned"] = True
            return target
        return member

    def _as_tied(self, target: Any, name: str, member: Callable[..., Any], args: list[Any]) -> Any:
        """A container's special methods have Python's manners, and not those of `tie`."""
        if name in ("STORE", "DELETE"):
            self._seen["assigned"] = True
        if name.endswith("KEY"):
            if name == "FIRSTKEY" or id(target) not in self._keys:
                self._keys[id(target)] = [*map(str, target)]
            keys = iter(self._keys[id(target)])
            return next(keys, None) if name == "FIRSTKEY" or str(args[0]) in keys else None  # `in` uses them up
        with contextlib.suppress(*(LookupError,) * (name != "STORE")):
            return self._invoke(member, args)

    def _invoke(self, function: Callable[..., Any], args: list[Any]) -> Any:
        """As Perl would: missing arguments are undefined, extra ones are ignored, and trailing pairs are keywords."""
        self._seen["found"] = f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', '')}"
        parameters = _parameters(function)
        named: dict[str, Any] = {}
        if any(each.name == "wantarray" for each in parameters):
            named["wantarray"] = None if self._step["void"] else not self._step["scalar"]
            parameters = [each for each in parameters if each.name != "wantarray"]
        positional = [each for each in parameters if each.kind <= Parameter.POSITIONAL_OR_KEYWORD]
        takes_more = any(each.kind == Parameter.VAR_POSITIONAL for each in parameters)
        if 0 < len(args) < len(positional) and isinstance(args[-1], dict) and OPTIONS.fullmatch(positional[-1].name):
            # Perl can `pop` its options however few arguments come before them.
            gap = positional[len(args) - 1 : -1]
            args = [*args[:-1], *[None] * len(gap), args[-1]] if positional[-1].default is Parameter.empty else args
        options = [arg for each, arg in zip(positional, args) if OPTIONS.fullmatch(each.name)]  # noqa: B905
        if not takes_more:
            start, keywords = _keywords(parameters, args)
            options += args[start:][:1]
            args, named = args[: min(start, len(positional))], named | keywords
        self._seen["options"] = [
            str(at)
            for at, arg in enumerate(self._args)
            if isinstance(arg, dict) and any(arg is each for each in options)
        ]
        unfilled = [each for each in positional[len(args) :] if each.default is each.empty and each.name not in named]
        if named:
            return function(*args, **dict.fromkeys(each.name for each in unfilled), **named)
        return function(*args, *[None] * len(unfilled))


def _keywords(parameters: list[Parameter], args: list[Any]) -> tuple[int, dict[str, Any]]:
    """Where the arguments start that the function takes as keywords, from `key => value` pairs or one last hash."""
    fixed = sum(each.kind <= Parameter.POSITIONAL_OR_KEYWORD for each in parameters)
    takes_any = any(each.kind == Parameter.VAR_KEYWORD for each in parameters)
    for start in range(min(fixed, len(args)) + 1):
        rest = args[start:]
        names = {plain(each.name): each.name for each in parameters[start:] if each.kind != Parameter.VAR_KEYWORD}
        if len(rest) == 1 and isinstance(rest[0], dict):
            pairs = [*cast("dict[str, Any]", rest[0]).items()]
        elif len(rest) % 2 == 0 and all(isinstance(key, (str, int)) for key in rest[::2]):
            pairs = [(str(key), value) for key, value in zip(rest[::2], rest[1::2])]  # noqa: B905
        else:
            continue
        known = [key for key, _ in pairs if plain(key) in names]
        # A lone hash whose key happens to name the parameter that would take it whole is left whole.
        is_whole = len(rest) == 1 and start == fixed - 1 and len(parameters) == fixed
        if start == fixed or (known and (takes_any or len(known) == len(pairs)) and not is_whole):
            return start, {names.get(plain(key), key): value for key, value in pairs if takes_any or key in known}
    return len(args), {}


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    if inspect.ismethod(function) and inspect.isfunction(function.__func__):
        own = _parameters_of(function.__func__)
        return own if own and own[0].kind == Parameter.VAR_POSITIONAL else own[1:]
    return (
        _parameters_of(function)
        if isinstance(cast("object", function), Hashable)
        else _parameters_of.__wrapped__(function)
    )


@functools.lru_cache(maxsize=4096)
def _parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return [Parameter("args", Parameter.VAR_POSITIONAL)]


def _attribute(holder: Any, names: list[str]) -> str | None:
    """The first of the names that the holder has, however it is spelled. Only then is `__getattr__` asked."""
    listed = dir(holder)
    for name in names:
        if name in listed:
            return name
        if alike := [each for each in listed if plain(each) == plain(name) and not each.startswith("__")]:
            return min(alike, key=lambda each: each.startswith("_") != name.startswith("_"))
    asked = [name for name in names if not name.startswith(("get_", "set_"))] or names[-1:]
    return next((name for name in asked if hasattr(holder, name)), None)


def _blank(kind: Any) -> Any:
    """An object for a method that Perl calls without one, since the method does not look at it."""
    return object.__new__(kind)


def _is_plain_method(kind: type, name: str) -> bool:
    member = inspect.getattr_static(kind, name, None)
    return inspect.isfunction(member) and [each.name for each in _parameters(member)][:1] == ["self"]


def _is_property(instance: Any, name: str) -> bool:
    return isinstance(inspect.getattr_static(instance, name, None), property)


def _set_environment(name: str, value: Any) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = str(value)


def _run_program(path: str, args: list[str], stdin: str) -> None:
    given = sys.argv, sys.stdin
    sys.argv = [path, *map(str, args)]
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8", newline="\n")
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    finally:
        sys.argv, sys.stdin = given
