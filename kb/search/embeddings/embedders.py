"""Which embedder a name, a folder or a LangChain object stands for. Nothing heavy is imported until one is loaded."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from ...errors import CodekenError, InputError
from .protocols import Embedder, Embeddings

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
LANGCHAIN_PREFIX = "langchain:"


# What tells apart two LangChain embedders of one class. Keys and addresses are never recorded.
_MODEL_ATTRIBUTES = ("model", "model_name", "model_id", "deployment", "dimensions", "size")


EmbedderSpec: TypeAlias = str | os.PathLike[str] | Embeddings | None


def embedder_name(spec: EmbedderSpec) -> str:
    """The name that a knowledge base records. Vectors under different names are never mixed."""
    if spec is None:
        return DEFAULT_EMBEDDER
    if isinstance(spec, str | os.PathLike):
        typed = os.fspath(spec)
        if not typed.strip():
            raise InputError(f"the embedder's name is empty; give a folder or a hub name such as {DEFAULT_EMBEDDER}")
        folder = os.path.expanduser(typed)
        return str(Path(folder).resolve()) if typed != DEFAULT_EMBEDDER and os.path.isdir(folder) else typed
    if not (hasattr(spec, "embed_documents") and hasattr(spec, "embed_query")):
        raise InputError(f"an embedder is a hub name, a folder or LangChain Embeddings, not {type(spec).__name__}")
    values = (getattr(spec, attribute, None) for attribute in _MODEL_ATTRIBUTES)
    details = [str(value) for value in values if isinstance(value, str | int)]
    return LANGCHAIN_PREFIX + ":".join([f"{type(spec).__module__}.{type(spec).__qualname__}", *details])


def load_embedder(spec: EmbedderSpec) -> Embedder:
    name = embedder_name(spec)
    if spec is None or isinstance(spec, str | os.PathLike):
        return _load_named(name)

    from .models import LangChainEmbedder

    return LangChainEmbedder(spec, name)


@lru_cache(maxsize=2)
def _load_named(name: str) -> Embedder:
    if name.startswith(LANGCHAIN_PREFIX):
        raise CodekenError(
            f"these vectors came from {name}; pass that object to KnowledgeBase, or index again with --embedder"
        )

    from .hub import model_folder
    from .models import load_model

    return load_model(model_folder(name), name)
