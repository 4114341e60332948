"""The knowledge base: files, scanned into chunks, stored and searched. It knows no language model."""

from typing import TYPE_CHECKING

from .errors import BusyError, CodekenError, InputError, StoreError
from .text import chunk_text

if TYPE_CHECKING:
    from .base import KnowledgeBase
    from .snapshot import Snapshot

__all__ = ["BusyError", "CodekenError", "InputError", "KnowledgeBase", "Snapshot", "StoreError", "chunk_text"]


def __getattr__(name: str) -> object:
    """Each scanner process imports this package, and has no use for the store."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import base

    return getattr(base, name)
