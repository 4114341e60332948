"""What a conversion reports. Each kind of evidence stands apart, and None means that it was not checked."""

from dataclasses import dataclass, field
from typing import Literal

from ...model import Usage
from ..behaviour.results import Report
from ..outside.results import ProgramResults
from ..plan.estimate import Estimate

Status = Literal["planned", "converted", "omitted", "outdated", "failed"]
"""`outdated` code is an earlier run's, left in place although its source, its rules or what it calls has changed."""


@dataclass(frozen=True)
class Tally:
    matched: int = 0
    cases: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.matched + other.matched, self.cases + other.cases)

    def __str__(self) -> str:
        return f"{self.matched} of {self.cases}"


@dataclass(frozen=True)
class Behaviour:
    open_to_repair: Tally
    held_back: Tally
    before_repair: Tally
    error_cases: int
    sequence_cases: int
    """Those with two or more calls on one object."""
    discarded: int
    """In the whole comparison."""
    uncovered: tuple[str, ...]
    mismatches: tuple[str, ...]
    functions: dict[str, int] = field(default_factory=dict[str, int])
    """How many of its functions have each status."""

    def __str__(self) -> str:
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(self.functions.items()))
        return f"{self.open_to_repair + self.held_back} cases agree ({self.held_back} held back); {statuses}"


@dataclass(frozen=True)
class UnitResult:
    name: str
    start_line: int
    end_line: int
    status: Status
    kind: str
    targets: tuple[str, ...] = ()
    reason: str = ""
    evidence: tuple[str, ...] = ()
    attempts: int = 0
    behaviour: str | None = None
    """The worst status of its functions in the comparison."""


@dataclass(frozen=True)
class FileResult:
    source: str
    target: str
    status: Status
    units: tuple[UnitResult, ...]
    cycle: tuple[str, ...] = ()
    """The other files of its import cycle; of a very large one, those that it uses itself."""
    batches: tuple[int, ...] = ()
    parses: bool | None = None
    compiles: bool | None = None
    behaviour: Behaviour | None = None
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class OtherFile:
    """One that this run does not send to the model as code."""

    source: str
    action: str
    reason: str
    target: str = ""


@dataclass(frozen=True)
class ResourceResult:
    """A template, or a table of data."""

    source: str
    target: str
    status: Status
    detail: str
    """What was checked, or what is wrong."""


@dataclass(frozen=True)
class ExternalModule:
    module: str
    counterpart: str | None
    used_by: tuple[str, ...]
    installed: str = ""
    """Its file on this machine, if it has no counterpart. Copied into the project, it would be converted too."""


@dataclass(frozen=True)
class CommandResult:
    passed: bool
    summary: str
    output: str


@dataclass(frozen=True)
class Conversion:
    to: str
    files: tuple[FileResult, ...]
    estimate: Estimate
    external: tuple[ExternalModule, ...]
    skipped: dict[str, str]
    others: tuple[OtherFile, ...] = ()
    """With `files`, every indexed file once."""
    unindexed: tuple[OtherFile, ...] = ()
    """Files that the knowledge base does not hold, such as images."""
    usage: Usage = field(default_factory=Usage)
    ok: bool = True
    stopped: str = ""
    """Why the run ended before its work did."""
    test_command: CommandResult | None = None
    comparison: Report | None = None
    """As `codeken compare` gives it."""
    resources: tuple[ResourceResult, ...] = ()
    programs: ProgramResults | None = None
    """Of the cases that ran the whole program."""
    start_command: str = ""
    """For a web application."""
    report: str | None = None
    blueprint: str | None = None
    handover: str | None = None
