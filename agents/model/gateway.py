"""The one path to the model: capped, streamed, cached, retried and counted."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks

from ...kb import InputError
from ...tools.tokens import count_tokens
from . import failures
from .errors import CapTooSmallError, PromptTooLargeError, RefusalError
from .request import Request, message_tokens
from .settings import DEFAULT_MAX_PROMPT_TOKENS, MODEL_TOKENS_PER_TOKEN
from .usage import Usage

log = logging.getLogger(__name__)

DEFAULT_OUTPUT_TOKENS = 4_096
REASONING_TOKENS = 12_000
"""Added to the output limit of a model that reasons, because its reasoning is charged to that limit."""
RETRIES = 4
FIRST_BACKOFF_SECONDS = 0.5
CUT_OFF_REASONS = ("max_tokens", "model_context_window_exceeded", "pause_turn", "length")

Model: TypeAlias = "BaseChatModel | Gateway | None"


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool
    usage: Usage
    message: AIMessage
    request: Request
    """What was sent in the end, which after an overflow is less than what was first built."""


def _ignore(*_: object) -> None:
    pass


class Gateway:
    """Wraps a chat model. One gateway may serve many threads."""

    def __init__(
        self,
        model: BaseChatModel,
        max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
        on_request: Callable[[Request], None] | None = None,
    ) -> None:
        if max_prompt_tokens < 1:
            raise InputError("--max-prompt-tokens must be above zero")
        self.model = model
        self.max_prompt_tokens = max_prompt_tokens
        kind = str(getattr(model, "_llm_type", type(model).__name__))
        self.name = str(getattr(model, "model", None) or getattr(model, "model_name", None) or kind)
        self.usage = Usage()
        self._on_request = on_request or _ignore
        self._is_anthropic = kind.startswith("anthropic")
        self._profile: dict[str, Any] = dict(getattr(model, "profile", None) or {})
        self._model_tokens_per_token = MODEL_TOKENS_PER_TOKEN  # each reply corrects it
        self._known_to_fit = max_prompt_tokens
        self._lock = threading.Lock()

    @classmethod
    def of(cls, model: Model, max_prompt_tokens: int | None = None) -> "Gateway | None":
        """The gateway for what an agent was given. One that is given keeps its own cap."""
        if model is None or isinstance(model, Gateway):
            return model
        return cls(model, DEFAULT_MAX_PROMPT_TOKENS if max_prompt_tokens is None else max_prompt_tokens)

    @property
    def limit(self) -> int:
        """The largest request: the user's cap, or less if the model's window is known to be smaller."""
        window = self._profile.get("max_input_tokens")
        in_window = int(0.8 * window / self._model_tokens_per_token) if window else self.max_prompt_tokens
        return min(self.max_prompt_tokens, self._known_to_fit, in_window)

    @property
    def has_tools(self) -> bool:
        declares = getattr(type(self.model), "bind_tools", None) is not BaseChatModel.bind_tools  # pyright: ignore[reportUnknownMemberType]
        return declares and self._profile.get("tool_calling", True)

    def room(self, system: str, user: str = "") -> int:
        """How many more tokens the user text can take. Negative if it is already too long."""
        return self.limit - _single(system, user).tokens

    def output_limit(self, max_output_tokens: int) -> int:
        """The most that a reply can cost, reasoning included."""
        wanted = max_output_tokens + (REASONING_TOKENS if self._profile.get("reasoning_output") else 0)
        return min(wanted, self._profile.get("max_output_tokens") or wanted)

    def complete(
        self, system: str, user: str | Callable[[int], str], max_output_tokens: int = DEFAULT_OUTPUT_TOKENS
    ) -> Reply:
        """One exchange. A function as `user` is given the room for its whole text, and less after an overflow."""

        def build(limit: int) -> Request:
            room = max(0, limit - _single(system, "").tokens)
            return _single(system, user if isinstance(user, str) else user(room))

        return self.send(build, max_output_tokens)

    def send(
        self,
        build: Callable[[int], Request],
        max_output_tokens: int = DEFAULT_OUTPUT_TOKENS,
        on_text: Callable[[str], None] = _ignore,
        on_retry: Callable[[], None] = _ignore,
    ) -> Reply:
        """Send the request that `build` makes for a limit. `on_retry` means that the text so far is void."""
        request = self._within_limit(build(self.limit))
        retries, has_overflowed = 0, False
        while True:
            self._on_request(request)
            try:
                message = self._call(request, max_output_tokens, on_text)
            except Exception as error:
                if not failures.is_model_failure(error):
                    raise
                if failures.is_overflow(error):
                    smaller = None if has_overflowed else self._smaller(request, build, error)
                    if smaller is None:
                        raise self._too_long(request) from error
                    request, has_overflowed = smaller, True
                else:
                    wait = failures.seconds_to_wait(error, FIRST_BACKOFF_SECONDS * 2**retries)
                    if wait is None or retries == RETRIES:
                        raise failures.explain(error, self.name) from error
                    retries += 1
                    log.warning("the model did not answer; trying again in %.1f s (%d of %d)", wait, retries, RETRIES)
                    time.sleep(wait)
                on_retry()
            else:
                return self._reply(request, message)

    def _within_limit(self, request: Request) -> Request:
        if request.tokens > self.max_prompt_tokens:
            raise CapTooSmallError(
                f"this request needs at least {request.tokens:,} tokens and the cap is {self.max_prompt_tokens:,};"
                " raise --max-prompt-tokens"
            )
        return request

    def _smaller(self, request: Request, build: Callable[[int], Request], error: Exception) -> Request | None:
        share = failures.share_that_fits(error)
        limit = int(request.tokens * (0.75 * share if share else 0.5))
        smaller = build(limit)
        if smaller.tokens >= request.tokens:
            return None
        if share:
            with self._lock:
                self._known_to_fit = min(self._known_to_fit, max(limit, smaller.tokens))
        log.warning("%s tokens were too many for the model; sending %s", f"{request.tokens:,}", f"{smaller.tokens:,}")
        return smaller

    def _too_long(self, request: Request) -> PromptTooLargeError:
        return PromptTooLargeError(
            f"a prompt of {request.tokens:,} tokens is too long for {self.name};"
            " lower --max-prompt-tokens, or use a model with a larger context window"
        )

    def _call(self, request: Request, max_output_tokens: int, on_text: Callable[[str], None]) -> AIMessage:
        options: dict[str, Any] = {}
        if hasattr(self.model, "max_tokens"):
            options["max_tokens"] = self.output_limit(max_output_tokens)
        model = self.model
        if request.tools:
            model = self.model.bind_tools([dict(tool) for tool in request.tools])  # pyright: ignore[reportUnknownMemberType]
            if self._is_anthropic and not request.may_call_tools:
                options["tool_choice"] = {"type": "none"}
        messages = request.to_messages(cached=self._is_anthropic)

        if not (self._is_anthropic or getattr(self.model, "streaming", False)):
            message = _as_reply(model.invoke(messages, **options))
            on_text(message.text)
            return message
        chunks: list[AIMessageChunk] = []
        try:
            for chunk in model.stream(messages, **options):
                chunks.append(cast(AIMessageChunk, chunk))
                if chunk.text:
                    on_text(chunk.text)
        except ValueError as error:  # the stream was empty, or was not JSON
            if chunks or "No generation" in str(error) or type(error).__name__ == "JSONDecodeError":
                raise IncompleteStreamError("its reply was not in the Messages format") from error
            raise
        message = cast(AIMessage, message_chunk_to_message(add_ai_message_chunks(*chunks)))
        if self._is_anthropic and not _stop_reason(message):
            raise IncompleteStreamError("the stream ended early")
        return message

    def _reply(self, request: Request, message: AIMessage) -> Reply:
        usage = _usage(request, message)
        with self._lock:
            self.usage += usage
            if not usage.estimated:
                self._model_tokens_per_token = min(3.0, max(1.0, usage.input_tokens / request.tokens))
        if _stop_reason(message) in ("refusal", "content_filter"):
            raise RefusalError(f"{self.name} refused to answer; reword the request, or try another --model")
        text = message.text.encode(errors="replace").decode()  # JSON can carry lone surrogates; files cannot
        return Reply(text, _stop_reason(message) in CUT_OFF_REASONS, usage, message, request)


def _single(system: str, user: str) -> Request:
    return Request(system, (HumanMessage(user),))


def _as_reply(message: BaseMessage) -> AIMessage:
    """A chat model may answer with any kind of message."""
    return message if isinstance(message, AIMessage) else AIMessage(message.content)


def _stop_reason(message: AIMessage) -> str | None:
    return message.response_metadata.get("stop_reason") or message.response_metadata.get("finish_reason")


def _usage(request: Request, message: AIMessage) -> Usage:
    counts = message.usage_metadata
    read, written = (counts["input_tokens"], counts["output_tokens"]) if counts else (0, 0)
    cached = counts.get("input_token_details", {}).get("cache_read", 0) if counts else 0
    if not written:
        written = message_tokens(message) if message.tool_calls else count_tokens(message.text)
    return Usage(read or request.tokens, written, cached or 0, requests=1, estimated=not read)
