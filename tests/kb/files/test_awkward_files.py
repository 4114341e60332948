"""Files that trip up indexers, through the whole knowledge base."""

import json
import os

import pytest

from codeken.kb import KnowledgeBase
from codeken.kb.files.tree import WorkingTree
from codeken.kb.settings import Limits
from codeken.tools import build_context

from .folders import write

CELL = {
    "cell_type": "code",
    "source": ["%matplotlib inline\n", "def retention(users):\n", "    return len(users)\n"],
    "outputs": [{"output_type": "display_data", "data": {"image/png": "iVBO" * 250_000}}],
}
INDEXED = {
    "bank.py": "def transfer():\n    return 1\n",
    "wide.py": "from bank import transfer\n\ndef legacy():\n    transfer()\n".encode("utf-16"),
    "western.pl": "# Größe der Überweisung\nsub size { 1 }\n".encode("latin-1"),
    "windows.py": b"\xef\xbb\xbfdef top():\r\n    pass\r\n\r\ndef bottom(): pass",
    "astral.py": "# 🚀🚀🚀🚀🚀\ndef one(): pass\ndef two(): pass\n",
    "paged.py": "y = 2\n\x0c\ndef next_page(): pass\n",
    "bin/backup": "#!/usr/bin/env perl\nsub backup { 1 }\n",
    "SHOUT.PM": "package Shout;\nsub loud { 1 }\n1;\n",
    "ledger.cpy": "       01 NET-SALARY PIC 9(7)V99.\n",
    "unfinished.py": "def whole(): pass\ndef (((\n",
    "markers.py": 'END = "<|endoftext|>"\n',
    "nothing.py": "",
    "white.txt": " \n\t\n",
    "src/build/steps.py": "def steps(): pass\n",
    ".gitignore": "addons/*\n!addons/ours\n",
    "addons/ours/a.php": "<?php function ours() {}\n",
    "bundle.js": 'var text = "' + "xy " * 100_000 + '";',
    "sum.py": "total = " + "+".join(["1"] * 3000) + "\n",
    "nested.py": "".join(" " * depth + "if x:\n" for depth in range(600)) + " " * 600 + "pass\n",
    "gap.txt": "left" + " " * 1_000_000 + "right\n",
    "study.ipynb": json.dumps({"cells": [CELL], "metadata": {"language_info": {"name": "python"}}}),
}
LEFT_OUT = {
    "addons/theirs/b.php": "<?php function theirs() {}\n",
    "dump.sql": "select 2;\n" * 1_100_000,
    "icon.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
    ".env": "TOKEN=swordfish\n",
}


@pytest.fixture(scope="module")
def opened():
    return []


@pytest.fixture(scope="module")
def kb(tmp_path_factory, opened):
    root = write(tmp_path_factory.mktemp("awkward") / "project", INDEXED | LEFT_OUT)
    (root / "up").symlink_to("..")
    os.mkfifo(root / "queue.py")
    kb, read = KnowledgeBase(root.parent / "kb"), WorkingTree.read
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WorkingTree, "read", lambda tree, file: opened.append(file.path) or read(tree, file))
        kb.index(root, vectors=False)
    return kb


def found(kb, query):
    return [hit.path for hit in kb.snapshot().search(query, mode="lexical")]


def test_every_file_is_indexed_ignored_or_skipped_with_its_reason(kb):
    assert sorted(kb.snapshot().files) == sorted(INDEXED)
    assert {skip.path: skip.reason.partition(":")[0] for skip in kb.snapshot().skipped} == {
        ".env": "secret",
        "dump.sql": "too large",
        "icon.png": "binary",
        "queue.py": "special file",
        "up": "link",
    }


def test_what_is_skipped_by_name_size_or_type_is_never_opened(kb, opened):
    assert set(opened) == {*INDEXED, "icon.png"}
    assert [chunk.chunk_type for chunk in kb.snapshot().chunks("dump.sql")] == ["file_overview"]


@pytest.mark.parametrize("path", INDEXED)
def test_a_file_comes_back_whole_and_no_chunk_is_too_long(kb, path):
    content, snapshot = INDEXED[path], kb.snapshot()
    assert snapshot.data(path) == (content.encode() if isinstance(content, str) else content)
    covered = {n for chunk in snapshot.chunks(path, "code") for n in range(chunk.start_line, chunk.end_line + 1)}
    assert covered >= {n for n, line in enumerate(snapshot.lines(path), 1) if line.strip()}
    assert max(len(chunk.text) for chunk in snapshot.chunks(path)) <= Limits().max_chunk_chars


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("wide.py", {"legacy": 3}),
        ("western.pl", {"size": 2}),
        ("windows.py", {"top": 1, "bottom": 4}),
        ("astral.py", {"one": 2, "two": 3}),
        ("paged.py", {"next_page": 3}),
        ("bin/backup", {"backup": 2}),
        ("SHOUT.PM", {"loud": 2}),
        ("unfinished.py", {"whole": 1}),
        ("src/build/steps.py", {"steps": 1}),
        ("addons/ours/a.php", {"ours": 1}),
        ("study.ipynb", {"retention": 2}),
    ],
)
def test_functions_have_their_names_and_lines(kb, path, expected):
    assert {s.name: s.start_line for s in kb.snapshot().symbols(path) if s.kind == "function"} == expected


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("Überweisung", "western.pl"),
        ("NET-SALARY", "ledger.cpy"),
        ("<|endoftext|>", "markers.py"),
        ("retention", "study.ipynb"),
        ("left right", "gap.txt"),
    ],
)
def test_search_finds_it_and_it_fits_a_budget(kb, query, path):
    assert found(kb, query)[0] == path
    context = build_context(kb, [query], 500)
    assert context.tokens <= 500 and "iVBO" not in context.text


def test_outputs_secrets_and_ignored_files_are_not_found(kb):
    assert found(kb, "iVBO") == found(kb, "swordfish") == found(kb, "theirs") == []


def test_a_utf16_file_is_a_caller(kb):
    assert [(site.path, site.line, site.certain) for site in kb.snapshot().graph.callers("transfer")] == [
        ("wide.py", 4, True)
    ]


def test_blank_files_have_no_code_chunk_and_a_long_line_has_several(kb):
    counts = [len(kb.snapshot().chunks(path, "code")) for path in ("nothing.py", "white.txt", "bundle.js")]
    assert counts == [0, 0, 7]
    assert "".join(chunk.text for chunk in kb.snapshot().chunks("bundle.js", "code")) == INDEXED["bundle.js"]
