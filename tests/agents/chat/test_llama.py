"""Against a real llama.cpp server: `pytest -m llama`. The model is tiny, so these test the protocol."""

import pytest

from codeken.agents.chat.events import Token
from codeken.agents.chat.graph import UNSUPPORTED
from codeken.agents.chat.threads import Threads
from codeken.agents.model import Gateway
from codeken.agents.model.connect import connect
from codeken.evals.local_model import llama_server
from codeken.tools.tokens import fit

pytestmark = pytest.mark.llama


@pytest.fixture(scope="module")
def url(pytestconfig):
    with llama_server(pytestconfig.cache.mkdir("llama"), context_tokens=2_048) as url:
        yield url


@pytest.fixture(scope="module", params=["local", "openai:local"])
def model(request, url):
    """Through its Messages endpoint, and through its OpenAI one."""
    return connect(request.param, url, "dummy-key")


def test_the_model_makes_sense_and_stops_at_its_limit(model):
    gateway = Gateway(model)
    assert "Paris" in gateway.complete("Be brief.", "What is the capital of France?", max_output_tokens=20).text
    assert gateway.complete("Be thorough.", "Tell a long story.", max_output_tokens=5).cut_off


def test_overflow_is_retried_smaller(model):
    sent = []
    text = "The quick brown fox jumps over the lazy dog.\n" * 2_000
    reply = Gateway(model, 12_000, sent.append).complete("Be brief.", lambda room: fit(text, room), max_output_tokens=5)
    assert reply.request.tokens < sent[0].tokens / 2
    assert reply.usage.output_tokens > 0


def test_a_question_is_streamed_and_its_answer_checked(kb, model):
    *events, answer = Threads(kb).ask(Gateway(model, 3_500), "How is the session cookie signed?")
    assert sum(isinstance(event, Token) for event in events) > 1
    assert answer.usage.input_tokens > 0
    assert answer.supported or answer.answer.endswith(UNSUPPORTED)
    assert {citation.path for citation in answer.citations if citation.verified} <= {"shop/signing.py"}
