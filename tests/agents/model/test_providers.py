"""One contract for every provider, through its real client. Each gets a dummy key and a loopback address."""

import json
import os
import shlex
import socket
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError, NoCredentialsError
from langchain_core.language_models import FakeListChatModel

from codeken.agents import chat_agent
from codeken.agents.model import Gateway, ModelUnavailableError, RefusalError, StoppedError
from codeken.agents.model.choice import open_gateway
from codeken.agents.model.connect import connect
from codeken.agents.model.gateway import CallOptions
from codeken.agents.model.providers import retries
from codeken.agents.model.waiting import in_background
from codeken.evals.messages_server import MessagesServer
from codeken.kb import InputError
from codeken.tools.tokens import fit

from .wire import FORMATS, READ, WRITTEN, Ollama, serving

LONG = "a line of evidence\n" * 5_000
TAX = "A fifth [tax.py:1-1]."
every_provider = pytest.mark.parametrize("wire", FORMATS, ids=lambda wire: type(wire).__name__)


@pytest.fixture(autouse=True)
def only_dummy_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "OPENAI_", "OLLAMA_"))]:
        monkeypatch.delenv(name)
    for name in ("AWS_REGION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb({"tax.py": "RATE = 0.2\n", "cart.py": "def total(cart):\n    return sum(cart)\n"})


@contextmanager
def reaching(wire, *steps, cap=24_000, **options):
    with serving(wire, steps) as (url, bodies):
        yield Gateway(connect(wire.model, url, "dummy-key"), cap, **options), bodies


@every_provider
def test_a_stop_hangs_up_on_a_silent_server(wire, monkeypatch):
    monkeypatch.setattr("codeken.agents.model.waiting.GRACE_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        gateway = Gateway(connect(wire.model, f"http://127.0.0.1:{silent.getsockname()[1]}", "dummy-key"))
        options = CallOptions()
        call = in_background(lambda: gateway.complete("s", "u", options=options))
        with silent.accept()[0] as connection:
            connection.settimeout(20)
            assert connection.recv(4) == b"POST"
            options.stop.set()
            while connection.recv(100_000):
                pass
    assert isinstance(call.exception(20), StoppedError)


@every_provider
def test_a_tool_round_and_then_no_more(wire, kb):
    with reaching(wire, ("call", ""), ("text", TAX)) as (gateway, bodies):
        result = chat_agent(kb, gateway, max_steps=1).invoke({"question": "What is the total?", "file": "cart.py"})
    assert (result["answer"], result["supported"]) == (TAX, True)
    assert ["RATE = 0.2" in json.dumps(body) for body in bodies] == [False, True]
    assert [wire.forbids_tools(body) for body in bodies] == [False, True]


@every_provider
def test_usage_is_counted_and_priced_and_the_settings_are_sent(wire):
    with reaching(wire, ("text", "Whole."), effort="low") as (gateway, bodies):
        reply = gateway.complete("s", "u", 77)
    assert (reply.text, reply.cut_off, reply.usage.estimated) == ("Whole.", False, False)
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (READ, WRITTEN)
    assert reply.usage.cost == 0 if isinstance(wire, Ollama) else 0.0001 < reply.usage.cost < 0.001
    assert (wire.output_limit(bodies[0]), wire.effort(bodies[0])) == (gateway.output_limit(77), "low")


@every_provider
def test_a_cut_off_reply_says_so(wire):
    with reaching(wire, ("cut", "Half a")) as (gateway, _):
        reply = gateway.complete("s", "u")
    assert (reply.text, reply.cut_off) == ("Half a", True)


@pytest.mark.parametrize("wire", FORMATS[:-1], ids=lambda wire: type(wire).__name__)  # Ollama has no such signal
def test_a_refusal_is_an_error_and_is_counted(wire):
    with reaching(wire, ("refusal", "")) as (gateway, _), pytest.raises(RefusalError):
        gateway.complete("s", "u")
    assert gateway.usage.input_tokens == READ


@every_provider
def test_a_rate_limit_is_retried_by_the_gateway_alone(wire):
    with reaching(wire, "limit", ("text", "Now."), *["limit"] * 5) as (gateway, bodies):
        assert gateway.complete("s", "u").text == "Now."
        with pytest.raises(ModelUnavailableError, match="rate limit"):
            gateway.complete("s", "u")
    assert len(bodies) == 7


@every_provider
def test_a_bad_key_is_named_at_once(wire):
    with reaching(wire, "key") as (gateway, bodies), pytest.raises(ModelUnavailableError, match="key was refused"):
        gateway.complete("s", "u")
    assert len(bodies) == 1


@every_provider
@pytest.mark.parametrize("first", ["overflow", ("text", "From half of it.", 4_096)], ids=["refused", "cut in silence"])
def test_a_prompt_that_is_too_long_is_sent_again_smaller(wire, first):
    with reaching(wire, first, ("text", "From all of it."), cap=9_000) as (gateway, bodies):
        reply = gateway.complete("s", lambda room: fit(LONG, room))
    assert reply.text == "From all of it." and len(json.dumps(bodies[1])) < 0.6 * len(json.dumps(bodies[0]))


def test_ollama_gets_one_window_that_holds_the_cap():
    with reaching(Ollama(), ("text", "a"), ("text", "b")) as (gateway, bodies):
        gateway.complete("s", "u", 100)
        gateway.complete("s", fit(LONG, 20_000), 2_000)
    assert bodies[0]["options"]["num_ctx"] == bodies[1]["options"]["num_ctx"] > 24_000 + 2_000


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (
            ClientError({"Error": {"Code": "Throttling"}, "ResponseMetadata": {"HTTPStatusCode": 429}}, "C"),
            "rate limit",
        ),
        (NoCredentialsError(), "Unable to locate credentials"),
    ],
)
def test_botocores_errors_are_explained(error, message):
    class Failing(FakeListChatModel):
        def _call(self, *_, **__):
            raise error

    with pytest.raises(ModelUnavailableError, match=message):
        Gateway(Failing(responses=[""])).complete("s", "u")


def test_a_missing_package_or_key_is_named(monkeypatch):
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        open_gateway(None, "openai:gpt-5")
    monkeypatch.setitem(sys.modules, "langchain_ollama", None)
    with pytest.raises(InputError, match=r"pip install 'codeken\[ollama\]'"):
        open_gateway(None, "ollama:qwen3", "http://127.0.0.1:9")


def test_a_projects_settings_can_neither_run_a_command_nor_start_a_cloud_bill(tmp_path):
    (tmp_path / "codeken.toml").write_text('[model]\nname = "bedrock:anthropic.claude-sonnet-5-5"\n')
    assert open_gateway(tmp_path) is None
    (tmp_path / "codeken.toml").write_text('[model]\ncommand = "true"\n')
    with pytest.raises(InputError, match="no such setting"):
        open_gateway(tmp_path)


def test_a_gateways_token_goes_only_to_an_address_that_the_user_names(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
    assert open_gateway(None) is None
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    assert open_gateway(None).model.client.auth_token is None
    with MessagesServer(["ok"]) as server:
        open_gateway(None, "unknown:name", server.url).complete("s", "u")
    (request,) = server.requests
    assert (request.headers["authorization"], request.body["model"]) == ("Bearer dummy-token", "unknown:name")
    assert "dummy-key" not in str(request.headers)


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_a_command_answers_a_question(cli, kb):
    program = python(f"import sys; print({TAX!r} if 'RATE = 0.2' in sys.stdin.read() else 'Nothing.')")
    result = cli("ask", "What is the rate?", "--kb", kb.directory, "--model-command", program, "--json")
    assert (result.json["answer"], result.json["supported"], result.json["usage"]["cost"]) == (TAX, True, None)


@pytest.mark.parametrize(
    ("command", "kind", "message"),
    [
        (python("exit('Please log in')"), ModelUnavailableError, r"status 1 \(Please log in\)"),
        (python("import time; time.sleep(60)"), ModelUnavailableError, "raise CODEKEN_TIMEOUT"),
        (python("print('y' * 5_000_000)"), ModelUnavailableError, "wrote more than"),
        ("no-such-program -p", InputError, "names no program"),
        ("'unclosed", InputError, "cannot be read"),
    ],
)
def test_a_command_that_fails_is_explained(monkeypatch, command, kind, message):
    monkeypatch.setenv("CODEKEN_TIMEOUT", "1" if "sleep" in command else "60")
    with pytest.raises(kind, match=message):
        open_gateway(None, command=command).complete("s", LONG[:70_000])


def test_a_stop_ends_the_command(tmp_path):
    stop, file = threading.Event(), tmp_path / "pid"
    program = python(f"import os, time; open({str(file)!r}, 'w').write(str(os.getpid())); time.sleep(60)")

    def stop_once_it_runs():
        while not (file.exists() and file.read_text()):
            time.sleep(0.02)
        stop.set()

    threading.Thread(target=stop_once_it_runs, daemon=True).start()
    with pytest.raises(StoppedError):
        open_gateway(None, command=program).complete("s", "u", options=CallOptions(stop))
    with pytest.raises(ProcessLookupError):
        for _ in range(200):
            os.kill(int(file.read_text()), 0)
            time.sleep(0.05)
