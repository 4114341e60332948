"""What a comparison found. `codeken compare --json` prints a Report."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from ....kb.text import counted
from ..outside.results import ProgramResults
from .original.recording import Recording
from .suite import Dropped

Status = Literal["matched", "partly", "differs", "unexercised", "missing"]
STATUSES: tuple[Status, ...] = ("matched", "partly", "differs", "unexercised", "missing")
Outcome = Literal["matches", "differs", "absent", "unsteady", "not run"]
"""Of a case. `absent`: it calls something that the port lacks. `unsteady`: the original was found to vary."""


@dataclass(frozen=True)
class Verdict:
    """How one trial went in the port."""

    id: str
    held_back: bool
    outcome: Outcome
    step: int = 0
    """How many steps agreed."""
    difference: str = ""
    found: tuple[str, ...] = ()
    """What took each of those steps in the port."""
    bypassed: frozenset[str] = frozenset()
    """The subs that the original ran, and whose counterparts the port did not."""


@dataclass(frozen=True)
class Mismatch:
    id: str
    """Of the case before it was shrunk. It is what a cases file drops."""
    function: str
    case: str
    difference: str
    held_back: bool

    def __str__(self) -> str:
        return f"{self.case}\n  {self.difference}"


@dataclass(frozen=True)
class FunctionResult:
    source: str
    target: str | None
    status: Status
    cases: int
    """Those that ran it."""
    failed: int
    path: str
    start_line: int
    end_line: int
    never_ran: tuple[int, ...] = ()
    """Lines with a statement that never ran, or with a branch or condition that went only one way."""
    note: str = ""


@dataclass(frozen=True)
class Share:
    covered: int = 0
    total: int = 0

    def __str__(self) -> str:
        return f"{self.covered:,} of {self.total:,}"


@dataclass(frozen=True)
class Coverage:
    """Of the original, by the cases that agree or differ."""

    measured: bool
    subs: Share
    lines: Share
    branches: Share
    """Each way that a branch or a condition can go."""
    never_ran: dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Cases:
    valid: int
    matched: int
    differing: int
    discarded: int
    not_judged: int
    """They call something that the port lacks, or came after too many had run out of time."""
    by_origin: dict[str, int]
    held_back: Share
    """How many of those that were held back from repair matched."""
    discarded_because: dict[str, int]
    dropped: tuple[Dropped, ...]


@dataclass(frozen=True)
class Report:
    ok: bool
    counts: dict[Status, int]
    functions: tuple[FunctionResult, ...]
    coverage: Coverage
    cases: Cases
    mismatches: tuple[Mismatch, ...]
    recording: Recording | None
    choices: tuple[str, ...]
    """How counterparts were found and called, where that was not plain."""
    left_out: dict[str, str]
    """Files and functions that were not judged, each with the reason."""
    problems: tuple[str, ...]
    sandboxed: bool
    isolation: str
    outside: ProgramResults | None = None
    """Of whole programs and sessions."""

    @classmethod
    def of_no_functions(cls, sandboxed: bool, isolation: str) -> Self:
        coverage, cases = Coverage(False, Share(), Share(), Share(), {}), Cases(0, 0, 0, 0, 0, {}, Share(), {}, ())
        return cls(False, dict.fromkeys(STATUSES, 0), (), coverage, cases, (), None, (), {}, (), sandboxed, isolation)

    def with_outside(self, outside: ProgramResults) -> Self:
        return replace(self, ok=outside.ok and (self.ok or not self.functions), outside=outside)

    def headline(self) -> str:
        counts = ", ".join(f"{self.counts[status]:,} {status}" for status in STATUSES)
        cases = f"{self.cases.matched:,} of {self.cases.valid:,} cases agree"
        return f"{counted(len(self.functions), 'function')}: {counts}. {cases}; {self.cases.discarded:,} discarded."


def line_ranges(lines: tuple[int, ...]) -> str:
    """Such as `3, 7-9`."""
    starts, ends = ([n for n in lines if n + side not in lines] for side in (-1, 1))
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))
