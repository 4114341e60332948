"""Embedding the summaries that have no vector yet, in batches that each survive an interruption."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import Self

from ..errors import CodekenError
from ..records import Progress
from ..search.embeddings.choice import EmbedderChoice
from ..search.embeddings.protocols import Embedder
from ..store.chroma.client import Record
from ..store.chroma.records import embedder_record
from ..store.store import Store
from ..store.sync import writing
from ..store.transaction import summary_key
from ..store.vectors import decode_vector, encode_vector
from .recovery import writer

_PER_COMMIT = 1024
_PER_STEP = 256
_LOWEST_PRIORITY = 19
_MISSING = "FROM summaries WHERE key NOT IN (SELECT key FROM vectors)"


def embed_missing(
    store: Store,
    choice: EmbedderChoice,
    progress: Progress,
    limit: int | None = None,
    *,
    wait: bool = True,
    early: "EarlyEmbedding | None" = None,
) -> int:
    """The lock is held only to store a batch, so that edits are indexed in between."""
    recorded = _recorded(store)
    name = choice.name(recorded)
    if name != recorded:
        embedder = choice.load(name)
        if recorded is not None:
            embedder.embed_query("test")  # the stored vectors give way only to an embedder that works
        _adopt(store, name, replacing=recorded, wait=wait)
    with closing(store.read()) as catalog:
        # Shortest first: texts of like length waste no padding.
        query = f"SELECT DISTINCT key, text {_MISSING} ORDER BY length(text), key LIMIT ?"
        missing = catalog.rows(query, -1 if limit is None else limit) if catalog.meta("embedder") == name else []
    ready = early.vectors if early and early.name == name else {}
    stored = 0
    for first in range(0, len(missing), _PER_COMMIT):
        vectors: dict[str, bytes] = {}
        for start in range(first, min(first + _PER_COMMIT, len(missing)), _PER_STEP):
            progress("Embedding", start, len(missing))
            texts = dict(missing[start : start + _PER_STEP])
            vectors |= {key: ready.pop(key) for key in texts.keys() & ready.keys()}
            vectors |= _embed(choice.load(name), {key: text for key, text in texts.items() if key not in vectors})
        stored += _store_batch(store, name, vectors, wait=wait)
        progress("Embedding", first + len(vectors), len(missing))
    return stored


class EarlyEmbedding:
    """Embeds summaries in a `with` block, in the processor time that scanning and linking leave idle."""

    def __init__(self, store: Store, choice: EmbedderChoice | None) -> None:
        self.name: str | None = None
        self._store = store
        self.vectors: dict[str, bytes] = {}
        self._choice = choice
        self._queue: SimpleQueue[Sequence[str]] = SimpleQueue()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="codeken-embedding", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._stopping = True
        self._queue.put(())
        if error is None:
            self._thread.join()

    def add(self, texts: Iterable[str]) -> None:
        self._queue.put(list(texts))

    def _work(self) -> None:
        texts: dict[str, str] = {}
        with suppress(CodekenError, OSError):  # `embed_missing` meets the same failure, and reports it
            while not self._stopping:
                texts |= {key: text for text in self._queue.get() if (key := summary_key(text)) not in self.vectors}
                while len(texts) >= _PER_STEP // 2 and self._choice and not self._stopping:
                    self.name = self.name or self._choice.name(_recorded(self._store))
                    embedder = self._choice.load(self.name)
                    if sys.platform == "linux":  # where each thread has its own priority, and hands it on
                        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOWEST_PRIORITY)
                    self.vectors |= _embed(embedder, dict(texts.popitem() for _ in range(_PER_STEP // 2)))


def _embed(embedder: Embedder, texts: Mapping[str, str]) -> dict[str, bytes]:
    return dict(zip(texts, map(encode_vector, embedder.embed(list(texts.values()))), strict=True)) if texts else {}


def _recorded(store: Store) -> str | None:
    with closing(store.read()) as catalog:
        return catalog.meta("embedder")


def _adopt(store: Store, name: str, replacing: str | None, *, wait: bool) -> None:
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
