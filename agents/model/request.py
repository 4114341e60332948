"""Everything that one call sends to the model, and its size."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, SystemMessage, ToolMessage

from ...tools.tokens import count_tokens

FRAMING_TOKENS = 16
"""Allowed for the role, type and separators around each part of a request."""

ToolSchema = Mapping[str, Any]
"""A tool's `name`, `description` and `input_schema`."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[AnyMessage, ...]
    tools: tuple[ToolSchema, ...] = ()
    may_call_tools: bool = True
    """When false the tools are still declared, so that earlier calls stay valid and the cached prefix is kept."""

    @cached_property
    def tokens(self) -> int:
        declared = sum(part_tokens(json.dumps(tool)) for tool in self.tools)
        return part_tokens(self.system) + declared + sum(map(message_tokens, self.messages))

    def __str__(self) -> str:
        sections = [("system", self.system), *(("tool", json.dumps(tool)) for tool in self.tools)]
        sections += [(_ROLES.get(message.type, message.type), "\n".join(_parts(message))) for message in self.messages]
        return "\n".join(f"--- {title} ---\n{text}" for title, text in sections)

    def to_messages(self, *, cached: bool) -> list[BaseMessage]:
        """With `cached`, Anthropic's cache marks follow the system text and a conversation that may go on."""
        messages: list[BaseMessage] = (
            [SystemMessage(self.system), *self.messages] if self.system else list(self.messages)
        )
        if cached and self.system:
            messages[0] = _with_cache_mark(messages[0])
        if cached and self.tools:
            messages[-1] = _with_cache_mark(messages[-1])
        return messages


def part_tokens(text: str) -> int:
    return count_tokens(text) + FRAMING_TOKENS


def message_tokens(message: BaseMessage) -> int:
    return sum(map(part_tokens, _parts(message)))


def without_reasoning(message: AnyMessage) -> AnyMessage:
    if isinstance(message, AIMessage):
        return AIMessage(message.text, tool_calls=message.tool_calls)
    return message


_ROLES = {"human": "user", "ai": "assistant", "tool": "tool result"}


def _parts(message: BaseMessage) -> Iterator[str]:
    if isinstance(message, ToolMessage):
        yield message.tool_call_id
    if isinstance(message.content, list):
        for block in message.content:
            if isinstance(block, dict) and block.get("type") not in ("text", "tool_use", "tool_call"):
                yield json.dumps(block, default=str)
    yield message.text
    if isinstance(message, AIMessage):
        for call in message.tool_calls:
            yield json.dumps({"id": call["id"], "name": call["name"], "input": call["args"]})


def _with_cache_mark(message: BaseMessage) -> BaseMessage:
    block = {"type": "text", "text": str(message.text), "cache_control": {"type": "ephemeral"}}
    return message.model_copy(update={"content": [block]})
