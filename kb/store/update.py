"""One snapshot being written: its rows go to an open transaction, and its records to Chroma."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..outline import Dependencies, Outline
from ..records import FileRecord, Piece
from .catalog import Entry
from .chroma.client import Record
from .chroma.records import Placement, chunk_placements, scan_placements
from .codec import fingerprint
from .contents import Contents
from .manifest import Header
from .sync import BatchWriter
from .transaction import Transaction
from .vectors import decode_vector


class Update:
    """Scanning and linking fill `entries`. The caller commits. Without `chroma`, only the catalog is written."""

    def __init__(self, catalog: Transaction, chroma: BatchWriter | None, header: Header) -> None:
        self.catalog = catalog
        self.chroma = chroma
        self.header = header
        self.stored = catalog.headers().get(header.key)
        self.before = catalog.entries(header.key)
        self.reusable = self.before if self.stored and self.stored.scanner == header.scanner else {}
        """The earlier entries, unless another scanner made them."""
        self.entries: dict[str, Entry] = {}
        self._written = self.before
        catalog.put_header(header)

    @property
    def removed(self) -> int:
        kept = {path for path, entry in self.entries.items() if entry.scan is not None}
        return sum(entry.scan is not None and path not in kept for path, entry in self.before.items())

    def scan_key(self, path: str, sha256: str) -> str:
        return fingerprint("scan", self.header.is_target, path, sha256, self.header.scanner)

    def add_scan(self, file: FileRecord, outline: Outline, pieces: Sequence[Piece], tree: bytes | None) -> int:
        key = self.scan_key(file.path, file.sha256)
        scan = self.catalog.add_part(key, self.header.is_target, file.path, outline, pieces, tree)
        self.catalog.add_file(scan, key, file)
        self._place(scan, scan_placements(self.header, file, self.catalog.blob(file.sha256), pieces, tree))
        return scan

    def add_links(self, path: str, links: Dependencies, pieces: Sequence[Piece]) -> int:
        key = fingerprint("links", self.header.is_target, path, links, pieces)
        part = self.catalog.part_id(key)
        if part is None:
            part = self.catalog.add_part(key, self.header.is_target, path, links, pieces)
            self._place(part, chunk_placements(self.header, path, pieces))
        return part

    def inherit_vectors(self) -> None:
        """After the same bytes were scanned again, so that nothing is embedded twice."""
        for path, entry in self.entries.items():
            old = self.before[path].scan
            for key, data in self.catalog.inherit_vectors(old, entry.scan) if old and entry.scan else ():
                if self.chroma is not None:
                    self.chroma.put("vectors", Record(key, vector=decode_vector(data).tolist()))

    def contents(self) -> Contents:
        """The snapshot as it stands so far."""
        self.catalog.put_entries(self.header.key, self.entries, self._written)
        self._written = dict(self.entries)
        return Contents(self.catalog, self.header, cached_outlines=512)

    def finish(self) -> Header:
        self.catalog.put_entries(self.header.key, self.entries, self._written)
        self.header = replace(self.header, digest=self.catalog.manifest(self.header).digest)
        self.catalog.put_header(self.header)
        return self.header

    def _place(self, part: int, placements: Iterable[Placement]) -> None:
        for placement in placements:
            is_new = self.catalog.place(part, placement.record.id, placement.kind)
            # A known chunk of the working tree is written again, so that its lines in Chroma stay current.
            has_moved = self.header.commit is None and placement.collection == "chunks"
            if self.chroma is not None and (is_new or has_moved):
                self.chroma.put(placement.collection, placement.record)
