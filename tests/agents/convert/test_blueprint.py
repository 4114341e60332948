"""What becomes of each file and name, and the user's and the model's changes to that."""

import re
import shutil
import sqlite3

import pytest

from codeken.agents.convert.blueprint.adoption import adopted_names
from codeken.agents.convert.blueprint.blueprint import Name, parse
from codeken.agents.convert.graph import convert_project
from codeken.agents.convert.job import Job
from codeken.agents.convert.plan.plan import make_plan
from codeken.agents.convert.targets.target import Block, snake_case
from codeken.kb import InputError
from tests.support.projects import write_files

from . import shop
from .scripted import Translator, run, task, unit

APPLICATION = {
    "app/Model.php": "<?php\nnamespace App;\nuse Pico\\Db;\nclass Model { function all() { Db::table('a'); } }\n",
    "app/Other.php": "<?php\nclass Other {}\n",
    "app/Third.php": "<?php\nclass Third {}\n",
    "app/Locale/de/words.php": "<?php\nreturn ['Yes' => 'Ja'];\n",
    "app/Template/show.php": "<p><?= $this->text->e($title) ?></p>\n",
    "app/Parser.php": "<?php\n// This file was automatically generated. Do not edit.\nclass Parser {}\n",
    "libs/pico/Db.php": "<?php\nnamespace Pico;\nclass Db { public static function table($name) { return 1; } }\n",
    "vendor/x/y/Z.php": "<?php\nclass Z {}\n",
    "template/page.html.tmpl": "[% title %]\n",
    "js/menu.js": "function open() { return 1; }\n",
    ".eslintrc.js": "module.exports = {};\n",
    "webpack.config.js": "module.exports = {};\n",
    "menu.min.js": "function a(){}\n",
    "db/schema.sql": "CREATE TABLE a (b INT);\n",
    "gradlew": "#!/bin/sh\nexec java\n",
    "Fast.xs": "MODULE = Fast\n",
    "t/01-basic.t": "use Test::More;\nok 1;\n",
    "xt/pod.t": "use Test::Pod;\nall_pod_files_ok();\n",
    "mail.cgi.in": "#!@PERL@\nprint 1;\n",
    "old.py": "#!/usr/bin/python\nprint 'hi'\n",
    "new.py": "print('hi')\n",
    "logo.png": b"\x89PNG\0\0\0\1",
}
PERL = {
    "lib/Q.pm": r"""package Q;
sub Q::Loud::say { my ( $self, $s ) = @_; uc $s }
@Q::Soft::ISA = qw( S::Base );
sub Q::Soft::say { shift; lc shift }
SCOPE: {
    package S::Base;
    sub new { bless {}, shift }
}
package S::Thing;
sub new { bless {}, shift }
for my $field (qw(name size)) {
    *{$field} = sub { $_[0]{$field} };
}
BEGIN { *{"has_$_"} = sub { 1 } for qw(x y); }
*{ __PACKAGE__ . "::colour" } = sub { 1 };
sub larger ($$) { $_[0] > $_[1] }
package S::Tied;
sub TIEHASH { bless {}, shift }
sub FETCH { $_[0]{ $_[1] } }
1;
""",
    "lib/Object.pm": "package Object;\nsub table { my $self = shift; App->prefix . $self->TABLE }\n1;\n",
    "lib/Keyword.pm": "package Keyword;\nuse parent 'Object';\nuse constant TABLE => 'k';\nuse constant MAX => 9;\n",
    "lib/App.pm": "package App;\nsub prefix { 'x' }\n1;\n",
}


@pytest.fixture(scope="module")
def application(make_kb):
    return make_kb(APPLICATION)


@pytest.fixture(scope="module")
def perl(make_kb):
    return make_kb(PERL)


def write_blueprint(kb, out):
    convert_project(kb, None, Job("python", str(out), blueprint_only=True))
    return out / "blueprint.toml"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1


def test_every_file_has_one_action(application):
    result = convert_project(application, None, Job("python", "", plan_only=True))
    actions = {each.source: each.action for each in (*result.others, *result.unindexed)}
    assert sorted(each.source for each in (*result.files, *result.others)) == sorted(application.snapshot().files)
    assert {each.source: each.target for each in result.files} == {
        "app/Model.php": "app/model.py",
        "app/Other.php": "app/other.py",
        "app/Third.php": "app/third.py",
        "mail.cgi.in": "mail.py",
        "old.py": "old.py",
        "t/01-basic.t": "tests/test_01_basic.py",
    }
    assert {action: " ".join(path for path in actions if actions[path] == action) for action in actions.values()} == {
        "manual": "Fast.xs",
        "data": "app/Locale/de/words.php",
        "omit": "app/Parser.php gradlew xt/pod.t",
        "template": "app/Template/show.php template/page.html.tmpl",
        "copy": ".eslintrc.js db/schema.sql js/menu.js menu.min.js new.py webpack.config.js logo.png",
        "replace": "libs/pico/Db.php vendor/x/y/Z.php",
    }
    assert all(each.reason for each in result.others)
    with pytest.raises(InputError, match="its action is copy"):
        convert_project(application, None, Job("python", "", ("schema.sql",), plan_only=True))


def test_a_replaced_library_with_no_counterpart_shows_its_signatures(application, out):
    _, [request] = run(application, lambda _: "?", out, files=("Model.php",), repairs=0)
    assert re.search(r"Pico\\Db:\n.*function table\(\$name\)", request.user)


def test_perl_as_it_is_written(perl):
    plan = make_plan(perl.snapshot(), Job("python", ""), 24_000)
    names = {path: " ".join(each.full_target for each in file.definitions) for path, file in plan.project.items()}
    assert names["lib/Q.pm"] == (
        "Loud Loud.say Soft Soft.say Base Base.__init__ Thing Thing.__init__ Thing.name Thing.size Thing.has_x"
        " Thing.has_y Thing.colour larger Tied Tied.__init__ Tied.__getitem__"
    )
    assert plan.project["lib/Q.pm"].bases == {"Soft": ("Base",)}
    assert [each.kind for each in plan.project["lib/Q.pm"].units if each.text == "SCOPE: {"] == ["filler"]
    assert names["lib/Keyword.pm"] == "Keyword Keyword.TABLE MAX"
    assert plan.project["lib/Object.pm"].uses == ("lib/App.pm",)
    assert snake_case("I18nPropertiesSyncTest") == "i18n_properties_sync_test"


def test_a_sub_is_a_method_or_a_function_by_how_it_is_called(make_kb):
    module = (
        "package A;\n*import = \\&Exporter::import;\nsub new { bless {}, shift }\nsub find { $_[0] }\n"
        "sub low { my ($me) = @_; $me->find2 }\nsub find2 { 1 }\nmy %by_name = (low => \\&low);\n"
    )
    plan = make_plan(make_kb({"A.pm": module, "a.pl": "use A;\nA::find(1);\n"}).snapshot(), Job("python", ""), 24_000)
    names = [each.full_target for each in plan.project["A.pm"].definitions]
    assert names == ["A", "A.__init__", "find", "A.low", "A.find2", "by_name"]


def test_a_module_is_no_class_because_a_class_inside_it_has_a_child(make_kb):
    files = {
        "lib/D.pm": "package D;\nsub diff { 1 }\n{\n  package D::Base;\n  sub hunk { '' }\n}\n1;\n",
        "lib/D/Table.pm": "package D::Table;\nour @ISA = qw(D::Base);\n1;\n",
    }
    plan = make_plan(make_kb(files).snapshot(), Job("python", ""), 24_000)
    assert [each.full_target for each in plan.project["lib/D.pm"].definitions] == ["diff", "Base", "Base.hunk"]


def test_an_alias_of_a_type_needs_no_counterpart(make_kb, out):
    kb = make_kb({"kinds.py": "import sys\nPos = int\nKey = tuple[str, ...]\n", "limit.py": "Limit = 5\n"})
    result, _ = run(kb, lambda _: '<unit id="u1" omitted="Java has no aliases"/>', out, "java", repairs=0)
    assert [each.status for each in result.files] == ["converted", "failed"]
    assert not result.external


def test_a_function_whose_first_parameter_is_self_stays_out_of_the_class(make_kb, out):
    kb = make_kb({"A.pm": "package A;\nsub new { bless {}, shift }\nsub _say { lc $_[1] }\n1;\n"})
    code = {
        "A": "class A:",
        "A.__init__": "def __init__(self): pass",
        "_say": "def _say(self, s):\n    return s.lower()",
    }
    assert run(kb, Translator(code), out, repairs=0)[0].ok
    assert "\ndef _say(self, s):" in (out / "a.py").read_text()


def test_later_runs_obey_it_and_keep_the_users_lines(make_kb, out):
    kb = make_kb({"lib/Shop/Text.pm": shop.FILES["lib/Shop/Text.pm"]})
    blueprint = write_blueprint(kb, out)
    edit(blueprint, '"function money"', '"function as_money"  # as in our other code')
    edit(blueprint, "shop/text.py", "store/words.py")
    assert run(kb, shop.model(as_money=shop.PYTHON["money"].replace("def money", "def as_money")), out)[0].ok
    assert "def as_money" in (out / "store/words.py").read_text()

    renamed = shop.FILES["lib/Shop/Text.pm"].replace("announce", "shout")
    write_files(kb.snapshot().root, {"lib/Shop/Text.pm": renamed, "NOTES.md": "New.\n"})
    kb.refresh()
    text = write_blueprint(kb, out).read_text()
    assert "# as in our other code" in text
    assert list(parse(text).names["lib/Shop/Text.pm"])[-2:] == ["Shop::Text::money", "Shop::Text::shout"]
    assert parse(text).files["NOTES.md"].action == "copy"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"function larger"', '"function class"', "not a legal name"),
        ('"method size"', '"method name"', "already the name of S::Thing::name"),
        ('"function prefix"', '"method prefix"', "App is not a class"),
        ('"variable MAX"', '"function MAX"', "choose from attribute, variable"),
        ('"variable MAX"', '"MAX"', "a shape and a name"),
        ('"App::prefix"', '"App::prefx"', "no such definition"),
        ('"lib/App.pm" = {', '"lib/Ap.pm" = {', "not in the project"),
        ('"convert", target = "app.py"', '"port", target = "app.py"', "one of convert, copy"),
        ('"app.py"', '"../app.py"', "inside the output folder"),
        ('"app.py"', '"my-app.py"', "not a legal path"),
        ('"app.py"', '"Object.py"', "collides"),
        ('"app.py"', '"app.py', "blueprint.toml"),
        ('language = "python"', 'language = "java"', "conversion to java"),
        ('web = ""', 'wbe = ""', "no such key"),
    ],
)
def test_a_wrong_entry_is_named_by_its_line(perl, out, old, new, complaint):
    line = edit(write_blueprint(perl, out), old, new)
    with pytest.raises(InputError, match=complaint) as raised:
        make_plan(perl.snapshot(), Job("python", str(out)), 24_000)
    assert str(raised.value).startswith(f"blueprint.toml:{line}:")


def test_the_model_improves_it_and_code_checks_each_change(perl, out):
    def change(name):
        return f'```toml\n[names."lib/Q.pm"]\n"S::Thing::larger" = "function {name}"\n```'

    lookup = '<lookup tool="find_symbol">{"symbol": "larger"}</lookup>'
    result, requests = run(perl, [lookup, change("is"), change("is_larger")], out, blueprint_only=True)
    assert "sub larger ($$)" in task(requests[1])
    assert "is is not a legal name" in task(requests[2])
    assert unit(result, "S::Thing::larger").targets == ("is_larger",)
    assert not list(out.glob("*.py"))
    edit(out / "blueprint.toml", "is_larger", "mine")
    assert run(perl, [], out, blueprint_only=True)[1] == []


def test_a_folder_from_before_blueprints_keeps_its_paths_and_names(make_kb, out):
    kb = make_kb({"t/I18n-a.pm": "package Q;\nsub Q::A::say { $_[1] }\nsub Q::B::say { $_[2] }\n1;\n"})
    blueprint = write_blueprint(kb, out)
    blueprint.write_text(
        '[files]\n"t/I18n-a.pm" = { action = "convert", target = "t/i1_8n_a.py" }\n[names."t/I18n-a.pm"]\n'
        '"Q::A" = "module"\n"Q::B" = "module"\n"Q::A::say" = "function say"\n"Q::B::say" = "function say_2"\n'
    )
    run(kb, Translator({name: f"def {name}(*a):\n    return a" for name in ("say", "say_2")}), out)
    blueprint.unlink()
    shutil.rmtree(out / "conversion-report")
    with sqlite3.connect(out / ".codeken-convert/ledger.sqlite") as ledger:
        ledger.execute("DELETE FROM ledger WHERE shelf = 'blueprint'")
    result, requests = run(kb, [], out)
    assert (result.ok, requests, result.files[0].target) == (True, [], "t/i1_8n_a.py")
    assert '"function say_2"' in blueprint.read_text()


def test_such_a_folder_keeps_its_numbered_overloads():
    drafted = {"A": Name("class", "A"), "A.add": Name("method", "add"), "A.add#2": Name("method", "add_with_int")}
    blocks = [Block("function", "", name, "A") for name in ("add", "add_2")]
    assert [each.name for each in adopted_names(drafted, blocks, "").values()] == ["A", "add", "add_2"]


def test_a_plan_follows_the_size_of_its_job(make_kb):
    count = 150
    kb = make_kb({f"M{n}.pm": f"package M{n};\nuse M{(n + 1) % count};\nsub f {{ 1 }}\n" for n in range(count)})
    whole = make_plan(kb.snapshot(), Job("python", ""), 24_000)
    assert len({id(file.cycle) for file in whole.files}) == 1
    assert convert_project(kb, None, Job("python", "", plan_only=True)).files[0].cycle == ("M1.pm",)
    assert list(make_plan(kb.snapshot(), Job("python", "", ("M7.pm",)), 24_000).project.planned) == ["M7.pm"]
