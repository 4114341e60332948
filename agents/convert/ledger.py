"""What a conversion has done so far, kept inside its output folder so that the next run can go on from it."""

import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from ...kb import CodekenError
from .targets.target import Block

Value = TypeVar("Value")
Shelf = Literal["units", "skeleton", "cases", "faults", "reply", "written"]


@dataclass(frozen=True)
class Entry:
    """How one unit ended."""

    status: Literal["converted", "omitted", "failed"]
    blocks: tuple[Block, ...] = ()
    reason: str = ""
    best_attempt: str = ""
    """Of a failed unit: the code that had the fewest problems."""
    attempts: int = 0
    conventions: str = ""
    """A digest of the mappings and rules that it was converted under."""
    relies_on: dict[str, str] = field(default_factory=dict[str, str])
    """The signatures, as they then were, of the converted functions that it calls."""


class Ledger:
    """Each write is committed at once, so a kill loses nothing that was paid for."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._execute("CREATE TABLE IF NOT EXISTS ledger (shelf TEXT, key TEXT, value BLOB, PRIMARY KEY (shelf, key))")

    def get(self, shelf: Shelf, key: str, shape: type[Value]) -> Value | None:
        rows = self._execute("SELECT value FROM ledger WHERE shelf = ? AND key = ?", shelf, key)
        try:
            return msgspec.json.decode(rows[0][0], type=shape) if rows else None
        except msgspec.DecodeError:
            return None

    def put(self, shelf: Shelf, key: str, value: object) -> None:
        self._execute("INSERT OR REPLACE INTO ledger VALUES (?, ?, ?)", shelf, key, msgspec.json.encode(value))

    def keys(self, shelf: Shelf) -> list[str]:
        return [row[0].decode() for row in self._execute("SELECT CAST(key AS BLOB) FROM ledger WHERE shelf = ?", shelf)]

    def clear(self, shelf: Shelf) -> None:
        self._execute("DELETE FROM ledger WHERE shelf = ?", shelf)

    def _execute(self, statement: str, *values: object) -> list[tuple[bytes]]:
        try:
            with self._lock, closing(sqlite3.connect(self._file, timeout=30)) as connection, connection:
                return connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise CodekenError(
                f"the ledger {self._file} cannot be used ({error}); free some disk space, or choose another -o"
            ) from error
