"""Runs each case in a process and a folder of its own, so that none sees what another left.

usage: python -m codeken_replay.isolation TASK.json RESULTS.jsonl
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .matching import Seen
from .session import ZONE, Overtime, Session

MAX_OVERTIMES = 3
"""After so many cases have run out of time, the rest get a tenth of it; after ten times as many, none is run."""


def load(port: Mapping[str, Any], seconds: float) -> None:
    """Imports the port once, for the processes to share. A module that fails will fail again in its cases."""
    sys.path[:0] = [str(Path(port["folder"], root)) for root in port["roots"]]
    if port["package"]:  # the port's folder is itself a package, whatever the copy is called
        spec = importlib.util.spec_from_file_location(port["package"], os.path.join(port["folder"], "__init__.py"))
        assert spec and spec.loader
        sys.modules[port["package"]] = package = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(package)
    for module in sorted({each["module"] for each in port["packages"].values()}):
        with contextlib.suppress(Exception, SystemExit, Overtime):
            _limit(seconds)
            importlib.import_module(module)
    _limit(0)


def observe(port: Mapping[str, Any], case: Mapping[str, Any], seconds: float) -> list[Seen]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as results:
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                os.environ["TZ"] = ZONE
                time.tzset()
                _limit(seconds)
                for seen in Session(port, case).run():
                    os.write(results.fileno(), json.dumps(seen).replace(folder + os.sep, "").encode() + b"\n")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        results.seek(0)
        steps: list[Seen] = [json.loads(line) for line in results.read().split(b"\n")[:-1]]
    if len(steps) < len(case["steps"]):
        steps.append({"error": "it ran too long, or ended the process", "error_type": Overtime.__name__})
    return steps


def _limit(seconds: float) -> None:
    """Processor time, which a busy machine does not use up. Code that ignores the signal is ended by the alarm."""

    def overtime(*_: object) -> None:
        raise Overtime(f"it ran for more than {seconds:g} s")

    signal.signal(signal.SIGPROF, overtime)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and max(6 * seconds, 10))


def main(task: Mapping[str, Any], results: Path) -> None:
    port, overtimes = task["port"], Counter[bool]()
    load(port, task["seconds"])
    with results.open("a", encoding="utf-8") as file:
        for job in task["jobs"]:
            seconds = task["seconds"] / (10 if overtimes[True] >= MAX_OVERTIMES else 1)
            steps: list[Seen] = []
            if overtimes[True] < 10 * MAX_OVERTIMES:
                steps = observe({**port, "spellings": job["spellings"]}, job["case"], seconds)
                overtimes[any(seen.get("error", "").startswith("it ran ") for seen in steps[:1] + steps[-2:])] += 1
            print(json.dumps(steps), file=file, flush=True)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2]))
