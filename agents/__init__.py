"""LangGraph agents. Each takes a knowledge base and a LangChain chat model, or `None`, and returns a compiled graph."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .chat.graph import chat_agent
    from .convert.graph import conversion_agent
    from .diagram.graph import diagram_agent
    from .docs.graph import docs_agent

__all__ = ["chat_agent", "conversion_agent", "diagram_agent", "docs_agent"]

_HOMES = {"chat_agent": "chat", "conversion_agent": "convert", "diagram_agent": "diagram", "docs_agent": "docs"}


def __getattr__(name: str) -> object:
    # LangGraph takes over a second to import, which a command that runs no graph should not pay.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}.graph", __name__), name)
