"""The commands that index, browse and look after the store."""

import shutil
import subprocess
import sys

import pytest

from tests.support.projects import commit_all, git, write_files

PROJECT = {
    "lib/Shop/Util.pm": "package Shop::Util;\nsub fee { 1 }\n1;\n",
    "lib/Bank/Util.pm": "package Bank::Util;\nsub rate { 2 }\n1;\n",
    "bin/bill.pl": b"\xef\xbb\xbfuse Shop::Util;\r\nuse DBI;\r\nsub bill { Shop::Util::fee() }\r\n",
    "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
}


@pytest.fixture
def root(tmp_path, cli, monkeypatch):
    root = write_files(tmp_path / "project", PROJECT)
    report = cli("index", root, "--no-vectors", "--json").json
    assert (report["files"], report["parsed"], report["unchanged"], report["embedded"]) == (3, 3, 0, 0)
    assert [skip["path"] for skip in report["skipped"]] == ["logo.png"]
    monkeypatch.chdir(root / "lib")
    return root


def test_each_listing_has_its_json(root, cli):
    assert cli("files", "--json").json["files"][0].keys() >= {"path", "language", "encoding", "lines", "sha256"}
    code = cli("chunks", "Shop/Util.pm", "--type", "code", "--json").json["chunks"]
    assert "\n".join(chunk["text"] for chunk in code) == PROJECT["lib/Shop/Util.pm"].rstrip()
    assert (code[0]["start_line"], code[-1]["end_line"]) == (1, 3)
    assert "Shop::Util::fee" in [s["qualified_name"] for s in cli("symbols", "lib/Shop", "--json").json["symbols"]]
    edge = {"from": "bin/bill.pl", "to": "lib/Shop/Util.pm", "kind": "import", "line": 1}
    assert cli("deps", "Shop/Util.pm", "--json").json["edges"] == [edge]
    assert cli("deps", "--json").json["external"] == [{"from": "bin/bill.pl", "module": "DBI", "line": 2}]
    [call] = cli("callers", "fee", "--json").json["callers"]
    assert (call["path"], call["line"], call["certain"]) == ("bin/bill.pl", 3, True)
    assert cli("stats", "--json").json["languages"] == {"perl": 3}
    for command in (["files"], ["chunks", "bill.pl"], ["symbols"], ["deps"], ["callers", "fee"]):
        assert "bin/bill.pl" in cli(*command).stdout


def test_a_file_is_found_however_it_is_typed(root, cli):
    for typed in ("bin/bill.pl", "./bin/bill.pl", "bin\\bill.pl", "bill.pl", "../bin/bill.pl", root / "bin/bill.pl"):
        assert cli("cat", typed).stdout_bytes == PROJECT["bin/bill.pl"]
    for typed, told in [
        ("Util.pm", "lib/Bank/Util.pm, lib/Shop/Util.pm"),
        ("bil.pl", "bin/bill.pl"),
        ("logo.png", "binary"),
    ]:
        refused = cli("cat", typed)
        assert (refused.status, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
        assert told in refused.stderr


def test_reading_refreshes_first_unless_told_not_to(root, cli):
    write_files(root, {"new.txt": "new\n"})
    assert "new.txt" not in cli("files", "--no-refresh").stdout
    assert cli("cat", "new.txt").stdout == "new\n"


def test_with_the_folder_gone_it_answers_from_what_is_stored(tmp_path, cli):
    root = write_files(tmp_path / "project", PROJECT)
    cli("index", root, "--no-vectors", "--kb", tmp_path / "kb")
    shutil.rmtree(root)
    answer = cli("cat", "bill.pl", "--kb", tmp_path / "kb")
    assert (answer.status, answer.stdout_bytes) == (0, PROJECT["bin/bill.pl"])
    assert "is gone" in answer.stderr


def test_the_target_joins_the_knowledge_base_found_from_here(root, cli, tmp_path):
    assert cli("files", "--target").status == 2
    cli("index", write_files(tmp_path / "port", {"bill.py": "x = 1\n"}), "--target", "--no-vectors")
    assert [file["path"] for file in cli("files", "--target", "--json").json["files"]] == ["bill.py"]
    assert "bill.py" not in cli("files").stdout


def test_snapshots_are_added_read_and_dropped(root, cli):
    commit = commit_all(root)
    assert git(root, "status", "--porcelain", "--ignored") == "!! .codeken/"
    assert cli("index", "--rev", "HEAD", "--no-vectors", "--json").json["commit"] == commit
    write_files(root, {"bin/bill.pl": "1;\n"})
    assert cli("cat", "bill.pl").stdout == "1;\n"
    assert cli("cat", "bill.pl", "--rev", "HEAD").stdout_bytes == PROJECT["bin/bill.pl"]
    assert [s["commit"] for s in cli("snapshots", "--json").json["snapshots"]] == [None, commit]
    assert len(cli("snapshots", "--drop", "HEAD", "--json").json["snapshots"]) == 1
    assert cli("gc").status == 0
    assert cli("cat", "bill.pl", "--rev", "HEAD").status == 2


def test_verify_exits_1_with_its_json(root, cli):
    shutil.rmtree(root / ".codeken/chroma")
    broken = cli("verify", "--json")
    assert (broken.status, broken.json["ok"]) == (1, False)
    assert cli("verify", "--repair").status == 0


def test_a_knowledge_base_that_git_tracks_is_refused(root, cli):
    git(root, "init", "-q")
    git(root, "add", "-f", ".codeken/catalog.sqlite3")
    refused = cli("files")
    assert refused.status == 2
    assert "git tracks" in refused.stderr


def test_a_tracked_link_cannot_send_the_knowledge_base_elsewhere(tmp_path, cli):
    root = write_files(tmp_path / "project", PROJECT)
    (root / ".codeken").symlink_to(tmp_path / "elsewhere")
    commit_all(root)
    assert cli("index", root, "--no-vectors").status == 2
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["files", "--kb", "x" * 5000],
        ["files", "--kb", "~no-such-user/kb"],
        ["index", "x" * 5000],
        ["index", ".", "--exclude", "\udcff"],
    ],
)
def test_a_name_that_the_system_refuses_gets_one_line(tmp_path, cli, monkeypatch, arguments):
    monkeypatch.chdir(write_files(tmp_path, PROJECT))
    refused = cli(*arguments)
    assert refused.status in (1, 2)
    assert refused.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ('chroma_url = "http://127.0.0.1:1"', "chroma_url"),
        ('[index]\nembedder = "/etc"', "index.embedder"),
        ("[limits]\nmax_file_bytes = 0", "max_file_bytes"),
        ("[limits]\nmax_file_bytes = 99999999999999999999999", "max_file_bytes"),
        ("[limits]\nparse_seconds = inf", "parse_seconds"),
        ("[limits", "could not be read"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, cli, settings, told):
    refused = cli("index", write_files(tmp_path, {"codeken.toml": settings, "a.py": "x = 1\n"}), "--no-vectors")
    assert refused.status == 2
    assert told in refused.stderr


def test_settings_narrow_and_limit_the_index(tmp_path, cli):
    settings = '[index]\nexclude = ["old/"]\n[limits]\nmax_file_bytes = 100\n'
    write_files(tmp_path, {"codeken.toml": settings, "old/a.py": "x = 1\n", "big.sql": "select 1;\n" * 20})
    report = cli("index", tmp_path, "--no-vectors", "--json").json
    assert (report["files"], [skip["path"] for skip in report["skipped"]]) == (1, ["big.sql"])
    [overview] = cli("chunks", "big.sql", "--kb", tmp_path / ".codeken", "--json").json["chunks"]
    assert overview["chunk_type"] == "file_overview"
    assert overview["text"].count("Project:") == 1


def test_the_first_search_indexes_the_project_but_never_the_home_folder(tmp_path, cli, monkeypatch):
    root = write_files(tmp_path / "home/project", PROJECT)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(root.parent))
    monkeypatch.chdir(root.parent)
    assert cli("search", "fee").status == 2
    git(root, "init", "-q")
    monkeypatch.chdir(root / "bin")
    assert cli("search", "rate", "--json").json["results"][0]["path"] == "lib/Bank/Util.pm"
    assert (root / ".codeken").is_dir()


def test_looking_up_a_name_imports_nothing_heavy(root):
    script = (
        "import sys; from codeken.app.cli.main import run; run(['search', 'fee', '--json', '--no-refresh']);"
        "print([name for name in ('chromadb', 'numpy', 'langchain_core', 'pydantic') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"


@pytest.mark.parametrize(
    ("words", "told"), [(["serch"], "search"), (["cat"], "codeken cat --help"), (["files", "--jsn"], "--json")]
)
def test_wrong_usage_is_one_line(cli, words, told):
    refused = cli(*words)
    assert (refused.status, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert told in refused.stderr


def test_a_reader_that_has_had_enough_is_no_failure(root):
    command = [sys.executable, "-u", "-m", "codeken.app.cli", "symbols"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
