"""What was cited or written earlier is never passed off as the code of today."""

import html
import re
import shutil

import pytest

from codeken.agents.model import Gateway
from codeken.evals.messages_server import MessagesServer
from codeken.kb import KnowledgeBase
from tests.support.projects import commit_all, write_files

from .conftest import client_for

MONEY = "RATE = 100\n\n\ndef to_cents(amount):\n    return round(amount * RATE)\n"
FILES = {
    "README.md": "# Shop\n\nSells things to people.\n",
    "app.py": MONEY,
    "sansio/app.py": "def other():\n    return 1\n\n\ndef more():\n    return 2\n",
    "shop/README.md": "# Inner\n\nAnother text entirely.\n",
    "shop/cart.py": "from app import to_cents\n\n\nclass Cart:\n"
    "    def __init__(self):\n        to_cents(1)\n\n\nCart()\n",
}


@pytest.fixture
def kb(tmp_path):
    kb = KnowledgeBase(tmp_path / "shop" / ".codeken")
    kb.index(write_files(tmp_path / "shop", FILES), vectors=False)
    return kb


def edit(kb, path, text):
    file = kb.snapshot().root / path
    file.unlink() if text is None else file.write_text(text)
    assert kb.refresh()


def links(markup):
    return {
        label: html.unescape(href) for href, label in re.findall(r'href="([^"]+)"[^>]*>([^<]+)</a>', markup["html"])
    }


def ask(kb):
    with MessagesServer(["It multiplies [app.py:4-5]."]) as server:
        client = client_for(kb, Gateway(server.model()))
        client.post("/api/chat", json={"question": "to_cents", "thread": "t"})
    return lambda **where: client.get("/api/threads/t", params=where).json()["turns"][0]


def test_a_citation_follows_its_lines_or_says_what_became_of_them(kb):
    turn = ask(kb)
    edit(kb, "app.py", "# note\n" * 60 + MONEY)
    assert [(c["start_line"], c["end_line"], c["verified"]) for c in turn()["citations"]] == [(64, 65, True)]
    assert links(turn()) == {"app.py:64-65": "#/files?path=app.py&lines=64-65"}

    edit(kb, "app.py", MONEY.replace("round", "int"))
    [citation] = turn()["citations"]
    assert (citation["verified"], turn()["supported"]) == (False, False)
    assert "have changed" in citation["problem"]

    edit(kb, "app.py", None)
    assert ("no such file" in turn()["citations"][0]["problem"], links(turn())) == (True, {})
    refused = client_for(kb).get("/api/file", params={"path": "app.py", "exact": True})
    assert (refused.status_code, "not in this snapshot" in refused.json()["error"]) == (404, True)


def test_a_citation_is_checked_against_the_snapshot_that_is_read(kb):
    edit(kb, "app.py", "def to_cents(amount):\n    pass\n\n\ndef old():\n    pass\n")
    commit = commit_all(kb.snapshot().root)
    kb.index(rev=commit, vectors=False)
    edit(kb, "app.py", MONEY)
    turn = ask(kb)
    assert [turn(**where)["citations"][0]["verified"] for where in ({}, {"rev": commit})] == [True, False]


@pytest.mark.parametrize("has_pins", [True, False])
def test_docs_outside_the_project_cite_the_right_file_through_edits(kb, cli, tmp_path, has_pins):
    assert cli("docs", "-o", tmp_path / "wiki", "--kb", kb.directory).status == 0
    if not has_pins:
        shutil.rmtree(kb.directory / "docs-pins")
    client = client_for(kb)

    def overview():
        return client.get("/api/reports/docs/page", params={"path": "README.md"}).json()

    assert links(overview())["README.md:3"].startswith("#/files?path=README.md&lines=3-3")
    assert bool(overview()["outdated"]) != has_pins
    if has_pins:
        edit(kb, "README.md", "<!-- a -->\n\n" + FILES["README.md"])
        assert (links(overview())["README.md:5"], overview()["outdated"]) == ("#/files?path=README.md&lines=5-5", {})
        edit(kb, "README.md", "# Shop\n\nBuys things from people.\n")
        assert "have changed" in overview()["outdated"][links(overview())["README.md:3"]]


def test_docs_are_found_and_searched_after_the_project_is_renamed(kb, cli, tmp_path):
    assert cli("docs", "-o", tmp_path / "shop" / "wiki", "--kb", kb.directory).status == 0
    kb.close()
    client = client_for(KnowledgeBase((tmp_path / "shop").rename(tmp_path / "store") / ".codeken"))
    found = client.get("/api/reports/docs/search", params={"query": "PEOPLE sells"}).json()
    assert found["matches"][0]["path"] == "README.md"
    assert "Sells things to people." in found["matches"][0]["text"]
    assert client.get("/api/reports/docs/search", params={"query": "sells giraffes"}).json()["total"] == 0


def test_the_state_changes_with_what_it_stands_for_and_nothing_else(kb, cli, tmp_path):
    client = client_for(kb)

    def changed_by(work):
        before = client.get("/api/state").json()
        work()
        return [topic for topic, stamp in client.get("/api/state").json().items() if stamp != before[topic]]

    assert changed_by(kb.refresh) == []
    assert changed_by(lambda: edit(kb, "app.py", MONEY + "\n")) == ["code"]
    assert changed_by(lambda: cli("docs", "-o", tmp_path / "wiki", "--kb", kb.directory)) == ["docs"]
    assert changed_by(lambda: ask(kb)) == ["threads"]
    assert client.get("/api/files").headers["Codeken-State"] == kb.snapshot().digest


def test_names_lead_to_definitions_and_a_class_to_its_constructor(kb):
    names = client_for(kb).get("/api/names", params={"path": "shop/cart.py"}).json()["names"]
    assert [(each["path"], each["line"]) for each in names["6"]["to_cents"]] == [("app.py", 4)]
    assert {each["symbol"] for each in names["9"]["Cart"]} == {"Cart", "Cart.__init__"}
    assert names["1"]["app"][0]["path"] == "app.py"


def test_signing_in_keeps_the_revision_and_a_browser_is_told_what_it_lacks(kb):
    client = client_for(kb, token="sesame")
    refused = client.get("/", headers={"Accept": "text/html"})
    assert (refused.status_code, refused.text.startswith("This server needs its token")) == (401, True)
    assert client.get("/?token=sesame&rev=v1", follow_redirects=False).headers["location"] == "/?rev=v1"
