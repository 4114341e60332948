"""How often a failed request is sent again, and after how long."""

import logging
import random
import threading
from collections.abc import Callable

from tenacity import RetryCallState, Retrying, retry_if_exception

from ..waiting import pause
from . import failures

log = logging.getLogger(__name__)

RETRIES = 4
FIRST_BACKOFF_SECONDS = 0.5
MAX_WAIT_SECONDS = 60.0
LONG_JOB_SECONDS = 1_800.0
"""How long a request of a long job waits, in all, for an overload to pass."""


def retrying(stop: threading.Event, on_retry: Callable[[str], None], *, is_long_job: bool) -> Retrying:
    silences: list[BaseException] = []

    def wait(state: RetryCallState) -> float:
        error = _error(state)
        backoff = min(FIRST_BACKOFF_SECONDS * 2 ** min(state.attempt_number - 1, 10), MAX_WAIT_SECONDS)
        backoff *= random.uniform(0.75, 1)
        asked = failures.retry_after(error)
        return asked if asked is not None and failures.is_rate_limit(error) else max(asked or 0, backoff)

    def gives_up(state: RetryCallState) -> bool:
        error = _error(state)
        if failures.is_silence(error):  # each has already cost a whole time-out
            silences.append(error)
            return len(silences) > is_long_job
        if is_long_job and failures.is_overload(error) and state.upcoming_sleep:
            return state.idle_for + state.upcoming_sleep > LONG_JOB_SECONDS
        return state.attempt_number > RETRIES or state.upcoming_sleep > MAX_WAIT_SECONDS

    def announce(state: RetryCallState) -> None:
        error = _error(state)
        slower = ", with fewer requests at a time" if is_long_job and failures.is_overload(error) else ""
        notice = f"{failures.cause(error)}; trying again in {state.upcoming_sleep:.1f} s{slower}"
        log.warning("%s", notice)
        on_retry(notice)

    return Retrying(
        sleep=lambda seconds: pause(seconds, stop),
        retry=retry_if_exception(lambda error: failures.is_model_failure(error) and failures.is_passing(error)),
        wait=wait,
        stop=gives_up,
        before_sleep=announce,
        reraise=True,
    )


def _error(state: RetryCallState) -> BaseException:
    error = state.outcome and state.outcome.exception()
    assert error
    return error
