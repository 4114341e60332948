"""The knowledge base: files, scanned into chunks, stored and searched. It knows no language model."""

from typing import TYPE_CHECKING

from .errors import CodekenError, InputError
from .windows import chunk_text

if TYPE_CHECKING:
    from .base import KnowledgeBase

__all__ = ["CodekenError", "InputError", "KnowledgeBase", "chunk_text"]


def __getattr__(name: str) -> object:
    """Each scanner process imports this package, and has no use for the store."""
    if name == "KnowledgeBase":
        from .base import KnowledgeBase

        return KnowledgeBase
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
