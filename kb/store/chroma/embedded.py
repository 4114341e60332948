"""Embedded Chroma, which survives neither a kill nor a second process unless it is guarded."""

import os
import shutil
import sqlite3
import threading
import uuid
import weakref
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from ...child import parent, run_children
from ...errors import BusyError, StoreError
from .checksums import IndexChecksums
from .client import COLLECTIONS, Chroma, open_embedded

DIRTY_MARKER = "chroma.dirty"
READER_PATIENCE_SECONDS = 1.0

# Chroma indexes every string of the metadata by its whole value, whatever a collection's schema says. For the text of
# chunks that is half of its disk and a quarter of its writing. Filters give the same answers from an index of the keys.
_INDEX_KEYS_ONLY = """
BEGIN;
DROP INDEX IF EXISTS embedding_metadata_string_value;
CREATE INDEX embedding_metadata_string_value ON embedding_metadata (key) WHERE string_value IS NOT NULL;
COMMIT;
"""


class EmbeddedChroma:
    """Use `at`: Chroma shares one engine for each folder within a process, so there is one of these too."""

    _instances: ClassVar["weakref.WeakValueDictionary[Path, EmbeddedChroma]"] = weakref.WeakValueDictionary()
    _instances_mutex = threading.Lock()

    def __init__(self, directory: Path) -> None:
        self.folder = directory / "chroma"
        self._database = self.folder / "chroma.sqlite3"
        self._lock = directory / "chroma.lock"
        self._dirty = directory / DIRTY_MARKER
        self._last_write = directory / "chroma.stamp"
        self._checksums = IndexChecksums(self.folder, directory / "chroma.sums")
        self._mutex = threading.RLock()
        self._client: Any = None
        self._close: Callable[[], object] | None = None
        self._seen = b""
        self._failed = False

    @classmethod
    def at(cls, directory: Path) -> "EmbeddedChroma":
        with cls._instances_mutex:
            return cls._instances.setdefault(directory, cls(directory))

    @property
    def looks_damaged(self) -> bool:
        """Cheap enough for every command. During another process's write it may be wrong."""
        return self._checksums.match(thorough=False) is False

    def check(self) -> None:
        """Mark damaged index files, so that the holder of the writer lock rebuilds them."""
        if not self._dirty.exists():
            with suppress(StoreError), _locked(self._lock, exclusive=False):
                self._refuse_damage()

    @contextmanager
    def reading(self) -> Generator[Chroma]:
        with _locked(self._lock, exclusive=False):
            if not self._database.exists():
                raise StoreError("the Chroma folder is missing; `codeken index` rebuilds it")
            if self._dirty.exists():
                raise StoreError("Chroma is damaged, or a write to it was cut short; `codeken index` rebuilds it")
            self._refuse_damage()
            yield self._connect()

    @contextmanager
    def salvaging(self) -> Generator[Chroma]:
        """Read what can be read, whatever state it is in. Text outlives the index files, so broken ones go."""
        with _locked(self._lock, exclusive=True):
            if not self._is_sound():
                self._dirty.touch()
                self.close()
                for index in self._checksums.flushed():
                    shutil.rmtree(index)
            yield self._connect()

    @contextmanager
    def writing(self, *, afresh: bool = False) -> Generator[Chroma]:
        with _locked(self._lock, exclusive=True):
            self._failed = self._dirty.exists() and not afresh  # only a new start clears another writer's mark
            self._dirty.touch()
            if afresh:
                self._erase()
            else:
                self._refuse_damage()
            chroma = self._connect() if self._database.exists() else self._create()
            self._seen = uuid.uuid4().hex.encode()
            self._last_write.write_bytes(self._seen)
            try:
                yield chroma
            finally:
                # An interruption between two calls leaves Chroma sound; a failure inside one may not.
                if self._failed:
                    self.close()
                else:
                    self._checksums.record()
                    self._dirty.unlink()

    def _create(self) -> Chroma:
        self.close()  # an engine that outlived its folder would write to deleted files
        self._connect()
        self.close()  # Chroma has its own copy of SQLite, and two copies in one process undo each other's locks
        with closing(sqlite3.connect(self._database)) as database:
            database.executescript(_INDEX_KEYS_ONLY)
        return self._connect()

    def _erase(self) -> None:
        self.close()
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def close(self) -> None:
        with self._mutex:
            if self._close is not None:
                self._close()
            self._client = self._close = None

    def _is_sound(self) -> bool:
        """Format 1 recorded no checksums, so there a child process tries the indexes."""
        matches = self._checksums.match(thorough=True)
        if matches is None:
            is_open = self._client is not None
            return is_open or not self._checksums.flushed() or run_children(__name__, [os.fsencode(self.folder)]) == [0]
        return matches

    def _refuse_damage(self) -> None:
        if not self._is_sound():
            self._dirty.touch()
            raise StoreError("Chroma's index files are damaged; `codeken index` rebuilds them")

    def _connect(self) -> Chroma:
        with self._mutex:
            last_write = self._last_write.read_bytes() if self._last_write.exists() else b""
            if last_write != self._seen:
                self.close()  # it would answer from memory, or crash, after another process's write
            if self._client is None:
                self._client = self._attempt(lambda: open_embedded(self.folder))
                self._close = weakref.finalize(self, self._client.close)
                self._seen = last_write
            return Chroma(self._client, None, self._attempt)

    def _attempt(self, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Chroma's Rust core is no Exception
            self._failed = True
            cause = str(error).partition("\n")[0]
            raise StoreError(
                f"Chroma failed ({cause}); check the disk's free space, then run `codeken verify --repair`"
            ) from error


@contextmanager
def _locked(file: Path, *, exclusive: bool) -> Generator[None]:
    """A writer waits for the readers to leave; a reader gives up soon. Failures of the disk become `StoreError`."""
    from filelock import ReadWriteLock, Timeout

    try:
        if file.exists() and file.stat().st_size > 0:
            os.truncate(file, 0)  # the lock is an empty SQLite file; anything in it is damage, and would block repair
        lock = ReadWriteLock(file, is_singleton=False)
        with closing(lock), lock.write_lock() if exclusive else lock.read_lock(READER_PATIENCE_SECONDS):
            yield
    except Timeout:
        raise BusyError("another process is writing to Chroma") from None
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(
            f"could not use Chroma in {file.parent} ({cause}); check the disk's free space and permissions"
        ) from error


def main() -> None:
    """Load the indexes. It runs in a child process, because damaged ones crash whoever loads them."""
    chroma = Chroma(open_embedded(os.fsdecode(parent().receive(bytes))), None, lambda call: call())
    for collection in COLLECTIONS:
        some = sorted(chroma.ids(collection))[:100]
        for record in chroma.get(collection, some):
            if collection == "vectors":
                chroma.nearest(record.vector, 10)
