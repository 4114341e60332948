import json
import sys
from dataclasses import asdict

import pytest

from codeken.agents.convert.outside import run_original
from codeken.kb import InputError

from .conftest import compare_programs

SCHEMA = {"schema.sql": "CREATE TABLE t (a, b); CREATE TABLE quiet (c); INSERT INTO t VALUES (0, 'old');"}
DATABASE = 'databases = { "var/app.db" = "schema.sql" }'


def sql(statements):
    return f'{sys.executable} -S -c "import sqlite3; sqlite3.connect(\'var/app.db\').executescript(\\"{statements}\\")"'


@pytest.mark.parametrize(
    ("original", "ported", "part"),
    [
        ("echo a", "printf a", "stdout"),
        (r"printf '\377'", r"printf '\376'", "stdout"),
        ("echo usage >&2; exit 2", "exit 2", "stderr"),
        ("echo a; exit 3", "echo a; exit 1", "status"),
        ("echo a", "echo a; mkdir d; : > d/extra", "file d/extra"),
        ("echo a; rm given", "echo a", "file given"),
        ("echo a; echo two > given", "echo a; echo TWO > given", "file given"),
        ("seq 99999; echo 1", "seq 99999; echo 2", "stdout"),
        ("echo a", "echo a; nonesuch", "run"),
    ],
)
def test_each_kind_of_difference_is_found(shell, original, ported, part):
    results = shell(original, ported, case='files = { given = "one\\n" }')
    assert not results.ok and list(results.differing[0].differences) == [part]
    assert json.dumps(asdict(results), ensure_ascii=False).encode()


def test_what_differs_only_by_accident_matches(shell):
    original = """cp given copy; mv copy given; pwd; echo "$1"; perl -we 'my $x; print $x; die "bad"'"""
    results = shell(
        original, 'pwd; echo "$1"; echo bad >&2; exit 255', case='args = ["$(a) \'b"]\nfiles = { given = "1" }'
    )
    assert results.ok, results.lines()


def test_arguments_reach_the_program_as_they_are_written(suite):
    cases = suite("""original.run = "printf %s,"\nprogram = [{ args = ["$(a) 'b", "*"] }]""")
    assert run_original(cases, {}).observations[0].parts["stdout"] == "$(a) 'b,*,"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("nonesuch", "exit status 127"),
        ("perl -e 'use Not::Installed'", "Not/Installed.pm"),
        ("perl -e 'print 1; App->rate'", "Can't locate object method"),
        ("echo a; kill -SEGV $$", "crashed"),
        ("exit 1", "nothing but a failure"),
        ("echo a > ../elsewhere", "nothing in any case"),
        ("od -N8 /dev/urandom", "differs from run to run"),
    ],
)
def test_a_case_is_discarded_when_both_sides_fail_alike(shell, script, reason):
    results = shell(script, script)
    assert not results.ok and not results.matched and reason in results.discarded[0].reason


def test_a_port_that_hangs_differs(shell):
    assert "stopped after 1 s" in shell("echo a", "sleep 60", "seconds = 1").differing[0].detail


def test_masks_hide_what_they_name_and_are_reported(shell):
    settings = "masks = ['dates', 'times', 'job (\\d+) of']\nignore = ['logs']"
    original = (
        "echo 2024-01-31T10:00:00 job $$ of 3; echo Tue, 5 Mar 2024 > out-2024-01-31.txt; mkdir logs; date > logs/a"
    )
    ported = "echo 2031-12-01T23:59:01 job 7 of 3; echo Mon, 1 Dec 2031 > out-2031-12-01.txt"
    results = shell(original, ported, settings)
    assert results.ok and results.lines()[-1].endswith(r"masks: dates, times, job (\d+) of; ignored files: logs")
    assert not shell(original, ported.replace("of 3", "of 4"), settings).ok


@pytest.mark.parametrize(
    ("ported", "settings", "ok"),
    [
        ("PRAGMA journal_mode=WAL; INSERT INTO t (b, a) VALUES ('y', 2), ('x', 1)", "", True),
        ("INSERT INTO t VALUES (1, 'x'), (2, 'y'), (2, 'y')", "", False),
        ("INSERT INTO t VALUES (1, 'x'), (2, 'y'); INSERT INTO quiet VALUES (1)", "", False),
        ("INSERT INTO t VALUES (1, 'x'), (2, 'z')", "masked_columns = ['t.b']", True),
        ("INSERT INTO t VALUES (1, 'x'), (2, NULL)", "masked_columns = ['t.b']", False),
    ],
)
def test_databases_are_compared_by_their_rows(shell, ported, settings, ok):
    results = shell(
        sql("INSERT INTO t VALUES (1, 'x'), (2, 'y')"), sql(ported), f"{DATABASE}\n{settings}", beside=SCHEMA
    )
    assert results.ok == ok and not results.discarded
    assert all(part.startswith("rows of") for part in results.cases[0].differences)


def test_every_case_starts_from_the_same_files_and_the_port_is_left_alone(suite, port):
    cases = suite('original.run = "echo 1 >> n; cat n"\nport.run = "echo 1 > n; cat n"\nprogram = [{}, {}]')
    results = compare_programs(cases, {}, folder := port({}))
    assert len(results.matched) == 2 and not list(folder.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[program]]\n[[program]]\narg = []", "program.2.arg: there is no such key"),
        ("masks = ['(']", "not a regular expression"),
        ("masks = ['.*']", "where there is nothing"),
        ("masks = ['(?s).+']", "whole lines"),
        ("fixture = 'absent'", "fixture folder absent"),
        ("[[program]]\nfiles = { '../up' = '' }", "inside the working folder"),
        ("program = [{ name = 'a' }, { name = 'a' }]", "two cases are called 'a'"),
        ('[[program]]\nargs = ["\\u0000"]', "NUL"),
        ("[[session]]\nrequests = ['GET http://localhost/']", "session.1.requests.1.path"),
        ("[[session]]\nhar = 'cases.toml'", "not an HTTP archive"),
        ("databases = { 'a.db' = 'attach.sql' }", "attach.sql: too many attached"),
        ("[original\n", "could not be read"),
        ("original.run = 'a'\n[[program]]", "give [port] a `run`"),
        ("[[session]]\nrequests = ['/']", "[port] needs either `cgi` or `serve`"),
    ],
)
def test_a_wrong_cases_file_is_refused_with_the_cause(suite, tmp_path, text, message):
    with pytest.raises(InputError, match=r"^cases\.toml") as refused:
        compare_programs(suite(text, {"attach.sql": f"ATTACH '{tmp_path}/other.db' AS other;"}), {}, tmp_path)
    assert message in str(refused.value)


def test_a_cases_file_reads_the_same_however_it_was_saved(suite):
    text = '[[program]]\nname = "café"\ninput = """\na\nb"""\n'
    clean = suite(text).suite
    for encoding in ("utf-8-sig", "utf-16"):
        assert suite(text.replace("\n", "\r\n").encode(encoding)).suite == clean
    assert suite('{"program": [{"name": "café", "input": "a\\nb"}]}', name="cases.json").suite == clean
    assert suite("case = []") is None
