"""Waits that a stop can end."""

import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from .errors import INTERRUPTED, StoppedError

Value = TypeVar("Value")

GRACE_SECONDS = 1.0
"""How long a stop waits for a reply that is nearly there, since it is paid for."""
POLL_SECONDS = 0.2


def in_background(work: Callable[[], Value], name: str | None = None) -> Future[Value]:
    """Unlike an executor's thread, this one does not keep the process alive while it waits for a silent server."""
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # raised again by `result`
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), name=name, daemon=True).start()
    return future


def result_of(future: Future[Value], stop: threading.Event, on_wait: Callable[[float], None]) -> Value:
    """`on_wait` is told the seconds so far, several times a second."""
    start = time.monotonic()
    while not wait([future], POLL_SECONDS).done:
        if stop.is_set() and not wait([future], GRACE_SECONDS).done:
            raise StoppedError(INTERRUPTED)
        on_wait(time.monotonic() - start)
    return future.result()


def pause(seconds: float, stop: threading.Event) -> None:
    if stop.wait(seconds):
        raise StoppedError(INTERRUPTED)


class Throttle:
    """Halves the requests in flight when the server is overloaded, and allows one more after each reply."""

    def __init__(self) -> None:
        self._allowed = float("inf")
        self._running = 0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, stop: threading.Event, is_overload: Callable[[Exception], bool]) -> Generator[None]:
        with self._changed:
            while self._running >= self._allowed and not stop.is_set():
                self._changed.wait(POLL_SECONDS)
            pause(0, stop)
            self._running += 1
        try:
            yield
            with self._changed:
                self._allowed += 1
        except Exception as error:
            with self._changed:
                if is_overload(error):
                    self._allowed = max(1, min(self._allowed, self._running) // 2)
            raise
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()
