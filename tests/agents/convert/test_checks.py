"""What the model gets wrong, and the forms that a right reply can take."""

import runpy

import pytest

from codeken.agents.convert.translate.checks import check_abridged
from codeken.evals.messages_server import Say

from . import shop
from .scripted import Translator, asked, file, kind, run, task, unit

ITEM = ("Text.pm", "Item.pm")
TEXT = ("Text.pm",)
MONEY = 'def money(cents):\n    return f"{cents // 100}.{cents % 100:02d}"'
ANNOUNCE = "def announce(*words):\n    print(*words)"


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        (None, "may not be omitted"),
        ("def cash(cents):\n    return cents", "define the function `money`"),
        ("def money(cents):\n    pass", "placeholder"),
        ("def money(cents):\n    raise NotImplementedError", "placeholder"),
        ("def money(cents):\n    text = 1\n    # ... rest unchanged\n    return text", "stands in for code"),
        ("def money(cents:\n    return 1", "does not parse"),
        ("from shop.helpers import pad\n" + MONEY, "`shop.helpers`, which does not exist"),
        ("from ...outside import pad\n" + MONEY, "does not exist"),
        ("import moneyfmt\n" + MONEY, "`moneyfmt`, which does not exist"),
        ("from shop import helpers\n" + MONEY, "`shop` has no `helpers`"),
        ("def money(cents):\n    return math.floor(cents)", "`math` is not defined"),
    ],
)
def test_a_fault_is_fed_back_and_repaired(convert_shop, wrong, complaint):
    result, [_, repair] = convert_shop(shop.model({"money": [wrong]}), files=TEXT)
    assert asked(repair) == ["money"]
    assert complaint in task(repair)
    assert (result.ok, unit(result, "Shop::Text::money").attempts) == (True, 2)


def test_a_unit_that_stays_wrong_leaves_a_stub_and_stops_nothing(convert_shop, out):
    nearly = "def money(cents):\n    return str(cents)  # rest of the function"
    result, requests = convert_shop(shop.model({"money": ["(", nearly, "("]}), files=ITEM)
    assert sum(asked(request).count("money") for request in requests if kind(request) == "batch") == 3
    assert (result.ok, file(result, "Text.pm").status, file(result, "Item.pm").status) == (False, "failed", "converted")
    module = runpy.run_path(out / "shop/text.py")
    module["announce"]("still", "works")
    with pytest.raises(NotImplementedError, match=r"Text\.pm:6-10"):
        module["money"](1)
    assert "#     return sprintf '%d.%02d'" in (out / "shop/text.py").read_text()
    assert "return str(cents)" in (out / "conversion-report/report.md").read_text()


def test_a_class_must_keep_its_parent_and_a_name_must_be_in_its_module(convert_shop):
    first = {"Book": ["class Book:"], "Item.label": ["from shop.text import cash\ndef label(self):\n    return cash()"]}
    result, requests = convert_shop(shop.model(first), files=(*ITEM, "Book.pm"))
    complaints = "".join(map(task, requests))
    assert "must inherit from `Item`" in complaints
    assert "`shop.text` has no `cash`" in complaints
    assert result.ok


def test_code_beside_a_package_line_and_a_lone_die_may_not_vanish(make_kb, out):
    kb = make_kb(
        {"Base.pm": "package Base;\nuse overload '==' => 'area';\n\nsub area { my $self = shift; die 'no' }\n"}
    )
    result, _ = run(kb, Translator({"Base": "class Base: pass", "Base.area": "def area(self): pass"}), out, repairs=0)
    assert "does something" in unit(result, "Base").reason
    assert "placeholder" in unit(result, "Base::area").reason


def test_a_cycle_that_could_not_load_is_sent_back(convert_shop, out):
    first = {
        "Cart.total": ["from shop.discount import amount\ndef total(self, zone):\n    return amount(self)"],
        "amount": ["from shop.cart import Cart\ndef amount(cart=None):\n    return Cart().sum()"],
    }
    result, requests = convert_shop(shop.model(first), files=("Cart.pm", "Discount.pm"))
    assert "import `amount` inside the functions that use it" in task(requests[-1])
    assert (result.ok, len(requests)) == (True, 5)


def test_a_cut_off_reply_keeps_only_its_whole_units(convert_shop):
    cut = Say(
        f'<unit id="u2">\n{MONEY}\n</unit>\n<unit id="u3">\ndef announce(*words):\n    print()',
        stop_reason="max_tokens",
    )
    result, [_, again] = convert_shop([cut, shop.model()], files=TEXT, repairs=0)
    assert "announce" in asked(again)
    assert "money" not in asked(again)
    assert result.ok


def test_a_part_that_is_cut_off_is_split_further(convert_shop, out):
    model = shop.model()

    def short_of_breath(request):
        reply = model(request)
        return Say(reply[:900], stop_reason="max_tokens") if len(reply) > 1_000 else reply

    result, _ = convert_shop(short_of_breath, files=("Tax.pm",))
    rate = runpy.run_path(out / "shop/tax.py")["rate"]
    assert result.ok
    assert [rate(f"zone{zone}") for zone in range(110)] == [zone % 23 for zone in range(110)]


def test_parts_that_repeat_the_header_or_lose_their_margin_are_joined(convert_shop, out):
    model, forms = (
        shop.model(),
        iter([str, lambda r: r.replace("\n    ", "\n"), lambda r: r.replace(">\n", ">\ndef rate(zone):\n", 1)]),
    )
    result, _ = convert_shop(lambda request: next(forms, str)(model(request)), files=("Tax.pm",), repairs=0)
    assert result.ok
    assert [runpy.run_path(out / "shop/tax.py")["rate"](f"zone{zone}") for zone in (1, 50, 80)] == [1, 4, 11]


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure.\n<unit id='u2'>\n```python\n{MONEY}\n```\n</unit>\n<unit id=3 name=x>{ANNOUNCE}</unit>\nDone.",
        f'```xml\n<unit id="u2">\n{MONEY}\n</unit>\n<unit id="u3"><![CDATA[\n{ANNOUNCE}\n]]></unit>\n```',
        f"### Unit u2\n```python\n{MONEY}\n```\nThat formats.\n\n**u3**\n```py\n{ANNOUNCE}\n```",
        f"```python\n# unit 2\n{MONEY}\n\n# unit 3\n{ANNOUNCE}\n```\nHope this helps!",
        f"<think>def money(): pass</think>Here is the file:\r\n```python\r\n{MONEY}\r\n\r\n{ANNOUNCE}\r\n```",
        f'<unit id="u1">\n{MONEY}\n{ANNOUNCE}\n</unit>',
        f'<file path="../../evil.py">\n<unit id="u2" path="evil.py">\n{MONEY}\n{ANNOUNCE}\n</unit>\n</file>',
    ],
    ids=["fenced", "in one fence", "headings", "comments", "unmarked", "misplaced", "invented path"],
)
def test_forms_of_reply(convert_shop, out, reply):
    result, _ = convert_shop([reply], files=TEXT, repairs=0)
    assert result.ok, result.files[0].units
    assert runpy.run_path(out / "shop/text.py")["money"](105) == "1.05"
    assert [path.name for path in out.parent.parent.rglob("evil.py")] == []


def test_top_level_code_cannot_be_omitted_or_answered_with_prose(make_kb, out):
    kb = make_kb({"hello.pl": 'use strict;\nprint "hello\\n";\n', "old.cob": "DISPLAY 'HI'.\n"})
    model = Translator({"use strict;": "Sorry", "DISPLAY 'HI'.": "print('HI')"}, {"use strict;": [None, "# nothing"]})
    result, _ = run(kb, model, out)
    assert [each.status for each in result.files] == ["failed", "converted"]
    assert "unchecked for lost definitions" in result.files[1].units[0].evidence
    runpy.run_path(out / "hello.py")
    with pytest.raises(NotImplementedError):
        runpy.run_path(out / "hello.py", run_name="__main__")


def test_a_shortened_table_is_noticed_and_the_sources_own_comment_is_not():
    source = "%names = (\n" + "".join(f"  {n} => 'Name{n}x',\n" for n in range(40)) + ");"
    entries = [f"{n}: 'Name{n}x'" for n in range(40)]
    assert not list(check_abridged(source, "names = {" + ", ".join(entries) + "}"))
    assert "20 of its 40 strings" in next(check_abridged(source, "names = {" + ", ".join(entries[:20]) + "}"))
    assert "code was dropped" in next(check_abridged(source, "names = {}"))
    assert not list(check_abridged("f(); # TODO: implement caching", "f()  # TODO: implement caching"))
