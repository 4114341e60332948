"""Labels are compared as drawn, because a label can parse and still come out wrong."""

from xml.etree import ElementTree

import pytest

from codeken.agents.diagram import Diagram, Kind, to_png, to_svg
from codeken.agents.diagram.figure import Arrow, Node, SourceLine, escape

HOSTILE = [
    "end",
    "constructor",
    "Mojo::Base (other)",
    "wrap::style::x",
    "say \"hi\" and 'bye'",
    "List<T> Map~K~",
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)><br>",
    "`code` **bold** *it* __init__.py _x_",
    "#35; &amp; &lt; #quot;",
    "a;b %% c %%{init: {}}%%",
    "x --> y | z [a](b) {c}",
    "Foo::Bar fa:fa-user $$x^2$$",
    "1. direction TB",
    "- www.example.org a@b.org",
    "+back\\slash\\n",
    "style x:#fff;",
    "wrap:größe 名前 \U0001f600",
    "ﬂ°°60¶ß ﬂ°lt¶ß",
]
PROOF = SourceLine("a.py", 1)


def drawn_text(svg: str) -> set[str]:
    lines: set[str] = set()
    for element in ElementTree.fromstring(svg).iter():
        tag = element.tag.rpartition("}")[2]
        assert tag not in ("script", "img", "a", "em", "strong")
        if tag in ("text", "tspan", "foreignObject"):
            lines.add("".join(element.itertext()).replace("\N{WORD JOINER}", ""))
    return lines


def with_labels(kind: Kind, nodes: list[str], arrows: tuple[str, ...] = (), **more: object) -> Diagram:
    return Diagram(
        kind,
        "title",
        tuple(Node(f"n{number}", label, ("a.py",), **more) for number, label in enumerate(nodes)),
        tuple(Arrow("n0", "n0", PROOF, "call", label) for label in arrows),
        omitted=("x\n}%% <b>",),
    )


@pytest.mark.parametrize("kind", ["dependencies", "classes", "sequence"])
def test_a_box_is_labelled_exactly_as_written(kind: Kind):
    assert not set(HOSTILE) - drawn_text(to_svg(with_labels(kind, HOSTILE)))


def test_calls_are_labelled_exactly_as_written():
    assert not set(HOSTILE) - drawn_text(to_svg(with_labels("sequence", ["A"], tuple(HOSTILE))))


def test_members_are_drawn_exactly_as_written():
    members = (*HOSTILE, *(f"{label}()" for label in HOSTILE))
    assert not set(members) - drawn_text(to_svg(with_labels("classes", ["A"], details=members)))


def test_a_group_is_labelled_exactly_as_written():
    label = " ".join(HOSTILE[2:8])
    assert label in drawn_text(to_svg(with_labels("architecture", ["A"], group=label)))


def test_control_characters_become_visible():
    assert escape("a\nb\x00\udc80") == "a#9226;b#9216;#65533;"


def test_a_png_of_a_huge_diagram_is_scaled_down():
    png = to_png(with_labels("dependencies", ["X" * 3000]))
    assert png.startswith(b"\x89PNG")
    assert int.from_bytes(png[16:20]) <= 8001
