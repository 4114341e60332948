"""Waits, overloads and Ctrl-C."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from codeken.agents.model import Gateway, ModelUnavailableError, StoppedError
from codeken.agents.model.caller import Caller
from codeken.agents.model.providers import retries
from codeken.evals.messages_server import Fail, MessagesServer
from tests.agents.docs.shop import SHOP

OVERLOADED = Fail(529, "Overloaded", "overloaded_error")


def test_a_long_job_outlasts_an_overload_and_slows_down(monkeypatch, caplog):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.0001)
    together, lock, running, seen = threading.Barrier(4, timeout=20), threading.Lock(), [], []

    def reply(_):
        with lock:
            running.append(None)
            seen.append(len(running))
            number = len(seen)
        together.wait() if number <= 4 else time.sleep(0.005)
        running.pop()
        return OVERLOADED if number <= 32 else "Done."

    with MessagesServer(reply) as server, ThreadPoolExecutor(4) as pool:
        caller = Caller(Gateway(server.model()), None)
        assert {each.text for each in pool.map(lambda n: caller.complete("s", str(n), 9), range(4))} == {"Done."}
    assert max(seen[:4]) == 4 and max(seen[8:32]) == 1
    assert "overloaded; trying again in" in caplog.text


def test_a_wait_says_its_cause_as_it_begins_and_a_stop_ends_it(caplog):
    stop = threading.Event()
    with MessagesServer([Fail(429, retry_after=600)]) as server, ThreadPoolExecutor(1) as pool:
        call = pool.submit(Caller(Gateway(server.model()), None, stop=stop).complete, "s", "u", 9)
        while "rate limit was reached; trying again in 600.0 s" not in caplog.text and not call.done():
            time.sleep(0.02)
        stop.set()
        assert isinstance(call.exception(30), StoppedError) and "interrupted" in str(call.exception())


def test_a_silent_server_is_not_asked_again():
    release = threading.Event()
    with MessagesServer(lambda _: release.wait(30) and "Late.") as server:
        with pytest.raises(ModelUnavailableError, match="stayed silent"):
            Gateway(server.model(timeout=1)).complete("s", "u")
        release.set()
    assert len(server.requests) == 1


def test_ctrl_c_does_not_wait_for_the_model_and_keeps_finished_pages(make_kb, tmp_path):
    is_waiting, release = threading.Event(), threading.Event()
    script = ["Finished first.", lambda _: is_waiting.set() or (release.wait(120) and "Late.")]
    with MessagesServer(script) as server:
        options = ["--kb", make_kb(SHOP).directory, "-o", tmp_path, "--base-url", server.url, "--jobs", "1"]
        with subprocess.Popen(
            [sys.executable, "-m", "codeken.app.cli", "docs", *options], stderr=subprocess.PIPE
        ) as run:
            assert is_waiting.wait(100)
            run.send_signal(signal.SIGINT)
            _, printed = run.communicate(timeout=10)
        release.set()
    assert run.returncode == 130 and b"Spent: 1 request" in printed and b"Traceback" not in printed
    assert any("Finished first." in page.read_text() for page in tmp_path.rglob("*.md"))
