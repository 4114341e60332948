import pytest

from codeken.evals.scanned import ScannedProject


def project(files):
    return ScannedProject({path: text.encode() for path, text in files.items()})


def callers(files, name):
    return [(site.path, site.line, site.certain) for site in project(files).graph.callers(name)]


def test_callers_follow_renames_and_leave_out_calls_settled_elsewhere():
    files = {
        "bank.py": "def pay(): ...\n",
        "api.py": "from bank import pay as settle\n",
        "renamed.py": "from api import settle as go\ngo()\n",
        "own.py": "def pay(): ...\npay()\n",
        "library.py": "import stripe\nstripe.pay()\n",
        "hidden.py": "from bank import pay\ndef f(pay):\n    pay()\n",
        "unknown.py": "def f(thing):\n    thing.pay()\n",
        "other.pl": "pay();\n",
    }
    assert callers(files, "bank.py:pay") == [("renamed.py", 2, True), ("unknown.py", 2, False)]


def test_a_variable_assigned_twice_has_no_type():
    text = "class A:\n    def go(self): ...\ndef f(b):\n    x = A()\n    x = b\n    x.go()\n    y = A()\n    y.go()\n"
    assert callers({"a.py": text}, "A.go") == [("a.py", 8, True), ("a.py", 6, False)]


def test_cls_is_the_class_only_as_a_first_parameter():
    text = "class A:\n    def go(cls):\n        cls.go()\n    def f(self):\n        cls = g()\n        cls.go()\n"
    assert callers({"a.py": text}, "go") == [("a.py", 3, True), ("a.py", 6, False)]


def test_an_outside_parent_may_hide_a_later_one():
    text = "import x\nclass A:\n    def go(self): ...\nclass B(x.Y, A):\n    def f(self): self.go()\n"
    assert callers({"a.py": text}, "go") == [("a.py", 5, False)]


def test_a_diamond_is_searched_children_first():
    text = (
        "class A:\n def go(self): ...\nclass B(A): ...\nclass C(A):\n def go(self): ...\nclass D(B, C): ...\nD().go()"
    )
    assert callers({"a.py": text}, "C.go") == [("a.py", 7, True)]


def test_cycles_of_imports_and_parents_end():
    files = {"a.py": "from b import *\nclass A(B): ...\nA().go()\nf()\n", "b.py": "from a import *\nclass B(A): ...\n"}
    graph = project(files).graph
    assert [site.callee.name for site in graph.calls_in("a.py")] == ["A"]
    assert [(link.child.name, link.base.path) for link in graph.inheritance("a.py")] == [("A", "b.py")]


def test_callers_of_a_perl_class_include_its_constructor_calls():
    files = {"lib/A/B.pm": "package A::B;\nsub new { bless {} }\n", "run.pl": "use A::B;\nA::B->new;\nC->new;\n"}
    assert callers(files, "A::B") == callers(files, "A::B->new") == [("run.pl", 2, True)]


def test_a_c_function_with_two_bodies_is_uncertain():
    body = "int now(void) { return 1; }\n"
    files = {"os.h": "int now(void);\n", "a.c": body, "b.c": body, "main.c": '#include "os.h"\nint main() { now(); }\n'}
    assert callers(files, "a.c:now") == [("main.c", 2, False)]


@pytest.mark.parametrize(
    "name", ["run", "App.run", "App::run", "pkg.app.App.run", "app.py:run", "pkg/app.py:App.run()"]
)
def test_find_takes_any_spelling(name):
    graph = project({"pkg/app.py": "class App:\n    def run(self): ...\n    def rerun(self): ...\n"}).graph
    assert [symbol.qualified_name for symbol in graph.find(name)] == ["App.run"]


@pytest.mark.parametrize("name", ["", "::", "Other.run", "other.py:run"])
def test_find_does_not_guess(name):
    assert project({"app.py": "class App:\n    def run(self): ...\n"}).graph.find(name) == []


@pytest.mark.parametrize(
    ("files", "edges"),
    [
        ({"p/__init__.py": "", "p/json.py": "", "p/a.py": "import json"}, set()),
        ({"docker/Dockerfile": "", "a.py": "import docker"}, set()),
        ({"tests/helper.py": "", "tests/unit/a.py": "import helper"}, {("tests/unit/a.py", "tests/helper.py")}),
        ({"x/src/p/__init__.py": "", "y/a.py": "import p"}, {("y/a.py", "x/src/p/__init__.py")}),
        ({"__init__.py": "", "a.py": "from shop.b import f", "b.py": ""}, {("a.py", "b.py")}),
        ({"a.py": "from ... import b", "b.py": ""}, set()),
    ],
    ids=["standard library", "folder of no code", "test helper", "monorepo", "root is a package", "above the root"],
)
def test_python_roots(files, edges):
    assert project(files).import_edges() == edges
