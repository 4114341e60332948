"""Model calls for a long job: cached, limited in number and tokens, and stopped together."""

import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from ...tools.tokens import count_tokens
from .errors import INTERRUPTED, ModelUnavailableError, StoppedError
from .gateway import Gateway
from .settings import MODEL_TOKENS_PER_TOKEN
from .usage import Usage


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool = False


class ReplyCache(Protocol):
    def get(self, key: str) -> Completion | None: ...

    def put(self, key: str, completion: Completion) -> None: ...


class Caller:
    """Serves the threads of one run. After an outage, the cap or `stop`, every call that is not cached is refused."""

    def __init__(
        self,
        gateway: Gateway,
        cache: ReplyCache,
        *,
        stop: threading.Event | None = None,
        jobs: int | None = None,
        max_total_tokens: int | None = None,
    ) -> None:
        self.gateway = gateway
        self.usage = Usage()
        self.stopped = ""
        """Why no more requests are sent, or empty."""
        self._cache = cache
        self._stop = stop or threading.Event()
        self._slots = threading.BoundedSemaphore(jobs) if jobs else nullcontext()
        self._cap = max_total_tokens
        self._reserved = 0
        self._changed = threading.Condition()

    def complete(
        self, system: str, user: str | Callable[[int], str], output_tokens: int, *, key: str | None = None
    ) -> Completion:
        """A function as `user` is given the room for its text. The reply is cached under `key`, if there is one."""
        if key is not None and (cached := self._cache.get(key)):
            return cached
        with self._slots, self._reserving(system, user, output_tokens):
            try:
                reply = self.gateway.complete(system, user, output_tokens)
            except ModelUnavailableError as error:
                self.stopped = str(error)
                raise StoppedError(self.stopped) from error
            completion = Completion(reply.text, reply.cut_off)
            if key is not None:
                self._cache.put(key, completion)
            with self._changed:
                self.usage += reply.usage
        return completion

    @contextmanager
    def _reserving(self, system: str, user: str | Callable[[int], str], output_tokens: int) -> Generator[None]:
        """A request is sent only if the most that it could cost still fits beside those under way."""
        most = 0
        if self._cap is not None:
            prompt = system + (user if isinstance(user, str) else user(self.gateway.room(system)))
            most = int(count_tokens(prompt) * MODEL_TOKENS_PER_TOKEN) + self.gateway.output_limit(output_tokens)
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._fits(most))
            if self._stop.is_set():
                self.stopped = INTERRUPTED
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
