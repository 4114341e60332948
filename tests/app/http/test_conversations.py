"""What happens to a thread while an answer is on its way, over a real socket."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import pytest

from codeken.agents.chat import turns
from codeken.agents.chat.threads import Threads
from codeken.agents.model import Gateway
from codeken.agents.model.connect import connect
from codeken.app.http.server import create_app
from codeken.evals.messages_server import BAD_KEY, MessagesServer, Say
from tests.support.served import PROJECT, serving

from .conftest import client_for

REPLY = "I could not find it."


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb({"money.py": PROJECT["shop/money.py"]})


@pytest.fixture
def name(request):
    return request.node.name[:60]


class Held:
    """A reply that waits to be released."""

    def __init__(self):
        self.is_asked, self.released = threading.Event(), threading.Event()

    def __call__(self, _):
        self.is_asked.set()
        self.released.wait(30)
        return "I could not find it in time."


@contextmanager
def client_of(kb, model):
    with (
        serving(create_app(kb, Gateway(model))) as url,
        httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=30) as client,
    ):
        yield client


@contextmanager
def asking(client, thread, question):
    with client.stream("POST", "/chat", json={"question": question, "thread": thread}) as response:
        events = (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))
        assert next(events)["thread"] == thread
        yield events


def last_event(client, thread, question):
    with asking(client, thread, question) as events:
        return list(events)[-1]


def states(client, thread):
    return [(turn["question"], turn["status"]) for turn in client.get(f"/threads/{thread}").json()["turns"]]


def test_two_tabs_on_one_thread_keep_both_turns(kb, name):
    held = Held()
    with MessagesServer([held, REPLY]) as server, client_of(kb, server.model()) as client:
        with asking(client, name, "one") as first:
            assert held.is_asked.wait(30)
            last_event(client, name, "two")
            assert states(client, name) == [("one", "pending"), ("two", "answered")]
            assert client.get("/threads").json()["threads"][0] == {"name": name, "title": "one", "pending": True}
            held.released.set()
            list(first)
        assert states(client, name) == [("one", "answered"), ("two", "answered")]


def test_a_late_reply_to_a_stopped_question_changes_nothing(kb, name):
    held = Held()
    with MessagesServer([held, REPLY, REPLY]) as server, client_of(kb, server.model()) as client:
        with asking(client, name, "hung") as events:
            assert held.is_asked.wait(30)
            assert client.post(f"/threads/{name}/stop", params={"turn": 10**6}).status_code == 204
            assert states(client, name) == [("hung", "pending")]
            client.post(f"/threads/{name}/stop")
            last_event(client, name, "two")
            last_event(client, name, "three")
            held.released.set()
            assert list(events)[-1]["status"] == "stopped"
        assert states(client, name) == [("hung", "stopped"), ("two", "answered"), ("three", "answered")]
    assert [(role, text.split("\n")[0]) for role, text in server.requests[-1].turns[:-1]] == [
        ("user", "two"),
        ("assistant", REPLY),
    ]


@pytest.mark.parametrize(("method", "ending", "status"), [("POST", "/stop", 200), ("DELETE", "", 404)])
def test_stop_and_delete_hang_up_on_a_silent_model(kb, method, ending, status):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        model = connect("scripted", f"http://127.0.0.1:{silent.getsockname()[1]}", "dummy-key")
        with client_of(kb, model) as client, asking(client, method, "one") as events, silent.accept()[0] as connection:
            connection.settimeout(20)
            client.request(method, f"/threads/{method}{ending}")
            while connection.recv(100_000):
                pass
            assert list(events)[-1]["status"] == "stopped"
            assert client.get(f"/threads/{method}").status_code == status


def test_a_deleted_thread_does_not_come_back(kb, name):
    held = Held()
    with MessagesServer([held]) as server, client_of(kb, server.model()) as client:
        with asking(client, name, "one") as events:
            assert held.is_asked.wait(30)
            client.delete(f"/threads/{name}")
            held.released.set()
            list(events)
        assert name not in client.get("/threads").text


def test_an_answer_is_finished_after_its_reader_has_left(kb, name):
    held = Held()
    with MessagesServer([held]) as server, client_of(kb, server.model()) as client:
        with asking(client, name, "one"):
            assert held.is_asked.wait(30)
        time.sleep(0.3)
        held.released.set()
        while states(client, name) == [("one", "pending")]:
            time.sleep(0.05)
        assert states(client, name) == [("one", "answered")]


def test_a_failure_and_a_warning_are_there_after_a_reload(kb, name):
    with (
        MessagesServer([BAD_KEY, Say("It is", stop_reason="max_tokens")]) as server,
        client_of(kb, server.model()) as client,
    ):
        error, answer = last_event(client, name, "one"), last_event(client, name, "two")
    failed, cut_off = client_for(kb).get(f"/api/threads/{name}").json()["turns"]
    assert (failed["question"], failed["status"], failed["note"]) == ("one", "failed", error["error"])
    assert "cut off" in cut_off["problem"] and cut_off["problem"] == answer["problem"]


def test_a_question_whose_process_was_killed_is_shown_as_failed(kb, name, monkeypatch):
    turns.TurnLog(kb.directory / "threads.sqlite").begin(name, "one", None)
    monkeypatch.setattr(turns, "ABANDONED_SECONDS", 0)
    [turn] = client_for(kb).get(f"/api/threads/{name}").json()["turns"]
    assert (turn["status"], turn["note"]) == ("failed", turns.ABANDONED)


def test_ctrl_c_on_the_server_stops_an_answer_quietly(kb, name):
    held = Held()
    with MessagesServer([held]) as model:
        options = ["--kb", kb.directory, "--port", "0", "--base-url", model.url, "--no-refresh"]
        command = [sys.executable, "-m", "codeken.app.cli", "serve", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            url = server.stdout.readline().split()[1]
            with (
                httpx.Client(base_url=f"{url}api", trust_env=False, timeout=100) as client,
                asking(client, name, "one") as events,
            ):
                is_asked = held.is_asked.wait(100)
                server.send_signal(signal.SIGINT)
                assert is_asked and list(events)[-1]["status"] == "stopped"
            complaints = server.communicate(timeout=60)[1]
        held.released.set()
    assert server.returncode == 0 and "Traceback" not in complaints and "ERROR" not in complaints
    assert [turn.status for turn in Threads(kb).turns(name, unanswered=True)] == ["stopped"]
