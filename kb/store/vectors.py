"""A snapshot's vectors. Chroma or a scan of the catalog finds the nearest, and the catalog's copies are scored."""

import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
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
_VECTORS_PER_BLOCK = 2048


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
    def __init__(self, store: Store, catalog: Catalog, key: str, embed_query: EmbedQuery, exact: bool) -> None:
        self._store = store
        self._catalog = catalog
        self._snapshot = catalog.snapshot_id(key)
        self._embed_query = embed_query
        self._exact = exact

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """Of distinct summaries, and of those with a vector. A lone snapshot has all that are stored."""
        if self._catalog.value("SELECT count(*) FROM snapshots") == 1:
            return self._catalog.rows("SELECT count(DISTINCT key), (SELECT count(*) FROM vectors) FROM summaries")[0]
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
        if self._store.lacks_chroma or (self._exact and not self._store.is_remote):
            return self._nearest_among(self._ranking(vector), vector, k)
        with self._store.chroma.reading() as chroma:
            return self._nearest_among(partial(chroma.nearest, vector), vector, k)

    def _nearest_among(self, best_keys: Callable[[int], list[str]], vector: Vector, k: int) -> list[Neighbour]:
        """The vectors serve every side and snapshot, so ask for more until k of them are this one's."""
        asked = k
        while True:
            keys = best_keys(asked)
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

    def _ranking(self, vector: Vector) -> Callable[[int], list[str]]:
        """Scores every stored vector, which takes less time than importing Chroma."""
        import numpy as np

        keys: list[str] = []
        scores = [np.empty(0, np.float32)]
        for rows in self._catalog.batches("SELECT key, data FROM vectors", _VECTORS_PER_BLOCK):
            try:
                block = np.frombuffer(b"".join([data for _, data in rows]), "<f2").reshape(len(rows), -1)
                scores.append(np.einsum("ij,j->i", block[:, :-2].astype(np.float32), vector))  # less the checksum
            except (TypeError, ValueError) as error:
                raise DamageError("a vector has the wrong length") from error
            keys += [key for key, _ in rows]
        order = np.argsort(-np.concatenate(scores))
        return lambda count: [keys[row] for row in order[:count].tolist()]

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
