import json

import pytest

from codeken.agents.convert.output import REPORT_FOLDER
from codeken.agents.latest import record_folder
from codeken.agents.model import Gateway
from codeken.app.http.syntax import styled_lines
from codeken.evals.messages_server import BAD_KEY, MessagesServer, Say
from tests.support.served import HOSTILE_FILE, PROJECT, SCRIPT

from .conftest import client_for


def events(response):
    assert response.headers["content-type"].startswith("text/event-stream")
    frames = [frame.split("\n") for frame in response.text.split("\n\n") if frame]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in frames]


def ask(kb, script, question="How are cents computed?"):
    with MessagesServer(script) as server:
        return events(client_for(kb, Gateway(server.model())).post("/api/chat", json={"question": question}))


@pytest.mark.parametrize(
    ("address", "command"),
    [
        ("search?query=cents&k=2", ["search", "cents", "-k", 2]),
        ("context?query=cents&budget=90", ["context", "cents", "--budget", 90]),
        ("files", ["files"]),
        ("symbols?path=cart.py", ["symbols", "cart.py"]),
        ("graph?path=cart.py", ["deps", "cart.py"]),
        ("callers?symbol=to_cents", ["callers", "to_cents"]),
    ],
)
def test_the_api_answers_as_the_command_line_does(cli, plain_kb, address, command):
    answer = client_for(plain_kb).get(f"/api/{address}").json()
    assert next(iter(answer.values()))
    assert answer == cli(*command, "--kb", plain_kb.directory, "--json").json


@pytest.fixture(scope="module")
def plain_kb(make_kb):
    return make_kb(PROJECT)


def test_a_long_file_comes_in_parts(client):
    first = client.get("/api/file", params={"path": "long.txt"}).json()
    assert (first["lines"], first["end_line"]) == (6000, 5000)
    assert client.get("/api/file", params={"path": "long.txt", "start_line": 6000}).json()["text"] == "line 6000"
    assert client.get("/api/file", params={"path": "long.txt", "start_line": 6001}).status_code == 400


@pytest.mark.parametrize("path", ["a.py", "a.pl", "a.md", "a.html", "a.unknown"])
def test_styling_never_changes_the_text(path):
    lines = ["", '\ufeffx = """a', "\tb\x0c\u2028", f'""" # {SCRIPT}', "```python", "if 1: pass", "```", ""]
    assert ["".join(text for _, text in runs) for runs in styled_lines(path, lines, 2, 8)] == lines[1:]


def test_only_the_knowledge_base_is_served_never_the_disk(kb, client):
    root = kb.snapshot().root
    (root.parent / "outside.txt").write_text("private")
    (root / ".env").write_text("private")
    for path in ("../outside.txt", str(root.parent / "outside.txt"), ".env", "logo.png"):
        assert client.get("/api/file", params={"path": path}).status_code == 404
    for path in ("/static/%2e%2e/http/server.py", "/static/__init__.py", "/api/reports/docs/page?path=../outside.txt"):
        assert client.get(path).status_code == 404


def test_every_tool_can_be_called(client):
    assert "to_cents" in client.post("/api/tools/read_file", json={"path": "money.py"}).json()["text"]
    assert client.post("/api/tools/read_file", json={"file": 1}).status_code == 400


def test_chat_works_with_no_model_and_keeps_its_threads(client):
    stream = events(client.post("/api/chat", json={"question": "to_cents", "thread": "a/b c"}))
    assert [name for name, _ in stream] == ["thread", "evidence", "answer"]
    assert {"name": "a/b c", "title": "to_cents", "pending": False} in client.get("/api/threads").json()["threads"]
    [turn] = client.get("/api/threads/a/b c").json()["turns"]
    assert (turn["html"], turn["evidence"]) == (stream[-1][1]["html"], stream[-1][1]["evidence"])
    assert client.delete("/api/threads/a/b c").status_code == 204
    assert client.get("/api/threads/a/b c").status_code == 404


def test_a_bad_question_gets_a_status_and_a_failed_model_an_event(kb, client):
    assert client.post("/api/chat", json={"question": "why", "file": "nowhere.py"}).status_code == 400
    assert ask(kb, [BAD_KEY])[-1][0] == "error"


def test_an_answer_streams_and_its_only_links_are_checked_citations(kb):
    text = f"It says hello [shop/__init__.py:1-3] {SCRIPT} [away](http://site.invalid) ![x](http://site.invalid/x.png)"
    stream = ask(kb, [text], "greet a customer")
    assert "".join(data["text"] for name, data in stream if name == "token") == text
    html = stream[-1][1]["html"]
    assert 'href="#/files?path=shop%2F__init__.py&amp;lines=1-3">shop/__init__.py:1-3</a>' in html
    assert html.count("<a ") == 1
    assert "<script" not in html
    assert "<img" not in html


def test_only_mermaid_from_the_diagram_tool_is_drawn(kb):
    def repeat_and_invent(request):
        real = request.user[request.user.index("```mermaid") : request.user.rindex("```") + 3]
        return f"See [shop/money.py:4-5].\n\n{real.replace('  ', '    ')}\n\n```mermaid\nflowchart TB\n  a --> b\n```"

    answer = ask(kb, [Say(calls=[("diagram", {"kind": "classes"})]), repeat_and_invent])[-1][1]
    assert [text.split()[0] for text in answer["diagrams"]] == ["classDiagram"]
    assert "a --&gt; b" in answer["html"]


def test_docs_link_to_each_other_and_to_source_lines_within_the_page(plain_kb, cli, tmp_path):
    client = client_for(plain_kb)
    assert client.get("/api/reports/docs").json() == {"pages": []}
    assert cli("docs", "-o", tmp_path, "--kb", plain_kb.directory).status == 0
    (tmp_path / "notes.md").write_text("# Not ours")
    pages = [page["path"] for page in client.get("/api/reports/docs").json()["pages"]]
    assert pages[0] == "README.md"
    assert "notes.md" not in pages
    html = "".join(client.get("/api/reports/docs/page", params={"path": page}).json()["html"] for page in pages)
    assert 'href="#/docs?page=risks.md"' in html
    assert 'href="#/files?path=shop%2Fmoney.py&amp;lines=4-5"' in html
    assert html.count("<a ") == html.count('<a href="#')
    assert HOSTILE_FILE not in html


def test_a_conversion_report_has_a_page_for_each_file(plain_kb, tmp_path):
    (tmp_path / REPORT_FOLDER).mkdir()
    report = "# Shop\n\n## a\\_b.pm\n\n````text\n```\n## a Perl comment\n````\n\n## c.pm\n"
    (tmp_path / REPORT_FOLDER / "report.md").write_text(report)
    record_folder(plain_kb.directory, "conversion", tmp_path)
    pages = client_for(plain_kb).get("/api/reports/conversion").json()["pages"]
    assert [page["title"] for page in pages] == ["Shop", "a_b.pm", "c.pm"]
