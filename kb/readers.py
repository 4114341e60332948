"""Which snapshot a side and a revision mean, and the snapshots that a process has open."""

import gc
import logging
import threading
from dataclasses import dataclass
from weakref import WeakSet

from .errors import CodekenError, InputError
from .records import side_name
from .settings import SecretSettings, read_section
from .snapshot import Snapshot
from .store.catalog import Catalog, log_size
from .store.manifest import Header, snapshot_key
from .store.store import Store
from .store.vectors import EmbedQuery, Vectors

log = logging.getLogger(__name__)

_SHORTEST_HASH = 4
_MOST_OUTDATED = 4
_LARGEST_LOG = 4_000_000


class Readers:
    """Hands out the same snapshot, with all that it has cached, until the next write.

    Each holds a transaction, so outdated ones must not linger.
    """

    def __init__(self, store: Store, embed_query: EmbedQuery, exact_vectors: bool) -> None:
        self._store = store
        self._embed_query = embed_query
        self._exact_vectors = exact_vectors
        self._mutex = threading.RLock()
        self._state: tuple[str | None, str] | None = None
        self._current: dict[str | tuple[str, SecretSettings], Snapshot] = {}
        self._outdated: WeakSet[Snapshot] = WeakSet()

    def snapshot(self, is_target: bool, rev: str | None, *, masked: bool = False) -> Snapshot:
        with self._mutex:
            catalog = self._store.read()
            if self._state != _state_of(catalog):
                self._move_on(catalog)
            header = choose_header(self._store, catalog, is_target, rev)
            if header.key not in self._current:
                vectors = Vectors(self._store, catalog, header.key, self._embed_query, self._exact_vectors)
                self._current[header.key] = Snapshot(catalog, header, self._store.root_of(header), vectors)
            return self._masked(self._current[header.key]) if masked else self._current[header.key]

    def close(self) -> None:
        """A snapshot that a caller still holds stays usable."""
        with self._mutex:
            self._retire(tolerated=0)

    def _masked(self, original: Snapshot) -> Snapshot:
        from .masked import MaskedSnapshot

        settings = read_section(original.root, "secrets", SecretSettings)
        key = (original.header.key, settings)
        if key not in self._current:
            self._current[key] = MaskedSnapshot(original, settings) if settings.mask else original
        return self._current[key]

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


@dataclass(frozen=True)
class SnapshotInfo:
    is_target: bool
    rev: str | None
    """The name under which the commit was last indexed; None for the working tree."""
    commit: str | None
    files: int
    name: str
    root: str | None

    @property
    def key(self) -> str:
        return snapshot_key(self.is_target, self.commit)


def describe_snapshots(store: Store, catalog: Catalog) -> list[SnapshotInfo]:
    headers = sorted(catalog.headers().values(), key=lambda h: (h.is_target, h.commit is not None, h.written_at))
    count = "SELECT count(scan) FROM entries WHERE snapshot = ?"
    return [
        SnapshotInfo(
            is_target=header.is_target,
            rev=header.revs[-1] if header.revs else None,
            commit=header.commit,
            files=catalog.value(count, catalog.snapshot_id(header.key)),
            name=header.name,
            root=None if header.root is None else str(store.root_of(header)),
        )
        for header in headers
    ]


def choose_header(store: Store, catalog: Catalog, is_target: bool, rev: str | None) -> Header:
    of_side = [header for header in catalog.headers().values() if header.is_target == is_target]
    commits = sorted((header for header in of_side if header.commit), key=lambda header: -header.written_at)
    if chosen := next(iter(_meant(store, of_side, commits, rev)), None):
        return chosen

    flag = " --target" if is_target else ""
    indexed = ", ".join(header.revs[-1] for header in commits[:10])
    if rev is not None:
        others = f" (indexed: {indexed})" if indexed else ""
        raise InputError(f"revision {rev} is not indexed{others}; add it with `codeken index{flag} --rev {rev}`")
    if indexed:
        raise InputError(f"only git snapshots are indexed ({indexed}); pass --rev, or run `codeken index{flag}`")
    raise InputError(f"no {side_name(is_target)} project is indexed; run `codeken index PATH{flag}`")


def _meant(store: Store, of_side: list[Header], commits: list[Header], rev: str | None) -> list[Header]:
    """A name such as HEAD moves, so git's reading of it today comes before the name that was stored."""
    if rev is None:
        return [header for header in of_side if header.commit is None]
    if exact := [header for header in commits if header.commit == rev]:
        return exact
    today = _commit_of(store, commits[0], rev) if commits else None
    if current := [header for header in commits if header.commit == today]:
        return current
    if named := [header for header in commits if rev in header.revs]:
        if today is not None:
            log.warning("%s has moved since it was indexed; this is commit %.12s.", rev, named[0].commit)
        return named
    by_hash = [h for h in commits if len(rev) >= _SHORTEST_HASH and (h.commit or "").startswith(rev.lower())]
    return by_hash if len(by_hash) == 1 else []


def _commit_of(store: Store, header: Header, rev: str) -> str | None:
    from .files.git import resolve_commit

    root = store.root_of(header)
    if root is None or not root.is_dir():
        return None
    try:
        return resolve_commit(root, rev)
    except CodekenError:
        return None
