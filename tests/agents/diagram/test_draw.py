from xml.etree import ElementTree

import pytest

from codeken.agents.diagram import KINDS, draw, to_svg
from codeken.agents.diagram.tool import DrawDiagram
from codeken.kb import InputError
from codeken.tools.tokens import count_tokens

from .conftest import arrows


def calls(diagram):
    return [(edge.label, edge.depth, edge.certain) for edge in diagram.edges]


def test_dependencies_are_the_imports_with_the_cycle_marked(shop):
    diagram = draw(shop.snapshot(), "dependencies")
    assert arrows(diagram) == {
        ("cart.py", "pay.py"),
        ("cart.py", "models.py"),
        ("pay.py", "cart.py"),
        ("pay.py", "money.py"),
        ("models.py", "money.py"),
    }
    assert {node.label for node in diagram.nodes if node.in_cycle} == {"cart.py", "pay.py"}
    assert sum(edge.in_cycle for edge in diagram.edges) == 2
    assert "linkStyle" in diagram.mermaid


def test_one_file_is_drawn_with_its_neighbours_both_ways(shop):
    assert arrows(draw(shop.snapshot(), "dependencies", "models.py")) == {
        ("cart.py", "models.py"),
        ("models.py", "money.py"),
    }


def test_architecture_leaves_out_tests_and_says_so(shop):
    diagram = draw(shop.snapshot(), "architecture")
    assert ("cart", "pay") in arrows(diagram)
    assert not any("test" in node.label for node in diagram.nodes)
    assert diagram.omitted[0].startswith("tests, bundled libraries and files that are not code")


@pytest.mark.parametrize("kind", ["architecture", "dependencies"])
def test_a_large_graph_is_grouped_and_thinned_and_every_arrow_is_proven(large, kind):
    snapshot = large.snapshot()
    diagram = draw(snapshot, kind)
    assert 5 <= len(diagram.nodes) <= 30
    assert any("weaker arrows" in phrase for phrase in diagram.omitted)
    assert {end for ends in arrows(diagram) for end in ends} == {node.label for node in diagram.nodes}
    files = {node.id: node.files for node in diagram.nodes}
    for edge in diagram.edges:
        proof = snapshot.excerpt(edge.evidence.path, edge.evidence.line, edge.evidence.line)
        assert edge.evidence.path in files[edge.source]
        assert proof.split()[1].replace(".", "/") + ".py" in files[edge.target]


def test_a_box_names_the_scope_that_draws_its_inside(large):
    for box in draw(large.snapshot(), "architecture").nodes:
        inside = draw(large.snapshot(), "dependencies", box.scope)
        assert {path for node in inside.nodes for path in node.files} == set(box.files)


def test_a_box_opens_exactly_the_files_that_it_counts_at_every_level(make_kb):
    names = [f"Mojo/{part}{rest}" for part in ("Agent", "Loop", "a - b") for rest in ("", "/Jar", "/Tx", "/Tx/Ws")]
    names += [f"Mojo/{part}/Deep/M{number}" for part in ("Agent", "Loop") for number in range(6)]
    files = {f"{name}.pm": "package P;\nsub one { 1 }\n1;\n" for name in (*names, "Mojo", "Top/A", "Top/B")}
    snapshot = make_kb(files | {"Mojo/Agent/jar.t": "1;\n", "Mojo/Agent/notes.txt": "none\n"}).snapshot()
    boxes = [(box, True) for box in draw(snapshot, "architecture").nodes]
    boxes += [(box, False) for box in draw(snapshot, "architecture", max_nodes=3).nodes]
    for box, is_component in boxes:
        for scope in (box.scope, box.label)[: 1 + is_component] if len(box.files) > 1 else ():
            inside = draw(snapshot, "dependencies", scope, max_nodes=4).nodes
            assert sorted(path for node in inside for path in node.files) == sorted(box.files)
            boxes += [(node, False) for node in inside if node.files != box.files]
    assert any(box.label == "Mojo/Agent" or "Mojo/Agent.pm +" in box.scope for box, _ in boxes)
    assert any(" - " in box.scope.replace("a - b", "") for box, _ in boxes)


def test_a_picture_says_what_it_left_out(shop):
    svg = to_svg(draw(shop.snapshot(), "dependencies", "shop", max_edges=4))
    assert "Left out: 1 weaker arrow of 5." in "".join(ElementTree.fromstring(svg).itertext())


def test_classes_show_inheritance_members_and_outside_bases(shop):
    diagram = draw(shop.snapshot(), "classes")
    assert arrows(diagram) == {("Book", "Item"), ("Novel", "Book")}
    assert diagram.nodes[0].details == ("extends dict", "price()", "_secret()")
    assert [edge.evidence.line for edge in diagram.edges] == [12, 17]


def test_a_named_class_comes_with_its_ancestors_and_heirs(shop):
    assert [node.label for node in draw(shop.snapshot(), "classes", "Book").nodes] == ["Item", "Book", "Novel"]


def test_a_sequence_is_in_source_order_to_its_depth_and_survives_recursion(shop):
    snapshot = shop.snapshot()
    top = [("Book", 0, True), ("validate", 0, True), ("charge", 0, True), ("wrap_as_gift", 0, False)]
    assert calls(draw(snapshot, "sequence", "checkout", depth=1)) == [*top, ("validate", 0, True)]
    deep = draw(snapshot, "sequence", "checkout", depth=10)
    assert calls(deep)[1:6] == [top[1], ("validate", 1, True), top[2], ("record", 1, True), ("to_cents", 2, True)]
    assert [line for line in deep.mermaid.splitlines() if "-->>" in line] == ["  n1-->>n2: wrap_as_gift"]
    assert deep.mermaid.count(" activate") == deep.mermaid.count(" deactivate") == 3


def test_a_crowded_sequence_loses_its_detail_before_its_end(shop):
    diagram = draw(shop.snapshot(), "sequence", "checkout", max_edges=5)
    assert [edge.depth for edge in diagram.edges] == [0] * 5
    assert diagram.omitted == ("2 calls for lack of room",)


def test_about_picks_the_scope_by_retrieval(shop):
    assert draw(shop.snapshot(), "sequence", about="credit card payment").title == "Calls from charge"


@pytest.mark.parametrize(
    ("kind", "options", "complaint"),
    [
        ("pie", {}, "choose architecture"),
        ("classes", {"scope": "Nothing"}, "no symbol is named"),
        ("sequence", {"scope": "f"}, "several symbols"),
        ("sequence", {"depth": 11}, "from 1 to 10"),
        ("dependencies", {"about": "zzzqqq"}, "no code matches"),
    ],
)
def test_a_wrong_request_is_refused(large, kind, options, complaint):
    with pytest.raises(InputError, match=complaint):
        draw(large.snapshot(), kind, **options)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "data"])
@pytest.mark.parametrize("budget", [1, 30, 150, 500, 5000])
def test_the_tool_keeps_to_its_budget_with_whole_mermaid(large, kind, budget):
    result = DrawDiagram.call(large, {"kind": kind, "budget": budget})
    assert count_tokens(result.text) <= budget
    assert result.text.count("```") == (2 if budget >= 150 else 0)
    for span in result.sources:
        assert large.snapshot().excerpt(span.path, span.start_line, span.end_line).strip() in result.text


def test_a_mistyped_scope_gets_the_names_like_it(make_kb):
    with pytest.raises(InputError, match="did you mean load_settings"):
        draw(make_kb({"a.py": "def load_settings():\n    pass\n"}).snapshot(), "sequence", "load_setings")
