import json

import pytest

from tests.support.tokens import reference_count
from tests.tools.shop import FILES


@pytest.fixture(scope="module")
def where(make_kb):
    return ["--kb", make_kb(FILES).directory, "--no-refresh"]


def test_context_prints_the_same_text_plain_and_as_json(cli, where):
    found = cli("context", "what does the customer owe", "--budget", 150, "--json", *where).json
    assert list(found) == ["text", "tokens", "sources", "omitted"]
    assert found["tokens"] == reference_count(found["text"]) <= 150
    assert {"path": "shop/cart.py", "start_line": 18, "end_line": 24} in found["sources"]
    assert cli("context", "what does the customer owe", "--budget", 150, *where).stdout == found["text"] + "\n"


def test_each_line_of_queries_gets_one_line(cli, where, tmp_path):
    (tmp_path / "queries").write_text("rebate\n\nreserve\n")
    printed = cli("context", "--queries", tmp_path / "queries", *where).stdout.splitlines()
    firsts = [[span["path"] for span in json.loads(line)["sources"][:1]] for line in printed]
    assert firsts == [["shop/rebates.py"], [], ["lib/Stock.pm"]]


def test_context_keeps_to_a_file(cli, where):
    found = cli("context", "customer", "--file", "README.md", "--json", *where).json
    assert found["sources"] == [{"path": "README.md", "start_line": 1, "end_line": 3}]


def test_similar_and_clones_find_the_copy(cli, where):
    [hit] = cli("similar", "./shop/prices.py:4-9", "--json", *where).json["results"]
    assert (hit["path"], hit["start_line"], hit["end_line"]) == ("shop/rebates.py", 1, 5)
    [group] = cli("clones", "--json", *where).json["groups"]
    assert [member["name"] for member in group["members"]] == ["apply_discount", "rebate"]
    assert "  shop/rebates.py:1-5  rebate\n" in cli("clones", *where).stdout
    assert cli("clones", "--file", "cart.py", "--json", *where).json == {"groups": []}


@pytest.mark.parametrize(
    "arguments",
    [
        ["context"],
        ["context", "cart", "--budget", "0"],
        ["context", "cart", "--file", "missing.py"],
        ["similar", "cart.py"],
        ["similar", "cart.py:999"],
        ["similar", "README.md:1"],
    ],
)
def test_wrong_input_gets_one_line(cli, where, arguments):
    result = cli(*arguments, *where)
    assert (result.status, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
