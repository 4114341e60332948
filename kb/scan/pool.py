"""Scans a stream of files on all cores, in workers whose death costs one file's tree and nothing else."""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

import msgspec

from ..errors import CodekenError
from ..settings import Limits
from .result import FileScan
from .wire import READY, TIMED_OUT, receive, send

Batch = list[tuple[str, bytes]]

BATCH_FILES = 32
BATCH_BYTES = 200_000
BATCHES_AHEAD = 4
"""For each worker, so that it stays busy while the consumer stores what it has."""
BYTES_AHEAD = 8_000_000

# `multiprocessing` would import the caller's script again. This starts from nothing instead: -P keeps the current
# folder off the path, and the caller's path comes last, where it cannot shadow a module.
_BOOTSTRAP = f"import sys; sys.path += sys.argv[1:]; from {__package__}.worker import main; main()"


def scan_files(files: Iterable[tuple[str, bytes]], limits: Limits) -> Iterator[FileScan]:
    """In order, reading only a little ahead. A file that cannot be parsed comes back in windows, with a notice."""
    cores = _cores()
    workers = _Workers(limits)
    threads = ThreadPoolExecutor(cores, "scan")
    pending: deque[tuple[Future[list[FileScan]], int]] = deque()
    try:
        for batch, size in _batches(files):
            pending.append((threads.submit(workers.scan, batch), size))
            del batch
            while len(pending) >= cores * BATCHES_AHEAD or sum(size for _, size in pending) > BYTES_AHEAD:
                yield from pending.popleft()[0].result()
        while pending:
            yield from pending.popleft()[0].result()
    finally:
        workers.stop()
        threads.shutdown(cancel_futures=True)
        workers.release()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _batches(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[Batch, int]]:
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


class _Worker:
    def __init__(self) -> None:
        paths = [path for path in sys.path if os.path.isabs(path) and os.path.exists(path)]
        paths = [path for path in paths if not os.path.samefile(path, ".")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
            start_new_session=True,  # Ctrl-C is the caller's to handle, and must not look like a crash
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.greeted = False

    def release(self) -> int:
        """Closes its pipes, and gives its exit status."""
        with suppress(OSError):
            self.requests.close()
        self.replies.close()
        return self.process.wait()


class _Workers:
    """One process for each thread that asks, started when it is first needed."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._decoder = msgspec.msgpack.Decoder(FileScan)
        self._by_thread: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def scan(self, batch: Batch) -> list[FileScan]:
        scans: list[FileScan] = []
        while len(scans) < len(batch):
            worker = self._worker()
            try:
                send(worker.requests, (self._limits, batch[len(scans) :]))
                while len(scans) < len(batch):
                    scans.append(self._decoder.decode(receive(worker.replies)))
            except (OSError, EOFError):
                with self._lock:
                    del self._by_thread[threading.get_ident()]
                status = worker.release()
                if self._stopped:
                    break
                scans.append(self._without_parser(*batch[len(scans)], status))
        return scans

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in self._by_thread.values():
                worker.process.kill()

    def release(self) -> None:
        for worker in self._by_thread.values():
            worker.release()

    def _worker(self) -> _Worker:
        thread = threading.get_ident()
        with self._lock:
            if self._stopped:
                raise CodekenError("the scan was stopped")
            if thread not in self._by_thread:
                try:
                    self._by_thread[thread] = _Worker()
                except OSError as error:
                    raise CodekenError(f"a scanner process could not be started: {error}") from error
            worker = self._by_thread[thread]
        worker.greeted = worker.greeted or any(line.endswith(READY) for line in worker.replies)
        if not worker.greeted:
            raise CodekenError(f"a scanner process ended as it started; reinstall codeken for {sys.executable}")
        return worker

    def _without_parser(self, path: str, data: bytes, status: int) -> FileScan:
        from .engine import scan_unparsed

        seconds = self._limits.parse_seconds
        reason = (
            f"the parser timed out after {seconds:g} s"
            if status == TIMED_OUT
            else "the parser crashed or ran out of memory"
        )
        return scan_unparsed(path, data, self._limits, reason)
