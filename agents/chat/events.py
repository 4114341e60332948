"""What the chat graph reports on LangGraph's `custom` stream. The last event is the `Answer`.

Each has its `kind` as a field, because a server sends an event as the JSON of its fields.
"""

from dataclasses import dataclass, field

from ...kb.records import Span
from ..citations import Citation
from ..model.usage import Usage


@dataclass(frozen=True, slots=True)
class ToolUse:
    kind: str = field(default="tool", init=False)
    name: str
    arguments: dict[str, object]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the first search or a tool call found."""

    kind: str = field(default="evidence", init=False)
    tool: str
    text: str
    tokens: int
    sources: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Token:
    """More of a draft, whose citations are not checked yet."""

    kind: str = field(default="token", init=False)
    text: str


@dataclass(frozen=True, slots=True)
class Discard:
    """The draft so far is not the answer."""

    kind: str = field(default="discard", init=False)
    reason: str


@dataclass(frozen=True, slots=True)
class Spent:
    """The tokens that this question has used so far."""

    kind: str = field(default="usage", init=False)
    usage: Usage


@dataclass(frozen=True, slots=True)
class Answer:
    kind: str = field(default="answer", init=False)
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
