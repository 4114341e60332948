import subprocess
import sys

import pytest

from codeken.agents.convert import process
from codeken.agents.convert.behaviour.original import oracle

from . import shop
from .scripted import Translator, file, kind, run, task, unit
from .shop import call

TEXT = ("lib/Shop/Text.pm",)
PERL_PROGRAM = """
use Shop::Cart; use Shop::Item::Book;
my $book = Shop::Item::Book->new(name => 'atlas', cents => 1999);
my $cart = Shop::Cart->new; $cart->add($book, Shop::Item->new(name => 'pen', cents => 5));
print "$book\\n"; print $cart->total("zone$_"), "\\n" for 0 .. 109; print <Shop::Text::DATA>;
"""
PYTHON_PROGRAM = """
from shop.cart import Cart; from shop.item import Item; from shop.item.book import Book; from shop.text import DATA
book = Book(name="atlas", cents=1999)
cart = Cart(); cart.add(book, Item(name="pen", cents=5))
print(book, *(cart.total(f"zone{n}") for n in range(110)), DATA, sep="\\n", end="")
"""


def test_perl_and_python_agree_once_a_planted_fault_is_repaired(convert_shop, shop_kb, out):
    planted = "def price(self):\n    return round(super().price() * 0.9)"
    result, requests = convert_shop(shop.model({"Book.price": [planted]}), run_code=True)

    assert result.ok, [each.problems for each in result.files]
    assert all(each.parses and each.compiles and not each.behaviour.mismatches for each in result.files)
    book = file(result, "Book.pm").behaviour
    assert (str(book.before_repair), str(book.open_to_repair), str(book.held_back)) == ("2 of 3", "2 of 2", "1 of 1")
    [repair] = [task(request) for request in requests if kind(request) == "mismatch"]
    assert '"cents", 15' in repair
    assert "tea 0.13" in repair
    assert sum(kind(request) == "part" for request in requests) >= 3
    assert "matched on 3 of 3 cases that ran it" in unit(result, "Shop::Item::Book::price").evidence

    perl = subprocess.check_output(["perl", "-Ilib", "-e", PERL_PROGRAM], cwd=shop_kb.snapshot().root, text=True)
    python = subprocess.check_output([sys.executable, "-c", PYTHON_PROGRAM], cwd=out, text=True)
    assert perl == python
    assert perl.startswith("atlas 17.99\n1704\n")


def test_a_held_back_mismatch_is_reported_and_never_shown_to_the_model(convert_shop):
    wrong = 'def money(cents):\n    return f"0.{cents:02d}"'
    result, requests = convert_shop(shop.model(money=wrong), files=TEXT, run_code=True)
    [text] = result.files
    assert (result.ok, text.status, text.compiles) == (False, "failed", True)
    assert (str(text.behaviour.open_to_repair), str(text.behaviour.held_back)) == ("3 of 3", "0 of 1")
    assert not any("1234" in request.text for request in requests)
    later, _ = convert_shop([], files=TEXT)
    assert later.files[0].problems == ("when it was last run: it differs from the original on 1 of 4 cases",)


def test_a_repair_that_makes_things_worse_is_not_kept(convert_shop, out):
    numeric = 'def announce(*words):\n    print(", ".join(map(str, reversed(words))))'
    worse = {"announce": "def announce(*words):\n    raise KeyError(words)"}
    result, requests = convert_shop(shop.model({"announce": [numeric]}, **worse), files=TEXT, run_code=True)
    assert [kind(request) for request in requests].count("mismatch") == 2
    assert "reversed" in (out / "shop/text.py").read_text()
    assert 'Perl printed "10, 9, b\\n"' in result.files[0].behaviour.mismatches[0]


def test_a_model_that_finds_no_fault_is_not_asked_again(convert_shop):
    model = shop.model(announce="def announce(*words):\n    print(words)")
    _, requests = convert_shop(
        lambda request: "I find no fault." if kind(request) == "mismatch" else model(request), files=TEXT, run_code=True
    )
    assert [kind(request) for request in requests].count("mismatch") == 1


def test_code_that_fails_to_import_is_stubbed_so_that_the_rest_loads(convert_shop):
    model = shop.model(THRESHOLD="THRESHOLD = int('a thousand')")
    model.cases = {}
    result, _ = convert_shop(model, files=("Discount.pm", "Cart.pm", "Tax.pm"), run_code=True)
    assert "invalid literal" in unit(result, "Shop::Discount::$THRESHOLD").reason
    assert all(each.compiles for each in result.files)
    assert "no usable case" in file(result, "Tax.pm").problems[0]


def test_the_test_command_gets_a_copy_and_no_key(convert_shop, out, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    script = "import os, shop.text; open('litter', 'w'); print(shop.text.money(7), sorted(os.environ)); exit(3)"
    result, _ = convert_shop(shop.model(), files=TEXT, run_code=True, test_command=f'{sys.executable} -c "{script}"')
    assert (result.ok, result.test_command.summary) == (False, "exit status 3")
    assert result.test_command.output.startswith("0.07")
    assert "ANTHROPIC" not in result.test_command.output
    assert not (out / "litter").exists()


def test_a_program_is_compared_by_its_output_and_whether_it_fails(make_kb, out):
    opening = 'my $mark = shift or die "usage\\n";'
    kb = make_kb({"shout.pl": opening + '\nwhile (<STDIN>) { chomp; print uc, "$mark\\n" }\n'})
    right = "import sys\nmark = sys.argv[1]\nfor line in sys.stdin:\n    print(line.rstrip('\\n').upper() + mark)"
    cases = {"shout.pl": [[{"call": "run", "args": args, "stdin": "a \nb\n"}] for args in (["!"], [], [7])]}
    model = Translator({opening: right}, {opening: [right.replace("rstrip('\\n')", "strip()")]}, cases=cases)
    result, _ = run(kb, model, out, run_code=True)
    behaviour = result.files[0].behaviour
    assert (result.ok, str(behaviour.before_repair), behaviour.error_cases) == (True, "1 of 3", 1)


def test_a_piece_of_a_secret_that_a_program_prints_reaches_no_model_and_no_report(make_kb, out, tmp_path):
    kb = make_kb({"tail.pl": "print `tail -c 12 app.ini`;\n", "app.ini": "password = q8Zt4Lm2Xv9Rb7Kc1Wd5\n"})
    cases = tmp_path / "cases.toml"
    cases.write_text('original.run = "tail -c 12 app.ini"\nport.run = "$PYTHON tail.py"\n[[program]]\n')
    result, requests = run(
        kb, lambda _: "```python\nprint('x')\n```", out, run_code=True, cases=str(cases), model_cases=False
    )
    assert "the original has 'REDACTED_" in task(requests[-1])
    assert "Rb7Kc1" not in repr(result) + "".join(request.text for request in requests)


def test_cases_that_cannot_judge_are_discarded_and_a_hang_is_a_mismatch(make_kb, out, monkeypatch):
    monkeypatch.setattr(oracle, "CASE_SECONDS", 1)
    kb = make_kb({"Odd.pm": "package Odd;\nsub pid { $$ }\nsub quit { exit 0 }\nsub one { 0 + 1 }\n1;\n"})
    code = {"pid": "def pid():\n    return 1", "quit_": "def quit_():\n    exit()", "one": "def one():\n    while 1: 0"}
    cases = {"Odd.pm": [[call(f"Odd::{name}")] for name in ("pid", "quit", "absent", "one")]}
    result, _ = run(kb, Translator(code, cases=cases), out, run_code=True, repairs=0)
    behaviour = result.files[0].behaviour
    assert (str(behaviour.open_to_repair), behaviour.uncovered) == ("0 of 1", ("Odd::pid", "Odd::quit"))
    assert "more than 1 s" in behaviour.mismatches[0]


@pytest.mark.parametrize(
    ("program", "seconds", "sign"),
    [
        ("while True: pass", 0.3, "stopped after 0.3 s"),
        ("while True: print('x' * 9999)", 20, "MB of output"),
        pytest.param(
            "bytearray(5 * 2**30)",
            20,
            "MemoryError",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it"),
        ),
    ],
)
def test_limits(tmp_path, program, seconds, sign):
    finished = process.run_limited([sys.executable, "-c", program], tmp_path, seconds)
    assert finished.status
    assert sign in finished.summary + finished.output[-200:]
