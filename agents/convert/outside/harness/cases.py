"""The cases, and what is noted of a run, in the form that the harness reads and writes as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Side:
    """The shell commands of the original, or of the port."""

    build: str = ""
    run: str = ""
    cgi: str | Mapping[str, str] = ""
    """One command for every address, or a command for each script name."""
    static: str = ""
    """The folder whose files are served beside the CGI programs."""
    serve: str = ""
    listens_on: int = 0
    """For a server that does not read $PORT."""
    environment: Mapping[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class Case:
    """One run of a program or, with requests, one visitor's session."""

    name: str
    arguments: Sequence[str] = ()
    input: str = ""
    commands: Mapping[str, str] = field(default_factory=dict[str, str])
    """By side, in place of its `run`."""
    requests: Sequence[Request] = ()
    environment: Mapping[str, str] = field(default_factory=dict[str, str])
    fixtures: Sequence[str] = ()
    """Folders beside the suite's file, laid over the side's code in this order."""


@dataclass(frozen=True)
class Rules:
    masks: Sequence[str] = ()
    masked_columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    skip: Sequence[str] = ()
    headers: Sequence[str] = ()
    carry: Sequence[str] = ()
    seconds: float = 30


@dataclass(frozen=True)
class Suite:
    sides: Mapping[str, Side]
    cases: Sequence[Case]
    rules: Rules

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        cases = [Case(**case | {"requests": [Request(**each) for each in case["requests"]]}) for case in data["cases"]]
        return cls({name: Side(**side) for name, side in data["sides"].items()}, cases, Rules(**data["rules"]))


@dataclass(frozen=True)
class Observation:
    parts: Mapping[str, str] = field(default_factory=dict[str, str])
    """What is compared, masked and by name: "stdout", "file out.txt", "request 2 (GET /)"."""
    crashes: Mapping[str, str] = field(default_factory=dict[str, str])
    """The parts that come of a crash, each with what the program logged."""
    broken: str = ""
    """Why the case did not run at all."""


class CannotRun(Exception):
    pass


def as_text(data: bytes) -> str:
    """Reversibly, so that any two outputs that differ by a byte still differ."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
