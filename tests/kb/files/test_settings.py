"""Named encodings, `.codekenignore`'s mistakes and large notebooks, through the whole knowledge base."""

import json

import pytest

from codeken.kb import InputError, KnowledgeBase
from codeken.kb.location import find_directory

from .folders import commit, git, paths, tree, write

COBOL = ["       IDENTIFICATION DIVISION.", "       PROGRAM-ID. PAYROLL.", "      * GEBÜHR [NETTO]"]


def indexed(tmp_path, files):
    kb = KnowledgeBase(tmp_path / "kb")
    kb.index(write(tmp_path / "p", files), vectors=False)
    return kb


def test_a_named_encoding_wins_and_changing_it_reads_the_files_again(tmp_path):
    files = {"a.pl": "# ОШИБКА\n".encode("koi8-r"), "old/b.pl": "# año\n".encode("cp850"), "c.txt": "é\n"}
    kb = indexed(tmp_path, files | {"codeken.toml": '[encodings]\n"*.pl" = "cp1251"\n"./old" = "IBM-850"'})
    assert [kb.snapshot().text(path) for path in files] == ["# пыйвлб\n", "# año\n", "é\n"]

    write(tmp_path / "p", {"codeken.toml": '[encodings]\n"*.pl" = "KOI8-R"\n"c.txt" = "latin-1"'})
    kb.refresh()
    assert [hit.path for hit in kb.snapshot().search("ошибка", mode="lexical")] == ["a.pl"]
    assert kb.snapshot().text("c.txt") == "Ã©\n"

    (tmp_path / "p/codeken.toml").unlink()
    kb.refresh()
    assert kb.snapshot().text("c.txt") == "é\n"


def test_ebcdic_with_any_line_end_or_none(tmp_path):
    files = {
        "nel.cbl": "".join(line + "\x85" for line in COBOL).encode("cp273"),
        "lf.cbl": "".join(line + "\n" for line in COBOL).encode("cp273"),
        "cards.cbl": "".join(line.ljust(80) for line in COBOL).encode("cp273"),
        "unnamed.dat": "".join(line.ljust(80) for line in COBOL).encode("cp273"),
        "unix.sh": b"\x81\xad\xf1\xbd\x15",
        "key.cbl": "-----BEGIN RSA {} KEY-----\nabc\n".format("PRIVATE").encode("cp273"),
        "packed.cbl": bytes(range(64)) * 9,
    }
    kb = indexed(tmp_path, files | {"codeken.toml": '[encodings]\n"*.cbl" = "cp273"\n"*.sh" = "IBM-1047"'})
    snapshot = kb.snapshot()
    for path in ("nel.cbl", "lf.cbl", "cards.cbl"):
        assert [line.rstrip() for line in snapshot.lines(path)] == COBOL and snapshot.data(path) == files[path]
    assert snapshot.text("unix.sh") == "a[1]\n"
    assert [(skip.path, skip.reason[:6]) for skip in snapshot.skipped] == [
        ("key.cbl", "secret"),
        ("packed.cbl", "binary"),
        ("unnamed.dat", "EBCDIC"),
    ]


@pytest.mark.parametrize("line", ['"*" = "klingon"', '"*" = "utf-7"', '"*" = "base64"', '"*" = 37', 'a.cbl = "cp037"'])
def test_a_wrong_encoding_is_refused_by_name(tmp_path, line):
    with pytest.raises(InputError, match=r"codeken\.toml: encodings\."):
        indexed(tmp_path, {"codeken.toml": f"[encodings]\n{line}"})


def test_bytes_that_are_scanned_again_keep_their_recorded_encoding(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier_detector:
        earlier_detector.setattr("chardet.detect", lambda *_, **__: {"encoding": "koi8-r"})
        kb = indexed(tmp_path, {"a.pl": "# ОШИБКА\n".encode("koi8-r")})
    write(tmp_path / "p", {"codeken.toml": "[limits]\nwindow_lines = 50"})
    assert kb.index(tmp_path / "p", vectors=False).parsed == 2
    assert kb.snapshot().text("a.pl") == "# ОШИБКА\n"


def test_a_notebook_is_measured_without_its_outputs(tmp_path):
    plot = {"cell_type": "code", "source": "def churn(): pass", "outputs": [{"data": "QUJD" * 1000}]}
    files = {
        "plots.ipynb": json.dumps({"cells": [plot]}),
        "code.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": "x = 1\n" * 300}]}),
        "huge.ipynb": json.dumps({"cells": [plot] * 2}),
    }
    snapshot = indexed(tmp_path, files | {"codeken.toml": "[limits]\nmax_file_bytes = 1000"}).snapshot()
    assert [symbol.name for symbol in snapshot.symbols("plots.ipynb")] == ["churn"]
    assert snapshot.data("plots.ipynb") == files["plots.ipynb"].encode()
    assert {skip.path: skip.reason[:9] for skip in snapshot.skipped} == dict.fromkeys(list(files)[1:], "too large")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rule_may_start_at_its_own_folder(tmp_path, caplog, encoding):
    rules = "# keys\r\n./conf\r\n*.log\r\n!./kept.log\r\n\\#x\r\nmy\\ file\r\n".encode(encoding)
    write(tmp_path, ["conf/a", "src/conf/b", "kept.log", "src/kept.log", "#x", "my file"])
    assert paths(tree(write(tmp_path, {".codekenignore": rules}))) == [".codekenignore", "kept.log", "src/conf/b"]
    assert caplog.messages == []


@pytest.mark.parametrize(
    "rule", ["../up", "~/keys", "C:\\keys", "conf\\db.ini", "a//b", "a/./b", "[abc", " conf", "conf # keys", "*.{a,b}"]
)
def test_a_rule_that_can_never_match_is_reported(tmp_path, caplog, rule):
    paths(tree(write(tmp_path, {"src/.codekenignore": f"fine\n{rule}\n"})))
    [message] = caplog.messages
    assert message.startswith(f"src/.codekenignore:2: `{rule}` ")


def test_a_checkout_that_the_project_leaves_out_does_not_get_its_knowledge_base(tmp_path):
    root = commit(tmp_path / "p", {".gitignore": "scratch/", "src/a.py": "x = 1"})
    git(root, "worktree", "add", "-q", "trees/fix")
    commit(root / "scratch/clone", ["b.py"])
    commit(root / "nested", ["c.py"])
    KnowledgeBase(root / ".codeken").index(root, vectors=False)
    found = [find_directory(root / folder) for folder in ("src", "nested", "trees/fix/src", "scratch/clone")]
    assert found == [root / ".codeken", root / ".codeken", None, None]
