"""The snapshots that a process has open. Each holds a transaction, so outdated ones must not linger."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakSet

from .revisions import choose_header
from .snapshot import Snapshot
from .store.catalog import Catalog, log_size
from .store.store import Store

if TYPE_CHECKING:
    from .search.embeddings.embedders import Embedder

_MOST_OUTDATED = 4
_LARGEST_LOG = 4_000_000


class Readers:
    """Hands out the same snapshot, with all that it has cached, until the next write."""

    def __init__(self, store: Store, embedder: Callable[[str | None], Embedder]) -> None:
        self._store = store
        self._embedder = embedder
        self._mutex = threading.RLock()
        self._state: tuple[str | None, str] | None = None
        self._current: dict[str, Snapshot] = {}
        self._outdated: WeakSet[Snapshot] = WeakSet()

    def snapshot(self, is_target: bool, rev: str | None) -> Snapshot:
        with self._mutex:
            catalog = self._store.read()
            if self._state != _state_of(catalog):
                self._move_on(catalog)
            header = choose_header(self._store, catalog, is_target, rev)
            if header.key not in self._current:
                self._current[header.key] = Snapshot(self._store, catalog, header, self._embedder)
            return self._current[header.key]

    def close(self) -> None:
        """A snapshot that a caller still holds stays usable."""
        with self._mutex:
            self._retire(tolerated=0)

    def _move_on(self, catalog: Catalog) -> None:
        """SQLite empties its log only in a moment with no reader, which a server never has unless it makes one."""
        if self._current:
            is_log_large = log_size(catalog.file) > _LARGEST_LOG
            self._retire(tolerated=0 if is_log_large else _MOST_OUTDATED)
            if is_log_large:
                catalog.trim_log()
        self._state = _state_of(catalog)

    def _retire(self, tolerated: int) -> None:
        self._outdated.update(self._current.values())
        self._current = {}
        if len(self._outdated) > tolerated:
            gc.collect()  # a snapshot and its graph refer to each other, and a quiet process may never collect them


def _state_of(catalog: Catalog) -> tuple[str | None, str]:
    return catalog.meta("generation"), catalog.access
