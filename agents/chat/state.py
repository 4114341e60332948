"""The chat graph's input, working state and output. Once a question is answered, a thread keeps only `messages`."""

from dataclasses import dataclass, field
from typing import Annotated

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.channels import EphemeralValue, UntrackedValue
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from ..citations import CheckedText, Citation
from ..model import Usage
from ..runs import Data
from .conversation import Conversation
from .events import Evidence
from .history import SeenLines


class ChatInput(TypedDict, total=False):
    """A `question`, or `messages` that end with one. `file` is a file or folder that it is about."""

    question: Annotated[str, EphemeralValue]
    file: Annotated[str | None, EphemeralValue]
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
class Work:
    """The work so far on one question."""

    conversation: Conversation
    is_in_messages: bool
    """The question came as the last of `messages`, so it need not be added to them."""
    seen: tuple[SeenLines, ...]
    steps_left: int
    versions: dict[str, str] = field(default_factory=dict[str, str])
    """The SHA-256 of each file when it was first read. One that changes before the answer cannot be cited."""
    usage: Usage = field(default_factory=Usage)
    evidence: tuple[Evidence, ...] = ()
    reply: AIMessage | None = None
    text: str = ""
    cut_off: bool = False
    draft: CheckedText | None = None
    """The answer that was sent back for repair."""


class ChatState(ChatInput, ChatOutput, total=False):
    work: Annotated[Data, EphemeralValue]
    """A `Work`. Each node hands it on, so it is gone after the last."""
