import re

import pytest

from codeken.agents.writing.material import Note, batches, size
from codeken.agents.writing.purpose import first_sentence
from codeken.evals.documentation.scripted import files_shown, made_up_project, stand_in
from codeken.evals.messages_server import MessagesServer
from tests.agents.docs.shop import SHOP, edit


@pytest.fixture
def summarize(cli):
    def run(kb, *scope):
        with MessagesServer(stand_in(2_500)) as server:
            options = ("--base-url", server.url, "--max-prompt-tokens", 2_500, "--json")
            result = cli("summarize", *scope, "--kb", kb.directory, *options)
        assert result.status == 0 and all(request.tokens <= 2_500 for request in server.requests)
        return result.json, server.requests

    return run


def test_with_no_model_it_comes_from_docs_and_the_outline(make_kb, cli):
    where = ("--kb", make_kb(SHOP).directory)
    file = cli("summarize", "prices.py", "--json", *where).json
    assert "Works out what an order costs. [shop/billing/prices.py:1-1]" in file["summary"]
    assert "`tax`: What the state takes. [shop/billing/prices.py:11-13]" in file["summary"]
    assert "Used by 1 file: `shop/web/views.py`" in file["summary"]
    assert {"path": "shop/billing/prices.py", "start_line": 11, "end_line": 13}.items() <= file["citations"][-1].items()
    assert "`checkout`" in cli("summarize", "shop/web", *where).stdout
    assert "sells tea" in cli("summarize", *where).stdout
    assert cli("summarize", "nowhere", *where).status == 2


def test_a_folder_is_built_bottom_up_and_only_changes_are_paid_for(make_kb, summarize):
    files = made_up_project(240, areas=3)
    kb = make_kb(files)
    result, requests = summarize(kb, "big")
    assert {path for request in requests for path in files_shown(request)} == files.keys()
    assert len(requests) > 5 and result["citations"][0]["verified"]
    assert summarize(kb, "big")[1] == []
    edit(kb, "big/area1/module100.py", "    return record[100]", "    value = record[100]\n    return value")
    assert len(summarize(kb, "big")[1]) == 2  # its batch, and the whole


def test_every_line_of_a_long_file_is_read(make_kb, summarize):
    _, requests = summarize(make_kb({"long.py": "".join(f"value_{n} = {n}\n" for n in range(1_000))}), "long.py")
    assert len({name for request in requests for name in re.findall(r"value_\d+", request.user)}) == 1_000


def test_batches_fit_even_when_one_line_does_not():
    notes = [Note.of("a.js", "File a.js\n" + "漢x " * 5_000), *(Note.of(f"b/{n}", f"File {n}") for n in range(300))]
    runs = batches(notes, 200)
    assert all(0 < size([Note.of(note.path, note.text) for note in run]) <= 200 for run in runs)
    assert [note for run in runs for note in run][-300:] == notes[1:]


@pytest.mark.parametrize(
    "doc, gist",
    [
        ("Wraps a :class:`~app.View`, e.g. ``Home``. More.", "Wraps a `app.View`, e.g. `Home`."),
        ("Calls C<run> on L<Mojo::Base>. More.", "Calls `run` on Mojo::Base."),
        ("Read a tag\nInputs: 0) file", "Read a tag"),
        ("File: Tags.pl\n\nDescription: Writes tags\n\nRevisions: none", "Writes tags"),
        ("Copyright (c) 2020 Someone\n\nDoes the\nwork.\n\nMore.", "Does the work."),
    ],
)
def test_the_gist_of_a_doc(doc, gist):
    assert first_sentence(doc) == gist
