"""Model calls for a long job: cached, limited in number and tokens, and stopped together."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Protocol

from .cost import Cap
from .errors import ModelUnavailableError, StoppedError
from .gateway import CallOptions, Gateway
from .usage import Usage


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool = False


class ReplyCache(Protocol):
    def get(self, key: str) -> Completion | None: ...

    def put(self, key: str, completion: Completion) -> None: ...


class Caller:
    """Serves the threads of one run. After an outage, a cap or `stop`, every call that is not cached is refused."""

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
        """Refusals and broken replies included."""
        self.stopped = ""
        """Why no more requests are sent, or empty."""
        self._cache = cache
        self._slots = threading.BoundedSemaphore(gateway.parallel(jobs)) if jobs else nullcontext()
        self._counting = threading.Lock()
        self._options = CallOptions(
            stop or threading.Event(),
            cap=None if max_total_tokens is None else Cap.on_tokens(max_total_tokens),
            is_long_job=True,
            on_start=self._refuse_if_stopped,
            on_usage=self._count,
        )

    def complete(
        self, system: str, user: str | Callable[[int], str], output_tokens: int, *, key: str | None = None
    ) -> Completion:
        """A function as `user` is given the room for its text. The reply is cached under `key`, if there is one."""
        if key is not None and (cached := self._cache.get(key)):
            return cached
        with self._slots:
            try:
                self._refuse_if_stopped()
                reply = self.gateway.complete(system, user, output_tokens, self._options)
            except (ModelUnavailableError, StoppedError) as error:
                self.stopped = self.stopped or str(error)
                raise StoppedError(self.stopped) from error
        completion = Completion(reply.text, reply.cut_off)
        if key is not None:
            self._cache.put(key, completion)
        return completion

    def _refuse_if_stopped(self) -> None:
        if self.stopped:
            raise StoppedError(self.stopped)

    def _count(self, usage: Usage) -> None:
        with self._counting:
            self.usage += usage
