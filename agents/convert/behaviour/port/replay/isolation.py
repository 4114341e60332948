"""Runs cases in new processes, each case in a folder of its own and under a time limit.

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
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .matching import Seen
from .session import ZONE, Overtime, Session

SHARED_CASES = 1_000
MAX_OVERTIMES = 12
"""Once a case has run out of time, the rest get a tenth of it. After so many have, no more are run."""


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
    return _in_one_process(port, [{"case": case, "spellings": port["spellings"]}], seconds)[0]


def _in_one_process(port: Mapping[str, Any], jobs: Sequence[Mapping[str, Any]], seconds: float) -> list[list[Seen]]:
    """Stops after a case that runs out of time or ends the process."""
    with tempfile.TemporaryDirectory() as parent, tempfile.TemporaryFile() as results:
        if (child := os.fork()) == 0:
            try:
                os.environ["TZ"] = ZONE
                time.tzset()
                for number, job in enumerate(jobs):
                    os.mkdir(folder := os.path.join(os.path.realpath(parent), str(number)))
                    os.chdir(folder)
                    _limit(seconds)
                    for seen in Session({**port, "spellings": job["spellings"]}, job["case"]).run():
                        line = json.dumps(seen).replace(folder + os.sep, "")
                        os.write(results.fileno(), line.encode() + b"\n")
                        if seen.get("error_type") == Overtime.__name__:
                            os._exit(0)
                    with contextlib.suppress(OSError):
                        os.rmdir(folder)
                    os.write(results.fileno(), b"null\n")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        results.seek(0)
        lines = results.read().split(b"\n")[:-1]
    observed: list[list[Seen]] = [[]]
    for seen in map(json.loads, lines):
        if seen is None:
            observed.append([])
        else:
            observed[-1].append(seen)
    if len(observed) <= len(jobs) and not _is_overtime(observed[-1]):
        observed[-1].append({"error": "it ran too long, or ended the process", "error_type": Overtime.__name__})
    return observed[: len(jobs)]


def _is_overtime(steps: list[Seen]) -> bool:
    return any(seen.get("error_type") == Overtime.__name__ for seen in steps)


def _limit(seconds: float) -> None:
    """Processor time, which a busy machine does not use up. Code that ignores the signal is ended by the alarm."""

    def overtime(*_: object) -> None:
        raise Overtime(f"it ran for more than {seconds:g} s")

    signal.signal(signal.SIGPROF, overtime)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and max(6 * seconds, 10))


def main(task: Mapping[str, Any], results: Path) -> None:
    port, jobs, done, overtimes = task["port"], task["jobs"], 0, 0
    load(port, task["seconds"])
    with results.open("a", encoding="utf-8") as file:
        while done < len(jobs):
            seconds = task["seconds"] / (10 if overtimes else 1)
            batch = jobs[done : done + (SHARED_CASES if task["shared"] else 1)]
            observed = (
                _in_one_process(port, batch, seconds) if overtimes < MAX_OVERTIMES else [list[Seen]()] * len(batch)
            )
            overtimes += _is_overtime(observed[-1])
            done += len(observed)
            print(*map(json.dumps, observed), sep="\n", file=file, flush=True)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()), Path(sys.argv[2]))
