"""Runs the chat graph for a reader who may leave at any moment."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from langgraph.config import get_config, get_stream_writer

from .events import Answer, Event

LISTENER = "codeken_listener"
"""The key, in a run's `configurable`, of a function that is called with each event."""

Listener = Callable[[Event], None]


class _AbandonedError(Exception):
    """Nobody is reading, so the run stops before it spends more."""


def emit(event: Event) -> None:
    get_stream_writer()(event)
    if listener := get_config().get("configurable", {}).get(LISTENER):
        listener(event)


def events_of(run: Callable[[Listener], object]) -> Iterator[Event]:
    """The events of `run`. The answer comes once it has returned, so a reader may stop there.

    LangGraph's own `stream` cannot be left while the model is silent: on Ctrl-C it waits for the running node.
    """
    queue: SimpleQueue[Event | BaseException | None] = SimpleQueue()
    abandoned = threading.Event()

    def listen(event: Event) -> None:
        if abandoned.is_set():
            raise _AbandonedError
        queue.put(event)

    def work() -> None:
        try:
            run(listen)
            queue.put(None)
        except BaseException as error:  # raised again in the reader's thread
            queue.put(error)

    threading.Thread(target=work, name="codeken-chat", daemon=True).start()
    answers: list[Answer] = []
    try:
        while (item := _next(queue)) is not None:
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, Answer):
                answers.append(item)
            else:
                yield item
    finally:
        abandoned.set()
    yield from answers


def _next(queue: "SimpleQueue[Event | BaseException | None]") -> Event | BaseException | None:
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.2)  # Windows delivers no Ctrl-C to a wait without a time-out
