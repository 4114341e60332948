"""Which embedder a knowledge base uses, and filling its backlog of vectors with it."""

from __future__ import annotations

import threading
from contextlib import closing
from typing import TYPE_CHECKING

from .records import Progress
from .store.store import Store

if TYPE_CHECKING:
    from .search.embeddings.embedders import Embedder, EmbedderSpec


class Embedding:
    """The embedder that was asked for comes first, then the one that made the stored vectors, then the default."""

    def __init__(self, store: Store, asked: EmbedderSpec) -> None:
        self._store = store
        self._asked = asked
        self._mutex = threading.Lock()
        self._loaded: dict[str, Embedder] = {}

    def load(self, name: str | None) -> Embedder:
        """The embedder of this name, loaded once."""
        from .search.embeddings.embedders import load_embedder

        chosen = self._choose(name)
        name = name or chosen
        with self._mutex:
            if name not in self._loaded:
                is_asked = self._asked is not None and chosen == name
                self._loaded[name] = load_embedder(self._asked if is_asked else name)
            return self._loaded[name]

    def fill(self, progress: Progress, limit: int | None, *, wait: bool) -> int:
        from .store.backlog import adopt_embedder, backlog_size, work_off

        recorded = self._recorded()
        name = self._choose(recorded)
        if name != recorded:
            embedder = self.load(name)
            if recorded is not None:
                embedder.embed_query("test")  # the stored vectors give way only to an embedder that works
            adopt_embedder(self._store, name, replacing=recorded, wait=wait)
        if self._recorded() != name or not backlog_size(self._store):
            return 0
        return work_off(self._store, name, self.load(name), progress, limit, wait=wait)

    def _recorded(self) -> str | None:
        with closing(self._store.read()) as catalog:
            return catalog.meta("embedder")

    def _choose(self, recorded: str | None) -> str:
        from .search.embeddings.embedders import embedder_name

        return recorded if self._asked is None and recorded is not None else embedder_name(self._asked)
