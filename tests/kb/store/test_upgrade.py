"""Never make `format-1.zip` again: it stands for the knowledge bases that users have."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from codeken.evals.store.project import HashedWords
from codeken.kb import KnowledgeBase, StoreError
from codeken.kb.index import recovery, scanning
from codeken.kb.store.store import Store
from tests.kb.store.conftest import SHOP, everything
from tests.support.projects import write_files


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "old")
    with KnowledgeBase(tmp_path / "old" / ".codeken", embedder=HashedWords()) as kb:
        yield kb


def ask(kb, sql):
    with closing(sqlite3.connect(kb.directory / "catalog.sqlite3")) as db:
        return db.execute(sql).fetchall()


def assert_whole(kb):
    for snapshot in (kb.snapshot(), kb.snapshot(rev="v1")):
        assert snapshot.data("notes.txt") == SHOP["notes.txt"]
        assert "Gebühr" in snapshot.text("notes.txt")
        assert [site.path for site in snapshot.callers("round_cents")] == ["shop/cart.py"]
        assert snapshot.search("add up the prices in the basket", mode="vector")[0].path == "shop/cart.py"
        assert snapshot.stats().vectors_pending == 0


def test_first_use_upgrades_it_to_what_a_fresh_index_holds(old, tmp_path):
    assert_whole(old)
    assert ask(old, "PRAGMA user_version") == [(2,)]
    assert old.verify().problems == ()
    with KnowledgeBase(tmp_path / "fresh") as fresh:
        fresh.index(write_files(tmp_path / "project", SHOP), vectors=False)
        ours, theirs = everything(old.snapshot()), everything(fresh.snapshot())
    assert [ours[part] for part in ("symbols", "edges", "calls")] == [theirs[p] for p in ("symbols", "edges", "calls")]


def test_summaries_in_other_words_keep_their_vectors(old, monkeypatch):
    before, summaries = sorted(ask(old, "SELECT data FROM vectors")), scanning.summaries
    monkeypatch.setattr(scanning, "summaries", lambda scan: [replace(s, text=f"{s.text}!") for s in summaries(scan)])
    assert_whole(old)
    assert sorted(ask(old, "SELECT data FROM vectors")) == before
    assert old.verify().problems == ()


def test_a_stored_file_keeps_its_encoding_and_is_not_refused(old, monkeypatch):
    monkeypatch.setattr(scanning, "detect_encoding", lambda _: "koi8-r")
    monkeypatch.setattr(scanning, "refusal", lambda *_: "binary")
    assert_whole(old)
    old.close()
    (old.directory / "catalog.sqlite3").unlink()
    assert old.verify(repair=True).problems == ()
    assert_whole(old)


def test_a_read_only_store_answers_and_verifies_as_it_is(old, monkeypatch):
    monkeypatch.setattr(Store, "is_read_only", property(lambda store: store.directory == old.directory))
    monkeypatch.setattr(
        Store, "locked", lambda s, real=Store.locked, **how: pytest.fail() if s.is_read_only else real(s, **how)
    )
    assert_whole(old)
    assert old.verify().problems == ()
    ask(old, "DROP TABLE vectors")
    assert "read-only" in old.verify(repair=True).problems[-1]
    assert ask(old, "PRAGMA user_version") == [(1,)]


@pytest.mark.parametrize("step", ["link", "sync_chroma"])
def test_an_upgrade_that_fails_loses_nothing_and_is_finished_later(old, monkeypatch, caplog, step):
    def full(*_, **__):
        raise StoreError("the disk is full")

    monkeypatch.setattr(recovery, step, full)
    assert old.snapshot().data("notes.txt") == SHOP["notes.txt"]
    assert [site.path for site in old.snapshot().callers("round_cents")] == ["shop/cart.py"]
    assert "the disk is full" in caplog.text
    monkeypatch.undo()
    with KnowledgeBase(old.directory, embedder=HashedWords()) as later:
        later.refresh()
        assert_whole(later)
        assert later.verify().problems == ()
