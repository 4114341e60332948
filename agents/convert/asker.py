"""Asks the model, never twice for the same reply and never past the cap on total tokens."""

import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from ...kb.records import text_hash
from ...tools.tokens import count_tokens
from ..model import Gateway, ModelUnavailableError, Usage
from ..model.settings import MODEL_TOKENS_PER_TOKEN
from .ledger import Ledger

MAX_CONTEXT_TOKENS = 8_000


class StoppedError(Exception):
    """No more requests will be made in this run."""


@dataclass(frozen=True)
class Said:
    text: str
    cut_off: bool


class Asker:
    def __init__(
        self, gateway: Gateway, ledger: Ledger, max_total_tokens: int | None, interrupt: threading.Event
    ) -> None:
        self.usage = Usage()
        self.stopped = ""
        self._gateway, self._ledger, self._cap = gateway, ledger, max_total_tokens
        self._interrupt = interrupt
        self._reserved = 0
        self._changed = threading.Condition()

    def ask(self, system: str, task: str, context: Callable[[int], str], output_tokens: int, attempt: object) -> Said:
        """`context` fills the room that the task leaves. `attempt` tells repeats of one task apart."""
        key = text_hash(repr((self._gateway.name, system, task, attempt)))
        if said := self._ledger.get("reply", key, Said):
            return said
        task_tokens = count_tokens(task) + 4

        def user(room: int) -> str:
            return f"{context(min(room - task_tokens, MAX_CONTEXT_TOKENS))}\n\n{task}".lstrip()

        with self._reserving(lambda: system + user(self._gateway.room(system)), output_tokens):
            try:
                reply = self._gateway.complete(system, user, output_tokens)
            except ModelUnavailableError as error:
                self.stopped = str(error)
                raise StoppedError(self.stopped) from error
            said = Said(reply.text, reply.cut_off)
            self._ledger.put("reply", key, said)
            with self._changed:
                self.usage += reply.usage
        return said

    @contextmanager
    def _reserving(self, prompt: Callable[[], str], output_tokens: int) -> Generator[None]:
        """A request is sent only if the most that it could cost still fits beside those under way."""
        most = 0
        if self._cap is not None:
            most = int(count_tokens(prompt()) * MODEL_TOKENS_PER_TOKEN) + self._gateway.output_limit(output_tokens)
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._fits(most))
            if self._interrupt.is_set():
                self.stopped = "it was interrupted; run again to go on"
            if not (self.stopped or self._fits(most)):
                remedy = "run again to go on" if most <= (self._cap or 0) else "raise --max-total-tokens"
                self.stopped = f"a request of up to {most:,} tokens could pass the cap of {self._cap:,}; {remedy}"
            if self.stopped:
                raise StoppedError(self.stopped)
            self._reserved += most
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= most
                self._changed.notify_all()

    def _fits(self, tokens: int) -> bool:
        spent = self.usage.input_tokens + self.usage.output_tokens
        return self._cap is None or spent + self._reserved + tokens <= self._cap
