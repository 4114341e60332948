import errno
import multiprocessing
import os
import random
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from codeken.kb.outline import Outline
from codeken.kb.records import FileRecord, text_hash
from codeken.kb.search.lexical import cache
from codeken.kb.search.lexical.index import SHARD_BYTES
from codeken.kb.search.searcher import Searcher

WORDS = ["alpha", "beta", "gamma", "delta", "omega", "parse_url", "loadFile"]
QUERIES = ["alpha", "beta gamma", "parse url and load the omega file"]


@dataclass
class Texts:
    """A project that claims to be large enough for four shards, and remembers what was read."""

    cache_directory: Path
    texts: dict[str, str]
    read: set[str] = field(default_factory=set)

    def __post_init__(self):
        self.scan_keys = {path: text_hash(text) for path, text in sorted(self.texts.items())}
        self.digest = text_hash(repr(self.scan_keys))
        size = 3 * SHARD_BYTES // max(len(self.texts), 1)
        self.files = {path: FileRecord(path, "text", "utf-8", 1, "", size) for path in self.scan_keys}

    def text(self, path):
        self.read.add(path)
        return self.texts[path]

    def lines(self, path):
        return self.texts[path].split("\n")

    def definitions(self, path):
        return Outline()

    def excerpt(self, path, start, end):
        return "\n".join(self.texts[path].split("\n")[start - 1 : end])


def some_texts(seed=0, count=150):
    """So few words that most scores tie, in more files than a query looks at."""
    chance = random.Random(seed)
    return {f"{n}.c": " ".join(chance.choices(WORDS, k=chance.randint(1, 4))) for n in range(count)}


def answers(project):
    searcher = Searcher(project)
    return [searcher.search(query, 20, mode="lexical") for query in QUERIES]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return answers(Texts(tmp_path_factory.mktemp("fresh"), some_texts()))


def test_an_updated_index_ranks_and_scores_as_a_fresh_one(tmp_path):
    chance, texts = random.Random(1), some_texts()
    for step in range(3):
        edited, renamed, deleted = chance.sample(sorted(texts), 3)
        texts[edited] += " alpha" * 50
        texts[f"new{step}.c"] = texts.pop(renamed)
        del texts[deleted]
        assert answers(Texts(tmp_path / "kept", texts)) == answers(Texts(tmp_path / str(step), texts))
    assert len(list((tmp_path / "kept" / "lexical").iterdir())) == cache.KEPT_FOLDERS


@pytest.mark.parametrize("has_links", [True, False])
def test_an_edit_reads_only_its_shard(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "link", lambda *_: os.stat(tmp_path / "unsupported"))
    cache.open_index(Texts(tmp_path, some_texts()))
    unchanged, edited = Texts(tmp_path, some_texts()), Texts(tmp_path, some_texts() | {"7.c": "other"})
    cache.open_index(unchanged)
    cache.open_index(edited)
    assert not unchanged.read
    assert "7.c" in edited.read and len(edited.read) < 50


def rewrite(file, data):
    """Not in place: a thread of tantivy may still have the file mapped."""
    file.unlink()
    file.write_bytes(data)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    rewrite(file, data)


@pytest.mark.parametrize("damage", [flip_a_bit, Path.unlink, lambda file: rewrite(file, b"")])
@pytest.mark.parametrize("pattern", ["manifest", "0.places", "files/meta.json", "passages/*.idx"])
def test_damage_is_mended(tmp_path, expected, caplog, pattern, damage):
    cache.open_index(Texts(tmp_path, some_texts()))
    damage(next(tmp_path.glob(f"lexical/*/{pattern}")))
    assert answers(Texts(tmp_path, some_texts())) == expected
    again = Texts(tmp_path, some_texts())
    cache.open_index(again)
    assert not again.read and not caplog.text


def test_a_full_disk_costs_only_time(tmp_path, expected, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert answers(Texts(tmp_path, some_texts())) == expected
    assert "No space left" in caplog.text
    assert not list((tmp_path / "lexical").iterdir())


def test_a_reader_outlives_its_folder(tmp_path, expected):
    old = Searcher(Texts(tmp_path, some_texts()))
    old.prepare()
    for seed in (1, 2, 3):
        cache.open_index(Texts(tmp_path, some_texts(seed)))
    shutil.rmtree(tmp_path, ignore_errors=True)
    assert old.search(QUERIES[0], 20, mode="lexical") == expected[0]


def test_an_empty_project(tmp_path):
    assert answers(Texts(tmp_path, {})) == [[], [], []]


def keep_editing(folder, started):
    for number in range(10_000):
        cache.open_index(Texts(folder, some_texts() | {"7.c": f"edit {number}"}))
        started.set()


def test_writers_in_other_processes_may_run_or_be_killed(tmp_path, expected, monkeypatch):
    context = multiprocessing.get_context("spawn")
    started = context.Event()
    writers = [context.Process(target=keep_editing, args=(tmp_path, started)) for _ in range(2)]
    for writer in writers:
        writer.start()
    try:
        assert started.wait(60)
        for _ in range(8):
            assert answers(Texts(tmp_path, some_texts())) == expected
            time.sleep(0.05)
        assert all(writer.is_alive() for writer in writers)
    finally:
        for writer in writers:
            writer.kill()
            writer.join()
    assert answers(Texts(tmp_path, some_texts())) == expected
    monkeypatch.setattr(cache, "ABANDONED_SECONDS", -1)
    cache.open_index(Texts(tmp_path, some_texts(1)))
    assert len(list((tmp_path / "lexical").iterdir())) == cache.KEPT_FOLDERS


def test_a_huge_file_is_indexed_by_another_process_and_found_once(make_kb, monkeypatch):
    monkeypatch.setattr("codeken.kb.search.lexical.cache._build", lambda *_: pytest.fail("built in this process"))
    line = "needle " + "hay stack " * 220_000 + "needle lastword"
    snapshot = make_kb({"bundle.txt": line}).snapshot()
    for word in ("needle", "lastword"):
        assert [(hit.path, hit.start_line) for hit in snapshot.search(word)] == [("bundle.txt", 1)]
