"""Records which functions a library's tests run, and from where, in Python, Perl or CommonJS.

python -m codeken.evals.calls.record FOLDER SOURCE TESTS COMMAND > recording.json

SOURCE is the library's folder inside FOLDER, TESTS a glob, and COMMAND runs the one test file that `{}` stands for.
Each recorder appends a line for each call: the function's file, line and name, then the caller's file and line.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ...kb.outline import FUNCTION_KINDS, Symbol
from ...kb.scan.syntax import read_tree
from ..scanned import ScannedProject

RECORDERS = Path(__file__).with_name("recorders")
_CONTINUES = re.compile(r"\s*(?:\.|->|\?|:|\|\||&&|or\b|and\b|unless\b)")
_LONGEST_STATEMENT = 20


class Recording(msgspec.Struct):
    """Functions are named as `path:qualified name`, with paths from `source`."""

    source: str
    calls: dict[str, set[tuple[str, int, int, bool]]]
    """From inside the library: each calling statement's path, first and last line, and whether it spells the name."""
    tests: dict[str, set[str]]
    """The test files that ran each function."""


def record(folder: Path, source: str, tests: Sequence[Path], command: str) -> Recording:
    root = (folder / source).resolve()
    library, recording = ScannedProject.from_folder(root), Recording(source, {}, {})
    with tempfile.TemporaryDirectory() as scratch:
        output, probed = Path(scratch, "calls"), Path(scratch, "probed.json")
        scripts = (path for path, file in library.files.items() if file.language == "javascript")
        probed.write_text(json.dumps({str(root / path): _with_probes(library, path) for path in scripts}))
        environment = os.environ | {
            "CALLS_SOURCE": f"{root}/",
            "CALLS_OUTPUT": str(output),
            "CALLS_PROBED": str(probed),
            "PYTHONPATH": f"{RECORDERS}{os.pathsep}{root}",
            "PERL5LIB": f"{RECORDERS}{os.pathsep}{root}",
            "PERL5OPT": "-d:Calls",
            "NODE_OPTIONS": f'--require "{RECORDERS / "calls.js"}"',
        }
        for test in (test.relative_to(folder).as_posix() for test in tests):
            output.write_text("")
            arguments = [word.replace("{}", test) for word in shlex.split(command)]
            if subprocess.run(arguments, cwd=folder, env=environment, capture_output=True).returncode:
                print(f"{test} fails; what it ran is kept", file=sys.stderr)
            for line in set(output.read_text("utf-8", "replace").replace(f"{root}/", "").split("\n")):
                if line.count("\t") == 4:  # a test may change how Perl prints
                    _add(recording, library, test, *line.split("\t"))
    return recording


def _add(recording: Recording, library: ScannedProject, test: str, *call: str) -> None:
    path, line, name, caller_path, caller_line = call
    holders = (s for s in _functions(library, path) if s.name == name and s.lead_line <= int(line) <= s.end_line)
    if function := min(holders, key=lambda symbol: symbol.length, default=None):
        key = f"{path}:{function.qualified_name}"
        recording.tests.setdefault(key, set()).add(test)
        if caller_path in library.files:
            statement = list(_statement(library.text(caller_path).split("\n"), first := int(caller_line)))
            is_named = bool(re.search(rf"(?<![\w$]){re.escape(name)}\b", "\n".join(statement)))
            recording.calls.setdefault(key, set()).add((caller_path, first, first + len(statement) - 1, is_named))


def _functions(library: ScannedProject, path: str) -> list[Symbol]:
    return [s for s in library.outline(path).symbols if s.kind in FUNCTION_KINDS] if path in library.files else []


def _statement(lines: list[str], first: int) -> Iterator[str]:
    """From `first` until its brackets close. It stops at a block, whose lines are statements of their own."""
    depth = 0
    for number, line in enumerate(lines[first - 1 : first - 1 + _LONGEST_STATEMENT], first):
        yield line
        depth += line.count("(") - line.count(")")
        continues = depth > 0 or _CONTINUES.match(lines[number] if number < len(lines) else "")
        if not continues or line.rstrip().endswith("{"):
            return


def _with_probes(library: ScannedProject, path: str) -> str:
    """A call is put at the start of each function's body, on the same line."""
    text, tree = library.text(path), library.scans[path].tree
    bodies = [n for n in read_tree(tree, text) if n.type == "statement_block" and n.field == "body"] if tree else []
    probes: dict[int, bytes] = {}
    for function in _functions(library, path):
        own = (n for n in bodies if function.start_line <= n.start_line and n.end_line == function.end_line)
        if body := next(own, None):
            probes[body.start_byte + 1] = f"__noteCall({function.start_line},{json.dumps(function.name)});".encode()
    source = bytearray(text.encode())
    for at in sorted(probes, reverse=True):
        source[at:at] = probes[at]
    return source.decode()


if __name__ == "__main__":
    top, library_folder, pattern, run = sys.argv[1:]
    sys.stdout.buffer.write(
        msgspec.json.encode(record(Path(top), library_folder, sorted(Path(top).glob(pattern)), run))
    )
