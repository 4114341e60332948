"""Everyday idioms of each language: the symbols that they define, and who calls what."""

import pytest

from codeken.evals.scanned import ScannedProject

PERL_CLASS = "package A;\nsub new { bless {} }\nsub go { 1 }\npackage B;\nour @ISA = ('A');\nsub go { 2 }\n"
JAVA_PARENT = "class P<T> { void f(int a) {} void g(String s) {} void h(T t) {} }\n"

# The callers of a name: True for each that is certain, False for each match by name alone.
CALLERS = {
    "a Perl hash element": ("a.pl", PERL_CLASS + "sub f { $self->{ua}->go }", "A::go", [False]),
    "a quoted Perl class": ("a.pl", PERL_CLASS + "'A'->go; A::->go;", "A::go", [True]),
    "ref($self)": ("a.pl", PERL_CLASS + "sub f { ref($self)->go }", "B::go", [True]),
    "a qualified Perl method": ("a.pl", PERL_CLASS + "sub f { $x->A::go }", "A::go", [True]),
    "next::method": ("a.pl", PERL_CLASS + "sub new { $self->next::method }", "A::new", [True]),
    "indirect new": ("a.pl", PERL_CLASS + "my $a = new A(1);\n$a->go;", "A::go", [True]),
    "a loop over classes": ("a.pl", PERL_CLASS + "sub f { for my $class (@x) { $class->go } }", "B::go", [False]),
    "a class that is looked up": ("a.pl", PERL_CLASS + "sub f { my $class = pick(); $class->go }", "B::go", [False]),
    "another class's $self": ("a.pl", PERL_CLASS + "sub f { my $self = A->new; $self->go }", "A::go", [True]),
    "a reblessed $self": ("a.pl", PERL_CLASS + "sub f { my $self = A->new; bless $self; $self->go }", "B::go", [True]),
    "a new $self": ("a.pl", PERL_CLASS + "sub f { my $self = {}; bless $self; $self->go }", "B::go", [True]),
    "Perl barewords": ("a.pl", "sub f { 1 }\nmy $x = f;\nif (f) {}\n::f();\n$h{f} = (f => 1);", "f", [True] * 3),
    "a comprehension's variable": ("a.py", "def f(): ...\ndef g():\n  [f for f in x]\n  f()", "f", [True]),
    "a called comprehension variable": ("a.py", "def f(): ...\ndef g():\n  [f() for f in x]", "f", []),
    "a stored parameter": (
        "a.py",
        "class C:\n def q(self): ...\nclass S:\n def __init__(self, c: C): self.c = c\n def f(self): self.c.q()",
        "q",
        [True],
    ),
    "a stored parameter is no global": (
        "a.py",
        "class C:\n def q(self): ...\nc = C()\nclass S:\n def __init__(self, c): self.c = c\n def f(self): self.c.q()",
        "q",
        [False],
    ),
    "a Go variable named after its maker": ("a.go", "package a\nfunc f() {}\nfunc g() { f := f() }\n", "f", [True]),
    "a Go closure": ("a.go", "package a\nfunc f() {}\nfunc g() { f := func() {}; f() }\n", "f", []),
    "Go's new": ("a.go", "package a\ntype T struct{}\nfunc (T) m() {}\nfunc g() { t := new(T); t.m() }\n", "m", [True]),
    "a Rust variable named after its maker": ("a.rs", "fn f() {}\nfn g() { let f = f(); }", "f", [True]),
    "a Ruby variable named after its maker": ("a.rb", "def f; end\ndef g\n f = f()\n f\nend", "f", [True]),
    "a bare super": ("a.rb", "class A; def f; end; end\nclass B < A; def f; super; end; end", "A::f", [True]),
    "self.class": ("a.rb", "class A; def self.f; end; def g; self.class.f; end; end", "f", [True]),
    "a const ends with its block": ("a.js", "function f() {}\nfunction g() { { const f = 1; } f(); }", "f", [True]),
    "a var does not": ("a.js", "function f() {}\nfunction g() { { var f = h; } f(); }", "f", []),
    "a prototype": (
        "a.js",
        "function A() { this.m(); }\nA.prototype.m = function () {};\nnew A().m();",
        "m",
        [True] * 2,
    ),
    "an optional parameter property": (
        "a.ts",
        "class A { m() {} }\nclass B { constructor(private a?: A) {} f() { this.a!.m(); } }",
        "m",
        [True],
    ),
    "an inherited overload": ("A.java", JAVA_PARENT + "class C extends P { void f() { f(1); } }", "P.f", [True]),
    "an overload that only types tell": (
        "A.java",
        JAVA_PARENT + 'class C extends P { void g(int i) { g("s"); } }',
        "C.g",
        [False],
    ),
    "a generic override": ("A.java", JAVA_PARENT + "class C extends P<X> { void h(X x) { h(x); } }", "C.h", [True]),
    "a class behind using namespace": (
        "a.cc",
        "namespace n { class A { int f(); }; }\nusing namespace n;\nint A::f() { return 1; }\nvoid g() { new A; }",
        "n::A",
        [True],
    ),
}

SYMBOLS = {
    "a named typedef": ("a.c", "typedef struct s { int v; } s_t;", ["type s_t", "class s", "property s::v"]),
    "a typed arrow function": ("a.tsx", "const A: FC = () => <b/>;\nconst n: N = 1;", ["function A", "constant n"]),
    "satisfies": ("a.ts", "const o = { m() {} } satisfies O;", ["constant o", "method o.m"]),
    "nested objects": ("a.js", "const o = { in: { m() {} } };", ["constant o", "method o.in.m"]),
    "an exported object's objects": ("a.js", "export default { methods: { m() {} } };", ["method methods.m"]),
    "constants behind a plus": ("a.pl", "use constant +{ A => 1, B => 2 };", ["constant A", "constant B"]),
    "a computed method": ("a.js", "class A { [Symbol.iterator]() {} }", ["class A", "method A.[Symbol.iterator]"]),
    "unpacking": ("a.py", "A, b = 1, 2\ndef f():\n  c, d = 1, 2", ["constant A", "variable b", "function f"]),
    "operators": ("a.cs", "class A { public static A operator +(A a) => a; }", ["class A", "method A.operator +"]),
    "Ruby's other methods": (
        "a.rb",
        "class A\n define_method(:f) {}\n alias_method :g, :f\n alias h f\nend",
        ["class A", "method A::f", "method A::g", "method A::h"],
    ),
    "our lists and Readonly": (
        "a.pl",
        "our ($A, $B) = (1, 2);\nReadonly::Scalar my $C => 3;",
        ["variable $A", "variable $B", "constant $C"],
    ),
    "a Perl pattern that the grammar misreads": (
        "a.pl",
        "sub f {\n  if ($x =~ m/[@#a]_/) {\n    1;\n  }\n}\nsub g {\n  1;\n}\n",
        ["function f", "function g"],
    ),
    "a commented heading": ("a.md", "# A\n<!--\n# B\n-->\n# C\n", ["section A", "section C"]),
    "a heading under a heading": ("a.rst", "Top\n===\nSub\n---\n", ["section Top", "section Top > Sub"]),
}

RESULTS = {"Result.cs": "class Result {}", "ResultOfT.cs": "class Result<T> : Result {}"}

# The edges of the first file.
EDGES = {
    "a generic type": ({"A.cs": "class A { Result<int> r; }", **RESULTS}, ["import ResultOfT.cs"]),
    "its plain namesake": ({"A.cs": "class A { Result r; }", **RESULTS}, ["import Result.cs"]),
    "a generic parent": (
        {"A.cs": "class A : Result<Map<int, int>> {}", **RESULTS},
        ["import ResultOfT.cs", "inherit ResultOfT.cs"],
    ),
    "a parent of the same name": (dict(reversed(RESULTS.items())), ["import Result.cs", "inherit Result.cs"]),
    "a C# type parameter": ({"A.cs": "class A<Result> { Result r; }", **RESULTS}, []),
    "a Java type parameter": ({"A.java": "class A<B> { B b; }", "B.java": "class B {}"}, []),
    "a header in angle brackets": ({"a.c": "#include <app.h>\n", "src/app.h": ""}, ["import src/app.h"]),
    "a standard header": ({"a.c": "#include <time.h>\n", "src/time.h": ""}, []),
    "use_ok": ({"t/a.t": "use_ok('A::B');", "lib/A/B.pm": "package A::B;"}, ["import lib/A/B.pm"]),
}


def scan(files):
    return ScannedProject({path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize(("path", "text", "name", "expected"), CALLERS.values(), ids=CALLERS)
def test_callers(path, text, name, expected):
    project = scan({path: text})
    assert project.files[path].notice == ""
    assert [site.certain for site in project.graph.callers(name)] == expected


@pytest.mark.parametrize(("path", "text", "expected"), SYMBOLS.values(), ids=SYMBOLS)
def test_symbols(path, text, expected):
    assert [f"{s.kind} {s.qualified_name}" for s in scan({path: text}).outline(path).symbols] == expected


@pytest.mark.parametrize(("files", "expected"), EDGES.values(), ids=EDGES)
def test_edges(files, expected):
    edges = scan(files).graph.links(next(iter(files))).edges
    assert [f"{edge.kind} {edge.target}" for edge in edges] == expected


@pytest.mark.parametrize("code", ["return true() if /a/;", "while () { 1 }", "m/[@#]_/;", "for my $x qw(a\nb) { 1 }"])
def test_perl_that_is_respelled_parses_whole(code):
    assert scan({"a.pl": code}).files["a.pl"].notice == ""


def test_a_modifier_does_not_stand_in_for_its_method():
    text = "package A;\nuse Moo;\nsub go { 1 }\naround go => sub {\n 2 };\nA->go;"
    assert [site.callee.start_line for site in scan({"a.pl": text}).graph.calls_in("a.pl")] == [3]


def test_a_member_on_the_first_line_does_not_take_the_doc_of_its_class():
    symbols = scan({"A.java": "/** A point. */\nrecord A(int x) {}"}).outline("A.java").symbols
    assert [(symbol.name, symbol.doc) for symbol in symbols] == [("A", "A point."), ("x", "")]
