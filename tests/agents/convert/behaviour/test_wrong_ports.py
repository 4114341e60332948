"""Ports that give the right result in every case, with every line run, and are wrong all the same."""

import json

import pytest

from codeken.agents.convert.behaviour.port_folder import Request, compare_port

from .conftest import call, statuses, write

ORIGINAL = {
    "lib/Shop.pm": r"""package Shop;
use Carp;
my ( $debug, $unit ) = ( 0, 'kg' );
sub tax     { $_[0] / 5 }
sub total   { $_[0] + tax( $_[0] ) }
sub debug   { $debug = shift }
sub unit    { $unit = shift; 1 }
sub weight  { "1 $unit" }
sub old     { carp 'old is deprecated'; 2 }
sub logged  { print STDERR "logged\n"; warn "twice\n"; 2 }
sub prepare { mkdir 'out'; 2 }
sub protect { chmod 0600, 'keys'; 2 }
sub prose   { 'the system (sleep 8)' }    # system(), in a comment
sub sum     { my $n = 0; $n += $_->{cents} for @{ $_[0] }; $n }
sub save    { my $db = shift; $db->begin; $db->commit; return $db->rows + 0 }
sub peek    { return $_[0]->rows + 0 }
sub refuse  { die { code => 42 } }
our $MARK = '>';
sub mark    { $MARK }
use constant STRICT => $ENV{SHOP_STRICT} ? 1 : 0;
sub limit   { return 1 if STRICT; 2 }
sub quiet   { 2 }
sub traced  { 2 }
sub once    { warn "low\n"; 2 }
sub fail    { $Shop::errstr = 'no stock'; 0 }
sub decline { $Shop::errstr = 'no credit'; 0 }
sub greet   { print 'hi'; return 2 }
eval 'sub made { 3 }';
=head1 ERRORS

They are in C<$Shop::errstr>.

=cut
1;
""",
    "lib/Item.pm": """package Item;
sub new  { bless { name => $_[1], tags => bless {}, 'Item' }, $_[0] }
sub sold { exists $_[0]{name} }
sub name { $_[0]{name} }
sub note { $_[0]{note} = $_[1]; $_[0] }
sub tag  { bless { text => $_[0]{name} }, 'Tag' }
1;
""",
    "lib/Sum.pm": """package Sum;
use overload '+' => \\&plus, '""' => 'shown';
sub new   { bless [ $_[1] ], $_[0] }
sub plus  { Sum->new( $_[0][0] + $_[1] ) }
sub shown { "=$_[0][0]" }
1;
""",
    "lib/Book.pm": "package Book;\nour @ISA = 'Item';\nsub pages { 100 }\n1;\n",
    "lib/Tag.pm": "package Tag;\nsub new { bless { text => $_[1] }, $_[0] }\n1;\n",
}
PORT = {
    "shop.py": """
        import logging, warnings
        UNIT = "kg"
        def tax(net): raise NotImplementedError
        def total(net): return net + net / 5
        def debug(level): return level
        def unit(name):
            global UNIT
            UNIT = name
            return True
        def weight(): return f"1 {UNIT}"
        def refuse(): return len(42)
        def mark(): return ">"
        def old(): return 2
        def logged():
            logging.getLogger("shop").warning("%s", "logged")
            warnings.warn("twice", DeprecationWarning)
            return 2
        def limit(): return 2
        def quiet():
            warnings.warn("out of stock")
            return 2
        def traced():
            logging.basicConfig(level="DEBUG", handlers=[logging.NullHandler()])
            logging.debug("called")
            return 2
        def once():
            logging.warning("stock is low")
            logging.error("and the shop is on fire")
            return 2
        errstr = None
        def fail(): return 0
        def decline():
            global errstr
            errstr = "no credit"
            return 0
        def greet(): print("hi", end="")
        def prepare(): return 2
        def protect(): return 2
        def prose(): return "the system (sleep 8)"
        def sum_(items): return 0
        def save(db):
            db.commit()
            db.begin()
            return db.rows()
        def peek(db):
            db.commit()
            return db.rows()
    """,
    "item.py": """
        class Item:
            def __init__(self, name): self._name = name
            def name(self): return self._name
            def sold(self): return True
            def note(self, text): return self
            def tag(self): return __import__("tag").Tag("")
    """,
    "book.py": "class Book:\n    def __init__(self, name): pass\n    def pages(self): return 100",
    "sum.py": """
        class Sum:
            def __init__(self, n): self.n = n
            def __add__(self, n): return Sum(self.n + n)
            def __str__(self): return f"={self.n}"
    """,
    "tag.py": "class Tag:\n    def __init__(self, text): pass",
}
DATABASE = {
    "DB": {
        "methods": ["begin", "commit", "rows"],
        "answers": [{"method": name, "args": [], "returns": [4]} for name in ("begin", "commit", "rows")],
    }
}
CASES = [
    *([call(f"Shop::{name}")] for name in ("old", "logged", "prepare", "protect", "prose", "weight", "refuse")),
    *({"steps": [call(f"Shop::{name}", {"$object": "DB"})], "classes": DATABASE} for name in ("save", "peek")),
    *([call(f"Shop::{name}")] for name in ("limit", "quiet", "traced", "once", "fail", "decline")),
    [call("Shop::greet", context="void")],
    [call("Item->new", "pen", save="it"), call("$it->tag")],
    [call("Shop::total", 10)],
    [call("Shop::debug", 3)],
    *([call("Shop::mark", variables=given)] for given in ({}, {"$Shop::MARK": "#"})),
    [call("Shop::unit", "g"), call("Shop::weight")],
    [call("Shop::sum", [])],
    [call("Item->new", "pen", save="it"), call("$it->note", "blue"), call("$it->sold"), call("$it->name")],
    [call("Sum->new", 1, save="it"), call("$it->plus", 2)],
    [call("Tag->new", "sale")],
]


@pytest.fixture(scope="module")
def report(make_kb, tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("wrong"), PORT | {"cases.json": json.dumps({"case": CASES})})
    return compare_port(make_kb(ORIGINAL).snapshot(), Request(folder, cases=folder / "cases.json"))


@pytest.mark.parametrize(
    ("name", "status", "why"),
    [
        ("Shop::tax", "unexercised", "the port does not call it"),
        ("Shop::debug", "partly", "no case reads back"),
        ("Item::note", "partly", "no case reads back"),
        ("Tag::new", "partly", "no case reads back"),
        ("Shop::protect", "partly", "chmod"),
        ("Shop::sum", "partly", "nothing to loop over"),
        ("Shop::mark", "partly", "$Shop::MARK"),
        ("Shop::limit", "partly", "STRICT is set from the environment"),
        ("Item::tag", "partly", "no case reads back"),
        ("Shop::greet", "partly", "no case uses its result"),
        ("Shop::made", "missing", ""),
        *((f"Shop::{name}", "differs", "") for name in ("quiet", "once", "fail")),
        *((f"Shop::{name}", "differs", "") for name in ("old", "prepare", "save", "peek", "refuse")),
        *((f"Shop::{name}", "matched", "") for name in ("total", "unit", "logged", "prose", "traced", "decline")),
        *((name, "matched", "") for name in ("Item::new", "Item::sold", "Sum::plus", "Sum::shown")),
    ],
)
def test_only_what_was_examined_is_matched(report, name, status, why):
    [function] = [each for each in report.functions if each.source == name]
    assert function.status == status and why in function.note


def test_a_method_that_a_class_fails_to_inherit_differs(compare):
    original = {path: text for path, text in ORIGINAL.items() if path in ("lib/Item.pm", "lib/Book.pm")}
    report = compare(original, PORT, [[call("Book->new", "atlas", save="it"), call("$it->name")]])
    assert (report.ok, statuses(report)["name"]) == (False, "differs")


def test_a_case_that_differs_in_no_function_still_fails_the_port(compare):
    original = {"lib/P.pm": "package P;\nuse constant STEP => 3;\nsub one { 0 + 1 }\n1;\n"}
    report = compare(original, {"p.py": "STEP = 4\ndef one(): return 1"}, [call("P::STEP"), call("P::one")])
    assert (report.ok, statuses(report)["one"], len(report.mismatches)) == (False, "matched", 1)


def test_the_status_that_a_program_chooses_is_compared(compare):
    report = compare({"stop.pl": "#!/usr/bin/perl\nexit 3;\n"}, {"stop.py": "exit(1)"}, [{"program": "stop.pl"}])
    assert "status 3, but Python exited with 1" in report.mismatches[0].difference
