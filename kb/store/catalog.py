"""The SQLite catalog, which is the commit point, and a consistent way to read it."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import DamageError, StoreError
from ..records import FileRecord, Piece, Skip
from .codec import decompress, unpack
from .manifest import Header, Manifest, check_format

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT", "SQLITE_MISMATCH")
_VARIABLES_PER_QUERY = 500
_PATIENCE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Entry:
    """One path of a snapshot: a scanned file, or a skipped one with its reason."""

    path: str
    stamp: str = ""
    scan: int | None = None
    links: int | None = None
    reason: str | None = None
    oversize: int = 0


class Catalog:
    """One transaction on the catalog. It sees one committed state for as long as it lives, from any thread."""

    _BEGIN = "BEGIN"

    def __init__(self, file: Path, access: str = "mode=rw") -> None:
        self.file = file
        self.access = access
        self._mutex = threading.RLock()
        uri = f"file:{quote(os.fsencode(file), safe='')}?{access}"
        with self._guard():
            self._db = sqlite3.connect(uri, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
            self.close = weakref.finalize(self, self._db.close)
        try:
            self._begin()
        except BaseException:
            self.close()
            raise

    def _begin(self) -> None:
        self.rows(self._BEGIN)
        self.format: int = self.value("PRAGMA user_version")
        check_format(self.format)
        if self.format < 1:
            raise DamageError("the catalog is empty")

    @contextmanager
    def _guard(self) -> Generator[None]:
        with self._mutex:
            try:
                yield
            except (sqlite3.Error, UnicodeDecodeError) as error:
                if _is_damage(error):
                    raise DamageError(f"catalog: {' '.join(str(error).split())[:100]}") from error
                raise StoreError(f"{self.file}: {error}; check the disk's free space and permissions") from error

    def trim_log(self, patience_ms: int = 0) -> None:
        """Empty the write-ahead log, unless a reader or a writer still needs it, and begin anew."""
        self.rows("COMMIT")
        self.rows(f"PRAGMA busy_timeout = {patience_ms}")
        with suppress(StoreError):
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        self.rows(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")
        self.rows(self._BEGIN)

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._guard():
            return self._db.execute(sql, values).fetchall()

    def batches(self, sql: str, size: int, *values: object) -> Iterator[list[Any]]:
        """The rows of a query whose result is too large to hold."""
        with self._guard(), closing(self._db.execute(sql, values)) as cursor:
            while rows := cursor.fetchmany(size):
                yield rows

    def value(self, sql: str, *values: object) -> Any:
        found = self.rows(sql, *values)
        return found[0][0] if found else None

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def rows_among(self, sql: str, among: Sequence[object], *values: object) -> Iterable[Any]:
        """Run a query whose last parameter is a list, written `IN ({})`."""
        for start in range(0, len(among), _VARIABLES_PER_QUERY):
            some = among[start : start + _VARIABLES_PER_QUERY]
            yield from self.rows(sql.format(",".join("?" * len(some))), *values, *some)

    def meta(self, key: str) -> str | None:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def headers(self) -> dict[str, Header]:
        rows = self.rows("SELECT key, header FROM snapshots ORDER BY key")
        return {key: unpack(header, Header) for key, header in rows}

    def snapshot_id(self, key: str) -> int | None:
        return self.value("SELECT id FROM snapshots WHERE key = ?", key)

    def entries(self, key: str, path: str | None = None) -> dict[str, Entry]:
        """Of a snapshot, or only of one path in it."""
        rows = self._of_snapshot("SELECT path, stamp, scan, links, reason, oversize FROM entries", key, path)
        return {row[0]: Entry(*row) for row in rows}

    def files(self, key: str, path: str | None = None) -> dict[str, FileRecord]:
        secrets = "secrets" if self.format > 1 else "0"
        columns = f"path, language, encoding, lines, sha256, size, parsed, notice, {secrets}"
        rows = self._of_snapshot(f"SELECT {columns} FROM entries JOIN files ON bundle = scan", key, path)
        return {
            path: FileRecord(path, language, encoding, lines, sha256, size, bool(parsed), notice, secrets)
            for path, language, encoding, lines, sha256, size, parsed, notice, secrets in rows
        }

    def _of_snapshot(self, query: str, key: str, path: str | None) -> list[Any]:
        if path is None:
            return self.rows(f"{query} WHERE snapshot = ? ORDER BY path", self.snapshot_id(key))
        return self.rows(f"{query} WHERE snapshot = ? AND path = ?", self.snapshot_id(key), path)

    def skipped(self, key: str) -> list[Skip]:
        rows = self.rows(
            "SELECT path, reason, oversize FROM entries WHERE snapshot = ? AND reason IS NOT NULL ORDER BY path",
            self.snapshot_id(key),
        )
        return [Skip(*row) for row in rows]

    def manifest(self, header: Header) -> Manifest:
        query = "SELECT path, sha256, encoding FROM entries JOIN files ON bundle = scan"
        rows = self._of_snapshot(query, header.key, None)
        encodings = {path: encoding for path, _, encoding in rows if encoding != "utf-8"}
        return Manifest(header, {path: sha256 for path, sha256, _ in rows}, tuple(self.skipped(header.key)), encodings)

    def chunk_counts(self, key: str) -> dict[str, int]:
        rows = self.rows(
            "SELECT kind, count(*) FROM entries JOIN placements ON bundle IN (scan, links)"
            " WHERE snapshot = ? AND kind != 'blob' GROUP BY kind ORDER BY kind",
            self.snapshot_id(key),
        )
        return dict(rows)

    def blob(self, sha256: str) -> bytes:
        return decompress(self.required("SELECT data FROM blobs WHERE sha256 = ?", sha256))

    def facts(self, part: int) -> bytes:
        return self.required("SELECT facts FROM bundles WHERE id = ?", part)

    def pieces(self, part: int) -> tuple[Piece, ...]:
        return unpack(self.required("SELECT pieces FROM bundles WHERE id = ?", part), tuple[Piece, ...])

    def tree(self, part: int) -> bytes | None:
        return self.value("SELECT tree FROM bundles WHERE id = ?", part)

    def required(self, sql: str, key: object) -> Any:
        found = self.value(sql, key)
        if found is None:
            raise DamageError(f"the catalog lacks record {key}")
        return found


def read_catalog(file: Path) -> Catalog:
    """SQLite's readers write a side file. On a full disk or in a read-only folder, read without it."""
    try:
        return Catalog(file)
    except DamageError:
        raise
    except StoreError:
        return Catalog(file, "mode=ro&readonly_shm=1" if log_size(file) else "immutable=1")


def log_size(file: Path) -> int:
    try:
        return file.with_name(f"{file.name}-wal").stat().st_size
    except OSError:
        return 0


def _is_damage(error: Exception) -> bool:
    """Text that is not UTF-8 is reported by Python's driver, with none of SQLite's codes."""
    code: str | None = getattr(error, "sqlite_errorname", None)
    return code.startswith(_DAMAGE) if code else isinstance(error, sqlite3.OperationalError | UnicodeDecodeError)
