"""A writer's turn: take the lock, heal what the last writer left, change both stores in the safe order."""

import logging
import shutil
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial

from ..errors import StoreError
from .catalog import Catalog
from .delegate import delegated
from .derive import check_whole, reconcile, restore_snapshot, restore_vectors
from .manifest import Header
from .mirror import Destination, Mirror, manifest_record, read_blob, read_manifests
from .rebuild import rebuild_catalog
from .store import Store
from .transaction import Transaction, create_catalog

log = logging.getLogger(__name__)


@contextmanager
def writer(store: Store, *, wait: bool = True, sync: bool = True) -> Generator[Transaction]:
    """An open transaction on a sound store. What is not committed inside is rolled back."""
    with store.locked(wait=wait):
        if not store.catalog_file.exists():
            _begin_catalog(store)
        with closing(Transaction(store.catalog_file)) as catalog:
            if store.is_remote and (sync or store.needs_healing):
                pull(store, catalog)
            if store.needs_healing and (store.is_unsettled or catalog.headers() or store.is_dirty):
                _heal(store, catalog)
            yield catalog


@contextmanager
def changing(store: Store, *, is_large: bool = False) -> Generator[Mirror]:
    """Until this ends well, a marker tells the next writer that the two stores may differ."""

    def connect() -> AbstractContextManager[Destination]:
        store.unsettle()
        return delegated(store.directory) if is_large and not store.is_remote else store.chroma.writing()

    with Mirror(connect) as mirror:
        yield mirror
        mirror.flush()
    store.settle()


def publish(catalog: Transaction, mirror: Mirror, header: Header | None) -> None:
    """Records, then the manifest that needs them, then the commit, and only then the records nobody needs."""
    mirror.flush()
    if header is not None:
        mirror.put("files", manifest_record(catalog.manifest(header)))
        mirror.flush()
    unused = catalog.sweep()
    catalog.commit()
    mirror.delete("chunks", unused.chunks)
    mirror.delete("files", unused.blobs)
    mirror.delete("vectors", unused.vectors)


def realign(store: Store, catalog: Catalog, *, afresh: bool, rewrite: bool = False) -> None:
    """Make Chroma hold what the catalog does. `afresh` erases embedded Chroma first."""
    store.unsettle()
    with store.chroma.writing(afresh=afresh) as chroma:
        reconcile(catalog, chroma, rewrite=rewrite)
    if store.is_remote:
        shutil.rmtree(store.chroma_folder, ignore_errors=True)  # left by a move to the server, which is now whole
    store.settle()


def _begin_catalog(store: Store) -> None:
    if not store.is_remote and store.has_chroma_folder:
        log.warning("The catalog is missing; rebuilding it from Chroma.")
        for problem in rebuild_catalog(store):
            log.warning("%s", problem)
    else:
        create_catalog(store.catalog_file)


def _heal(store: Store, catalog: Transaction) -> None:
    if catalog.headers() and not store.is_remote:
        log.warning("Bringing Chroma back in line with the catalog, after a write that did not finish.")
    if store.is_dirty and store.has_chroma_folder:
        check_whole(catalog)
    realign(store, catalog, afresh=store.is_dirty or not store.has_chroma_folder)


def pull(store: Store, catalog: Transaction) -> None:
    """Take over what others wrote to the shared project, and note what the server has lost."""
    ours = catalog.headers()
    with store.chroma.reading() as chroma:
        theirs = read_manifests(chroma)
        changed = False
        for key, manifest in theirs.items():
            if key in ours and ours[key].state == manifest.header.state:
                continue
            changed = True
            root = ours[key].root if key in ours else None
            if lost := restore_snapshot(catalog, manifest, root, partial(read_blob, chroma)):
                if root is None:
                    raise StoreError(f"the server lacks {lost[0]}; try again, or have its owner run `codeken index`")
                store.unsettle()
        for key in ours.keys() - theirs.keys():
            if ours[key].root is None and theirs:
                catalog.drop_snapshot(key)
                changed = True
            elif ours[key].root is not None:
                store.unsettle()
        if changed:
            catalog.sweep()
        changed |= restore_vectors(catalog, chroma)
    catalog.commit(announce=changed)
