"""The output as a project."""

import ast
import json
import os
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest

from codeken.agents.convert.assembly import Assembled, formatted
from codeken.agents.convert.sources.pod import sections
from codeken.agents.convert.targets import TARGETS
from codeken.agents.convert.targets.target import Block, Project

from .scripted import Translator, run, task

FILES = {
    "lib/Greet.pm": r'''package Greet;
use YAML;
our $VERSION = '2.1';
sub hello { "hello $_[0]" }
1;
__END__

=head1 NAME

Greet - says C<hello>

=head1 FUNCTIONS

=over

=item $text = hello($name)

Greets B<someone>, such as C:\users or """Ann""".

=back

=cut
''',
    "lib/Greet/Words.pm": "package Greet::Words;\nsub broken { 1 + 1 }\n1;\n",
    "lib/Greet/words.txt": "hello\n",
    "bin/say-hello.pl": "use Greet;\nprint Greet::hello('you');\n",
    "t/01-basic.t": "use Test::More;\nuse Greet;\nis Greet::hello('a'), 'hello a';\n",
    "Fast.xs": "MODULE = Fast\n",
    "logo.png": b"\x89PNG\0\0\0\1",
}
CODE = {
    "VERSION": "VERSION='2.1'",
    "hello": "def hello(name): return 'hello '+name  # short\ndef _load(text):\n    import yaml\n    return yaml",
    "broken": "?",
    "use Greet;": "from greet import hello\ndef main():\n    print(hello('you'))",
    "use Test::More;": "from greet import hello\ndef test_hello():\n    assert hello('a') == 'hello a'",
}


@pytest.fixture(scope="module")
def delivered(make_kb, tmp_path_factory):
    out = tmp_path_factory.mktemp("project") / "out"
    first = {"use Test::More;": ["from greet import hello\nassert hello('a') == 'hello a'"]}
    return out, *run(make_kb(FILES), Translator(CODE, first), out, repairs=1)


def test_it_builds_into_a_wheel_with_its_data_and_entry_point(delivered, tmp_path):
    out, *_ = delivered
    project = tomllib.loads((out / "pyproject.toml").read_text())["project"]
    assert (project["version"], project["dependencies"]) == ("2.1", ["PyYAML"])
    assert project["scripts"] == {"say-hello": "bin.say_hello:main"}
    build = f"from setuptools import build_meta; build_meta.build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=out, check=True, capture_output=True)
    program = "import importlib.resources as r, bin.say_hello as s; s.main(); print(r.read_text('greet', 'words.txt'))"
    environment = {**os.environ, "PYTHONPATH": str(next(tmp_path.glob("*.whl")))}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert printed.split() == ["hello", "you", "hello"]
    assert (out / "logo.png").read_bytes() == FILES["logo.png"]


def test_its_tests_are_collected(delivered):
    out, _, requests = delivered
    assert any("no test that pytest would collect" in task(request) for request in requests)
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "1 passed" in subprocess.check_output([sys.executable, "-m", "pytest"], cwd=out, env=environment, text=True)


def test_pod_becomes_docstrings_and_the_code_is_formatted(delivered):
    text = (delivered[0] / "greet/__init__.py").read_text()
    module = ast.parse(text)
    hello = next(node for node in module.body if getattr(node, "name", "") == "hello")
    assert ast.get_docstring(module) == "Greet - says `hello`"
    assert ast.get_docstring(hello) == 'Greets someone, such as C:\\users or """Ann""".\n\n$text = hello($name)'
    assert 'return "hello " + name  # short' in text


def test_the_handover_lists_what_needs_a_person(delivered):
    page = (delivered[0] / "HANDOVER.md").read_text()
    assert "`greet/words.py`: Greet::Words::broken" in page
    assert "`Fast.xs`: native code" in page
    assert "4 of 4 files were not compiled" in page


def test_items_in_a_row_share_their_text_and_a_nested_list_stays_with_its_function():
    pod = "=head1 METHODS\n\n=over\n\n=item $o->a\n\n=item $o->b( $x )\n\nDoes C<< a->b >> E<lt>now>.\n\n=over\n\n"
    pod += "=item c\n\nAn option.\n\n=back\n\n=item new_thing\n\nOther.\n\n=back\n\n=cut"
    found = {each.about: each.text for each in sections(pod, ["a", "b", "c"])}
    assert found["a"] == found["b"] == "Does `a->b` <now>.\n\n    $o->a\n    $o->b( $x )\n\n- c\n\n  An option."
    assert found[""] == "Methods\n-------\n\n- new_thing\n\n  Other."


def test_a_formatted_line_is_traced_to_its_unit():
    assembled = formatted(
        Assembled("a = [1,\n 2]\nif a: b = 3\n", (1, 1, 2)), TARGETS["python"].formatter("a.py", None)
    )
    assert (assembled.text, assembled.units) == ("a = [1, 2]\nif a:\n    b = 3\n", (1, 2, 2))
    assert formatted(assembled, [sys.executable, "-c", "exit(1)"]) is assembled


@pytest.mark.parametrize("name", ["java", "typescript"])
def test_documentation_cannot_end_its_comment(name):
    block = TARGETS[name].documented(Block("header", "/** Own. */\nclass A {"), "a */ b \\users")
    TARGETS[name].parse(block.text + "}")
    assert (block.text.count("*/"), block.text.count("Own.")) == (1, 1)


def test_the_manifests_of_the_other_targets():
    java = Project("a", "1.2", ["src/main/java/x/y/A.java"], ["t"], ["src/main/java/x/y/A.java"], [], ["g:a<b:3"])
    pom = ElementTree.fromstring(TARGETS["java"].manifest(java)["pom.xml"])
    assert [each.text for each in pom.findall(".//{*}groupId")] == ["x.y", "g", "org.junit.jupiter"]
    assert pom.find(".//{*}exec.mainClass").text == "x.y.A"
    script = Project("a", "1.02", ["a.ts", "bin/go.ts"], [], ["bin/go.ts"], [], ["@x/y@^2", "z"])
    package = json.loads(TARGETS["typescript"].manifest(script)["package.json"])
    assert (package["version"], package["dependencies"]) == ("1.2.0", {"@x/y": "^2", "z": "*"})
    assert package["scripts"]["go"] == "node ./dist/bin/go.js"


def test_imports_are_merged_and_one_that_fails_is_put_down_to_its_own_unit(make_kb, out):
    kb = make_kb({"A.pm": "package A;\nsub f { 1 }\nsub g { 2 }\nsub h { 3 }\n1;\n"})
    code = {
        "f": "import os\nfrom math import ceil\ndef f():\n    return ceil(1)",
        "g": "from math import floor\ndef g():\n    return floor(2)",
        "h": "from math import three\ndef h():\n    return three",
    }
    result, _ = run(kb, Translator(code), out, run_code=True, repairs=0)
    assert [each.name for each in result.files[0].units if each.status == "failed"] == ["A::h"]
    assert "annotations\n\nfrom math import ceil, floor\n\n" in (out / "a.py").read_text()


def test_a_licence_stays_on_top_and_the_constructor_comes_first(make_kb, out):
    kb = make_kb(
        {"A.pm": "# Copyright 2001\n\npackage A;\nuse overload bool => sub { 1 };\nsub new { bless {}, shift }\n"}
    )
    code = {
        "A": "# Copyright 2001\n\nclass A:\n    def __bool__(self):\n        return True",
        "A.__init__": "import os\ndef __init__(self):\n    self.at = os.sep",
    }
    assert run(kb, Translator(code), out)[0].ok
    text = (out / "a.py").read_text()
    assert text.startswith("# Copyright 2001\n\nfrom __future__")
    assert text.index("__init__") < text.index("__bool__")
