"""Which embedder a knowledge base uses."""

import threading

from .embedders import EmbedderSpec, embedder_name, load_embedder
from .protocols import Embedder, Vectors


class EmbedderChoice:
    """The embedder that was asked for comes first, then the one that made the stored vectors, then the default."""

    def __init__(self, asked: EmbedderSpec) -> None:
        self._asked = asked
        self._mutex = threading.Lock()
        self._loaded: dict[str, Embedder] = {}

    def name(self, recorded: str | None) -> str:
        return recorded if self._asked is None and recorded is not None else embedder_name(self._asked)

    def load(self, name: str) -> Embedder:
        """The embedder of this name, loaded once."""
        with self._mutex:
            if name not in self._loaded:
                is_asked = self._asked is not None and self.name(name) == name
                self._loaded[name] = load_embedder(self._asked if is_asked else name)
            return self._loaded[name]

    def embed_query(self, recorded: str | None, text: str) -> Vectors:
        return self.load(recorded or self.name(None)).embed_query(text)
