"""Tests the Python against the Perl. Mismatches drive repair, except in the cases that are held back from it."""

from dataclasses import dataclass

from ..plan.plan import FilePlan
from ..workspace import Workspace
from .cases import Case, propose_cases, public_subs
from .observations import Observed, in_perl

HOLD_BACK_EVERY = 3

Place = tuple[str, int]
"""A source file and a unit's number in it."""


@dataclass(frozen=True)
class Trial:
    case: Case
    expected: Observed
    held_back: bool
    difference: str = ""
    ran: frozenset[Place] = frozenset()
    """The units that ran up to the first difference. A file that was only loaded is there as unit 0."""
    matched_at_first: bool | None = None


@dataclass(frozen=True)
class Suite:
    trials: tuple[Trial, ...]
    discarded: tuple[str, ...]
    """Why each of the other proposed cases cannot judge anything."""
    uncovered: tuple[str, ...]


def is_comparable(work: Workspace, file: FilePlan) -> bool:
    """A test script is not: its output is that of Perl's own test library."""
    has_cases = bool(public_subs(file)) or (file.is_program and not file.source.endswith(".t"))
    return work.plan.target.name == "python" and file.source_language.can_be_called and has_cases


def build_suite(work: Workspace, file: FilePlan) -> Suite:
    """Subs that the first cases miss are asked for once more."""
    trials: dict[str, Trial] = {}
    discarded: list[str] = []
    missed = public_subs(file)
    for round_ in range(2):
        key = f"{file.source} {work.snapshot.files[file.source].sha256} {round_}"
        cases = work.output.ledger.get("cases", key, list[Case])
        if cases is None:
            cases = propose_cases(work, file, missed, round_)
            if cases is None:
                break
            if cases or trials:
                work.output.ledger.put("cases", key, cases)
        for case, expected in zip(cases, in_perl(work, cases), strict=True):
            if expected.broken:
                discarded.append(expected.broken.strip())
            elif all(s.void and e.error is None and not e.output for s, e in zip(case, expected.steps, strict=False)):
                discarded.append("it has no result, error or output to compare")
            else:
                held_back = len(trials) % HOLD_BACK_EVERY == HOLD_BACK_EVERY - 1
                trials.setdefault(repr(case), Trial(case[: len(expected.steps)], expected, held_back))
        called = {step.name for trial in trials.values() for step in trial.case}
        missed = [each for each in missed if each.name.rpartition("::")[2] not in called]
        if not missed or any(reason.startswith("the original does not load") for reason in discarded):
            break
    return Suite(tuple(trials.values()), tuple(discarded), tuple(each.name for each in missed))
