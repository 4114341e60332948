"""What depends on a change, what is unused, and what an answer could not see: through a stored snapshot."""

import pytest

from codeken.evals.scanned import ScannedProject
from codeken.kb import InputError, KnowledgeBase
from codeken.kb.graph.impact import impact_of_symbols
from codeken.kb.records import Span

FILES = {
    "shop/__init__.py": "",
    "shop/tax.py": "RATE = 2\n\ndef tax(n):\n    return n * RATE\n\ndef label():\n    return 'tax'\n",
    "shop/cart.py": (
        "from .tax import tax\n"
        "class Base:\n    def total(self): return self.price()\n    def price(self): return 0\n"
        "class Cart(Base):\n    def price(self): return tax(1)\n"
        "class Money:\n    def __eq__(self, other): return tax(2)\n"
    ),
    "run.py": "from shop.cart import Cart\ndef main():\n    Cart().total()\nif __name__ == '__main__':\n    main()\n",
    "tests/conftest.py": (
        "import pytest\nfrom shop.cart import Cart\n@pytest.fixture\ndef paid():\n  return Cart().price()\n"
    ),
    "tests/test_paid.py": "def test_paid(paid): ...\n",
    "tests/test_money.py": "from shop.cart import Money\ndef test_equal():\n    assert Money() == 1\n",
    "tests/test_label.py": "from shop.tax import label\ndef test_label():\n    label()\n",
    "old.py": (
        "import flask, threading\n__all__ = ['offered']\n"
        "def forgotten(): ...\n"
        "def recursive(): recursive()\n"
        "def offered(): ...\n"
        "def in_a_manual(): ...\n"
        "def in_kotlin(): ...\n"
        "def visit_leaf(): ...\n"
        "getattr(flask, 'visit_' + kind)\n"
        "@flask.route('/')\ndef handler(): ...\n"
        "class Worker(threading.Thread):\n    def on_start(self): ...\n"
        "class Abandoned:\n    def __init__(self): ...\n"
        "eval(code)\n"
    ),
    "old.php": "<?php\nfunction Shouted() {}\nfunction quiet() {}\nfunction mask0() {}\n$f = ['shouted', 'mask'.$n];\n",
    "README.md": "Run in_a_manual, which adds tax.\n",
    "App.kt": "in_kotlin()\n",
    "PAY.cbl": (
        "       PROGRAM-ID. PAY.\n       PROCEDURE DIVISION.\n       OPENING.\n           DISPLAY 'A'.\n"
        "       CLOSING.\n           GOBACK.\n"
    ),
    "RUN.cbl": "       PROGRAM-ID. RUN.\n       PROCEDURE DIVISION.\n       BEGIN.\n           CALL 'PAY'.\n",
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    with KnowledgeBase(tmp_path_factory.mktemp("kb")) as kb:
        kb.index(root, vectors=False)
        yield kb.snapshot()


def test_impact_reaches_entry_points_with_a_chain_of_lines(snapshot):
    impact = snapshot.impact("tax.py:tax")
    script = next(found for found in impact.affected if (found.path, found.symbol) == ("run.py", ""))
    assert [(step.path, step.line, step.kind, step.certain, step.uses) for step in impact.chain(script)] == [
        ("run.py", 5, "call", False, "main"),
        ("run.py", 3, "call", False, "Base.total"),
        ("shop/cart.py", 3, "dispatch", False, "Cart.price"),
        ("shop/cart.py", 6, "call", True, "tax"),
    ]
    assert [entry.name for entry in impact.entries] == ["run.py"]
    assert [found.depth for found in impact.affected] == sorted(found.depth for found in impact.affected)


def test_impact_finds_tests_through_fixtures_and_special_methods_and_no_others(snapshot):
    assert set(snapshot.impact("RATE").tests) == {"tests/conftest.py", "tests/test_paid.py", "tests/test_money.py"}
    assert snapshot.impact("label").tests == ("tests/test_label.py",)


def test_impact_of_lines_starts_at_the_innermost_definition(snapshot):
    impact = snapshot.impact_of_lines([Span("shop/tax.py", 7, 7), Span("App.kt", 1, 1), Span("gone.py", 1, 1)])
    assert [symbol.name for symbol in impact.changed] == ["label"]
    assert [found.symbol for found in impact.affected] == ["test_label"]
    assert impact.unanalysed == ("App.kt", "gone.py")


def test_impact_of_a_file_holds_its_importers(snapshot):
    imports = [found.path for found in snapshot.impact("tax.py").affected if (found.kind, found.depth) == ("import", 1)]
    assert imports == ["shop/cart.py", "tests/test_label.py"]


def test_a_cobol_paragraph_runs_with_its_program(snapshot):
    assert ("RUN.cbl", 4) in [(found.path, found.line) for found in snapshot.impact("CLOSING").affected]


def test_callees_hold_overrides_and_a_file_has_its_top_level(snapshot):
    assert [(site.callee.qualified_name, site.kind) for site in snapshot.callees("Cart.total")] == [
        ("Base.price", "call"),
        ("Cart.price", "dispatch"),
    ]
    assert [(site.callee.name, site.line) for site in snapshot.callees("run.py")] == [("main", 5)]


def test_an_unknown_name_is_an_error(snapshot):
    with pytest.raises(InputError, match="defines no nothing_here"):
        snapshot.impact("nothing_here")


def test_mentions_are_the_lines_that_are_no_use(snapshot):
    lines = [(found.path, found.line) for found in snapshot.mentions("tax.py:tax")]
    assert lines == [("README.md", 1), ("shop/cart.py", 1), ("shop/tax.py", 7), ("tests/test_label.py", 1)]


def test_unused_lists_only_what_nothing_can_reach(snapshot):
    unused = snapshot.unused()
    assert [symbol.name for symbol in unused.symbols] == ["quiet", "forgotten", "recursive", "Abandoned"]
    assert any(".kt" in limit for limit in unused.limits)


def test_coverage_counts_the_code_that_was_not_analysed(snapshot):
    coverage = snapshot.coverage()
    assert (coverage.files - coverage.analysed_files, coverage.unanalysed) == (1, {".kt": 1})
    assert [(found.path, found.line) for found in coverage.dynamic] == [("old.py", 16)]
    assert not snapshot.is_analysed("App.kt")


LOADED = {
    "forms/__init__.py": "from . import fields\n",
    "forms/fields.py": (
        "def checked(): ...\ndef registered(): ...\ndef built(): ...\n"
        "class Field:\n    def __init__(self): checked()\n    def clean(self): ...\n"
        "class Meta(type):\n    def __new__(cls, *parts): registered()\n"
        "class Form(metaclass=Meta):\n    name = Field()\n"
        "class Number:\n    def __init__(self): built()\n"
        "KINDS = {int: Number}\n"
        "def field_for(kind): return KINDS[kind]()\n"
    ),
    "forms/words.py": "def plural(): ...\ndef reset(): ...\n",
    "tests/test_words.py": "from forms.words import plural\ndef test_plural(): plural()\n",
    "tests/test_kinds.py": "from forms.fields import field_for\ndef test_kind(): field_for(int)\n",
    "tests/slow/conftest.py": "from forms.words import reset\n@pytest.fixture(autouse=True)\ndef fresh(): reset()\n",
    "tests/slow/test_nothing.py": "def test_nothing(): ...\n",
}
EVERY_TEST = {"test_words.py", "test_kinds.py", "conftest.py", "test_nothing.py"}


@pytest.mark.parametrize(
    ("changed", "tests"),
    [
        ("checked", EVERY_TEST),
        ("registered", EVERY_TEST),
        ("built", {"test_kinds.py"}),
        ("reset", {"conftest.py", "test_nothing.py"}),
        ("plural", {"test_words.py"}),
        ("clean", set()),
    ],
)
def test_impact_follows_what_runs_while_a_file_loads_and_classes_kept_in_tables(changed, tests):
    graph = ScannedProject({path: text.encode() for path, text in LOADED.items()}).graph
    assert {path.rpartition("/")[2] for path in impact_of_symbols(graph, graph.find(changed)).tests} == tests


PERL = {
    "lib/A.pm": "package A;\nsub import { set_up() }\nsub set_up { 1 }\nsub make { $self->{a} }\n",
    "lib/Writer.pm": "package Writer;\nsub code {\n  return 'A->make(1)';\n}\n",
    "lib/Kinds.pm": "package Kinds;\npackage Kinds::Map;\nsub FETCH { $self->{a} }\n",
    "t/use.t": "use A;\n",
    "t/writer.t": "use Writer;\nWriter::code();\n",
    "t/Runner.pm": "package Runner;\nsystem('perl -e Kinds');\n",
    "t/run.t": "use lib 't';\nuse Runner;\n",
    "t/kinds.t": "use Kinds;\n",
    "t/eval.t": 'use Writer;\neval "&$name";\n',
}


@pytest.mark.parametrize(
    ("changed", "tests"),
    [
        ("set_up", {"use.t"}),
        ("make", {"writer.t", "eval.t", "use.t"}),
        ("code", {"writer.t", "eval.t"}),
        ("FETCH", {"kinds.t", "Runner.pm", "run.t"}),
    ],
)
def test_impact_follows_imports_generated_code_and_classes_that_are_loaded_by_name(changed, tests):
    graph = ScannedProject({path: text.encode() for path, text in PERL.items()}).graph
    assert {path.rpartition("/")[2] for path in impact_of_symbols(graph, graph.find(changed)).tests} == tests
