"""Expected failures. Each message is one line that gives the cause and the remedy."""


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
