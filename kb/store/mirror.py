"""The catalog's content as Chroma records, and a writer that sends them while the scan goes on."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Protocol, Self

from ..errors import DamageError
from ..records import Chunk, FileRecord, Piece
from .chroma import BATCH_RECORDS, Chroma, Metadata, Record, Shelf
from .chunks import place_pieces
from .codec import compress, decompress, pack, unpack
from .manifest import FORMAT, Header, Manifest, check_format

EMBEDDER_RECORD = "embedder"
_BLOB_PART_BYTES = 256 * 1024
_BATCH_CHARACTERS = 6_000_000
_BATCHES_IN_FLIGHT = 2


@dataclass(frozen=True, slots=True)
class Placement:
    """A record that a bundle needs in Chroma."""

    shelf: Shelf
    kind: str
    record: Record


def chunk_placements(header: Header, path: str, pieces: Iterable[Piece]) -> Iterator[Placement]:
    for chunk in place_pieces(pieces, path, header.is_target):
        yield Placement("chunks", chunk.chunk_type, _chunk_record(chunk))


def scan_placements(
    header: Header, file: FileRecord, data: bytes, pieces: Sequence[Piece], tree: bytes | None
) -> Iterator[Placement]:
    from ..scan.syntax import tree_parts

    yield from (Placement("files", "blob", record) for record in _blob_records(file.sha256, data))
    yield from chunk_placements(header, file.path, pieces)
    if tree is not None:
        yield from chunk_placements(header, file.path, tree_parts(tree, file, header.limits))


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def _decode(record: Record, field: str) -> bytes:
    try:
        return base64.b64decode(str((record.metadata or {})[field]))
    except (KeyError, ValueError) as error:
        raise DamageError(f"Chroma record {record.id} can't be read") from error


def _chunk_record(chunk: Chunk) -> Record:
    """Text goes in metadata: as a document it would get a trigram index ten times its size."""
    fields = ((name, getattr(chunk, name)) for name in Chunk.__slots__)
    metadata: Metadata = {name: value for name, value in fields if value is not None}
    if chunk.chunk_type == "ast_json":
        metadata["packed_text"] = _encode(compress(str(metadata.pop("text")).encode()))
    return Record(chunk.name, metadata)


def chunk_text_of(record: Record) -> str:
    text = (record.metadata or {}).get("text")
    return str(text) if text is not None else decompress(_decode(record, "packed_text")).decode(errors="replace")


def _blob_records(sha256: str, data: bytes) -> Iterator[Record]:
    starts = range(0, max(len(data), 1), _BLOB_PART_BYTES)
    for part, start in enumerate(starts):
        packed = _encode(compress(data[start : start + _BLOB_PART_BYTES]))
        yield Record(f"{sha256}.{part}", {"parts": len(starts), "data": packed})


def read_blob(chroma: Chroma, sha256: str) -> bytes | None:
    """A file's bytes, or None where they are missing or do not have their hash."""
    try:
        [first] = chroma.get("files", [f"{sha256}.0"])
        others = [f"{sha256}.{part}" for part in range(1, int((first.metadata or {})["parts"]))]
        found = {record.id: record for record in chroma.get("files", others)}
        data = b"".join(decompress(_decode(part, "data")) for part in [first, *(found[name] for name in others)])
    except (KeyError, ValueError, DamageError):
        return None
    return data if hashlib.sha256(data).hexdigest() == sha256 else None


def manifest_record(manifest: Manifest) -> Record:
    return Record(manifest.header.key, {"kind": "manifest", "format": FORMAT, "data": _encode(pack(manifest))})


def read_manifests(chroma: Chroma) -> dict[str, Manifest]:
    """Those that can be read. Any other is as good as missing, and is written again from the catalog."""
    manifests: dict[str, Manifest] = {}
    for record in chroma.get("files", sorted(chroma.ids("files", {"kind": "manifest"}))):
        check_format(int((record.metadata or {}).get("format", FORMAT)))
        try:
            manifests[record.id] = unpack(_decode(record, "data"), Manifest)
        except DamageError:
            continue
    return dict(sorted(manifests.items()))


def embedder_record(name: str) -> Record:
    return Record(EMBEDDER_RECORD, {"name": name})


def read_embedder(chroma: Chroma) -> str | None:
    names = ((record.metadata or {}).get("name") for record in chroma.get("files", [EMBEDDER_RECORD]))
    return next((str(name) for name in names if name), None)


class Destination(Protocol):
    def put(self, shelf: Shelf, records: Sequence[Record]) -> None: ...
    def delete(self, shelf: Shelf, ids: Sequence[str]) -> None: ...


class Mirror:
    """Writes to Chroma on a thread of its own, in bounded batches. It opens Chroma only if there is a write."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Destination]]) -> None:
        self._connect = connect
        self._chroma: Destination | None = None
        self._session = ExitStack()
        self._thread = ThreadPoolExecutor(1, "chroma")
        self._in_flight: list[Future[None]] = []
        self._waiting: dict[Shelf, dict[str, Record]] = {}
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

    def put(self, shelf: Shelf, record: Record) -> None:
        waiting = self._waiting.setdefault(shelf, {})
        waiting[record.id] = record
        self._characters += sum(len(value) for value in (record.metadata or {}).values() if isinstance(value, str))
        if len(waiting) >= BATCH_RECORDS or self._characters >= _BATCH_CHARACTERS:
            self.send()

    def delete(self, shelf: Shelf, ids: Sequence[str]) -> None:
        if ids:
            self._submit(lambda chroma: chroma.delete(shelf, ids))

    def flush(self) -> None:
        """Return once Chroma holds everything that was put, or raise."""
        self.send()
        while self._in_flight:
            self._in_flight.pop(0).result()

    def send(self) -> None:
        """Start writing what was put."""
        waiting, self._waiting, self._characters = self._waiting, {}, 0

        def write(chroma: Destination) -> None:
            for shelf, records in waiting.items():
                chroma.put(shelf, list(records.values()))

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
