"""Runs cases in the original Perl, which supplies their expected results and the points of its code that they reach."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import msgspec

from .....kb import CodekenError, InputError, Snapshot
from ...process import run_limited, scratch, write_files
from ..case import Case
from ..port.replay.matching import Seen
from ..port.replay.session import ZONE
from .library import Function, Library

CASE_SECONDS = 5
"""Of processor time. A case may wait six times as long."""
BATCH_CASES = 500
"""Batches run side by side. Their size is fixed, so that the results do not depend on the number of cores."""
WORKERS = min(8, os.cpu_count() or 1)
OVERTIME = "it ran too long, or ended the process"
HOME = ".codeken-replay"
SCRIPTS = {
    **{name: name for name in ("values.pl", "coverage.pl", "files.pl", "replay.pl")},
    "program.pl": "Codeken/Program.pm",
    "recorder.pl": "Codeken/Recorder.pm",
}
INSIDE_OUT = re.compile(
    r"\b(?:refaddr|ident|fieldhash\w*|StrVal|FieldHash)\b|\$\w+(?:->)?\{[\s0+\"]*(?:id\W*)?\$(?:self|this|obj|_\[0\])[\s\")]*\}"
)
"""Code that keeps an object's state outside it, by its address."""
NOT_INSTALLED = re.compile(r"""(?:Can't locate |Base class package ")(\S+?)(?:\.p[ml] in @INC|" is empty)""")
CANNOT_RUN = re.compile(
    r"Undefined subroutine &?\S+ called|Can't locate (?:object|class) method .*|Can't locate auto/.*|Can't load '.*"
    r"|Attempt to reload \S+ aborted|Compilation failed in require|Bareword in require.*|syntax error"
)


@dataclass(frozen=True, eq=False)  # hashed millions of times
class Point:
    """A statement, or one way that a branch or condition can go."""

    path: str
    line: int
    kind: str
    key: str
    """The same in every process."""
    sub: str
    """The name that its sub was compiled under."""


@dataclass(frozen=True)
class Observed:
    steps: tuple[Seen, ...] = ()
    broken: str = ""
    """Why the case can judge nothing."""
    hits: tuple[dict[int, int], ...] = ()
    """For each step, how often it reached each point."""
    outcomes: tuple[str, ...] = ()
    """For each step, a hash to hold against the recorder's."""


@dataclass(frozen=True)
class Survey:
    failed: dict[str, str]
    """The modules that do not load, each with Perl's message."""
    defaults: dict[str, Any]
    parents: dict[str, list[str]]
    points: list[tuple[str, int, str, str, str]] = field(default_factory=list[tuple[str, int, str, str, str]])
    subs: list[tuple[str, str, int, str]] = field(default_factory=list[tuple[str, str, int, str]])


class Original:
    def __init__(self, library: Library, chosen: Collection[str], folder: Path, seconds: float) -> None:
        self.library, self.chosen, self.seconds = library, chosen, seconds
        self._folder, self._settings = folder, perl_literal(self.settings(folder)).encode()
        self._skipped: dict[str, str] = {}
        self._numbers: dict[str, int] = {}
        self.points: list[Point] = []
        """By number. Running a program can add to them."""

    def settings(self, root: Path) -> dict[str, object]:
        """What the Perl scripts need to know of the library, when its copy is at `root`."""
        library = self.library
        return {
            "root": str(root),
            "roots": [str(root / each) for each in library.roots],
            "modules": library.modules,
            "names": {path: library.required_as.get(path, f"{root}/{path}") for path in library.modules},
            "packages": sorted(library.packages),
            "mentioned": library.mentioned,
            "variables": library.variables,
            "shown_variables": library.shown_variables,
            "inside_out": any(map(INSIDE_OUT.search, library.code.values())),
            "environment": library.environment,
            "data": msgspec.to_builtins(library.data),
        }

    @cached_property
    def is_measured(self) -> bool:
        check = "require B; B::OP->can('parent') && grep -f qq($_/Devel/Cover.pm), @INC or exit 1"
        return run_limited([perl(), "-e", check], self._folder, self.seconds).status == 0

    @cached_property
    def survey(self) -> Survey:
        if not self.library.code:
            return Survey({}, {}, {})
        survey = msgspec.convert(self._drive([], {"survey": 1, "measured": self.is_measured})[0], Survey)
        for point in survey.points:
            self._number(Point(*point))
        return survey

    @cached_property
    def functions(self) -> list[Function]:
        """Those written as `sub NAME`, and those that loading the modules puts into their symbol tables."""
        found = {(each.path, each.name): each for each in self.library.functions}
        for name, path, line, own in self.survey.subs:
            package, _, bare = name.rpartition("::")
            if not path:  # compiled from a string, where coverage does not reach
                path = self.library.packages[package]
                if written := re.search(rf"\bsub\s+{re.escape(bare)}\b[^;{{]*\{{", self.library.code[path]):
                    line = self.library.code[path].count("\n", 0, written.start()) + 1
                    found.setdefault((path, name), Function(name, path, line, line))
                continue
            is_imported = self.library.packages[package] != path and not own.endswith("::__ANON__")
            if re.fullmatch(r"\w+", bare) and not is_imported and (path, name) not in found:
                body = found.get((path, own))
                start, end = (body.start_line, body.end_line) if body else self._extent(path, line)
                found[path, name] = Function(name, path, start, end, shares_code=name != own)
        return sorted(found.values(), key=lambda each: (each.path, each.start_line, each.name))

    def _extent(self, path: str, line: int) -> tuple[int, int]:
        """The lines of the sub whose first statement is on `line`."""
        lines = [each.line for each in self.points if each.key.startswith(f"{path} {line}.")]
        return line, max(lines, default=line)

    def repeat(
        self, cases: Sequence[Case], expected: Sequence[Sequence[Seen]], seed: int, all_lists: bool = False
    ) -> list[Observed]:
        """Runs cases that are expected to do as before. One that does not is run again in a process of its own."""
        observed = self.run(cases, seed=seed, all_lists=all_lists, shared=True)
        plain = [[{k: v for k, v in seen.items() if k not in ("as_list", "unordered")} for seen in e] for e in expected]
        doubtful = [number for number, each in enumerate(observed) if list(each.steps) != plain[number]]
        again = self.run([cases[number] for number in doubtful], seed=seed, all_lists=all_lists)
        for number, each in zip(doubtful, again, strict=True):
            observed[number] = each
        return observed

    def run(
        self,
        cases: Sequence[Case],
        *,
        seed: int = 0,
        all_lists: bool = False,
        shared: bool = False,
        seconds: float | None = None,
    ) -> list[Observed]:
        """Coverage is measured with seed 0. Any other seed gives another order of hash keys, and another date.

        Cases that have a `shared` process run several times as fast, but one may see what another left in a global.
        """
        failed = self.survey.failed
        task = {
            "measured": self.is_measured and not seed,
            "clock_shift": seed * 400 * 86_400 + seed * 3_661,
            "all_lists": all_lists,
            "shared": shared,
            "seconds": seconds or CASE_SECONDS,
        }

        def results_of(batch: Sequence[Case]) -> list[Any]:
            found: list[Any] = []
            while len(found) < len(batch):
                found += self._drive(batch[len(found) :], task, seed)[1:] or [{"broken": OVERTIME}]
            return found

        batches = [cases[start : start + BATCH_CASES] for start in range(0, len(cases), BATCH_CASES)]
        pool = ThreadPoolExecutor(WORKERS)
        try:
            results = chain.from_iterable(pool.map(results_of, batches))
            return [self._read(case, result, failed) for case, result in zip(cases, results, strict=True)]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C need not wait for them

    def _drive(self, cases: Sequence[Case], task: Mapping[str, object], seed: int = 0) -> list[Any]:
        """A module that takes the process down as it loads is left out, and the process starts again."""
        data = [_for_perl(case) for case in cases]
        task = {**task, "offsets": [0, *accumulate(map(len, data))][:-1], "skipped": self._skipped}
        files = {**scripts(), "library.pl": self._settings, "cases.txt": b"".join(data), "results.jsonl": b""}
        while True:
            with TemporaryDirectory(prefix=HOME, dir=self._folder, ignore_cleanup_errors=True) as name:
                write_files(files | {"task.pl": perl_literal(task).encode()}, home := Path(name))
                command = [perl(), str(home / "replay.pl"), name]
                finished = run_limited(command, self._folder, self.seconds, **environment(seed))
                if lines := (home / "results.jsonl").read_bytes().split(b"\n")[:-1]:
                    return [json.loads(line) for line in lines]
                loading = (home / "loading").read_text() if (home / "loading").exists() else ""
            if not loading or loading in self._skipped:
                raise CodekenError(f"perl could not load the original ({finished.summary}): {finished.output[-300:]}")
            self._skipped[loading] = "loading it hangs, or ends the process"

    def _read(self, case: Case, result: dict[str, Any], failed: Mapping[str, str]) -> Observed:
        for step in case.steps:
            if not step.is_on_result and (path := self.library.packages.get(step.on, "")) in failed:
                return Observed(broken=f"{path} does not load: {explained(failed[path])}")
        if "broken" in result:
            return Observed(broken=explained(result["broken"].strip()))
        steps = result["steps"]
        for seen in steps:
            error = seen.get("error", "")
            if NOT_INSTALLED.search(error) or CANNOT_RUN.search(error):
                blamed = [path for name, path in self.library.packages.items() if path in failed and name in error]
                cause = f"{blamed[0]} does not load: {explained(failed[blamed[0]])}" if blamed else explained(error)
                return Observed(broken=f"the original cannot run: {cause}")
        for step, seen in zip(case.steps, steps, strict=False):
            positions = self.library.assigned_arguments.get(step.callee, ())
            if kept := [step.args[at] for at in positions if at < len(step.args) and "after" not in seen]:
                seen["kept"] = [each if each is None else str(each) for each in kept]
        counts = [[*map(int, seen.pop("hits", "").split())] for seen in steps]
        hits = [dict(zip(each[::2], each[1::2], strict=True)) for each in counts]
        if program := result.get("program"):
            numbers = [self._number(Point(*point)) for point in program["points"]]
            hits = [{numbers[int(number)]: count for number, count in program["hits"].items()}]
        outcomes = tuple(seen.pop("outcome", "") for seen in steps)
        return Observed(tuple(steps), "" if steps else "it uses a result that no call gave", tuple(hits), outcomes)

    def _number(self, point: Point) -> int:
        if point.key not in self._numbers:
            self._numbers[point.key] = len(self.points)
            self.points.append(point)
        return self._numbers[point.key]


@contextmanager
def open_original(snapshot: Snapshot, files: Collection[str] = (), seconds: float = 300) -> Generator[Original]:
    """`files` are the files or folders to judge, by default all. `seconds` limits each process."""
    library = Library(snapshot)
    contents = {path: snapshot.data(path) for path in snapshot.files} if library.code else {}
    with scratch(contents) as folder:
        yield Original(library, library.select(files), folder, seconds)


def scripts() -> dict[str, bytes]:
    return {copy: Path(__file__).with_name(name).read_bytes() for name, copy in SCRIPTS.items()}


def environment(seed: int = 0) -> dict[str, str]:
    """With it, the order of a hash's keys follows from the seed, and not from what else the process has done."""
    digits = hashlib.sha256(bytes([seed])).hexdigest()  # short seeds all give much the same order
    return {"PERL_HASH_SEED": digits, "PERL_PERTURB_KEYS": "0", "TZ": ZONE}


def perl() -> str:
    if not hasattr(os, "fork"):
        raise InputError("comparing functions needs fork(), which this system lacks; on Windows, run it under WSL")
    if found := shutil.which("perl"):
        return found
    raise InputError("--run-code needs perl on PATH to compare behaviour; install it, or leave --run-code out")


def explained(error: str) -> str:
    if missing := NOT_INSTALLED.search(error):
        return f"it needs the module {missing[1].replace('/', '::')}, which is not installed"
    return re.sub(r"\S*/codeken-\w+/", "", error.strip().partition("\n")[0])[:200]


def _for_perl(case: Case) -> bytes:
    data = case.as_data()
    for step in data["steps"]:
        step["context"] = "void" if step["void"] else "scalar" if step["scalar"] else "list"
    return f"{perl_literal(data)}\n".encode()


def perl_literal(value: object) -> str:
    """Perl reads its own syntax some fifty times as fast as its core library reads JSON."""
    if isinstance(value, str):
        return '"' + re.sub(r"[^ !#%-?A-\[\]-~]", _escaped, value) + '"'
    if isinstance(value, Mapping):
        pairs = cast("Mapping[object, object]", value).items()
        return "+{" + ",".join(f"{perl_literal(key)},{perl_literal(item)}" for key, item in pairs) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(perl_literal, cast("Sequence[object]", value))) + "]"
    if isinstance(value, bool):
        return "1" if value else '""'
    return "undef" if value is None else repr(value)


def _escaped(found: re.Match[str]) -> str:
    number = ord(found[0])
    return f"\\x{number:02x}" if number < 128 else f"\\N{{U+{number:x}}}"
