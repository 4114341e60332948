"""What a reply says of itself, in any provider's words: why it ended, what it used, and how much was read."""

from typing import Any

from langchain_core.messages import AIMessage

from ....tools.tokens import count_tokens
from ..request import Request, message_tokens, reasoning_tokens, without_reasoning
from ..usage import Usage

_REASON_KEYS = ("normalized_finish_reason", "stop_reason", "finish_reason", "done_reason", "stopReason", "status")
_CUT_OFF = {"length", "max_tokens", "model_context_window_exceeded", "pause_turn", "incomplete"}
_REFUSED = {"refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety", "blocked"}
_SMALLEST_WINDOW = 1_900
"""A count below this is no model's window, so it is taken for a server that counts oddly."""


def has_ended(message: AIMessage) -> bool:
    return bool(_reasons(message) - {"failed", "error", "in_progress"})


def is_cut_off(message: AIMessage) -> bool:
    return not _CUT_OFF.isdisjoint(_reasons(message))


def is_refusal(message: AIMessage) -> bool:
    return not _REFUSED.isdisjoint(_reasons(message))


def usage_of(request: Request, message: AIMessage) -> Usage:
    counts: Any = message.usage_metadata or {}
    read, details = counts.get("input_tokens", 0), counts.get("input_token_details", {})
    stored = sum(details.get(key) or 0 for key in ("cache_creation", "ephemeral_5m_input_tokens"))
    written = counts.get("output_tokens") or _visible_tokens(message) + reasoning_tokens(message)
    return Usage(read or request.tokens, written, details.get("cache_read") or 0, 1, not read, stored)


def thinking_in(message: AIMessage) -> int:
    """The output tokens that went to reasoning. Some servers show neither it nor its count, only a larger total."""
    counts: Any = message.usage_metadata or {}
    unexplained = counts.get("output_tokens", 0) if not message.text and not message.tool_calls else 0
    return max(counts.get("output_token_details", {}).get("reasoning") or 0, reasoning_tokens(message), unexplained)


def was_cut_short(request: Request, usage: Usage) -> bool:
    """Whether the server read less of the prompt than was sent, as far as its count can show.

    Tokenizers differ most on text that is not ASCII, and some servers drop tool schemas, so neither is counted.
    """
    read = usage.input_tokens
    if usage.estimated or not _SMALLEST_WINDOW <= read < request.tokens:
        return False
    text = "\n".join([request.system, *(each.text for each in request.messages)])
    least = count_tokens(text.encode("ascii", "ignore").decode())
    fills_a_window = -read % 2_048 <= 1
    return read < (least if fills_a_window else 0.75 * least)


def _visible_tokens(message: AIMessage) -> int:
    return message_tokens(without_reasoning(message)) if message.tool_calls else count_tokens(message.text)


def _reasons(message: AIMessage) -> set[str]:
    metadata = message.response_metadata
    feedback: Any = metadata.get("prompt_feedback") or {}  # Gemini, when it refuses the prompt itself
    blocked = ["blocked"] if feedback.get("block_reason") else []
    return {str(reason).lower() for reason in (*map(metadata.get, _REASON_KEYS), *blocked) if reason}
