from codeken.kb.index import lexical
from codeken.kb.search.lexical import cache

FILES = {f"part{n}.txt": "".join(f"ledger entry {n} {line} {'x' * 900}\n" for line in range(300)) for n in range(8)}


def test_children_build_every_shard_as_one_process_would(make_kb, monkeypatch):
    alone = make_kb(FILES).snapshot()
    monkeypatch.setattr(lexical, "HUGE_PROJECT_BYTES", 1)
    monkeypatch.setattr(lexical, "FILES_PER_CHILD", 1)
    monkeypatch.setattr(lexical, "cores", lambda: 3)
    monkeypatch.delattr(cache, "_build")

    shared = make_kb(FILES).snapshot()

    assert len(cache.shard_paths(shared)) == 2
    assert shared.search("entry 7 250", mode="lexical") == alone.search("entry 7 250", mode="lexical")
    assert len(list((shared.cache_directory / "lexical").iterdir())) == 1
