"""Chunks, files' bytes and manifests as Chroma records, and back."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...errors import DamageError
from ...records import Chunk, FileRecord, Piece
from ..chunks import place_pieces, tree_parts
from ..codec import compress, decompress, pack, unpack
from ..manifest import FORMAT, Header, Manifest, check_format
from .client import Chroma, CollectionName, Metadata, Record

EMBEDDER_RECORD = "embedder"
_BLOB_PART_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Placement:
    """A record, the collection that it goes to, and its kind: a chunk type, or `blob` for a part of a file's bytes."""

    collection: CollectionName
    kind: str
    record: Record


def chunk_placements(header: Header, path: str, pieces: Iterable[Piece]) -> Iterator[Placement]:
    for chunk in place_pieces(pieces, path, header.is_target):
        yield Placement("chunks", chunk.chunk_type, _chunk_record(chunk))


def scan_placements(
    header: Header, file: FileRecord, data: bytes, pieces: Sequence[Piece], tree: bytes | None
) -> Iterator[Placement]:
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
