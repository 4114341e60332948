"""Kill the writer, or fill its disk, and check that the store still answers and then heals.

python -m codeken.evals.store.faults --kills 100 --full-disks 10 [--small-disk FOLDER] [--upgrade-from PYTHON]

FOLDER is on a file system of about 100 MB that may be filled to the last byte. Without it, a limit on the size of the
writer's files stands in for a full disk, which needs no privileges and works on any Unix.

PYTHON has an earlier codeken installed. It makes the store, the source is deleted, and each fault hits the upgrade.
"""

import argparse
import logging
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event
from pathlib import Path

import psutil

from ...kb import CodekenError
from ...kb.scan.result import SCAN_VERSION
from ...kb.store.chroma.client import chromadb
from .project import open_kb, version_in, write_version

REFUSED = 3
FILES = 180
"""Enough that a second process writes the chunks, and that Chroma flushes its index while it does."""


@dataclass
class Tally:
    faults: Counter[str] = field(default_factory=Counter[str])
    failures: list[str] = field(default_factory=list[str])


def _write(directory: Path, root: Path | None, ready: Event, largest_file: int | None) -> None:
    logging.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    chromadb()
    ready.set()
    if largest_file is not None and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    try:
        if root is not None:
            open_kb(directory).index(root)
        elif not open_kb(directory).snapshot().header.is_scanned_by(SCAN_VERSION):
            sys.exit(REFUSED)
    except CodekenError:
        sys.exit(REFUSED)


def _children(writer: BaseProcess) -> list[psutil.Process]:
    try:
        return psutil.Process(writer.pid).children() if writer.is_alive() else []
    except psutil.NoSuchProcess:
        return []


class Harness:
    def __init__(self, root: Path, directory: Path, seed: int) -> None:
        self.tally = Tally()
        self._root, self._directory = root, directory
        self._random = random.Random(seed)
        self._version = self._committed = 0
        write_version(root, FILES, 0)
        self._create()
        self._prepare()
        writer, started = self._start(), time.monotonic()
        writer.join()
        self._seconds = time.monotonic() - started

    def kill(self, *, in_flush: bool, with_children: bool) -> None:
        """A kill that comes after the writer has finished proves nothing, and is tried again."""
        while True:
            self._prepare()
            before = self._index_files()
            writer, started = self._start(), time.monotonic()
            if in_flush:
                children = self._await_flush(writer, before)
            else:
                writer.join(self._random.uniform(0, self._seconds))
                children = _children(writer) if with_children else []
            writer.kill()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            writer.join()
            if writer.exitcode != 0:
                break
            self._seconds = time.monotonic() - started
        in_write = (self._directory / "chroma.dirty").exists()
        moment = "during a flush" if in_flush else "with Chroma open" if in_write else "elsewhere"
        self._check(f"killed {moment}{'' if with_children else ', its children left running'}")

    def _await_flush(self, writer: BaseProcess, before: dict[Path, int]) -> list[psutil.Process]:
        """Returns the writer's children. Listing them takes longer than a flush, so it is done before."""
        children: list[psutil.Process] = []
        while writer.is_alive() and self._index_files().items() <= before.items():
            if not children and (self._directory / "chroma.dirty").exists():
                children = _children(writer)
            time.sleep(0.0002)
        return children

    def fill_disk(self, *, really: bool) -> None:
        filler = self._directory.with_name("filler")
        room = self._random.randrange(8_000_000 if really else 2_000_000)
        while True:
            self._prepare()
            if really:
                filler.write_bytes(bytes(max(shutil.disk_usage(self._directory).free - room, 0)))
            writer = self._start(largest_file=None if really else room)
            writer.join()
            if writer.exitcode != 0 or room == 0:
                break
            filler.unlink(missing_ok=True)
            room //= 2
        if writer.exitcode != REFUSED:
            self.tally.failures.append(f"on a full disk the writer ended with {writer.exitcode}, not a clear error")
        self._check("disk filled" if really else "file size limited", filler)

    def _create(self) -> None:
        open_kb(self._directory).index(self._root)

    def _prepare(self) -> None:
        self._version += 1
        write_version(self._root, FILES, self._version)

    def _start(self, largest_file: int | None = None) -> BaseProcess:
        root = self._root if self._root.exists() else None
        spawn = multiprocessing.get_context("spawn")
        ready = spawn.Event()
        writer = spawn.Process(target=_write, args=(self._directory, root, ready, largest_file))
        writer.start()
        ready.wait(60)
        return writer

    def _index_files(self) -> dict[Path, int]:
        try:
            return {file: file.stat().st_mtime_ns for file in (self._directory / "chroma").glob("*/*.bin")}
        except FileNotFoundError:  # Chroma is being erased
            return {}

    def _check(self, fault: str, filler: Path | None = None) -> None:
        self.tally.faults[fault] += 1
        try:
            with open_kb(self._directory) as kb:
                found = version_in(kb.snapshot(), FILES)
                assert self._committed <= found <= self._version, f"version {found} answered"
                assert kb.snapshot().search("how is an invoice settled"), "a question found nothing"
                if filler is not None:
                    filler.unlink(missing_ok=True)
                kb.index(self._root)
                self._committed = self._version
                assert version_in(kb.snapshot(), FILES) == self._version, "the next index left old files"
                assert kb.snapshot().vectors.backlog() == 0, "the next index left vectors out"
                verdict = kb.verify()
                assert verdict.ok, verdict.problems
        except (AssertionError, CodekenError) as error:
            self.tally.failures.append(f"version {self._version}, {fault}: {error}")


class UpgradeHarness(Harness):
    _INDEX = (
        "import sys; from pathlib import Path; from codeken.evals.store.project import open_kb;"
        "kb = open_kb(Path(sys.argv[1])); kb.index(sys.argv[2]); kb.index(sys.argv[2], target=True)"
    )

    def __init__(self, root: Path, directory: Path, seed: int, python: Path) -> None:
        self._python, self._original = python, root.with_name("original")
        super().__init__(root, directory, seed)

    def _create(self) -> None:
        subprocess.run([self._python, "-P", "-c", self._INDEX, self._original, self._root], check=True)
        shutil.rmtree(self._root)

    def _prepare(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)
        shutil.copytree(self._original, self._directory)

    def _check(self, fault: str, filler: Path | None = None) -> None:
        self.tally.faults[fault] += 1
        if filler is not None:
            filler.unlink(missing_ok=True)
        try:
            with open_kb(self._directory) as kb:
                for snapshot in (kb.snapshot(), kb.snapshot(target=True)):
                    assert snapshot.header.is_scanned_by(SCAN_VERSION), "the next use did not upgrade it"
                    assert version_in(snapshot, FILES) == 0 and snapshot.vectors.backlog() == 0, "vectors were lost"
                kb.refresh()
                verdict = kb.verify()
                assert verdict.ok, verdict.problems
        except (AssertionError, CodekenError) as error:
            self.tally.failures.append(f"{fault}: {error}")


def run(
    folder: Path,
    kills: int,
    full_disks: int,
    seed: int = 0,
    small_disk: Path | None = None,
    earlier: Path | None = None,
) -> Tally:
    """One kill in four waits for Chroma to begin flushing its index, and one spares the writer's children."""
    root, directory = folder / "project", (small_disk or folder) / "kb"
    harness = UpgradeHarness(root, directory, seed, earlier) if earlier else Harness(root, directory, seed)
    for _ in range(full_disks):
        harness.fill_disk(really=small_disk is not None)
    for round_ in range(kills):
        harness.kill(in_flush=round_ % 4 == 0, with_children=round_ % 4 != 1)
    return harness.tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--full-disks", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER")
    parser.add_argument("--upgrade-from", type=Path, metavar="PYTHON")
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        tally = run(
            Path(folder), options.kills, options.full_disks, options.seed, options.small_disk, options.upgrade_from
        )
    for fault, count in sorted(tally.faults.items()):
        print(f"{count:4} {fault}")
    print(f"{len(tally.failures):4} failures", *tally.failures, sep="\n")
    sys.exit(1 if tally.failures else 0)


if __name__ == "__main__":
    main()
