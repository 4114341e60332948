"""No secret's value leaves the machine, and none is lost."""

import json
import re

import pytest

from codeken.agents import chat_agent, docs_agent
from codeken.evals.documentation.scripted import stand_in
from codeken.evals.messages_server import MessagesServer
from codeken.kb.records import SECRET_PLACEHOLDER
from codeken.tools import CodeRetriever, build_context, retrieval_tools
from tests.agents.convert import scripted
from tests.app.http.conftest import client_for

MARK = "madeUp"
FILES = {
    "shop/settings.py": '"""Settings of the shop."""\nSECRET_KEY = "A1madeUp01xyz"\n',
    "config.yml": "mail:\n  password: B2madeUp02xyz\n",
    "application.properties": "spring.datasource.password=C3madeUp03xyz\n",
    "shop/db.py": (
        'DSN = "Server=db;User Id=sa;Password=D4madeUp04xyz;"\n'
        'URL = "postgres://shop:E5madeUp05xyz@db/shop"\n\n\n'
        'def connect(host, password="F6madeUp06xyz"):\n'
        '    """Opens the database, as with password="G7madeUp07xyz" in production."""\n'
        "    return host, password\n"
    ),
    "shop/app.py": "from shop.db import connect\n\n\ndef start(form):\n    password = form.password\n    connect(1)\n",
    "config/secrets.yml": "production:\n  stripe: H8madeUp08xyz\n",
    "credentials.json": '{"client_secret": "I9madeUp09xyz"}\n',
    ".my.cnf": "[client]\npassword=J1madeUp10xyz\n",
    "terraform.tfvars": 'db_password = "K2madeUp11xyz"\n',
}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES)


def test_each_is_listed_with_its_line_and_the_store_keeps_it(kb, cli):
    listed = cli("secrets", "--kb", kb.directory, "--json")
    assert {"path": "config.yml", "line": 2, "name": "password"} in listed.json["secrets"]
    assert len(listed.json["secrets"]) == 11 and MARK not in listed.stdout
    assert cli("index", "--kb", kb.directory, "--no-vectors", "--json").json["secrets"] == 11
    assert cli("cat", "shop/db.py", "--kb", kb.directory).stdout == FILES["shop/db.py"]
    assert kb.snapshot().text("config.yml") == FILES["config.yml"]


def test_no_tool_shows_a_value(kb):
    tools = {tool.name: tool for tool in retrieval_tools(kb)}
    shown = [tools["read_file"].invoke({"path": path}) for path in FILES]
    shown += [
        tools["find_symbol"].invoke({"symbol": "connect"}),
        tools["callers"].invoke({"symbol": "connect"}),
        tools["semantic_ir"].invoke({"path": "shop/db.py", "detail": True}),
        tools["syntax_tree"].invoke({"path": "shop/db.py", "budget": 5000}),
        build_context(kb, ["password of the database"]).text,
        *(document.page_content for document in CodeRetriever(kb=kb).invoke("password")),
        *(chunk.text for chunk in kb.masked().snapshot().chunks("shop/db.py")),
    ]
    assert [text for text in shown if MARK in text] == []
    assert re.search(r"2\t  password: REDACTED_\w+$", shown[1], re.MULTILINE)
    assert "password = form.password" in shown[4]
    assert list(kb.masked().snapshot().grep(MARK)) == []


def test_context_over_http_shows_no_value(kb):
    context = client_for(kb).get("/api/context", params={"query": "password of the database"}).text
    assert "REDACTED" in context and MARK not in context


def test_the_masked_syntax_tree_fits_the_masked_text(kb):
    snapshot = kb.masked().snapshot()
    leaves = [node.text for node in snapshot.syntax_nodes("shop/db.py") if node.text]
    assert "".join("".join(leaves).split()) == "".join(snapshot.text("shop/db.py").split())


def test_no_request_or_page_holds_a_value(kb, tmp_path):
    with MessagesServer(stand_in(24_000)) as server:
        docs_agent(kb, server.model()).invoke({"output": str(tmp_path), "html": True})
    with MessagesServer(lambda request: "The code does not say.") as chat:
        chat_agent(kb, chat.model()).invoke({"question": "Which password opens the database?"})
    sent = json.dumps([request.body for request in [*server.requests, *chat.requests]])
    pages = "".join(file.read_text("utf-8", "replace") for file in tmp_path.rglob("*") if file.is_file())
    assert SECRET_PLACEHOLDER.search(sent) and SECRET_PLACEHOLDER.search(pages)
    assert MARK not in sent and MARK not in pages


def test_conversion_puts_the_value_back_and_refuses_code_that_drops_it(make_kb, tmp_path):
    kb = make_kb(
        {"lib/Db.pm": "package Db;\nsub login {\n  my $password = 'L3madeUp\\'12xyz';\n  return $password;\n}\n1;\n"}
    )

    def model(request):
        literal = re.search(r"'REDACTED.*'", scripted.task(request))
        value = literal[0] if literal and "is gone" in request.user else "'guessed'"
        return scripted.Translator({"login": f"def login():\n    return {value}"})(request)

    result, requests = scripted.run(kb, model, tmp_path)
    converted = {}
    exec((tmp_path / result.files[0].target).read_text(), converted)
    assert converted["login"]() == "L3madeUp'12xyz"
    reports = "".join(file.read_text() for file in tmp_path.rglob("report.*"))
    assert "REDACTED" in reports and MARK not in reports + json.dumps([request.body for request in requests])


@pytest.mark.parametrize(
    ("setting", "in_sight"),
    [
        ('allow = ["*.yml"]', {"config.yml", "config/secrets.yml"}),
        ('allow = ["shop/:SECRET_KEY"]', {"shop/settings.py"}),
        ("mask = false", FILES.keys() - {"shop/app.py"}),
    ],
)
def test_false_alarms_can_be_allowed_without_indexing_again(kb, setting, in_sight):
    file = kb.snapshot().root / "codeken.toml"
    file.write_text(f"[secrets]\n{setting}\n")
    try:
        assert {path for path in FILES if MARK in kb.masked().snapshot().text(path)} == in_sight
    finally:
        file.unlink()
