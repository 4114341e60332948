import threading

import pytest

from codeken.agents.chat.threads import THREADS_FILE, Threads
from codeken.agents.model import Gateway, ModelError
from codeken.evals.messages_server import BAD_KEY, MessagesServer, Say
from codeken.kb.errors import InputError, StoreError

TAX = "A fifth [shop/tax.py:1-1]."


@pytest.fixture(autouse=True)
def no_threads(kb):
    for file in kb.directory.glob(f"{THREADS_FILE}*"):
        file.unlink()


def ask(kb, script, question, thread="t", file=None, cap=24_000):
    with MessagesServer(script) as server:
        *_, answer = Threads(kb).ask(Gateway(server.model(), cap), question, file, thread)
    return answer, server.requests


def test_a_thread_keeps_its_own_turns(kb):
    ask(kb, [TAX], "What is the rate?", file="tax.py")
    with pytest.raises(ModelError):
        ask(kb, [BAD_KEY], "A question that failed")
    _, (second,) = ask(kb, ["I could not find why."], "Why?")
    _, (other,) = ask(kb, ["I could not find why."], "Why?", thread="other")

    assert second.turns[:-1] == [("user", "What is the rate?"), ("assistant", TAX)]
    assert "is about" not in second.user
    assert len(other.turns) == 1
    assert [turn.question for turn in Threads(kb).turns("t")] == ["What is the rate?", "Why?"]
    first = Threads(kb).turns("t")[0]
    assert (first.model, first.usage.requests, first.evidence[0].sources[0].path) == ("scripted", 1, "shop/tax.py")
    assert Threads(kb).names() == ["other", "t"]
    Threads(kb).delete("t")
    assert Threads(kb).names() == ["other"]


def test_an_earlier_citation_holds_until_its_file_changes(kb):
    ask(kb, [TAX], "What is the rate?", file="tax.py")
    assert ask(kb, [TAX], "Again?", file="signing.py")[0].supported

    (kb.snapshot().root / "shop/tax.py").write_text("RATE = 0.20\n")
    kb.refresh()
    assert not ask(kb, [TAX, TAX], "And now?", file="signing.py")[0].supported


def test_old_turns_give_way_to_the_cap(kb):
    for turn in range(6):
        _, (request,) = ask(kb, ["word " * 150 + TAX], f"Question {turn}?", file="tax.py", cap=1_000)
    assert request.tokens <= 1_000
    assert "Question 4?" in request.text
    assert "Question 0?" not in request.text


def test_a_bad_name_or_a_damaged_file_gets_one_line(kb):
    with pytest.raises(InputError, match="thread's name"):
        Threads(kb).turns("a\nb")
    (kb.directory / THREADS_FILE).write_text("not a database" * 100)
    with pytest.raises(StoreError, match="delete"):
        list(Threads(kb).ask(None, "rate", thread="t"))


def test_a_reader_can_leave_while_the_model_is_silent_and_the_run_then_stops(kb):
    is_asked, may_reply = threading.Event(), threading.Event()

    def slow(_):
        is_asked.set()
        assert may_reply.wait(30)
        return Say("Let me look.", [("project_stats", {})])

    with MessagesServer(slow) as server:
        events = Threads(kb).ask(Gateway(server.model()), "What is the rate?", thread="t")
        next(events)
        assert is_asked.wait(30)
        events.close()
        [worker] = [each for each in threading.enumerate() if each.name == "codeken-chat"]
        may_reply.set()
        worker.join(30)
    assert len(server.requests) == 1
    assert Threads(kb).turns("t") == []
