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

SIGNATURE_CHARACTERS_PER_TOKEN = 5
"""A signature is the reasoning itself, encrypted. The model reads the reasoning, not the base64."""
ROLES = {"human": "user", "ai": "assistant", "tool": "tool result"}
_REASONING_BLOCKS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")

ToolSchema = Mapping[str, Any]
"""A tool's `name`, `description` and `input_schema`."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[AnyMessage, ...]
    tools: tuple[ToolSchema, ...] = ()
    may_call_tools: bool = True
    """When false the tools are still declared, so that earlier calls stay valid."""

    @cached_property
    def tokens(self) -> int:
        declared = sum(part_tokens(json.dumps(tool)) for tool in self.tools)
        return part_tokens(self.system) + declared + sum(map(message_tokens, self.messages))

    def __str__(self) -> str:
        sections = [("system", self.system), *(("tool", json.dumps(tool)) for tool in self.tools)]
        sections += [(ROLES.get(message.type, message.type), "\n".join(_parts(message))) for message in self.messages]
        return "\n".join(f"--- {title} ---\n{text}" for title, text in sections)

    def to_messages(self) -> list[BaseMessage]:
        return [SystemMessage(self.system), *self.messages] if self.system else list(self.messages)


def part_tokens(text: str) -> int:
    return count_tokens(text) + FRAMING_TOKENS


def message_tokens(message: BaseMessage) -> int:
    return sum(map(part_tokens, _parts(message))) + reasoning_tokens(message)


def reasoning_tokens(message: BaseMessage) -> int:
    """Of each block, the text that it shows or, if that is more, what its signature stands for."""
    total = 0
    for block in message.content if isinstance(message.content, list) else ():
        if isinstance(block, dict) and block.get("type") in _REASONING_BLOCKS:
            shown = str(block.get("thinking") or block.get("reasoning") or block.get("summary") or "")
            hidden = len(json.dumps(block, default=str, ensure_ascii=False)) - len(shown)
            total += max(count_tokens(shown), hidden // SIGNATURE_CHARACTERS_PER_TOKEN) + FRAMING_TOKENS
    return total


def without_reasoning(message: AnyMessage) -> AnyMessage:
    if isinstance(message, AIMessage) and (message.invalid_tool_calls or reasoning_tokens(message)):
        return AIMessage(message.text, tool_calls=message.tool_calls)
    return message


def _parts(message: BaseMessage) -> Iterator[str]:
    if isinstance(message, ToolMessage):
        yield message.tool_call_id
    if isinstance(message.content, list):
        for block in message.content:
            if isinstance(block, dict) and block.get("type") not in (
                "text",
                "tool_use",
                "tool_call",
                *_REASONING_BLOCKS,
            ):
                yield json.dumps(block, default=str)
    yield message.text
    if isinstance(message, AIMessage):
        for call in message.tool_calls:
            yield json.dumps({"id": call["id"], "name": call["name"], "input": call["args"]})
