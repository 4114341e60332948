import json

import pytest

FILES = {
    "a/billing.py": "def charge():\n" + "    wait()\n" * 30 + "    return '\x1b[2J refund'\n",
    "b/billing.py": "def invoice():\n    charge()\n",
}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES).directory


def test_json(cli, kb):
    [hit] = cli("search", "charge", "--kb", kb, "--json", "--file", "b").json["results"]
    assert hit == {"path": "b/billing.py", "start_line": 1, "end_line": 2, "score": 1, "text": FILES[hit["path"]][:-1]}


def test_a_person_sees_the_lines_that_match(cli, kb):
    shown = cli("search", "refund", "--kb", kb).stdout
    assert shown.startswith("a/billing.py:1-32\n...\n") and "refund" in shown and "\x1b" not in shown
    assert cli("search", "qwxzzy", "--kb", kb).stderr == "Nothing matches.\n"


def test_each_line_of_queries_gets_a_line(cli, kb, tmp_path):
    (tmp_path / "queries").write_bytes("invoice\r\n\r\nwhere is the refund\r\n".encode("utf-8-sig"))
    result = cli("search", "--queries", tmp_path / "queries", "--kb", kb)
    found = [[hit["path"] for hit in json.loads(line)["results"]] for line in result.stdout.splitlines()]
    assert found == [["b/billing.py"], [], ["a/billing.py"]]
    assert result.stderr.count("codeken index") == 1


@pytest.mark.parametrize(
    "arguments",
    [[], [""], ["x", "-k", "0"], ["x", "--queries", "q"], ["--queries", "missing"], ["x", "--file", "billing.py"]],
)
def test_wrong_usage(cli, kb, arguments):
    result = cli("search", *arguments, "--kb", kb)
    assert (result.status, result.stdout) == (2, "")
