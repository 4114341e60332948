"""Expected failures, and notices of answers that fall short. Each is one line that gives the cause and the remedy."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


class CodekenError(Exception):
    """The job ran and fell short."""


class InputError(CodekenError, ValueError):
    """The request was wrong: an unknown file, a missing folder, a value past its limit."""


class FormatError(InputError):
    """A later version wrote the knowledge base."""


class StoreError(CodekenError):
    """The knowledge base could not be read or written."""


class BusyError(StoreError):
    """Another process holds a lock that this one chose not to wait for."""


class DamageError(StoreError):
    """Stored data is not what was written."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the knowledge base is damaged ({cause}); run `codeken verify --repair`")
        self.cause = cause


@contextmanager
def collect_notices() -> Generator[list[str]]:
    """Why what is read inside may be stale or partial. The list starts with an enclosing block's notices."""
    collected = list(_notices.get() or ())
    token = _notices.set(collected)
    try:
        yield collected
    finally:
        _notices.reset(token)


def add_notice(message: str) -> None:
    if (collected := _notices.get()) is not None and message not in collected:
        collected.append(message)
