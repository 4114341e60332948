"""What a comparison from outside found, and how it is told."""

from dataclasses import dataclass, field
from typing import Literal, Self, get_args

from ....kb.text import counted
from .harness.cases import Observation
from .suite import ProgramSuite

Status = Literal["matched", "differs", "discarded"]
SHOWN_DIFFERENCES = 5


@dataclass(frozen=True)
class Baseline:
    """What the original did in each case. A case that is no evidence is `broken`."""

    suite: ProgramSuite
    observations: tuple[Observation, ...]


@dataclass(frozen=True)
class ProgramCase:
    name: str
    status: Status
    reason: str = ""
    """Why it was discarded."""
    differences: dict[str, str] = field(default_factory=dict[str, str])
    """By part, such as "stdout" or "request 3 (GET /)"."""
    requests: int = 0
    """How many were compared."""
    matched_requests: int = 0
    discarded_requests: dict[str, str] = field(default_factory=dict[str, str])
    held_back: bool = False
    """From the repairs of a conversion."""

    @property
    def details(self) -> list[str]:
        found = [f"{part}: {how}" for part, how in self.differences.items()]
        if len(found) > SHOWN_DIFFERENCES:
            found[SHOWN_DIFFERENCES:] = [f"and {counted(len(found) - SHOWN_DIFFERENCES, 'more difference')}"]
        found += [
            f"{part} was discarded, as the original crashed: {log}" for part, log in self.discarded_requests.items()
        ]
        return [self.reason] if self.reason else found

    @property
    def detail(self) -> str:
        return "; ".join(self.details)


@dataclass(frozen=True)
class ProgramResults:
    ok: bool
    """No case differs, and at least one was valid."""
    counts: dict[str, int]
    requests: dict[str, int]
    cases: tuple[ProgramCase, ...]
    left_out: dict[str, list[str]]
    """What the cases file asks not to compare."""
    isolation: str

    @classmethod
    def of(cls, cases: tuple[ProgramCase, ...], suite: ProgramSuite, isolation: str) -> Self:
        counts = {status: sum(case.status == status for case in cases) for status in get_args(Status)}
        matched = sum(case.matched_requests for case in cases)
        differs, discarded = sum(c.requests for c in cases) - matched, sum(len(c.discarded_requests) for c in cases)
        requests = {"matched": matched, "differs": differs, "discarded": discarded}
        rules = suite.suite.rules
        lists = {"masks": suite.masks, "masked columns": rules.masked_columns, "ignored files": rules.ignore}
        left_out = {name: list(each) for name, each in {**lists, "skipped": rules.skip}.items() if each}
        return cls(bool(counts["matched"]) and not counts["differs"], counts, requests, cases, left_out, isolation)

    @property
    def matched(self) -> tuple[ProgramCase, ...]:
        return self._with("matched")

    @property
    def differing(self) -> tuple[ProgramCase, ...]:
        return self._with("differs")

    @property
    def discarded(self) -> tuple[ProgramCase, ...]:
        return self._with("discarded")

    @property
    def summary(self) -> str:
        told = "{matched:,} matched, {differs:,} differed and {discarded:,} were discarded".format_map
        text = f"From outside, of {counted(len(self.cases), 'case')}, {told(self.counts)}."
        if total := sum(self.requests.values()):
            text += f" Of {counted(total, 'request')}, {told(self.requests)}."
        if held := [case for case in self.cases if case.held_back and case.status != "discarded"]:
            matched = sum(case.status == "matched" for case in held)
            text += f" Of {counted(len(held), 'case')} held back from repair, {matched:,} matched."
        return text

    def lines(self) -> list[str]:
        """Cases with one cause, such as a failed build, are told once."""
        alike: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        for case in self.cases:
            if case.details:
                alike.setdefault((case.status, tuple(case.details)), []).append(case.name)
        lines = [self.summary]
        for (status, details), names in alike.items():
            lines.append(f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {status}")
            lines += [f"  {line}" for detail in details for line in detail.splitlines()]
        if self.left_out:
            told = "; ".join(f"{name}: {', '.join(each)}" for name, each in self.left_out.items())
            lines.append(f"Not compared, as the cases file asks: {told}")
        return lines

    def _with(self, status: Status) -> tuple[ProgramCase, ...]:
        return tuple(case for case in self.cases if case.status == status)
