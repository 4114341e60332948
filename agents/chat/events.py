"""What the chat graph reports on LangGraph's `custom` stream. The last event is the `Answer`."""

from dataclasses import dataclass
from typing import ClassVar

from ...kb.records import Span
from ..citations import Citation
from ..model.usage import Usage


@dataclass(frozen=True, slots=True)
class ToolUse:
    kind: ClassVar[str] = "tool"
    name: str
    arguments: dict[str, object]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the first search or a tool call found."""

    kind: ClassVar[str] = "evidence"
    tool: str
    text: str
    tokens: int
    sources: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Token:
    """More of a draft, whose citations are not checked yet."""

    kind: ClassVar[str] = "token"
    text: str


@dataclass(frozen=True, slots=True)
class Discard:
    """The draft so far is not the answer."""

    kind: ClassVar[str] = "discard"
    reason: str


@dataclass(frozen=True, slots=True)
class Spent:
    """The tokens that this question has used so far."""

    kind: ClassVar[str] = "usage"
    usage: Usage


@dataclass(frozen=True, slots=True)
class Answer:
    kind: ClassVar[str] = "answer"
    answer: str
    citations: tuple[Citation, ...]
    supported: bool
    """At least one citation is verified."""
    model: str | None
    usage: Usage
    problem: str = ""
    """Why the answer is less than whole, such as a reply that was cut off."""


REPAIRING = Discard("repairing citations")

Event = ToolUse | Evidence | Token | Discard | Spent | Answer
