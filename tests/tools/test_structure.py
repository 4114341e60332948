import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeken.tools.structure import components, cycles, strong_components

BODY = "def f():\n    return 1\n"
LAYOUTS = {
    "flat": [f"mod_{number:03}.py" for number in range(130)],
    "wide": [f"src/app/p{p}/m{m}.py" for p in range(35) for m in range(2)] + ["README.md", "tests/test_app.py"],
    "deep": [f"src/main/java/org/shop/{area}/m{m}.py" for area in ("web", "db") for m in range(4)],
    "namesakes": ["a.py", "a.pyi", "a/a.py", "a/b.py", "b/a.py", "b/b/a.py", ".hidden", "top level.py", "b (other).py"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_file_is_in_exactly_one_of_5_to_30_uniquely_named_components(make_kb, layout):
    found = components(make_kb(dict.fromkeys(LAYOUTS[layout], BODY)).snapshot())
    assert sorted(path for component in found for path in component.files) == sorted(LAYOUTS[layout])
    assert 5 <= len({component.name for component in found}) == len(found) <= 30
    assert max(len(component.files) for component in found) <= 60


def test_a_module_stays_with_its_folder_and_an_edited_body_moves_nothing(make_kb):
    names = ["Shop/Cart", "Shop/Cart/Line", "Shop/Pay", "Shop/Tax", "Shop/Mail", "Web", "Web/Page", "Web/Form"]
    kb = make_kb({f"lib/{name}.pm": f"package {name.replace('/', '::')};\nsub f {{ 1 }}\n1;\n" for name in names})
    before = components(kb.snapshot(), count=5)
    assert {each.name: each.files for each in before}["Shop/Cart"] == ("lib/Shop/Cart.pm", "lib/Shop/Cart/Line.pm")
    (kb.snapshot().root / "lib/Shop/Tax.pm").write_text("package Shop::Tax;\nsub f {\n" + "1;\n" * 900 + "}\n1;\n")
    kb.refresh()
    assert components(kb.snapshot(), count=5) == before


def test_cycles_are_found_within_the_files_asked_for(make_kb):
    snapshot = make_kb({"a.py": "import b", "b.py": "import c", "c.py": "import a", "d.py": "import a"}).snapshot()
    assert cycles(snapshot) == [("a.py", "b.py", "c.py")]
    assert cycles(snapshot, ["a.py", "b.py"]) == []


@given(st.sets(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefg"))))
def test_a_tangle_is_exactly_the_nodes_that_reach_each_other(links):
    reach = set(links)
    for middle in "abcdefg":
        reach |= {(a, d) for a, b in reach for c, d in reach if b == c == middle}
    together = {(a, b) for group in strong_components(links) for a in group for b in group if a != b}
    assert together == {(a, b) for a, b in reach if a != b and (b, a) in reach}


def test_a_very_long_cycle_needs_no_recursion():
    assert len(strong_components((str(n), str((n + 1) % 5000)) for n in range(5000))[0]) == 5000
