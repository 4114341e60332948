import gc
import os
import random
import shutil
import time
import weakref

import pytest

from codeken.kb import InputError, KnowledgeBase, readers
from codeken.kb.files.tree import WorkingTree
from tests.kb.store.conftest import everything
from tests.support.projects import commit_all, git, write_files

NAMES = ["alpha", "beta", "gamma", "delta", "omega"]
QUERIES = ["alpha", "work_beta", "ledger total for the invoice"]


class Developer:
    """Makes random changes to a project of Python, Perl and text files that use each other."""

    def __init__(self, root, seed):
        self.root, self.chance = root, random.Random(seed)
        write_files(root, {"README.txt": "ledger\n"})
        for _ in range(6):
            self.write()

    def path(self):
        pick = self.chance.choice
        return self.root / pick([".", "lib", "old"]) / f"{pick(NAMES)}.{pick(['py', 'py', 'pm', 'txt'])}"

    def existing(self):
        return self.chance.choice(sorted(p for p in self.root.rglob("*.*") if p.stem in NAMES) or [self.write()])

    def write(self):
        path, other = self.path(), self.chance.choice(NAMES)
        words = " ".join(self.chance.choices(["ledger", "total", "invoice", "tax"], k=self.chance.randint(1, 9)))
        text = {
            ".py": f"from {other} import work_{other}, Base\n\nclass Base:\n    pass\n\n"
            f"def work_{path.stem}():\n    '{words}'\n    return work_{other}()\n",
            ".pm": f"package {path.stem};\nuse parent '{other}';\n# {words}\nsub work {{ {other}::work() }}\n1;\n",
            ".txt": words,
        }[path.suffix]
        write_files(self.root, {path: text})
        return path

    def edit_in_place(self):
        path = self.existing()
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(b"total", b"TOTAL").replace(b"tax", b"fee"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def rename(self):
        target = self.path()
        target.parent.mkdir(exist_ok=True)
        self.existing().replace(target)

    def delete(self):
        self.existing().unlink()

    def make_binary(self):
        self.existing().write_bytes(bytes(100))

    def ignore(self):
        write_files(self.root, {".codekenignore": self.chance.choice(["old/\n", "*.pm\n", "\n"])})

    def act(self):
        actions = [self.write, self.write, self.edit_in_place, self.rename, self.delete, self.make_binary, self.ignore]
        for action in self.chance.choices(actions, k=3):
            action()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_equals_a_fresh_index(tmp_path, seed):
    developer = Developer(tmp_path / "project", seed)
    kb, commits = KnowledgeBase(tmp_path / "kb"), {}
    kb.index(developer.root, vectors=False)
    for step in range(10):
        developer.act()
        commit = commit_all(developer.root) if developer.chance.random() < 0.4 else None
        with KnowledgeBase(tmp_path / f"fresh-{step}") as fresh:
            fresh.index(developer.root, vectors=False)
            expected = everything(fresh.snapshot(), QUERIES)
        if commit:
            kb.index(developer.root, rev="HEAD", vectors=False)
            commits[commit] = expected
        elif commits and developer.chance.random() < 0.3:
            dropped = developer.chance.choice(sorted(commits))
            kb.drop(dropped)
            del commits[dropped]
        assert kb.refresh()
        assert everything(kb.snapshot(), QUERIES) == expected
        for commit, then in commits.items():
            assert everything(kb.snapshot(rev=commit), QUERIES) == then
    assert kb.verify().problems == ()


def test_unchanged_files_are_not_read(kb, root, monkeypatch):
    later = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    kb.index(root)
    read, original = [], WorkingTree.read
    monkeypatch.setattr(WorkingTree, "read", lambda self, file: read.append(file.path) or original(self, file))
    write_files(root, {"shop/money.py": "x = 1\n"})
    kb.index(root)
    assert read == ["shop/money.py"]


def test_a_snapshot_in_hand_does_not_change(kb, root):
    before = kb.snapshot()
    shutil.rmtree(root / "shop")
    kb.index(root)
    assert before.search("round_cents")[0].path == "shop/money.py"
    assert b"round_cents" in before.data("shop/money.py")
    assert list(kb.snapshot().files) == ["notes.txt"]


def test_globs_last_until_the_folder_is_named_again(kb, root):
    kb.index(root, exclude=["*.txt"])
    assert kb.refresh()
    kb.index()
    assert "notes.txt" not in kb.snapshot().files
    kb.index(root)
    assert "notes.txt" in kb.snapshot().files


def test_a_commit_shares_what_the_working_tree_has(kb, root, embedder):
    commit = commit_all(root)
    git(root, "tag", "v1")
    embedder.embedded.clear()
    report = kb.index(root, rev="v1")
    assert (report.parsed, report.embedded, embedder.embedded) == (0, 0, [])

    write_files(root, {"shop/money.py": "def truncate(amount):\n    return int(amount)\n"})
    commit_all(root)
    kb.index(root)
    for name in ("v1", commit, commit[:7], "HEAD~1"):
        assert "round_cents" in kb.snapshot(rev=name).text("shop/money.py")
    assert "round_cents" not in kb.snapshot().text("shop/money.py")
    with pytest.raises(InputError, match="HEAD is not indexed"):
        kb.snapshot(rev="HEAD")
    shutil.rmtree(root / ".git", onerror=lambda remove, path, _: (os.chmod(path, 0o700), remove(path)))
    assert kb.snapshot(rev="v1").rev == commit


def test_gc_gives_back_a_dropped_snapshot(kb, root):
    write_files(root, {"dump.txt": random.Random(0).randbytes(600_000).hex()})
    commit_all(root)
    kb.index(root, rev="HEAD")
    (root / "dump.txt").unlink()
    expected = everything(kb.snapshot())
    kb.drop("HEAD")
    assert [snapshot.commit for snapshot in kb.snapshots()] == [None]
    assert kb.gc() > 2_000_000
    assert everything(kb.snapshot()) == expected
    assert kb.snapshot().search("prices in the basket", mode="vector")
    assert kb.verify().ok


def test_only_index_empties_a_snapshot(kb, root):
    shutil.rmtree(root)
    root.mkdir()
    assert not kb.refresh()
    with pytest.raises(InputError, match="no files"):
        kb.index(root, include="*.typo")
    assert len(kb.snapshot().files) == 4
    assert kb.index(root).removed == 4
    assert kb.refresh()
    assert kb.snapshot().search("round_cents") == []
    assert kb.verify().ok


def test_a_refresh_does_not_undo_the_index_of_another_folder(kb, root, tmp_path, monkeypatch):
    original = WorkingTree.list

    def overtaken(self):
        monkeypatch.undo()
        KnowledgeBase(kb.directory).index(write_files(tmp_path / "other", {"other.txt": "x\n"}), vectors=False)
        return original(self)

    monkeypatch.setattr(WorkingTree, "list", overtaken)
    kb.refresh()
    assert list(kb.snapshot().files) == ["other.txt"]


def test_a_name_that_has_moved_since_it_was_indexed_says_so(kb, root, caplog):
    commit = commit_all(root)
    kb.index(root, rev="HEAD")
    commit_all(root)
    assert kb.snapshot(rev="HEAD").rev == commit
    assert f"HEAD has moved since it was indexed; this is commit {commit[:12]}." in caplog.text


def test_a_long_lived_reader_lets_go_of_old_snapshots_and_of_the_log(kb, root, monkeypatch):
    monkeypatch.setattr(readers, "_LARGEST_LOG", 0)
    old = weakref.ref(kb.snapshot())
    gc.disable()
    try:
        write_files(root, {"new.py": "x = 1\n"})
        assert kb.refresh()
        assert "new.py" in kb.snapshot().files
        assert old() is None
    finally:
        gc.enable()
    assert (kb.directory / "catalog.sqlite3-wal").stat().st_size == 0
