"""Keeping Chroma in step with the catalog: writing to both in a safe order, and rebuilding one from the other."""

import shutil
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Protocol, Self

from ..errors import DamageError
from .catalog import Catalog
from .chroma.client import BATCH_RECORDS, Chroma, CollectionName, Record
from .chroma.process import writer_process
from .chroma.records import (
    EMBEDDER_RECORD,
    Placement,
    chunk_placements,
    embedder_record,
    manifest_record,
    read_embedder,
    scan_placements,
)
from .contents import Contents
from .manifest import Header
from .store import Store
from .transaction import Transaction
from .vectors import decode_vector, encode_vector

LARGE_UPDATE_FILES = 150
"""From here on, a second process for Chroma saves more time than it takes to start."""
LARGE_PROJECT_FILES = 2000
"""From here on, even one edit leaves enough to do while a second process imports Chroma."""
_BATCH_CHARACTERS = 6_000_000
_BATCHES_IN_FLIGHT = 2


class Destination(Protocol):
    def put(self, collection: CollectionName, records: Sequence[Record]) -> None: ...
    def delete(self, collection: CollectionName, ids: Sequence[str]) -> None: ...


class _Nowhere:
    def put(self, collection: CollectionName, records: Sequence[Record]) -> None: ...
    def delete(self, collection: CollectionName, ids: Sequence[str]) -> None: ...
    def clear(self, collection: CollectionName) -> None: ...


def writing(store: Store) -> AbstractContextManager[Chroma | _Nowhere]:
    return nullcontext(_Nowhere()) if store.lacks_chroma else store.chroma.writing()


class BatchWriter:
    """Writes to Chroma on a thread of its own, in bounded batches. It opens Chroma only if there is a write."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Destination]]) -> None:
        self._connect = connect
        self._chroma: Destination | None = None
        self._session = ExitStack()
        self._thread = ThreadPoolExecutor(1, "chroma")
        self._in_flight: list[Future[None]] = []
        self._waiting: dict[CollectionName, dict[str, Record]] = {}
        self._characters = 0
        self._started = False
        self._failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for write in self._in_flight:
            write.cancel()
        try:
            self._thread.submit(self._session.close).result()
        finally:
            self._thread.shutdown()

    def open(self) -> None:
        """Start loading Chroma now, so that it overlaps the first parses."""
        if not self._started:
            self._submit(lambda _: None)

    def put(self, collection: CollectionName, record: Record) -> None:
        waiting = self._waiting.setdefault(collection, {})
        waiting[record.id] = record
        self._characters += sum(len(value) for value in (record.metadata or {}).values() if isinstance(value, str))
        if len(waiting) >= BATCH_RECORDS or self._characters >= _BATCH_CHARACTERS:
            self.send()

    def delete(self, collection: CollectionName, ids: Sequence[str]) -> None:
        if ids:
            self._submit(lambda chroma: chroma.delete(collection, ids))

    def flush(self) -> None:
        """Return once Chroma holds everything that was put, or raise."""
        self.send()
        while self._in_flight:
            self._in_flight.pop(0).result()

    def send(self) -> None:
        """Start writing what was put."""
        waiting, self._waiting, self._characters = self._waiting, {}, 0

        def write(chroma: Destination) -> None:
            for collection, records in waiting.items():
                chroma.put(collection, list(records.values()))

        if waiting:
            self._submit(write)

    def _submit(self, write: Callable[[Destination], None]) -> None:
        self._started = True
        while len(self._in_flight) >= _BATCHES_IN_FLIGHT:
            self._in_flight.pop(0).result()
        self._in_flight.append(self._thread.submit(self._run, write))

    def _run(self, write: Callable[[Destination], None]) -> None:
        if self._failed:
            return  # the caller hears of the first failure; later writes would only repeat its retries
        self._failed = True
        self._chroma = self._chroma or self._session.enter_context(self._connect())
        write(self._chroma)
        self._failed = False


@contextmanager
def changing(store: Store, files: int = 0, among: int = 0) -> Generator[BatchWriter]:
    """A write of so many `files`, `among` so many in all.

    Until it ends well, a marker tells the next writer that the stores may differ.
    """
    is_apart = files >= LARGE_UPDATE_FILES or (among >= LARGE_PROJECT_FILES and "chromadb" not in sys.modules)

    def connect() -> AbstractContextManager[Destination]:
        store.mark_unsynced()
        is_embedded = not store.is_remote and not store.lacks_chroma
        return writer_process(store.directory) if is_apart and is_embedded else writing(store)

    with BatchWriter(connect) as chroma:
        yield chroma
        chroma.flush()
    store.mark_synced()


def publish(catalog: Transaction, chroma: BatchWriter, header: Header | None) -> None:
    """Records, then the manifest that needs them, then the commit, and only then the records nobody needs."""
    chroma.flush()
    if header is not None:
        chroma.put("files", manifest_record(catalog.manifest(header)))
        chroma.flush()
    unused = catalog.sweep()
    catalog.commit()
    chroma.delete("chunks", unused.chunks)
    chroma.delete("files", unused.blobs)
    chroma.delete("vectors", unused.vectors)


def sync_chroma(store: Store, catalog: Catalog, *, afresh: bool, rewrite: bool = False) -> None:
    """Make Chroma hold what the catalog does. `afresh` erases embedded Chroma first."""
    store.mark_unsynced()
    if store.lacks_chroma:
        return
    with store.chroma.writing(afresh=afresh) as chroma:
        reconcile(catalog, chroma, rewrite=rewrite)
    if store.is_remote:
        shutil.rmtree(store.chroma_folder, ignore_errors=True)  # left by a move to the server, which is now whole
    store.mark_synced()


def reconcile(catalog: Catalog, chroma: Chroma, *, rewrite: bool = False) -> None:
    """Make Chroma hold exactly what the catalog does. `rewrite` trusts none of the records that it has."""
    embedder = catalog.meta("embedder")
    if read_embedder(chroma) != embedder:
        chroma.clear("vectors")
    expected = expected_ids(catalog)
    present = {collection: chroma.ids(collection) for collection in expected}
    missing = {collection: set(ids) if rewrite else ids - present[collection] for collection, ids in expected.items()}

    missing["files"] -= {*catalog.headers(), EMBEDDER_RECORD}
    if missing["chunks"] or missing["files"]:
        with BatchWriter(lambda: nullcontext(chroma)) as batches:
            for placement in placements(catalog):
                if placement.record.id in missing[placement.collection]:
                    missing[placement.collection].remove(placement.record.id)
                    batches.put(placement.collection, placement.record)
            batches.flush()
    for batch in vector_records(catalog, sorted(missing["vectors"])):
        chroma.put("vectors", batch)
    if embedder:
        chroma.put("files", [embedder_record(embedder)])
    for header in catalog.headers().values():
        chroma.put("files", [manifest_record(catalog.manifest(header))])
    for collection, ids in expected.items():
        chroma.delete(collection, sorted(present[collection] - ids))


def placements(catalog: Catalog) -> Iterator[Placement]:
    """Every chunk and file record that the snapshots need. Working trees come first: their lines win."""
    seen: set[int | None] = {None}
    trees_first = sorted(catalog.headers().values(), key=lambda header: header.commit is not None)
    for header in trees_first:
        contents = Contents(catalog, header)
        for path, entry in contents.entries.items():
            if entry.scan not in seen:
                file, data = contents.files[path], contents.data(path)
                yield from scan_placements(header, file, data, contents.pieces(path), contents.tree(path))
            if entry.links is not None and entry.links not in seen:
                yield from chunk_placements(header, path, catalog.pieces(entry.links))
            seen.update((entry.scan, entry.links))


def expected_ids(catalog: Catalog) -> dict[CollectionName, set[str]]:
    blobs = catalog.column("SELECT record FROM placements WHERE kind = 'blob'")
    return {
        "chunks": set(catalog.column("SELECT record FROM placements WHERE kind != 'blob'")),
        "files": {*blobs, *catalog.headers(), *([EMBEDDER_RECORD] if catalog.meta("embedder") else [])},
        "vectors": set(catalog.column("SELECT key FROM vectors")),
    }


def vector_records(catalog: Catalog, keys: list[str]) -> Iterator[list[Record]]:
    for start in range(0, len(keys), BATCH_RECORDS):
        rows = catalog.rows_among(
            "SELECT key, data FROM vectors WHERE key IN ({})", keys[start : start + BATCH_RECORDS]
        )
        yield [Record(key, vector=decode_vector(data)) for key, data in rows]


def restore_vectors(catalog: Transaction, chroma: Chroma) -> bool:
    """Take from Chroma its embedder, and the vectors that the catalog lacks. Returns whether there was any to take."""
    embedder = read_embedder(chroma)
    if embedder is None:
        return False
    if changed := embedder != catalog.meta("embedder"):
        catalog.use_embedder(embedder)
    wanted = catalog.column("SELECT key FROM summaries EXCEPT SELECT key FROM vectors")
    for record in chroma.get("vectors", wanted):
        catalog.add_vectors([(record.id, encode_vector(record.vector))])
        changed = True
    return changed


def check_whole(catalog: Catalog) -> None:
    """Raise unless Chroma could be built from this catalog. Asked before the other copy is erased."""
    if (finding := catalog.value("PRAGMA quick_check")) != "ok":
        raise DamageError(f"catalog: {finding}".replace("\n", " "))
    for _ in placements(catalog):
        pass
