"""A knowledge base's folder: its catalog, its Chroma, and the lock and the marker that keep them in step."""

import json
import logging
import os
from collections.abc import Generator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ..errors import BusyError, InputError, StoreError
from .catalog import Catalog, read_catalog
from .chroma.embedded import DIRTY_MARKER, EmbeddedChroma
from .chroma.server import ChromaServer, default_project
from .manifest import Header

log = logging.getLogger(__name__)

CATALOG_FILE = "catalog.sqlite3"
_OWN_FILES = "/.gitignore\n/cache/\n/*.sqlite3*\n/chroma*\n/server.json\n/unsettled\n/write.lock\n"


class Store:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.catalog_file = directory / CATALOG_FILE
        self.chroma_folder = directory / "chroma"
        self.cache = directory / "cache"
        self._address_file = directory / "server.json"
        self._unsynced = directory / "unsettled"
        self._connection: tuple[tuple[str, str] | None, EmbeddedChroma | ChromaServer] | None = None

    @property
    def exists(self) -> bool:
        return self.catalog_file.exists() or self.has_chroma_folder or self.is_remote

    @property
    def is_remote(self) -> bool:
        return self._address_file.exists()

    @property
    def lacks_chroma(self) -> bool:
        """Chroma's engine can't be installed without onnxruntime. The catalog then stands alone."""
        return find_spec("chromadb_rust_bindings") is None and not self.is_remote

    @property
    def is_read_only(self) -> bool:
        return any(path.exists() and not os.access(path, os.W_OK) for path in (self.directory, self.catalog_file))

    @property
    def is_unsynced(self) -> bool:
        """Chroma may hold more or less than the catalog says."""
        return self._unsynced.exists()

    @property
    def has_chroma_folder(self) -> bool:
        return (self.chroma_folder / "chroma.sqlite3").exists()

    @property
    def is_dirty(self) -> bool:
        """Embedded Chroma is being written or, if there is no writer, was left in mid-write."""
        return not self.is_remote and (self.directory / DIRTY_MARKER).exists()

    @property
    def needs_healing(self) -> bool:
        """Told without opening either store, since every reading command asks."""
        if self.lacks_chroma:
            return not self.catalog_file.exists()
        has_both = self.catalog_file.exists() and (self.is_remote or self.has_chroma_folder)
        return self.is_unsynced or self.is_dirty or not has_both or self.chroma.looks_damaged

    @property
    def chroma(self) -> EmbeddedChroma | ChromaServer:
        """The address is read each time, since another process may move the knowledge base to a server."""
        address, connection = self.address(), self._connection
        if connection is None or connection[0] != address:
            connection = address, ChromaServer(*address) if address else EmbeddedChroma.at(self.directory)
            self._connection = connection
        return connection[1]

    def check_chroma(self) -> None:
        """Read embedded Chroma's index files, so that `needs_healing` knows of any damage."""
        if self.has_chroma_folder and not self.lacks_chroma and isinstance(chroma := self.chroma, EmbeddedChroma):
            chroma.check()

    def address(self) -> tuple[str, str] | None:
        """The server's URL and the project's name there."""
        if not self.is_remote:
            return None
        try:
            address = json.loads(self._address_file.read_text(encoding="utf-8"))
            return str(address["url"]), str(address["project"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{self._address_file} can't be read; delete it and pass --chroma-url again") from error

    def join_server(self, url: str, project: str | None, root: Path | None) -> None:
        """With a `root`, the project is made if need be; without one, it must be there to attach to."""
        server, current = ChromaServer(url, project), self.address()
        is_same_project = current is not None and project in (None, current[1], current[1].rpartition("-")[0])
        if current is not None and is_same_project and current[0] == server.url:
            return
        if current is not None and not is_same_project:
            raise InputError(f"this knowledge base belongs to the project {current[1]}; use another --kb for {project}")
        if root is None and self.exists and current is None:
            log.warning("This knowledge base is local; share it with `codeken index`, or attach with an empty --kb.")
            return

        if root is None and current is None:
            name = server.find_project()
        else:
            server.projects()  # an address is recorded only once it has answered
            name = current[1] if current else project or default_project(root or self.directory)
        with self.locked(wait=True):
            if self.catalog_file.exists():
                self.mark_unsynced()  # the next writer sends all that the catalog holds
            self._set_address(server.url, name)

    def _set_address(self, url: str, project: str) -> None:
        draft = self._address_file.with_suffix(".draft")
        draft.write_text(json.dumps({"url": url, "project": project}), encoding="utf-8")
        os.replace(draft, self._address_file)

    def read(self) -> Catalog:
        if self.catalog_file.exists():
            return read_catalog(self.catalog_file)
        self.require()
        raise StoreError("the knowledge base has lost its catalog; run `codeken verify --repair`")

    def require(self) -> None:
        if not self.exists:
            raise InputError(f"no knowledge base in {self.directory}; make one with `codeken index PATH`")

    @contextmanager
    def locked(self, *, wait: bool) -> Generator[None]:
        """Be the only writer. Failures of the disk inside become `StoreError`."""
        try:
            self._lay_out()
            with _writer_lock(self.directory / "write.lock", wait=wait):
                yield
        except OSError as error:
            raise StoreError(
                f"could not write to {self.directory} ({error.strerror or error}); "
                "check the disk's free space and permissions"
            ) from error

    def mark_unsynced(self) -> None:
        self._unsynced.touch()

    def mark_synced(self) -> None:
        if not self.lacks_chroma:  # the mark stays, so that Chroma is filled in once it is installed
            self._unsynced.unlink(missing_ok=True)

    def root_of(self, header: Header) -> Path | None:
        return None if header.root is None else Path(os.path.normpath(self.directory / header.root))

    def spell_root(self, root: Path) -> str:
        """Relative when the knowledge base lies inside the project, so that the two can move together."""
        return os.path.relpath(root, self.directory) if self.directory.is_relative_to(root) else str(root)

    def size(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.directory):
            for name in names:
                try:
                    total += os.lstat(os.path.join(folder, name)).st_size
                except OSError:
                    continue  # another process removed it meanwhile
        return total

    def release(self) -> None:
        """Chroma closes once nobody in this process uses it."""
        self._connection = None

    def _lay_out(self) -> None:
        if self.directory.is_file():
            raise InputError(f"{self.directory} is a file; name a folder for the knowledge base")
        self.directory.mkdir(parents=True, exist_ok=True)
        names = {entry.name for entry in self.directory.iterdir()} - {".gitignore"}
        is_ours = not names or "write.lock" in names or self.exists
        if not is_ours and names & {self.cache.name, self.chroma_folder.name}:  # both get erased at times
            raise InputError(f"{self.directory} holds other files; name an empty folder for the knowledge base")
        ignore = self.directory / ".gitignore"
        if not ignore.exists() or ignore.stat().st_size == 0:
            ignore.write_text("*\n" if is_ours else _OWN_FILES, encoding="utf-8")


@contextmanager
def _writer_lock(file: Path, *, wait: bool) -> Generator[None]:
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
