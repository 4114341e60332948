"""What a conversion has done so far, kept inside its output folder so that the next run can go on from it."""

import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from ...kb import CodekenError
from ..model.caller import Completion
from .targets.target import Block

Value = TypeVar("Value")
Topic = Literal["units", "template", "skeleton", "cases", "proposals", "faults", "reply", "written", "blueprint", "run"]


@dataclass(frozen=True)
class Entry:
    """How one unit ended."""

    status: Literal["converted", "omitted", "failed"]
    blocks: tuple[Block, ...] = ()
    reason: str = ""
    best_attempt: str = ""
    """Of a unit that failed: the code that had the fewest problems."""
    attempts: int = 0
    conventions: str = ""
    """A digest of the mappings and rules that it was converted under. Empty once it is known to be out of date."""
    relies_on: dict[str, str] = field(default_factory=dict[str, str])
    """The signatures, as they then were, of the converted functions that it calls."""
    unit: str = ""
    run: str = ""
    """The last run that worked on it."""
    kept: bool = False
    """That run could not convert it again, for `reason`, and left the code of an earlier one."""
    previous: "Entry | None" = None
    """An earlier run's code, until the new code has passed every check."""


class Ledger:
    """Each write is committed at once, so a kill loses nothing that was paid for."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._execute("CREATE TABLE IF NOT EXISTS ledger (shelf TEXT, key TEXT, value BLOB, PRIMARY KEY (shelf, key))")

    def get(self, topic: Topic, key: str, shape: type[Value]) -> Value | None:
        rows = self._execute("SELECT value FROM ledger WHERE shelf = ? AND key = ?", topic, key)
        try:
            return msgspec.json.decode(rows[0][0], type=shape) if rows else None
        except msgspec.DecodeError:
            return None

    def put(self, topic: Topic, key: str, value: object) -> None:
        self._execute("INSERT OR REPLACE INTO ledger VALUES (?, ?, ?)", topic, key, msgspec.json.encode(value))

    def keys(self, topic: Topic) -> list[str]:
        return [row[0].decode() for row in self._execute("SELECT CAST(key AS BLOB) FROM ledger WHERE shelf = ?", topic)]

    def clear(self, topic: Topic) -> None:
        self._execute("DELETE FROM ledger WHERE shelf = ?", topic)

    def _execute(self, statement: str, *values: object) -> list[tuple[bytes]]:
        try:
            with self._lock, closing(sqlite3.connect(self._file, timeout=30)) as connection, connection:
                return connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise CodekenError(
                f"the ledger {self._file} cannot be used ({error}); free some disk space, or choose another -o"
            ) from error


@dataclass(frozen=True)
class Replies:
    """The replies of a run that has not finished."""

    ledger: Ledger

    def get(self, key: str) -> Completion | None:
        return self.ledger.get("reply", key, Completion)

    def put(self, key: str, completion: Completion) -> None:
        self.ledger.put("reply", key, completion)
