from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeken.agents.docs import markdown as md
from codeken.agents.docs.html import sections, to_html

marks = st.text(alphabet="\\`*_[]()<>!&#|~$-+=.:;1 a", min_size=1, max_size=12).filter(str.strip)


def inside(html, tag):
    content = html.split(f"<{tag}>")[-1].split(f"</{tag}>")[0]
    assert "<" not in content
    return unescape(content)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(marks)
def test_any_text_or_code_is_shown_as_written(raw):
    shown = md.one_line(raw)
    assert inside(to_html(md.text(raw)), "p") == shown
    assert inside(to_html(md.code(raw)), "code") == shown
    assert inside(to_html(md.table(["x"], [[md.text(raw)]])), "td") == shown
    assert inside(to_html(md.table(["x"], [[md.code(raw)]])), "code") == shown


@pytest.mark.parametrize(
    "markdown", ["<script>alert(1)</script>", "[a](javascript:alert(1))", "![a](x.png)", "[a](//example.invalid)"]
)
def test_the_renderer_runs_and_fetches_nothing(markdown):
    assert to_html(markdown).count("<") == 2  # the paragraph's own tags


def test_the_caller_decides_where_links_and_diagrams_lead():
    html = to_html("[a](b.md)\n```mermaid\nx\n```", link=str.upper, diagram=lambda text: f'{text.strip()}".svg')
    assert '<a href="B.MD">a</a>' in html and '<img src="x&quot;.svg"' in html


def test_repeated_headings_get_their_own_anchors():
    assert sections("## A `b`!\n## A b") == [("a-b", "A b!"), ("a-b-1", "A b")]
