"""Reading the files that have changed, and storing their scans."""

import hashlib
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager

from ..errors import StoreError
from ..files.patterns import NamedByGlob
from ..files.screening import needs_code_page
from ..files.source import Candidate, Listing, Source, refusal
from ..records import Progress, silent
from ..scan.pool import scan_files
from ..scan.result import RawFile
from ..search.summaries import summaries
from ..store.catalog import Entry
from ..store.manifest import Manifest
from ..store.update import Update
from ..text import detect_encoding

log = logging.getLogger(__name__)


class StoredFiles:
    """A snapshot's own bytes as a source, for scanning them with no folder."""

    def __init__(self, manifest: Manifest, read_blob: Callable[[str], bytes | None]) -> None:
        self.manifest = manifest
        self._read_blob = read_blob

    def list(self) -> Listing:
        candidates = [Candidate(path, 0, stamp=sha256) for path, sha256 in self.manifest.files.items()]
        return Listing(candidates, list(self.manifest.skipped))

    def read(self, candidate: Candidate) -> bytes:
        data = self._read_blob(candidate.stamp)
        if data is None:
            raise OSError("lost from both the catalog and Chroma")
        return data

    def close(self) -> None:
        """Nothing was opened."""


def scan(
    update: Update,
    source: Source,
    listing: Listing,
    progress: Progress = silent,
    embed: Callable[[list[str]], object] | None = None,
) -> int:
    """Give every listed path its entry. Returns how many files had to be scanned. `embed` gets each new summary."""
    update.entries = {s.path: Entry(s.path, reason=s.reason, oversize=s.oversize) for s in listing.skipped}
    stamps = {candidate.path: candidate.stamp for candidate in listing.candidates}
    parsed = 0
    for result in scan_files(_unscanned(update, source, listing), update.header.limits):
        path, stored = result.file.path, update.add_scan(result.file, result.outline, result.pieces, result.tree)
        with optional(path, "vectors"):
            update.catalog.add_summaries(stored, [(s.start_line, s.end_line, s.text) for s in summaries(result)])
        if embed is not None:
            embed(update.catalog.unembedded(stored))
        update.entries[path] = Entry(path, stamps[path], scan=stored)
        parsed += 1
        progress("Scanning", len(update.entries) - len(listing.skipped), len(stamps))
    if parsed:
        progress("Scanning", len(stamps), len(stamps))
    return parsed


@contextmanager
def optional(path: str, what: str) -> Generator[None]:
    """One strange file goes without something, and the rest are indexed."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        log.warning("%s is stored without its %s (%s: %s).", path, what, type(error).__name__, error)


def _unscanned(update: Update, source: Source, listing: Listing) -> Iterator[RawFile]:
    """Enter each file that is refused or whose scan is already stored, and yield the others."""
    named, recorded = NamedByGlob(update.header.encodings), _recorded_encodings(update, source)
    languages = NamedByGlob(update.header.languages)
    for candidate in listing.candidates:
        path, stamp = candidate.path, candidate.stamp
        if stamp and (known := update.reusable.get(path)) and known.stamp == stamp:
            update.entries[path] = known
            continue
        try:
            data = source.read(candidate)
        except OSError as error:
            update.entries[path] = Entry(path, reason=f"unreadable: {error.strerror or error}")
            continue
        sha256 = hashlib.sha256(data).hexdigest()
        if (stored := update.catalog.part_id(update.scan_key(path, sha256))) is not None:
            update.entries[path] = Entry(path, stamp, scan=stored)
            continue
        known_encoding = named.of(path) or recorded.get((path, sha256))
        encoding = known_encoding or detect_encoding(data)
        is_new = not isinstance(source, StoredFiles)  # what is stored may have no other copy, so it is never refused
        reason = refusal(path, data, encoding, update.header.limits.max_file_bytes)
        if is_new and (reason := reason or (None if known_encoding else needs_code_page(data))):
            update.entries[path] = Entry(path, stamp, reason=reason)
            continue
        update.catalog.add_blob(sha256, data)
        if update.chroma is not None:
            update.chroma.open()
        yield RawFile(path, data, encoding, languages.of(path))


def _recorded_encodings(update: Update, source: Source) -> dict[tuple[str, str], str]:
    """By path and hash. Bytes that are scanned again keep their encoding, which another detector may have chosen."""
    if isinstance(source, StoredFiles) and (encodings := source.manifest.encodings) is not None:
        return {(path, sha256): encodings.get(path, "utf-8") for path, sha256 in source.manifest.files.items()}
    if update.stored is None or update.reusable:
        return {}
    named, files = NamedByGlob(update.stored.encodings), update.catalog.files(update.header.key)
    return {(path, file.sha256): file.encoding for path, file in files.items() if not named.of(path)}
