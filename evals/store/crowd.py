"""Two writers and four readers, each a process, on one knowledge base.

python -m codeken.evals.store.crowd [--seconds 60]
"""

import argparse
import logging
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .project import open_kb, version_in, write_version

WRITERS, READERS, FILES = 2, 4, 30


@dataclass(frozen=True)
class Outcome:
    writes: int
    reads: int
    versions_seen: int
    slowest_read: float
    problems: tuple[str, ...]


def _write(folder: Path, writer: int, seconds: float) -> int:
    """Each writer indexes a folder of its own into the same snapshot, so every update changes every file."""
    logging.disable()
    kb, root, writes = open_kb(folder / "kb"), folder / f"project-{writer}", 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        writes += 1
        write_version(root, FILES, writes * WRITERS + writer)
        kb.index(root)
    return writes


def _read(folder: Path, seconds: float) -> list[tuple[int, float]]:
    logging.disable()
    kb, deadline = open_kb(folder / "kb"), time.monotonic() + seconds
    reads: list[tuple[int, float]] = []
    while time.monotonic() < deadline:
        started, snapshot = time.monotonic(), kb.snapshot()
        version = version_in(snapshot, FILES)
        hits = snapshot.search("how is an invoice batch settled")
        if not hits or any(hit.text not in snapshot.text(hit.path) for hit in hits):
            raise AssertionError(f"a question was not answered from version {version}")
        reads.append((version, time.monotonic() - started))
        time.sleep(0.05)
    return reads


def run(folder: Path, seconds: float) -> Outcome:
    """An error in any process is raised here."""
    write_version(folder / "project", FILES, 0)
    with open_kb(folder / "kb") as kb:
        kb.index(folder / "project")
    with ProcessPoolExecutor(WRITERS + READERS, multiprocessing.get_context("spawn")) as pool:
        writers = [pool.submit(_write, folder, writer, seconds) for writer in range(WRITERS)]
        readers = [pool.submit(_read, folder, seconds) for _ in range(READERS)]
        writes = sum(writer.result() for writer in writers)
        reads = [read for reader in readers for read in reader.result()]
    versions, durations = zip(*reads, strict=True)
    return Outcome(writes, len(reads), len(set(versions)), max(durations), kb.verify().problems)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    with tempfile.TemporaryDirectory() as folder:
        outcome = run(Path(folder), parser.parse_args().seconds)
    print(outcome)
    sys.exit(1 if outcome.problems else 0)


if __name__ == "__main__":
    main()
