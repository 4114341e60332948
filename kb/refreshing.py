"""Catching up before a read: with the working tree, with a shared server, and with a write that was cut short."""

import logging
from contextlib import closing

from .errors import BusyError, CodekenError, DamageError, FormatError
from .indexing import Indexing
from .store.manifest import Header, snapshot_key
from .store.store import Store

log = logging.getLogger(__name__)


def refresh(store: Store, is_target: bool) -> bool:
    """Never waits. Where what is stored can still answer, a failure is only a notice."""
    store.require()
    had_catalog = store.catalog_file.exists()
    try:
        if not had_catalog:
            _take_turn(store)
        _follow(store, is_target)
    except (DamageError, FormatError):
        raise
    except CodekenError as error:
        if not had_catalog and not isinstance(error, BusyError) and not _has_snapshots(store):
            raise
        say_stale(error)
        return False
    return True


def say_stale(cause: CodekenError) -> None:
    log.warning("Answering from what is stored: %s.", str(cause).rstrip("."))


def last_indexed(store: Store, is_target: bool) -> Header | None:
    """A side's working tree or, if it has none, the commit that was added last."""
    with closing(store.read()) as catalog:
        headers = catalog.headers()
    of_side = (header for header in headers.values() if header.is_target == is_target)
    return headers.get(snapshot_key(is_target)) or max(of_side, key=lambda header: header.written_at, default=None)


def _follow(store: Store, is_target: bool) -> None:
    header = last_indexed(store, is_target)
    root = store.root_of(header) if header and header.commit is None else None
    if header is not None and root is not None and root.is_dir():
        with closing(Indexing(store, root, is_target, None, header.selection)) as indexing:
            indexing.follow(header)
        return
    if store.is_remote or store.needs_healing:
        _take_turn(store)
    if root is not None:
        raise CodekenError(f"the folder {root} is gone")


def _take_turn(store: Store) -> None:
    """A writer's turn begins by catching up with the server, and by healing."""
    from .store.session import writer

    with writer(store, wait=False):
        pass


def _has_snapshots(store: Store) -> bool:
    return store.catalog_file.exists() and any(last_indexed(store, is_target) for is_target in (False, True))
