import time

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from codeken.app.watch import Watcher
from codeken.kb import KnowledgeBase
from codeken.kb.errors import CodekenError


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
