"""Running the linker over many files: in this process if they are few, and otherwise on all cores."""

import gc
import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from queue import SimpleQueue

from ..child import Channel, Child, cores, parent
from ..errors import CodekenError, StoreError
from ..graph.index import Project
from ..graph.linker import Linker
from ..outline import Outline, Resolution
from ..records import FileRecord
from ..store.codec import unpack
from ..store.resolutions import Providers, ResolutionWriter

FILES_PER_WORKER = 200
MOST_WORKERS = 8
_FILES_IN_A_ROW = 50
"""Neighbouring files look up the same names, and the linker remembers its answers."""
_CACHED_OUTLINES = 1024


@dataclass(frozen=True)
class Resolved:
    path: str
    resolution: Resolution
    failure: str = ""


@dataclass(frozen=True)
class _Job:
    """The snapshot is not committed yet, so a worker is sent what it needs. It asks for a text by sending the path."""

    paths: list[str]
    files: dict[str, FileRecord]
    outlines: dict[str, bytes]
    providers: Providers


_Message = tuple[Resolved | str]


def resolve_files(graph: ResolutionWriter, paths: Sequence[str]) -> Generator[Resolved]:
    """In no fixed order."""
    count = min(cores(), MOST_WORKERS, len(paths) // FILES_PER_WORKER)
    if count < 2:
        yield from _resolve(graph, paths)
        return
    results: SimpleQueue[Resolved | Exception] = SimpleQueue()
    workers: list[tuple[Child, threading.Thread]] = []
    try:
        job = _Job([], dict(graph.files), graph.packed_outlines(), graph.all_providers())
        for number in range(count):
            own = [path for place, path in enumerate(paths) if place // _FILES_IN_A_ROW % count == number]
            child = Child(__name__)
            workers.append(
                (child, threading.Thread(target=_attend, args=(child, replace(job, paths=own), graph, results)))
            )
            workers[-1][1].start()
        for _ in paths:
            if isinstance(result := results.get(), Exception):
                raise result
            yield result
    finally:
        for child, thread in workers:
            child.kill()
            thread.join()
            child.close()


def _resolve(project: Project, paths: Sequence[str]) -> Iterator[Resolved]:
    linker = Linker(project)
    for path in paths:
        try:
            yield Resolved(path, linker.resolve(path))
        except StoreError:
            raise
        except Exception as error:  # one strange file must not stop the rest
            yield Resolved(path, Resolution(), f"{type(error).__name__}: {error}")


def _attend(child: Child, job: _Job, project: Project, results: "SimpleQueue[Resolved | Exception]") -> None:
    try:
        child.send(job)
        for _ in job.paths:
            while isinstance(message := child.receive(_Message)[0], str):
                child.send(project.text(message))
            results.put(message)
    except (OSError, EOFError):
        results.put(CodekenError("a process that resolves names died; check the free memory, and index again"))
    except Exception as error:
        results.put(error)


class _SentProject:
    def __init__(self, job: _Job, channel: Channel) -> None:
        self.files = job.files
        self.providers, self.is_provided = job.providers.of, job.providers.has
        self.outline = lru_cache(_CACHED_OUTLINES)(self._unpack_outline)
        self._job, self._channel = job, channel

    def text(self, path: str) -> str:
        self._channel.send((path,))
        return self._channel.receive(str)

    def _unpack_outline(self, path: str) -> Outline:
        return unpack(self._job.outlines[path], Outline)


def main() -> None:
    gc.set_threshold(200_000)
    channel = parent()
    job = channel.receive(_Job)
    for result in _resolve(_SentProject(job, channel), job.paths):
        channel.send((result,))
