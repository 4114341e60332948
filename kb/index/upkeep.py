"""Looking after the store: finding damage, repairing it, dropping snapshots and giving disk back."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ..errors import DamageError, StoreError
from ..records import text_hash
from ..scan.result import SCAN_VERSION
from ..store.catalog import Catalog
from ..store.chroma.client import Chroma, Record
from ..store.chroma.records import chunk_text_of, read_blob, read_embedder, read_manifests
from ..store.codec import decompress, fingerprint
from ..store.contents import Contents
from ..store.resolutions import Resolutions
from ..store.store import Store
from ..store.sync import changing, check_whole, expected_ids, placements, publish, sync_chroma, vector_records
from ..store.transaction import Transaction, summary_key
from ..store.vectors import is_intact
from .recovery import pull, rebuild_catalog, writer

log = logging.getLogger(__name__)

_IDENTITY = ("name", "content_hash", "chunk_type", "source_file_path", "is_target")
_MOST_PROBLEMS = 50


@dataclass(frozen=True)
class Verdict:
    problems: tuple[str, ...]
    repaired: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(store: Store, *, repair: bool) -> Verdict:
    """Whatever keeps the check or the repair from its end, such as a server that is down, is a problem too."""
    store.require()
    try:
        if store.is_read_only:
            return _verify_copy(store, repair=repair)
        with store.locked(wait=True):
            in_catalog, in_chroma = examine(store)
            found = (*in_catalog, *in_chroma)
            if not (repair and found):
                return Verdict(found)
            lost = rebuild_catalog(store) if in_catalog else []
            with closing(store.read()) as catalog:
                sync_chroma(store, catalog, afresh=True, rewrite=True)
            shutil.rmtree(store.cache, ignore_errors=True)
            left = [problem for problems in examine(store) for problem in problems]
            return Verdict((*lost, *left), repaired=found)
    except StoreError as error:
        return Verdict((str(error),))


def _verify_copy(store: Store, *, repair: bool) -> Verdict:
    """Chroma can't even be read without writing to it, so a read-only store is checked in a temporary copy."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Store(Path(folder))
        try:
            for file in store.directory.rglob("*"):
                if file.is_file() and not file.is_relative_to(store.cache):
                    copied = copy.directory / file.relative_to(store.directory)
                    copied.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, copied)
        except OSError as error:
            raise StoreError(f"a read-only store is checked in a copy, which could not be made: {error}") from error
        problems = verify(copy, repair=False).problems
        copy.release()
    return Verdict((*problems, f"{store.directory} is read-only; repair a copy") if problems and repair else problems)


def drop_snapshot(store: Store, key: str) -> None:
    with writer(store) as catalog, changing(store) as chroma:
        chroma.delete("files", [key])
        catalog.drop_snapshot(key)
        publish(catalog, chroma, None)
    shutil.rmtree(store.cache / key, ignore_errors=True)


def collect_garbage(store: Store) -> None:
    """Deleting from Chroma frees no disk, so embedded Chroma is written anew."""
    store.require()
    with writer(store) as catalog:
        catalog.sweep()
        catalog.commit()
        check_whole(catalog)
        kept = {key for key, header in catalog.headers().items() if header.commit is None}
        for folder in store.cache.glob("*-*"):
            if folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)
        sync_chroma(store, catalog, afresh=True)
        catalog.compact()


def examine(store: Store) -> tuple[list[str], list[str]]:
    """The catalog's problems, and Chroma's, which only a sound catalog can judge. Call with the writer lock held."""
    if not store.catalog_file.exists():
        return ["catalog: it is missing"], []
    try:
        with closing(Transaction(store.catalog_file)) as catalog:
            if store.is_remote:
                pull(store, catalog)
            identities = _examine_catalog(catalog)
            return [], _examine_chroma(store, catalog, identities)
    except DamageError as error:
        return [f"catalog: {error.cause.removeprefix('catalog: ')}"], []


def _examine_catalog(catalog: Catalog) -> dict[str, str]:
    """Raise at the first damage. Returns what identifies each record."""
    if (finding := catalog.value("PRAGMA integrity_check")) != "ok":
        raise DamageError(" ".join(finding.split()))
    for key, header in catalog.headers().items():
        if catalog.manifest(header).digest != header.digest:
            raise DamageError(f"the files of snapshot {key} are not those that were committed")
        if header.is_scanned_by(SCAN_VERSION) and not Resolutions(Contents(catalog, header)).is_intact():
            raise DamageError(f"the graph of snapshot {key} does not match its index")
    for part in catalog.column("SELECT id FROM bundles"):
        decompress(catalog.facts(part))
        if (tree := catalog.tree(part)) is not None:
            decompress(tree)
    if any(key != summary_key(str(text)) for key, text in catalog.rows("SELECT key, text FROM summaries")):
        raise DamageError("a summary does not have its hash")
    if not all(map(is_intact, catalog.column("SELECT data FROM vectors"))):
        raise DamageError("a vector does not have its checksum")
    derived: dict[str, str] = {}
    try:
        derived.update((found.record.id, _identity(found.record)) for found in placements(catalog))
    except (LookupError, TypeError, ValueError) as error:
        raise DamageError("its tables do not fit together") from error
    if differing := derived.keys() ^ set(catalog.column("SELECT record FROM placements")):
        raise DamageError(f"{len(differing)} records do not have their hash")
    return derived


def _examine_chroma(store: Store, catalog: Catalog, identities: dict[str, str]) -> list[str]:
    if store.lacks_chroma or not (catalog.headers() or store.is_remote or store.has_chroma_folder):
        return []
    problems: list[str] = []
    try:
        with store.chroma.reading() as chroma:
            problems.extend(_differences(catalog, chroma, identities))
    except StoreError as error:
        if store.is_remote:
            raise
        problems.append(str(error).partition(";")[0])
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more"]
    return [f"chroma: {problem}" for problem in problems]


def _differences(catalog: Catalog, chroma: Chroma, identities: dict[str, str]) -> Iterator[str]:
    import numpy as np

    manifests, headers = read_manifests(chroma), catalog.headers()
    if any(
        ours.root is None and key in manifests and manifests[key].header.scanner != ours.scanner
        for key, ours in headers.items()
    ):
        log.warning("Another version of codeken wrote the project on the server, so only the catalog was checked.")
        return
    expected = expected_ids(catalog)
    for collection, ids in expected.items():
        present = chroma.ids(collection)
        if missing := ids - present:
            yield f"{len(missing)} records are missing from {collection}, such as {min(missing)}"
        if extra := present - ids:
            yield f"{len(extra)} records in {collection} belong to no snapshot, such as {min(extra)}"
    for record in chroma.get("chunks", sorted(expected["chunks"])):
        if _identity(record) != identities[record.id] or not _has_its_hash(record):
            yield f"chunk {record.id} does not have its hash"
    for sha256 in catalog.column("SELECT sha256 FROM blobs ORDER BY sha256"):
        if read_blob(chroma, sha256) is None:
            yield f"the bytes of file {sha256[:12]} are missing or do not have their hash"
    for key, header in headers.items():
        if key not in manifests or manifests[key].digest != header.digest:
            yield f"the manifest of snapshot {key} is not the catalog's"
    if read_embedder(chroma) != catalog.meta("embedder"):
        yield "its embedder is not the catalog's"
        return
    for batch in vector_records(catalog, sorted(expected["vectors"])):
        ours = {record.id: record.vector for record in batch}
        for record in chroma.get("vectors", sorted(ours)):
            if np.shape(record.vector) != ours[record.id].shape or not np.allclose(
                record.vector, ours[record.id], atol=2e-3
            ):
                yield f"vector {record.id} is not the catalog's"


def _identity(record: Record) -> str:
    return fingerprint(*((record.metadata or {}).get(field) for field in _IDENTITY))


def _has_its_hash(record: Record) -> bool:
    try:
        return text_hash(chunk_text_of(record)) == (record.metadata or {}).get("content_hash")
    except DamageError:
        return False
