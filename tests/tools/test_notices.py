import shutil

import pytest

from codeken.agents.toolbox import tool_named
from codeken.tools.tokens import count_tokens

FILES = {"prices.py": "".join(f"def price_{n}(net):\n    return net * {n}\n\n\n" for n in range(60))}


def test_a_current_and_complete_index_adds_no_note(make_kb):
    kb = make_kb(FILES, vectors=True)
    assert kb.refresh()
    assert "Note:" not in tool_named("search_codebase").call(kb, {"query": "the net price"}).text


def test_missing_vectors_are_named_in_each_answer_that_wanted_them(make_kb):
    kb, search = make_kb(FILES), tool_named("search_codebase")
    for _ in range(2):
        assert "no vectors yet" in search.call(kb, {"query": "the net price"}).text
    assert "Note:" not in search.call(kb, {"query": "price_7"}).text


def test_files_that_were_left_out_are_named(make_kb):
    kb = make_kb({**FILES, "dump.sql": "select 1;\n" * 900, "codeken.toml": "[limits]\nmax_file_bytes = 5000\n"})
    assert "1 file, such as dump.sql" in tool_named("search_codebase").call(kb, {"query": "price_7"}).text


@pytest.mark.parametrize("budget", [1, 8, 20, 70, 200])
def test_the_note_of_a_failed_refresh_fits_the_budget(make_kb, budget):
    kb = make_kb(FILES)
    shutil.rmtree(kb.snapshot().root)
    assert not kb.refresh()
    context = tool_named("read_file").call(kb, {"path": "prices.py", "budget": budget})
    assert context.tokens == count_tokens(context.text) <= budget
    assert ("index" in context.text) == (budget > 1)
    assert budget < 200 or ("is gone" in context.text and context.sources)
