import time

import pytest

from codeken.evals.scanned import ScannedProject
from codeken.kb.graph.linker import Linker, provided_keys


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


def test_a_perl_package_that_is_named_with_no_use_is_a_dependency():
    files = {
        "App.pm": "package App;\nsub db { 1 }\n",
        "contrib/App.pm": "package App;\nsub db { 2 }\n",
        "App/Job.pm": "package App::Job;\nsub run {\n  App->db }\n",
    }
    edges = project(files).graph.links("App/Job.pm").edges
    assert [(edge.target, edge.kind, edge.line) for edge in edges] == [("App.pm", "use", 3)]


def test_a_perl_package_is_no_method_and_a_factory_may_return_a_subclass():
    files = {
        "U.pm": "package U;\nsub new { pick()->make }\nsub port { 1 }\n",
        "U/data.pm": "package U::data;\nuse parent 'U';\nsub data { 1 }\nsub port { 2 }\n",
        "a.pl": "my $u = U->new;\n$u->data;\n$u->port;\n",
    }
    assert callers(files, "U::data::data") == [("a.pl", 2, False)]
    assert callers(files, "U::data::port") == [("a.pl", 3, False)]


def test_an_assignment_does_not_hide_a_property():
    text = "class A:\n @property\n def on(self): ...\nclass B(A):\n def f(self):\n  self.on = 1\n  return self.on\n"
    assert ("a.py", 7, True) in callers({"a.py": text}, "A.on")


def test_a_method_that_passes_the_call_to_a_library_is_not_guessed():
    files = {
        "O.pm": "package O;\nuse base 'DBI::db';\nsub ping { shift->SUPER::ping }\nsub own { 1 }\n",
        "a.pl": "sub f { $_[0]->ping; $_[0]->own; $_[0]->prepare }\npackage P;\nsub prepare { 1 }\n",
    }
    graph = project(files).graph
    assert [site.callee.name for site in graph.calls_in("a.pl")] == ["own"]
    assert graph.unsettled_calls("a.pl", "f") == 3


def test_a_go_type_implements_the_interfaces_whose_methods_it_has():
    files = {
        "go.mod": "module m\n",
        "a/a.go": "package a\ntype Ringer interface { Ring(a, b int) }\ntype Both interface { Ringer; Stop() }\n",
        "b/types.go": "package b\ntype Gong struct{}\ntype Phone struct{}\n",
        "b/ring.go": "package b\nfunc (g *Gong) Ring(a int, b int) {}\nfunc (p Phone) Ring() {}\n",
    }
    graph = project(files).graph
    assert [(link.child.name, link.base.name) for link in graph.inheritance("b/types.go")] == [("Gong", "Ringer")]
    assert [found.qualified_name for found in graph.implementations(graph.find("Ringer.Ring")[0])] == ["b.Gong.Ring"]


def test_associations_come_from_the_types_of_fields():
    text = "class A {}\nclass B {}\nclass C {}\nclass D {\n A a;\n java.util.List<B> all;\n int n = C.SIZE;\n}\n"
    graph = project({"D.java": text}).graph
    assert [(field.name, held.name) for field, held in graph.associations(graph.find("D")[0])] == [
        ("a", "A"),
        ("all", "B"),
    ]


@pytest.mark.parametrize(
    ("body", "parameters"),
    [
        ("my $self = shift; my ($a, $b) = (@_);", "($self, $a, $b)"),
        ("my $self = shift(); my $n = shift // 5; my %rest = @_;", "($self, $n, %rest)"),
        ("my ($self, $a) = (shift, @_);", "($self, $a)"),
    ],
)
def test_a_perl_signature_holds_what_is_unpacked(body, parameters):
    assert project({"a.pl": f"sub f {{ {body} }}"}).graph.find("f")[0].signature == f"sub f {parameters}"


def test_callers_is_linear_in_namesakes():
    def seconds(count):
        classes = (f"class C{n}(Base):\n def run(self, o):\n  self.run(); o.run()\n" for n in range(count))
        graph = project({"a.py": "class Base:\n def run(self): self.run()\n" + "".join(classes)}).graph
        start = time.process_time()
        assert len(graph.callers("run")) == count + 1
        return time.process_time() - start

    assert seconds(2000) < 24 * seconds(250)


def test_a_body_edit_changes_no_key_and_a_new_method_changes_one_that_its_users_looked_up():
    def keys(text):
        scanned = project({"a.py": text, "b.py": "from a import A\nA().go()\n"})
        return provided_keys(scanned.files["a.py"], scanned.outline("a.py")), scanned

    before, scanned = keys("class A:\n def f(self): pass\n")
    assert keys("\nclass A:\n def f(self):\n  x = A()\n  x.f()\n")[0] == before
    changed = {key for key, _ in keys("class A:\n def go(self): pass\n")[0].items() ^ before.items()}
    linker = Linker(scanned.graph.project)
    first, remembered = linker.resolve("b.py"), linker.resolve("b.py")
    assert first == remembered
    assert changed & set(first.looked_up) == {"file:a.py"}
