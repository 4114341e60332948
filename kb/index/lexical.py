"""Building the lexical index while indexing, so that the first search need not."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..child import cores, parent, run_children
from ..search.lexical.cache import build_shards, open_index, staging
from ..search.lexical.index import MAX_SHARDS, shard_paths
from ..store.catalog import read_catalog
from ..store.contents import Contents

HUGE_PROJECT_BYTES = 20_000_000
FILES_PER_CHILD = 500


@dataclass(frozen=True)
class _Job:
    catalog: bytes
    snapshot: str
    worker: int
    workers: int
    folder: bytes


def build_lexical_index(contents: Contents, parsed: int) -> None:
    """`parsed` counts the files that this run scanned. What `needs_children` must have been committed."""
    workers = 0
    if needs_children(contents, parsed):
        workers = min(cores(), len(shard_paths(contents)), 1 + parsed // FILES_PER_CHILD)
    with ExitStack() as stack:
        folders = [os.fsencode(stack.enter_context(staging(contents))) for _ in range(workers)]
        catalog, key = os.fsencode(contents.catalog.file), contents.header.key
        run_children(__name__, [_Job(catalog, key, worker, workers, folder) for worker, folder in enumerate(folders)])
        open_index(contents)  # takes the shards that have been built, and builds the rest


def needs_children(contents: Contents, parsed: int) -> bool:
    """Child processes divide the work, and give back the memory that tantivy took. Each edit rebuilds one shard."""
    sizes = [file.size for file in contents.files.values()] if parsed else []
    rebuilt = sum(sizes) * min(parsed / MAX_SHARDS, 1)
    return rebuilt > HUGE_PROJECT_BYTES or max(sizes, default=0) > contents.header.limits.max_parse_bytes


def main() -> None:
    job = parent().receive(_Job)
    catalog = read_catalog(Path(os.fsdecode(job.catalog)))
    contents = Contents(catalog, catalog.headers()[job.snapshot])
    build_shards(contents, job.worker, job.workers, Path(os.fsdecode(job.folder)))
