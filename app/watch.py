"""Keeps a server's knowledge base current: the first index, then edits and the backlog of vectors."""

import logging
import math
import threading
import time
from pathlib import Path
from typing import Self

from ..kb import BusyError, CodekenError, KnowledgeBase
from ..kb.errors import add_notice
from ..kb.settings import Selection

log = logging.getLogger(__name__)

IDLE_SECONDS = 5.0
RETRY_SECONDS = 1.0
STOP_SECONDS = 10.0
VECTORS_PER_BATCH = 256
EMBEDDER_RETRY_SECONDS = 300.0


class Watcher:
    """Works in the background inside a `with` block. `unindexed` is a folder to index first.

    Every write is made by one of its two threads, so a request can stop waiting for it.
    """

    def __init__(self, kb: KnowledgeBase, unindexed: Path | None = None, *, refreshes: bool = True) -> None:
        self._kb = kb
        self._unindexed = unindexed
        self._refreshes = refreshes
        self._stage = "listing files"
        self._failure: Exception | None = None
        self._source: tuple[Path, Selection] | None = None
        self._refreshing_since = math.inf
        self._current_as_of = -math.inf
        self._refreshed = threading.Condition()
        self._wanted = threading.Event()
        self._ready = threading.Event()
        self._stopping = threading.Event()
        self._batch = threading.Lock()
        self._threads = [
            threading.Thread(target=work, name="codeken-watcher", daemon=True)
            for work in (self._follow_edits, self._add_vectors)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._wanted.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def catch_up(self, first_index_seconds: float = 30.0, refresh_seconds: float = 10.0) -> None:
        """Take in every edit made before this call, unless that takes more than `refresh_seconds`: then add a notice.

        Raises if a first index failed, or needs more than `first_index_seconds`.
        """
        self._await_first_index(first_index_seconds)
        if not self._refreshes:
            return
        with self._refreshed:
            asked_at = time.monotonic()
            self._wanted.set()
            # A refresh that has already outlasted the patience keeps no later request waiting.
            patience = min(asked_at, self._refreshing_since) + refresh_seconds - asked_at
            is_current = self._refreshed.wait_for(lambda: self._current_as_of >= asked_at, patience)
        if not is_current:
            self._await_first_index(first_index_seconds)
            log.warning("Answering from what is stored while the latest edits are indexed.")
            add_notice("The index may be out of date: the latest edits are still being indexed. Ask again shortly.")
        elif self._failure is not None:
            add_notice(f"The index may be out of date: {self._failure}.")

    def _await_first_index(self, seconds: float) -> None:
        if not self._ready.wait(seconds):
            raise BusyError(f"the first index is still being built ({self._stage}); try again in a moment")
        if self._failure is not None and self._kb.is_empty:
            raise CodekenError(f"the project could not be indexed: {self._failure}")

    def _follow_edits(self) -> None:
        if self._unindexed is not None:
            self._index(self._unindexed, Selection())
        self._ready.set()
        while self._refreshes and not self._stopping.is_set():
            self._wanted.clear()  # requests that arrive during one refresh share the next
            self._refreshing_since = time.monotonic()
            self._refresh()
            with self._refreshed:
                self._current_as_of, self._refreshing_since = self._refreshing_since, math.inf
                self._refreshed.notify_all()
            if not self._stopping.is_set():
                self._wanted.wait(IDLE_SECONDS)

    def _index(self, folder: Path, selection: Selection) -> None:
        self._ready.clear()
        try:
            include, exclude = selection.include, selection.exclude
            self._kb.index(folder, vectors=False, include=include, exclude=exclude, progress=self._note_progress)
        except CodekenError as error:
            self._failure = error
            log.warning("The project could not be indexed: %s", error)
        finally:
            self._ready.set()

    def _refresh(self) -> None:
        try:
            if self._source is not None and self._kb.is_empty and self._source[0].is_dir():
                log.warning("The knowledge base was deleted; indexing %s again.", self._source[0])
                self._kb.close()
                self._index(*self._source)
            self._refresh_side(self._kb)
            own = self._remember_source()
            if any(each.commit is None and each.is_target != own for each in self._kb.snapshots()):
                self._refresh_side(self._kb.at(target=not own))
            self._failure = None
        except (CodekenError, OSError) as error:
            self._failure = self._failure or error
            log.warning("The index is not being kept up to date: %s", error)

    def _refresh_side(self, kb: KnowledgeBase) -> None:
        while not kb.refresh():
            # The writer in the way may be our own. It is one only while it stores a batch, so keep trying.
            if self._batch.acquire(timeout=RETRY_SECONDS):
                try:
                    kb.refresh()
                    return
                finally:
                    self._batch.release()

    def _remember_source(self) -> bool:
        """So that it can be indexed again after something like `git clean`. Returns whether it is the target."""
        snapshot = self._kb.snapshot()
        if snapshot.root is not None:
            self._source = snapshot.root, snapshot.header.selection
        return snapshot.is_target

    def _add_vectors(self) -> None:
        self._ready.wait()
        pause = 0.0
        while not self._stopping.wait(pause):
            pause = self._embed_batch()

    def _embed_batch(self) -> float:
        """Returns the pause before the next. There always is one, because locks are not fair."""
        try:
            if self._kb.is_empty:
                return IDLE_SECONDS
            vectors = self._kb.snapshot().vectors
            if vectors.backlog():
                vectors.embed_query("")  # loading the embedder may mean a download, which must not hold the lock
            with self._batch:
                return 0.05 if self._kb.embed(limit=VECTORS_PER_BATCH, wait=False) else IDLE_SECONDS
        except BusyError:
            return IDLE_SECONDS
        except CodekenError as error:
            log.warning("Going on with lexical search alone: %s", error)
            return EMBEDDER_RETRY_SECONDS

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise CodekenError("the server was stopped")
        self._stage = f"{stage}: {done:,} of {total:,}"
