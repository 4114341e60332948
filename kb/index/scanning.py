"""Reading the files that have changed, and storing their scans."""

import hashlib
import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager

from ..errors import StoreError
from ..files.patterns import NamedEncodings
from ..files.source import Listing, Source, refusal
from ..records import FileRecord, Progress, silent
from ..scan.pool import scan_files
from ..scan.result import FileScan, RawFile
from ..search.summaries import summaries
from ..store.catalog import Entry
from ..store.update import Update
from ..text import detect_encoding

log = logging.getLogger(__name__)


def scan(update: Update, source: Source, listing: Listing, progress: Progress = silent) -> int:
    """Give every listed path its entry. Returns how many files had to be scanned."""
    update.entries = {s.path: Entry(s.path, reason=s.reason, oversize=s.oversize) for s in listing.skipped}
    stamps = {candidate.path: candidate.stamp for candidate in listing.candidates}
    parsed = 0
    for result in scan_files(_unscanned(update, source, listing), update.header.limits):
        path = result.file.path
        update.entries[path] = Entry(path, stamps[path], scan=_store(update, result))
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
    named, detected = NamedEncodings(update.header.encodings), _detected_earlier(update)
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
        earlier = detected.get(path)
        is_same = earlier is not None and earlier.sha256 == sha256
        encoding = named.of(path) or (earlier.encoding if earlier and is_same else detect_encoding(data))
        if reason := refusal(path, data, encoding, update.header.limits.max_file_bytes):
            update.entries[path] = Entry(path, stamp, reason=reason)
            continue
        update.catalog.add_blob(sha256, data)
        if update.chroma is not None:
            update.chroma.open()
        yield RawFile(path, data, encoding)


def _detected_earlier(update: Update) -> dict[str, FileRecord]:
    """Bytes that are only scanned again keep their recorded encoding, which another detector may have chosen."""
    if update.stored is None or update.reusable:
        return {}
    named = NamedEncodings(update.stored.encodings)
    return {path: file for path, file in update.catalog.files(update.header.key).items() if not named.of(path)}


def _store(update: Update, result: FileScan) -> int:
    stored = update.add_scan(result.file, result.outline, result.pieces, result.tree)
    with optional(result.file.path, "vectors"):
        update.catalog.add_summaries(stored, [(s.start_line, s.end_line, s.text) for s in summaries(result)])
    return stored
