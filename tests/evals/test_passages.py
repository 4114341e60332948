from collections import Counter

from codeken.evals.passages.questions import Question, load_packages
from codeken.evals.passages.scoring import share_shown
from codeken.kb.records import Span
from codeken.kb.text import words


def test_the_halves_are_equal_and_few_questions_give_the_name_away():
    questions = [question for package in load_packages() for question in package.questions]
    assert Counter(question.half for question in questions) == {"tuning": 70, "untuned": 70}
    assert len({question.text for question in questions}) == len(questions)
    named = [question for question in questions if set(words(question.function)) <= set(words(question.text))]
    assert len(named) < len(questions) / 5


def test_only_written_lines_of_the_right_file_count():
    question = Question("?", "tuning", "a.py", "f", 1, 5)
    lines = ["def f():", "", "    one()", "    two()", "    three()"]
    assert share_shown(question, lines, [Span("a.py", 1, 3), Span("b.py", 1, 5)]) == 0.5
