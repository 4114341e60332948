"""A command that skips the listing still sees every change."""

import os
import time

import pytest

from codeken.kb import KnowledgeBase
from codeken.kb.files import observed, tree
from codeken.kb.index import pipeline
from tests.support.projects import commit_all, git, write_files

FILES = {"a.py": "x = 1\n", "lib/b.py": "y = 1\n", "out/c.py": "z = 1\n", "run.log": "", ".gitignore": "out/\n*.log\n"}


def _same_size_and_time(root):
    before = (root / "a.py").stat()
    (root / "a.py").write_text("x = 2\n")
    os.utime(root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))


def _ignored_file_becomes_a_folder(root):
    (root / "run.log").unlink()
    write_files(root, {"run.log/d.py": ""})


CHANGES = {
    "an edit": _same_size_and_time,
    "a new file": lambda root: write_files(root, {"lib/new.py": ""}),
    "a deleted file": lambda root: (root / "lib/new.py").unlink(),
    "a renamed file": lambda root: (root / "lib/b.py").rename(root / "lib/e.py"),
    "another kind of entry": _ignored_file_becomes_a_folder,
    "the repository's own rules": lambda root: write_files(root, {".git/info/exclude": "!out/\n*.txt\n"}),
    "a newly tracked file": lambda root: git(root, "add", "--force", "out/c.py"),
    "git's settings": lambda root: git(root, "config", "core.ignorecase", "true"),
    "codeken's settings": lambda root: write_files(root, {"codeken.toml": '[index]\nexclude = ["lib"]\n'}),
}


@pytest.fixture
def listings(monkeypatch):
    """Counts them. Files count as old enough to have stamps."""
    made, original, later = [], tree.WorkingTree.list, time.time_ns() + 60 * 10**9
    monkeypatch.setattr(pipeline, "MANY_FILES", 0)
    monkeypatch.setattr(observed.time, "time_ns", lambda: later)
    monkeypatch.setattr(tree.WorkingTree, "list", lambda self: made.append(self) or original(self))
    return made


def test_each_kind_of_change_brings_one_listing(tmp_path, listings):
    root = write_files(tmp_path / "project", FILES)
    commit_all(root)
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.index(root, vectors=False)
        for name, change in CHANGES.items():
            listings.clear()
            assert kb.refresh() and not listings, f"before {name}"
            time.sleep(0.02)  # the file system's clock must have moved
            change(root)
            assert kb.refresh() and len(listings) == 1, name
        assert list(kb.snapshot().files) == [".gitignore", "a.py", "codeken.toml", "out/c.py"]
        assert kb.snapshot().text("a.py") == "x = 2\n"


def test_a_file_that_is_too_new_for_a_stamp_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "MANY_FILES", 0)
    root = write_files(tmp_path / "project", FILES)
    monkeypatch.setattr(observed.time, "time_ns", lambda: (root / "a.py").stat().st_ctime_ns)
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.index(root, vectors=False)
        _same_size_and_time(root)
        assert kb.refresh() and kb.snapshot().text("a.py") == "x = 2\n"


def test_totals_follow_an_edit_and_outlive_a_damaged_cache(kb, root):
    assert kb.snapshot().coverage().unanalysed == {}
    write_files(root, {"old.kt": "fun main() {}\n"})
    kb.refresh()
    assert kb.snapshot().coverage().unanalysed == {".kt": 1}
    (kb.snapshot().cache_directory / "coverage").write_bytes(b"garbage")
    with KnowledgeBase(kb.directory) as again:
        assert again.snapshot().coverage().unanalysed == {".kt": 1}
