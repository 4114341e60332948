import hashlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeken.tools import tokens
from codeken.tools.tokens import clip, count_tokens, fit
from tests.support.tokens import pinned_table, reference_count

AWKWARD = st.lists(st.sampled_from([" ", "\n", "\t", "'s", "é", "漢", "🙂", "\ud800", "123", "word", "});", "\r"]))
TEXTS = st.text() | AWKWARD.map("".join)


def test_the_shipped_table_is_the_one_tiktoken_pins():
    pinned = pinned_table()
    assert hashlib.sha256(tokens.TABLE.read_bytes()).hexdigest() == pinned.sha256
    assert pinned.pattern == tokens.PATTERN
    assert max(map(len, pinned.ranks)) == tokens.LONGEST_TOKEN


def test_slices_add_up_to_the_exact_count():
    text = Path(tokens.__file__).read_text(encoding="utf-8") * 120
    assert len(text) > 300_000
    assert count_tokens(text) == reference_count(text)


def test_special_tokens_are_plain_text():
    assert count_tokens("<|endoftext|>") == 7


@pytest.mark.parametrize("character", [" ", "a"])
def test_a_million_of_one_character_is_counted_and_cut(character):
    text = character * 1_000_000 + "!"
    assert count_tokens(text) >= 1_000_000 // tokens.LONGEST_TOKEN
    assert 0 < reference_count(fit(text, 50)) <= 50


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, st.integers(-1, 40))
def test_what_is_cut_is_a_prefix_within_the_budget(text, budget):
    for start in (fit(text, budget), clip(text, budget)):
        assert text.startswith(start)
        assert reference_count(start) <= max(budget, 0)
        if reference_count(text) <= budget:
            assert start == text


def test_fit_prefers_a_line_end():
    assert fit("one two three\nfour five six\nseven eight nine", 9) == "one two three\nfour five six"
    assert fit("a\n" + "word " * 50, 12).startswith("a\nword word")
