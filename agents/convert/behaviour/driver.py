"""Imports converted Python, or makes the calls of each case in it. Runs alone, in the user's interpreter.

usage: driver.py import WORK.json | driver.py call WORK.json RESULTS FIRST_CASE
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import itertools
import json
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, cast

MAX_DEPTH = 12
MAX_ITEMS = 100_000
IMPORT_SECONDS = 30


class Overtime(BaseException):
    """Not an Exception, which the code under test might catch."""


def own_path(file: str) -> str:
    here = os.getcwd() + os.sep
    return file[len(here) :].replace(os.sep, "/") if file.startswith(here) else ""


@contextlib.contextmanager
def afresh(seconds: int) -> Any:
    """With none of the project loaded, and a time limit where the system has alarms."""

    def overtime(*_: object) -> None:
        raise Overtime(f"it ran for more than {seconds} s")

    for name, module in list(sys.modules.items()):
        if own_path(getattr(module, "__file__", None) or ""):
            del sys.modules[name]
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, overtime)
        signal.alarm(seconds)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.alarm(0)


def check_imports(work: Any) -> int:
    failures = 0
    for path in [*work["modules"], *work["programs"]]:
        try:
            with afresh(IMPORT_SECONDS), contextlib.redirect_stdout(io.StringIO()):
                compile(Path(path).read_bytes(), path, "exec")
                if path in work["modules"]:
                    importlib.import_module(work["modules"][path])
        except BaseException as error:
            failures += 1
            # The statement to blame is the last that ran outside any function.
            places = [
                (own_path(frame.f_code.co_filename), line)
                for frame, line in traceback.walk_tb(error.__traceback__)
                if own_path(frame.f_code.co_filename) and not frame.f_code.co_flags & inspect.CO_OPTIMIZED
            ]
            culprit, line = places[-1] if places else (path, 0)
            message = f"{type(error).__name__}: {error}"[:500]
            missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
            found = [{"path": culprit, "line": line, "message": message, "missing": missing}]
            if culprit != path:
                found.append({"path": path, "line": 0, "message": f"it needs {culprit}, which fails to import"})
            sys.stdout.writelines(f"\ndiagnostic {json.dumps(each)}\n" for each in found)
    return int(failures > 0)


class Session:
    """One case. The work gives each Perl package's module, class and names."""

    def __init__(self, work: Any) -> None:
        self.work = work
        self.packages = work["packages"]
        self.by_class = {(each["module"], each["class"]): name for name, each in self.packages.items()}
        self.saved: dict[str, Any] = {}

    def observe(self, step: Any) -> dict[str, object]:
        ran: set[tuple[str, int]] = set()

        def trace(frame: FrameType, event: str, _: object) -> None:
            if event == "call":
                code = frame.f_code
                ran.add((code.co_filename, code.co_firstlineno if code.co_flags & inspect.CO_OPTIMIZED else 0))

        output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="replace", newline="", write_through=True)
        seen: dict[str, object]
        sys.setprofile(trace)
        try:
            with contextlib.redirect_stdout(output):
                value = self.call(step)
                if inspect.isgenerator(value) and not step["save"]:
                    value = list(itertools.islice(value, MAX_ITEMS))
                self.saved[step["save"]] = value
                seen = {"value": self.described(value, 0)}
        except (Exception, SystemExit, Overtime) as error:
            seen = {"error": str(error), "error_type": type(error).__name__}
        finally:
            sys.setprofile(None)
        printed = output.buffer.getvalue().decode("latin-1")
        return {**seen, "output": printed, "ran": sorted((own_path(file), at) for file, at in ran if own_path(file))}

    def call(self, step: Any) -> Any:
        form, on, name = step["form"], step["on"], step["name"]
        args: list[Any] = self.argument(step["args"])
        if form == "program":
            return run_program(self.work["targets"][on], args, step["stdin"])
        if form == "closure":
            return self.saved[on](*args)
        if form == "method":
            holder = self.saved[on]
        else:
            package = self.packages[on]
            module = importlib.import_module(package["module"])
            if name in package["functions"]:
                return with_options(getattr(module, package["functions"][name]), args)
            holder = getattr(module, package["class"])
            if name == "new":
                return with_options(holder, args)
        classes = inspect.getmro(holder if isinstance(holder, type) else holder.__class__)
        known = (self.packages.get(self.package_of(each), {}).get("methods", {}) for each in classes)
        name = next((methods[name] for methods in known if name in methods), name)
        member = getattr(holder, name)
        if callable(member):
            return with_options(member, args)
        if args:  # an accessor that became an attribute
            setattr(holder, name, args[0])
        return holder if args else member

    def package_of(self, kind: type) -> str:
        return self.by_class.get((kind.__module__, kind.__name__), kind.__name__)

    def argument(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.argument(item) for item in cast("list[Any]", value)]
        if not isinstance(value, dict):
            return value
        fields = cast("dict[str, Any]", value)
        if "$saved" in fields:
            return self.saved[fields["$saved"]]
        return (
            bytes.fromhex(fields["$bytes"]) if "$bytes" in fields else {k: self.argument(v) for k, v in fields.items()}
        )

    def described(self, value: Any, depth: int) -> object:
        package = self.package_of(value.__class__)
        if value is None or isinstance(value, (bool, int, str)):
            return value
        if isinstance(value, float):
            return {"float": repr(value)}
        if isinstance(value, (bytes, bytearray)):
            return value.decode("latin-1")
        if depth > MAX_DEPTH:
            return {"opaque": 1}
        if package not in self.packages:
            if isinstance(value, Mapping):
                items = cast("Mapping[Any, Any]", value).items()
                return {"hash": {str(key): self.described(item, depth + 1) for key, item in items}}
            if isinstance(value, (list, tuple, range)):
                return [self.described(item, depth + 1) for item in cast("Iterator[Any]", value)]
            if callable(value):
                return {"code": 1}
        try:
            return {"object": package, "text": str(value)}
        except Exception:
            return {"object": package, "text": None}


def run_program(path: str, args: list[str], stdin: str) -> None:
    sys.argv[1:], sys.stdin = args, io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8", newline="\n")
    try:
        runpy.run_path(os.path.abspath(path), run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise


def with_options(function: Callable[..., Any], args: list[Any]) -> Any:
    """Perl's trailing `key => value` pairs, where the function takes them as keywords."""
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    fixed = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
    keys, values = args[fixed::2], args[fixed + 1 :: 2]
    takes_pairs = len(kinds) > fixed and inspect.Parameter.VAR_POSITIONAL not in kinds
    if takes_pairs and len(keys) == len(values):
        return function(*args[:fixed], **{str(key): values[index] for index, key in enumerate(keys)})
    return function(*args)


def make_calls(work: Any, results: str, first: int) -> int:
    for case in work["cases"][first:]:
        session, steps = Session(work), list[dict[str, object]]()
        with afresh(work["seconds"]):
            for step in case["steps"]:
                steps.append(session.observe(step))
                if steps[-1].get("error_type") == Overtime.__name__:
                    break
        with open(results, "a", encoding="utf-8") as file:
            file.write(json.dumps({"steps": steps}) + "\n")
    return 0


if __name__ == "__main__":
    sys.path[0] = os.getcwd()
    task = json.loads(Path(sys.argv[2]).read_bytes())
    sys.exit(check_imports(task) if sys.argv[1] == "import" else make_calls(task, sys.argv[3], int(sys.argv[4])))
