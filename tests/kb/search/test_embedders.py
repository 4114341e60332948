import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from safetensors.numpy import save_file

from codeken.kb import CodekenError, InputError, KnowledgeBase
from codeken.kb.scan.engine import scan_file
from codeken.kb.search.embeddings.embedders import DEFAULT_EMBEDDER, embedder_name, load_embedder
from codeken.kb.search.embeddings.hub import model_folder
from codeken.kb.search.summaries import Summary, summaries
from codeken.kb.settings import Limits

TABLE = np.array([[9, 9], [3, 0], [0, 4]], np.float16)


def write_static_model(folder, **tensors):
    folder.mkdir(parents=True, exist_ok=True)
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "cat": 1, "dog": 2}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text('{"normalize": true, "embedding_dtype": "float16"}')
    save_file({"embeddings": TABLE} | tensors, folder / "model.safetensors")
    return folder


def test_a_static_model_averages_known_tokens(tmp_path):
    vectors = load_embedder(write_static_model(tmp_path)).embed(["cat dog unheard", "dog", ""])
    assert vectors.dtype == np.float32
    assert np.allclose(vectors, [[0.6, 0.8], [0, 1], [0, 0]])


def test_a_static_model_with_a_quantised_vocabulary(tmp_path):
    folder = write_static_model(tmp_path, mapping=np.array([0, 2, 1]), weights=np.array([1, 3, 5 / 3]))
    assert np.allclose(load_embedder(folder).embed_query("cat dog"), [5 / 13, 12 / 13])


def test_an_onnx_model_by_name_and_by_folder(tmp_path):
    texts = ["split a web address into its parts and " * 40, "bake bread", "parse a url", ""]
    vectors = load_embedder(DEFAULT_EMBEDDER).embed(texts)
    copied = load_embedder(
        shutil.copytree(model_folder(DEFAULT_EMBEDDER), tmp_path / "model", copy_function=os.symlink)
    )
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert all(copied.embed_query(text) @ vector > 0.97 for text, vector in zip(texts, vectors, strict=True))
    assert vectors[2] @ vectors[0] > vectors[2] @ vectors[1] + 0.1


def test_langchain_embedders_are_told_apart_and_scaled():
    small, large = DeterministicFakeEmbedding(size=4), DeterministicFakeEmbedding(size=8)
    assert embedder_name(small) == embedder_name(DeterministicFakeEmbedding(size=4)) != embedder_name(large)
    assert np.allclose(np.linalg.norm(load_embedder(small).embed(["a", "b"]), axis=1), 1)


def test_what_is_no_embedder_is_refused(tmp_path):
    for spec in (tmp_path, tmp_path / "missing", "", "no such thing", 7):
        with pytest.raises(InputError):
            load_embedder(spec)
    (write_static_model(tmp_path) / "tokenizer.json").write_text("{")
    with pytest.raises(CodekenError, match="could not be loaded"):
        load_embedder(tmp_path)


def embed_through(port, home):
    script = """
from codeken.kb.errors import CodekenError
from codeken.kb.search.embeddings.embedders import load_embedder
try:
    print(load_embedder("owner/tiny").embed_query("dog").tolist())
except CodekenError as error:
    print(error)
"""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HF_") and not k.lower().endswith("_proxy")}
    environment = inherited | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home)}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True, timeout=20).strip()


class Mirror(SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith("/api/"):
            return super().do_GET()
        names = os.listdir(self.directory)
        tree = [{"type": "file", "path": n, "size": os.path.getsize(f"{self.directory}/{n}"), "oid": n} for n in names]
        info = {"id": "owner/tiny", "sha": "0" * 40, "siblings": [{"rfilename": name} for name in names]}
        self.send_response(200)
        super().end_headers()
        return self.wfile.write(json.dumps(tree if "/tree/" in self.path else info).encode())

    def end_headers(self):
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{self.path.encode().hex()}"')
        super().end_headers()

    def translate_path(self, path):
        return super().translate_path("/" + path.split("/", 5)[-1])


class Hub(Mirror):
    def end_headers(self):
        if not os.path.exists(self.translate_path(self.path)):
            self.send_header("X-Error-Code", "EntryNotFound")
        super().end_headers()


@pytest.mark.parametrize("server", [Hub, Mirror])
def test_a_model_is_downloaded_once(tmp_path, server):
    (write_static_model(tmp_path / "hub") / "model.onnx").write_text("a copy that takes other inputs")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(server, directory=write_static_model(tmp_path / "hub"))) as hub:
        threading.Thread(target=hub.serve_forever).start()
        try:
            assert embed_through(hub.server_port, tmp_path / "home") == "[0.0, 1.0]"
        finally:
            hub.shutdown()
    assert embed_through(hub.server_port, tmp_path / "home") == "[0.0, 1.0]"


def test_a_hub_that_is_down_fails_at_once_with_a_remedy(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        message = embed_through(refusing.getsockname()[1], tmp_path)
    assert "no reply from the hub" in message and "--no-vectors" in message and "\n" not in message


def test_without_onnxruntime_and_chroma_words_still_answer_and_a_static_model_still_embeds(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/pets.py").write_text("def feed_dog(): pass\n")
    script = "import sys; sys.modules.update(onnxruntime=None, chromadb_rust_bindings=None)\n"
    script += "from codeken.app.cli.main import main; main()"

    def run(*arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path / "p", capture_output=True, text=True)

    assert "needs onnxruntime" in run("index", ".").stderr
    assert "pets.py" in run("search", "how is the dog fed").stdout
    assert json.loads(run("index", ".", "--embedder", write_static_model(tmp_path / "m"), "--json").stdout)["embedded"]
    assert run("search", "dog", "--mode", "vector").stdout.startswith("pets.py")
    assert [(done.returncode, done.stderr) for done in (run("verify"), run("gc"))] == [(0, "")] * 2
    assert not (tmp_path / "p/.codeken/chroma").exists()

    with_chroma = KnowledgeBase(tmp_path / "p/.codeken")
    assert with_chroma.refresh() and with_chroma.verify().ok and (tmp_path / "p/.codeken/chroma").exists()


def test_summaries_are_words_and_follow_no_line_number():
    source = b'class UrlMap:\n    def add_rule(self):\n        """Register a rule. Its weight counts."""\n'
    before, after = (summaries(scan_file("web/routes.py", gap + source, Limits())) for gap in (b"", b"\n\n"))
    assert before[-1] == Summary("url map add rule: register a rule weight counts", 2, 3)
    assert [each.text for each in before] == [each.text for each in after]


def test_a_file_without_symbols_is_embedded_window_by_window():
    text = "apples grow\n" * 200 + "pears fall\n" * 200
    found = summaries(scan_file("orchard.unknown", text.encode(), Limits()))
    assert (found[0].start_line, found[0].end_line) == (1, 400)
    assert found[-1].text.startswith("orchard: pears fall")
