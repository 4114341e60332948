import subprocess
import sys

import pytest

from codeken.kb import InputError
from codeken.kb.records import Hit, Span
from codeken.tools import build_context, build_file_context
from codeken.tools.context import by_value_per_token
from codeken.tools.context.packing import Passage, pack
from tests.tools.shop import FILES, PRICES


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES | {"vendor/prices.py": PRICES})


def paths(context):
    return {span.path for span in context.sources}


def test_a_small_definition_is_whole_and_its_callees_show_their_signatures(kb):
    context = pack(kb.snapshot(), [Passage(Span("shop/cart.py", 18, 24))], 500)
    assert context.sources == (
        Span("shop/cart.py", 18, 24),
        Span("shop/prices.py", 4, 4),
        Span("shop/prices.py", 12, 15),
    )
    assert context.text.startswith("[shop/cart.py:18-24] Cart.total\n18\t    def total(self, country, coupon=None):\n")
    assert "[shop/prices.py:4-4] in apply_discount (4-9)" in context.text
    assert context.omitted == 0


def test_a_large_definition_gives_its_signature_and_the_matching_lines(kb):
    context = build_context(kb, "where is a parcel quarantined?", 250)
    assert "1\tdef run_pipeline(step_0):" in context.text
    assert "202\t    quarantine_parcel(step_200)" in context.text
    assert context.omitted == 1
    assert context.text.endswith("such as shop/pipeline.py:1-301: use read_file or raise the budget)")


def test_overlaps_merge_and_repeats_are_dropped(kb):
    spans = [Span("shop/pipeline.py", 10, 20), Span("shop/pipeline.py", 15, 30), Span("shop/pipeline.py", 10, 20)]
    assert pack(kb.snapshot(), map(Passage, spans), 2000).sources == (Span("shop/pipeline.py", 10, 30),)


def test_a_copy_in_another_file_is_named_and_not_repeated(kb):
    context = pack(kb.snapshot(), [Passage(Span(path, 4, 9)) for path in ("shop/prices.py", "vendor/prices.py")], 500)
    assert paths(context) == {"shop/prices.py"}
    assert context.text.endswith("(1 identical, not repeated: vendor/prices.py:4-9)")


def test_every_query_gets_its_turn(kb):
    assert paths(build_context(kb, ["run_pipeline", "reserve"], 400)) == {"shop/pipeline.py", "lib/Stock.pm"}


def test_filters_hold_for_callees_too(kb):
    assert paths(build_context(kb, "customer owes", files="cart.py")) == {"shop/cart.py"}
    assert paths(build_context(kb, "customer", languages=["Markdown"])) == {"README.md"}
    assert paths(build_context(kb, "customer", files="lib", languages="python")) == set()


def test_omitted_counts_even_where_no_notice_fits(kb):
    context = build_context(kb, "customer", 1)
    assert (context.text, context.sources) == ("", ())
    assert context.omitted >= 2


def test_a_line_too_long_to_show_is_glimpsed_at_the_match_and_is_no_source(kb):
    context = build_context(kb, "hiddenneedle", 300, files="static")
    assert "hiddenneedle=7" in context.text
    assert all(span.start_line > 1 for span in context.sources)
    assert context.omitted


def test_a_file_that_fits_is_given_whole_whatever_the_question(kb):
    assert build_file_context(kb, "what is this?", "cart.py", 1000).sources == (Span("shop/cart.py", 1, 24),)


@pytest.mark.parametrize(("file", "opening"), [("cart.py", "class Cart:"), ("shop", '"""The shopping cart."""')])
def test_a_question_that_matches_nothing_still_gets_the_file_or_folder(kb, file, opening):
    context = build_file_context(kb, "zzzz", file, 150)
    assert opening in context.text
    assert context.omitted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"queries": " "}, "empty"),
        ({"queries": "cart", "budget": 0}, "between 1 and"),
        ({"queries": "cart", "budget": 10**9}, "between 1 and"),
        ({"queries": [str(number) for number in range(101)]}, "at most 100"),
        ({"queries": "cart", "languages": "cobol"}, "the project has .*python"),
    ],
)
def test_bad_input_is_refused(kb, arguments, message):
    with pytest.raises(InputError, match=message):
        build_context(kb, **arguments)


def test_building_a_context_does_not_load_langchain():
    script = "import sys; from codeken.tools import build_context, table; sys.exit('langchain_core' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_hit_that_the_best_one_calls_moves_up_and_so_does_a_cheap_one(kb):
    def hit(path, start, end, score):
        return Hit(path, start, end, score, kb.snapshot().excerpt(path, start, end))

    total, long = hit("shop/cart.py", 18, 24, 0.5), hit("shop/pipeline.py", 1, 301, 0.06)
    cheap, called = hit("shop/rebates.py", 1, 5, 0.05), hit("shop/prices.py", 4, 9, 0.02)
    assert by_value_per_token(kb.snapshot(), [total, long, cheap, called]) == [total, called, cheap, long]


def test_a_long_docstring_gives_way_to_the_code(make_kb):
    prose = "".join(f"    Paragraph {number} tells how a parcel is weighed.\n" for number in range(80))
    source = f'def weigh(parcel):\n    """Weigh it.\n\n{prose}    """\n    grams = scale(parcel)\n    return grams\n'
    text = build_context(make_kb({"scale.py": source}), "how is a parcel weighed?", 200).text
    assert all(line in text for line in ("def weigh(parcel):", "Weigh it.", "grams = scale(parcel)", "return grams"))
