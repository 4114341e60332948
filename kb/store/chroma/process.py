"""Writing embedded Chroma from a process of its own.

Chroma holds the interpreter while it writes, which would halt a large scan for half of its time. The child takes
Chroma's lock itself, so the lock lasts as long as its writes, also when its parent is killed.
"""

import gc
import os
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...child import Channel, Child, parent
from ...errors import StoreError
from .client import CollectionName, Record
from .embedded import EmbeddedChroma


@dataclass(frozen=True, slots=True)
class _Change:
    collection: CollectionName
    put: Sequence[Record] = ()
    delete: Sequence[str] = ()


class WriterProcess:
    def __init__(self, child: Child) -> None:
        self._child = child

    def put(self, collection: CollectionName, records: Sequence[Record]) -> None:
        self.ask(_Change(collection, put=records))

    def delete(self, collection: CollectionName, ids: Sequence[str]) -> None:
        self.ask(_Change(collection, delete=ids))

    def ask(self, request: _Change | bytes) -> None:
        try:
            self._child.send(request)
            failure = self._child.receive(str)
        except (OSError, EOFError):
            failure = "the process that writes to Chroma died; check the free memory and disk, and index again"
        if failure:
            raise StoreError(failure)


@contextmanager
def writer_process(directory: Path) -> Generator[WriterProcess]:
    with closing(Child(__name__)) as child:
        process = WriterProcess(child)
        process.ask(os.fsencode(directory))
        yield process


def main() -> None:
    gc.set_threshold(100_000)
    channel = parent()
    directory = Path(os.fsdecode(channel.receive(bytes)))
    try:
        _serve(channel, EmbeddedChroma.at(directory))
    except StoreError as error:
        channel.send(str(error))
    gc.freeze()  # the parent waits for this process to end


def _serve(channel: Channel, embedded: EmbeddedChroma) -> None:
    """An empty reply says that a request is done. Chroma is sound between two, so the parent may go at any time."""
    # It is closed while the lock is held, because nobody waits for a child whose parent was killed.
    with embedded.writing() as chroma, closing(embedded), suppress(EOFError, OSError):
        while True:
            channel.send("")
            change = channel.receive(_Change)
            chroma.put(change.collection, change.put)
            chroma.delete(change.collection, change.delete)
