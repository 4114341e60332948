"""Runs cases in the original Perl and in the converted Python, and says where the two differ."""

import json
import math
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import msgspec

from ....kb import InputError
from ..process import run_limited, scratch
from ..targets.python import DRIVER, interpreter
from ..workspace import Workspace
from .cases import Case, Step, perl_packages

CASE_SECONDS = 5
SHOWN_CHARACTERS = 300
LOCATION = re.compile(r" at \S+ line \d+(?:, <\w*> \w+ \d+)?\.?(?:\n.*)?\Z", re.S)
PERLS_OWN = re.compile(
    r"Can't (?:call method|locate|use|modify)|Not an? \w+ reference|Illegal (?:division|modulus)|Undefined subroutine"
    r"|Modification of|Can't take (?:log|sqrt)|Too (?:few|many) arguments|Negative (?:offset|length)|'.' outside of|$"
)
"""Errors that the interpreter raises, whose wording no port should copy."""
NOT_AN_ANSWER = ("NotImplementedError", "Overtime", "NameError", "ImportError", "ModuleNotFoundError", "MemoryError")


@dataclass(frozen=True)
class Seen:
    value: Any = None
    """From Perl, always the list that the call returned."""
    error: str | None = None
    error_type: str = ""
    output: str = ""
    ran: tuple[tuple[str, int], ...] = ()
    """The file and first line of each converted function that was entered; line 0 for a file that was loaded."""


@dataclass(frozen=True)
class Observed:
    steps: tuple[Seen, ...] = ()
    broken: str = ""


def perl() -> str:
    if found := shutil.which("perl"):
        return found
    raise InputError("--run-code needs perl on PATH to compare behaviour; install it, or leave --run-code out")


def in_perl(work: Workspace, cases: Sequence[Case]) -> list[Observed]:
    """Each case runs twice, with other hash orders, and is broken unless both runs agree."""
    packages, roots, modules = perl_packages(work), {"."}, dict[str, str]()
    for name, package in packages.items():
        tail = name.replace("::", "/") + ".pm"
        if f"/{package['source']}".endswith(f"/{tail}"):
            roots.add(package["source"].removesuffix(tail) or ".")
            modules[package["source"]] = tail

    def load(case: Case) -> list[str]:
        sources = [packages[step.on]["source"] for step in case if step.form in ("class", "function")]
        needed = [
            other for source in sources for other in (source, *sorted(work.plan.project[source].cycle - {source}))
        ]
        return [modules.get(source, source) for source in needed if source.endswith(".pm")]

    task = {"roots": sorted(roots), "cases": [{"steps": case, "load": load(case)} for case in cases]}
    command = [perl(), str(Path(__file__).with_name("driver.pl"))]
    with scratch({path: work.snapshot.data(path) for path in work.snapshot.files}) as folder:
        first, second = (_drive(work, command, folder, task, len(cases), PERL_HASH_SEED=seed) for seed in "12")
    unsteady = Observed(broken="the original's results differ from run to run")
    return [one if one == other else unsteady for one, other in zip(first, second, strict=True)]


def in_python(work: Workspace, cases: Sequence[Case], instead: Mapping[str, bytes]) -> list[Observed]:
    """With the files of `instead` in place of those in the output folder."""
    targets = {file.source: file.target for file in work.plan.files}
    task = {"packages": perl_packages(work), "targets": targets, "cases": [{"steps": case} for case in cases]}
    with scratch(instead, work.output.path) as folder:
        return _drive(work, [*interpreter(), str(DRIVER), "call"], folder, task, len(cases))


def _drive(
    work: Workspace, command: list[str], folder: Path, task: Mapping[str, object], count: int, **variables: str
) -> list[Observed]:
    """A case that takes the driver down with it is broken, and the driver starts again after it."""
    (folder / "cases.json").write_text(json.dumps(msgspec.to_builtins({**task, "seconds": CASE_SECONDS})))
    observed: list[Observed] = []
    results = folder / "results.jsonl"
    while len(observed) < count:
        results.write_bytes(b"")
        arguments = ["cases.json", str(results), str(len(observed))]
        finished = run_limited([*command, *arguments], folder, work.job.run_seconds, **variables)
        lines = results.read_bytes().split(b"\n")[:-1]
        observed += [msgspec.convert(json.loads(line), Observed) for line in lines]
        ended = Observed(broken=f"the process ended ({finished.summary}) {finished.output[-200:]}".strip())
        observed += [ended] * (count if finished.limit else 1)
    return observed[:count]


def first_difference(case: Case, expected: Observed, actual: Observed) -> tuple[int, str] | None:
    """The step at which the two part, and how."""
    for index, (step, wanted) in enumerate(zip(case, expected.steps, strict=False)):
        got = actual.steps[index] if index < len(actual.steps) else Seen(error=actual.broken, error_type="Overtime")
        if not _same_outcome(step, wanted, got):
            return index, f"Perl {_told(wanted, from_perl=True)}, but Python {_told(got, from_perl=False)}"
        if wanted.output != got.output and wanted.output.encode() != got.output.encode("latin-1"):
            return index, f"Perl printed {_short(wanted.output)}, but Python printed {_short(got.output)}"
    return None


def _same_outcome(step: Step, wanted: Seen, got: Seen) -> bool:
    if wanted.error is None or got.error is None:
        return wanted.error is None and got.error is None and (step.void or same_list(wanted.value, got.value))
    message = _message(wanted.error)
    is_same = bool(PERLS_OWN.match(message)) or same_value(message, got.error.rstrip("\n"))
    return is_same and (got.error_type not in NOT_AN_ANSWER or message == got.error)


def same_list(values: list[Any], result: Any) -> bool:
    """Perl returns a list, of which Python's one result may be all, the only value, or the lack of any."""
    if not values and (result is None or result is False):
        return True
    if len(values) == 1 and same_value(values[0], result):
        return True
    if _field(result, "hash") is not None and len(values) % 2 == 0 and all(isinstance(k, str) for k in values[::2]):
        return same_value({"hash": dict(zip(values[::2], values[1::2], strict=True))}, result)
    return same_value(values, result)


def same_value(wanted: Any, got: Any) -> bool:
    """Perl's scalars arrive as strings, since it has no other difference between 1 and "1"."""
    if isinstance(got, bool):
        return wanted == "1" if got else wanted in (None, "", "0")
    if isinstance(wanted, str):
        if isinstance(got, int) or _field(got, "float"):
            return wanted == str(got) or _same_number(wanted, got)
        return isinstance(got, str) and wanted in (got, got.encode(errors="replace").decode("latin-1"))
    if isinstance(wanted, list):
        ours, theirs = cast("list[Any]", wanted), cast("list[Any]", got)
        return isinstance(got, list) and len(ours) == len(theirs) and all(map(same_value, ours, theirs))
    if (fields := _field(wanted, "hash")) is not None:
        others = _field(got, "hash")
        return (
            others is not None
            and fields.keys() == others.keys()
            and all(same_value(fields[k], others[k]) for k in fields)
        )
    if kind := _field(wanted, "object"):
        return kind == _field(got, "object") and (wanted["text"] is None or same_value(wanted["text"], got["text"]))
    return got is not None if _field(wanted, "opaque") else wanted == got


def _same_number(wanted: str, got: Any) -> bool:
    if not re.fullmatch(r"-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]\d+)?|Inf)|NaN", wanted):
        return False
    if isinstance(got, int) and not re.search(r"[.e]", wanted):
        return False  # two integers, which would have been the same text
    number = float(str(got) if isinstance(got, int) else got["float"])
    return math.isclose(float(wanted), number, rel_tol=1e-13) or (wanted == "NaN" and math.isnan(number))


def _field(value: Any, name: str) -> Any:
    return cast("dict[str, Any]", value).get(name) if isinstance(value, dict) else None


def _message(error: str) -> str:
    return LOCATION.sub("", error).rstrip("\n")


def _told(seen: Seen, from_perl: bool) -> str:
    if from_perl and seen.error == "":
        return "failed"
    if seen.error is None:
        return (
            f"returned the list ({_short(seen.value)[1:].removesuffix(']')})"
            if from_perl
            else f"returned {_short(seen.value)}"
        )
    return (
        f"died with {_short(_message(seen.error))}" if from_perl else f"raised {seen.error_type}({_short(seen.error)})"
    )


def _short(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."
