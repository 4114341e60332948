"""The one path from any agent to a language model. `gateway.py` is the way in."""

from typing import TYPE_CHECKING

from .errors import CapTooSmallError, ModelError, ModelUnavailableError, PromptTooLargeError, RefusalError, StoppedError
from .settings import DEFAULT_MAX_PROMPT_TOKENS, DEFAULT_MODEL
from .usage import Usage

if TYPE_CHECKING:
    from .gateway import Gateway, Model, Reply

__all__ = [
    "DEFAULT_MAX_PROMPT_TOKENS",
    "DEFAULT_MODEL",
    "CapTooSmallError",
    "Gateway",
    "Model",
    "ModelError",
    "ModelUnavailableError",
    "PromptTooLargeError",
    "RefusalError",
    "Reply",
    "StoppedError",
    "Usage",
]


def __getattr__(name: str) -> object:
    # The gateway imports LangChain, which the settings and errors can do without.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import gateway

    return getattr(gateway, name)
