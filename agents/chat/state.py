"""The chat graph's input, working state and output. Of these, a thread keeps only `messages`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import AnyMessage
from langgraph.channels import UntrackedValue
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from ...kb.records import FileRecord
from ..citations import CheckedText, Citation
from ..model import Reply, Usage
from .conversation import Conversation
from .events import Evidence
from .history import Sighting


class ChatInput(TypedDict, total=False):
    """A `question`, or `messages` that end with one. `file` is a file or folder that it is about."""

    question: Annotated[str, UntrackedValue]
    file: Annotated[str | None, UntrackedValue]
    messages: Annotated[list[AnyMessage], add_messages]


class ChatOutput(TypedDict, total=False):
    answer: Annotated[str, UntrackedValue]
    citations: Annotated[tuple[Citation, ...], UntrackedValue]
    supported: Annotated[bool, UntrackedValue]
    model: Annotated[str | None, UntrackedValue]
    usage: Annotated[Usage, UntrackedValue]
    problem: Annotated[str, UntrackedValue]
    messages: Annotated[list[AnyMessage], add_messages]


@dataclass(frozen=True)
class Inquiry:
    """The work on one question."""

    conversation: Conversation
    files: Mapping[str, FileRecord]
    """As they were when the question was asked. One that changes before the answer cannot be cited."""
    seen: frozenset[Sighting]
    usage: Usage = Usage()  # noqa: RUF009 (it is frozen)
    evidence: tuple[Evidence, ...] = ()
    steps: int = 0
    reply: Reply | None = None
    draft: CheckedText | None = None
    """The answer that was sent back for repair."""


class ChatState(ChatInput, ChatOutput, total=False):
    inquiry: Annotated[Inquiry, UntrackedValue]
