"""Building the lexical index with a run, so that the first search need not."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .child import cores, parent, run_children
from .snapshot import Snapshot
from .store.catalog import Catalog
from .store.contents import Contents
from .store.manifest import Header
from .store.store import Store

HUGE_PROJECT_BYTES = 20_000_000
FILES_PER_CHILD = 500


@dataclass(frozen=True)
class _Order:
    directory: bytes
    is_target: bool
    share: int
    shares: int
    folder: bytes


class _Uncommitted(Contents):
    def __init__(self, store: Store, catalog: Catalog, header: Header) -> None:
        super().__init__(catalog, header)
        self.digest = header.digest
        self.cache_directory = store.cache / header.key


def prepare_ahead(store: Store, catalog: Catalog, header: Header) -> None:
    """An index is known by the digest of its files, so it can be built before they are committed."""
    from .search.lexical.cache import open_index

    contents = _Uncommitted(store, catalog, header)
    if not _is_huge(contents):
        open_index(contents)


def prepare_search(directory: Path, snapshot: Snapshot, parsed: int) -> None:
    """`parsed` counts the files that this run scanned."""
    from .search.lexical.cache import staging
    from .search.lexical.index import shard_paths

    shares = 0
    if parsed and _is_huge(snapshot):
        shares = min(cores(), len(shard_paths(snapshot)), 1 + parsed // FILES_PER_CHILD)
    with ExitStack() as stack:
        folders = [stack.enter_context(staging(snapshot)) for _ in range(shares)]
        orders = [
            _Order(os.fsencode(directory), snapshot.is_target, share, shares, os.fsencode(folder))
            for share, folder in enumerate(folders)
        ]
        run_children(__name__, orders)
        snapshot.searcher.prepare()  # takes what has been built, and builds the rest


def _is_huge(contents: Contents) -> bool:
    """Then child processes build the index: they share the work, and the allocator would keep what tantivy took."""
    sizes = [file.size for file in contents.files.values()]
    return sum(sizes) > HUGE_PROJECT_BYTES or max(sizes, default=0) > contents.header.limits.max_parse_bytes


def main() -> None:
    from .base import KnowledgeBase
    from .search.lexical.cache import build_shards

    order = parent().receive(_Order)
    snapshot = KnowledgeBase(os.fsdecode(order.directory)).snapshot(order.is_target)
    build_shards(snapshot, order.share, order.shares, Path(os.fsdecode(order.folder)))
