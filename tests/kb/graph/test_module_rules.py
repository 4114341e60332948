"""The rules by which JavaScript, Java, C#, Go, Rust and PHP find a file or settle a call, one case each.

In each case the first file is the one that is asked about.
"""

import random
from pathlib import Path

import pytest

from codeken.evals.scanned import ScannedProject, read_folder

FIXTURES = Path(__file__).parents[1] / "scan/fixtures"

LINKS = {
    "a file comes before a folder": ({"a.js": "require('./b')", "b.js": "", "b/index.js": ""}, ["b.js"]),
    "a final slash means the folder": ({"a.js": "require('./b/')", "b.js": "", "b/index.js": ""}, ["b/index.js"]),
    "a dot is not always an extension": ({"a.ts": "import './b.service'", "b.service.ts": ""}, ["b.service.ts"]),
    "TypeScript prefers the source": ({"a.ts": "import './b.js'", "b.js": "", "b.ts": ""}, ["b.ts"]),
    "JavaScript takes what it names": ({"a.js": "import './b.js'", "b.js": "", "b.ts": ""}, ["b.js"]),
    "assets, with a bundler's query": ({"a.js": "import s from './a.css?raw'", "a.css": ""}, ["a.css"]),
    "nothing lies above the root": ({"a.js": "import '../b'", "b.js": ""}, []),
    "a package is not a local file": ({"a.js": "import 'react'", "react.js": ""}, []),
    "text is no import": ({"a.js": "// require('./b')\nx = \"import './b'\"", "b.js": ""}, []),
    "a folder's main": (
        {"t/a.js": "require('..')", "package.json": '{"main": "lib/x"}', "lib/x.js": "", "index.js": ""},
        ["lib/x.js"],
    ),
    "built files stand for their sources": (
        {"a.js": "require('p')", "p/package.json": '{"name": "p", "main": "dist/m.js"}', "p/src/m.ts": ""},
        ["p/src/m.ts"],
    ),
    "a lib folder that is source": (
        {
            "a.js": "require('p')",
            "p/package.json": '{"name": "p", "main": "lib/m.js"}',
            "p/lib/m.js": "",
            "p/src/m.js": "",
        },
        ["p/lib/m.js"],
    ),
    "baseUrl": (
        {"a.js": "import 'ui/b'", "jsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}', "src/ui/b.jsx": ""},
        ["src/ui/b.jsx"],
    ),
    "each package has its own paths": (
        {
            "web/a.ts": "import '~b'",
            "web/tsconfig.json": '{"files": []}',
            "web/tsconfig.app.json": '{"compilerOptions": {"paths": {"~*": ["none/*", "*"]}}}',
            "tsconfig.json": '{"compilerOptions": {"paths": {"~*": ["*"]}}}',
            "web/b.ts": "",
            "b.ts": "",
        },
        ["web/b.ts"],
    ),
    "subpath imports": (
        {"a.js": "import '#x/b'", "package.json": '{"imports": {"#x/*": "./*.js"}}', "b.js": ""},
        ["b.js"],
    ),
    "broken and circular settings": (
        {
            "a.ts": "import 'b'; import './c'",
            "tsconfig.json": '{"extends": "./tsconfig"}',
            "package.json": "{",
            "c.ts": "",
        },
        ["c.ts"],
    ),
    "TypeScript's other forms": (
        {"a.ts": '/// <reference path="b.d.ts" />\nimport c = require("./c");\ntype T = import("./d").T;'}
        | dict.fromkeys(["b.d.ts", "c.ts", "d.ts"], ""),
        ["b.d.ts", "c.ts", "d.ts"],
    ),
    "a Java import hides the package's own type": (
        {
            "p/A.java": "package p; import java.util.List; class A { List a; }",
            "p/List.java": "package p; class List {}",
        },
        [],
    ),
    "Java's default package": ({"A.java": "class A { int a = B.X; }", "B.java": "class B { }"}, ["B.java"]),
    "a Java test shares the package": (
        {"test/p/T.java": "package p; class T { A a; }", "main/p/A.java": "package p; class A {}"},
        ["main/p/A.java"],
    ),
    "another Java package is not in scope": (
        {"p/q/A.java": "package p.q; class A { B b; }", "p/B.java": "package p; public class B {}"},
        [],
    ),
    "a nested Java type": (
        {"A.java": "import p.B.C; class A {}", "p/B.java": "package p; public class B { public class C {} }"},
        ["p/B.java"],
    ),
    "an outer C# namespace is in scope": (
        {"A.cs": "namespace P.Q; class A { List<B> b; }", "B.cs": "namespace P; class B {}", "C.cs": "class B {}"},
        ["B.cs"],
    ),
    "a C# member is no type": ({"A.cs": "class A { int B; void M(X x) { x.B(); B = 1; } }", "B.cs": "class B {}"}, []),
    "a global using ends with its project": (
        {
            "a/A.cs": "class A { B b; }",
            "a/a.csproj": "",
            "b/b.csproj": "",
            "b/B.cs": "global using P; namespace P; class B {}",
        },
        [],
    ),
    "Go's replace": (
        {
            "a.go": 'package a\nimport "x.io/b"\n',
            "go.mod": "module a\nreplace x.io/b => ./lib\n",
            "lib/b.go": "package b\n",
        },
        ["lib/b.go"],
    ),
    "Go with no go.mod": (
        {"a.go": 'package a\nimport ("github.com/o/r/b"\n"github.com/pkg/errors"\n"net/http")\n'}
        | {f"{name}/x.go": f"package {name}\n" for name in ("b", "errors", "http")},
        ["b/x.go"],
    ),
    "a Go package that is not named after its folder": (
        {"a.go": 'package a\nimport "m/b"\nvar x = c.F()\n', "go.mod": "module m"}
        | {"b/f.go": "package c\nfunc F() {}\n", "b/g.go": "package c\nfunc G() {}\n"},
        ["b/f.go"],
    ),
    "Rust's inline modules": ({"lib.rs": "mod a { mod b; }", "a/b.rs": "", "b.rs": ""}, ["a/b.rs"]),
    "Rust's super": (
        {"a/b.rs": "use super::super::c::X;", "lib.rs": "mod a; mod c;", "a/mod.rs": "mod b;", "c.rs": "pub struct X;"},
        ["c.rs"],
    ),
    "each Rust binary is a crate": (
        {"src/bin/t.rs": "use crate::X; struct X; fn main() {}", "src/lib.rs": "pub struct X;"},
        [],
    ),
    "each Rust test is a crate": ({"tests/t.rs": "use crate::X; struct X;", "lib.rs": "pub struct X;"}, []),
    "a Rust crate of the same name as its item": ({"lib.rs": "use log::log; fn f() { log(); }", "log.rs": ""}, []),
    "a PHP path from a constant": ({"a.php": "<?php require ROOT . '/x/b.php';", "lib/x/b.php": ""}, ["lib/x/b.php"]),
    "a PHP function falls back to the global one": (
        {"a.php": "<?php namespace P; f();", "f.php": "<?php function f() {}"},
        ["f.php"],
    ),
}

CALLS = {
    "a parameter hides a function": ({"a.js": "function f() {}\nfunction g(f) { f(); }"}, []),
    "so does a callback's": ({"a.js": "function f() {}\nnew Promise((f) => f());"}, []),
    "but only inside the callback": ({"a.js": "function f() {}\nx.map((f) => f);\nfunction g() { f(); }"}, ["f"]),
    "a callback function has its own this": ({"a.js": "class A { m() { x.on(function () { this.m(); }); } }"}, []),
    "an object's method is not its class's": ({"a.js": "class A { m() { x({ n() { this.m(); } }); } }"}, []),
    "a nested method is not the file's": ({"a.js": "x({ f() {} });\nf();"}, []),
    "a test is not what it tests": ({"a.js": "class A {}\ndescribe('A', () => { new A(); });"}, ["A"]),
    "an exported object": (
        {
            "a.js": "const b = require('./b'); b.f(); b.g();",
            "b.js": "function h() {}\nmodule.exports = { f() {}, g: h };",
        },
        ["f", "h"],
    ),
    "an exported instance": (
        {"a.js": "import b from './b'; b.m();", "b.js": "class B { m() {} }\nexport default new B();"},
        ["B.m"],
    ),
    "circular re-exports": (
        {"a.js": "import { f } from './b'; f();", "b.js": "export * from './c';", "c.js": "export * from './b';"},
        [],
    ),
    "export * passes on only what is exported": (
        {
            "a.ts": "import { f } from './b'; f();",
            "b.ts": "export * from './c'; export * from './d';",
            "c.ts": "export function f() {}",
            "d.ts": "export const g = 1; class X { } const f = () => new X();",
        },
        ["c.ts"],
    ),
    "a Java field is not a method": ({"A.java": "class A { int n; int n() { return n(); } }"}, ["A.n"]),
    "an anonymous Java class has its own this": (
        {"A.java": "class A { void m() { new Thread() { public void run() { this.m(); } }; } }"},
        [],
    ),
    "build tags choose in Go": (
        {
            "a.go": "package a\nfunc g() { f() }\n",
            "f_linux.go": "package a\nfunc f() {}\n",
            "f_js.go": "package a\nfunc f() {}\n",
        },
        [],
    ),
    "a Rust method is not a function": ({"lib.rs": "impl T for String { fn f(&self) { f(); } }"}, []),
    "a Rust let hides an earlier one": (
        {"lib.rs": "struct A; impl A { fn m(&self) {} } fn f(a: A) { let a = other(a); a.m(); }"},
        [],
    ),
    "PHP's parent is not its trait": (
        {
            "a.php": "<?php trait T { function m() {} } class B { function m() {} }\n"
            "class A extends B { use T; function n() { parent::m(); } }"
        },
        ["B\\m"],
    ),
}


def scan(files):
    return ScannedProject({path: text.encode() for path, text in files.items()}), next(iter(files))


@pytest.mark.parametrize(("files", "expected"), LINKS.values(), ids=LINKS)
def test_links(files, expected):
    project, path = scan(files)
    assert project.files[path].notice == ""
    assert sorted({edge.target for edge in project.graph.links(path).edges}) == expected


@pytest.mark.parametrize(("files", "expected"), CALLS.values(), ids=CALLS)
def test_certain_calls(files, expected):
    project, path = scan(files)
    callees = [site.callee for site in project.graph.calls_in(path) if site.certain]
    assert project.files[path].notice == ""
    assert expected in ([callee.qualified_name for callee in callees], [callee.path for callee in callees])


def test_a_broken_manifest_is_reported(caplog):
    project, path = scan({"a.ts": "import 'b'", "tsconfig.json": '{"compilerOptions" {}}'})
    assert [found.module for found in project.graph.links(path).external] == ["b"]
    assert "tsconfig.json is not valid" in caplog.text


@pytest.mark.parametrize("language", ["javascript", "typescript", "java", "csharp", "go", "rust", "php"])
def test_half_written_code_is_scanned_and_linked(language):
    chance = random.Random(language)
    whole = read_folder(FIXTURES / language)
    for _ in range(12):
        cuts = {path: chance.randrange(len(data)) for path, data in whole.items()}
        project = ScannedProject(
            {p: d[: cuts[p]] + d[cuts[p] + chance.choice([1, 5, 999]) :] for p, d in whole.items()}
        )
        for path, file in project.files.items():
            assert "failed" not in file.notice
            lines = [found.line for found in (*project.graph.links(path).edges, *project.graph.calls_in(path))]
            assert all(1 <= line <= file.lines for line in lines)


def test_a_rust_impl_is_one_chunk_like_a_class():
    project, path = scan({"a.rs": "struct A;\n\n/// Doc.\nimpl A {\n    fn f() {}\n\n    fn g() {}\n}\n"})
    code = [(piece.start_line, piece.end_line) for piece in project.scans[path].pieces if piece.chunk_type == "code"]
    assert code == [(1, 1), (3, 8)]
