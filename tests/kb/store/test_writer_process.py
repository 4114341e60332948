from contextlib import suppress

import psutil
import pytest

from codeken.kb.errors import BusyError, StoreError
from codeken.kb.store import sync
from codeken.kb.store.chroma.client import Record
from codeken.kb.store.chroma.process import writer_process
from codeken.kb.store.store import Store
from tests.kb.store.conftest import everything
from tests.support.projects import write_files

NOTE = Record("note", {"text": "Gebühr", "lines": 3, "is_target": False})


def test_its_writes_are_read_here_once_it_has_let_go_of_the_lock(kb):
    store = Store(kb.directory)
    with store.chroma.reading() as chroma:
        gone, *kept = sorted(chroma.ids("chunks"))
    with writer_process(kb.directory) as writer:
        writer.put("chunks", [NOTE])
        writer.delete("chunks", [gone])
        with pytest.raises(BusyError), store.chroma.reading():
            pass
    with store.chroma.reading() as chroma:
        assert chroma.ids("chunks") == {*kept, NOTE.id}
        assert list(chroma.get("chunks", [NOTE.id])) == [NOTE]


def test_a_failure_inside_chroma_is_reported_and_healed(kb, root):
    with pytest.raises(StoreError, match="Chroma failed"), writer_process(kb.directory) as writer:
        writer.put("chunks", [NOTE, NOTE])
    assert Store(kb.directory).is_dirty
    kb.index(root)
    assert kb.verify().ok


def test_its_death_commits_nothing_and_the_next_run_heals(kb, root, monkeypatch):
    monkeypatch.setattr(sync, "LARGE_UPDATE_FILES", 1)
    before = everything(kb.snapshot())
    write_files(root, {"new.py": "x = 1\n"})

    def kill_writer(*_):
        while not Store(kb.directory).is_dirty:
            pass
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):  # an earlier call may have killed it
                if "chroma.process" in " ".join(child.cmdline()):
                    child.kill()

    with pytest.raises(StoreError, match="writes to Chroma died"):
        kb.index(root, progress=kill_writer)
    assert everything(kb.snapshot()) == before
    kb.index(root)
    assert "new.py" in kb.snapshot().files
    assert kb.verify().ok


def test_it_leaves_the_mark_of_an_earlier_crash(kb):
    (kb.directory / "chroma.dirty").touch()
    with writer_process(kb.directory):
        pass
    assert Store(kb.directory).is_dirty
