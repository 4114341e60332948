import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import chromadb
import pytest

from codeken.evals.store.project import HashedWords
from codeken.kb import CodekenError, InputError, KnowledgeBase
from codeken.kb.index import pipeline, recovery, scanning
from codeken.kb.search.summaries import summaries
from codeken.kb.store.chroma import server as server_module
from codeken.kb.store.chroma.records import read_manifests
from codeken.kb.store.store import Store
from tests.kb.store.conftest import everything
from tests.support.projects import WordEmbeddings, commit_all, write_files


class ChromaRun:
    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}"

    def start(self):
        program = shutil.which("chroma", path=Path(sys.executable).parent)
        command = [program, "run", "--path", self.folder, "--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        raise AssertionError("chroma run did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = ChromaRun(tmp_path_factory.mktemp("chroma"))
    running.start()
    yield running
    running.stop()


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(server_module, "RETRY_DELAYS", (0.01, 0.01))


@pytest.fixture
def connect(server, tmp_path):
    return lambda name, project: KnowledgeBase(
        tmp_path / name, embedder=WordEmbeddings(), chroma_url=server.url, project=project
    )


def test_a_colleague_attaches_with_no_source_and_follows_changes(connect, root):
    owner = connect("owner", "shop")
    owner.index(root)
    commit_all(root)
    owner.index(root, rev="HEAD")
    assert not (owner.directory / "chroma").exists()

    colleague = connect("colleague", "shop")
    assert everything(colleague.snapshot()) == everything(owner.snapshot())
    assert colleague.snapshot().root is None
    assert colleague.snapshot().search("add up the prices in the basket", mode="vector")[0].path == "shop/cart.py"
    assert len(colleague.snapshots()) == 2

    write_files(root, {"tax.py": "def add_tax(net):\n    return net * 1.2\n"})
    owner.index(root)
    owner.drop("HEAD")
    later = KnowledgeBase(colleague.directory)
    assert later.refresh()
    assert everything(later.snapshot()) == everything(owner.snapshot())
    assert len(later.snapshots()) == 1
    assert later.verify().ok
    assert owner.verify().ok


def test_projects_with_one_folder_name_stay_apart(connect, tmp_path, server, cli):
    for team in ("a", "b"):
        connect(team, None).index(write_files(tmp_path / f"of-{team}" / "src", {f"{team}.py": "x = 1\n"}))
    name = connect("a", None).project
    unsure = cli("files", "--kb", tmp_path / "c", "--chroma-url", server.url, "--project", "src")
    assert unsure.status == 2
    assert name in unsure.stderr
    found = cli("files", "--kb", tmp_path / "c", "--chroma-url", server.url, "--project", name, "--json")
    assert [file["path"] for file in found.json["files"]] == ["a.py"]


def test_a_local_knowledge_base_moves_to_the_server(kb, connect, root):
    expected = everything(kb.snapshot())
    kb.close()
    assert connect("kb", "moved").index(root).parsed == 0
    colleague = connect("colleague", "moved")
    assert everything(colleague.snapshot()) == expected
    assert colleague.snapshot().vectors.backlog() == 0


def test_a_shared_project_is_not_replaced_by_a_folder_that_nobody_named(server, root, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(root)
    refused = cli("index", "--kb", tmp_path / "empty", "--chroma-url", server.url, "--project", "shop")
    assert refused.status == 2
    assert "name the folder" in refused.stderr


def test_a_knowledge_base_never_answers_for_another_project(connect, root):
    connect("owner", "first").index(root, vectors=False)
    with pytest.raises(InputError, match="belongs to the project first"):
        connect("owner", "second").refresh()


def test_a_process_that_was_open_follows_the_move_to_the_server(kb, connect, root):
    connect("kb", "followed").index(root)
    write_files(root, {"new.py": "x = 1\n"})
    assert kb.refresh()
    assert "new.py" in connect("colleague", "followed").snapshot().files
    assert not (kb.directory / "chroma").exists()


def test_a_colleague_takes_the_owners_vectors_and_does_not_erase_them(connect, root):
    owner = connect("owner", "embedded")
    owner.index(root, vectors=False)
    colleague = connect("colleague", "embedded")
    assert colleague.refresh()
    total = owner.embed()
    assert KnowledgeBase(colleague.directory, embedder=HashedWords()).embed() == 0
    assert colleague.snapshot().vectors.count() == total
    assert owner.verify().ok


def test_index_fills_a_server_that_was_wiped(connect, root, server):
    owner = connect("owner", "wiped")
    owner.index(root)
    client = chromadb.HttpClient(server.url, settings=chromadb.Settings(anonymized_telemetry=False))
    for name in ("chunks", "files", "vectors"):
        client.delete_collection(f"codeken.wiped.{name}")
    assert not owner.verify().ok
    assert owner.index(root).parsed == 0
    assert everything(connect("colleague", "wiped").snapshot()) == everything(owner.snapshot())
    assert owner.verify().ok


def test_an_outage_stores_nothing_and_heals(connect, root, server, caplog):
    kb = connect("owner", "outage")
    kb.index(root)
    expected = everything(kb.snapshot())
    write_files(root, {"tax.py": "def add_tax(net):\n    return net * 1.2\n"})
    try:
        with pytest.raises(CodekenError, match="failed 3 times"):
            kb.index(root, progress=lambda *_: server.stop())
        assert not kb.refresh()
        assert everything(kb.snapshot()) == expected
        assert kb.snapshot().search("add up the prices in the basket")[0].path == "shop/cart.py"
        assert server.url in caplog.text
        with pytest.raises(CodekenError, match="check that it is running"):
            connect("new", "other").index(root)
        assert connect("new", "other").is_empty
        kb.close()
        (kb.directory / "catalog.sqlite3").unlink()
        [problem] = kb.verify(repair=True).problems
        assert "check that it is running" in problem
    finally:
        server.start()
    assert kb.index(root).parsed == 1
    assert kb.verify().ok


def test_the_token_and_headers_come_from_the_environment(tmp_path, root, monkeypatch):
    seen = []

    class Doorman(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_error(401)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("CODEKEN_CHROMA_TOKEN", "dummy")
    monkeypatch.setenv("CODEKEN_CHROMA_HEADERS", '{"X-Team": "billing"}')
    with HTTPServer(("127.0.0.1", 0), Doorman) as door:
        threading.Thread(target=door.serve_forever, daemon=True).start()
        with pytest.raises(CodekenError, match="refused access"):
            KnowledgeBase(tmp_path / "kb", chroma_url=f"http://127.0.0.1:{door.server_port}").index(root)
        door.shutdown()
    assert [(headers["Authorization"], headers["X-Team"]) for headers in seen] == [("Bearer dummy", "billing")]


def test_a_server_that_never_answers_is_given_up(tmp_path, root, monkeypatch):
    monkeypatch.setattr(server_module, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(CodekenError, match="no answer"):
        KnowledgeBase(tmp_path / "kb", chroma_url=f"http://127.0.0.1:{mute.getsockname()[1]}").index(root)


@pytest.mark.parametrize("url", ["127.0.0.1:1", "ftp://127.0.0.1", "http://me:secret@127.0.0.1:1", "http://[::1"])
def test_a_bad_url_is_refused(tmp_path, root, url):
    with pytest.raises(InputError, match="--chroma-url"):
        KnowledgeBase(tmp_path / "kb", chroma_url=url).index(root)


@contextmanager
def proxy(server, limit):
    """Passes requests on, but for those whose body is over `limit` bytes. Yields its URL and the sizes it refused."""
    refused = []

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if len(body) > limit:
                refused.append(len(body))
                return self.send_error(413)
            with closing(HTTPConnection("127.0.0.1", server.port)) as upstream:
                upstream.request(self.command, self.path, body, {"Content-Type": "application/json"})
                reply = upstream.getresponse()
                self.send_response(reply.status)
                self.end_headers()
                return self.wfile.write(reply.read())

        do_GET = do_POST = do_PUT = do_DELETE = forward

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Proxy) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", refused
        running.shutdown()


@pytest.mark.parametrize("limit", [1_000_000, 200_000])
def test_requests_fit_through_a_proxy(server, tmp_path, limit):
    files = {f"{n}.txt": "é" + random.Random(n).randbytes(30_000).hex("\n", 40) for n in range(15)}
    with proxy(server, limit) as (url, refused):
        kb = KnowledgeBase(tmp_path / "kb", chroma_url=url, project=f"proxied-{limit}")
        kb.index(write_files(tmp_path / "project", files), vectors=False)
        assert kb.verify().ok
    assert bool(refused) == (limit < 1_000_000)
    assert refused == sorted(set(refused), reverse=True), "each try is smaller than the last"


def test_a_record_that_cannot_fit_names_the_cause(server, tmp_path):
    root = write_files(tmp_path / "project", {"a.txt": random.Random(0).randbytes(30_000).hex("\n", 40)})
    with proxy(server, 5_000) as (url, _), pytest.raises(CodekenError, match=r"too large \(413\)"):
        KnowledgeBase(tmp_path / "kb", chroma_url=url).index(root, vectors=False)


def test_a_project_of_another_scanner_is_rewritten_by_its_owner_alone(connect, root, monkeypatch):
    with monkeypatch.context() as earlier:
        for module in (pipeline, recovery):
            earlier.setattr(module, "SCAN_VERSION", 0)
        earlier.setattr(scanning, "summaries", lambda scan: [replace(s, text=f"{s.text}!") for s in summaries(scan)])
        connect("owner", "upgraded").index(root)
    shutil.rmtree(root)

    def on_server():
        with Store(connect("owner", "upgraded").directory).chroma.reading() as chroma:
            return read_manifests(chroma)["source-tree"].header.is_scanned_by(pipeline.SCAN_VERSION)

    colleague = connect("colleague", "upgraded")
    assert colleague.snapshot().callers("round_cents")
    assert colleague.verify().ok
    assert not on_server()
    owner = connect("owner", "upgraded")
    assert owner.snapshot().vectors.backlog() == 0
    assert on_server()
    assert colleague.refresh()
    assert everything(colleague.snapshot()) == everything(owner.snapshot())
    assert colleague.snapshot().vectors.backlog() == 0
    assert owner.verify().ok and colleague.verify().ok
