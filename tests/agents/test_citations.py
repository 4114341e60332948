import pytest

from codeken.agents.citations import check_citations, find_citations
from codeken.kb.records import Span

SHOWN = [
    Span("pkg/a.py", 11, 20),
    Span("pkg/a.py", 1, 10),
    Span("pkg/a.py", 25, 30),
    Span("app/[id]/my page.tsx", 1, 2),
]


@pytest.fixture
def snapshot(make_kb):
    files = {"pkg/a.py": "x = 1\n" * 30, "pkg/b.py": "y = 2\n", "app/[id]/my page.tsx": "a\nb\n"}
    return make_kb(files).snapshot()


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("It is signed [pkg/a.py:1-2].", [("pkg/a.py", 1, 2)]),
        ("signed[a.py:7]", [("a.py", 7, 7)]),
        ("`[a.py:L1\u2013L2]` and [`b.py:3-4`]", [("a.py", 1, 2), ("b.py", 3, 4)]),
        ("[a.py:1-2, 9-12; b/c:3-4]", [("a.py", 1, 2), ("a.py", 9, 12), ("b/c", 3, 4)]),
        ("[app/[[...id]]/my page.tsx:1-2][Makefile:3-4]", [("app/[[...id]]/my page.tsx", 1, 2), ("Makefile", 3, 4)]),
        ("[a, b.py:1-2]", [("a, b.py", 1, 2)]),
        ("`data[self.start:10]`, rows[i:3], [12:30], [127.0.0.1:5000], [1-2], [a link](a.py:1-2)", []),
        ("```python\nx = data[self.a:10-1]\n```", []),
    ],
)
def test_citations_are_told_from_other_brackets(text, spans):
    assert [span for mention in find_citations(text) for span in mention.spans] == [Span(*span) for span in spans]


def test_lines_must_exist_and_have_been_shown(snapshot):
    problems = {
        "[pkg/a.py:5-15]": "",
        "[app/[id]/my page.tsx:1-2]": "",
        "[pkg/a.py:18-26]": "line 21 was not shown to the model",
        "[pkg/b.py:1-1]": "line 1 was not shown to the model",
        "[pkg/a.py:29-31]": "the file ends at line 30",
        "[pkg/a.py:9-3]": "that is not a range of lines",
        "[pkg/a.py:0-3]": "that is not a range of lines",
        "[pkg/c.py:1-2]": "there is no such file",
    }
    checked = check_citations(" ".join(problems), snapshot, SHOWN)
    assert {str(citation): citation.problem for citation in checked.citations} == problems
    assert [citation.verified for citation in checked.citations] == [not problem for problem in problems.values()]


def test_the_text_is_normalised_and_marked_once(snapshot):
    checked = check_citations("See [a.py:3, 22-23] and [./pkg/a.py:3-3].", snapshot, SHOWN)
    assert checked.text == "See [pkg/a.py:3-3] [pkg/a.py:22-23] (unverified) and [pkg/a.py:3-3]."
    assert len(checked.citations) == 2
    assert check_citations(checked.text, snapshot, SHOWN) == checked


@pytest.mark.parametrize("path", ["a:b.py", "x]y.py", "[x.py", "q`uote.py", "Foo::Bar.3pm", "a:1, b.py", " padded "])
def test_a_file_of_the_project_can_be_cited_whatever_its_name(path):
    text = f"[see] this [{path}:4-5], and [other.py:1-2, 7]."
    first, second = find_citations(text, {path})
    assert text[first.start : first.end] == f"[{path}:4-5]" and first.spans == (Span(path, 4, 5),)
    assert second.spans == (Span("other.py", 1, 2), Span("other.py", 7, 7))
