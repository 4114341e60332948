"""A project's three Chroma collections, behind the few calls that are safe at any size."""

from __future__ import annotations

import functools
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from types import ModuleType
from typing import Any, Literal, TypeVar

from ...errors import StoreError

CollectionName = Literal["chunks", "files", "vectors"]
Metadata = dict[str, str | int | bool]
Item = TypeVar("Item")
Attempt = Callable[[Callable[[], Any]], Any]
"""Makes one call to Chroma, and turns its failures into ours."""

COLLECTIONS: tuple[CollectionName, ...] = ("chunks", "files", "vectors")
BATCH_RECORDS = 5000
"""Chroma takes 5,461 at most. Large batches are cheaper, as each is a transaction."""
_RECORDS_PER_READ = 500
_LARGE_RECORDS_PER_READ = 50

# Text collections are only ever filtered, so their index is the cheapest that Chroma builds.
# Until it is flushed, Chroma keeps a second copy of each record.
_TEXT_INDEX = {"hnsw": {"max_neighbors": 2, "ef_construction": 2, "num_threads": 1, "sync_threshold": 50}}
_VECTOR_INDEX = {"hnsw": {"space": "cosine", "max_neighbors": 12, "ef_construction": 64, "ef_search": 500}}


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    metadata: Metadata | None = None
    vector: Any = None


@dataclass
class RequestLimit:
    """Of one server, as far as it has been learned."""

    bytes: int


class TooLargeError(StoreError):
    """A server, or a proxy before it, refused a request for its size."""


@functools.cache
def chromadb() -> ModuleType:
    """Import Chroma without letting it read the `.env` of the current folder, which may be a stranger's."""
    from pydantic_settings import DotEnvSettingsSource

    source: Any = DotEnvSettingsSource
    original = source._read_env_files

    def no_files(_: object) -> dict[str, str]:
        return {}

    source._read_env_files = no_files
    try:
        import chromadb as module
    finally:
        source._read_env_files = original
    return module


def client_settings(**settings: object) -> Any:
    return chromadb().Settings(_env_file=None, anonymized_telemetry=False, **settings)


def open_embedded(folder: object) -> Any:
    settings = client_settings(chroma_api_impl="chromadb.api.rust.RustBindingsAPI")
    # Spelled with a dot, so that a user's own client of this folder gets an engine of its own.
    return chromadb().PersistentClient(f"{folder}/.", settings)


def project_of(name: str) -> str | None:
    found = re.fullmatch(r"codeken\.(.+)\.files", name)
    return found[1] if found else None


class Chroma:
    def __init__(self, client: Any, project: str | None, attempt: Attempt, limit: RequestLimit | None = None) -> None:
        self._limit = limit
        self._client = client
        self._prefix = f"codeken.{project}." if project else ""
        self._attempt = attempt
        self._open: dict[CollectionName, Any] = {}

    def _existing(self, collection: CollectionName) -> Any:
        def find() -> Any:
            try:
                return self._client.get_collection(self._prefix + collection, embedding_function=None)
            except chromadb().errors.NotFoundError:
                return None

        if self._open.get(collection) is None:
            self._open[collection] = self._attempt(find)
        return self._open[collection]

    def _created(self, collection: CollectionName) -> Any:
        if self._open.get(collection) is None:
            index = _VECTOR_INDEX if collection == "vectors" else _TEXT_INDEX
            create = self._client.get_or_create_collection
            self._open[collection] = self._attempt(
                lambda: create(self._prefix + collection, configuration=index, embedding_function=None)
            )
        return self._open[collection]

    def put(self, collection: CollectionName, records: Sequence[Record]) -> None:
        import numpy as np

        def upsert(batch: Sequence[Record]) -> None:
            # Chroma downloads a model to make any vector that it is not given.
            if collection == "vectors":
                fields = {"embeddings": np.array([record.vector for record in batch], np.float32)}
            else:
                # Chroma crashes if a search for neighbours ends among deleted points. Among equal ones, none moves.
                fields = {"embeddings": np.zeros((len(batch), 1), np.float32), "metadatas": [r.metadata for r in batch]}
            self._attempt(functools.partial(self._created(collection).upsert, [each.id for each in batch], **fields))

        self._send(records, _request_bytes, upsert)

    def delete(self, collection: CollectionName, ids: Sequence[str]) -> None:
        if ids and (found := self._existing(collection)) is not None:
            self._send(ids, lambda name: len(name) + 4, lambda some: self._attempt(lambda: found.delete(list(some))))

    def _send(self, items: Sequence[Item], size: Callable[[Item], int], call: Callable[[Sequence[Item]], Any]) -> None:
        """In as few calls as the limits allow. When a server refuses a request as too large, the limit is halved."""
        limit = self._limit
        if limit is None:
            for batch in _batches(items, BATCH_RECORDS):
                call(batch)
            return
        offsets, start = list(accumulate(map(size, items), initial=0)), 0
        while start < len(items):
            end = min(max(bisect_right(offsets, offsets[start] + limit.bytes) - 1, start + 1), start + BATCH_RECORDS)
            try:
                call(items[start:end])
                start = end
            except TooLargeError:
                if end == start + 1:
                    raise
                limit.bytes = (offsets[end] - offsets[start]) // 2

    def clear(self, collection: CollectionName) -> None:
        if self._existing(collection) is not None:
            self._attempt(lambda: self._client.delete_collection(self._prefix + collection))
            del self._open[collection]

    def ids(self, collection: CollectionName, where: Metadata | None = None) -> set[str]:
        ids: set[str] = set()
        found = self._existing(collection)
        page_size, offset = BATCH_RECORDS, 0
        while found is not None:
            read = functools.partial(found.get, where=where, include=[], limit=page_size, offset=offset)
            page = self._attempt(read)["ids"]
            ids.update(page)
            if len(page) < page_size:
                break
            offset += page_size
        return ids

    def get(self, collection: CollectionName, ids: Sequence[str]) -> Iterator[Record]:
        """Those of the records that exist, in no order."""
        found = self._existing(collection)
        if found is None:
            return
        field = "embeddings" if collection == "vectors" else "metadatas"
        for batch in _batches(ids, _LARGE_RECORDS_PER_READ if collection == "files" else _RECORDS_PER_READ):
            page = self._attempt(functools.partial(found.get, ids=list(batch), include=[field]))
            for record_id, value in zip(page["ids"], page[field], strict=True):
                yield Record(record_id, vector=value) if collection == "vectors" else Record(record_id, value or {})

    def nearest(self, vector: Any, count: int) -> list[str]:
        found = self._existing("vectors")
        if found is None:
            return []
        return self._attempt(lambda: found.query(query_embeddings=[vector], n_results=count, include=[]))["ids"][0]


def _request_bytes(record: Record) -> int:
    """At least what it adds to a request. A vector is sent as base64, or as a list of decimals."""
    return len(json.dumps([record.id, record.metadata])) + 24 * (1 if record.vector is None else len(record.vector))


def _batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
