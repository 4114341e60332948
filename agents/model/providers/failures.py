"""What an exception from a model's client means: wait and retry, send less, or tell the user."""

import re
from typing import Any, cast

from langchain_core import exceptions as langchain

from ..errors import ModelError, ModelUnavailableError
from .descriptions import Provider

STATUS_OF_ERROR = {
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "throttlingexception": 429,
    "api_error": 500,
    "internalserverexception": 500,
    "modelstreamerrorexception": 500,
    "serviceunavailableexception": 503,
    "timeout_error": 504,
    "modeltimeoutexception": 504,
    "overloaded_error": 529,
}
"""For an error that arrives inside a stream or a batch, and so has no HTTP status of its own."""

_OVERFLOW = re.compile(
    r"(?:prompt|input) is too long|exceed_context_size|exceeds? (?:the )?(?:available )?context|context.length", re.I
)
_OVERFLOW_SIZES = re.compile(r"(\d+) tokens(?: > |\) exceeds the available context size \()(\d+)")
_NO_MONEY = re.compile(r"credit balance|usage limits?\b|spend(?:ing)?[ _](?:limit|cap)|insufficient_quota", re.I)
_BAD_KEY = re.compile(r"API key not valid|security token|not resolve (?:AWS )?credentials|locate credentials", re.I)
_CLIENT_ERRORS = {"APIError", "BotoCoreError", "GoogleAuthError", "ChatGoogleGenerativeAIError"}


def is_model_failure(error: BaseException) -> bool:
    """Whether the client or its server failed, as against a bug, which should keep its traceback."""
    from_client = isinstance(error, langchain.ModelError) or not _CLIENT_ERRORS.isdisjoint(_kinds(error))
    return from_client or _is_dropped(error) or bool(_status(error)) or _is_bad_key(error)


def is_overflow(error: BaseException) -> bool:
    if isinstance(error, langchain.ContextOverflowError) or _status(error) == 413:
        return True
    return _status(error) == 400 and _OVERFLOW.search(str(error)) is not None


def share_that_fits(error: BaseException) -> float | None:
    """How much of an overflowing request the model has room for, if the server said."""
    sizes = _OVERFLOW_SIZES.search(str(error))
    return int(sizes[2]) / int(sizes[1]) if sizes and 0 < int(sizes[2]) < int(sizes[1]) else None


def is_passing(error: BaseException) -> bool:
    """Whether the same request may succeed later."""
    status = _status(error)
    may_pass = status in (408, 429) or status >= 500 or _is_dropped(error) or getattr(error, "is_retryable", False)
    return may_pass and not _is_out_of_money(error) and not _is_bad_key(error)


def is_overload(error: BaseException) -> bool:
    return _status(error) in (429, 503, 529) and not _is_out_of_money(error)


def is_rate_limit(error: BaseException) -> bool:
    return _status(error) == 429


def is_silence(error: BaseException) -> bool:
    """The request was taken, and then nothing came for the whole time-out."""
    return isinstance(error, TimeoutError) or not {"ReadTimeout", "ReadTimeoutError"}.isdisjoint(_kinds(error))


def retry_after(error: BaseException) -> float | None:
    headers: Any = getattr(getattr(error.__cause__, "response", None), "headers", {})
    headers = getattr(getattr(error, "response", None), "headers", headers)
    try:
        return max(0.0, float(headers.get("retry-after", "")))
    except ValueError:
        return None


def cause(error: BaseException) -> str:
    """A few words on a failure that may pass."""
    if is_rate_limit(error):
        return "the model's rate limit was reached"
    if is_overload(error):
        return "the model's server is overloaded"
    if status := _status(error):
        return f"the model's server failed (HTTP {status})"
    return "the model's server was silent" if is_silence(error) else "no whole reply came from the model"


def explain(error: BaseException, model: str, provider: Provider) -> ModelError:
    """One line with the cause and the remedy."""
    status, detail = _status(error), one_line(_reported(error, "message") or str(error) or type(error).__name__)
    if _is_out_of_money(error):
        message = f"the account has no credit left, or is at its spend limit ({detail}); top it up and run again"
    elif _is_bad_key(error):
        key = next(iter(provider.key_variables), "the key")
        where = key if provider.needs_key else f"the credentials for {provider.name}"
        message = f"the API key was refused ({detail}); check {where}, or use --no-model"
    elif status == 403:
        message = f"this API key may not use {model} ({detail}); check its account, or --model"
    elif status == 404 or isinstance(error, langchain.ModelNotFoundError):
        message = f"the server knows no model {model} ({detail}); check --model and --base-url"
    elif status == 429:
        when = f"in {asked:.0f} s" if (asked := retry_after(error)) else "later"
        message = f"the model's rate limit was reached ({detail}); try again {when}"
    elif status >= 500:
        message = f"the model's server keeps failing (HTTP {status}: {detail}); try again later"
    elif is_silence(error):
        message = f"the model stayed silent ({detail}); check it, or raise CODEKEN_TIMEOUT"
    elif not status:
        message = f"no whole reply came from the model ({detail}); check the network and --base-url"
    else:
        return ModelError(f"the model's server rejected the request (HTTP {status}: {detail}); check --model")
    return ModelUnavailableError(message)


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:200].rstrip(".")


def _is_out_of_money(error: BaseException) -> bool:
    """Anthropic reports it as a bad request and OpenAI as a rate limit, so only the words tell."""
    return _status(error) == 402 or (_status(error) in (400, 403, 429) and _NO_MONEY.search(str(error)) is not None)


def _is_bad_key(error: BaseException) -> bool:
    is_named = isinstance(error, langchain.ModelAuthenticationError) or "GoogleAuthError" in _kinds(error)
    return is_named or _status(error) == 401 or _BAD_KEY.search(str(error)) is not None


def _is_dropped(error: BaseException) -> bool:
    # A connection lost in mid-stream surfaces as the HTTP library's own error, and SDKs differ in which library.
    return not {"TransportError", "ConnectionError", "TimeoutError", "HTTPClientError"}.isdisjoint(_kinds(error))


def _kinds(error: BaseException) -> set[str]:
    """The names of its classes and of its causes'. Most of the packages that define them are optional."""
    return {kind.__name__ for kind in type(error).__mro__} | (_kinds(error.__cause__) if error.__cause__ else set())


def _status(error: BaseException) -> int:
    """The HTTP status, wherever the client keeps it, or 0."""
    places = (
        getattr(error, "status_code", None),
        _inside(getattr(error, "response", None), "ResponseMetadata", "HTTPStatusCode"),  # botocore
        *(getattr(each, "code", None) for each in (error, error.__cause__) if hasattr(each, "details")),  # Google
    )
    status = next((each for each in places if isinstance(each, int)), 0)
    if status == 200:
        return STATUS_OF_ERROR.get(_reported(error, "type").lower(), 400)
    return 500 if status < 0 else status  # Ollama's, for an error inside a stream


def _reported(error: BaseException, key: str) -> str:
    body = getattr(error, "body", None)
    places = (
        _inside(body, "error", key),
        _inside(body, key),
        getattr(error.__cause__, key, None) if not body else None,
    )
    return next((each for each in places if isinstance(each, str)), "")


def _inside(value: object, *keys: str) -> object:
    for key in keys:
        value = cast("dict[str, object]", value).get(key) if isinstance(value, dict) else None
    return value
