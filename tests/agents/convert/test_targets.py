"""Each direction end to end, with the real toolchain."""

import runpy
import sys

import pytest

from codeken.agents.convert.targets import TARGETS
from codeken.agents.convert.targets.target import Scope

from .scripted import Translator, run, task, unit

JAVA = {
    "src/main/java/bank/Named.java": "package bank;\n\npublic interface Named {\n    String name();\n}\n",
    "src/main/java/bank/Account.java": """package bank;

import java.util.ArrayList;

/** Holds money. */
public class Account implements Named {
    public static final Account NOBODY = new Account("nobody");
    private final String name;
    private int balance;

    public Account(String name) { this.name = name; }

    public String name() { return name; }

    public int deposit(int amount) { return balance += amount; }

    public int deposit() { return deposit(1); }

    @Override
    public String toString() { return name + ": " + balance; }
}
""",
}
JAVA_IN_PYTHON = {
    "name": "class Named:\n    def name(self) -> str: ...",
    "Account.balance": """
        from bank.named import Named

        class Account(Named):
            \"\"\"Holds money.\"\"\"
            NOBODY: Account
            _name: str
            balance: int = 0

        Account.NOBODY = Account("nobody")
    """,
    "Account.__init__": "def __init__(self, name):\n    self._name = name",
    "Account.name": "def name(self):\n    return self._name",
    "Account.deposit": "def deposit(self, amount):\n    self.balance += amount\n    return self.balance",
    "Account.deposit_2": "def deposit_2(self):\n    return self.deposit(1)",
    "Account.__str__": "def __str__(self):\n    return f'{self._name}: {self.balance}'",
}

PYTHON = {
    "geo/units.py": '"""Lengths."""\n\nSCALE = 10\n\n\ndef to_mm(cm):\n    return cm * SCALE\n',
    "geo/box_shape.py": """from .units import to_mm


class Box:
    def __init__(self, side):
        self.side = side

    @property
    def side_mm(self):
        return to_mm(self.side)

    def describe(self):
        return f"box\\n  {self.side_mm} mm"


print(Box(3).describe())
""",
}
PYTHON_IN_TYPESCRIPT = {
    "SCALE": "/** Lengths. */\nconst SCALE = 10;",
    "toMm": "export const toMm = (cm: number): number => cm * SCALE;",
    "from .units import to_mm": "import { toMm, SCALE } from './units';",
    "Box": "export class Box {",
    "Box.constructor": "side: number;\nconstructor(side: number) {\n  this.side = side;\n}",
    "Box.sideMm": 'import { toMm } from "./units.js";\n'
    "class Box {\n  side: number;\n  get sideMm(): number { return toMm(this.side); }\n}",
    "Box.describe": "describe(): string {\n  return `box\n  ${this.sideMm} mm`;\n}",
    "print(Box(3).describe())": "console.log(new Box(3).describe());",
}

PERL = {
    "lib/Count/Tally.pm": """package Count::Tally;
# See C:\\users\\notes.
sub new { bless { seen => {} }, shift }
sub add { my ( $self, $word ) = @_; return ++$self->{seen}{ _key($word) } }
sub _key { lc shift }
sub broken { my $self = shift; return keys %{ $self->{seen} } }

package Count::Twice;
our @ISA = ('Count::Tally');
sub add { my ( $self, $word ) = @_; $self->SUPER::add($word) for 1; $self->SUPER::add($word) }
1;
""",
    "count.pl": 'use Count::Tally;\nmy $t = Count::Twice->new;\n$t->add("A");\nprint $t->add("a"), "\\n";\n',
}
PERL_IN_JAVA = {
    "Tally": "package count;\npublic class Tally {\n}",
    "Tally.Tally": "import java.util.*;\nprivate final Map<String, Integer> seen;\n"
    "public Tally() { seen = new HashMap<>(); }",
    "Tally.add": "public int add(String word) { return seen.merge(key(word), 1, Integer::sum); }",
    "Tally.key": "public class Tally {\n    static String key(String word) { return word.toLowerCase(); }\n}",
    "Tally.broken": "public int broken() { return seen.keys(); }",
    "Twice": "public class Twice extends Tally {}",
    "Twice.add": "@Override\npublic int add(String word) { super.add(word); return super.add(word); }",
    "use Count::Tally;": """
        import count.Tally;
        static Tally t = new Tally.Twice();
        public static void main(String[] args) { t.add("A"); System.out.println(t.add("a")); }
    """,
}


def test_java_to_python(make_kb, out):
    program = "from bank.account import Account as A; a = A('me'); a.deposit(4); a.deposit_2(); print(a, A.NOBODY)"
    command = f'{sys.executable} -c "{program}"'
    result, _ = run(make_kb(JAVA), Translator(JAVA_IN_PYTHON), out, run_code=True, test_command=command)
    assert [(each.target, each.compiles) for each in result.files] == [
        ("bank/named.py", True),
        ("bank/account.py", True),
    ]
    assert (result.ok, result.test_command.output) == (True, "me: 5 nobody: 0\n")


def test_python_to_typescript_with_a_type_error_repaired(make_kb, out):
    model = Translator(PYTHON_IN_TYPESCRIPT, {"toMm": ["function toMm(cm: number): number { return `${cm}`; }"]})
    result, requests = run(
        make_kb(PYTHON), model, out, "typescript", run_code=True, test_command="node geo/box-shape.js"
    )
    assert "TS2322" in task(requests[-1])
    assert (result.ok, result.test_command.output) == (True, "box\n  30 mm\n")
    assert not list(out.rglob("*.js"))


def test_perl_to_java_with_a_stub_for_what_never_compiles(make_kb, out):
    model = Translator(PERL_IN_JAVA)
    result, _ = run(make_kb(PERL), model, out, "java", run_code=True, repairs=0, test_command="java -cp . app.Count")
    assert [u.name for file in result.files for u in file.units if u.status == "failed"] == ["Count::Tally::broken"]
    assert "cannot find symbol" in unit(result, "Count::Tally::broken").reason
    assert all(each.compiles for each in result.files)
    assert (result.ok, result.test_command.output) == (False, "4\n")


def test_a_getter_and_its_setter_keep_one_name(make_kb, out):
    getter = "    @property\n    def size(self):\n        return self.n\n"
    kb = make_kb({"box.py": f"class Box:\n{getter}    @size.setter\n    def size(self, n):\n        self.n = n\n"})
    units = ["class Box { n = 0; }", "get size() { return this.n; }", "set size(n) { this.n = n; }"]
    reply = "".join(f'<unit id="u{number}">{code}</unit>' for number, code in enumerate(units, 1))
    assert run(kb, [reply], out, "typescript")[0].ok
    assert all(code in (out / "box.ts").read_text() for code in units[1:])
    run(kb, lambda _: "?", out / "stubs", "typescript", repairs=0)
    assert "unconvertedLine5(" in (out / "stubs/box.ts").read_text()


def test_python_keeps_its_strings_and_defines_before_it_runs(make_kb, out):
    subs = "sub make { Page->new }\nsub new { bless {}, shift }\nsub text { my $self = shift; 1 + 1 }\n"
    kb = make_kb({"Page.pm": f"package Page;\nour $HOME = make();\n{subs}"})
    code = {
        "HOME": "class Page:\n    # Not set in __init__.\n    size = 1\nHOME = make()",
        "make": "def make():\n    return Page()",
        "Page.__init__": "def __init__(self):\n    pass",
        "Page.text": 'def text(self):\n    return """a\n  b\nc"""',
    }
    assert run(kb, Translator(code), out)[0].ok
    assert "size = 1\n\n    def __init__" in (out / "page.py").read_text()
    assert runpy.run_path(out / "page.py")["HOME"].text() == "a\n  b\nc"


@pytest.mark.parametrize(
    ("target", "code", "hollow"),
    [
        ("python", '    def f(self):\n        """Docs."""\n        ...', True),
        ("python", "import re\n\n    def f(self): return 0", False),
        ("python", "from os import (\n    sep,\n)\ndef f(self):\n    return sep", False),
        ("typescript", "class A {\n  f() { return 1; }", False),
        ("typescript", "f(): void { /* later */ }", True),
        ("typescript", "f() { throw new Error('Not implemented'); }", True),
        ("typescript", "f() { throw new Error('empty stack'); }", False),
        ("java", "Object f() { return null; }", True),
        ("java", "enum A { X, Y; int f() { return 1; } }", False),
    ],
)
def test_a_bare_method_finds_its_class_and_a_placeholder_is_told(target, code, hollow):
    *_, method = TARGETS[target].read(code, Scope("A", {"f"}, {"A"}))
    assert (method.kind, method.owner, method.name, method.hollow) == ("function", "A", "f", hollow)


def test_an_es_module_has_no_variables_of_common_js():
    code = (
        "const exports = [1];\nfunction f(o: any) { return [exports, o.module, 'require']; }\nif (require.main) f(1);"
    )
    assert TARGETS["typescript"].undefined_names(code) == [(3, "require")]


def test_a_variable_that_has_the_name_of_a_method_stays_outside_the_class(make_kb, out):
    kb = make_kb({"Ini.pm": "package Ini;\n$Ini::errstr = '';\nsub errstr { my $self = shift; $Ini::errstr }\n1;\n"})
    code = "errstr = 'none'\nclass Ini:\n    def errstr(self):\n        return errstr"
    assert run(kb, lambda _: f"```python\n{code}\n```", out)[0].ok
    assert runpy.run_path(out / "ini.py")["Ini"]().errstr() == "none"


def test_a_python_program_still_starts_in_java(make_kb, out):
    kb = make_kb({"hi.py": 'def main():\n    print("hi")\n\n\nif __name__ == "__main__":\n    main()\n'})
    main = 'public static void main(%s) { System.out.println("hi"); }'
    result, requests = run(kb, Translator({"Hi.main": main % "String[] args"}, {"Hi.main": [main % ""]}), out, "java")
    assert result.ok
    assert "can be run as a program" in task(requests[-1])
    assert "<mainClass>" in (out / "pom.xml").read_text()
