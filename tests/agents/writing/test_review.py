from functools import partial

import pytest

from codeken.agents.writing.review import Reviewer
from tests.agents.docs.shop import SHOP


@pytest.fixture(scope="module")
def review(make_kb):
    snapshot = make_kb(SHOP).snapshot()
    return partial(Reviewer(snapshot).review, paths=list(snapshot.files))


@pytest.mark.parametrize(
    "text",
    [
        "`Order.place()` takes `when`, e.g. today. It runs on Node.js and/or CPython 3.11.",
        "See `prices.py`, `shop/web/` and shop/orders/model.py.",
        "`checkout` → `net`, `Order.place` → `save`, and `views.py` -> `prices.py`.",
        "It calls `json.dumps(record)` and `importlib.import_module`.",
        "## Title\n\n1. One [shop/web/views.py:7-11].\n2. Two\n\n- Three",
    ],
)
def test_what_is_true_is_left_alone(review, text):
    assert (review(text).text, review(text).faults) == (text, ())


@pytest.mark.parametrize(
    "claim",
    [
        "`Order.cancel` undoes it.",
        "`Order.checkout` is real, but not there.",
        "It reads `shop/ghost.py`.",
        "It reads ghost.py at the start.",
        "It reads `shop/web/prices.py`.",
        "Then refund_all runs.",
        "Then `if RefundPolicy(x):` runs.",
        "So `net` → `checkout`.",
        "So `prices.py` --> `views.py`.",
        "So prices.py -> views.py.",
        "It reads a long way on\ninto `refund` [shop/web/views.py:1-2].",
    ],
)
def test_a_sentence_with_an_invention_goes(review, claim):
    reviewed = review(f"Before. {claim} After.")
    assert reviewed.text == "Before. After." and len(reviewed.faults) == 1


def test_citations_are_mended_or_dropped(review):
    reviewed = review("A `[views.py:L7]`, b (nope.py:1-2), c [prices.py:1-2, 80-90].")
    assert reviewed.text == "A [shop/web/views.py:7-7], b, c [shop/billing/prices.py:1-2]."
    assert [fault.claim for fault in reviewed.faults] == ["[nope.py:1-2]", "[shop/billing/prices.py:80-90]"]


def test_an_arrow_cannot_hide_behind_a_citation(review):
    assert review("Fine. So `net` [shop/billing/prices.py:6-8] → `checkout`.").text == "Fine."


def test_nothing_empty_is_left_behind(review):
    assert review("Fine.\n\n## A\n- `ghost` one\n\n## B\nKept.\n\n## C\n`ghost`").text == "Fine.\n\n## B\nKept."
