"""Uses that are easy to miss, and namesakes that are easy to take for uses. Each is on the last line of its file."""

import pytest

from codeken.evals.scanned import ScannedProject
from codeken.kb.graph.unused import unused

PY = "class A:\n  def __init__(self): ...\n  def m(self): ...\n"
PERL = "package A;\nsub new { bless {} }\nsub m { 1 }\n"
PHP = "<?php namespace N; class A { function m() {} } function f() {}\n"
RUBY = "class A\n def initialize; end\n def m; end\n def m=(v); end\nend\n"

# The file's ending and text, the definition, and whether the use is certain; None if it is no use.
CASES = {
    "a setter in __init__": ("py", "class A:\n @m.setter\n def m(self, v): ...\n def f(self): self.m = 1", "m", True),
    "another self": ("py", PY + "  def f(self):\n    def g(self): self.m()", "m", False),
    "type(self)": ("py", PY + "  def f(self): type(self)()", "__init__", True),
    "self.__class__": ("py", PY + "  def f(self): self.__class__()", "__init__", True),
    "self() makes no object": ("py", PY + "  def f(self): self()", "__init__", None),
    "a global that is assigned": ("py", "n = 0\ndef f():\n  global n\n  n = n + 1", "n", True),
    "a quoted generic": ("py", PY + "def f(x: 'list[A]'): ...", "A", True),
    "a base with a union": ("py", PY + "class B(A[int | str]):\n  def f(self): self.m()", "m", True),
    "a stream may be the project's": ("py", "from typing import IO\n" + PY + "def f(x: IO): x.m()", "m", False),
    "a logger": ("py", "import logging\nlog = logging.getLogger()\n" + PY + "log.m()", "m", None),
    "an open file": ("py", PY + "with open(p) as f: f.m()", "m", None),
    "getattr over strings": ("py", PY + "def f(x): [getattr(x, n) for n in ('m', 'k')]", "m", False),
    "a key beside getattr": ("py", PY + "def f(x, n): getattr(x, n), x['m'], {'m': 1}", "m", None),
    "a callback by its parameter": ("py", "def f():\n def k(): ...\n g(k)\ndef g(k): k()", "k", False),
    "a parameter that is not handed it": ("py", "def f():\n def k(): ...\n h(k)\ndef g(k): k()", "k", None),
    "a special method": ("py", "class A:\n def __eq__(self, x): ...\nclass B(A): ...\nB()", "__eq__", False),
    "a proxy": (
        "py",
        "class S(ABC):\n def m(self): ...\nclass P:\n def __getattr__(s, n): ...\n def m(s): ...\ndef f(s: S): s.m()",
        "P.m",
        False,
    ),
    "a list of method names": ("pl", PERL + "sub f { $x->$_ for qw(k m) }", "m", False),
    "a signal handler": ("pl", PERL + "$SIG{INT} = 'm';", "m", True),
    "a builder": ("pl", PERL + "has x => (builder => 'm');", "m", True),
    "a lazy attribute": ("pl", PERL + "sub _build_x { 1 }\nhas x => (is => 'lazy');", "_build_x", True),
    "tie": ("pl", "package A;\nsub TIEHASH { bless {} }\npackage main;\ntie my %h, 'A';", "TIEHASH", True),
    "bless": ("pl", PERL + "package main;\nbless {}, 'A';", "A", True),
    "a package in a string": ("pl", "package A::B;\npackage main;\nmy $c = 'A::B';", "A::B", True),
    "a callable in a string": ("php", PHP + "usort($x, 'N\\A::m');", "m", True),
    "a class in a string": ("php", PHP + "usort($x, ['N\\A', 'm']);", "m", True),
    "method_exists": ("php", PHP + "method_exists($x, 'm');", "m", False),
    "a class of PHP's own": ("php", PHP + "$d = new \\DateTime(); $d->m();", "m", None),
    "a method is no function": ("php", PHP + "$x->f();", "f", None),
    "an old constructor": ("php", "<?php class A { function A() {} }\nnew A;", "A::A", True),
    "raise": ("rb", RUBY + "raise A, 'x'", "initialize", True),
    "delegate": ("rb", RUBY + "class B; delegate :m, to: :a; end", "A::m", False),
    "||=": ("rb", RUBY + "x.m ||= 1", "m=", False),
    "send with a string": ("rb", RUBY + "A.new.send('m')", "A::m", True),
    "ClassMethods": ("rb", "module M; module ClassMethods; def m; end; end; end\nclass A < X; end\nA.m", "m", False),
    "an enum in a case": ("java", "enum E { RED }\nclass A { void f(E e) { switch (e) { case RED: } } }", "RED", False),
    "an enum's constructor": ("java", "enum E {\nA(1); E(int a) {} }", "E.E", True),
    "a resource": ("java", "class R { void close() {}\nvoid f() { try (R r = g()) {} } }", "close", True),
    "an annotation's element": ("java", "@interface T { int n(); }\n@T(n = 1) class A {}", "n", True),
    "a Runnable": ("java", "class A { void run() {}\nvoid f(Runnable r) { r.run(); } }", "run", False),
    "a type from a wildcard": ("java", "import x.*; class A { void m() {}\nvoid f(List l) { l.m(); } }", "m", None),
    "using": ("cs", "class R { void Dispose() {}\nvoid F() { using var r = new R(); } }", "Dispose", True),
    "an attribute": ("cs", "class TAttribute { TAttribute() {} }\n[T] class A {}", "TAttribute.TAttribute", True),
    "a type from a namespace": ("cs", "class A { void M() {}\nvoid F(List<int> l) { l.M(); } }", "M", None),
    "an enumerator": ("c", "enum c { RED };\nint f() { return RED; }", "RED", True),
    "a condition": ("c", "#define MAX 3\n#if MAX > 2\n#endif", "MAX", True),
    "a field is no function": ("c", "int shut() { return 1; }\nvoid f() { g()->shut(); }", "shut", None),
    "a field behind a typedef": ("c", "typedef struct s { int v; } s_t;\nint f(s_t *p) { return p->v; }", "v", True),
    "braces": ("cpp", "struct A { A(int) {} };\nauto a = A{1};", "A::A", True),
    "an elided literal": ("go", "package a\ntype T struct{ n int }\nvar x = []T{{n: 1}}", "n", False),
    "a macro's body": ("rs", "fn f() {}\nmacro_rules! m { () => { f() } }", "f", True),
    "a constant in an assertion": ("rs", "const MAX: i32 = 1;\nfn f() { assert!(MAX > 0); }", "MAX", True),
    "a struct pattern": ("rs", "struct S { n: i32 }\nfn f(s: S) { let S { n } = s; }", "n", True),
    "Trait::method": (
        "rs",
        "trait T { fn m(); } struct S; impl T for S { fn m() {} }\nfn f() { T::m(x) }",
        "S::m",
        False,
    ),
    "arithmetic": ("sh", "MAX=1\n(( MAX > 1 ))", "MAX", True),
    "a function as an argument": ("sh", "f() { :; }\nretry() { :; }\nretry f", "f", True),
    "a word that is printed": ("sh", "f() { :; }\necho f", "f", None),
    "bash -c": ("sh", "f() { :; }\nxargs bash -c 'f x'", "f", True),
    "new this": ("js", "class A { constructor() {}\nstatic f() { return new this() } }", "constructor", True),
    "an heir of a prototype": (
        "js",
        "A.prototype.m = function () {};\nB.prototype.m = function () {};\nfunction A() { this.m() }",
        "B.m",
        False,
    ),
    "a promise": ("ts", "class A { m() {} }\nfunction g(): Promise<A> {}\nconst x = await g(); x.m()", "m", False),
    "a task's result": ("cs", "class A { void M() {}\nvoid F(Task<A> t) { t.Result.M(); } }", "M", False),
    "an iterator": ("cpp", "struct A { void m() {} };\nvoid f(std::set<A>::iterator i) { i->m(); }", "m", False),
    "a box": ("rs", "struct A; impl A { fn m(&self) {} }\nfn f() { let b = Box::new(A); b.m(); }", "m", False),
    "a library's interface": ("php", PHP + "function g(\\Psr\\LoggerInterface $x) { $x->m(); }", "m", False),
    "an array": ("ts", "class A { m() {} }\nfunction f(x: A[]) { x.m() }", "m", None),
}

# The first file, and those of its definitions that are dead.
DEAD = {
    "a class named in a setting": ({"a.py": "class A:\n def hook(self): ...", "b.ini": "a.A"}, []),
    "a method of a class in use": ({"a.py": "class A:\n def m(self): ...\n def old(self): ...\nA().m()"}, ["old"]),
    "a service": (
        {"a.php": "<?php class A { function a() {} function b() {} function c() {} function d() {} } f(new A);"},
        [],
    ),
    "a stream": ({"a.py": "class A:\n def m(self): ...\n def isatty(self): ...\nA().m()"}, []),
    "an inner class for a framework": ({"a.py": "class A(x.Form):\n class Meta: ..."}, []),
    "a patch": ({"a.rb": "module Lib\n Base.prepend(Module.new do\n def shown; super; end\n end)\nend"}, []),
    "an action": ({"a.pm": "package A;\nsub shown :Local { 1 }\nsub old { 1 }"}, ["old"]),
    "a tied method": ({"a.pm": "package A;\nsub GETC { 1 }"}, []),
    "for the linker": (
        {"a.c": "__attribute__((constructor)) void boot() {}\nvoid Java_A_f() {}\nvoid old() {}"},
        ["old"],
    ),
    "for cgo": ({"a.go": "package main\n//export f\nfunc f() {}\nfunc old() {}"}, ["old"]),
}


def scan(files):
    return ScannedProject({path: text.encode() + b"\n" for path, text in files.items()})


@pytest.mark.parametrize(("ending", "text", "name", "certain"), CASES.values(), ids=CASES)
def test_the_last_line(ending, text, name, certain):
    graph, line = scan({f"a.{ending}": text}).graph, text.removesuffix("\n#endif").count("\n") + 1
    assert graph.find(name)
    assert {site.certain for site in graph.callers(name) if site.line == line} == {certain} - {None}


@pytest.mark.parametrize(("files", "dead"), DEAD.values(), ids=DEAD)
def test_unused(files, dead):
    assert [symbol.name for symbol in unused(scan(files).graph, 0).symbols] == dead


def test_scripts_share_their_globals_and_modules_do_not():
    files = {"a.js": "function f() {}", "b.js": "on('click', f);", "c.js": "import x from 'x';\non('click', f);"}
    assert [site.path for site in scan(files).graph.callers("f")] == ["b.js"]


def test_what_an_anonymous_function_declares_stays_in_it_unless_it_is_handed_out():
    module = "var M = (function () {\nfunction f() {} function g() {} function h() {}\nf();\n"
    module += "window.k = function () {};\nreturn {g: g, h};\n})();\nf();"
    graph = scan({"a.js": module, "b.js": "f(); M.g(); M.h(); k();"}).graph
    assert [(site.path, site.line, site.certain) for site in graph.callers("f")] == [
        ("a.js", 3, True),
        ("a.js", 7, False),
    ]
    assert [name for name in "ghk" if "b.js" in {site.path for site in graph.callers(name)}] == ["g", "h", "k"]


def test_php_is_mentioned_in_any_letter_case():
    graph = scan({"a.php": "<?php function getId() {}\nGETID();"}).graph
    assert [mention.line for mention in graph.mentions(graph.find("getId"))] == [2]


def test_callees_hold_the_targets_of_a_built_name():
    visitor = "class V:\n def visit(self, n): getattr(self, f'visit_{n}')()\n def visit_a(self): ..."
    graph = scan({"a.py": visitor, "b.py": "from a import V\nclass W(V):\n def visit_b(self): ..."}).graph
    assert [site.callee.name for site in graph.callees("a.py", *graph.find("visit"))] == ["visit_a", "visit_b"]


def test_a_wrapped_function_keeps_its_calls():
    graph = scan({"a.py": "def f(): ...\nf = wrap(f)\nf()"}).graph
    assert [site.callee.kind for site in graph.calls_in("a.py")] == ["function"]


def test_a_php_property_that_is_named_after_a_class_picks_it_among_namesakes():
    text = "<?php class Cart { function m() {} } class Shop { function m() {} function f() { $this->cart->m(); } }"
    [site] = scan({"a.php": text}).graph.calls_in("a.php")
    assert (site.callee.parent, site.certain) == ("Cart", False)


def test_no_arrow_is_guessed_to_a_test_or_to_a_class_that_the_caller_is_not_in():
    files = {
        "a.rb": "module H; def f; link_to; x.stub; label; end; end",
        "b.rb": "class B; def link_to; end; end\nmodule I; def label; end; end",
        "test/c.rb": "class C; def stub; end; end",
    }
    assert [site.callee.name for site in scan(files).graph.calls_in("a.rb")] == ["label"]
