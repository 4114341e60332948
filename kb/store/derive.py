"""Each store from the other: Chroma's records from the catalog, and the catalog from manifests and bytes."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace

from ..errors import DamageError
from ..files.source import Candidate, Listing
from .catalog import Catalog
from .chroma import BATCH_RECORDS, Chroma, Record, Shelf
from .contents import Contents
from .manifest import Manifest
from .mirror import (
    EMBEDDER_RECORD,
    Mirror,
    Placement,
    chunk_placements,
    embedder_record,
    manifest_record,
    read_embedder,
    scan_placements,
)
from .transaction import Transaction
from .update import Update
from .vectors import decode_vector, encode_vector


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


def expected_ids(catalog: Catalog) -> dict[Shelf, set[str]]:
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


def reconcile(catalog: Catalog, chroma: Chroma, *, rewrite: bool = False) -> None:
    """Make Chroma hold exactly what the catalog does. `rewrite` trusts none of the records that it has."""
    embedder = catalog.meta("embedder")
    if read_embedder(chroma) != embedder:
        chroma.clear("vectors")
    expected = expected_ids(catalog)
    present = {shelf: chroma.ids(shelf) for shelf in expected}
    missing = {shelf: set(ids) if rewrite else ids - present[shelf] for shelf, ids in expected.items()}

    missing["files"] -= {*catalog.headers(), EMBEDDER_RECORD}
    if missing["chunks"] or missing["files"]:
        with Mirror(lambda: nullcontext(chroma)) as mirror:
            for placement in placements(catalog):
                if placement.record.id in missing[placement.shelf]:
                    missing[placement.shelf].remove(placement.record.id)
                    mirror.put(placement.shelf, placement.record)
            mirror.flush()
    for batch in vector_records(catalog, sorted(missing["vectors"])):
        chroma.put("vectors", batch)
    if embedder:
        chroma.put("files", [embedder_record(embedder)])
    for header in catalog.headers().values():
        chroma.put("files", [manifest_record(catalog.manifest(header))])
    for shelf, ids in expected.items():
        chroma.delete(shelf, sorted(present[shelf] - ids))


class _StoredSource:
    def __init__(self, manifest: Manifest, read_blob: Callable[[str], bytes | None]) -> None:
        self._manifest = manifest
        self._read_blob = read_blob

    def list(self) -> Listing:
        candidates = [Candidate(path, 0, stamp=sha256) for path, sha256 in self._manifest.files.items()]
        return Listing(candidates, list(self._manifest.skipped))

    def read(self, candidate: Candidate) -> bytes:
        data = self._read_blob(candidate.stamp)
        if data is None:
            raise OSError("lost from both the catalog and Chroma")
        return data

    def close(self) -> None:
        """Nothing was opened."""


def restore_snapshot(
    catalog: Transaction, manifest: Manifest, root: str | None, read_blob: Callable[[str], bytes | None]
) -> list[str]:
    """Scan a manifest's files into the catalog. Returns the paths whose bytes could not be had."""
    source = _StoredSource(manifest, read_blob)
    header = Update(catalog, None, replace(manifest.header, root=root)).run(source, source.list()).header
    return sorted(manifest.files.keys() - catalog.files(header.key).keys())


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
