"""The one path to the model: capped, streamed, cached, retried, counted and priced."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias, cast

from langchain_core.exceptions import ContextOverflowError, IncompleteStreamError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, message_chunk_to_message
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.utils.function_calling import convert_to_openai_tool

from ...kb import CodekenError, InputError
from .cost import Cap, Price
from .errors import CapTooSmallError, PromptTooLargeError, RefusalError, StoppedError
from .providers import failures, replies
from .providers.cache_marks import CacheMarks
from .providers.descriptions import Call, provider_of
from .providers.retries import retrying
from .providers.sockets import hanging_up
from .request import Request
from .settings import DEFAULT_MAX_PROMPT_TOKENS, MODEL_TOKENS_PER_TOKEN, Effort
from .usage import Usage
from .waiting import Throttle, in_background, result_of

log = logging.getLogger(__name__)

DEFAULT_OUTPUT_TOKENS = 4_096
REASONING_TOKENS = 12_000
"""Added to the output limit of a model that reasons, because its reasoning is charged to that limit."""
MAX_REASONING_TOKENS = 48_000
BATCH_REQUESTS = 500
SILENCE_NOTICE_SECONDS = 30.0

_REASONING_MODELS = re.compile(r"claude-(?!3)|gpt-[5-9]|gemini-(?!1|2\.0)")
"""For a name that LangChain has no profile of, such as one with a gateway's prefix."""

Model: TypeAlias = "BaseChatModel | Gateway | None"


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class CallOptions:
    stop: threading.Event = field(default_factory=threading.Event)
    cap: Cap | None = None
    is_long_job: bool = False
    """It outlasts an overload, where a person who waits for an answer would rather be told."""
    on_start: Callable[[], None] = _ignore
    """Called just before each attempt, which it may refuse by raising."""
    on_text: Callable[[str], None] = _ignore
    on_retry: Callable[[str], None] = _ignore
    """Given the reason why the text so far is void."""
    on_usage: Callable[[Usage], None] = _ignore
    """Given what each attempt used, even one that failed."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool
    usage: Usage
    """Of the attempt that succeeded."""
    message: AIMessage
    request: Request
    """What was sent in the end, which after an overflow is less than what was first built."""


class Gateway:
    """Wraps a chat model. One gateway may serve many threads, and `max_cost` caps them all together."""

    def __init__(
        self,
        model: BaseChatModel,
        max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
        on_request: Callable[[Request], None] | None = None,
        *,
        effort: Effort | None = None,
        max_cost: float | None = None,
        price: Price | None = None,
        is_batch: bool = False,
    ) -> None:
        if max_prompt_tokens < 1:
            raise InputError("--max-prompt-tokens must be above zero")
        self.model = model
        self.max_prompt_tokens = max_prompt_tokens
        self.provider = provider_of(model)
        names = (getattr(model, key, None) for key in ("model", "model_name", "model_id", "_llm_type"))
        self.name = str(next(filter(None, names), type(model).__name__))
        self.usage = Usage()
        self._on_request = on_request or _ignore
        self._effort: Effort | None = effort
        self._given_price, self._is_batch = price, is_batch
        self._profile: dict[str, Any] = dict(getattr(model, "profile", None) or {})
        reasons = effort or self._profile.get("reasoning_output", _REASONING_MODELS.search(self.name))
        self._reasoning_tokens = REASONING_TOKENS * (2 if effort in ("xhigh", "max") else 1) if reasons else 0
        self._model_tokens_per_token = MODEL_TOKENS_PER_TOKEN  # each reply corrects it
        self._known_to_fit = max_prompt_tokens
        self._longest_output = DEFAULT_OUTPUT_TOKENS
        self._marks = CacheMarks() if self.provider.is_claude and not is_batch else None
        self._throttle = Throttle()
        self._lock = threading.Lock()
        self._cap = None if max_cost is None else Cap.on_cost(max_cost)
        if max_cost is not None and not max_cost > 0:
            raise InputError("--max-cost must be above zero")
        if self._cap and self.price is None:
            raise InputError(f"--max-cost needs the price of {self.name}, which is not listed; give it with --price")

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

    @cached_property
    def price(self) -> Price | None:
        return Price.find(self.name, self.provider, self._given_price, is_batch=self._is_batch)

    def parallel(self, jobs: int) -> int:
        """How many requests to make at a time. A batch takes hours, so it should hold all that are ready."""
        return BATCH_REQUESTS if self._is_batch else jobs

    def room(self, system: str, user: str = "") -> int:
        """How many more tokens the user text can take. Negative if it is already too long."""
        return self.limit - _single(system, user).tokens

    def output_limit(self, max_output_tokens: int) -> int:
        """The most that a reply can cost, reasoning included."""
        wanted = max_output_tokens + self._reasoning_tokens
        return min(wanted, self._profile.get("max_output_tokens") or wanted)

    def complete(
        self,
        system: str,
        user: str | Callable[[int], str],
        max_output_tokens: int = DEFAULT_OUTPUT_TOKENS,
        options: CallOptions | None = None,
    ) -> Reply:
        """One exchange. A function as `user` is given the room for its whole text, and less after an overflow."""

        def build(limit: int) -> Request:
            room = max(0, limit - _single(system, "").tokens)
            return _single(system, user if isinstance(user, str) else user(room))

        return self.send(build, max_output_tokens, options)

    def send(
        self,
        build: Callable[[int], Request],
        max_output_tokens: int = DEFAULT_OUTPUT_TOKENS,
        options: CallOptions | None = None,
    ) -> Reply:
        """Sends the request that `build` makes for a limit."""
        options, request, has_overflowed = options or CallOptions(), build(self.limit), False
        if request.tokens > self.max_prompt_tokens:
            raise CapTooSmallError(
                f"this request needs at least {request.tokens:,} tokens and the cap is {self.max_prompt_tokens:,};"
                " raise --max-prompt-tokens"
            )
        while True:
            output_limit = self.output_limit(max_output_tokens)
            retry = retrying(options.stop, options.on_retry, is_long_job=options.is_long_job)
            try:
                reply = retry(self._attempt, request, output_limit, options)
            except Exception as error:
                if isinstance(error, CodekenError) or not failures.is_model_failure(error):
                    raise
                if not failures.is_overflow(error):
                    raise failures.explain(error, self.name, self.provider) from error
                smaller = None if has_overflowed else self._smaller(request, build, error)
                if smaller is None:
                    raise PromptTooLargeError(
                        f"a prompt of {request.tokens:,} tokens is too long for {self.name};"
                        " lower --max-prompt-tokens, or use a model with a larger context window"
                    ) from error
                notice = f"{request.tokens:,} tokens were too many for the model; sending {smaller.tokens:,}"
                request, has_overflowed = smaller, True
            else:
                if not self._gives_more_room(reply, max_output_tokens, output_limit):
                    return reply
                notice = f"reasoning used up the output limit; raising it to {self.output_limit(max_output_tokens):,}"
            log.warning("%s", notice)
            options.on_retry(notice)

    def _smaller(self, request: Request, build: Callable[[int], Request], error: Exception) -> Request | None:
        share = failures.share_that_fits(error)
        limit = int(request.tokens * (0.75 * share if share else 0.5))
        smaller = build(limit)
        if smaller.tokens >= request.tokens:
            return None
        if share:
            with self._lock:
                self._known_to_fit = min(self._known_to_fit, max(limit, smaller.tokens))
        return smaller

    def _gives_more_room(self, reply: Reply, wanted: int, output_limit: int) -> bool:
        """Raises the limit, for later requests too, if reasoning took room that was meant for the text."""
        allowed = output_limit - wanted
        if not reply.cut_off or replies.thinking_in(reply.message) <= max(0, allowed):
            return False
        with self._lock:
            doubled = min(max(REASONING_TOKENS, 2 * allowed), MAX_REASONING_TOKENS)
            self._reasoning_tokens = max(self._reasoning_tokens, doubled)
        return self.output_limit(wanted) > output_limit

    def _attempt(self, request: Request, output_limit: int, options: CallOptions) -> Reply:
        most_read = int(request.tokens * max(MODEL_TOKENS_PER_TOKEN, self._model_tokens_per_token))
        most = self._priced(
            Usage(most_read, output_limit, requests=1, cache_write_tokens=most_read if self._marks else 0)
        )
        charged = Usage()
        chunks: list[AIMessageChunk] = []

        def settle(cap: Cap) -> None:
            cap.settle(most, charged)

        with ExitStack() as held:
            held.enter_context(self._throttle.turn(options.stop, failures.is_overload))
            for cap in filter(None, (options.cap, self._cap)):
                cap.reserve(most, options.stop)
                held.callback(settle, cap)
            options.on_start()
            self._on_request(request)
            try:
                message = self._receive(request, output_limit, options, chunks)
            except Exception as error:
                # What a broken reply cost is not known: it is reported as what came, and a cap assumes the worst.
                if chunks or failures.is_silence(error) or isinstance(error, StoppedError):
                    charged = most
                if chunks:
                    self._count(replies.usage_of(request, _joined(chunks)), options)
                raise
            charged = self._count(replies.usage_of(request, message), options)
        if replies.is_refusal(message):
            raise RefusalError(f"{self.name} refused to answer; reword the request, or try another --model")
        if replies.was_cut_short(request, charged):
            raise ContextOverflowError(f"the server cut the prompt: {request.tokens} tokens > {charged.input_tokens}")
        if not charged.estimated:
            self._model_tokens_per_token = min(3.0, max(1.0, charged.input_tokens / request.tokens))
        text = message.text.encode(errors="replace").decode()  # JSON can carry lone surrogates; files cannot
        return Reply(text, replies.is_cut_off(message), charged, message, request)

    def _receive(
        self, request: Request, output_limit: int, options: CallOptions, chunks: list[AIMessageChunk]
    ) -> AIMessage:
        """The reply is read in another thread, since a read from a socket cannot be interrupted."""
        model, settings = self._prepared(request, output_limit)
        messages = self._marks.messages(request) if self._marks else request.to_messages()
        has_left, has_said = threading.Event(), self._is_batch

        def read() -> AIMessage:
            if self._is_batch or not (self.provider.streams or getattr(self.model, "streaming", False)):
                whole = model.invoke(messages, **settings)
                options.on_text(whole.text)
                return whole if isinstance(whole, AIMessage) else AIMessage(whole.content)
            try:
                with closing(model.stream(messages, **settings)) as stream:
                    for chunk in stream:
                        if has_left.is_set():
                            break
                        if chunk.content or chunk.response_metadata or chunk.usage_metadata or chunk.tool_call_chunks:
                            chunks.append(chunk)
                        if chunk.text:
                            options.on_text(chunk.text)
            except ValueError as error:  # the stream was empty, or was not JSON
                if chunks or "No generation" in str(error) or "JSON" in type(error).__name__:
                    api = "Messages" if self.provider.is_claude else self.provider.name
                    raise IncompleteStreamError(f"its reply was not in the {api} format") from error
                raise
            if self.provider.streams and not replies.has_ended(_joined(chunks)):
                raise IncompleteStreamError("the stream ended early")
            return _joined(chunks)

        def on_wait(seconds: float) -> None:
            nonlocal has_said
            if seconds > SILENCE_NOTICE_SECONDS and not (chunks or has_said):
                has_said = True
                log.warning("waiting for %s, which has sent nothing for %.0f s", self.name, seconds)

        try:
            with hanging_up():
                return result_of(in_background(read), options.stop, on_wait)
        finally:
            has_left.set()

    def _prepared(self, request: Request, output_limit: int) -> tuple[Any, dict[str, Any]]:
        # The window only grows, because Ollama loads the model again whenever it changes.
        self._longest_output = max(self._longest_output, output_limit)
        window = int(self.max_prompt_tokens * MODEL_TOKENS_PER_TOKEN) + self._longest_output
        tools = request.tools if request.may_call_tools or self.provider.can_forbid_tools else ()
        call = Call(output_limit, window, self._effort, forbids_tools=bool(tools) and not request.may_call_tools)
        model, settings = self.provider.options(self.model, call)
        schemas = [dict(tool) if self.provider.is_claude else convert_to_openai_tool(dict(tool)) for tool in tools]
        return model.bind_tools(schemas) if schemas else model, settings

    def _priced(self, usage: Usage) -> Usage:
        return self.price.added_to(usage) if self.price else usage

    def _count(self, usage: Usage, options: CallOptions) -> Usage:
        usage = self._priced(usage)
        with self._lock:
            self.usage += usage
        options.on_usage(usage)
        return usage


def _single(system: str, user: str) -> Request:
    return Request(system, (HumanMessage(user),))


def _joined(chunks: list[AIMessageChunk]) -> AIMessage:
    return cast(AIMessage, message_chunk_to_message(add_ai_message_chunks(*chunks))) if chunks else AIMessage("")
