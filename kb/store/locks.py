"""Locks between processes. The system releases each when its holder dies."""

import logging
import os
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import BusyError, StoreError

log = logging.getLogger(__name__)

READER_PATIENCE_SECONDS = 1.0


@contextmanager
def writer_lock(file: Path, *, wait: bool) -> Generator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(file)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise BusyError("another process is writing to the knowledge base") from None
        log.warning("Another process is writing to the knowledge base; waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def chroma_lock(file: Path, *, exclusive: bool) -> Generator[None]:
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
