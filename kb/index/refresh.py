"""Catching up before a read: with the working tree, with a shared server, and with a write that was cut short."""

import logging
import os
from contextlib import closing
from pathlib import Path

from ..errors import BusyError, CodekenError, DamageError, FormatError, InputError, StoreError
from ..store.manifest import Header, snapshot_key
from ..store.store import Store
from .pipeline import Indexing, is_outdated

log = logging.getLogger(__name__)


def refresh(store: Store, is_target: bool) -> CodekenError | None:
    """Never waits. Where what is stored can still answer, a failure is returned and not raised."""
    store.require()
    had_catalog = store.catalog_file.exists()
    try:
        if not had_catalog:
            _catch_up(store)
        _follow(store, is_target)
    except (DamageError, FormatError):
        raise
    except CodekenError as error:
        if not had_catalog and not isinstance(error, BusyError) and not _has_snapshots(store):
            raise
        return error
    return None


def try_upgrade(store: Store) -> None:
    """Never waits. What another version scanned can also be read as it is, only more slowly."""
    if is_outdated(store) and not store.is_read_only:
        try:
            _catch_up(store)
        except StoreError as error:
            log.warning("The upgrade of the knowledge base did not finish, and it is read as it is: %s.", error)


def last_indexed(store: Store, is_target: bool) -> Header | None:
    """A side's working tree or, if it has none, the commit that was added last."""
    with closing(store.read()) as catalog:
        headers = catalog.headers()
    of_side = (header for header in headers.values() if header.is_target == is_target)
    return headers.get(snapshot_key(is_target)) or max(of_side, key=lambda header: header.written_at, default=None)


def folder_of(store: Store, header: Header) -> Path | None:
    """The folder that was indexed, or None for a snapshot from a server. Raises if it is gone.

    A knowledge base inside its project moves with it. Moved alone, it must not take its new parent for the project.
    """
    root = store.root_of(header)
    if root is None:
        return None
    if not root.is_dir():
        raise InputError(f"the folder {root} is gone")
    if root.name != header.name:
        with closing(store.read()) as catalog:
            paths = catalog.files(header.key)
        if 2 * sum(os.path.lexists(root / path) for path in paths) < len(paths):
            raise InputError(f"the folder {header.name} is gone from around the knowledge base")
    return root


def _follow(store: Store, is_target: bool) -> None:
    header = last_indexed(store, is_target)
    try:
        root = folder_of(store, header) if header and header.commit is None else None
    except InputError:
        _catch_up(store)
        raise
    if header is None or root is None:
        _catch_up(store)
        return
    with closing(Indexing(store, root, is_target, None, header.selection)) as indexing:
        indexing.follow(header)


def _catch_up(store: Store) -> None:
    """A writer's turn begins by taking over the server's changes, healing and upgrading."""
    if store.is_remote or store.needs_healing or is_outdated(store):
        from .recovery import writer

        with writer(store, wait=False):
            pass


def _has_snapshots(store: Store) -> bool:
    return store.catalog_file.exists() and any(last_indexed(store, is_target) for is_target in (False, True))
