"""The conversion agent's input, state and output. They hold only where a run stands: the code is in the ledger."""

import operator
from typing import Annotated, Any

from typing_extensions import TypedDict

from ..runs import Data


def _merged(old: dict[str, Data], new: dict[str, Data]) -> dict[str, Data]:
    return old | new


class Request(TypedDict, total=False):
    """The fields of `Job`."""

    to: str
    output: str
    files: list[str]
    plan_only: bool
    blueprint_only: bool
    run_code: bool
    test_command: str
    record: str
    cases: str
    repairs: int
    jobs: int
    max_output_tokens: int
    max_total_tokens: int | None
    run_seconds: float
    model_cases: bool


class Outcome(TypedDict):
    result: dict[str, Any]
    """What `convert --json` prints."""


class State(Request, total=False):
    run: str
    job: Data
    cap: int
    """On a prompt, where there is no model to say."""
    line: int | None
    """Of the blueprint, while it is reviewed."""
    wave: int
    retries: Annotated[dict[str, Data], _merged]
    """Of the wave's files."""
    check: str
    """`compile`, `compare` or `outside`."""
    round: int
    patches: Annotated[list[Data], operator.add]
    rejections: dict[str, list[str]]
    """Why each patch for a file was not kept, during this check."""
    result: dict[str, Any]


class Task(State, total=False):
    sources: list[str]
    fault: Data
