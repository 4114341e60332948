"""The ways in which a call to the model falls short."""

from ...kb import CodekenError, InputError

INTERRUPTED = "it was interrupted; run again to go on"


class ModelError(CodekenError):
    """One request failed. Another may succeed."""


class ModelUnavailableError(ModelError):
    """No request will succeed until the user acts: a bad key, an unknown model, a server that stays down."""


class RefusalError(ModelError):
    """The model declined to reply."""


class PromptTooLargeError(ModelError):
    """The request cannot be made small enough."""


class CapTooSmallError(PromptTooLargeError, InputError):
    """What cannot be left out of the request is already more than the user allows."""


class StoppedError(CodekenError):
    """This run makes no more requests. It is no `ModelError`, so code that goes on after one failure lets it pass."""
