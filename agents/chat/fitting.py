"""Brings a conversation under a limit by giving up what matters least."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from ...prompts import render
from ..model.request import Request, message_tokens, without_reasoning


def fit_conversation(request: Request, earlier: Sequence[AnyMessage], limit: int) -> Request:
    """`request`, whose first message is the question in hand, after as many `earlier` turns as fit.

    A tool call is never parted from its result. The outcome is over the limit only if nothing more can go.
    """
    room = limit - replace(request, messages=()).tokens
    messages = [*earlier, *request.messages]
    sizes: dict[int, tuple[AnyMessage, int]] = {}  # holds each message, so that its id is not reused

    def size(message: AnyMessage) -> int:
        if id(message) not in sizes:
            sizes[id(message)] = message, message_tokens(message)
        return sizes[id(message)][1]

    for smaller in _ever_smaller(list(earlier), list(request.messages)):
        if sum(map(size, messages)) <= room:
            break
        messages = smaller
    return replace(request, messages=tuple(messages))


def _ever_smaller(earlier: list[AnyMessage], current: list[AnyMessage]) -> Iterator[list[AnyMessage]]:
    # Signed reasoning is valid only after the very prefix that it was written for, so any edit takes along all that
    # follows. The newest goes first, which also keeps the most of the prompt in the server's cache.
    for index in reversed(range(len(current))):
        current[index] = without_reasoning(current[index])
        yield earlier + current

    turn_starts = [index for index, message in enumerate(earlier) if isinstance(message, HumanMessage)]
    for start in turn_starts[1:]:
        yield earlier[start:] + current
    last_turn = earlier[turn_starts[-1] :] if turn_starts else []

    steps = _steps(current)
    for step in steps[:-1]:
        for index in step[1:]:
            current[index] = _emptied(current[index])
            yield last_turn + current
    dropped: set[int] = set()
    for step in steps[:-1]:
        dropped.update(step)
        yield last_turn + _without(current, dropped)

    yield _without(current, dropped)
    for step in steps[-1:]:
        for index in reversed(step[1:]):
            current[index] = _emptied(current[index])
            yield _without(current, dropped)
        yield _without(current, dropped.union(step))


def _steps(messages: Sequence[AnyMessage]) -> list[list[int]]:
    """For each message that calls tools, its index and those of its results."""
    steps: list[list[int]] = []
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage) and message.tool_calls:
            steps.append([index])
        elif isinstance(message, ToolMessage):
            steps[-1].append(index)
    return steps


def _emptied(result: AnyMessage) -> AnyMessage:
    return result.model_copy(update={"content": render("chat/removed"), "artifact": None})


def _without(messages: Sequence[AnyMessage], dropped: set[int]) -> list[AnyMessage]:
    return [message for index, message in enumerate(messages) if index not in dropped]
