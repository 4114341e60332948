"""What thinking and the prompt cache do to a question of many rounds."""

import pytest

from codeken.agents import chat_agent
from codeken.agents.model import Gateway
from codeken.evals.messages_server import MessagesServer, Say
from codeken.tools.tokens import count_tokens

ANSWER = "By weight [shop/zones.py:1-2]."


def ask(kb, rounds, calls=1, thinking=0, name="claude-sonnet-5-6"):
    reads = [
        Say(calls=[("read_file", {"path": "zones.py", "start_line": 1 + 50 * n})] * calls, hidden_thinking=thinking)
        for n in range(rounds)
    ]
    with MessagesServer([*reads, ANSWER], caches=True) as server:
        result = chat_agent(kb, server.model(name)).invoke({"question": "What does a parcel cost in each zone?"})
    assert result["answer"] == ANSWER and all(request.tokens <= 24_000 for request in server.requests)
    return server


@pytest.mark.parametrize(("calls", "thinking"), [(1, 0), (3, 0), (2, 300), (1, 700)])
def test_six_rounds_cost_at_most_half_of_the_uncached_price(kb, calls, thinking):
    server = ask(kb, 6, calls, thinking)
    print(f"{calls} calls a round, {thinking} tokens of thinking: {server.cache.share:.2f}")
    assert server.requests[-1].tokens > 18_000 and server.cache.share <= 0.5


def test_a_question_answered_at_once_costs_the_uncached_price(kb):
    assert ask(kb, 0).cache.share == 1


def test_a_model_that_goes_on_calling_tools_is_then_forbidden_to(kb):
    assert [request.may_call_tools for request in ask(kb, 7).requests[-3:]] == [True, True, False]


def test_thinking_takes_no_room_from_tool_results(kb):
    plain, thinking = (ask(kb, 4, thinking=tokens).requests[1:] for tokens in (0, 8_000))
    for without, with_it in zip(plain, thinking, strict=True):
        assert count_tokens(with_it.user) == pytest.approx(count_tokens(without.user), abs=40)
    assert count_tokens(thinking[0].user) > 2_800
    assert len(thinking[0].body["messages"][1]["content"][0]["signature"]) == 40_000


@pytest.mark.parametrize(
    ("name", "thinking", "limits"),
    [("corp/claude-sonnet-5-6", 8_000, [12_740]), ("house-model", 15_000, [740, 12_740, 24_740])],
)
def test_an_unknown_model_gets_room_to_think(name, thinking, limits):
    with MessagesServer(lambda _: Say("Done.", hidden_thinking=thinking)) as server:
        gateway = Gateway(server.model(name))
        assert [gateway.complete("s", "u", 740).text for _ in range(2)] == ["Done."] * 2
    assert [request.body["max_tokens"] for request in server.requests] == [*limits, limits[-1]]
