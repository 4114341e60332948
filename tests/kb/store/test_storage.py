import base64
import hashlib
import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import chromadb
import pytest
import zstandard

from codeken.evals.store.project import HashedWords
from codeken.kb import CodekenError, InputError, KnowledgeBase
from codeken.kb.graph.linker import Linker
from codeken.kb.index import scanning
from codeken.kb.snapshot import CHUNK_TYPES
from tests.kb.store.conftest import SHOP
from tests.support.projects import WordEmbeddings, build_kb, write_files


def stock_records(kb, **where):
    clauses = [{key: value} for key, value in where.items()]
    with chromadb.PersistentClient(str(kb.directory / "chroma")) as client:
        return client.get_collection("chunks").get(where={"$and": clauses} if clauses[1:] else clauses[0])["metadatas"]


def test_a_parsed_file_has_all_seven_chunk_types(kb):
    chunks = kb.snapshot().chunks("cart.py")
    assert {chunk.chunk_type for chunk in chunks} == set(CHUNK_TYPES)
    assert len({chunk.name for chunk in chunks}) == len(chunks)
    for chunk in chunks:
        assert chunk.name.startswith("source_")
        assert chunk.content_hash == hashlib.sha256(chunk.text.encode()).hexdigest()
        assert (chunk.source_file_path, chunk.file_directory, chunk.file_name) == ("shop/cart.py", "shop", "cart.py")
        assert (chunk.doc_type == "dependency") == (chunk.chunk_type == "dependency")


def test_a_stock_client_filters_the_same_chunks(kb):
    stored = stock_records(kb, source_file_path="shop/cart.py", is_target=False)
    chunks = [chunk for chunk in kb.snapshot().chunks("shop/cart.py") if chunk.chunk_type != "ast_node"]
    assert {(r["name"], r["start_line"]) for r in stored} == {(c.name, c.start_line) for c in chunks}
    [tree] = stock_records(kb, source_file_path="shop/cart.py", chunk_type="ast_json")
    assert json.loads(zstandard.decompress(base64.b64decode(tree["packed_text"])))


def test_an_edit_leaves_no_stale_record_in_chroma(kb, root):
    write_files(root, {"shop/money.py": "def floor_cents(amount):\n    return amount // 1\n"})
    kb.index(root)
    [code] = stock_records(kb, source_file_path="shop/money.py", chunk_type="code")
    assert "floor_cents" in code["text"]
    assert kb.verify().ok


@pytest.mark.parametrize("seed", range(2))
def test_any_text_comes_back_whole_from_either_store(tmp_path, seed):
    chance = random.Random(seed)
    bits = ["def f():", "sub g {", "}", "\n", "\n", "\r\n", "\r", "\f", "\u2028", " " * 40, "é", "漢", "🎉", '"', "\\"]
    files = {}
    for number in range(40):
        text = "".join(chance.choices(bits, k=chance.choice([0, 3, 60, 3000])))
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
        files[f"f{number}.{chance.choice(['py', 'pm', 'txt', 'md'])}"] = text.encode(encoding)
    files["large.txt"] = base64.encodebytes(chance.randbytes(500_000))
    kb = build_kb(tmp_path, files)
    shutil.rmtree(tmp_path / "project")
    assert {path: kb.snapshot().data(path) for path in kb.snapshot().files} == files

    kb.close()
    (kb.directory / "catalog.sqlite3").unlink()
    assert kb.verify(repair=True).ok
    assert {path: kb.snapshot().data(path) for path in kb.snapshot().files} == files


def test_a_large_tree_is_split_and_joins_again(tmp_path):
    kb = build_kb(tmp_path, {"big.py": "".join(f"def f{n}(a):\n    return a + {n}\n" for n in range(1500))})
    parts = kb.snapshot().chunks("big.py", "ast_json")
    assert len(parts) > 1
    assert [part.ast_part_index for part in parts] == list(range(len(parts)))
    assert json.loads("".join(part.text for part in parts))


def test_the_two_sides_never_mix(kb, root):
    write_files(root / "ported", {"shop/money.py": "def round_cents(amount):\n    return 'ported'\n"})
    kb.index(root / "ported", target=True)
    assert kb.refresh()
    for mode in ("lexical", "vector"):
        assert all("ported" not in hit.text for hit in kb.snapshot().search("round cents", mode=mode))
        hits = kb.snapshot(target=True).search("round cents", mode=mode)
        assert hits
        assert all("ported" in hit.text for hit in hits)
    assert all(chunk.name.startswith("target_") for chunk in kb.snapshot(target=True).chunks("money.py"))
    assert {record["source_file_path"] for record in stock_records(kb, is_target=True)} == {"shop/money.py"}


def test_vector_search_answers_from_chroma(kb):
    def nearest():
        vectors = kb.snapshot().vectors
        return vectors.nearest(vectors.embed_query("add up the prices in the basket"), 1)

    assert [near.path for near in nearest()] == ["shop/cart.py"]
    assert kb.snapshot().search("zebra", mode="vector"), "no word matches, so only vectors can answer"
    kb.close()
    with chromadb.PersistentClient(str(kb.directory / "chroma")) as client:
        client.delete_collection("vectors")
    with pytest.raises(CodekenError, match="lost its vectors"):
        nearest()
    assert kb.snapshot().search("zebra", mode="vector") == []


def test_only_what_changed_is_scanned_and_embedded(kb, root, embedder):
    embedder.embedded.clear()
    write_files(root, {"shop/money.py": SHOP["shop/money.py"] + "\n\ndef add_tax(net):\n    return net * 1.2\n"})
    (root / "notes.txt").unlink()
    report = kb.index(root)
    assert (report.files, report.parsed, report.unchanged, report.removed) == (3, 1, 2, 1)
    assert report.embedded == len(embedder.embedded) > 0
    assert not any("basket" in text for text in embedder.embedded)


def test_vectors_resume_and_follow_a_change_of_embedder(tmp_path, root):
    first = WordEmbeddings()
    kb = KnowledgeBase(tmp_path / "kb", embedder=first)
    kb.index(root, vectors=False)
    total = kb.snapshot().vectors.backlog()
    assert kb.embed(limit=2) == 2
    assert kb.index(root).embedded == total - 2
    assert len(first.embedded) == total

    class Shorter(WordEmbeddings):
        def embed_query(self, text):
            return super().embed_query(text)[:32]

    changed = KnowledgeBase(tmp_path / "kb", embedder=Shorter())
    assert changed.index(root).embedded == total
    assert changed.snapshot().search("prices in the basket", mode="vector")
    assert changed.verify().ok


def test_an_embedder_that_cannot_be_had_costs_only_the_vectors(tmp_path, root, caplog):
    (tmp_path / "no-model").mkdir()
    kb = KnowledgeBase(tmp_path / "kb", embedder=tmp_path / "no-model")
    assert kb.index(root).embedded == 0
    assert "lexical" in caplog.text
    assert kb.snapshot().search("round_cents")[0].path == "shop/money.py"


def test_a_project_moves_with_its_knowledge_base(root, tmp_path):
    with KnowledgeBase(root / ".codeken") as kb:
        kb.index(root, vectors=False)
    moved = root.rename(tmp_path / "moved")
    write_files(moved, {"new.py": "x = 1\n"})
    kb = KnowledgeBase(moved / ".codeken")
    assert kb.refresh()
    assert "new.py" in kb.snapshot().files


def test_a_knowledge_base_that_moves_alone_keeps_its_files(root, tmp_path, caplog):
    with KnowledgeBase(root / ".codeken") as kb:
        kb.index(root, vectors=False)
    backups = write_files(tmp_path / "backups", {"diary.txt": "private\n"})
    kb = KnowledgeBase((root / ".codeken").rename(backups / ".codeken"))
    assert not kb.refresh()
    assert "the folder project is gone" in caplog.text
    with pytest.raises(InputError, match="index PATH"):
        kb.index()
    assert list(kb.snapshot().files) == sorted(SHOP.keys() - {"logo.png"})


@pytest.mark.parametrize("name", ["missing", "empty"])
def test_a_folder_with_nothing_to_index_leaves_nothing_behind(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=name):
        KnowledgeBase(tmp_path / name / ".codeken").index(tmp_path / name)
    assert not (tmp_path / name / ".codeken").exists()


def test_a_dotenv_in_the_project_does_not_configure_chroma(root):
    (root / ".env").write_bytes(b"CHROMA_SERVER_HTTP_PORT=nonsense\nNAME=\xff\xfe\n")
    command = [sys.executable, "-m", "codeken.app.cli", "index", ".", "--no-vectors"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_file_that_trips_the_linker_or_the_summaries_stops_no_other(tmp_path, root, monkeypatch, caplog):
    def failing_for_money(function, path_of):
        return lambda *given: 1 / 0 if path_of(given[-1]) == "shop/money.py" else function(*given)

    monkeypatch.setattr(Linker, "resolve", failing_for_money(Linker.resolve, str))
    monkeypatch.setattr(scanning, "summaries", failing_for_money(scanning.summaries, lambda scan: scan.file.path))
    kb = KnowledgeBase(tmp_path / "kb")
    assert kb.index(root, vectors=False).files == 4
    assert [edge.source for edge in kb.snapshot().dependencies().edges] == ["shop/cart.py"]
    assert "shop/money.py is stored without its edges" in caplog.text
    assert "shop/money.py is stored without its vectors" in caplog.text


def test_an_embedder_that_fails_leaves_the_stored_vectors(kb, root):
    class Offline(WordEmbeddings):
        def embed_query(self, text):
            raise ConnectionError("no network")

    before = kb.snapshot().vectors.count()
    assert KnowledgeBase(kb.directory, embedder=Offline()).index(root).embedded == 0
    assert kb.snapshot().vectors.count() == before > 0


@pytest.mark.parametrize("theirs", ["cache", "chroma"])
def test_a_folder_whose_files_would_be_erased_is_refused(tmp_path, root, theirs):
    folder = write_files(tmp_path / "mine", {f"{theirs}/precious.txt": "keep\n"})
    with pytest.raises(InputError, match="holds other files"):
        KnowledgeBase(folder).index(root)


def test_a_knowledge_base_of_format_1_still_opens(tmp_path):
    """Never make the archive again: it stands for the knowledge bases that users have."""
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    with KnowledgeBase(tmp_path / ".codeken", embedder=HashedWords()) as kb:
        assert kb.verify().problems == ()
        snapshot = kb.snapshot()
        assert snapshot.data("notes.txt") == SHOP["notes.txt"]
        assert "total" in [symbol.name for symbol in snapshot.symbols("shop/cart.py")]
        assert snapshot.search("add up the prices in the basket", mode="vector")[0].path == "shop/cart.py"
        assert kb.snapshot(rev="v1").files == snapshot.files
        write_files(tmp_path, {**SHOP, "new.py": "x = 1\n"})
        assert kb.index().files == 5
        assert kb.verify().ok


def test_scoring_every_vector_ranks_as_chroma_does_and_needs_no_chroma(kb, root, embedder):
    kb.index(write_files(root.with_name("port"), {"basket.py": "def prices_in_basket():\n    pass\n"}), target=True)
    queries = ("add up the prices in the basket", "round an amount", "zebra")
    expected = [kb.snapshot().search(query, mode="vector") for query in queries]
    kb.close()
    shutil.rmtree(kb.directory / "chroma")
    exact = KnowledgeBase(kb.directory, embedder=embedder, exact_vectors=True).snapshot()
    assert [exact.search(query, mode="vector") for query in queries] == expected


def test_summaries_are_embedded_during_the_scan_and_only_once(tmp_path, embedder):
    files = {"many.py": "".join(f"def job_{n}(x):\n    return x\n" for n in range(300))}

    def wait_for_vectors(stage, *_):
        deadline = time.monotonic() + 60
        while stage == "Linking" and not embedder.embedded:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    kb = KnowledgeBase(tmp_path / "kb", embedder=embedder)
    report = kb.index(write_files(tmp_path / "project", files), progress=wait_for_vectors)
    assert report.embedded == len(embedder.embedded) == len(set(embedder.embedded)) == 301
