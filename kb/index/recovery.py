"""Opening the store for writing: take over what a server holds, heal what a writer left, and upgrade old snapshots."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ..errors import StoreError
from ..scan.result import SCAN_VERSION
from ..store.catalog import Catalog
from ..store.chroma.records import read_blob, read_manifests
from ..store.contents import Contents
from ..store.manifest import Header, Manifest
from ..store.store import Store
from ..store.sync import changing, check_whole, publish, restore_vectors, sync_chroma
from ..store.transaction import Transaction, create_catalog, remove_catalog, replace_catalog
from ..store.update import Update
from ..store.vectors import is_intact
from ..text import counted
from .linking import link
from .scanning import StoredFiles, scan

log = logging.getLogger(__name__)

Found = TypeVar("Found")


@contextmanager
def writer(store: Store, *, wait: bool = True, sync: bool = True) -> Generator[Transaction]:
    """An open transaction on a sound and current store. What is not committed inside is rolled back."""
    with store.locked(wait=wait):
        if not store.catalog_file.exists():
            _begin_catalog(store)
        with closing(Transaction(store.catalog_file)) as catalog:
            if store.is_remote and (sync or store.needs_healing):
                pull(store, catalog)
            store.check_chroma()
            if store.needs_healing and (store.is_unsynced or catalog.headers() or store.is_dirty):
                _heal(store, catalog)
            outdated = [header for header in catalog.headers().values() if not header.is_scanned_by(SCAN_VERSION)]
            for header in outdated:
                _upgrade(store, catalog, header)
            if outdated and not store.is_remote:  # format 1's indexes can crash Chroma after many deletions
                check_whole(catalog)
                sync_chroma(store, catalog, afresh=True)
            yield catalog


def _begin_catalog(store: Store) -> None:
    if not store.is_remote and store.has_chroma_folder:
        log.warning("The catalog is missing; rebuilding it from Chroma.")
        for problem in rebuild_catalog(store):
            log.warning("%s", problem)
    else:
        create_catalog(store.catalog_file)


def _heal(store: Store, catalog: Transaction) -> None:
    if catalog.headers() and not store.is_remote:
        log.warning("Bringing Chroma back in line with the catalog, after damage or a write that did not finish.")
    if store.is_dirty and store.has_chroma_folder:
        check_whole(catalog)
    sync_chroma(store, catalog, afresh=store.is_dirty or not store.has_chroma_folder)


def pull(store: Store, catalog: Transaction) -> None:
    """Take over what others wrote to the shared project, and note what the server has lost."""
    ours = catalog.headers()
    with store.chroma.reading() as chroma:
        theirs = read_manifests(chroma)
        changed = False
        for key, manifest in theirs.items():
            if key in ours and _is_same(ours[key], manifest):
                continue
            changed = True
            root = ours[key].root if key in ours else None
            if lost := _restore(catalog, manifest, root, partial(read_blob, chroma)):
                if root is None:
                    raise StoreError(f"the server lacks {lost[0]}; try again, or have its owner run `codeken index`")
                store.mark_unsynced()
            if root is not None and not manifest.header.is_scanned_by(SCAN_VERSION):
                store.mark_unsynced()
        for key in ours.keys() - theirs.keys():
            if ours[key].root is None and theirs:
                catalog.drop_snapshot(key)
                changed = True
            elif ours[key].root is not None:
                store.mark_unsynced()
        if changed:
            catalog.sweep()
        changed |= restore_vectors(catalog, chroma)
    catalog.commit(announce=changed)


def _is_same(ours: Header, theirs: Manifest) -> bool:
    """Whether they hold the same files under the same settings, whichever version of the scanner read them."""
    settings = attrgetter("revs", "limits", "encodings", "languages")
    return settings(ours) == settings(theirs.header) and dataclasses.replace(theirs, header=ours).digest == ours.digest


def _upgrade(store: Store, catalog: Transaction, header: Header) -> None:
    """Scan a snapshot again from its stored bytes, in one commit. Until then it is read as it was."""
    manifest, old = catalog.manifest(header), Contents(catalog, header)
    log.warning("Scanning %s again, once, for this version of codeken.", counted(len(manifest.files), "stored file"))
    paths = {sha256: path for path, sha256 in manifest.files.items()}
    is_published = store.is_remote and header.root is not None  # only a project's owner rewrites it on a server
    with changing(store) if is_published else nullcontext() as chroma:
        update = Update(catalog, chroma, header.for_scanner(SCAN_VERSION))
        source = StoredFiles(manifest, lambda sha256: old.data(paths[sha256]))
        scan(update, source, source.list())
        update.inherit_vectors()
        link(update)
        upgraded = update.finish()
        if chroma is not None:
            publish(catalog, chroma, upgraded)
            return
    if not store.is_remote:
        store.mark_unsynced()
    catalog.sweep()
    catalog.commit()


def _restore(
    catalog: Transaction, manifest: Manifest, root: str | None, read_blob: Callable[[str], bytes | None]
) -> list[str]:
    """Scan a manifest's files into the catalog. Returns the paths whose bytes could not be had."""
    source = StoredFiles(manifest, read_blob)
    update = Update(catalog, None, replace(manifest.header, root=root).for_scanner(SCAN_VERSION))
    scan(update, source, source.list())
    link(update)
    return sorted(manifest.files.keys() - catalog.files(update.finish().key).keys())


def rebuild_catalog(store: Store) -> list[str]:
    """Call with the writer lock held. Returns a line for each file that neither store has any longer."""
    draft = store.catalog_file.with_name("catalog.rebuilt")
    try:
        create_catalog(draft)
        lost = _salvage_into(draft, store)
        store.mark_unsynced()
        replace_catalog(draft, store.catalog_file)
    finally:
        remove_catalog(draft)
    return lost


def _salvage_into(draft: Path, store: Store) -> list[str]:
    from_chroma = _insist if store.is_remote else _attempt
    with ExitStack() as stack:
        old = _attempt(lambda: stack.enter_context(closing(store.read())))
        chroma = from_chroma(lambda: stack.enter_context(store.chroma.salvaging()))
        new = stack.enter_context(closing(Transaction(draft)))

        def blob(sha256: str) -> bytes | None:
            data = _intact_blob(old, sha256) if old else None
            return from_chroma(partial(read_blob, chroma, sha256)) if data is None and chroma else data

        ours = _manifests(old) if old else {}
        manifests = ((chroma and from_chroma(lambda: read_manifests(chroma))) or {}) | ours
        if not manifests:
            raise StoreError("neither the catalog nor Chroma holds a snapshot; index the source into an empty folder")
        lost: list[str] = []
        for key, manifest in manifests.items():
            root = manifest.header.root if key in ours or not store.is_remote else None
            paths = _restore(new, manifest, root, blob)
            lost += [f"{path} ({key}) is lost from both stores; index its source again" for path in paths]
        if chroma:
            from_chroma(lambda: restore_vectors(new, chroma))
        if old:
            _attempt(lambda: _copy_vectors(old, new))
        new.commit()
    return lost


def _attempt(salvage: Callable[[], Found]) -> Found | None:
    try:
        return salvage()
    except StoreError:
        return None


def _insist(salvage: Callable[[], Found]) -> Found:
    """A server that fails has lost nothing, so the repair stops and can be tried again."""
    return salvage()


def _intact_blob(catalog: Catalog, sha256: str) -> bytes | None:
    data = _attempt(lambda: catalog.blob(sha256))
    return data if data is not None and hashlib.sha256(data).hexdigest() == sha256 else None


def _manifests(catalog: Catalog) -> dict[str, Manifest]:
    headers = _attempt(catalog.headers) or {}
    found = (_attempt(lambda header=header: catalog.manifest(header)) for header in headers.values())
    return {
        manifest.header.key: manifest for manifest in found if manifest and manifest.digest == manifest.header.digest
    }


def _copy_vectors(old: Catalog, new: Transaction) -> None:
    embedder = old.meta("embedder")
    if embedder is None or new.meta("embedder") not in (None, embedder):
        return
    new.set_meta("embedder", embedder)
    wanted = new.column("SELECT key FROM summaries EXCEPT SELECT key FROM vectors")
    rows = old.rows_among("SELECT key, data FROM vectors WHERE key IN ({})", wanted)
    new.add_vectors((key, data) for key, data in rows if is_intact(data))
