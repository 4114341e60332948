"""The stored graph: for each file, the keys that it provides, and what its own names were resolved to.

A key is any string by which the graph looks files up, such as a name that they define. It is stored as a 64-bit hash.
"""

import hashlib
import json
import struct
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

from ..outline import Resolution
from .codec import pack, unpack
from .contents import Contents
from .transaction import Transaction

_PROVIDED, _USED = b"provided", b"used"


@dataclass(frozen=True)
class Providers:
    """All of a snapshot's provided keys, in a form that is small to send and quick to search."""

    keys: bytes
    """Sorted 64-bit hashes."""
    files: bytes
    """For each, the 64-bit id of a file that provides it."""
    paths: dict[int, str]

    def of(self, key: str) -> list[str]:
        return sorted(self.paths[file] for file in self._files(key))

    def has(self, key: str) -> bool:
        return len(self._files(key)) > 0

    def _files(self, key: str) -> Sequence[int]:
        keys, wanted = memoryview(self.keys).cast("q"), _hash(_PROVIDED, key)
        first = bisect_left(keys, wanted)
        if first == len(keys) or keys[first] != wanted:
            return ()
        return memoryview(self.files).cast("q")[first : bisect_right(keys, wanted, first)]


class Resolutions:
    """One snapshot, as the graph reads it. `spelling` gives at least the files that hold a word."""

    def __init__(self, contents: Contents, spelling: Callable[[str], Iterable[str]] | None = None) -> None:
        self.files, self.outline, self.text = contents.files, contents.outline, contents.text
        self.definitions = contents.definitions
        self._spelling = spelling
        self._catalog = contents.catalog
        self._snapshot = contents.catalog.snapshot_id(contents.header.key)

    def providers(self, key: str) -> list[str]:
        return self._paths(_hash(_PROVIDED, key))

    def is_provided(self, key: str) -> bool:
        query = "SELECT 1 FROM keys WHERE snapshot = ? AND key = ? LIMIT 1"
        return self._catalog.value(query, self._snapshot, _hash(_PROVIDED, key)) is not None

    def users(self, key: str) -> list[str]:
        return self._paths(_hash(_USED, key))

    def spelling(self, word: str) -> Iterable[str]:
        return self._spelling(word) if self._spelling else self.files

    def provided(self, path: str) -> dict[str, str]:
        stored = self._column("provided", path)
        return {} if stored is None else unpack(stored, dict[str, str])

    def resolution(self, path: str) -> Resolution:
        stored = self._column("resolution", path)
        return Resolution() if stored is None else unpack(stored, Resolution)

    def depending_on(self, keys: Collection[str]) -> list[str]:
        """At least the files whose resolution looked up one of these keys."""
        wanted = set(map(_checksum, keys))
        query = "SELECT path, looked_up FROM resolutions WHERE snapshot = ?"
        return [
            path
            for rows in (self._catalog.batches(query, 1000, self._snapshot) if wanted else ())
            for path, looked_up in rows
            if not wanted.isdisjoint(struct.unpack_from(f"<{len(looked_up) // 4}I", looked_up))
        ]

    def symbol_counts(self) -> Counter[str]:
        query = "SELECT key, sum(value) FROM resolutions, json_each(symbols) WHERE snapshot = ? GROUP BY key"
        return Counter(dict(self._catalog.rows(query, self._snapshot)))

    def edge_count(self) -> int:
        return self._catalog.value("SELECT coalesce(sum(edges), 0) FROM resolutions WHERE snapshot = ?", self._snapshot)

    def is_intact(self) -> bool:
        """Whether every file has its row, and `keys` holds just what those rows say."""
        files = dict(self._catalog.rows("SELECT path, id FROM resolutions WHERE snapshot = ?", self._snapshot))
        balance = sum(
            hash(row)
            for path, file in files.items()
            for row in self._rows(file, self.provided(path), self.resolution(path).targets)
        )
        for rows in self._catalog.batches("SELECT * FROM keys WHERE snapshot = ?", 10_000, self._snapshot):
            balance -= sum(map(hash, rows))
        return files.keys() == self.files.keys() and balance == 0

    def _paths(self, key: int) -> list[str]:
        query = "SELECT path FROM keys CROSS JOIN resolutions ON id = file WHERE keys.snapshot = ? AND key = ?"
        return sorted(self._catalog.column(query, self._snapshot, key))

    def _column(self, name: str, path: str) -> bytes | None:
        query = f"SELECT {name} FROM resolutions WHERE snapshot = ? AND path = ?"
        return self._catalog.value(query, self._snapshot, path)

    def _rows(self, file: int, provided: Iterable[str] = (), used: Iterable[str] = ()) -> list[tuple[object, int, int]]:
        hashes = {*(_hash(_PROVIDED, key) for key in provided), *(_hash(_USED, key) for key in used)}
        return [(self._snapshot, key, file) for key in hashes]


class ResolutionWriter(Resolutions):
    def __init__(self, contents: Contents, transaction: Transaction) -> None:
        super().__init__(contents)
        self._transaction = transaction

    def all_providers(self) -> Providers:
        """It also holds the keys that files use, which no hash of a provided key finds."""
        keys, files = array("q"), array("q")
        query = "SELECT key, file FROM keys WHERE snapshot = ? ORDER BY key"
        for rows in self._catalog.batches(query, 10_000, self._snapshot):
            keys.extend(key for key, _ in rows)
            files.extend(file for _, file in rows)
        paths = self._catalog.rows("SELECT id, path FROM resolutions WHERE snapshot = ?", self._snapshot)
        return Providers(keys.tobytes(), files.tobytes(), dict(paths))

    def packed_outlines(self) -> dict[str, bytes]:
        query = "SELECT entries.path, facts FROM entries JOIN bundles ON id = scan WHERE snapshot = ?"
        return dict(self._catalog.rows(query, self._snapshot))

    def clear(self) -> None:
        for table in ("keys", "resolutions"):
            self._transaction.rows(f"DELETE FROM {table} WHERE snapshot = ?", self._snapshot)

    def remove(self, path: str) -> None:
        if (file := self._id(path)) is not None:
            self._delete(self._rows(file, self.provided(path), self.resolution(path).targets))
            self._transaction.rows("DELETE FROM resolutions WHERE id = ?", file)

    def add(self, path: str, provided: Mapping[str, str]) -> None:
        """Enter a file, as yet unresolved."""
        symbols = json.dumps(Counter(symbol.kind for symbol in self.outline(path).symbols))
        insert = "INSERT INTO resolutions (snapshot, path, symbols, provided) VALUES (?, ?, ?, ?)"
        self._transaction.rows(insert, self._snapshot, path, symbols, pack(provided))
        self._insert(self._rows(self._transaction.value("SELECT last_insert_rowid()"), provided))

    def resolve(self, path: str, resolution: Resolution) -> None:
        file = self._id(path)
        assert file is not None
        old, new = set(self.resolution(path).targets), set(resolution.targets)
        self._delete(self._rows(file, used=old - new))
        self._insert(self._rows(file, used=new - old))
        self._transaction.rows(
            "UPDATE resolutions SET edges = ?, looked_up = ?, resolution = ? WHERE id = ?",
            len(resolution.dependencies.edges),
            struct.pack(f"<{len(resolution.looked_up)}I", *map(_checksum, resolution.looked_up)),
            pack(replace(resolution, looked_up=())),
            file,
        )

    def _id(self, path: str) -> int | None:
        query = "SELECT id FROM resolutions WHERE snapshot = ? AND path = ?"
        return self._transaction.value(query, self._snapshot, path)

    def _insert(self, rows: Iterable[tuple[object, int, int]]) -> None:
        self._transaction.write_many("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", rows)

    def _delete(self, rows: Iterable[tuple[object, int, int]]) -> None:
        self._transaction.write_many("DELETE FROM keys WHERE snapshot = ? AND key = ? AND file = ?", rows)


def _hash(role: bytes, key: str) -> int:
    digest = hashlib.blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8, person=role).digest()
    return int.from_bytes(digest, signed=True)


def _checksum(key: str) -> int:
    return crc32(key.encode("utf-8", "surrogatepass"))
