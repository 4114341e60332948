"""Runs the cases on the original and on the port, each in a sandbox of its own, and judges the port."""

import json
import re
import shutil
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ....kb import Snapshot
from ..process import NOT_COPIED, run_program, sandbox, scratch, write_files
from ..targets.python import interpreter
from .harness.cases import Case, Observation
from .harness.compare import differences
from .harness.run import BUILD_SECONDS
from .results import Baseline, ProgramCase, ProgramResults
from .suite import ProgramSuite

Code = Snapshot | Mapping[str, bytes] | Path
"""A side's files, or the folder that has them."""
SPARE_SECONDS = 60
ORIGINAL_RUNS = 2
"""A case says nothing if the original disagrees with itself."""


def run_original(suite: ProgramSuite, original: Code) -> Baseline:
    runs = [_observe(suite, "original", original) for _ in range(ORIGINAL_RUNS)]
    observations = tuple(map(_as_evidence, suite.suite.cases, runs[0], runs[-1]))
    if not any(map(_shows_something, observations)):
        silent = Observation(broken="the original showed nothing in any case, as an empty program would")
        observations = tuple(each if each.broken else silent for each in observations)
    return Baseline(suite, observations)


def compare_port(baseline: Baseline, port: Path, instead: Mapping[str, bytes] | None = None) -> ProgramResults:
    """With the files of `instead` in place of those in the port's folder."""
    suite, pairs = baseline.suite, list(zip(baseline.suite.suite.cases, baseline.observations, strict=True))
    valid = replace(suite, suite=replace(suite.suite, cases=[case for case, seen in pairs if not seen.broken]))
    actual = iter(_observe(valid, "port", port, instead))
    cases = (
        ProgramCase(case.name, "discarded", _printable(seen.broken))
        if seen.broken
        else _judged(case, seen, next(actual))
        for case, seen in pairs
    )
    return ProgramResults.of(tuple(cases), suite, sandbox().description)


@contextmanager
def staged(suite: ProgramSuite, code: Code, instead: Mapping[str, bytes] | None = None) -> Generator[Path]:
    """A scratch folder that is ready for the harness."""
    with scratch({}) as folder:
        suite.write(folder)
        if isinstance(code, Path):
            ignored = shutil.ignore_patterns(*NOT_COPIED)
            shutil.copytree(code, folder / "code", ignore=ignored, ignore_dangling_symlinks=True)
            for installed in (code / name for name in ("node_modules", ".venv", "venv")):
                if installed.is_dir():
                    (folder / "code" / installed.name).symlink_to(installed.resolve(), target_is_directory=True)
        else:
            write_files(_files_of(code) if isinstance(code, Snapshot) else code, folder / "code")
        write_files(instead or {}, folder / "code")
        yield folder


def _files_of(snapshot: Snapshot) -> dict[str, bytes]:
    """Libraries, images and databases are not in the knowledge base, so they are read from the project's folder."""
    files = {path: snapshot.data(path) for path in snapshot.files}
    if snapshot.root and not snapshot.rev:
        binary = (each.path for each in snapshot.skipped if each.reason.startswith("binary"))
        files |= {path: (snapshot.root / path).read_bytes() for path in binary if (snapshot.root / path).is_file()}
    return files


def harness(*arguments: str) -> list[str]:
    return [*interpreter(), "-m", "harness", *arguments]


def _observe(
    suite: ProgramSuite, side: str, code: Code, instead: Mapping[str, bytes] | None = None
) -> list[Observation]:
    if not (cases := suite.suite.cases):
        return []
    suite.require(side)
    steps = sum(1 + len(case.requests) for case in cases)
    with staged(suite, code, instead) as folder:
        seconds = BUILD_SECONDS + SPARE_SECONDS * len(cases) + steps * suite.suite.rules.seconds
        finished = run_program(harness("observe", side), folder, seconds)
        results = folder / "results.jsonl"
        lines = results.read_bytes().split(b"\n")[:-1] if results.is_file() else []
    ended = Observation(broken=f"the run ended early ({finished.summary}) {finished.output[-300:]}".strip())
    return [Observation(**json.loads(line)) for line in lines] + [ended] * (len(cases) - len(lines))


def _shows_something(seen: Observation) -> bool:
    """An empty file is something, and an empty stream is not."""
    return any(text or part not in ("stdout", "stderr") for part, text in seen.parts.items() if part != "status")


def _as_evidence(case: Case, first: Observation, second: Observation) -> Observation:
    if first.broken or second.broken:
        return Observation(broken=f"the original did not run: {first.broken or second.broken}")
    if case.requests and len(first.crashes) == len(case.requests):
        return Observation(broken=f"the original answered no request: {next(iter(first.crashes.values()))}")
    answers = [text for part, text in first.parts.items() if part.startswith("request ") and part not in first.crashes]
    if answers and all(text.startswith("Status: 404") for text in answers):
        return Observation(broken="the original answered every request with 404, so it is probably not set up")
    if first.parts.get("status") != "0" and not _shows_something(first):
        return Observation(broken="the original showed nothing but a failure, which any broken port would share")
    for part, how in differences(first, second, ("one run", "the next")).items():
        return Observation(broken=f"the original differs from run to run, so a mask is needed; {part}: {how}")
    return first


def _judged(case: Case, expected: Observation, actual: Observation) -> ProgramCase:
    found = differences(expected, actual, ("the original", "the port"))
    requests = len(case.requests) - len(expected.crashes)
    return ProgramCase(
        case.name,
        "differs" if found else "matched",
        differences={_printable(part): _printable(how) for part, how in found.items()},
        requests=requests,
        matched_requests=0 if actual.broken else requests - sum(part.startswith("request ") for part in found),
        discarded_requests={part: _printable(log) for part, log in expected.crashes.items()},
    )


def _printable(text: str) -> str:
    """Programs print any bytes, and neither JSON nor a terminal takes them all."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
