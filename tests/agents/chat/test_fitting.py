from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from codeken.agents.chat.fitting import fit_conversation
from codeken.agents.model.request import Request


def step(name, *sizes):
    calls = [{"id": f"{name}{index}", "name": "read_file", "args": {}} for index in range(len(sizes))]
    content = [{"type": "thinking", "thinking": "hm", "signature": "signed"}]
    results = [ToolMessage(f"{name} " * size, tool_call_id=call["id"]) for call, size in zip(calls, sizes, strict=True)]
    return [AIMessage(content, tool_calls=calls), *results]


def turns(*names):
    return [message for name in names for message in (HumanMessage(f"{name} " * 100), AIMessage("answer"))]


def test_what_fits_is_untouched():
    request = Request("system", (HumanMessage("question"), *step("old", 50)))
    assert fit_conversation(request, turns("first"), 10_000).messages == (*turns("first"), *request.messages)


def test_old_turns_go_first_then_old_results_and_the_newest_result_last():
    request = Request("system", (HumanMessage("question"), *step("old", 300), *step("new", 300)))
    words = ["signed", "first first", "old old", "second second", "new new"]
    order_of_loss = []
    for limit in range(1_400, 0, -10):
        sent = str(fit_conversation(request, turns("first", "second"), limit))
        order_of_loss += [word for word in words if word not in sent and word not in order_of_loss]
    assert order_of_loss == words


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 300), min_size=1, max_size=3), max_size=4), st.integers(40, 2_000))
def test_the_limit_holds_and_no_call_is_parted_from_its_result(steps, limit):
    current = [message for index, sizes in enumerate(steps) for message in step(f"s{index}x", *sizes)]
    fitted = fit_conversation(Request("system", (HumanMessage("question"), *current)), turns("a", "b"), limit)

    calls = [call["id"] for message in fitted.messages if isinstance(message, AIMessage) for call in message.tool_calls]
    assert calls == [message.tool_call_id for message in fitted.messages if isinstance(message, ToolMessage)]
    assert HumanMessage("question") in fitted.messages
    assert fitted.tokens <= limit
