"""What a comparison from outside found, and how it is told."""

import html
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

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
    differences: Mapping[str, str] = field(default_factory=dict[str, str])
    """By part, such as "stdout" or "request 3 (GET /)"."""
    requests: int = 0
    """How many were compared."""
    matched_requests: int = 0
    discarded_requests: Mapping[str, str] = field(default_factory=dict[str, str])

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
    cases: tuple[ProgramCase, ...]
    isolation: str
    port: Path
    baseline: Baseline = field(repr=False)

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
    def ok(self) -> bool:
        return bool(self.matched) and not self.differing

    @property
    def requests(self) -> dict[str, int]:
        matched = sum(case.matched_requests for case in self.cases)
        return {
            "matched": matched,
            "differing": sum(case.requests for case in self.cases) - matched,
            "discarded": sum(len(case.discarded_requests) for case in self.cases),
        }

    @property
    def left_out(self) -> dict[str, list[str]]:
        suite = self.baseline.suite
        rules = suite.suite.rules
        lists = {"masks": suite.masks, "masked columns": rules.masked_columns, "ignored files": rules.ignore}
        return {name: list(each) for name, each in {**lists, "skipped": rules.skip}.items() if each}

    @property
    def summary(self) -> str:
        told = "{:,} matched, {:,} differing, {:,} discarded".format
        cases = f"Cases from outside: {told(len(self.matched), len(self.differing), len(self.discarded))}."
        return f"{cases} Their requests: {told(*self.requests.values())}." if any(self.requests.values()) else cases

    def as_json(self) -> dict[str, Any]:
        counts = {"matched": len(self.matched), "differing": len(self.differing), "discarded": len(self.discarded)}
        told = {"requests": self.requests, "left_out": self.left_out, "isolation": self.isolation}
        return {"ok": self.ok, **counts, **told, "cases": [asdict(case) for case in self.cases]}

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

    def markdown(self) -> str:
        summary, *rest = self.lines()
        text = "\n".join(rest)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        details = f"\n\n{fence}text\n{text}\n{fence}" * bool(text)
        return f"## From outside\n\n{summary} {html.escape(self.isolation, quote=False)}{details}\n"

    def _with(self, status: Status) -> tuple[ProgramCase, ...]:
        return tuple(case for case in self.cases if case.status == status)
