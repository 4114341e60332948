import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models import FakeListChatModel, ParrotFakeChatModel

from codeken.agents.model import (
    CapTooSmallError,
    Gateway,
    ModelError,
    ModelUnavailableError,
    PromptTooLargeError,
    RefusalError,
)
from codeken.agents.model import gateway as gateway_module
from codeken.agents.model.connect import connect
from codeken.agents.model.providers import retries
from codeken.evals.messages_server import BAD_KEY, OVERFLOW, RATE_LIMIT, Fail, MessagesServer, Say
from codeken.kb.errors import InputError
from codeken.tools.tokens import fit

LONG = "a line of evidence\n" * 5_000


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0)


def test_a_reply_is_streamed_cached_and_counted():
    with MessagesServer(["A reply that arrives in several pieces."]) as server:
        gateway = Gateway(server.model())
        reply = gateway.complete("Be brief.", "Hello", max_output_tokens=77)

    (sent,) = server.requests
    assert (reply.text, reply.cut_off) == ("A reply that arrives in several pieces.", False)
    assert (sent.body["stream"], sent.body["max_tokens"]) == (True, 77)
    assert sent.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert gateway.usage == reply.usage
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.requests) == (sent.tokens, 8, 1)


def test_the_default_model_gets_room_to_reason():
    with MessagesServer([Say("Yes.", thinking="Let me see.")]) as server:
        reply = Gateway(server.model("claude-sonnet-5-6")).complete("s", "u", max_output_tokens=100)
    assert reply.text == "Yes."
    assert server.requests[0].body["max_tokens"] == 100 + gateway_module.REASONING_TOKENS


def test_user_text_that_fills_its_room_stays_under_the_cap():
    with MessagesServer(["ok"]) as server:
        Gateway(server.model(), 500).complete("Be brief.", lambda room: fit(LONG, room))
    assert 400 < server.requests[0].tokens <= 500


def test_a_request_over_the_cap_is_never_sent():
    with MessagesServer([]) as server, pytest.raises(CapTooSmallError, match="raise --max-prompt-tokens"):
        Gateway(server.model(), 500).complete("s", LONG)
    assert not server.requests


@pytest.mark.parametrize(
    "failure",
    [
        RATE_LIMIT,
        Fail(500),
        Fail(529, kind="overloaded_error"),
        Say("half a rep", breaks_with="drop"),
        Say("half a rep", breaks_with="end"),
        Say("half a rep", breaks_with="overloaded_error"),
    ],
)
def test_a_passing_failure_is_retried(failure):
    with MessagesServer([failure, failure, "whole"]) as server:
        assert Gateway(server.model()).complete("s", "u").text == "whole"


@pytest.mark.parametrize(
    ("failure", "kind", "message", "attempts"),
    [
        (RATE_LIMIT, ModelUnavailableError, "rate limit", 5),
        (Fail(503), ModelUnavailableError, "keeps failing .HTTP 503", 5),
        (Fail(429, retry_after=3600), ModelUnavailableError, "try again in 3600 s", 1),
        (BAD_KEY, ModelUnavailableError, "check ANTHROPIC_API_KEY", 1),
        (Fail(404, "model: scripted"), ModelUnavailableError, "knows no model scripted", 1),
        (Fail(400, "odd\n\x1b[2Jfield"), ModelError, r"HTTP 400: odd \[2Jfield", 1),
        (Say(stop_reason="refusal"), RefusalError, "refused to answer", 1),
        (OVERFLOW, PromptTooLargeError, "lower --max-prompt-tokens", 2),
        (Fail(200), ModelUnavailableError, "not in the Messages format", 5),
    ],
)
def test_a_lasting_failure_is_bounded_and_explained(failure, kind, message, attempts):
    with MessagesServer(lambda _: failure) as server, pytest.raises(kind, match=message):
        Gateway(server.model(), 500).complete("s", lambda room: fit(LONG, room))
    assert len(server.requests) == attempts


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = connect("m", f"http://127.0.0.1:{unheard.getsockname()[1]}", None, timeout=1)
        with pytest.raises(ModelUnavailableError, match="check the network and --base-url"):
            Gateway(model).complete("s", "u")


@pytest.mark.parametrize(
    "overflow",
    [
        Fail(400, "prompt is too long: 4000 tokens > 1000 maximum", "invalid_request_error"),
        Fail(
            400, "request (4000 tokens) exceeds the available context size (1000 tokens)", "exceed_context_size_error"
        ),
    ],
)
def test_overflow_is_retried_smaller_and_the_size_is_remembered(overflow):
    with MessagesServer([overflow, "one", "two"]) as server:
        gateway = Gateway(server.model(), 4_000)
        replies = [gateway.complete("s", lambda room: fit(LONG, room)).text for _ in range(2)]
    assert replies == ["one", "two"]
    assert [request.tokens < 1_000 for request in server.requests] == [False, True, True]


def test_a_cut_off_reply_says_so():
    with MessagesServer([Say("The sess", stop_reason="max_tokens")]) as server:
        assert Gateway(server.model()).complete("s", "u").cut_off


def test_threads_share_one_count():
    with MessagesServer(lambda request: request.user) as server, ThreadPoolExecutor(6) as pool:
        gateway = Gateway(server.model())
        replies = list(pool.map(lambda n: gateway.complete("s", str(n)).text, range(12)))
    assert replies == [str(n) for n in range(12)]
    assert gateway.usage.requests == 12


def test_any_langchain_model_will_do():
    gateway = Gateway(FakeListChatModel(responses=["plain"]))
    reply = gateway.complete("s", "u")
    assert (reply.text, reply.usage.estimated, gateway.has_tools) == ("plain", True, False)
    assert Gateway(ParrotFakeChatModel()).complete("s", "a human message").text == "a human message"


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="--base-url"):
        connect("m", url, "key")
