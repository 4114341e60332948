"""The knowledge base: files, scanned into chunks, stored and searched. It knows no language model."""

from .base import KnowledgeBase
from .errors import CodekenError, InputError
from .windows import chunk_text

__all__ = ["CodekenError", "InputError", "KnowledgeBase", "chunk_text"]
