"""The knowledge base: the one object through which a project is indexed, kept current and read."""

from __future__ import annotations

import copy
import logging
import os
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from .errors import BusyError, CodekenError, DamageError, FormatError, InputError, StoreError
from .indexing import Indexing, IndexReport
from .location import refuse_if_tracked
from .progress import Progress, silent
from .revisions import SnapshotInfo, choose_header, describe_snapshots
from .settings import Selection
from .snapshot import Snapshot
from .store.manifest import Header, snapshot_key
from .store.store import Store

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from .search.embedders import Embedder
    from .store.upkeep import Verdict

log = logging.getLogger(__name__)


@dataclass
class _Loaded:
    """What the views of one knowledge base share."""

    mutex: threading.RLock = field(default_factory=threading.RLock)
    generation: str | None = None
    snapshots: dict[str, Snapshot] = field(default_factory=dict[str, Snapshot])
    embedder_mutex: threading.Lock = field(default_factory=threading.Lock)
    embedders: dict[str, Embedder] = field(default_factory=dict[str, "Embedder"])


class KnowledgeBase:
    """A source project, perhaps a target project, and git snapshots of either. Safe to share between threads.

    `embedder` is a model's hub name or folder, or any LangChain `Embeddings`; by default, the one last used.
    With `chroma_url`, chunks go to that server under the name `project`, and an empty knowledge base attaches to it.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        *,
        embedder: str | os.PathLike[str] | Embeddings | None = None,
        chroma_url: str | None = None,
        project: str | None = None,
    ) -> None:
        refuse_if_tracked(Path(directory).expanduser().absolute())
        self.directory = Path(directory).expanduser().resolve()
        self._store = Store(self.directory)
        self._embedder = os.fspath(embedder) if isinstance(embedder, os.PathLike) else embedder
        self._chroma_url = chroma_url
        self._project = project
        self._target = False
        self._rev: str | None = None
        self._loaded = _Loaded()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_empty(self) -> bool:
        """Nothing has been indexed yet, or the first run did not finish."""
        if not self._store.catalog_file.exists():
            return not self._store.exists
        with closing(self._store.read()) as catalog:
            return not catalog.headers() and not self._store.is_remote

    @property
    def project(self) -> str | None:
        """Its name on the Chroma server, if it uses one."""
        address = self._store.address()
        return address[1] if address else None

    def at(self, *, target: bool = False, rev: str | None = None) -> Self:
        """The same knowledge base, reading this side and revision unless told otherwise."""
        view = copy.copy(self)
        view._target, view._rev = target, rev
        return view

    def snapshot(self, target: bool | None = None, rev: str | None = None) -> Snapshot:
        """The last committed state of one side. Later writes do not change it."""
        is_target = self._target if target is None else target
        if not self._store.catalog_file.exists() and self._chroma_url is not None:
            self.refresh()
        catalog = self._store.read()
        header = choose_header(
            self._store, catalog, is_target, rev or (self._rev if is_target == self._target else None)
        )
        loaded, generation = self._loaded, catalog.meta("generation")
        with loaded.mutex:
            if loaded.generation != generation:
                loaded.generation, loaded.snapshots = generation, {}
            if header.key not in loaded.snapshots:
                loaded.snapshots[header.key] = Snapshot(self._store, catalog, header, self._load_embedder)
            return loaded.snapshots[header.key]

    def snapshots(self) -> list[SnapshotInfo]:
        with closing(self._store.read()) as catalog:
            return describe_snapshots(self._store, catalog)

    def index(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        target: bool | None = None,
        rev: str | None = None,
        vectors: bool = True,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> IndexReport:
        """Store a folder, or its commit `rev`. With no `root`, the folder and globs are those of the last run."""
        is_target = self._target if target is None else target
        selection = Selection(tuple(include), tuple(exclude))
        if root is None:
            last = self._last_indexed(is_target)
            if last is None or (root := self._store.root_of(last)) is None:
                raise InputError("no folder has been indexed here yet; name one: `codeken index PATH`")
            selection = selection if include or exclude else last.selection
        folder = Path(root).expanduser().resolve()
        with closing(Indexing(self._store, folder, is_target, rev, selection)) as indexing:
            self._join_server(folder)
            report = indexing.run(wait=True, progress=progress or silent)
        if rev is None:  # most commits are never searched, so their lexical index waits for the first query
            self.at(target=is_target).snapshot().searcher.prepare()
        if not vectors:
            return report
        try:
            return replace(report, embedded=self.embed(progress=progress))
        except StoreError:
            raise
        except CodekenError as error:
            log.warning("Going on with lexical search alone: %s", error)
            return report

    def refresh(self, target: bool | None = None) -> bool:
        """Bring the working tree's snapshot up to date without waiting. If that can't be, say why and return False."""
        is_target = self._target if target is None else target
        had_catalog = self._store.catalog_file.exists()
        try:
            self._refresh(is_target)
        except (DamageError, FormatError):
            raise
        except CodekenError as error:
            if not had_catalog and not isinstance(error, BusyError):
                raise
            log.warning("Answering from what is stored: %s.", str(error).rstrip("."))
            return False
        return True

    def embed(self, progress: Progress | None = None, limit: int | None = None) -> int:
        """Add missing vectors, at most `limit`. Returns how many; an interrupted run resumes."""
        from .store.backlog import adopt_embedder, backlog_size, work_off

        with closing(self._store.read()) as catalog:
            recorded = catalog.meta("embedder")
        name = self._embedder_name(recorded)
        if name == recorded and not backlog_size(self._store):
            return 0
        embedder = self._load_embedder(name)
        adopt_embedder(self._store, name)
        return work_off(self._store, name, embedder, progress or silent, limit)

    def drop(self, rev: str | None, *, target: bool | None = None) -> SnapshotInfo:
        """Forget a git snapshot or, for None, a side's working tree. `gc` gives the disk back."""
        from .store.upkeep import drop_snapshot

        with closing(self._store.read()) as catalog:
            header = choose_header(self._store, catalog, self._target if target is None else target, rev)
            [info] = [s for s in describe_snapshots(self._store, catalog) if s.key == header.key]
        drop_snapshot(self._store, header.key)
        return info

    def verify(self, *, repair: bool = False) -> Verdict:
        """Check every hash, and the catalog against Chroma; `repair` rebuilds either from the other."""
        from .store.upkeep import verify

        self.close()
        return verify(self._store, repair=repair)

    def gc(self) -> int:
        """Give unused disk back. Returns the bytes freed."""
        from .store.upkeep import collect_garbage

        self.close()
        before = self._store.size()
        collect_garbage(self._store)
        return max(before - self._store.size(), 0)

    def close(self) -> None:
        """Let go of open files. The knowledge base opens them again if it is used."""
        with self._loaded.mutex:
            self._loaded.snapshots = {}
        self._store.release()

    def _refresh(self, is_target: bool) -> None:
        self._join_server(None)
        if not self._store.exists:
            self._store.read()
        header = self._last_indexed(is_target) if self._store.catalog_file.exists() else None
        root = self._store.root_of(header) if header and header.commit is None else None
        if header is not None and root is not None:
            if not root.is_dir():
                raise CodekenError(f"the folder {root} is gone")
            with closing(Indexing(self._store, root, is_target, None, header.selection)) as indexing:
                if not indexing.is_current():
                    indexing.run(wait=False)
        elif self._store.is_remote or self._store.needs_healing:
            from .store.session import writer

            with writer(self._store, wait=False):
                pass  # a writer's turn begins by catching up with the server, and by healing

    def _last_indexed(self, is_target: bool) -> Header | None:
        if not self._store.exists:
            return None
        if not self._store.catalog_file.exists():
            self.refresh(is_target)
        with closing(self._store.read()) as catalog:
            headers = catalog.headers()
        of_side = (header for header in headers.values() if header.is_target == is_target)
        return headers.get(snapshot_key(is_target)) or max(of_side, key=lambda h: h.written_at, default=None)

    def _join_server(self, root: Path | None) -> None:
        if self._chroma_url is not None:
            from .store.sharing import join

            join(self._store, self._chroma_url, self._project, root)

    def _embedder_name(self, recorded: str | None) -> str:
        from .search.embedders import DEFAULT_EMBEDDER, embedder_name

        if self._embedder is None and recorded is not None:
            return recorded
        return embedder_name(DEFAULT_EMBEDDER if self._embedder is None else self._embedder)

    def _load_embedder(self, name: str | None) -> Embedder:
        from .search.embedders import load_embedder

        chosen = self._embedder_name(name)
        name = name or chosen
        with self._loaded.embedder_mutex:
            if name not in self._loaded.embedders:
                is_given = self._embedder is not None and chosen == name
                self._loaded.embedders[name] = load_embedder(self._embedder if is_given else name)
            return self._loaded.embedders[name]
