"""Asks questions in named threads, which are kept in the knowledge base's folder."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from ...kb import CodekenError, InputError, KnowledgeBase, StoreError
from ...kb.errors import collect_notices
from ...kb.text import counted
from ..model import Model, StoppedError
from ..model.waiting import in_background
from ..runs import RunContext
from .events import Answer, Discard, Event, Evidence, Token, ToolUse
from .graph import chat_agent, checked_question
from .history import Record, as_message, record_of
from .state import ChatInput, ChatOutput
from .turns import Status, Turn, TurnLog

__all__ = ["MAX_THREAD_CHARS", "THREADS_FILE", "Answering", "Threads", "Turn"]

THREADS_FILE = "threads.sqlite"
MAX_THREAD_CHARS = 200
HEARTBEAT_SECONDS = 0.5
STOPPED = "the answer was stopped"

_POLL_SECONDS = 0.05


class Threads:
    """Many threads and processes may use one knowledge base, and one conversation in it."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._log = TurnLog(kb.directory / THREADS_FILE)

    @property
    def is_writable(self) -> bool:
        return self._log.is_writable

    def ask(
        self, model: Model, question: str, file: str | None = None, thread: str | None = None
    ) -> Generator[Event, None, None]:
        """The events of one question, ending with its `Answer`. A reader who leaves sooner stops it."""
        answering = self.start(model, question, file, thread)
        try:
            yield from answering
        finally:
            answering.stop()

    def start(self, model: Model, question: str, file: str | None = None, thread: str | None = None) -> "Answering":
        """Stores the question, and answers it in the background. With no `thread`, nothing is kept."""
        question = checked_question(question)
        if file:
            self._kb.snapshot().select(file)
        earlier: list[AnyMessage] = []
        for turn in [] if thread is None else self.turns(thread):
            earlier += [HumanMessage(turn.question), as_message(turn.answer, turn.record)]
        asked: ChatInput = {"question": question, "file": file, "messages": earlier}
        agent = chat_agent(self._kb, model)
        number = None if thread is None else self._log.begin(thread, question, file)
        return Answering(lambda context: agent.invoke(asked, context=context), self._log, number)  # pyright: ignore

    def stop(self, thread: str, turn: int | None = None) -> None:
        """Ends one pending turn of a thread, or all of them, whichever process is answering."""
        self._log.stop(_checked(thread), turn)

    def names(self) -> list[str]:
        """The most recently used first."""
        return list(self.titles())

    def titles(self) -> dict[str, str]:
        """The first question of each of the `names`."""
        return self._log.titles()

    def pending(self) -> set[str]:
        """The threads in which a question is being answered."""
        return self._log.pending()

    def turns(self, thread: str, *, unanswered: bool = False) -> list[Turn]:
        """In the order asked. With `unanswered`, also those that are pending, failed or stopped."""
        return [turn for turn in self._log.turns(_checked(thread)) if unanswered or turn.status == "answered"]

    def delete(self, thread: str) -> None:
        """Also stops its pending turns."""
        self._log.delete(_checked(thread))


class Answering:
    """One question on its way to an answer, which it reaches whether or not anyone reads its events.

    LangGraph's own `stream` cannot be left while the model is silent: it waits for the running node.
    """

    def __init__(self, run: Callable[[RunContext], ChatOutput], log: TurnLog, turn: int | None) -> None:
        self.turn = turn
        """Its id in its thread."""
        self.record = Record()
        """What is kept beside the answer, once that has come."""
        self._log = log
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self._stop = threading.Event()
        self._draft, self._activity = "", "searching the code"
        self._answers: list[Answer] = []
        self._outcome = in_background(lambda: self._see_through(run))
        self._outcome.add_done_callback(lambda _: self._events.put(None))

    def __iter__(self) -> Iterator[Event]:
        """The answer comes last, once it is stored."""
        while True:
            with suppress(Empty):  # Windows delivers no Ctrl-C to a wait without a time-out
                if (event := self._events.get(timeout=0.2)) is None:
                    break
                yield event
        yield self._outcome.result()

    def stop(self) -> None:
        """Returns once the turn is stored as stopped. One that has ended stays as it is."""
        self._stop.set()
        wait([self._outcome])

    def _see_through(self, run: Callable[[RunContext], ChatOutput]) -> Answer:
        context = RunContext(stop=self._stop, on_event=self._report)
        with collect_notices() as notices:
            running = in_background(lambda: run(context), "codeken-chat")
        polls = 0
        while not wait([running], _POLL_SECONDS).done:
            polls += 1
            is_due = polls % round(HEARTBEAT_SECONDS / _POLL_SECONDS) == 0
            if self._stop.is_set() or (is_due and not self._note("pending", self._activity)):
                self._stop.set()
                self._note("stopped")
                raise StoppedError(STOPPED)
        try:
            *_, message = running.result().get("messages", [])
        except Exception as error:
            if self._stop.is_set():
                self._note("stopped")
                raise StoppedError(STOPPED) from error
            self._note("failed", str(error) if isinstance(error, CodekenError) else f"it failed with {error!r}")
            raise
        assert isinstance(message, AIMessage)
        self.record = replace(record_of(message), notices=tuple(notices))
        return self._kept(self._answers[-1])

    def _kept(self, answer: Answer) -> Answer:
        try:
            if self.turn is None or self._log.update(self.turn, "answered", answer.answer, record=self.record):
                return answer
        except StoreError as error:  # it is paid for, so it is still shown
            return replace(answer, problem="; ".join(filter(None, [answer.problem, str(error)])))
        raise StoppedError(STOPPED)

    def _note(self, status: Status, note: str = "") -> bool:
        """False if the turn was stopped or deleted elsewhere. A full disk is no reason to give an answer up."""
        with suppress(StoreError):
            return self.turn is None or self._log.update(self.turn, status, self._draft, note)
        return True

    def _report(self, event: Event) -> None:
        match event:
            case Answer():
                return self._answers.append(event)
            case Evidence():
                self._activity = f"reading {counted(len(event.sources), 'passage')}"
            case ToolUse(name, arguments):
                self._activity = f"{name}: {', '.join(map(str, arguments.values()))}"
            case Token(text):
                self._draft, self._activity = self._draft + text, "writing"
            case Discard(reason):
                self._draft, self._activity = "", reason
            case _:
                pass
        return self._events.put(event)


def _checked(thread: str) -> str:
    if not (thread.strip() and thread.isprintable() and len(thread) <= MAX_THREAD_CHARS):
        raise InputError(f"a thread's name must be 1 to {MAX_THREAD_CHARS} printable characters")
    return thread
