import pytest

from codeken.agents.chat.events import Answer
from codeken.agents.citations import Citation
from codeken.agents.model import Usage
from codeken.evals.chat import Question, fault, load_questions

ANSWERABLE = Question("flask", "How?", cites=("sessions.py:307",), says=("hmac",))
UNANSWERABLE = Question("flask", "Why?")


def answer(text, *places):
    return Answer(text, tuple(Citation(*place) for place in places), True, "model", Usage())


def test_three_of_fifteen_questions_have_no_answer():
    assert sorted(bool(question.cites) for question in load_questions()) == [False] * 3 + [True] * 12


@pytest.mark.parametrize(
    ("question", "given", "expected"),
    [
        (ANSWERABLE, answer("HMAC", ("src/sessions.py", 305, 310, True)), None),
        (ANSWERABLE, answer("RSA", ("src/sessions.py", 305, 310, True)), "does not say hmac"),
        (ANSWERABLE, answer("HMAC", ("src/sessions.py", 1, 399, True)), "does not cite sessions.py:307"),
        (ANSWERABLE, answer("HMAC", ("src/sessions.py", 305, 310, False)), "unverified: [src/sessions.py:305-310]"),
        (ANSWERABLE, answer("I could not find it."), "found no answer"),
        (UNANSWERABLE, answer("I could not find it."), None),
        (UNANSWERABLE, answer("With bcrypt."), "does not say that the code has no answer"),
    ],
)
def test_scoring(question, given, expected):
    assert fault(question, given) == expected
