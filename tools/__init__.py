"""Typed queries that return complete data, and renderers that fit it to a token budget."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .context import build_context, build_file_context
    from .rendered import Context
    from .toolkit import CodeRetriever, retrieval_tools

__all__ = ["CodeRetriever", "Context", "build_context", "build_file_context", "retrieval_tools"]


def __getattr__(name: str) -> object:
    """LangChain takes a second to import, and a command that only queries needs neither it nor the tokenizer."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = ".toolkit" if name in ("CodeRetriever", "retrieval_tools") else ".context"
    return getattr(import_module(module, __name__), name)
