import re

import pytest

from codeken.kb import InputError, KnowledgeBase
from codeken.kb.records import Span
from codeken.tools.table import TOOLS
from tests.support.projects import commit_all, write_files
from tests.tools.shop import EXAMPLES, FILES, WEB

BY_NAME = {tool.name: tool for tool in TOOLS}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES)


@pytest.fixture
def call(kb):
    return lambda name, **arguments: BY_NAME[name].call(kb, arguments)


def test_following_the_notices_reads_a_whole_file_in_order(call):
    numbers, arguments = [], {}
    while True:
        page = call("read_file", path="pipeline.py", budget=300, **arguments)
        numbers += range(page.sources[0].start_line, page.sources[0].end_line + 1)
        assert page.omitted == 301 - numbers[-1]
        if not page.omitted:
            break
        arguments = dict(re.findall(r"(start_line)=(\d+)\)$", page.text))
    assert numbers == list(range(1, 302))


def test_a_line_longer_than_the_budget_is_read_in_parts(call):
    parts, arguments = [], {}
    while arguments != {"start_line": "2"}:
        _, part, notice = call("read_file", path="bundle.txt", budget=3000, **arguments).text.split("\n")
        parts.append(part)
        arguments = dict(re.findall(r"(\w+)=(\d+)", notice))
    assert len(parts) > 3
    assert "".join(parts) == FILES["static/bundle.txt"].split("\n")[0]


def test_a_range_is_clamped_to_the_file(call):
    assert call("read_file", path="cart.py", start_line=23, end_line=99).sources == (Span("shop/cart.py", 23, 24),)
    assert call("read_file", path="shop/__init__.py").text == "shop/__init__.py is empty."


@pytest.mark.parametrize("name", ["syntax_tree", "semantic_ir", "project_stats"])
def test_pages_join_into_the_whole_list(call, name):
    rows, offset, pages = [], 0, 0
    while offset is not None:
        page = call(name, **EXAMPLES[name], budget=100, offset=offset)
        lines = page.text.split("\n")[1:]
        offset = int(re.search(r"offset=(\d+)", lines.pop())[1]) if page.omitted else None
        rows += lines
        pages += 1
    assert pages > 1
    assert rows == call(name, **EXAMPLES[name], budget=10_000).text.split("\n")[1:]


def test_find_symbol_shows_the_definition_or_names_like_it(call):
    assert call("find_symbol", symbol="Cart.add").sources == (Span("shop/cart.py", 14, 16),)
    assert "Similar names: apply_discount" in call("find_symbol", symbol="aply_discount").text


def test_callers_quote_the_calling_line(call):
    assert call("callers", symbol="apply_discount").text == (
        "1 call of apply_discount, 1 certain.\n"
        "[shop/cart.py:23-23] in Cart.total\n"
        "23\t        amount = apply_discount(amount, coupon)"
    )
    assert call("callers", symbol="rebate").text == "0 calls of rebate, 0 certain."


def test_dependencies_go_both_ways_with_their_proof(call):
    uses = call("dependency_chunks", path="cart.py")
    assert "uses shop/prices.py (import)" in uses.text
    assert "uses decimal (external)" in uses.text
    assert call("dependency_chunks", path="prices.py").sources == (Span("shop/cart.py", 5, 5),)
    assert "uses 0 project files and 1 external module" in call("dependency_chunks", path="shop").text


def test_an_outline_adds_docs_and_calls_when_asked(call):
    assert "^ method Cart.total, lines 18-24" in call("semantic_ir", path="cart.py").text
    assert "owes" not in call("semantic_ir", path="cart.py").text
    detail = call("semantic_ir", path="cart.py", detail=True).text
    assert "What the customer owes.\n\t  calls decimal.Decimal, apply_discount, tax_for" in detail


def test_counts_are_exact_and_come_first(call):
    total = call("project_stats", path="shop", budget=60).text.split("\n")[1]
    assert total.startswith("total: 5 files, 346 lines, 1 class, 1 constant, 4 functions, 3 methods")


def test_similar_code_shows_a_renamed_copy(call):
    assert call("similar_code", path="prices.py", line=6).sources == (Span("shop/rebates.py", 1, 5),)


def test_a_syntax_tree_keeps_to_the_lines_asked_for(call):
    text = call("syntax_tree", path="prices.py", start_line=9, end_line=9).text
    assert "return_statement 9-9" in text
    assert "right: identifier 'saved'" in text
    assert "voucher" not in text


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("read_file", {"path": "../../outside.py"}, "outside.py"),
        ("read_file", {"path": "cart.py", "start_line": 25}, "has 24 lines"),
        ("read_file", {"path": "cart.py", "start_line": 5, "end_line": 4}, "comes before"),
        ("read_file", {"path": "cart.py", "column": 99}, "no column 99"),
        ("read_file", {"file": "cart.py"}, "read_file takes path, start_line"),
        ("search_codebase", {"query": "cart", "budget": 0}, "budget: "),
        ("search_codebase", {"query": "x" * 10_001}, "query: "),
        ("semantic_ir", {"path": "cart.py", "offset": 99}, "outside the list"),
        ("syntax_tree", {"path": "bundle.txt"}, "has no syntax tree"),
        ("similar_code", {"path": "cart.py", "line": 1}, "the nearest is __init__ at line 11"),
    ],
)
def test_a_mistake_gets_its_cause(call, name, arguments, message):
    with pytest.raises(InputError, match=message):
        call(name, **arguments)


def test_a_ceiling_is_the_default_and_the_most(kb):
    def tokens(ceiling, **arguments):
        return BY_NAME["read_file"].call(kb, {"path": "pipeline.py", **arguments}, ceiling).tokens

    assert 2900 < tokens(3000) <= 3000
    assert 2900 < tokens(3000, budget=9000) <= 3000
    assert tokens(3000, budget=100) <= 100
    assert 1900 < tokens(None, budget=None) <= 2000


def test_every_tool_reads_the_side_and_revision_that_it_is_given(tmp_path):
    kb, root = KnowledgeBase(tmp_path / "kb"), write_files(tmp_path / "source", FILES | WEB)
    commit = commit_all(root)
    kb.index(root, rev=commit, vectors=False)
    kb.index(write_files(tmp_path / "target", FILES | WEB), target=True, vectors=False)
    for name in FILES | WEB:
        (root / name).write_text("def run_pipeline():\n    run_pipeline()\n    nothing()\ndef nothing(): ...\n")
    kb.index(root, vectors=False)
    for tool in (tool for tool in TOOLS if tool.name != "history"):  # the target has none
        arguments = EXAMPLES[tool.name] | ({"path": "shop"} if tool.name == "project_stats" else {})
        old = tool.call(kb, arguments | {"rev": commit})
        assert old == tool.call(kb, arguments | {"target": True}) == tool.call(kb.at(target=True), arguments)
        assert tool.name == "similar_code" or old != tool.call(kb, arguments)
