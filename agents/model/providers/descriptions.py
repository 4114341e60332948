"""One description for each provider: how to make its LangChain client, and how to word a call's settings for it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..settings import Effort
from .sockets import event_hooks

ANTHROPIC_URL = "https://api.anthropic.com"


@dataclass(frozen=True)
class Connection:
    model: str
    url: str | None
    key: str | None
    timeout: float
    bearer_token: str | None = None
    http_client: Any = None


@dataclass(frozen=True)
class Call:
    output_tokens: int
    window: int
    """The tokens that the largest prompt and its reply can take."""
    effort: Effort | None
    forbids_tools: bool


Options = dict[str, Any]


@dataclass(frozen=True)
class Provider:
    name: str
    """What stands before the colon in `--model`, and the name of the extra that installs its packages."""
    llm_type: str
    """Part of the `_llm_type` of its client, by which a model that a program hands in is recognised."""
    options: Callable[[Any, Call], tuple[Any, Options]]
    """The model to call, and the keyword arguments."""
    client: Callable[[Connection], Any] | None = None
    """Its imports are inside it, because each takes seconds and most are optional."""
    modules: tuple[str, ...] = ()
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""
    needs_key: bool = False
    """Unless it is given another address. Those without need none, or find the cloud's own credentials."""
    price_list: str | None = None
    """Its id in genai-prices."""
    is_free: bool = False
    is_claude: bool = False
    """It speaks the Messages API, with its format for tools and its cache marks."""
    can_forbid_tools: bool = True
    """Otherwise the tools are left out of a request that may not call them."""
    streams: bool = True


# No client retries: the gateway does, and an SDK would obey a Retry-After of any length.


def _claude(connection: Connection, client: object) -> Any:
    from langchain_anthropic import ChatAnthropic

    return ChatAnthropic.model_validate({"model": connection.model, "client": client})


def anthropic_client(connection: Connection) -> Any:
    import anthropic

    # With neither, the SDK would look for the user's stored credentials, and send them to this address.
    token = connection.bearer_token
    secret: Options = {"auth_token": token} if token else {"api_key": connection.key or "none"}
    # The SDK adds /v1, which the addresses that local servers print often have already.
    url = (connection.url or ANTHROPIC_URL).rstrip("/").removesuffix("/v1")
    proxy = os.environ.get("ANTHROPIC_PROXY")  # as LangChain's own client reads it
    http_client = connection.http_client or _http_client(**_given(proxy=proxy or None))
    return anthropic.Anthropic(
        **secret, base_url=url, timeout=connection.timeout, max_retries=0, http_client=http_client
    )


def _http_client(**settings: Any) -> Any:
    import anthropic

    return anthropic.DefaultHttpxClient(event_hooks=event_hooks(), **settings)


def _anthropic(connection: Connection) -> Any:
    return _claude(connection, anthropic_client(connection))


def _bedrock(connection: Connection) -> Any:
    from anthropic import AnthropicBedrock  # pyright: ignore[reportPrivateImportUsage]

    client = AnthropicBedrock(
        api_key=connection.key,
        base_url=connection.url,
        timeout=connection.timeout,
        max_retries=0,
        http_client=_http_client(),
    )
    return _claude(connection, client)


def _vertex(connection: Connection) -> Any:
    from anthropic import AnthropicVertex  # pyright: ignore[reportPrivateImportUsage]

    client = AnthropicVertex(
        access_token=connection.key,
        base_url=connection.url,
        timeout=connection.timeout,
        max_retries=0,
        http_client=_http_client(),
    )
    return _claude(connection, client)


def _claude_options(model: Any, call: Call) -> tuple[Any, Options]:
    tool_choice = {"type": "none"} if call.forbids_tools else None
    return model, _given(max_tokens=call.output_tokens, reasoning_effort=call.effort, tool_choice=tool_choice)


def _openai(connection: Connection) -> Any:
    from langchain_openai import ChatOpenAI
    from openai import DefaultHttpxClient

    url = connection.url
    settings: Options = {
        "model": connection.model,
        "base_url": f"{url.rstrip('/')}/v1" if url and not urlsplit(url).path.strip("/") else url,
        "api_key": connection.key or "none",
        "http_client": DefaultHttpxClient(event_hooks=event_hooks()),
    }
    return ChatOpenAI(**settings, timeout=connection.timeout, max_retries=0, stream_usage=True)


def _openai_options(model: Any, call: Call) -> tuple[Any, Options]:
    effort, tool_choice = "xhigh" if call.effort == "max" else call.effort, "none" if call.forbids_tools else None
    return model, _given(max_tokens=call.output_tokens, reasoning_effort=effort, tool_choice=tool_choice)


def _google(connection: Connection) -> Any:
    from langchain_google_genai import ChatGoogleGenerativeAI

    settings: Options = {"model": connection.model, "base_url": connection.url, "api_key": connection.key or "none"}
    settings["client_args"] = {"event_hooks": event_hooks()}
    # Its "retries" count the first attempt.
    return ChatGoogleGenerativeAI(**settings, vertexai=False, timeout=connection.timeout, max_retries=1)


def _google_options(model: Any, call: Call) -> tuple[Any, Options]:
    tool_choice = "none" if call.forbids_tools else None
    return model, _given(
        max_output_tokens=call.output_tokens, thinking_level=_up_to_high(call), tool_choice=tool_choice
    )


def _ollama(connection: Connection) -> Any:
    from langchain_ollama import ChatOllama

    http: Options = {"timeout": connection.timeout, "event_hooks": event_hooks()}
    return ChatOllama(model=connection.model, base_url=connection.url, sync_client_kwargs=http)


def _ollama_options(model: Any, call: Call) -> tuple[Any, Options]:
    """Left to itself, Ollama cuts a prompt to a window of a few thousand tokens, and says nothing."""
    sized = model.model_copy(update={"num_predict": call.output_tokens, "num_ctx": model.num_ctx or call.window})
    return sized, _given(reasoning=_up_to_high(call))


def _other_options(model: Any, call: Call) -> tuple[Any, Options]:
    return model, {"max_tokens": call.output_tokens} if hasattr(model, "max_tokens") else {}


def _up_to_high(call: Call) -> str | None:
    return "high" if call.effort in ("xhigh", "max") else call.effort


def _given(**options: object) -> Options:
    return {name: value for name, value in options.items() if value is not None}


ANTHROPIC = Provider(
    "anthropic",
    "anthropic",
    _claude_options,
    _anthropic,
    key_variables=("ANTHROPIC_API_KEY",),
    url_variable="ANTHROPIC_BASE_URL",
    needs_key=True,
    price_list="anthropic",
    is_claude=True,
)
BEDROCK = Provider(
    "bedrock",
    "anthropicbedrock",
    _claude_options,
    _bedrock,
    modules=("boto3",),
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    url_variable="ANTHROPIC_BEDROCK_BASE_URL",
    price_list="aws",
    is_claude=True,
)
VERTEX = Provider(
    "vertex",
    "anthropicvertex",
    _claude_options,
    _vertex,
    modules=("google.auth",),
    key_variables=("CLOUDSDK_AUTH_ACCESS_TOKEN",),
    url_variable="ANTHROPIC_VERTEX_BASE_URL",
    price_list="google",
    is_claude=True,
)
OPENAI = Provider(
    "openai",
    "openai-chat",
    _openai_options,
    _openai,
    modules=("langchain_openai",),
    key_variables=("OPENAI_API_KEY",),
    url_variable="OPENAI_BASE_URL",
    needs_key=True,
    price_list="openai",
)
GOOGLE = Provider(
    "google",
    "google-generative-ai",
    _google_options,
    _google,
    modules=("langchain_google_genai",),
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    url_variable="GOOGLE_GEMINI_BASE_URL",
    needs_key=True,
    price_list="google",
)
OLLAMA = Provider(
    "ollama",
    "ollama",
    _ollama_options,
    _ollama,
    modules=("langchain_ollama",),
    url_variable="OLLAMA_HOST",
    is_free=True,
    can_forbid_tools=False,
)
COMMAND = Provider("command", "codeken-command", _other_options)
OTHER = Provider("other", "", _other_options, streams=False)
"""Any other LangChain chat model."""

PROVIDERS = (BEDROCK, VERTEX, ANTHROPIC, OPENAI, GOOGLE, OLLAMA)


def split_name(name: str) -> tuple[Provider, str]:
    """`ollama:qwen3:8b` is Ollama's `qwen3:8b`. A name with no known provider before a colon is Anthropic's."""
    prefix, colon, rest = name.partition(":")
    return next(((each, rest) for each in PROVIDERS if colon and each.name == prefix.lower()), (ANTHROPIC, name))


def provider_of(model: object) -> Provider:
    kind = f"{getattr(model, '_llm_type', '')} {type(getattr(model, 'client', None)).__name__}".lower()
    return next(each for each in (*PROVIDERS, COMMAND, OTHER) if each.llm_type in kind)
