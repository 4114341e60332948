"""docs/python.md is run from top to bottom, and each example must print what the page says."""

import re
from pathlib import Path

from codeken.evals.messages_server import MessagesServer, Say
from codeken.tools.table import TOOLS
from codeken.tools.tool import Tool
from tests.support.projects import write_files
from tests.tools.shop import FILES

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")


def test_each_example_prints_what_the_page_says(tmp_path, monkeypatch, capsys):
    examples = re.findall(r"(?s)```python\n(.*?)```\n\n```text\n(.*?)```", PAGE)
    assert len(examples) == PAGE.count("```python")
    monkeypatch.chdir(write_files(tmp_path, FILES))
    with MessagesServer([Say(calls=[("find_symbol", {"symbol": "Cart.add"})]), "In cart.py."]) as server:
        names = {"model": server.model()}
        for code, output in examples:
            exec(code, names)
            assert capsys.readouterr().out == output


def test_the_table_names_every_tool_and_argument():
    for tool in TOOLS:
        arguments = ", ".join(f"`{name}`" for name in tool.model_fields if name not in Tool.model_fields)
        assert f"| `{tool.name}` | {arguments} |" in PAGE
