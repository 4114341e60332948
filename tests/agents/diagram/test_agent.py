import json

import pytest

from codeken.agents import diagram_agent
from codeken.agents.diagram import draw
from codeken.evals.messages_server import BAD_KEY, MessagesServer

from .conftest import arrows


def run(kb, reply, cap=None, **asked):
    with MessagesServer([json.dumps(reply) if isinstance(reply, dict) else reply]) as server:
        return diagram_agent(kb, server.model(), max_prompt_tokens=cap).invoke(asked), server.requests


def ids(diagram):
    return {node.label: node.id for node in diagram.nodes}


def test_with_no_model_the_agent_gives_the_scans_diagram(shop):
    result = diagram_agent(shop, None).invoke({"kind": "classes"})
    assert result["mermaid"] == draw(shop.snapshot(), "classes").mermaid
    assert result["problems"] == []


def test_an_invented_arrow_and_an_invented_box_are_refused_and_reported(shop):
    plain = draw(shop.snapshot(), "dependencies")
    box = ids(plain)
    invented = [[box["money.py"], box["cart.py"]], [box["cart.py"], "database"]]
    result, _ = run(shop, {"arrows": invented, "captions": {"n99": "The cache"}}, kind="dependencies")
    assert result["mermaid"] == plain.mermaid
    assert result["problems"] == [
        "the model named a box that the scan lacks: 'n99'",
        "the model drew an arrow that the scan lacks: 'money.py' -> 'cart.py'",
        "the model drew an arrow that the scan lacks: 'cart.py' -> 'database'",
    ]


def test_the_model_may_group_name_and_hide_but_not_hide_a_cycle(shop):
    box = ids(draw(shop.snapshot(), "dependencies"))
    reply = {
        "groups": [{"name": 'Sales"] n1 --> n2', "boxes": [box["cart.py"], box["pay.py"]]}],
        "captions": {box["pay.py"]: "takes payment"},
        "hide": [box["money.py"], box["cart.py"]],
    }
    result, _ = run(shop, reply, kind="dependencies")
    assert arrows(result["diagram"]) == {("cart.py", "pay.py"), ("pay.py", "cart.py"), ("cart.py", "models.py")}
    assert result["mermaid"].count("-->") == 3
    assert "pay.py<br>takes payment" in result["mermaid"]
    assert "(money.py)" in result["diagram"].omitted[-1]


def test_the_model_may_choose_a_proven_arrow_that_thinning_dropped(large):
    plain, whole = (draw(large.snapshot(), "architecture", max_edges=most) for most in (None, 400))
    dropped = next(edge for edge in whole.edges if edge not in plain.edges)
    result, _ = run(large, {"arrows": [[dropped.source, dropped.target]]})
    assert dropped in result["diagram"].edges
    assert len(result["diagram"].edges) == len(plain.edges)


def test_the_model_may_choose_where_a_sequence_starts(shop):
    def choose_record(request):
        row = next(line for line in request.user.splitlines() if ". record in" in line)
        return f'Here you are: {{"start": {row.partition(".")[0]}}}'

    result, _ = run(shop, choose_record, kind="sequence")
    assert result["diagram"].title == "Calls from record"


@pytest.mark.parametrize("reply", ["graph TD; A-->B", {"groups": 3}, BAD_KEY])
def test_a_model_that_fails_costs_only_its_polish(shop, reply):
    result, _ = run(shop, reply)
    assert result["mermaid"] == draw(shop.snapshot(), "architecture").mermaid
    assert result["problems"][0].startswith("drawn without the model")


def test_the_prompt_shrinks_to_the_cap(large):
    result, [request] = run(large, {"title": "Rings"}, cap=800)
    assert request.tokens <= 800
    assert result["diagram"].title == "Rings"
