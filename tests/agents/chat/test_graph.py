import asyncio
from itertools import groupby

import pytest
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from codeken.agents import chat_agent
from codeken.agents.chat.graph import ADD_A_MODEL, CUT_OFF, NO_REPLY, UNSUPPORTED
from codeken.agents.model import CapTooSmallError
from codeken.evals.messages_server import BAD_KEY, OVERFLOW, RATE_LIMIT, MessagesServer, Say
from codeken.kb.errors import InputError

QUESTION = "How is the session cookie signed?"
GOOD = "With HMAC [shop/signing.py:4-6]."
READ_TAX = Say(calls=[("read_file", {"path": "tax.py"})])
READ_ZONES = Say(calls=[("read_file", {"path": "zones.py", "budget": 900_000})] * 2, thinking="Let me look.")


def ask(kb, script, question=QUESTION, file=None, **options):
    with MessagesServer(script) as server:
        result = chat_agent(kb, server.model(), **options).invoke({"question": question, "file": file})
    return result, server.requests


def verdicts(result):
    return {str(citation): citation.verified for citation in result["citations"]}


def test_evidence_is_retrieved_before_the_first_call(kb):
    result, (request,) = ask(kb, [GOOD])
    assert "hmac.new(secret" in request.user
    assert {"search_codebase", "read_file", "diagram"} <= {tool["name"] for tool in request.tools}
    assert (result["answer"], result["supported"], result["model"]) == (GOOD, True, "scripted")
    assert verdicts(result) == {"[shop/signing.py:4-6]": True}


def test_what_a_tool_shows_can_be_cited(kb):
    result, requests = ask(kb, [READ_TAX, "A fifth [shop/tax.py:1-1]."])
    assert "RATE = 0.2" in requests[1].user
    assert requests[1].body["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}
    assert verdicts(result) == {"[shop/tax.py:1-1]": True}
    assert result["usage"].input_tokens == sum(request.tokens for request in requests)


def test_a_mistaken_call_goes_back_to_the_model(kb):
    calls = [("rm", {}), ("read_file", {"path": "nope.py"}), ("read_file", {}), ("project_stats", {"target": True})]
    result, requests = ask(kb, [Say(calls=calls), GOOD])
    assert [block["is_error"] for block in requests[1].body["messages"][-1]["content"]] == [True] * 4
    assert result["answer"] == GOOD


def test_an_invented_citation_is_repaired(kb):
    result, requests = ask(kb, ["With RSA [shop/rsa.py:1-9].", GOOD])
    assert "[shop/rsa.py:1-9]: there is no such file" in requests[1].user
    assert result["answer"] == GOOD


@pytest.mark.parametrize(
    "second", ["Real, but never shown [shop/tax.py:1-1].", BAD_KEY, Say("Re", stop_reason="max_tokens")]
)
def test_what_one_repair_leaves_wrong_is_marked(kb, second):
    result, requests = ask(kb, ["Real, but never shown [shop/tax.py:1-1].", second])
    assert result["answer"] == f"Real, but never shown [shop/tax.py:1-1] (unverified).\n\n{UNSUPPORTED}"
    assert (len(requests), result["supported"]) == (2, False)


@pytest.mark.parametrize(("reply", "calls"), [("With magic.", 2), ("I could not find that in the code.", 1)])
def test_an_answer_without_citations_is_unsupported(kb, reply, calls):
    result, requests = ask(kb, lambda _: reply)
    assert (result["answer"], len(requests)) == (f"{reply}\n\n{UNSUPPORTED}", calls)


def test_a_model_that_only_calls_tools_is_stopped(kb):
    result, requests = ask(kb, lambda _: READ_TAX, max_steps=2)
    assert [request.may_call_tools for request in requests] == [True, True, False]
    assert result["problem"] == NO_REPLY
    assert "hmac.new(secret" in result["answer"]


@pytest.mark.parametrize("cap", [600, 1_500, 3_500, 6_000])
def test_every_request_is_under_the_cap(kb, cap):
    def script(request):
        return READ_ZONES if request.may_call_tools else "By weight [shop/none.py:1-2]."

    result, requests = ask(kb, script, "What does a parcel cost in each zone?", max_prompt_tokens=cap, max_steps=4)
    assert cap * 0.7 < max(request.tokens for request in requests) <= cap
    assert "failed the check" in requests[-1].user
    assert "Let me look." not in requests[-1].text
    assert result["answer"].startswith("By weight")


def test_a_cap_that_the_question_passes_is_refused(kb):
    with pytest.raises(CapTooSmallError):
        ask(kb, [], max_prompt_tokens=100)


def test_after_an_overflow_only_what_was_sent_again_counts_as_shown(kb):
    result, requests = ask(
        kb, [Say(calls=[("read_file", {"path": "zones.py"})]), OVERFLOW, *["It is [shop/zones.py:101-102]."] * 2]
    )
    assert "zone_10(" in requests[1].text
    assert requests[2].tokens <= requests[1].tokens * 0.6
    assert "zone_10(" not in requests[2].text
    assert verdicts(result) == {"[shop/zones.py:101-102]": False}


def test_a_cut_off_reply_is_reported(kb):
    result, _ = ask(kb, [Say(f"{GOOD} And th", stop_reason="max_tokens")])
    assert (result["problem"], result["supported"]) == (CUT_OFF, True)


def test_a_question_can_be_scoped_to_a_file(kb):
    _, (request,) = ask(kb, ["A fifth [shop/tax.py:1-1]."], file="tax.py")
    assert "RATE" in request.user
    assert "hmac" not in request.user


def test_events_tell_the_whole_story(kb):
    with MessagesServer([RATE_LIMIT, READ_TAX, GOOD]) as server:
        events = list(chat_agent(kb, server.model()).stream({"question": QUESTION}, stream_mode="custom"))
    kinds = [kind for kind, _ in groupby(event.kind for event in events)]
    assert kinds == ["evidence", "discard", "usage", "discard", "tool", "evidence", "token", "usage", "answer"]
    tokens = [event.text for event in events if event.kind == "token"]
    assert len(tokens) > 1
    assert "".join(tokens) == GOOD


def test_messages_async_and_any_langchain_model(kb):
    graph = chat_agent(kb, FakeListChatModel(responses=[GOOD]))
    result = asyncio.run(graph.ainvoke({"messages": [("user", QUESTION)]}))
    assert [message.text for message in result["messages"]] == [QUESTION, GOOD]


def test_a_checkpointer_keeps_the_turns_and_nothing_else(kb):
    graph = chat_agent(kb, FakeListChatModel(responses=[GOOD]), checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "t"}}
    asyncio.run(graph.ainvoke({"question": QUESTION, "file": "signing.py"}, config))
    result = graph.invoke({"messages": [("user", "Again?")]}, config)
    assert [message.text for message in result["messages"]] == [QUESTION, GOOD, "Again?", GOOD]
    assert set(graph.get_state(config).values) == {"messages"}


def test_with_no_model_the_best_passages_are_quoted(kb):
    result = chat_agent(kb, None).invoke({"question": QUESTION})
    assert result["model"] is None
    assert result["citations"][0].path == "shop/signing.py"
    assert "hmac.new(secret" in result["answer"]
    assert result["answer"].endswith(ADD_A_MODEL)


def test_with_no_model_a_long_function_and_the_helper_that_it_calls_are_quoted(make_kb):
    steps = "".join(f"    session.cookie.part_{n} = {n}\n" for n in range(48))
    save = f"def save_signed_session_cookie(session):\n{steps}    return signer(session)\n\n\n"
    getters = "".join(f"def cookie_{n}(session):\n    found = session.cookie\n    return found\n\n\n" for n in range(8))
    signer = "def signer(session):\n    key = derive(SECRET)\n    return Hmac(key)\n"
    result = chat_agent(make_kb({"web.py": save + getters + signer}), None).invoke({"question": QUESTION})
    assert "return signer(session)" in result["answer"] and "return Hmac(key)" in result["answer"]


@pytest.mark.parametrize("asked", [{"question": " "}, {"messages": []}, {"question": "x" * 100_001}])
def test_a_bad_question_is_refused(kb, asked):
    with pytest.raises(InputError, match="the question is"):
        chat_agent(kb, None).invoke(asked)
