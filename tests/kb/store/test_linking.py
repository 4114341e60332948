import random
import re
import shutil
from pathlib import Path

import pytest

from codeken.kb import KnowledgeBase
from codeken.kb.graph.linker import Linker
from codeken.kb.graph.project import InMemory
from codeken.kb.index import resolving
from codeken.kb.store.contents import Contents
from tests.kb.store.conftest import everything
from tests.support.projects import write_files

FIXTURES = Path(__file__).parents[1] / "scan" / "fixtures"


class Editor:
    """Makes random changes to one language's fixture. Undoing them brings broken links back."""

    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(f"{folder.name} {seed}")
        self.original = {file: file.read_bytes() for file in self.files()}

    def files(self):
        return sorted(file for file in self.folder.rglob("*") if file.is_file())

    def elsewhere(self, file):
        pick = self.chance.choice
        return pick(list(self.original)).with_name(pick([file.name, f"{pick(list(self.original)).stem}{file.suffix}"]))

    def drop_line(self, file):
        lines = file.read_bytes().splitlines(keepends=True) or [b""]
        del lines[self.chance.randrange(len(lines))]
        file.write_bytes(b"".join(lines))

    def shift_lines(self, file):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\n\n", 2))

    def rename_word(self, file):
        old, new = (re.findall(rb"\w{4,}", text) or [b"none"] for text in (file.read_bytes(), *self.some_original()))
        file.write_bytes(file.read_bytes().replace(self.chance.choice(old), self.chance.choice(new)))

    def some_original(self):
        return [self.chance.choice(list(self.original.values()))]

    def copy(self, file):
        self.elsewhere(file).write_bytes(file.read_bytes())

    def move(self, file):
        file.replace(self.elsewhere(file))

    def undo(self, _):
        for file, data in self.original.items():
            if self.chance.random() < 0.5:
                file.write_bytes(data)

    def act(self):
        actions = [self.drop_line, self.shift_lines, self.rename_word, self.copy, self.move, Path.unlink, self.undo]
        if files := self.files():
            self.chance.choice(actions)(self.chance.choice(files))


def resolutions(project):
    return {path: project.resolution(path) for path in project.files}


@pytest.mark.parametrize("seed", range(1))
def test_edits_in_every_language_leave_the_graph_of_a_fresh_index(tmp_path, seed, monkeypatch):
    root = shutil.copytree(FIXTURES, tmp_path / "project", ignore=shutil.ignore_patterns("expected.txt", "__pycache__"))
    editors = [Editor(folder, seed) for folder in sorted(root.iterdir())]
    kb = KnowledgeBase(tmp_path / "kb")
    kb.index(root, vectors=False)
    for _ in range(8):
        for editor in editors:
            editor.act()
        assert kb.refresh()
        assert resolutions(kb.snapshot().graph.project) == resolutions(InMemory(kb.snapshot()))
    monkeypatch.setattr(resolving, "FILES_PER_WORKER", 1)
    monkeypatch.setattr(resolving, "cores", lambda: 2)
    with KnowledgeBase(tmp_path / "fresh") as fresh:
        fresh.index(root, vectors=False)
        assert resolutions(kb.snapshot().graph.project) == resolutions(fresh.snapshot().graph.project)
        assert everything(kb.snapshot()) == everything(fresh.snapshot())
        assert kb.snapshot().stats() == fresh.snapshot().stats()
    assert kb.verify().problems == ()


@pytest.fixture
def resolved(monkeypatch):
    paths, resolve = [], Linker.resolve
    monkeypatch.setattr(Linker, "resolve", lambda self, path: paths.append(path) or resolve(self, path))
    return paths


def test_an_edit_resolves_only_what_it_can_have_changed(kb, root, resolved):
    def after(files):
        resolved.clear()
        write_files(root, files)
        assert kb.refresh()
        return resolved

    assert after({"notes.txt": "other\n"}) == ["notes.txt"]
    assert after({"shop/money.py": "\ndef round_cents(amount):\n    return int(amount)\n"}) == ["shop/money.py"]
    assert [site.callee.start_line for site in kb.snapshot().callers("round_cents")] == [2]
    assert after({"shop/money.py": "def truncate(amount):\n    return amount\n"}) == ["shop/cart.py", "shop/money.py"]


def test_a_question_about_one_name_reads_only_the_files_that_concern_it(make_kb, resolved, monkeypatch):
    others = {f"other{n}.py": f"def job_{n}():\n    return {n}\n" for n in range(30)}
    kb = make_kb(
        {**others, "a.py": "def pay():\n    pass\n", "b.py": "from a import pay\npay()  # “pay”\n", "c.txt": "“pay”"}
    )
    resolved.clear()
    read, part = set(), Contents._file
    monkeypatch.setattr(Contents, "_file", lambda self, path: read.add(path) or part(self, path))
    snapshot = KnowledgeBase(kb.directory).snapshot()
    assert (snapshot.stats().symbols, snapshot.stats().edges, read) == ({"function": 31}, 1, set())
    assert [(site.path, site.line) for site in snapshot.callers("pay")] == [("b.py", 2)]
    assert [(found.path, found.line) for found in snapshot.mentions("pay")] == [("b.py", 1), ("c.txt", 1)]
    assert (read, resolved) == ({"a.py", "b.py", "c.txt"}, [])


def test_a_name_with_punctuation_is_found_by_its_words(make_kb):
    searcher = make_kb({"a.txt": "uses pay-tax and Shop::addItem\n", "b.txt": "add an item\n"}).snapshot().searcher
    assert searcher.files_with("pay-tax") == searcher.files_with("Shop::addItem") == ["a.txt"]


def test_a_name_between_curly_quotes_is_a_mention(make_kb):
    kb = make_kb({"a.py": "def payTax(): pass\n", "b.txt": "见“payTax”。\n", "c.txt": "pay the tax\n"})
    assert [found.path for found in kb.snapshot().mentions("payTax")] == ["b.txt"]
