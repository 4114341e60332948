"""Embedding the summaries that have no vector yet, in batches that each survive an interruption."""

from contextlib import closing

from ..records import Progress
from ..search.embeddings.embedders import Embedder
from .chroma import Record
from .mirror import embedder_record
from .session import writer
from .store import Store
from .vectors import decode_vector, encode_vector

_PER_COMMIT = 1024
_PER_STEP = 128
_MISSING = "FROM summaries WHERE key NOT IN (SELECT key FROM vectors)"


def backlog_size(store: Store) -> int:
    with closing(store.read()) as catalog:
        return catalog.value(f"SELECT count(DISTINCT key) {_MISSING}")


def adopt_embedder(store: Store, name: str, replacing: str | None, *, wait: bool) -> None:
    """Does nothing if another process or machine has meanwhile chosen one, whose vectors this would erase."""
    with writer(store, wait=wait) as catalog:
        if catalog.meta("embedder") != replacing:
            return
        store.unsettle()
        with store.chroma.writing() as chroma:
            chroma.clear("vectors")
            chroma.put("files", [embedder_record(name)])
        catalog.use_embedder(name)
        catalog.commit()
        store.settle()


def work_off(store: Store, name: str, embedder: Embedder, progress: Progress, limit: int | None, *, wait: bool) -> int:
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
        store.unsettle()
        with store.chroma.writing() as chroma:
            chroma.put("vectors", [Record(key, vector=decode_vector(vectors[key])) for key in wanted])
        catalog.add_vectors((key, vectors[key]) for key in wanted)
        catalog.commit()
        store.settle()
        return len(wanted)
