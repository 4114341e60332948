"""Building the lexical index with a run, so that the first search need not."""

import os
from pathlib import Path

from .child import parent, run_child
from .snapshot import Snapshot
from .store.catalog import Catalog
from .store.contents import Contents
from .store.manifest import Header
from .store.store import Store


class _Uncommitted(Contents):
    def __init__(self, store: Store, catalog: Catalog, header: Header) -> None:
        super().__init__(catalog, header)
        self.digest = header.digest
        self.cache_directory = store.cache / header.key


def prepare_ahead(store: Store, catalog: Catalog, header: Header) -> None:
    """An index is known by the digest of its files, so it can be built before they are committed."""
    from .search.cache import open_index

    contents = _Uncommitted(store, catalog, header)
    if not _has_huge_file(contents):
        open_index(contents)


def prepare_search(directory: Path, snapshot: Snapshot, *, has_changed: bool) -> None:
    if has_changed and _has_huge_file(snapshot):
        run_child(__name__, (os.fsencode(directory), snapshot.is_target))
    snapshot.searcher.prepare()  # opens what has been built, or builds it after all


def _has_huge_file(contents: Contents) -> bool:
    """Those are indexed by a process of their own, since the allocator would keep what tantivy took for them."""
    return any(file.size > contents.header.limits.max_parse_bytes for file in contents.files.values())


def main() -> None:
    from .base import KnowledgeBase

    directory, is_target = parent().receive(tuple[bytes, bool])
    KnowledgeBase(os.fsdecode(directory)).snapshot(is_target).searcher.prepare()
