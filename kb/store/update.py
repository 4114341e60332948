"""Bringing one snapshot in line with its source: read what changed, scan it, link again, store."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from ..errors import StoreError
from ..files.patterns import NamedEncodings
from ..files.source import Candidate, Listing, Source, refusal
from ..outline import Dependencies, Edge
from ..records import FileRecord, Piece, Progress, Skip, silent, text_hash
from ..scan.result import FileScan, RawFile
from ..text import detect_encoding
from .catalog import Entry
from .codec import fingerprint
from .contents import Contents
from .manifest import Header
from .mirror import Mirror, Placement, chunk_placements, scan_placements
from .transaction import Transaction

log = logging.getLogger(__name__)

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Outcome:
    header: Header
    parsed: int
    removed: int


class Update:
    """Writes to an open transaction and a mirror; the caller publishes the result."""

    def __init__(self, catalog: Transaction, mirror: Mirror | None, header: Header, progress: Progress = silent):
        self._catalog = catalog
        self._mirror = mirror
        self._header = header
        self._progress = progress
        self._entries: dict[str, Entry] = {}
        self._being_scanned: dict[str, tuple[str, str]] = {}
        self._named = NamedEncodings(header.encodings)
        self._detected: dict[str, FileRecord] = {}

    def run(self, source: Source, listing: Listing) -> Outcome:
        key = self._header.key
        stored = self._catalog.headers().get(key)
        before = self._catalog.entries(key)
        trusted = before if stored is not None and stored.recipe == self._header.recipe else {}

        if stored is not None and not trusted:
            named = NamedEncodings(stored.encodings)
            self._detected = {path: file for path, file in self._catalog.files(key).items() if not named.of(path)}

        for skip in listing.skipped:
            self._entries[skip.path] = Entry(skip.path, reason=skip.reason, oversize=skip.oversize)
        parsed = self._scan(self._unknown(source, listing.candidates, trusted), len(listing.candidates))

        self._catalog.put_header(self._header)
        if _content(self._entries) == _content(trusted):
            self._entries = {path: replace(entry, links=before[path].links) for path, entry in self._entries.items()}
        else:
            self._catalog.put_entries(key, self._entries)
            self._link()
        self._catalog.put_entries(key, self._entries)

        header = replace(self._header, digest=self._catalog.manifest(self._header).digest)
        self._catalog.put_header(header)
        removed = sum(entry.scan is not None and not self._holds(path) for path, entry in before.items())
        return Outcome(header, parsed, removed)

    def _holds(self, path: str) -> bool:
        return path in self._entries and self._entries[path].scan is not None

    def _unknown(self, source: Source, candidates: Iterable[Candidate], trusted: dict[str, Entry]) -> Iterator[RawFile]:
        """Settle each file whose scan is already stored, and yield the others."""
        for candidate in candidates:
            path, stamp = candidate.path, candidate.stamp
            if stamp and path in trusted and trusted[path].stamp == stamp:
                self._entries[path] = trusted[path]
                continue
            try:
                data = source.read(candidate)
            except OSError as error:
                self._entries[path] = Entry(path, reason=f"unreadable: {error.strerror or error}")
                continue
            sha256 = hashlib.sha256(data).hexdigest()
            key = fingerprint("scan", self._header.is_target, path, sha256, self._header.recipe)
            if (bundle := self._catalog.bundle_id(key)) is not None:
                self._entries[path] = Entry(path, stamp, scan=bundle)
                continue
            encoding = self._encoding(path, sha256, data)
            if reason := refusal(path, data, encoding, self._header.limits.max_file_bytes):
                self._entries[path] = Entry(path, stamp, reason=reason)
                continue
            self._catalog.add_blob(sha256, data)
            self._being_scanned[path] = (key, stamp)
            if self._mirror is not None:
                self._mirror.open()
            yield RawFile(path, data, encoding)

    def _encoding(self, path: str, sha256: str, data: bytes) -> str:
        """Bytes that are only scanned again keep their recorded encoding, which another detector may have chosen."""
        stored = self._detected.get(path)
        return self._named.of(path) or (
            stored.encoding if stored and stored.sha256 == sha256 else detect_encoding(data)
        )

    def _scan(self, files: Iterator[RawFile], total: int) -> int:
        from ..scan.pool import scan_files

        parsed, listed_skips = 0, len(self._entries)
        for scan in scan_files(files, self._header.limits):
            self._store_scan(scan)
            parsed += 1
            self._progress("Scanning", len(self._entries) - listed_skips, total)
        if parsed:
            self._progress("Scanning", total, total)
        return parsed

    def _store_scan(self, scan: FileScan) -> None:
        from ..search.summaries import summaries

        file, is_target = scan.file, self._header.is_target
        key, stamp = self._being_scanned.pop(file.path)
        bundle = self._catalog.add_bundle(key, is_target, file.path, scan.outline, scan.pieces, scan.tree)
        self._catalog.add_file(bundle, key, file)
        to_embed = _spared(file.path, "vectors", lambda: summaries(scan)) or ()
        self._catalog.write_many(
            "INSERT INTO summaries VALUES (?, ?, ?, ?, ?)",
            ((bundle, s.start_line, s.end_line, summary_key(s.text), s.text) for s in to_embed),
        )
        data = self._catalog.blob(file.sha256)
        self._place(bundle, scan_placements(self._header, file, data, scan.pieces, scan.tree))
        self._entries[file.path] = Entry(file.path, stamp, scan=bundle)

    def _link(self) -> None:
        """Resolve every file again: a new or renamed file can change what an untouched import means."""
        from ..graph.graph import Graph
        from ..scan.describe import dependency_pieces, oversize_piece

        contents = Contents(self._catalog, self._header)
        graph = Graph(contents)
        outgoing = {
            path: _spared(path, "edges", partial(graph.links, path)) or Dependencies() for path in contents.files
        }
        incoming: dict[str, list[Edge]] = {}
        for edge in (edge for links in outgoing.values() for edge in links.edges if edge.source != edge.target):
            incoming.setdefault(edge.target, []).append(edge)

        for path, entry in self._entries.items():
            bundle = None
            if file := contents.files.get(path):
                links = Dependencies((*outgoing[path].edges, *incoming.get(path, ())), outgoing[path].external)
                if file.parsed or links.edges or links.external:
                    bundle = self._store_links(path, links, dependency_pieces(file, links, self._header.limits))
            elif entry.oversize:
                overview = oversize_piece(Skip(path, entry.reason or "", entry.oversize))
                bundle = self._store_links(path, Dependencies(), [overview])
            self._entries[path] = replace(entry, links=bundle)

    def _store_links(self, path: str, links: Dependencies, pieces: Sequence[Piece]) -> int:
        is_target = self._header.is_target
        key = fingerprint("links", is_target, path, links, pieces)
        bundle = self._catalog.bundle_id(key)
        if bundle is None:
            bundle = self._catalog.add_bundle(key, is_target, path, links, pieces)
            self._place(bundle, chunk_placements(self._header, path, pieces))
        return bundle

    def _place(self, bundle: int, placements: Iterable[Placement]) -> None:
        for placement in placements:
            is_new = self._catalog.place(bundle, placement.record.id, placement.kind)
            # A known chunk of the working tree is written again, so that its lines in Chroma stay current.
            has_moved = self._header.commit is None and placement.shelf == "chunks"
            if self._mirror is not None and (is_new or has_moved):
                self._mirror.put(placement.shelf, placement.record)


def summary_key(text: str) -> str:
    return text_hash(text)[:32]


def _spared(path: str, what: str, derive: Callable[[], Derived]) -> Derived | None:
    """One strange file goes without something, and the rest are indexed."""
    try:
        return derive()
    except StoreError:
        raise
    except Exception as error:
        log.warning("%s is stored without its %s (%s: %s).", path, what, type(error).__name__, error)
        return None


def _content(entries: dict[str, Entry]) -> dict[str, tuple[int | None, str | None, int]]:
    return {path: (entry.scan, entry.reason, entry.oversize) for path, entry in entries.items()}
