"""Hangs up on a server that is still writing, or silent. No client library can do that from another thread."""

import socket
from collections.abc import Generator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_opened: ContextVar[list[socket.socket] | None] = ContextVar("sockets", default=None)


@contextmanager
def hanging_up() -> Generator[None]:
    """On leaving, ends the requests that were begun inside by a client with `event_hooks()`."""
    sockets: list[socket.socket] = []
    token = _opened.set(sockets)
    try:
        yield
    finally:
        _opened.reset(token)
        for each in sockets:
            with each, suppress(OSError):  # the server has hung up already
                each.shutdown(socket.SHUT_RDWR)


def event_hooks() -> dict[str, list[Any]]:
    """For an httpx client."""
    return {"request": [_note_socket]}


def _note_socket(request: Any) -> None:
    if (sockets := _opened.get()) is None:
        return

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            sockets.append(details["return_value"].get_extra_info("socket").dup())  # TLS detaches the original

    request.headers["Connection"] = "close"  # only a new connection is traced
    request.extensions["trace"] = trace
