"""Repair that looks around."""

import sys

from . import shop
from .scripted import kind, task

FILES = ("Text.pm", "Item.pm")
AT_LOAD = shop.PYTHON["Item"].replace(
    "class Item:", "from shop.text import money\n        class Item:\n            FREE = money(0)"
)
FRAGILE = "def money(cents):\n    return f'{cents // 100}.{cents % 100 * cents // cents:02d}'"


def mending(model, *replies):
    replies = list(replies)
    return lambda request: replies.pop(0) if kind(request) == "mismatch" and replies else model(request)


def patch(code):
    return f'<unit id="u2" file="shop/text.py">\n{code}\n</unit>'


def test_it_reads_both_sides_and_mends_another_file(convert_shop, out):
    lookups = """<lookup tool="unit">{"symbol": "money"}</lookup>
        <lookup tool="find_symbol">{"symbol": "money", "target": true}</lookup>
        <lookup tool="read_file">{"path": "Text.pm"}</lookup>
        <lookup tool="read_file">{"path": </lookup>"""
    right = "def money(cents):\n    return f'{cents // 100}.{cents % 100:02d}'"
    model = mending(shop.model(Item=AT_LOAD, money=FRAGILE), lookups, patch(FRAGILE + "  # again"), patch(right))
    result, requests = convert_shop(
        model, files=FILES, run_code=True, test_command=f'{sys.executable} -c "import shop.item"'
    )
    first, looked, again = (task(request) for request in requests if kind(request) == "mismatch")
    assert "ZeroDivisionError" in first
    assert '<converted id="u2" file="shop/text.py">' in looked
    assert looked.count("* cents // cents") == 2
    assert "Thank you for" in looked
    assert "error: " in looked
    assert "An earlier change was not kept: then: ZeroDivisionError" in again
    assert (result.ok, result.test_command.passed) == (True, True)
    assert "again" not in (out / "shop/text.py").read_text()


def test_lookups_are_bounded(convert_shop):
    model = mending(shop.model(Item=AT_LOAD, money=FRAGILE), *['<lookup tool="unit">{"symbol": "x"}</lookup>'] * 4)
    result, requests = convert_shop(model, files=FILES, run_code=True, repairs=1)
    asked = [task(request) for request in requests if "does not compile" in task(request)]
    assert ["No more lookups" in each for each in asked] == [False, False, False, True]
    assert not result.ok
