"""Never make the archive again: it stands for the threads, docs and conversions that users have."""

import shutil
from pathlib import Path

import pytest

from codeken.agents.chat.threads import Threads
from codeken.kb import KnowledgeBase
from tests.agents.convert import scripted
from tests.agents.docs.shop import document
from tests.app.http.conftest import client_for


@pytest.fixture
def kb(tmp_path):
    root = tmp_path / "tax"
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), root)
    with KnowledgeBase(root / ".codeken") as base:
        base.index(root, include=["lib/"], vectors=False)
        yield base


def test_a_thread_is_whole(kb):
    [turn] = Threads(kb).turns("tax")
    assert (turn.question, turn.answer) == ("What is added to the net price?", "A fifth is added [lib/Tax.pm:4-7].")
    assert [citation.verified for citation in turn.citations] == [True]


def test_a_citation_with_no_pin_holds_until_its_file_changes(kb):
    def verdicts():
        [turn] = client_for(kb).get("/api/threads/tax").json()["turns"]
        return [(citation["verified"], citation["problem"]) for citation in turn["citations"]]

    assert verdicts() == [(True, "")]
    file = kb.snapshot().root / "lib/Tax.pm"
    file.write_text("# a new first line\n" + file.read_text())
    kb.refresh()
    assert verdicts() == [(False, "the file may have changed since these lines were cited")]


def test_a_thread_goes_on_and_can_be_deleted(kb):
    list(Threads(kb).ask(None, "rate", thread="tax"))
    assert [turn.question for turn in Threads(kb).turns("tax")] == ["What is added to the net price?", "rate"]
    assert Threads(kb).titles() == {"tax": "What is added to the net price?"}
    Threads(kb).delete("tax")
    assert Threads(kb).names() == []


def test_docs_keep_their_prose_without_a_request(kb):
    folder = kb.snapshot().root / "manual"
    result, requests = document(kb, folder, [])
    assert result["ok"] and requests == []
    assert "It adds the tax" in (folder / "components/tax.md").read_text()


def test_a_conversion_is_not_paid_for_again(kb):
    folder = kb.snapshot().root / "ported"
    result, requests = scripted.run(kb, [], folder)
    assert result.ok and requests == []
    assert "return net * 1.2" in (folder / "tax.py").read_text()
