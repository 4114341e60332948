import pytest
from jinja2 import UndefinedError

from codeken.prompts import render


def test_a_missing_variable_is_an_error():
    with pytest.raises(UndefinedError, match="evidence"):
        render("chat/question", question="Why?", scope=None)


def test_values_are_never_evaluated():
    assert "{{ 6 * 7 }} <b>" in render("chat/question", question="{{ 6 * 7 }} <b>", evidence="", scope=None)
