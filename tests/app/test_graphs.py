import asyncio
import json
from pathlib import Path
from pkgutil import resolve_name

import pytest

GRAPHS = json.loads((Path(__file__).parents[2] / "langgraph.json").read_text())["graphs"]


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb({"tax.py": "def with_tax(amount):\n    return amount * 1.2\n"})


@pytest.mark.parametrize("name", ["chat", "diagram", "docs", "conversion"])
def test_each_graph_loads_and_describes_its_input(kb, monkeypatch, name):
    monkeypatch.setenv("CODEKEN_KB", str(kb.directory))
    graph = asyncio.run(resolve_name(GRAPHS[name])())
    assert graph.get_input_jsonschema()["properties"]
    assert graph.get_output_jsonschema()["properties"]
