"""Scans a stream of files on all cores, in workers whose death costs one file's tree and nothing else."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from ..child import Child, cores
from ..errors import CodekenError
from ..settings import Limits
from .result import FileScan, RawFile

Batch = list[RawFile]

BATCH_FILES = 32
BATCH_BYTES = 200_000
BATCHES_AHEAD = 4
"""For each worker, so that it stays busy while the consumer stores what it has."""
BYTES_AHEAD = 8_000_000
TIMED_OUT = 1
"""The exit status that `faulthandler` gives a worker whose time has run out."""


def scan_files(files: Iterable[RawFile], limits: Limits) -> Iterator[FileScan]:
    """In order, reading only a little ahead. A file that cannot be parsed comes back in windows, with a notice."""
    count = cores()
    workers = _Workers(limits)
    threads = ThreadPoolExecutor(count, "scan")
    pending: deque[tuple[Future[list[FileScan]], int]] = deque()
    try:
        for batch, size in _batches(files):
            pending.append((threads.submit(workers.scan, batch), size))
            del batch
            while len(pending) >= count * BATCHES_AHEAD or sum(size for _, size in pending) > BYTES_AHEAD:
                yield from pending.popleft()[0].result()
        while pending:
            yield from pending.popleft()[0].result()
    finally:
        workers.stop()
        threads.shutdown(cancel_futures=True)
        workers.release()


def _batches(files: Iterable[RawFile]) -> Iterator[tuple[Batch, int]]:
    batch: Batch = []
    size = 0
    for file in files:
        batch.append(file)
        size += len(file[1])
        if len(batch) >= BATCH_FILES or size >= BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size


class _Workers:
    """One process for each thread that asks, started when it is first needed."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._by_thread: dict[int, Child] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def scan(self, batch: Batch) -> list[FileScan]:
        scans: list[FileScan] = []
        while len(scans) < len(batch):
            worker = self._worker()
            try:
                worker.send((self._limits, batch[len(scans) :]))
                while len(scans) < len(batch):
                    scans.append(worker.receive(FileScan))
            except (OSError, EOFError):
                with self._lock:
                    del self._by_thread[threading.get_ident()]
                status = worker.close()
                if self._stopped:
                    break
                scans.append(self._without_parser(batch[len(scans)], status))
        return scans

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._by_thread.values():
                worker.kill()

    def release(self) -> None:
        for worker in self._by_thread.values():
            worker.close()

    def _worker(self) -> Child:
        thread = threading.get_ident()
        with self._lock:
            if self._stopped:
                raise CodekenError("the scan was stopped")
            if thread not in self._by_thread:
                self._by_thread[thread] = Child(f"{__package__}.worker")
            return self._by_thread[thread]

    def _without_parser(self, file: RawFile, status: int) -> FileScan:
        from .engine import scan_unparsed

        seconds = self._limits.parse_seconds
        reason = (
            f"the parser timed out after {seconds:g} s"
            if status == TIMED_OUT
            else "the parser crashed or ran out of memory"
        )
        return scan_unparsed(RawFile(*file), self._limits, reason)
