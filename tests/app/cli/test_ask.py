import io
import os
import sys

import pytest

from codeken.agents.model.choice import keep_traces_local
from codeken.evals.messages_server import BAD_KEY, Fail, MessagesServer, Say

QUESTION = "How is the price rounded?"
GOOD = "To cents [shop/__init__.py:1-2]."
ESCAPES = "\x1b]0;title\x07 \x1b[2J &#27;[2J <http://a/%1b[2J>"


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb({"shop/__init__.py": "def round_price(price):  # \x1b[2J\n    return round(price, 2)\n"})


@pytest.fixture
def ask(cli, kb):
    def run(script, *options, command=("ask", QUESTION)):
        with MessagesServer(script) as server:
            return cli(*command, "--kb", kb.directory, "--base-url", server.url, *options), server.requests

    return run


def test_json_has_the_answer_its_citations_the_model_and_the_usage(ask, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    result, (request,) = ask([GOOD], "--json", "--show-prompt")
    assert (result.status, result.json["answer"], result.json["model"]) == (0, GOOD, "claude-sonnet-5-6")
    assert result.json["citations"] == [
        {"path": "shop/__init__.py", "start_line": 1, "end_line": 2, "verified": True, "problem": ""}
    ]
    assert result.json["usage"]["input_tokens"] == request.tokens
    assert "dummy-key" in request.headers["authorization"]
    assert request.system in result.stderr
    assert "return round(price, 2)" in result.stderr
    assert "dummy-key" not in result.stderr


def test_no_model_sends_nothing(ask):
    result, requests = ask([], "--no-model", "--json")
    assert (result.status, result.json["model"], requests) == (0, None, [])
    assert "ANTHROPIC_API_KEY" in result.json["answer"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (BAD_KEY, "the API key was refused"),
        (Fail(404, "model: x", "not_found_error"), "knows no model"),
        (Say(stop_reason="refusal"), "refused to answer"),
        (Say("To ce", stop_reason="max_tokens"), "cut off"),
    ],
)
def test_a_failure_is_one_line_and_one_json_object(ask, reply, message):
    result, _ = ask([reply], "--json")
    assert result.status == 1
    assert message in result.stderr.splitlines()[-1]
    assert message in (result.json.get("error") or result.json["problem"])


@pytest.mark.parametrize("options", [("--max-prompt-tokens", "50"), ("--file", "nope.py"), ("--thread", " ")])
def test_wrong_input_is_refused_before_anything_is_sent(ask, options):
    result, requests = ask([], *options)
    assert (result.status, requests) == (2, [])


@pytest.mark.parametrize("options", [(), ("--no-model",), ("--show-prompt",)])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_neither_code_nor_model_drives_the_terminal(ask, monkeypatch, options, is_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    result, _ = ask([Say(calls=[("read_file", {"path": ESCAPES})]), f"{GOOD} {ESCAPES}"], *options)
    assert "[shop/__init__.py:1-2]" in result.stdout
    assert not any(control in result.stdout + result.stderr for control in ("\x1b[2J", "\x1b]", "\x07"))


def test_chat_keeps_history_across_runs_until_it_is_cleared(ask, monkeypatch):
    def chat(typed, script):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return ask(script, command=("chat",))

    first, _ = chat(f"{QUESTION}\n", [GOOD])
    second, requests = chat(f"/history\n/nope\nWhy?\n/clear\n{QUESTION}\n/quit\nNever asked\n", [GOOD, GOOD])

    assert (first.status, second.status) == (0, 1)
    assert f"> {QUESTION}" in second.stdout
    assert "there is no command /nope" in second.stderr
    assert [len(request.turns) for request in requests] == [3, 1]


@pytest.mark.parametrize(("switch", "kept"), [("", None), ("1", "true")])
def test_tracing_takes_a_switch_of_its_own(monkeypatch, switch, kept):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("CODEKEN_TRACING", switch)
    keep_traces_local()
    assert os.environ.get("LANGSMITH_TRACING") == kept
