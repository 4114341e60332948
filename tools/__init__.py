"""Typed queries that return complete data, and renderers that fit it to a token budget."""

from typing import TYPE_CHECKING

from .context import build_context, build_file_context
from .rendered import Context

if TYPE_CHECKING:
    from .toolkit import CodeRetriever, retrieval_tools

__all__ = ["CodeRetriever", "Context", "build_context", "build_file_context", "retrieval_tools"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import toolkit  # LangChain takes a second to import, and only these names need it

    return getattr(toolkit, name)
