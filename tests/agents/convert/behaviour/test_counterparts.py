"""A person's port may name and shape things in its own way."""

import pytest

from codeken.agents.convert.behaviour.inputs.proposals import released_cases
from codeken.kb import InputError

from .conftest import call, statuses

ORIGINAL = {
    "lib/Shop/LineItem.pm": r"""package Shop::LineItem;
sub new { my ( $class, %given ) = @_; bless { unitPrice => $given{unitPrice} }, $class }
sub unitPrice { my $self = shift; $self->{unitPrice} = shift if @_; $self->{unitPrice} }
sub total { _times( $_[0]{unitPrice}, $_[1]{count} ) }
sub _times { $_[0] * $_[1] }
sub summary { +{ unitPrice => $_[0]{unitPrice} } }
sub as_string { "at $_[0]{unitPrice}" }
sub shout { uc ${ $_[0] } }
sub legacy { 1 }
1;
"""
}
PORT = {
    "src/store/items.py": """
        from dataclasses import dataclass

        @dataclass
        class Summary:
            unit_price: int

        @dataclass
        class LineItem:
            unit_price: int

            def get_total(self, *, count=0):
                return self.unit_price * count

            def summary(self):
                return Summary(self.unit_price)

            def __str__(self):
                return f"at {self.unit_price}"
    """,
    "src/store/words.py": "def loudly(text: str): return text.upper()",
}
ITEM = call("Shop::LineItem->new", "unitPrice", 4, save="i")
CASES = [
    [ITEM, call("$i->unitPrice", 5), call("$i->unitPrice"), call("$i->total", {"count": 2})],
    [ITEM, call("$i->summary"), call("$i->as_string")],
    [call("Shop::LineItem::shout", {"$scalar": "hi"})],
]
SETTINGS = """
[compare.names]
"Shop::LineItem::shout" = "store.words.loudly"
[compare.ignore]
"Shop::LineItem::legacy" = "nobody calls it"
"""


def test_counterparts_are_found_by_likeness_or_named_and_the_report_says_how(compare):
    report = compare(ORIGINAL | {"codeken.toml": SETTINGS}, PORT, CASES)
    assert (report.ok, set(statuses(report).values())) == (True, {"matched"}), report.mismatches
    assert report.left_out == {"Shop::LineItem::legacy": "nobody calls it"}
    assert "Shop::LineItem::total is taken to be store.items.LineItem.get_total" in report.choices
    assert "a reference to a scalar is passed as the value itself to Shop::LineItem::shout" in report.choices


def test_a_name_that_the_port_lacks_is_refused(compare):
    with pytest.raises(InputError, match=r"store\.words has no softly"):
        compare(ORIGINAL | {"codeken.toml": SETTINGS.replace("loudly", "softly")}, PORT)


def test_cases_in_a_released_ledger_still_load():
    stored = b"""[[{"form": "class", "on": "A", "name": "new", "args": [{"$bytes": "00"}], "save": "a", "void": false,
        "needs": [], "stdin": ""}, {"form": "method", "on": "a", "name": "add", "args": [{"$saved": "a"}], "save": "",
        "void": true, "needs": ["a", "a"], "stdin": ""}]]"""
    assert [str(case) for case in released_cases(stored)] == ['$a = A->new("\\x00"); $a->add($a)']
