"""Changes to the catalog. Nobody else sees them before `commit`."""

import os
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..records import FileRecord, Piece, text_hash
from .catalog import SCHEMA, Catalog, Entry
from .codec import compress, pack
from .manifest import Header


@dataclass(frozen=True)
class Unused:
    """Chroma records that no snapshot needs any longer."""

    chunks: list[str]
    blobs: list[str]
    vectors: list[str]


class Transaction(Catalog):
    """Only the holder of the store's writer lock opens one."""

    _BEGIN = "BEGIN IMMEDIATE"  # a later upgrade would fail, not wait, while a reader trims the log

    def _begin(self) -> None:
        self.rows("PRAGMA foreign_keys = ON")
        super()._begin()

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._guard():
            self._db.executemany(sql, rows)

    def set_meta(self, key: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def commit(self, *, announce: bool = True) -> None:
        """Commit and begin anew. `announce` makes readers drop what they have cached."""
        if announce:
            self.set_meta("generation", uuid.uuid4().hex)
        self.rows("COMMIT")
        self.rows(self._BEGIN)

    def compact(self) -> None:
        self.commit()
        self.rows("COMMIT")
        self.rows("VACUUM")
        self.rows(self._BEGIN)
        self.trim_log(patience_ms=3000)

    def part_id(self, key: str) -> int | None:
        return self.value("SELECT id FROM bundles WHERE key = ?", key)

    def add_part(
        self, key: str, is_target: bool, path: str, facts: object, pieces: Sequence[Piece], tree: bytes | None = None
    ) -> int:
        row = (key, is_target, path, pack(facts), pack(pieces), tree)
        self.rows("INSERT INTO bundles VALUES (NULL, ?, ?, ?, ?, ?, ?)", *row)
        return self.value("SELECT last_insert_rowid()")

    def add_file(self, scan: int, key: str, file: FileRecord) -> None:
        row = (file.language, file.encoding, file.lines, file.sha256, file.size, file.parsed, file.notice)
        self.rows("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", scan, key, *row)

    def add_blob(self, sha256: str, data: bytes) -> None:
        if self.value("SELECT 1 FROM blobs WHERE sha256 = ?", sha256) is None:
            self.rows("INSERT INTO blobs VALUES (?, ?)", sha256, compress(data))

    def add_summaries(self, scan: int, summaries: Iterable[tuple[int, int, str]]) -> None:
        """Each is a first line, a last line and the text to embed."""
        rows = ((scan, start, end, summary_key(text), text) for start, end, text in summaries)
        self.write_many("INSERT INTO summaries VALUES (?, ?, ?, ?, ?)", rows)

    def place(self, part: int, record: str, kind: str) -> bool:
        """Note that a part needs a Chroma record. True if no other did."""
        known = self.value("SELECT 1 FROM placements WHERE record = ? LIMIT 1", record)
        self.rows("INSERT OR IGNORE INTO placements VALUES (?, ?, ?)", part, record, kind)
        return known is None

    def use_embedder(self, name: str) -> None:
        """Vectors of two embedders can't be compared, so the old ones go."""
        self.rows("DELETE FROM vectors")
        self.set_meta("embedder", name)

    def add_vectors(self, vectors: Iterable[tuple[str, bytes]]) -> None:
        self.write_many("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors)

    def put_header(self, header: Header) -> None:
        self.rows(
            "INSERT INTO snapshots VALUES (NULL, ?, ?) ON CONFLICT (key) DO UPDATE SET header = excluded.header",
            header.key,
            pack(header),
        )

    def put_entries(self, key: str, entries: dict[str, Entry]) -> None:
        """Make these the snapshot's entries, writing only those that differ."""
        snapshot, old = self.snapshot_id(key), self.entries(key)
        gone = [(snapshot, path) for path in old if path not in entries]
        self.write_many("DELETE FROM entries WHERE snapshot = ? AND path = ?", gone)
        changed = (entry for path, entry in entries.items() if old.get(path) != entry)
        self.write_many(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((snapshot, e.path, e.stamp, e.scan, e.links, e.reason, e.oversize) for e in changed),
        )

    def drop_snapshot(self, key: str) -> None:
        self.rows("DELETE FROM snapshots WHERE key = ?", key)

    def sweep(self) -> Unused:
        """Delete what no snapshot refers to."""
        parts = self.column("SELECT id FROM bundles EXCEPT SELECT scan FROM entries EXCEPT SELECT links FROM entries")
        placed = set(self.rows_among("SELECT record, kind FROM placements WHERE bundle IN ({})", parts))
        self.write_many("DELETE FROM bundles WHERE id = ?", ((part,) for part in parts))
        dead = sorted(row for row in placed if not self.rows("SELECT 1 FROM placements WHERE record = ?", row[0]))
        self.rows("DELETE FROM blobs WHERE sha256 NOT IN (SELECT sha256 FROM files)")
        vectors = self.column("SELECT key FROM vectors EXCEPT SELECT key FROM summaries")
        self.write_many("DELETE FROM vectors WHERE key = ?", ((key,) for key in vectors))
        return Unused(
            chunks=[record for record, kind in dead if kind != "blob"],
            blobs=[record for record, kind in dead if kind == "blob"],
            vectors=vectors,
        )


def summary_key(text: str) -> str:
    return text_hash(text)[:32]


class _Creation(Catalog):
    def _begin(self) -> None:
        with self._guard():
            self._db.executescript(SCHEMA + "PRAGMA journal_mode = WAL;")


def create_catalog(file: Path) -> None:
    """Make an empty catalog, under another name first so that nobody opens half of one."""
    draft = file.with_name(file.name + ".draft")
    remove_catalog(draft)
    _Creation(draft, "mode=rwc").close()
    replace_catalog(draft, file)


def replace_catalog(new: Path, file: Path) -> None:
    # The old write-ahead log must go first: SQLite would replay it into the new file.
    _remove_logs(file)
    os.replace(new, file)


def remove_catalog(file: Path) -> None:
    _remove_logs(file)
    file.unlink(missing_ok=True)


def _remove_logs(file: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal"):
        file.with_name(file.name + suffix).unlink(missing_ok=True)
