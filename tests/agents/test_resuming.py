"""Each agent runs inside a checkpointed parent graph, is interrupted, and finishes in another process."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from typing import Any, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from codeken import agents
from codeken.agents.diagram import figure
from codeken.agents.model import Gateway
from codeken.agents.model.connect import connect
from codeken.agents.runs import RunContext
from codeken.evals.messages_server import MessagesServer, Say
from codeken.kb import KnowledgeBase
from tests.agents.convert.scripted import Translator
from tests.agents.docs.shop import SHOP, saying

PERL = {f"lib/{name}.pm": f"package {name};\n\nsub {name.lower()} {{\n    return 1;\n}}\n\n1;\n" for name in ("A", "B")}
PERL["lib/B.pm"] = PERL["lib/B.pm"].replace("\n\nsub", "\nuse A;\n\nsub")
CITED = "A fifth [shop/billing/prices.py:11-13]."
PARENT = TypedDict(
    "Parent", dict.fromkeys(["question", "answer", "kind", "mermaid", "output", "to", "ok", "result"], Any), total=False
)


def chat_model(request):
    if len(request.turns) == 1:
        return Say(calls=[("read_file", {"path": "prices.py"})], thinking="Look first.")
    return CITED if "failed the check" in request.user else "Wrong [nowhere.py:1-2]."


def in_parent(name, kb, gateway, saver):
    builder = StateGraph(PARENT).add_node("agent", getattr(agents, f"{name}_agent")(kb, gateway))
    return builder.add_edge(START, "agent").compile(saver).with_config(configurable={"thread_id": name})


def resume(checkpoints, runs):
    """Runs in the new process."""
    results = {}
    with SqliteSaver.from_conn_string(checkpoints) as saver:
        for name, (directory, url) in runs.items():
            parent = in_parent(name, KnowledgeBase(directory), Gateway(connect("scripted", url, "dummy-key")), saver)
            results[name] = parent.invoke(None)
    print(json.dumps(results))


def test_every_agent_finishes_in_a_new_process_and_repeats_no_request(make_kb, tmp_path, monkeypatch, request):
    shop, docs, ported = make_kb(SHOP), tmp_path / "docs", tmp_path / "ported"
    translator = Translator({"a": "def a():\n    return 1", "b": "def b():\n    return 1"})
    # The knowledge base, the input, the model, and the request before which the run is interrupted.
    cases = {
        "chat": (shop, {"question": "How much is the tax?"}, chat_model, lambda number, _: number == 3),
        "diagram": (shop, {"kind": "dependencies"}, ['{"captions": {"n1": "Chosen"}}'], lambda *_: False),
        "docs": (shop, {"output": str(docs)}, saying("Prices. It uses `vat`.", "billing"), is_repair),
        "conversion": (make_kb(PERL), {"to": "python", "output": str(ported)}, translator, lambda n, _: n == 2),
    }
    servers, before = {}, {}
    with SqliteSaver.from_conn_string(str(tmp_path / "parent.sqlite")) as saver:
        for name, (kb, asked, script, stops_at) in cases.items():
            servers[name] = server = MessagesServer(script).__enter__()
            request.addfinalizer(server.__exit__)
            gateway = Gateway(server.model(), on_request=interrupting(stops_at))
            with monkeypatch.context() as patch:
                if name == "diagram":  # after its one request
                    patch.setattr(figure, "to_mermaid", lambda _: interrupt("wait"))
                assert "__interrupt__" in in_parent(name, kb, gateway, saver).invoke(asked), name
            before[name] = len(server.requests)

    runs = {name: (str(cases[name][0].directory), server.url) for name, server in servers.items()}
    program = f"from {__name__} import resume; resume({str(tmp_path / 'parent.sqlite')!r}, {runs!r})"
    strict = os.environ | {"LANGGRAPH_STRICT_MSGPACK": "true"}  # no class of ours can be read from a checkpoint
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], env=strict, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)

    for name, server in servers.items():
        sent = [each.text for each in server.requests]
        assert before[name] > 0 and len(set(sent)) == len(sent), name
        assert len(sent) > before[name] or name == "diagram"
    assert results["chat"]["answer"] == CITED
    assert "Chosen" in results["diagram"]["mermaid"]
    assert results["docs"]["ok"] and "Scripted text" in (docs / "README.md").read_text()
    assert results["conversion"]["result"]["ok"] and "return 1" in (ported / "b.py").read_text()


def is_repair(_, request):
    return "<faults>" in str(request)


def interrupting(stops_at):
    numbers = count(1)
    return lambda request: stops_at(next(numbers), request) and interrupt("wait")


@pytest.fixture(scope="module")
def shop(make_kb):
    return make_kb(SHOP)


def test_chat_resumes_before_any_node(shop):
    for node in ("retrieve", "call_model", "use_tools", "check"):
        with MessagesServer(chat_model) as server:
            chat = agents.chat_agent(shop, server.model(), checkpointer=InMemorySaver())
            config = {"configurable": {"thread_id": "t"}}
            chat.invoke({"question": "How much is the tax?"}, config, interrupt_before=[node])
            assert chat.get_state(config).next == (node,)
            assert (chat.invoke(None, config)["answer"], len(server.requests)) == (CITED, 3)


def test_a_second_run_on_a_thread_inherits_nothing(shop, tmp_path):
    docs = agents.docs_agent(shop).copy({"checkpointer": InMemorySaver()}).with_config(thread_id="t")
    first = docs.invoke({"output": tmp_path, "force": True})
    (tmp_path / "risks.md").write_text("Mine.\n")
    second = docs.invoke({"output": tmp_path})
    assert len(second["pages"]) == len(first["pages"]) and (tmp_path / "risks.md").read_text() == "Mine.\n"
    assert {"survey", "page", "overview", "finish"} <= docs.get_graph().nodes.keys()


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_parents_context_gives_the_services_or_is_ignored(shop, is_ours):
    with MessagesServer([CITED]) as server:
        context = RunContext(model=server.model()) if is_ours else {"user": "someone"}
        result = in_parent("chat", shop, None, None).invoke({"question": "What does the state take?"}, context=context)
    assert (result["answer"] == CITED) == is_ours and "prices.py" in result["answer"]
