"""Changes to the catalog. Nobody else sees them before `commit`."""

import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..records import FileRecord, Piece, text_hash
from .catalog import Catalog, Entry
from .codec import compress, pack
from .manifest import FORMAT, Header
from .schema import statements_after

_CACHE_KILOBYTES = 16_000


@dataclass(frozen=True)
class Unused:
    """Chroma records that no snapshot needs any longer."""

    chunks: list[str]
    blobs: list[str]
    vectors: list[str]


class Transaction(Catalog):
    """Only the holder of the store's writer lock opens one. Its first commit also brings the tables to this format."""

    _BEGIN = "BEGIN IMMEDIATE"  # a later upgrade would fail, not wait, while a reader trims the log

    def _begin(self) -> None:
        self.rows("PRAGMA foreign_keys = ON")
        self.rows(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        super()._begin()
        if self.format < FORMAT:
            for statement in statements_after(self.format):
                self.rows(statement)
            self.format = FORMAT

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
        self.rows("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", scan, key, *row, file.secrets)

    def add_blob(self, sha256: str, data: bytes) -> None:
        if self.value("SELECT 1 FROM blobs WHERE sha256 = ?", sha256) is None:
            self.rows("INSERT INTO blobs VALUES (?, ?)", sha256, compress(data))

    def add_summaries(self, scan: int, summaries: Iterable[tuple[int, int, str]]) -> None:
        """Each is a first line, a last line and the text to embed."""
        rows = ((scan, start, end, summary_key(text), text) for start, end, text in summaries)
        self.write_many("INSERT INTO summaries VALUES (?, ?, ?, ?, ?)", rows)

    def unembedded(self, scan: int) -> list[str]:
        return self.column("SELECT text FROM summaries WHERE bundle = ? AND key NOT IN (SELECT key FROM vectors)", scan)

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

    def inherit_vectors(self, old_scan: int, new_scan: int) -> list[tuple[str, bytes]]:
        """Where two scans of the same bytes word a summary of the same lines differently, reuse the old vector."""
        query = (
            "SELECT start_line, end_line,"
            " row_number() OVER (PARTITION BY start_line, end_line ORDER BY summaries.rowid),"
            " key, data FROM summaries LEFT JOIN vectors USING (key) WHERE bundle = ?"
        )
        missing = {tuple(place): key for *place, key, data in self.rows(query, new_scan) if data is None}
        old = self.rows(query, old_scan) if missing else []
        inherited = {missing[tuple(place)]: data for *place, _, data in old if data and tuple(place) in missing}
        self.add_vectors(inherited.items())
        return list(inherited.items())

    def put_header(self, header: Header) -> None:
        self.rows(
            "INSERT INTO snapshots VALUES (NULL, ?, ?) ON CONFLICT (key) DO UPDATE SET header = excluded.header",
            header.key,
            pack(header),
        )

    def put_entries(self, key: str, entries: Mapping[str, Entry], old: Mapping[str, Entry]) -> None:
        """Make these the snapshot's entries, writing only those that differ from the `old` ones."""
        snapshot = self.snapshot_id(key)
        gone = [(snapshot, path) for path in old if path not in entries]
        self.write_many("DELETE FROM entries WHERE snapshot = ? AND path = ?", gone)
        changed = (entry for path, entry in entries.items() if old.get(path) is not entry and old.get(path) != entry)
        self.write_many(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((snapshot, e.path, e.stamp, e.scan, e.links, e.reason, e.oversize) for e in changed),
        )

    def drop_snapshot(self, key: str) -> None:
        self.rows("DELETE FROM keys WHERE snapshot = ?", self.snapshot_id(key))
        self.rows("DELETE FROM snapshots WHERE key = ?", key)

    def sweep(self) -> Unused:
        """Delete what no snapshot refers to."""
        parts = self.column("SELECT id FROM bundles EXCEPT SELECT scan FROM entries EXCEPT SELECT links FROM entries")
        placed = set(self.rows_among("SELECT record, kind FROM placements WHERE bundle IN ({})", parts))
        hashes = set(self.rows_among("SELECT sha256 FROM files WHERE bundle IN ({})", parts))
        keys = set(self.rows_among("SELECT key FROM summaries WHERE bundle IN ({})", parts))
        self.write_many("DELETE FROM bundles WHERE id = ?", ((part,) for part in parts))

        dead = sorted(row for row in placed if not self.rows("SELECT 1 FROM placements WHERE record = ?", row[0]))
        self.write_many(
            "DELETE FROM blobs WHERE sha256 = ?1 AND NOT EXISTS (SELECT 1 FROM files WHERE sha256 = ?1)", hashes
        )
        unused = "SELECT key FROM vectors WHERE key IN ({}) AND key NOT IN (SELECT key FROM summaries)"
        vectors = [key for (key,) in self.rows_among(unused, [key for (key,) in keys])]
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
        for statement in ("BEGIN", *statements_after(0), "COMMIT", "PRAGMA journal_mode = WAL"):
            self.rows(statement)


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
