"""A snapshot's vectors: found through Chroma, scored exactly from the catalog."""

import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import DamageError, StoreError
from .catalog import Catalog
from .store import Store

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vector: TypeAlias = "NDArray[np.float32]"
EmbedQuery: TypeAlias = Callable[[str | None, str], Vector]
"""From an embedder's name and a text."""

_OF_SNAPSHOT = "FROM entries JOIN summaries ON bundle = scan"
_SCORED = f"SELECT path, start_line, end_line, data {_OF_SNAPSHOT} JOIN vectors USING (key) WHERE snapshot = ?"
_MOST_CANDIDATES = 20_000


@dataclass(frozen=True, slots=True)
class Neighbour:
    path: str
    start_line: int
    end_line: int
    similarity: float


def encode_vector(vector: Any) -> bytes:
    """Half precision, which halves the disk and moves a cosine by about 0.0001, then a checksum."""
    import numpy as np

    data = np.asarray(vector, "<f2").tobytes()
    return data + zlib.crc32(data).to_bytes(4)


def decode_vector(stored: bytes) -> Vector:
    import numpy as np

    if not is_intact(stored):
        raise DamageError("a vector does not have its checksum")
    return np.frombuffer(stored[:-4], "<f2").astype(np.float32)


def is_intact(stored: object) -> bool:
    return isinstance(stored, bytes) and len(stored) > 4 and zlib.crc32(stored[:-4]).to_bytes(4) == stored[-4:]


class Vectors:
    def __init__(self, store: Store, catalog: Catalog, key: str, embed_query: EmbedQuery) -> None:
        self._store = store
        self._catalog = catalog
        self._snapshot = catalog.snapshot_id(key)
        self._embed_query = embed_query

    @cached_property
    def _counts(self) -> tuple[int, int]:
        query = (
            "SELECT count(*), coalesce(sum(key IN (SELECT key FROM vectors)), 0)"
            f" FROM (SELECT DISTINCT key {_OF_SNAPSHOT} WHERE snapshot = ?)"
        )
        return self._catalog.rows(query, self._snapshot)[0]

    def count(self) -> int:
        return self._counts[1]

    def backlog(self) -> int:
        return self._counts[0] - self._counts[1]

    def embed_query(self, text: str) -> Vector:
        return self._embed_query(self._catalog.meta("embedder"), text)

    def nearest(self, vector: Vector, k: int) -> list[Neighbour]:
        """Chroma's vectors serve every side and snapshot, so ask for more until k of them are this one's."""
        if self._store.lacks_chroma:
            return _scored(vector, self._catalog.rows(_SCORED, self._snapshot))[:k]
        asked = k
        with self._store.chroma.reading() as chroma:
            while True:
                keys = chroma.nearest(vector, asked)
                if not keys and self.count():
                    raise StoreError("Chroma has lost its vectors; run `codeken verify --repair`")
                # CROSS JOIN fixes the order: SQLite would otherwise walk the whole snapshot.
                rows = self._catalog.rows_among(
                    "SELECT entries.path, start_line, end_line, data FROM summaries"
                    " CROSS JOIN bundles ON id = bundle"
                    " CROSS JOIN entries ON snapshot = ? AND entries.path = bundles.path AND scan = bundle"
                    " CROSS JOIN vectors ON vectors.key = summaries.key WHERE summaries.key IN ({})",
                    keys,
                    self._snapshot,
                )
                found = _scored(vector, rows)
                if len(found) >= min(k, self.count()) or len(keys) < asked or asked >= _MOST_CANDIDATES:
                    return found[:k]
                asked = min(asked * 4, _MOST_CANDIDATES)

    def exact(self, vector: Vector, paths: Collection[str]) -> list[Neighbour]:
        """Every vector of these files, best first."""
        return _scored(vector, self._catalog.rows_among(_SCORED + " AND path IN ({})", sorted(paths), self._snapshot))

    def at(self, path: str, line: int) -> "Vector | None":
        """The vector of the smallest definition that holds the line."""
        query = _SCORED + " AND path = ? AND ? BETWEEN start_line AND end_line ORDER BY end_line - start_line, key"
        rows = self._catalog.rows(query, self._snapshot, path, line)
        return decode_vector(rows[0][3]) if rows else None


def _scored(query: Vector, rows: Iterable[tuple[str, int, int, bytes]]) -> list[Neighbour]:
    found = [Neighbour(*row[:3], round(float(decode_vector(row[3]) @ query), 5)) for row in rows]
    return sorted(found, key=lambda near: (-near.similarity, near.path, near.start_line, near.end_line))
