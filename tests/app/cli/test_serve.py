import signal
import socket
import subprocess
import sys

import httpx

from tests.support.projects import build_kb


def test_the_server_prints_its_address_sees_an_edit_and_stops_cleanly(tmp_path):
    kb = build_kb(tmp_path, {"a.py": "def first(): pass\n"}, vectors=True)
    command = [sys.executable, "-m", "codeken.app.cli", "serve", "--kb", kb.directory, "--port", "0", "--token", "t0k"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            with httpx.Client(base_url=address.partition("?")[0], trust_env=False, timeout=60) as client:
                assert client.get("/api/symbols").status_code == 401
                assert "<main>" in client.get(address, follow_redirects=True).text
                (kb.snapshot().root / "a.py").write_text("def second(): pass\n")
                assert [symbol["name"] for symbol in client.get("/api/symbols").json()["symbols"]] == ["second"]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert server.returncode == 0


def test_a_port_in_use_gets_one_line(make_kb, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--kb", make_kb({"a.py": ""}).directory, "--port", taken.getsockname()[1])
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert "--port" in result.stderr
