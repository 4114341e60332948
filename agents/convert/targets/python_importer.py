"""Compiles and imports converted Python, and prints what fails. Runs alone, in the user's interpreter.

usage: python_importer.py WORK.json
"""

from __future__ import annotations

import contextlib
import importlib
import inspect
import io
import json
import os
import signal
import sys
import traceback
from pathlib import Path

IMPORT_SECONDS = 30


class Overtime(BaseException):
    """Not an Exception, which the code under test might catch."""


def own_path(file: str) -> str:
    here = os.getcwd() + os.sep
    return file[len(here) :].replace(os.sep, "/") if file.startswith(here) else ""


def overtime(*_: object) -> None:
    raise Overtime(f"it ran for more than {IMPORT_SECONDS} s")


def load(path: str, module: str | None) -> None:
    """With none of the project loaded, since a cycle of imports may fail from only one of its ends."""
    for name, loaded in list(sys.modules.items()):
        if own_path(getattr(loaded, "__file__", None) or ""):
            del sys.modules[name]
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, overtime)
        signal.alarm(IMPORT_SECONDS)
    compile(Path(path).read_bytes(), path, "exec")
    if module:
        with contextlib.redirect_stdout(io.StringIO()):
            importlib.import_module(module)


def diagnostics(path: str, error: BaseException) -> list[dict[str, object]]:
    # The statement to blame is the last that ran outside any function.
    places = [
        (own_path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if own_path(frame.f_code.co_filename) and not frame.f_code.co_flags & inspect.CO_OPTIMIZED
    ]
    culprit, line = places[-1] if places else (path, 0)
    message = f"{type(error).__name__}: {error}"[:500]
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    found: list[dict[str, object]] = [{"path": culprit, "line": line, "message": message, "missing": missing}]
    if culprit != path:
        found.append({"path": path, "line": 0, "message": f"it needs {culprit}, which fails to import"})
    return found


if __name__ == "__main__":
    sys.path[0] = os.getcwd()
    work, failed = json.loads(Path(sys.argv[1]).read_bytes()), False
    for file in [*work["modules"], *work["programs"]]:
        try:
            load(file, work["modules"].get(file))
        except BaseException as failure:
            failed = True
            sys.stdout.writelines(f"\ndiagnostic {json.dumps(each)}\n" for each in diagnostics(file, failure))
    sys.exit(failed)
