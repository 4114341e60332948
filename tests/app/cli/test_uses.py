"""`grep`, `callers`, `callees`, `impact`, `unused` and `history`, as commands, routes and tools."""

import json
import os
import subprocess
import sys
import time

import pytest
from starlette.testclient import TestClient

from codeken.agents.chat.tools import tool_schemas
from codeken.agents.toolbox import tool_named
from codeken.app.http.server import create_app
from codeken.kb import KnowledgeBase
from codeken.tools.tokens import count_tokens
from tests.kb.files.folders import commit, git, write

TAX = "def rate():\n    return 19\n\n\ndef tax(amount):\n    total = amount * rate()\n    return total\n"
TAX += "\n\ndef dead():\n    pass\n"
FILES = {
    "tax.py": TAX,
    "cart.py": "from tax import tax\n\n\ndef checkout():\n    return tax(1)\n\n\nHOOKS = [checkout]\n",
    "run.py": "from cart import checkout\n\nif __name__ == '__main__':\n    checkout()\n",
    "tests/test_cart.py": "from cart import checkout\n\n\ndef test_checkout():\n    checkout()\n",
    "job.lua": "-- see notes.txt\nrate()\n",
    "notes.txt": "a.b Rate\n\n  rate_2 = [x]\naxb\tend",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(commit(tmp_path, FILES))
    KnowledgeBase(tmp_path / ".codeken").index(tmp_path, vectors=False)
    return tmp_path


def places(listed):
    return [(each["path"], each["line"]) for each in listed]


def subjects(result):
    return [each["subject"] for each in result.json["commits"]]


def test_grep_gives_the_lines_that_git_grep_does(project, cli):
    literals = [["a.b"], ["rate", "-w"], ["RATE", "-i"], ["[x]"], ["rate(", "-w"], ["end"], ["nowhere"]]
    expressions = ["^$", r"a.b", r"\s+$", r"^\s*rate", r"[^a-z]end$", r"rate(?!\s)", "x*", r"\):$", r"1\W+def"]
    expressions += [r"[]\s]$", r"[[:space:]]{2}r", r"(?<=\s)rate", r"(e)\1|\D$", r"\\s|\[\S\]", r"\x20rate", r"(?s):.+"]
    for pattern, *flags in [*literals, *([each, "-E"] for each in expressions), ["rate|tax", "-E", "-w"]]:
        for_git = ["-P" if flag == "-E" else flag for flag in flags] + ["-F"] * ("-E" not in flags)
        expected = subprocess.run(["git", "grep", "-n", *for_git, "-e", pattern], capture_output=True, text=True)
        assert cli("grep", pattern, *flags).stdout == expected.stdout, pattern


def test_grep_pages_with_exact_totals_and_says_what_it_did_not_read(project, cli):
    write(project, {".env": "rate=1"})
    found = cli("grep", "rate", "--word", "--offset", 1, "--limit", 2, "--json").json
    assert [(match["line"], match["symbol"]) for match in found["matches"]] == [(1, "rate"), (6, "tax")]
    assert (found["total"], found["files"]) == (3, 2) and "1 file was not indexed" in found["limits"][0]
    assert "--regex" in cli("grep", "ra.*te").stderr


@pytest.mark.parametrize("pattern", ["(a|aa)+$", "(", "(a{999}){999}", ""])
def test_a_pattern_that_is_wrong_or_runs_away_is_refused(project, cli, monkeypatch, pattern):
    monkeypatch.setattr("codeken.kb.files.regexes.PATIENCE_SECONDS", 0.1)
    write(project, {"long.txt": "a" * 200 + "!\n"})
    started = time.process_time()
    refused = cli("grep", pattern, "--regex")
    assert (refused.status, refused.stderr.count("\n")) == (2, 1) and time.process_time() - started < 5


def test_an_answer_says_what_was_not_analysed_and_where_else_the_name_is_spelled(project, cli):
    kb = KnowledgeBase(project / ".codeken")
    found = cli("callers", "rate", "--json").json
    assert found["callers"] == [{"path": "tax.py", "line": 6, "symbol": "tax", "certain": True, "kind": "call"}]
    assert places(found["mentions"]) == [("job.lua", 2)]
    for said in (cli("callers", "rate").stderr, tool_named("callers").call(kb, {"symbol": "rate"}).text):
        assert "job.lua:2" in said and "Not analysed: 1 of 5 code files" in said
    for said in (cli("deps", "notes.txt").stderr, tool_named("dependency_chunks").call(kb, {"path": "notes.txt"}).text):
        assert "notes.txt was not analysed" in said and "job.lua:1" in said and "0 files" not in said
    assert "No analysed file defines" in tool_named("find_symbol").call(kb, {"symbol": "job"}).text


def test_callees_impact_and_unused(project, cli):
    assert [(each["callee"], each["line"]) for each in cli("callees", "tax.py:tax", "--json").json["callees"]] == [
        ("rate", 6)
    ]
    assert [each["name"] for each in cli("unused", "--json").json["unused"]] == ["dead"]
    found = cli("impact", "rate", "--json").json
    assert [(each["symbol"], each["depth"]) for each in found["affected"][:2]] == [("tax", 1), ("checkout", 2)]
    assert [entry["name"] for entry in found["entries"]] == ["run.py"] and found["tests"] == ["tests/test_cart.py"]
    assert "test tests/test_cart.py: tests/test_cart.py:5 > cart.py:5 > tax.py:6\n" in cli("impact", "rate").stdout


@pytest.mark.parametrize(
    ("edited", "changed", "first"),
    [
        (TAX.replace("19", "20"), ["rate"], [("tax.py", 6)]),
        (TAX.replace("    return total\n", ""), ["tax"], [("cart.py", 1), ("cart.py", 5)]),
        (TAX.replace("\n", "\r\n") + "\r\n", [], []),
        (TAX.partition("\n\n\ndef dead")[0], [], []),
        (TAX.replace("def tax", "def levy"), ["levy"], [("cart.py", 1), ("cart.py", 5)]),
        (None, [], [("cart.py", 1), ("cart.py", 5), ("job.lua", 2)]),
    ],
    ids=["edited", "line deleted", "line ends", "unused deleted", "renamed", "file deleted"],
)
def test_the_impact_of_a_diff(project, cli, edited, changed, first):
    write(project, {"tax.py": edited}) if edited else (project / "tax.py").unlink()
    found = cli("impact", "--diff", "--json").json
    nearest = places(each for each in found["affected"] if each["depth"] == 1)
    assert [each["name"] for each in found["changed"]] == changed
    assert {*first} - {("cart.py", 1)} <= {*nearest} <= {*first}
    assert found["tests"] == (["tests/test_cart.py"] if first else [])
    assert all(found["affected"][each["via"]]["depth"] < each["depth"] for each in found["affected"] if each["via"])


def test_a_branch_is_compared_with_where_it_began(project, cli):
    git(project, "branch", "-M", "trunk")
    git(project, "branch", "fix")
    commit(project, {"cart.py": FILES["cart.py"].replace("(1)", "(2)")})
    git(project, "checkout", "-q", "fix")
    commit(project, {"tax.py": TAX.replace("19", "20")})
    assert cli("impact", "--diff", "--json").json["changed"] == []
    assert [each["name"] for each in cli("impact", "--diff", "trunk", "--json").json["changed"]] == ["rate"]
    assert cli("impact", "--diff", "trunk...HEAD").stdout == cli("impact", "--diff", "trunk").stdout != ""
    assert cli("impact", "--diff", "nowhere").status == cli("impact").status == 2


def test_history_follows_lines_through_renames_and_uncommitted_edits(project, cli):
    write(project, {"tax.py": TAX.replace("19", "20")})
    git(project, "commit", "-qam", "Raise the rate\n\nThe law changed.")
    git(project, "mv", "tax.py", "levy [1].py")
    git(project, "commit", "-qm", "Rename")
    write(project, {"levy [1].py": "import os\n" * 4 + TAX.replace("19", "20"), "new.py": "x = 1\n"})
    assert subjects(cli("history", "rate", "--json")) == ["Raise the rate", "A change"]
    assert cli("history", "rate", "--json").json["commits"][0]["body"] == "The law changed."
    assert subjects(cli("history", "levy [1].py:9-11", "--json")) == ["A change"]
    assert subjects(cli("history", "levy [1].py", "--json")) == ["Rename", "Raise the rate", "A change"]
    assert "4 lines of these changed" in cli("history", "levy [1].py:1-4").stderr
    assert "has not been committed" in cli("history", "new.py").stderr
    assert cli("history", "new.py:5").status == cli("history", "nothing").status == 2


def test_no_program_of_the_repository_runs(project, cli):
    trap = write(project / ".git", {"trap": f"#!/bin/sh\ntouch '{project}/.git/ran'\ncat\n"}) / "trap"
    trap.chmod(0o755)
    head = git(project, "cat-file", "commit", "HEAD").replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n\n", 1)
    signed = git(project, "hash-object", "-w", "-t", "commit", write(project / ".git", {"signed": head}) / "signed")
    git(project, "update-ref", "HEAD", signed.strip())
    write(project, {".git/info/attributes": "* diff=x filter=x\n", "tax.py": TAX.replace("19", "20")})
    for setting in ("diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean", "gpg.program"):
        git(project, "config", setting, trap)
    git(project, "config", "log.showSignature", "true")
    assert subjects(cli("history", "rate", "--json")) == subjects(cli("history", "tax.py", "--json")) == ["A change"]
    assert cli("impact", "--diff", "--json").json["changed"] and not (project / ".git/ran").exists()
    git(project, "log", "-1")
    assert (project / ".git/ran").exists()


def test_each_route_gives_its_commands_json(project, cli):
    client = TestClient(create_app(KnowledgeBase(project / ".codeken")), base_url="http://localhost")
    for route, command in {
        "grep?pattern=RATE&ignore_case=1": ["grep", "RATE", "-i"],
        "callees?symbol=checkout": ["callees", "checkout"],
        "impact?symbol=rate&depth=1": ["impact", "rate", "--depth", 1],
        "impact?diff=HEAD": ["impact", "--diff"],
        "unused": ["unused"],
        "history?place=tax.py:1-2": ["history", "tax.py:1-2"],
    }.items():
        assert client.get(f"/api/{route}").json() == cli(*command, "--json").json


def test_the_chat_agents_schemas_stay_small():
    assert count_tokens(json.dumps(tool_schemas())) < 3_000


def test_a_closed_stream_and_a_picture_make_no_noise(project):
    codeken = f"'{sys.executable}' -m codeken.app.cli"
    for command in ("files >&-", "cat tax.py >&- <&-", "diagram dependencies --scope tax.py -o d.png >&-"):
        done = subprocess.run(f"{codeken} {command}", shell=True, capture_output=True, text=True, env=os.environ)
        assert done.returncode == 0 and "Traceback" not in done.stderr and "nanobind" not in done.stderr
    done = subprocess.run(f"{codeken} callers rate --json 2>&-", shell=True, capture_output=True)
    assert json.loads(done.stdout)["callers"]


def test_symbols_takes_a_name_impact_a_table_and_callers_owns_up_to_special_methods(project, cli):
    code = "class Ledger:\n    def __len__(self):\n        return db.execute('SELECT count(*) FROM postings')\n"
    write(project, {"ledger.py": code, "schema.sql": "CREATE TABLE postings (id INT);\n", "todo.txt": "POSTINGS\n"})
    assert cli("symbols", "checkout").stdout == "checkout\tfunction\tcart.py:4-5\n"
    assert cli("symbols", "nowhere").status == 2
    found = cli("impact", "postings", "--json").json
    assert ("ledger.py", 3) in places(found["affected"]) and ("todo.txt", 1) in places(found["mentions"])
    assert "calls __len__ with no line that names it" in cli("callers", "__len__").stderr


def test_an_impact_that_is_cut_short_says_so(project, cli, monkeypatch):
    for module in ("outline", "graph.impact"):
        monkeypatch.setattr(f"codeken.kb.{module}.MOST_AFFECTED", 2)
    found = cli("impact", "rate", "--json").json
    assert found["tests"] == [] and "stopped after 2 steps" in found["limits"][0]


def test_an_empty_answer_names_the_entry_point_and_the_line_that_builds_the_name(project, cli):
    write(project, {"steps.sh": "step_two() { :; }\n", "go.sh": '"step_$1"\n'})
    write(
        project,
        {"A.java": 'import org.springframework.web.*; @Controller class A { @GetMapping("/a") void listed() {} }\n'},
    )
    assert "put together at go.sh:1" in cli("callers", "step_two").stderr
    assert "It is an entry point" in cli("callers", "listed").stderr
