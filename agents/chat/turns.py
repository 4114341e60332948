"""The turns of every thread, in SQLite. Each is a row of its own, so askers who overlap cannot erase each other."""

import os
import sqlite3
import time
from collections.abc import Generator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from ...kb import StoreError
from ..citations import Citation
from ..model.usage import Usage
from .events import Evidence
from .history import RECORD, Record, record_of

Status = Literal["pending", "answered", "failed", "stopped"]

ABANDONED_SECONDS = 10.0
"""A pending turn with no heartbeat for this long has lost its process."""
ABANDONED = "the program that was answering has ended; ask again"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, so a late reply cannot reach another turn
    thread TEXT NOT NULL,
    question TEXT NOT NULL,
    file TEXT,
    status TEXT NOT NULL DEFAULT 'pending',
    answer TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    record TEXT NOT NULL DEFAULT '{}',
    heartbeat REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS turns_by_thread ON turns (thread, id);
CREATE INDEX IF NOT EXISTS pending_turns ON turns (heartbeat) WHERE status = 'pending';
"""


@dataclass(frozen=True, slots=True)
class Turn:
    question: str
    answer: str
    """Empty unless the status is `answered`."""
    citations: tuple[Citation, ...]
    model: str | None
    usage: Usage
    evidence: tuple[Evidence, ...]
    """Only a diagram keeps its text."""
    record: Record = Record()  # noqa: RUF009 (it is frozen)
    id: int | None = None
    file: str | None = None
    status: Status = "answered"
    draft: str = ""
    """What an unfinished turn has written. Its citations are not checked."""
    note: str = ""
    """What a pending turn is doing, or why one failed."""

    @classmethod
    def of(cls, question: str, answer: str, record: Record) -> "Turn":
        return cls(question, answer, record.citations, record.model, record.usage, record.evidence, record)


class TurnLog:
    """Each call has its own connection, so many threads and processes may use one file.

    The first release kept a thread as a LangGraph checkpoint. Those are read where they are, as its first turns.
    """

    def __init__(self, file: Path) -> None:
        self._file = file.absolute()

    @property
    def is_writable(self) -> bool:
        return all(os.access(each, os.W_OK) for each in (self._file.parent, self._file) if each.exists())

    def begin(self, thread: str, question: str, file: str | None) -> int:
        insert = "INSERT INTO turns (thread, question, file, heartbeat) VALUES (?, ?, ?, ?)"
        with self._writing() as db:
            return db.execute(insert, (thread, question, file, time.time())).lastrowid or 0

    def update(self, turn: int, status: Status, text: str, note: str = "", record: Record | None = None) -> bool:
        """False if the turn is no longer pending, because someone has stopped or deleted it."""
        change = "UPDATE turns SET status = ?, answer = ?, note = ?, record = ?, heartbeat = ?"
        values = (status, _storable(text), _storable(note), RECORD.dump_json(record or Record()), time.time())
        with self._writing() as db:
            return db.execute(f"{change} WHERE id = ? AND status = 'pending'", (*values, turn)).rowcount > 0

    def stop(self, thread: str, turn: int | None) -> None:
        which = "thread = ? AND id = coalesce(?, id) AND status = 'pending'"
        with self._writing() as db:
            db.execute(f"UPDATE turns SET status = 'stopped', note = '' WHERE {which}", (thread, turn))

    def delete(self, thread: str) -> None:
        with self._writing() as db:
            for table, column in (("turns", "thread"), ("checkpoints", "thread_id"), ("writes", "thread_id")):
                if _has_table(db, table):
                    db.execute(f"DELETE FROM {table} WHERE {column} = ?", (thread,))

    def turns(self, thread: str) -> list[Turn]:
        query = "SELECT id, question, file, status, answer, note, record, heartbeat FROM turns WHERE thread = ?"
        return self._checkpointed(thread) + [_turn(*row) for row in self._rows("turns", f"{query} ORDER BY id", thread)]

    def titles(self) -> dict[str, str]:
        """Each thread's first question, the most recently used thread first."""
        ends = "SELECT min(id) AS first, max(id) AS last FROM turns GROUP BY thread"
        firsts = f"SELECT thread, question FROM turns JOIN ({ends}) ON id = first ORDER BY last DESC"
        older = "SELECT thread_id FROM checkpoints GROUP BY 1 ORDER BY max(checkpoint_id) DESC"
        checkpointed = ((name, self._checkpointed(name)) for (name,) in self._rows("checkpoints", older))
        return dict(self._rows("turns", firsts)) | {name: turns[0].question for name, turns in checkpointed if turns}

    def pending(self) -> set[str]:
        query = "SELECT thread FROM turns WHERE status = 'pending' AND heartbeat > ?"
        return {name for (name,) in self._rows("turns", query, time.time() - ABANDONED_SECONDS)}

    def _checkpointed(self, thread: str) -> list[Turn]:
        query = "SELECT type, checkpoint FROM checkpoints WHERE thread_id = ? ORDER BY checkpoint_id DESC LIMIT 1"
        messages: list[BaseMessage] = []
        for row in self._rows("checkpoints", query, thread):
            messages = JsonPlusSerializer().loads_typed(row)["channel_values"].get("messages", [])
        return [
            Turn.of(str(asked.text), str(answered.text), record_of(answered))
            for asked, answered in pairwise(messages)
            if isinstance(answered, AIMessage)
        ]

    def _rows(self, table: str, query: str, *values: object) -> list[Any]:
        if not self._file.exists():
            return []
        # The checkpointer's files have a write-ahead log, whose readers make side files unless they are there.
        has_log = self._file.with_name(f"{self._file.name}-wal").exists()
        with self._connection("mode=rw" if self.is_writable else "mode=ro" if has_log else "immutable=1") as db:
            return db.execute(query, values).fetchall() if _has_table(db, table) else []

    @contextmanager
    def _writing(self) -> Generator[sqlite3.Connection]:
        if not self.is_writable:
            raise StoreError(f"threads cannot be changed, because {self._file.parent} is read-only; ask without one")
        with self._connection("mode=rwc") as db, db:
            db.executescript(_SCHEMA)
            yield db

    @contextmanager
    def _connection(self, access: str) -> Generator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self._file.as_uri()}?{access}", timeout=30, uri=True)) as db:
                yield db
        except sqlite3.Error as error:
            is_damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            remedy = f"restore or delete {self._file}" if is_damaged else "check the disk's free space"
            raise StoreError(f"threads cannot be kept ({error}); {remedy}") from error


def _turn(
    number: int, question: str, file: str | None, status: Status, text: str, note: str, record: str, heartbeat: float
) -> Turn:
    if status == "pending" and time.time() - heartbeat > ABANDONED_SECONDS:
        status, note = "failed", ABANDONED
    answer, draft = (text, "") if status == "answered" else ("", text)
    turn = Turn.of(question, answer, RECORD.validate_json(record))
    return replace(turn, id=number, file=file, status=status, draft=draft, note=note)


def _has_table(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone() is not None


def _storable(text: str) -> str:
    """A model's JSON can carry lone surrogates, and SQLite cannot."""
    return text.encode(errors="replace").decode()
