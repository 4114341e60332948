"""What an exception from a model's client means: wait and retry, send less, or tell the user."""

import random
import re
from typing import cast

from langchain_core import exceptions as langchain

from .errors import ModelError, ModelUnavailableError

MAX_WAIT_SECONDS = 60.0

_OVERFLOW = re.compile(r"prompt is too long|exceed_context_size|exceeds? (?:the )?(?:available )?context")
_NO_MONEY = re.compile(
    r"credit balance|usage limits?\b|spend(?:ing)?[ _](?:limit|cap)|insufficient_quota|billing_error", re.I
)
_OVERFLOW_SIZES = re.compile(r"(\d+) tokens(?: > |\) exceeds the available context size \()(\d+)")
# An error that arrives inside a stream has the status of the stream, 200.
_STREAM_ERRORS = {"rate_limit_error": 429, "api_error": 500, "timeout_error": 504, "overloaded_error": 529}


def is_model_failure(error: Exception) -> bool:
    """Whether the client or its server failed, as against a bug, which should keep its traceback."""
    from_sdk = any(kind.__name__ == "APIError" for kind in type(error).__mro__)
    return from_sdk or isinstance(error, langchain.ModelError) or _is_dropped(error) or _status(error) is not None


def is_overflow(error: Exception) -> bool:
    if isinstance(error, langchain.ContextOverflowError) or _status(error) == 413:
        return True
    return _status(error) == 400 and _OVERFLOW.search(str(error)) is not None


def is_out_of_money(error: Exception) -> bool:
    """Anthropic reports it as a bad request and OpenAI as a rate limit, so only the words tell."""
    return _status(error) == 402 or (_status(error) in (400, 403, 429) and _NO_MONEY.search(str(error)) is not None)


def share_that_fits(error: Exception) -> float | None:
    """How much of an overflowing request the model has room for, if the server said."""
    sizes = _OVERFLOW_SIZES.search(str(error))
    return int(sizes[2]) / int(sizes[1]) if sizes and 0 < int(sizes[2]) < int(sizes[1]) else None


def seconds_to_wait(error: Exception, backoff: float) -> float | None:
    """The pause before another attempt, or None if there should be none."""
    status = _status(error) or 0
    if is_out_of_money(error):
        return None
    if not (status in (408, 429) or status >= 500 or _is_dropped(error) or getattr(error, "is_retryable", False)):
        return None
    asked = _retry_after(error)
    if asked is None:
        return backoff * random.uniform(0.75, 1.25)
    return asked if asked <= MAX_WAIT_SECONDS else None


def explain(error: Exception, model: str) -> ModelError:
    """One line with the cause and the remedy."""
    status, detail = _status(error) or 0, _detail(error)
    if status == 401 or isinstance(error, langchain.ModelAuthenticationError):
        return ModelUnavailableError(f"the API key was refused ({detail}); check ANTHROPIC_API_KEY, or use --no-model")
    if is_out_of_money(error):
        return ModelUnavailableError(f"the account has no credit left, or is at its spend limit ({detail})")
    if status == 403:
        return ModelUnavailableError(f"this API key may not use {model} ({detail}); check its account, or --model")
    if status == 404 or isinstance(error, langchain.ModelNotFoundError):
        return ModelUnavailableError(f"the server knows no model {model} ({detail}); check --model and --base-url")
    if status == 429:
        when = f"in {asked:.0f} s" if (asked := _retry_after(error)) else "later"
        return ModelUnavailableError(f"the model's rate limit was reached ({detail}); try again {when}")
    if status >= 500:
        return ModelUnavailableError(f"the model's server keeps failing (HTTP {status}: {detail}); try again later")
    if not status:
        return ModelUnavailableError(f"no whole reply came from the model ({detail}); check the network and --base-url")
    return ModelError(f"the model's server rejected the request (HTTP {status}: {detail}); check --model")


def _is_dropped(error: Exception) -> bool:
    # A connection lost in mid-stream surfaces as the HTTP library's own error, and SDKs differ in which library.
    in_transport = any(kind.__name__ == "TransportError" for kind in type(error).__mro__)
    return in_transport or isinstance(error, ConnectionError | TimeoutError)


def _status(error: Exception) -> int | None:
    status = getattr(error, "status_code", None)
    if status == 200:
        return _STREAM_ERRORS.get(_reported(error, "type"), 400)
    return status if isinstance(status, int) else None


def _retry_after(error: Exception) -> float | None:
    headers: dict[str, str] = getattr(getattr(error, "response", None), "headers", {})
    try:
        return max(0.0, float(headers.get("retry-after", "")))
    except ValueError:
        return None


def _reported(error: Exception, key: str) -> str:
    value: object = getattr(error, "body", None)
    for step in ("error", key):
        value = cast("dict[str, object]", value).get(step) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _detail(error: Exception) -> str:
    words = (_reported(error, "message") or str(error) or type(error).__name__).split()
    return "".join(filter(str.isprintable, " ".join(words)))[:200].rstrip(".")
