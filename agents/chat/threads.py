"""Asks questions in named threads, which LangGraph's SQLite checkpointer keeps in the knowledge base's folder."""

import os
import sqlite3
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from queue import Empty, SimpleQueue

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver

from ...kb import InputError, KnowledgeBase, StoreError
from ..citations import Citation
from ..model import Model, Usage
from ..model.waiting import in_background
from ..runs import RunContext
from .events import Answer, Event, Evidence
from .graph import chat_agent
from .history import record_of
from .state import ChatInput

THREADS_FILE = "threads.sqlite"
MAX_THREAD_CHARS = 200


@dataclass(frozen=True, slots=True)
class Turn:
    question: str
    answer: str
    citations: tuple[Citation, ...]
    model: str | None
    usage: Usage
    evidence: tuple[Evidence, ...]
    """Only a diagram keeps its text."""


class Threads:
    """Each call has its own connection, so many threads and processes may use one knowledge base."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._file = kb.directory / THREADS_FILE

    def ask(self, model: Model, question: str, file: str | None = None, thread: str | None = None) -> Iterator[Event]:
        """The events of one question, ending with its `Answer`. With no `thread`, nothing is kept."""
        asked: ChatInput = {"question": question, "file": file}

        def run(context: RunContext) -> object:
            if thread is None:
                return chat_agent(self._kb, model).invoke(asked, context=context)  # pyright: ignore[reportUnknownMemberType]
            config = _config(thread)
            with self._saver() as saver:
                _drop_old_checkpoints(saver, thread)
                agent = chat_agent(self._kb, model, checkpointer=saver)
                return agent.invoke(asked, config, context=context, durability="exit")  # pyright: ignore[reportUnknownMemberType]

        return _events_of(run)

    def names(self) -> list[str]:
        """The most recently used first."""
        with self._saver() as saver, saver.cursor(transaction=False) as cursor:
            rows = cursor.execute("SELECT thread_id FROM checkpoints GROUP BY 1 ORDER BY max(checkpoint_id) DESC")
            names: list[str] = [name for (name,) in rows]
        return [name for name in names if self.turns(name)]

    def turns(self, thread: str) -> list[Turn]:
        with self._saver() as saver:
            checkpoint = saver.get(_config(thread))
        messages: list[BaseMessage] = checkpoint["channel_values"].get("messages", []) if checkpoint else []
        return [_turn(asked, answered) for asked, answered in pairwise(messages) if isinstance(answered, AIMessage)]

    def delete(self, thread: str) -> None:
        _check_name(thread)
        with self._saver() as saver:
            saver.delete_thread(thread)

    @contextmanager
    def _saver(self) -> Generator[SqliteSaver]:
        try:
            with closing(sqlite3.connect(self._file, timeout=30, check_same_thread=False)) as connection:
                yield SqliteSaver(connection)
        except sqlite3.Error as error:
            if not all(os.access(each, os.W_OK) for each in (self._file.parent, self._file) if each.exists()):
                where = self._file.parent
                raise StoreError(
                    f"threads cannot be kept, because {where} is read-only; ask without --thread"
                ) from error
            raise StoreError(f"threads cannot be kept ({error}); free some space, or delete {self._file}") from error


def _events_of(run: Callable[[RunContext], object]) -> Iterator[Event]:
    """The answer comes once `run` has returned, so a reader may stop there. A reader who leaves sooner stops the run.

    LangGraph's own `stream` cannot be left while the model is silent: it waits for the running node.
    """
    queue: SimpleQueue[Event | None] = SimpleQueue()
    stop = threading.Event()
    running = in_background(lambda: run(RunContext(stop=stop, on_event=queue.put)), "codeken-chat")
    running.add_done_callback(lambda _: queue.put(None))
    answers: list[Answer] = []
    try:
        while (event := _next(queue)) is not None:
            if isinstance(event, Answer):
                answers.append(event)
            else:
                yield event
    finally:
        stop.set()
    running.result()
    yield from answers


def _next(queue: SimpleQueue[Event | None]) -> Event | None:
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.2)  # Windows delivers no Ctrl-C to a wait without a time-out


def _turn(asked: BaseMessage, answered: AIMessage) -> Turn:
    record = record_of(answered)
    return Turn(str(asked.text), str(answered.text), record.citations, record.model, record.usage, record.evidence)


def _drop_old_checkpoints(saver: SqliteSaver, thread: str) -> None:
    """Each checkpoint holds the whole history, so keeping them all would grow with the square of its length."""
    newest = "SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = :thread"
    with saver.cursor() as cursor:
        for table in ("writes", "checkpoints"):
            old = f"DELETE FROM {table} WHERE thread_id = :thread AND checkpoint_id < ({newest})"
            cursor.execute(old, {"thread": thread})


def _check_name(thread: str) -> None:
    if not (thread.strip() and thread.isprintable() and len(thread) <= MAX_THREAD_CHARS):
        raise InputError(f"a thread's name must be 1 to {MAX_THREAD_CHARS} printable characters")


def _config(thread: str) -> RunnableConfig:
    _check_name(thread)
    return {"configurable": {"thread_id": thread}}
