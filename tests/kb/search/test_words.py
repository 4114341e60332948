from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeken.kb.outline import Symbol
from codeken.kb.paths import role_of
from codeken.kb.search.lexical.passages import MAX_LINES, cut
from codeken.kb.search.lexical.terms import terms
from codeken.kb.search.query import parse_query
from codeken.kb.text import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPHeader_v2", ["parse", "http", "header", "v", "2"]),
        ("Mojo::URL->toAbs(URLs)", ["mojo", "url", "to", "abs", "urls"]),
        ("größeÄnderung", ["grösse", "änderung"]),
        ("连接Pool。次", ["连接", "pool", "次"]),
        ("हिन्दी शब्द", ["हिन्दी", "शब्द"]),
        ("ＦＵＬＬ", ["full"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_every_spelling_of_an_identifier_has_the_same_terms():
    assert terms("load_user_settings") == terms("LoadUserSettings") == "load user set loaduserset"


def test_a_long_line_is_read_in_slices_that_split_no_word():
    assert Counter(terms("loadUser();" * 30_000).split()) == dict.fromkeys(terms("loadUser").split(), 30_000)


def test_common_abbreviations_are_spelled_out():
    assert terms("db conn ctx") == terms("database connections context")


@pytest.mark.parametrize(
    ("text", "is_name", "identifiers"),
    [
        ("Flask.run", True, ("Flask.run",)),
        ("$self->render()", True, ("self->render",)),
        ("class UrlMap", True, ("UrlMap",)),
        ("class loading", False, ()),
        ("Where does `run` call make_app or Mojo::URL?", False, ("run", "make_app", "Mojo::URL")),
        ("数据库连接在哪里", False, ()),
    ],
)
def test_names_are_told_from_questions(text, is_name, identifiers):
    query = parse_query(text)
    assert (query.is_name, query.identifiers) == (is_name, identifiers)


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("test", "tests/a.py t/basic.t a_test.go x/a.spec.ts src/test/java/A.java FooTests.cs conftest.py test_a.py"),
        ("source", "django/test/client.py lib/Test/Mojo.pm latest.py contest/a.py history.py src/main/example/A.java"),
        ("history", "CHANGES.rst Changes docs/releases/1.2.txt"),
        ("example", "examples/a.py _examples/b/main.go"),
        ("vendored", "vendor/a.go static/jquery.min.js"),
        ("prose", "README docs/guide.md"),
    ],
)
def test_roles(role, paths):
    assert {path: role_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), role)


@given(
    lines=st.lists(st.sampled_from(["", " ", "code"]), max_size=200),
    spans=st.lists(st.tuples(st.integers(1, 200), st.integers(0, 150), st.sampled_from(["class", "function"]))),
)
def test_passages_cover_each_written_line_once(lines, spans):
    symbols = [Symbol("f", "f", kind, "a", start, start + length, start) for start, length, kind in spans]
    passages = cut(lines, symbols)
    covered = [number for each in passages for number in range(each.start_line, each.end_line + 1)]
    assert [n for n in covered if lines[n - 1].strip()] == [n for n, line in enumerate(lines, 1) if line.strip()]
    assert all(each.end_line - each.start_line < MAX_LINES for each in passages)
