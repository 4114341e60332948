"""Templates, tables of data and copied files, and the libraries that code is told about."""

import json

import pytest

from codeken.agents.convert.application.markup import dialect_of, losses
from codeken.agents.convert.graph import convert_project
from codeken.agents.convert.job import Job
from codeken.agents.convert.sources.tables import NotATableError, read_table
from tests.support.projects import write_files

from ..scripted import run, task
from . import toolshed

PAGE = "<h1>[% title | html %]</h1>[% FOREACH x IN rows %][% IF x.paid %]Paid in full[% END %][% END %]"
SECRET = "q8Zt4Lm2Xv9Rb7Kc1Wd5"
PROJECT = {
    "lib/App.pm": 'package App;\nsub words { do "locale/$_[0]/words.pl" }\n1;\n',
    "locale/fr/words.pl": f"# French\n%words = (yes => 'oui', password => '{SECRET}');\n",
    "templates/map.tt": f'<script>var api_key = "{SECRET}a";</script>[% title %]\n',
    "app.ini": f"password = {SECRET}b\n",
}


def model(request):
    return "def words(language):\n    return language" if "App.pm" in task(request) else toolshed.reply(request)


def test_secrets_reach_the_output_and_not_the_model(make_kb, out):
    result, requests = run(make_kb(PROJECT), model, out)
    assert result.ok
    assert json.loads((out / "locale/fr/words.json").read_text()) == {"words": {"yes": "oui", "password": SECRET}}
    assert (out / "templates/map.jinja").read_text() == f'<script>var api_key = "{SECRET}a";</script>{{{{ title }}}}\n'
    assert (out / "app.ini").read_text() == PROJECT["app.ini"]
    code, template = (request.user for request in requests)
    assert "locale/fr/words.pl is now the JSON file locale/fr/words.json" in code
    assert SECRET not in code + template
    assert "1 comment" in next(each.detail for each in result.resources if each.target.endswith(".json"))


def test_code_must_follow_a_template_to_its_new_name(make_kb, out):
    replies = iter(f"def page():\n    return 'map.{suffix}'" for suffix in ("tt", "jinja"))
    kb = make_kb({"App.pm": "package App;\nsub page { 'map.tt' }\n1;\n", "views/map.tt": "[% INCLUDE map.tt a = 1 %]"})
    result, requests = run(kb, lambda asked: next(replies) if "App.pm" in task(asked) else toolshed.reply(asked), out)
    assert result.ok and len(requests) == 3
    assert all("views/map.tt is now views/map.jinja" in request.user for request in requests)
    assert "map.tt is now called map.jinja" in task(requests[1])
    assert "include 'map.jinja'" in (out / "views/map.jinja").read_text()


def test_a_cgi_program_becomes_a_view_of_express(make_kb, out):
    code = 'import type { Response } from "express";\nexport function main(_: unknown, to: Response) { to.send("hi"); }'
    kb = make_kb({"www/hi.cgi": "#!/usr/bin/perl\nuse CGI;\nprint CGI::header(), 'hi';\n", "www/a.css": "p {}"})
    result, _ = run(kb, lambda _: f"```ts\n{code}\n```", out, to="typescript")
    assert result.ok and result.start_command.endswith("node dist/server.js")
    assert '["/hi.cgi", "./www/hi.js"]' in (out / "server.ts").read_text()
    assert json.loads((out / "package.json").read_text())["dependencies"].keys() == {"express", "@types/express"}


def test_a_word_that_a_secret_begins_with_stays_that_word(make_kb, out):
    kb = make_kb({**PROJECT, "app.ini": "db_password = password4Xq9z\n", "templates/map.tt": "Your password: [% a %]"})
    assert kb.snapshot().secrets()[0].path == "app.ini"
    assert run(kb, model, out)[0].ok
    assert (out / "templates/map.jinja").read_text() == "Your password: {{ a }}"


def test_resources_that_cannot_be_redone_stay_and_fail_the_run(make_kb, out):
    kb = make_kb(PROJECT)
    run(kb, model, out)
    before = [(out / path).read_text() for path in ("locale/fr/words.json", "templates/map.jinja")]
    write_files(kb.snapshot().root, {"locale/fr/words.pl": "%words = (\nnow => time());", "templates/map.tt": PAGE})
    kb.refresh()
    result, _ = run(kb, lambda _: "<converted>{{ title }}</converted>", out, repairs=0, files=("map.tt",))
    table, template = result.resources
    assert (result.ok, table.status, template.status) == (False, "failed", "outdated")
    assert "line 2" in table.detail
    assert [(out / path).read_text() for path in ("locale/fr/words.json", "templates/map.jinja")] == before


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("", "", ""),
        ("Paid in full", "Paid", "lost text"),
        ("| html", "", "escaped values"),
        ("x.paid", "x", "paid"),
        ("{% if x.paid %}", "{{ x.paid }}", "conditions"),
        ("{% endfor %}", "[% END %]", "still has directives"),
    ],
)
def test_what_a_template_loses_is_found(right, wrong, complaint):
    found = "; ".join(losses(PAGE, toolshed.as_jinja(PAGE).replace(right, wrong), dialect_of(PAGE)))
    assert complaint in found
    assert bool(found) == bool(complaint)


@pytest.mark.parametrize(
    ("language", "text", "value"),
    [
        ("php", r"<?php return ['\'\n' => 'b' . 'c', 7 => array(1.5, NULL), /**/];", {"'\\n": "bc", "7": [1.5, None]}),
        ("php", r'<?php $l = []; $l["a"]["b"] = "\t\$x \' \u{e9}"; ?>', {"l": {"a": {"b": "\t$x \\' é"}}}),
        ("perl", "package L;\nour %L = (a => {b => [qw(c d), undef]});\n1;", {"L": {"a": {"b": ["c", "d", None]}}}),
        ("perl", "%s = (a => <<'END',\n$it's\nEND\nb => <<END\n\"x\"\nEND\n);", {"s": {"a": "$it's\n", "b": '"x"\n'}}),
        ("javascript", r'module.exports = {a: "\ud83d\ude00", "b": [true], c: {}};', {"a": "😀", "b": [True], "c": {}}),
        ("python", '"""Words."""\nWORDS = {u"a": None}\nN = -3\n', {"WORDS": {"a": None}, "N": -3}),
    ],
)  # fmt: skip
def test_a_table_is_read_as_its_language_reads_it(language, text, value):
    assert read_table(text, language).value == value


@pytest.mark.parametrize(
    "php", ["['a' => t('b')];", '["a $b"];', "[A => 1];", "[0755];", "[1 + 2];", "['a' => 1, 2];", "[1", "[" * 5_000]
)
def test_what_would_need_running_is_no_table(php):
    with pytest.raises(NotATableError):
        read_table(f"<?php return {php}", "php")


def test_an_installed_module_with_no_counterpart_is_offered_and_shown(make_kb, out):
    kb = make_kb({"A.pm": "package A;\nuse Text::Abbrev;\nuse Digest::MD5;\nsub f { abbrev(@_) }\n1;\n"})
    mapped, unmapped = convert_project(kb, None, Job("python", "", plan_only=True)).external
    assert (mapped.counterpart, mapped.installed) == ("hashlib", "")
    assert unmapped.installed.endswith("Abbrev.pm")
    _, [request] = run(kb, lambda _: "?", out, repairs=0)
    assert "- Text::Abbrev:\n    sub abbrev" in request.user


def test_the_page_around_a_thymeleaf_fragment_may_go():
    source = '<html xmlns:th="x"><form><p th:fragment="f"><b th:text="${name}">Sample</b> is due</p></form></html>'
    converted = "{% macro f() %}<p><b>{{ name }}</b> is due</p>{% endmacro %}"
    assert not list(losses(source, converted, dialect_of(source)))
    assert list(losses(source, converted.replace(" due", ""), dialect_of(source)))
