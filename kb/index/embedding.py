"""Which embedder a knowledge base uses, and embedding the summaries that have no vector yet."""

import threading
from contextlib import closing

from ..records import Progress
from ..search.embeddings.embedders import Embedder, EmbedderSpec, embedder_name, load_embedder
from ..store.chroma.client import Record
from ..store.chroma.records import embedder_record
from ..store.store import Store
from ..store.sync import writing
from ..store.vectors import Vector, decode_vector, encode_vector
from .recovery import writer

_PER_COMMIT = 1024
_PER_STEP = 128
_MISSING = "FROM summaries WHERE key NOT IN (SELECT key FROM vectors)"


class Embedding:
    """The embedder that was asked for comes first, then the one that made the stored vectors, then the default."""

    def __init__(self, store: Store, asked: EmbedderSpec) -> None:
        self._store = store
        self._asked = asked
        self._mutex = threading.Lock()
        self._loaded: dict[str, Embedder] = {}

    def load(self, name: str | None) -> Embedder:
        """The embedder of this name, loaded once."""
        chosen = self._choose(name)
        name = name or chosen
        with self._mutex:
            if name not in self._loaded:
                is_asked = self._asked is not None and chosen == name
                self._loaded[name] = load_embedder(self._asked if is_asked else name)
            return self._loaded[name]

    def embed_query(self, name: str | None, text: str) -> Vector:
        return self.load(name).embed_query(text)

    def fill(self, progress: Progress, limit: int | None, *, wait: bool) -> int:
        recorded = self._recorded()
        name = self._choose(recorded)
        if name != recorded:
            embedder = self.load(name)
            if recorded is not None:
                embedder.embed_query("test")  # the stored vectors give way only to an embedder that works
            adopt_embedder(self._store, name, replacing=recorded, wait=wait)
        if self._recorded() != name or not backlog_size(self._store):
            return 0
        return embed_missing(self._store, name, self.load(name), progress, limit, wait=wait)

    def _recorded(self) -> str | None:
        with closing(self._store.read()) as catalog:
            return catalog.meta("embedder")

    def _choose(self, recorded: str | None) -> str:
        return recorded if self._asked is None and recorded is not None else embedder_name(self._asked)


def backlog_size(store: Store) -> int:
    with closing(store.read()) as catalog:
        return catalog.value(f"SELECT count(DISTINCT key) {_MISSING}")


def adopt_embedder(store: Store, name: str, replacing: str | None, *, wait: bool) -> None:
    """Does nothing if another process or machine has meanwhile chosen one, whose vectors this would erase."""
    with writer(store, wait=wait) as catalog:
        if catalog.meta("embedder") != replacing:
            return
        store.mark_unsynced()
        with writing(store) as chroma:
            chroma.clear("vectors")
            chroma.put("files", [embedder_record(name)])
        catalog.use_embedder(name)
        catalog.commit()
        store.mark_synced()


def embed_missing(
    store: Store, name: str, embedder: Embedder, progress: Progress, limit: int | None, *, wait: bool
) -> int:
    """The lock is held only to store a batch, so that edits are indexed in between."""
    total = backlog_size(store) if limit is None else min(backlog_size(store), limit)
    done = stored = 0
    while done < total and (batch := _next_batch(store, min(_PER_COMMIT, total - done))):
        vectors: dict[str, bytes] = {}
        for start in range(0, len(batch), _PER_STEP):
            progress("Embedding", done + start, total)
            keys, texts = zip(*batch[start : start + _PER_STEP], strict=True)
            vectors.update(zip(keys, map(encode_vector, embedder.embed(list(texts))), strict=True))
        done += len(batch)
        stored += _store_batch(store, name, vectors, wait=wait)
        progress("Embedding", done, total)
    return stored


def _next_batch(store: Store, size: int) -> list[tuple[str, str]]:
    """Shortest first: texts of like length waste no padding."""
    with closing(store.read()) as catalog:
        return catalog.rows(f"SELECT DISTINCT key, text {_MISSING} ORDER BY length(text), key LIMIT ?", size)


def _store_batch(store: Store, name: str, vectors: dict[str, bytes], *, wait: bool) -> int:
    with writer(store, wait=wait, sync=False) as catalog:
        # Another process may have changed the embedder, or the files, while this batch was computed.
        wanted = [key for (key,) in catalog.rows_among(f"SELECT DISTINCT key {_MISSING} AND key IN ({{}})", [*vectors])]
        if catalog.meta("embedder") != name or not wanted:
            return 0
        store.mark_unsynced()
        with writing(store) as chroma:
            chroma.put("vectors", [Record(key, vector=decode_vector(vectors[key])) for key in wanted])
        catalog.add_vectors((key, vectors[key]) for key in wanted)
        catalog.commit()
        store.mark_synced()
        return len(wanted)
