"""A new catalog, from whatever is still sound in the old one and in Chroma."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..errors import StoreError
from .catalog import Catalog
from .derive import restore_snapshot, restore_vectors
from .manifest import Manifest
from .mirror import read_blob, read_manifests
from .store import Store
from .transaction import Transaction, create_catalog, remove_catalog, replace_catalog
from .vectors import is_intact

Found = TypeVar("Found")


def rebuild_catalog(store: Store) -> list[str]:
    """Call with the writer lock held. Returns a line for each file that neither store has any longer."""
    draft = store.catalog_file.with_name("catalog.rebuilt")
    try:
        create_catalog(draft)
        lost = _salvage_into(draft, store)
        store.unsettle()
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
            paths = restore_snapshot(new, manifest, root, blob)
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
