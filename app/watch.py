"""Keeps a server's knowledge base current: the first index, then edits and the backlog of vectors."""

import logging
import math
import threading
import time
from pathlib import Path
from typing import Self

from ..kb import BusyError, CodekenError, KnowledgeBase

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
        self._failure: CodekenError | None = None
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
        """Take in every edit made before this call, unless that takes more than `refresh_seconds`.

        Raises if a first index failed, or needs more than `first_index_seconds`.
        """
        if not self._ready.wait(first_index_seconds):
            raise BusyError(f"the first index is still being built ({self._stage}); try again in a moment")
        if self._failure is not None and self._kb.is_empty:
            raise CodekenError(f"the project could not be indexed: {self._failure}")
        if not self._refreshes:
            return
        with self._refreshed:
            asked_at = time.monotonic()
            self._wanted.set()
            # A refresh that has already outlasted the patience keeps no later request waiting.
            patience = min(asked_at, self._refreshing_since) + refresh_seconds - asked_at
            is_current = self._refreshed.wait_for(lambda: self._current_as_of >= asked_at, patience)
        if not is_current:
            log.warning("Answering from what is stored while the latest edits are indexed.")

    def _follow_edits(self) -> None:
        self._index_first()
        while self._refreshes and not self._stopping.is_set():
            self._wanted.clear()  # requests that arrive during one refresh share the next
            self._refreshing_since = time.monotonic()
            self._refresh()
            with self._refreshed:
                self._current_as_of, self._refreshing_since = self._refreshing_since, math.inf
                self._refreshed.notify_all()
            if not self._stopping.is_set():
                self._wanted.wait(IDLE_SECONDS)

    def _index_first(self) -> None:
        try:
            if self._unindexed is not None:
                self._kb.index(self._unindexed, vectors=False, progress=self._note_progress)
        except CodekenError as error:
            self._failure = error
            log.warning("The project could not be indexed: %s", error)
        finally:
            self._ready.set()

    def _refresh(self) -> None:
        try:
            while not self._kb.refresh():
                # The writer in the way may be our own. It is one only while it stores a batch, so keep trying.
                if self._batch.acquire(timeout=RETRY_SECONDS):
                    try:
                        self._kb.refresh()
                        return
                    finally:
                        self._batch.release()
        except (CodekenError, OSError) as error:
            log.warning("The index is not being kept up to date: %s", error)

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
