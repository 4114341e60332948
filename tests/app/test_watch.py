import json
import shutil
import threading
import time

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from codeken.agents.toolbox import tool_named
from codeken.app.watch import Watcher
from codeken.kb import KnowledgeBase
from codeken.kb.errors import CodekenError, InputError, collect_notices
from tests.app.http.conftest import client_for
from tests.support.projects import write_files


def test_the_backlog_of_vectors_is_worked_off(make_kb):
    kb = KnowledgeBase(make_kb({"a.py": "def a():\n    pass\n"}).directory, embedder=DeterministicFakeEmbedding(size=8))
    assert kb.snapshot().vectors.backlog() > 0
    deadline = time.monotonic() + 30
    with Watcher(kb):
        while kb.snapshot().vectors.backlog() and time.monotonic() < deadline:
            time.sleep(0.05)
    assert kb.snapshot().vectors.backlog() == 0


def test_a_first_index_that_failed_is_reported_to_each_request(tmp_path):
    with Watcher(KnowledgeBase(tmp_path / "kb"), tmp_path / "missing") as watcher:
        for _ in range(2):
            with pytest.raises(CodekenError, match="could not be indexed"):
                watcher.catch_up()


def test_a_request_outwaits_a_slow_refresh_once_and_later_sees_the_edit(make_kb, monkeypatch):
    kb = KnowledgeBase(make_kb({"a.py": "a = 1\n"}).directory, embedder=DeterministicFakeEmbedding(size=8))
    kb.embed()
    (kb.snapshot().root / "b.py").write_text("b = 2\n")
    started, may_go_on, refresh = threading.Event(), threading.Event(), kb.refresh
    monkeypatch.setattr(kb, "refresh", lambda: started.set() or (may_go_on.wait(60) and refresh()))
    with Watcher(kb) as watcher:
        assert started.wait(30)
        began = time.monotonic()
        for _ in range(20):
            watcher.catch_up(refresh_seconds=0.5)
        assert time.monotonic() - began < 5 and "b.py" not in kb.snapshot().files
        may_go_on.set()
        watcher.catch_up(refresh_seconds=60)
        assert "b.py" in kb.snapshot().files


def test_an_edit_is_taken_in_while_vectors_are_computed(make_kb, monkeypatch):
    started, may_go_on = threading.Event(), threading.Event()

    class Slow(DeterministicFakeEmbedding):
        def embed_documents(self, texts):
            started.set()
            may_go_on.wait(60)
            return super().embed_documents(texts)

    kb = KnowledgeBase(make_kb({"a.py": "def a():\n    pass\n"}).directory, embedder=Slow(size=8))
    refusals, refresh = [False], kb.refresh
    monkeypatch.setattr(kb, "refresh", lambda: started.wait(30) and (refusals.pop() if refusals else refresh()))
    with Watcher(kb) as watcher:
        assert started.wait(30)
        (kb.snapshot().root / "b.py").write_text("b = 2\n")
        watcher.catch_up(refresh_seconds=30)
        assert "b.py" in kb.snapshot().files and kb.snapshot().vectors.count() == 0
        may_go_on.set()


def test_an_answer_given_during_a_slow_refresh_says_so_and_a_later_one_does_not(make_kb, monkeypatch):
    kb = KnowledgeBase(make_kb({"a.py": "a = 1\n"}).directory, embedder=DeterministicFakeEmbedding(size=8))
    (kb.snapshot().root / "b.py").write_text("b = 2\n")
    may_go_on, refresh = threading.Event(), kb.refresh
    monkeypatch.setattr(kb, "refresh", lambda: may_go_on.wait(60) and refresh())
    with Watcher(kb) as watcher:
        patience = [0.1]
        client = client_for(kb, catch_up=lambda: watcher.catch_up(refresh_seconds=patience[0]))
        stale = client.get("/api/files")
        assert "still being indexed" in stale.json()["notices"][0]
        assert json.loads(stale.headers["Codeken-Notices"]) == stale.json()["notices"]
        with collect_notices(), pytest.raises(InputError, match=r"b\.py.*still being indexed"):
            watcher.catch_up(refresh_seconds=0.1)
            tool_named("read_file").call(kb, {"path": "b.py"})
        may_go_on.set()
        patience[0] = 60
        fresh = client.get("/api/files")
        assert "notices" not in fresh.json() and "Codeken-Notices" not in fresh.headers


def test_a_knowledge_base_that_is_deleted_is_made_again_with_its_globs(tmp_path):
    write_files(tmp_path, {"a.py": "def first():\n    pass\n", "left.txt": "out\n"})
    kb = KnowledgeBase(tmp_path / ".codeken", embedder=DeterministicFakeEmbedding(size=8))
    kb.index(tmp_path, exclude=["*.txt"])
    with Watcher(kb) as watcher:
        watcher.catch_up(refresh_seconds=60)
        shutil.rmtree(kb.directory)
        write_files(tmp_path, {"b.py": "def second():\n    pass\n"})
        watcher.catch_up(refresh_seconds=60)
        assert list(kb.snapshot().files) == ["a.py", "b.py"]
    assert kb.verify().ok


def test_edits_to_the_target_are_taken_in_too(make_kb, tmp_path):
    kb = KnowledgeBase(make_kb({"a.py": "a = 1\n"}).directory, embedder=DeterministicFakeEmbedding(size=8))
    kb.index(write_files(tmp_path, {"ported.py": "a = 1\n"}), target=True)
    write_files(tmp_path, {"later.py": "b = 2\n"})
    with Watcher(kb) as watcher:
        watcher.catch_up(refresh_seconds=60)
        assert "later.py" in kb.snapshot(target=True).files
