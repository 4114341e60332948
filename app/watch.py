"""Keeps a server's knowledge base current: the first index, then edits and the backlog of vectors."""

import logging
import threading
import time
from pathlib import Path
from typing import Self

from ..kb import KnowledgeBase
from ..kb.errors import BusyError, CodekenError

log = logging.getLogger(__name__)

IDLE_SECONDS = 5.0
VECTORS_PER_TURN = 256
TURN_SECONDS = 10.0
"""How long a request waits for a write before it is answered from what is stored."""
EMBEDDER_RETRY_SECONDS = 300.0


class Watcher:
    """Works in the background inside a `with` block. `unindexed` is a folder to index first."""

    def __init__(self, kb: KnowledgeBase, unindexed: Path | None = None, *, refreshes: bool = True) -> None:
        self._kb = kb
        self._unindexed = unindexed
        self._refreshes = refreshes
        self._stage = "listing files"
        self._failure: CodekenError | None = None
        self._refreshed_at = 0.0
        self._embeds_from = 0.0
        self._ready = threading.Event()
        self._stopping = threading.Event()
        self._turn = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="codeken-watcher", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(TURN_SECONDS)

    def catch_up(self, seconds: float = 30.0) -> None:
        """Take in every edit made before this call. Raises if a first index needs more than `seconds`, or failed."""
        asked_at = time.monotonic()
        if not self._ready.wait(seconds):
            raise BusyError(f"the first index is still being built ({self._stage}); try again in a moment")
        if self._failure is not None and self._kb.is_empty:
            raise CodekenError(f"the project could not be indexed: {self._failure}")
        if self._refreshes and self._turn.acquire(timeout=min(seconds, TURN_SECONDS)):
            try:
                self._refresh_unless_since(asked_at)
            finally:
                self._turn.release()

    def _run(self) -> None:
        try:
            if self._unindexed is not None:
                self._kb.index(self._unindexed, vectors=False, progress=self._note_progress)
        except CodekenError as error:
            self._failure = error
            log.warning("The project could not be indexed: %s", error)
        finally:
            self._ready.set()
        pause = 0.0
        # Even a busy turn ends with a pause, because locks are not fair and a request may be waiting.
        while not self._stopping.wait(pause):
            pause = 0.05 if self._take_turn() else IDLE_SECONDS

    def _take_turn(self) -> bool:
        """Whether there may be more to do at once."""
        try:
            with self._turn:
                if self._refreshes:
                    self._refresh_unless_since(time.monotonic() - IDLE_SECONDS)
            return self._embed()
        except CodekenError as error:
            log.warning("The index is not being kept up to date: %s", error)
            return False

    def _embed(self) -> bool:
        if time.monotonic() < self._embeds_from:
            return False
        try:
            vectors = self._kb.snapshot().vectors
            if vectors.backlog():
                vectors.embed_query("")  # loading the embedder may mean a download, which must not hold the turn
            with self._turn:
                return self._kb.embed(limit=VECTORS_PER_TURN, wait=False) > 0
        except BusyError:
            return False
        except CodekenError as error:
            self._embeds_from = time.monotonic() + EMBEDDER_RETRY_SECONDS
            log.warning("Going on with lexical search alone: %s", error)
            return False

    def _refresh_unless_since(self, moment: float) -> None:
        """Requests that queue up behind one refresh share the next."""
        if self._refreshed_at <= moment:
            self._refreshed_at = time.monotonic()
            self._kb.refresh()

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise CodekenError("the server was stopped")
        self._stage = f"{stage}: {done:,} of {total:,}"
