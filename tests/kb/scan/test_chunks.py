import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeken.kb import chunk_text
from codeken.kb.scan.engine import scan_file
from codeken.kb.settings import Limits
from codeken.kb.text import TextLines, split_lines

FRAGMENTS = [
    *("\n", "\n\n", "\r\n", "    ", "\x0c", "é🎉", "x" * 150, "{", "}", "(", '"""', "# note\n", "/* c */", "@deco\n"),
    *("def f():\n", "class A:\n", "    pass\n", "sub g { 1 }\n", "package P;\n", "=head2 g\n", "=cut\n", "__DATA__\n"),
    *("int f(void) {\n", "namespace n {\n", "module M\n", "end\n", "Title\n=====\n", "```\n", "has x => 1;\n"),
]


def code(path, text, **limits):
    return [piece for piece in scan_file(path, text.encode(), Limits(**limits)).pieces if piece.chunk_type == "code"]


def bounds(path, text, **limits):
    return [(piece.start_line, piece.end_line) for piece in code(path, text, **limits)]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["a.py", "a.pm", "a.cpp", "a.rb", "a.sh", "a.md", "a.rst", "a.pod", "a.txt"]),
    st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join),
    st.sampled_from([Limits(), Limits(window_lines=3, max_chunk_chars=100), Limits(max_code_chunks=2, window_lines=1)]),
)
def test_chunks_hold_every_line_within_the_limits(path, text, limits):
    scan = scan_file(path, text.encode(), limits)
    lines = split_lines(text)
    assert "failed" not in scan.file.notice
    assert scan.file.lines == len(lines)
    assert all(len(piece.text) <= limits.max_chunk_chars for piece in scan.pieces)
    assert all(1 <= s.lead_line <= s.start_line <= s.end_line <= len(lines) for s in scan.outline.symbols)
    pieces = [piece for piece in scan.pieces if piece.chunk_type == "code"]
    assert len(pieces) <= limits.max_code_chunks
    for number, line in enumerate(lines, 1):
        holders = [piece for piece in pieces if piece.start_line <= number <= piece.end_line]
        if line.strip() and len(line) > limits.max_chunk_chars:
            assert line in "".join(piece.text for piece in holders)
        elif line.strip():
            assert holders
            assert all(piece.text == "\n".join(lines[piece.start_line - 1 : piece.end_line]) for piece in holders)


def test_a_definition_keeps_its_comment_and_decorators():
    text = "import os\n\n# Why.\n@cache\ndef first():\n    pass\n\n\ndef second():\n    pass\n"
    assert bounds("a.py", text) == [(1, 1), (3, 6), (9, 10)]


def test_a_long_class_is_cut_between_its_methods():
    text = "class A:\n" + "".join(f"    def m{n}(self):\n" + "        pass\n" * 39 for n in range(3))
    assert bounds("a.py", text) == [(1, 41), (42, 81), (82, 121)]


def test_a_long_function_is_cut_into_windows():
    assert bounds("a.py", "def f():\n" + "    pass\n" * 199) == [(1, 120), (105, 200)]


def test_a_sub_keeps_its_pod_and_other_pod_is_cut_by_heading():
    text = "package A;\n\n=head2 run\n\nGo.\n\n=cut\n\nsub run { 1 }\n\n=head1 BUGS\n\nNo.\n\n=head1 AUTHOR\n\nMe.\n"
    assert bounds("A.pm", text) == [(1, 1), (3, 9), (11, 13), (15, 17)]


def test_text_without_a_grammar_gets_the_public_windows():
    text = "".join(f"MOVE {n} TO X.\n" for n in range(300))
    assert [piece.text for piece in code("a.cob", text)] == [chunk.text for chunk in chunk_text("a.cob", text)]


def test_too_many_definitions_share_chunks():
    found = bounds("a.py", "".join(f"def f{n}(): pass\n" for n in range(2500)))
    assert len(found) <= 1000
    assert [line for first, last in found for line in range(first, last + 1)] == list(range(1, 2501))


@pytest.mark.parametrize(
    ("path", "text", "sections"),
    [
        (
            "a.md",
            "---\ntitle: x\n---\n# C#\n```\n# not one\n```\n## Two ##\nThree\n-----\n",
            [("C#", 4, 7), ("C# > Two", 8, 8), ("C# > Three", 9, 10)],
        ),
        ("a.rst", "====\nTop\n====\n\ntext\n\nSub\n---\n\n  x\n  ===\n", [("Top", 1, 5), ("Top > Sub", 7, 11)]),
        ("a.pod", "=head1 NAME\n\nx\n\n=head2 C<new>\n\ny\n", [("NAME", 1, 3), ("NAME > new", 5, 7)]),
    ],
)
def test_prose_is_cut_by_heading(path, text, sections):
    symbols = scan_file(path, text.encode(), Limits()).outline.symbols
    assert [(symbol.qualified_name, symbol.start_line, symbol.end_line) for symbol in symbols] == sections
    assert bounds(path, text)[-len(sections) :] == [(first, last) for _, first, last in sections]


@pytest.mark.parametrize("kernel", ["python", "R"])
def test_a_notebook_is_cut_by_cell(kernel):
    cells = [{"cell_type": "markdown", "source": "# Sales"}, {"cell_type": "code", "source": "a = 1\nb = 2"}]
    notebook = json.dumps({"cells": cells, "metadata": {"language_info": {"name": kernel}}})
    assert [piece.text for piece in code("a.ipynb", notebook)] == ["# Sales", "a = 1\nb = 2"]


@settings(derandomize=True, deadline=None)
@given(st.text("a\n", max_size=8), st.slices(8))
def test_lines_cut_on_demand_equal_a_list_of_them(text, part):
    assert list(TextLines(text)) == split_lines(text)
    assert TextLines(text)[part] == split_lines(text)[part]
