"""The knowledge base: the one object through which a project is indexed, kept current and read."""

from __future__ import annotations

import copy
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from .errors import InputError, StoreError, add_notice
from .index.pipeline import Indexing
from .index.refresh import folder_of, last_indexed, refresh, try_upgrade
from .location import absolute, refuse_if_tracked
from .readers import Readers, SnapshotInfo, choose_header, describe_snapshots
from .records import IndexReport, Progress, silent
from .search.embeddings.choice import EmbedderChoice
from .settings import Selection
from .snapshot import Snapshot
from .store.store import Store
from .text import counted

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from .index.upkeep import Verdict

log = logging.getLogger(__name__)


class KnowledgeBase:
    """A source project, perhaps a target project, and git snapshots of either. Safe to share between threads.

    `embedder` is a model's hub name or folder, or any LangChain `Embeddings`; by default, the one last used.
    With `chroma_url`, chunks go to that server under the name `project`, and an empty knowledge base attaches to it.
    `exact_vectors` scores every vector in place of asking embedded Chroma, which suits a process that searches once.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        *,
        embedder: str | os.PathLike[str] | Embeddings | None = None,
        chroma_url: str | None = None,
        project: str | None = None,
        exact_vectors: bool = False,
    ) -> None:
        refuse_if_tracked(absolute(directory))
        self.directory = Path(os.path.realpath(absolute(directory)))
        self._store = Store(self.directory)
        self._embedders = EmbedderChoice(embedder)
        self._readers = Readers(self._store, self._embedders.embed_query, exact_vectors)
        self._chroma_url = chroma_url
        self._project = project
        self._stale: dict[bool, str | None] = {}
        """For each side, why its last refresh failed."""
        self._target = False
        self._rev: str | None = None
        self._masks = False
        self._upgrade_once = cache(partial(try_upgrade, self._store))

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

    def masked(self) -> Self:
        """The same knowledge base, with a placeholder for each secret's value. Tools and agents read it so."""
        view = copy.copy(self)
        view._masks = True
        return view

    def snapshot(self, target: bool | None = None, rev: str | None = None) -> Snapshot:
        """The last committed state of one side. Later writes do not change it."""
        is_target = self._side(target)
        if self._chroma_url is not None and not self._store.catalog_file.exists():
            self.refresh()
        self._upgrade_once()
        snapshot = self._readers.snapshot(
            is_target, rev or (self._rev if is_target == self._target else None), masked=self._masks
        )
        if snapshot.rev is None and (cause := self._stale.get(is_target)):
            add_notice(f"The index may be out of date: {cause}.")
        if missing := [s.path for s in snapshot.skipped if s.oversize or s.reason.startswith("unreadable")]:
            add_notice(
                f"Not indexed, as too large or unreadable: {counted(len(missing), 'file')}, such as {missing[0]}."
            )
        return snapshot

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
        is_target = self._side(target)
        selection = Selection(_globs(include), _globs(exclude))
        if root is None:
            root, last_selection = self._last_run(is_target)
            selection = selection if include or exclude else last_selection
        folder = Path(os.path.realpath(absolute(root)))
        with closing(Indexing(self._store, folder, is_target, rev, selection)) as indexing:
            self._join_server(folder)
            report = indexing.run(self._embedders if vectors else None, progress or silent)
        if rev is None:
            self._stale[is_target] = None
        return report

    def refresh(self, target: bool | None = None) -> bool:
        """Bring the working tree's snapshot up to date without waiting. If that can't be, say why and return False."""
        try:
            self._join_server(None)
        except StoreError as error:
            if not self._store.catalog_file.exists():
                raise
            cause = error
        else:
            cause = refresh(self._store, self._side(target))
        self._stale[self._side(target)] = cause and str(cause).rstrip(".")
        if cause is not None:
            log.warning("Answering from what is stored: %s.", str(cause).rstrip("."))
        return cause is None

    def embed(self, progress: Progress | None = None, limit: int | None = None, *, wait: bool = True) -> int:
        """Add missing vectors, at most `limit`. Returns how many; an interrupted run resumes.

        Unless told to `wait` for another writer, it raises `BusyError`.
        """
        from .index.embedding import embed_missing

        return embed_missing(self._store, self._embedders, progress or silent, limit, wait=wait)

    def drop(self, rev: str | None, *, target: bool | None = None) -> SnapshotInfo:
        """Forget a git snapshot or, for None, a side's working tree. `gc` gives the disk back."""
        from .index.upkeep import drop_snapshot

        with closing(self._store.read()) as catalog:
            header = choose_header(self._store, catalog, self._side(target), rev)
            [info] = [s for s in describe_snapshots(self._store, catalog) if s.key == header.key]
        drop_snapshot(self._store, header.key)
        return info

    def verify(self, *, repair: bool = False) -> Verdict:
        """Check every hash, and the catalog against Chroma; `repair` rebuilds either from the other."""
        from .index.upkeep import verify

        self.close()
        return verify(self._store, repair=repair)

    def gc(self) -> int:
        """Give unused disk back. Returns the bytes freed."""
        from .index.upkeep import collect_garbage

        self.close()
        before = self._store.size()
        collect_garbage(self._store)
        return max(before - self._store.size(), 0)

    def close(self) -> None:
        """Let go of open files. The knowledge base opens them again if it is used."""
        self._readers.close()
        self._store.release()

    def _side(self, target: bool | None) -> bool:
        return self._target if target is None else target

    def _last_run(self, is_target: bool) -> tuple[Path, Selection]:
        if self._store.exists and not self._store.catalog_file.exists():
            self.refresh(is_target)
        last = last_indexed(self._store, is_target) if self._store.exists else None
        try:
            root = folder_of(self._store, last) if last else None
        except InputError as error:
            raise InputError(f"{error}; name the project's folder: `codeken index PATH`") from error
        if last is None or root is None:
            raise InputError("no folder has been indexed here yet; name one: `codeken index PATH`")
        return root, last.selection

    def _join_server(self, root: Path | None) -> None:
        if self._chroma_url is not None:
            self._store.join_server(self._chroma_url, self._project, root)


def _globs(given: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one glob, and not a glob for each of its characters."""
    return (given,) if isinstance(given, str) else tuple(given)
