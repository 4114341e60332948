"""Compares routes with the framework's own list, and tables with the database that the migrations build.

python -m codeken.evals.applications.frameworks FRAMEWORK FOLDER APPLICATION [--interpreter PROGRAM]

This runs the application's code, in a copy of FOLDER, so its dependencies must be installed for the interpreter.
APPLICATION is Django's settings module, a Flask `module:variable`, the file that exports an Express application, or
a Mojolicious class.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ...kb import KnowledgeBase
from ...kb.facts.application import Application
from ..scanned import agreement

PROBES = {
    "django": (sys.executable, "probe.py"),
    "flask": (sys.executable, "probe.py"),
    "express": ("node", "probe.cjs"),
    "mojolicious": ("perl", "probe.pl"),
}
_PARAMETER = re.compile(r"\(\?P<\w+>[^)]*\)|<[^>]*>|[:*#]\w+")
_SECONDS = 600


def ask_framework(framework: str, folder: Path, application: str, interpreter: str | None) -> dict[str, Any]:
    """`routes` as a method and a pattern each, and for Django and Flask `tables` with their columns."""
    program, probe = PROBES[framework]
    with tempfile.TemporaryDirectory() as scratch:
        copy, answer = Path(scratch, "application"), Path(scratch, "answer.json")
        shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        command = [interpreter or program, Path(__file__).with_name(probe), framework, application, answer]
        subprocess.run(command, cwd=copy, check=True, stdout=subprocess.DEVNULL, timeout=_SECONDS)
        return json.loads(answer.read_text())


def compare(truth: dict[str, Any], found: Application) -> list[str]:
    routes = {_route(entry.name) for entry in found.entries if entry.kind == "route"}
    lines = [agreement("routes", routes, set(map(_route, truth["routes"])))]
    if "tables" in truth:
        defined = [table for table in found.tables if table.defined]
        columns = {f"{table.name}.{column.name}" for table in defined for column in table.columns}
        true_columns = {f"{name}.{column}" for name, own in truth["tables"].items() for column in own}
        lines.append(agreement("tables", {table.name for table in defined}, set(truth["tables"])))
        lines.append(agreement("columns", columns, true_columns))
    return lines


def _route(name: str) -> str:
    """Frameworks respell parameters and a last slash in their own lists."""
    return _PARAMETER.sub("*", name).rstrip("/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=PROBES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("application")
    parser.add_argument("--interpreter", help="the Python, Node or Perl that has the application's dependencies")
    options = parser.parse_args()
    truth = ask_framework(options.framework, options.folder, options.application, options.interpreter)
    with tempfile.TemporaryDirectory() as scratch, KnowledgeBase(scratch) as kb:
        kb.index(options.folder, vectors=False)
        print("\n".join(compare(truth, kb.snapshot().application)))


if __name__ == "__main__":
    main()
