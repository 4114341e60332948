import re
from pathlib import Path

from codeken.agents.convert.behaviour.inputs.case_file import read_case_file
from codeken.agents.convert.outside import read_suite
from codeken.agents.convert.secrecy import Secrets
from tests.support.projects import write_files

PASSWORD = "Xk29-fjq7Lm0pW"
PROGRAMS = """
original.run = "sh greet.sh"
port.run = "sh greet.sh"
program = [{ name = "ada", args = ["Ada"] }]
"""


def test_programs_in_any_language_are_compared_from_outside(cli, make_kb, tmp_path):
    kb = make_kb({"greet.sh": 'echo "Hello $1"\n'})
    write_files(tmp_path, {"cases.toml": PROGRAMS, "right/greet.sh": "echo Hello $1\n", "wrong/greet.sh": "echo Hi\n"})
    options = ("--run-code", "--kb", kb.directory, "--cases", tmp_path / "cases.toml")
    right = cli("compare", tmp_path / "right", *options, "--json", "--export-tests", tmp_path / "right/tests")
    assert (right.status, right.json["ok"], right.json["outside"]["counts"]["matched"]) == (0, True, 1)
    assert (tmp_path / "right/tests/test_programs.py").is_file()
    wrong = cli("compare", tmp_path / "wrong", *options)
    assert wrong.status == 1 and r"the original has 'Hello Ada\n', but the port has 'Hi\n'" in wrong.stdout

    without_cases = cli("compare", tmp_path / "right", *options[:3])
    assert without_cases.status == 2 and "from outside" in without_cases.stderr


def test_the_code_runs_with_its_secrets_and_the_report_holds_no_part_of_one(cli, make_kb, tmp_path):
    perl = f"package Db;\nmy $password = '{PASSWORD}';\nsub dsn {{ uc($password) . substr $password, 3 }}\n"
    perl += "sub size { length $password }\n1;\n"
    kb = make_kb({"lib/Db.pm": perl, "greet.sh": f"echo {PASSWORD}\n"})
    cases = PROGRAMS + 'case = [{ call = "Db::dsn" }, { call = "Db::size" }]'
    port = {"port/db.py": "def dsn(): return ''\ndef size(): return 14", "port/greet.sh": "echo\n"}
    write_files(tmp_path, {"cases.toml": cases, **port})
    options = ("--run-code", "--kb", kb.directory, "--cases", tmp_path / "cases.toml", "--json")
    result = cli("compare", tmp_path / "port", *options, "--export-tests", tmp_path / "tests")
    assert (result.status, [each["status"] for each in result.json["functions"]]) == (1, ["differs", "matched"])
    assert "REDACTED_" in result.json["mismatches"][0]["difference"]
    assert "REDACTED_" in result.json["outside"]["cases"][0]["differences"]["stdout"]
    assert "fjq7" not in result.stdout.lower()
    assert result.json["problems"] == ["the exported tests hold a secret of the project"]


def test_the_manuals_cases_files_are_read(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/evidence.md").read_text(encoding="utf-8")
    _, calls, programs, sessions = re.findall(r"(?s)```toml\n(.*?)```", manual)
    visit = '{"log": {"entries": [{"request": {"method": "GET", "url": "http://shop.test/"}}]}}'
    write_files(tmp_path, {"1.toml": calls, "2.toml": programs, "3.toml": sessions, "visit.har": visit, "data/a": ""})
    written = read_case_file(tmp_path / "1.toml", ["Shop::Tax", "Shop::Cart"], ["bin/report.pl"])
    assert (len(written.cases), len(written.drops)) == (3, 1)
    assert [len(read_suite(tmp_path / name).suite.cases) for name in ("2.toml", "3.toml")] == [1, 2]


def test_a_password_that_is_a_word_is_masked_without_garbling_the_rest(make_kb):
    settings = "$db_password = 'toolshed';\n$smtp_password = 'password42';\n$ftp_password = 'x9z!q';\n"
    secrets = Secrets(make_kb({"Toolshed/Config.pm": settings}).masked().snapshot())
    concealed = secrets.conceal('Toolshed::password("password42", "x9z!q", "sword42")')
    assert re.sub(r"REDACTED_\w{8}", "*", concealed) == 'Toolshed::password("*", "*", "*")'
