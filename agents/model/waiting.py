"""Waits that a stop can end."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

Value = TypeVar("Value")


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
