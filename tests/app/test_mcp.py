import asyncio
import sys
import threading

import pytest
from mcp import Client, StdioServerParameters

from codeken.app import mcp as mcp_module
from codeken.app.mcp import build_server
from codeken.app.watch import Watcher
from codeken.kb import KnowledgeBase
from codeken.tools.tokens import count_tokens
from tests.support.projects import commit_all

BODY = """\
    for amount in amounts:
        if amount > 0 and amount < 1000:
            yield round(amount * 1.2, 2)
        else:
            raise ValueError(f"{amount} is out of range")
"""
FILES = {
    "cart.py": "from tax import with_tax\n\n\ndef total(prices):\n    return with_tax(sum(prices))\n",
    "tax.py": f"def with_tax(amounts):\n{BODY}\n\ndef with_tip(amounts):\n{BODY}",
}
CALLS = {
    "search_codebase": ({"query": "total of prices"}, "sum(prices)"),
    "search_file": ({"query": "amount", "path": "tax.py"}, "amount * 1.2"),
    "dependency_chunks": ({"path": "cart.py"}, "tax.py"),
    "semantic_ir": ({"path": "tax.py"}, "with_tip"),
    "read_file": ({"path": "cart.py"}, "from tax import"),
    "syntax_tree": ({"path": "tax.py"}, "function_definition"),
    "project_stats": ({}, "python"),
    "find_symbol": ({"symbol": "with_tax"}, "tax.py:1-6"),
    "callers": ({"symbol": "with_tax"}, "cart.py"),
    "call_graph": ({"show": "impact", "of": "with_tax"}, "cart.py:5"),
    "entries": ({}, "0 entry points"),
    "tables": ({}, "0 tables"),
    "config": ({}, "0 settings"),
    "trace": ({"start": "total"}, "with_tax"),
    "grep": ({"pattern": "sum("}, "cart.py:5"),
    "history": ({"of": "with_tax"}, "1 commit"),
    "similar_code": ({"path": "tax.py", "line": 1}, "with_tip"),
    "diagram": ({"kind": "dependencies"}, "flowchart"),
}


@pytest.fixture
def project(tmp_path):
    for path, text in FILES.items():
        (tmp_path / path).write_text(text)
    return tmp_path


def test_the_official_client_calls_every_tool_and_sees_an_edit(project):
    commit_all(project)
    command = StdioServerParameters(command=sys.executable, args=["-m", "codeken.app.cli", "mcp"], cwd=project)

    async def session():
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == set(CALLS)
            assert all(
                tool.annotations.read_only_hint and "budget" in tool.input_schema["properties"] for tool in tools
            )

            for name, (arguments, expected) in CALLS.items():
                whole = await client.call_tool(name, arguments)
                assert not whole.is_error, whole
                assert expected in whole.content[0].text, name
                assert count_tokens((await client.call_tool(name, {**arguments, "budget": 20})).content[0].text) <= 20

            for name, arguments in [("read_file", {"path": "../secret"}), ("read_file", {"budget": -1}), ("rm", {})]:
                assert (await client.call_tool(name, arguments)).is_error

            (project / "tax.py").write_text("def with_levy(amount):\n    return amount * 1.3\n")
            assert "amount * 1.3" in (await client.call_tool("search_codebase", {"query": "levy"})).content[0].text

    asyncio.run(session())


def test_the_handshake_does_not_wait_for_a_first_index(project, monkeypatch):
    kb, may_index = KnowledgeBase(project / ".codeken"), threading.Event()
    index = kb.index
    monkeypatch.setattr(kb, "index", lambda *args, **options: may_index.wait(30) and index(*args, **options))
    monkeypatch.setattr(mcp_module, "FIRST_INDEX_SECONDS", 0)

    async def session(watcher):
        async with Client(build_server(kb, watcher)) as client:
            early = await client.call_tool("project_stats", {})
            assert early.is_error
            assert "still being built" in early.content[0].text
            may_index.set()
            watcher.catch_up()
            assert not (await client.call_tool("project_stats", {})).is_error

    with Watcher(kb, project) as watcher:
        asyncio.run(session(watcher))
