import json
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import chromadb
import pytest

from codeken.evals.store import crowd, faults, project
from codeken.kb import CodekenError, InputError, KnowledgeBase
from codeken.kb.errors import BusyError
from codeken.kb.store.codec import compress
from codeken.kb.store.store import Store
from tests.kb.store.conftest import everything
from tests.support.projects import commit_all, write_files


def in_catalog(sql, *values):
    def damage(directory):
        with closing(sqlite3.connect(directory / "catalog.sqlite3")) as db, db:
            db.execute(sql, values)

    return damage


def in_chroma(collection, change):
    def damage(directory):
        with chromadb.PersistentClient(str(directory / "chroma")) as client:
            records = client.get_collection(collection)
            change(records, sorted(records.get()["ids"]))

    return damage


def scramble(pattern):
    def damage(directory):
        files = list(directory.glob(pattern))
        assert files
        for file in files:
            file.write_bytes(random.Random(0).randbytes(max(file.stat().st_size, 4096)))

    return damage


DAMAGE = {
    "catalog deleted": lambda directory: (directory / "catalog.sqlite3").unlink(),
    "catalog emptied": lambda directory: (directory / "catalog.sqlite3").write_bytes(b""),
    "catalog scrambled": scramble("catalog.sqlite3"),
    "bytes replaced": in_catalog("UPDATE blobs SET data = ?", compress(b"something else")),
    "entry lost": in_catalog("DELETE FROM entries WHERE path = 'notes.txt'"),
    "outline broken": in_catalog("UPDATE bundles SET facts = x'00'"),
    "vector broken": in_catalog("UPDATE vectors SET data = zeroblob(length(data))"),
    "text garbled": in_catalog("UPDATE files SET language = CAST(x'ff' AS TEXT)"),
    "summary altered": in_catalog("UPDATE summaries SET text = 'other'"),
    "file record lost": in_catalog("DELETE FROM placements WHERE kind = 'blob'"),
    "graph's index lost": in_catalog("DELETE FROM keys WHERE key % 2"),
    "chroma deleted": lambda directory: shutil.rmtree(directory / "chroma"),
    "chroma scrambled": scramble("chroma/chroma.sqlite3"),
    "chunk deleted": in_chroma("chunks", lambda records, ids: records.delete(ids[:1])),
    "chunk altered": in_chroma("chunks", lambda records, ids: records.update(ids[-1], metadatas={"text": "other"})),
    "stray chunk": in_chroma("chunks", lambda records, _: records.add("stray", embeddings=[1.0])),
    "files deleted": in_chroma("files", lambda records, ids: records.delete(ids)),
    "vectors deleted": in_chroma("vectors", lambda records, ids: records.delete(ids)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_and_repaired_with_no_source(kb, root, damage):
    commit = commit_all(root)
    kb.index(root, rev="HEAD")
    expected, vectors = everything(kb.snapshot()), kb.snapshot().vectors.count()
    root.rename(root.with_name("gone"))
    kb.close()
    DAMAGE[damage](kb.directory)

    assert not kb.verify().ok
    verdict = kb.verify(repair=True)
    assert verdict.problems == ()
    assert verdict.repaired
    assert everything(kb.snapshot()) == everything(kb.snapshot(rev=commit)) == expected
    assert kb.snapshot().vectors.count() == vectors
    assert kb.snapshot().search("add up the prices in the basket", mode="vector")[0].path == "shop/cart.py"


@pytest.mark.parametrize("catalog_too", [False, True])
def test_index_files_that_would_crash_chroma_are_repaired(tmp_path, catalog_too):
    project.write_version(tmp_path / "project", faults.FILES, 1)
    with project.open_kb(tmp_path / "kb") as kb:
        kb.index(tmp_path / "project")
    scramble("chroma/*/data_level0.bin")(kb.directory)
    if catalog_too:
        DAMAGE["catalog deleted"](kb.directory)
    verdict = kb.verify(repair=True)
    assert verdict.repaired
    assert verdict.problems == ()
    assert project.version_in(kb.snapshot(), faults.FILES) == 1


@pytest.mark.parametrize("healer", ["refresh", "index"])
def test_index_files_that_would_crash_chroma_cost_a_search_only_its_vectors(tmp_path, caplog, healer):
    files = {"many.py": "".join(f"def job_{n}(x):\n    return step_{n}(x)\n" for n in range(1100))}
    with project.open_kb(tmp_path / "kb") as kb:
        kb.index(write_files(tmp_path / "project", files))
    for file in kb.directory.glob("chroma/*/data_level0.bin"):
        file.write_bytes(random.Random(0).randbytes(file.stat().st_size))
    if healer == "refresh":
        assert kb.snapshot().search("the job step")[0].path == "many.py"
        assert "This search is lexical" in caplog.text
    assert getattr(kb, healer)()
    vectors = kb.snapshot().vectors
    assert len(vectors.nearest(vectors.embed_query("job"), 5)) == 5


def test_what_both_stores_lost_is_reported_and_comes_back_from_the_source(kb, root):
    expected = everything(kb.snapshot())
    kb.close()
    DAMAGE["bytes replaced"](kb.directory)
    DAMAGE["chroma deleted"](kb.directory)
    assert any("shop/cart.py" in problem for problem in kb.verify(repair=True).problems)
    kb.index(root)
    assert everything(kb.snapshot()) == expected


def test_a_damaged_vector_that_chroma_lost_too_goes_back_to_the_backlog(kb):
    total = kb.snapshot().vectors.count()
    kb.close()
    DAMAGE["vector broken"](kb.directory)
    DAMAGE["chroma deleted"](kb.directory)
    assert kb.verify(repair=True).problems == ()
    assert kb.embed() == total


def test_the_small_files_beside_the_stores_may_hold_anything(kb):
    kb.close()
    scramble("*.lock")(kb.directory)
    scramble("chroma.stamp")(kb.directory)
    assert kb.verify().problems == ()


@pytest.mark.parametrize("damage", ["catalog deleted", "catalog emptied", "catalog scrambled"])
def test_repair_with_the_log_of_a_killed_process_left_behind(kb, root, damage):
    held = kb.snapshot()
    write_files(root, {"new.py": "x = 1\n"})
    kb.index(root)
    expected = everything(kb.snapshot())
    copy = shutil.copytree(kb.directory, root.with_name("copy"))
    assert (copy / "catalog.sqlite3-wal").stat().st_size
    DAMAGE[damage](copy)
    with KnowledgeBase(copy) as repaired:
        assert repaired.verify(repair=True).problems == ()
        assert everything(repaired.snapshot()) == expected
    assert "new.py" not in held.files


def test_the_refresh_that_rebuilds_a_lost_catalog_also_sees_edits(kb, root):
    kb.close()
    DAMAGE["catalog deleted"](kb.directory)
    write_files(root, {"new.py": "x = 1\n"})
    assert kb.refresh()
    assert "new.py" in kb.snapshot().files


@pytest.mark.parametrize("has_log", [False, True])
def test_a_reader_answers_where_no_byte_can_be_written(kb, root, has_log):
    held = kb.snapshot() if has_log else None
    write_files(root, {"logged.txt": "zebra crossing\n"})
    kb.index(root)
    kb.close()
    copy = shutil.copytree(kb.directory, root.with_name("copy"), ignore=shutil.ignore_patterns("cache"))
    assert (copy / "catalog.sqlite3-wal").exists() == (held is not None)
    write_files(root, {"unseen.txt": "zebra\n"})
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
        "from codeken.app.cli.main import main; main()"
    )
    command = [sys.executable, "-B", "-c", script, "search", "zebra", "--kb", copy, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [hit["path"] for hit in json.loads(done.stdout)["results"]] == ["logged.txt"]
    assert "Answering from what is stored" in done.stderr


def test_a_search_is_lexical_where_chroma_cannot_be_locked(kb, caplog):
    (kb.directory / "chroma.lock").unlink()
    (kb.directory / "chroma.lock").mkdir()
    assert kb.snapshot().search("add up the prices in the basket")[0].path == "shop/cart.py"
    assert "could not use Chroma" in caplog.text


def test_healing_never_erases_the_only_good_copy(kb, root):
    expected = everything(kb.snapshot())
    kb.close()
    DAMAGE["bytes replaced"](kb.directory)
    (kb.directory / "chroma.dirty").touch()
    with pytest.raises(CodekenError, match="verify --repair"):
        kb.index(root)
    assert kb.verify(repair=True).ok
    assert everything(kb.snapshot()) == expected


@pytest.mark.parametrize("stage", ["Scanning", "Embedding"])
def test_ctrl_c_leaves_a_committed_state(kb, root, stage):
    def interrupt(current, done, total):
        if current == stage:
            raise KeyboardInterrupt

    write_files(root, {"new.py": "def fresh_idea(x):\n    return x + 1\n"})
    with pytest.raises(KeyboardInterrupt):
        kb.index(root, progress=interrupt)
    assert ("new.py" in kb.snapshot().files) == (stage == "Embedding")
    kb.index(root)
    assert kb.snapshot().vectors.backlog() == 0
    assert kb.verify().ok


def test_a_second_writer_waits_and_a_reader_does_not(kb, root, caplog):
    write_files(root, {"new.py": "x = 1\n"})
    second = threading.Thread(target=kb.index, args=(root,))
    with Store(kb.directory).locked(wait=True):
        assert not kb.refresh()
        assert "another process is writing" in caplog.text
        second.start()
        second.join(0.5)
        assert second.is_alive()
        assert "new.py" not in kb.snapshot().files
        with pytest.raises(BusyError):
            KnowledgeBase(kb.directory, embedder=project.HashedWords()).embed(wait=False)
        (root / "new.py").rename(root / "newer.py")
    second.join()
    assert "waiting" in caplog.text
    assert "newer.py" in kb.snapshot().files


def test_an_unchanged_folder_is_not_called_stale_while_another_process_writes(kb, root, monkeypatch):
    later = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    kb.index(root)
    store = Store(kb.directory)
    with store.locked(wait=True), store.chroma.writing():
        assert kb.refresh()
        (root / "new.py").touch()
        assert not kb.refresh()


def test_a_reader_searches_by_words_while_chroma_is_written(kb, caplog):
    with Store(kb.directory).chroma.writing():
        assert kb.snapshot().search("add up the prices in the basket")[0].path == "shop/cart.py"
    assert "writing" in caplog.text


def test_a_newer_format_is_refused_and_left_alone(kb, root):
    kb.close()
    in_catalog("PRAGMA user_version = 99")(kb.directory)
    newer = KnowledgeBase(kb.directory)
    for use in (newer.snapshot, newer.refresh, newer.gc, lambda: newer.index(root), lambda: newer.verify(repair=True)):
        with pytest.raises(InputError, match=r"format 99.*upgrade"):
            use()


def test_kills_and_a_full_disk_lose_nothing(tmp_path):
    tally = faults.run(tmp_path, kills=3, full_disks=1)
    assert tally.failures == []
    assert tally.faults.total() == 4


def test_two_writers_and_four_readers(tmp_path):
    outcome = crowd.run(tmp_path, seconds=10)
    assert outcome.problems == ()
    assert outcome.writes >= 2
    assert outcome.reads >= 4


_REPLACE_ALL = """
import sys
from pathlib import Path
from codeken.kb.store.chroma.client import Record
from codeken.kb.store.chroma.embedded import EmbeddedChroma

with EmbeddedChroma(Path(sys.argv[1])).writing() as chroma:
    for collection in ("chunks", "files"):
        for version in range(7):
            chroma.put(collection, [Record(f"{version}-{number}") for number in range(1000)])
            chroma.delete(collection, [f"{version - 1}-{number}" for number in range(1000)])
        print(len(chroma.ids(collection)))
"""


def test_chroma_outlives_all_its_records_being_replaced_again_and_again(tmp_path):
    """It crashes if the search for a new record's neighbours ends among deleted ones."""
    done = subprocess.run([sys.executable, "-c", _REPLACE_ALL, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["1000", "1000"])
