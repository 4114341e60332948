import pytest

from codeken.agents import conversion_agent
from codeken.agents.convert.blueprint.paths import choose_paths
from codeken.agents.convert.job import Job
from codeken.agents.convert.plan.plan import make_plan
from codeken.agents.convert.plan.units import Part, split_unit
from codeken.agents.convert.targets import TARGETS
from codeken.kb import InputError
from codeken.tools.tokens import count_tokens

AWKWARD = {
    "lib/Two.pm": """package Two::A;
sub new { bless {}, shift } sub same { 1 }
sub getValue { $_[0]{v} }
sub get_value { my $self = shift; 2 }
*alias = *getValue;
my $text = <<'END';
=head1 not documentation
__END__
END
package Two::B;
sub print { 3 }

=pod

sub hidden { 4 }

=cut
sub lambda { 1 << BITS }
1;
""",
    "Shapes.java": """import java.util.List;
/** A shape. */
public class Shapes {
    private int size;
    Shapes() { this(1); }
    Shapes(int size) { this.size = size; }
    int size() { return size; }
    int grow(int by) { return size + by; }
    int grow() { return grow(1); }
    enum Kind { ROUND; int corners() { return 0; } }
    static class Inner { void run() { new Runnable() { public void run() {} }; } }
}
""",
    "tables.pl": "".join(f"%table{n} = (\n" + "  key => 'some value',\n" * 40 + ");\n" for n in range(6)),
    "line.js": "const big = [" + ", ".join(map(str, range(3000))) + "];\n",
    "old.cob": "IDENTIFICATION DIVISION.\nPROGRAM-ID. OLD.\n\nPROCEDURE DIVISION.\n    DISPLAY 'HI'.\n",
    "empty.pm": "",
    "done.py": "x = 1\n",
    "notes.txt": "Not code.\n",
    "db.pl": "use strict;\nuse DBI;\nuse LWP::Simple;\n",
    "codeken.toml": '[convert.mappings]\nDBI = "sqlalchemy"\n',
}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(AWKWARD)


@pytest.fixture(scope="module")
def plan(kb):
    return make_plan(kb.snapshot(), Job("python", ""), 3_000)


def test_dependencies_come_first_and_a_cycle_is_a_group(shop_kb):
    waves = make_plan(shop_kb.snapshot(), Job("python", ""), 24_000).waves
    names = [[[path.removeprefix("lib/Shop/") for path in group] for group in wave] for wave in waves]
    assert names == [[["Tax.pm"], ["Text.pm"]], [["Cart.pm", "Discount.pm"], ["Item.pm"]], [["Item/Book.pm"]]]


def test_units_cover_each_line_once_and_batches_fit(plan):
    assert len(plan.files) == 7
    for file in plan.files:
        covered = [n for unit in file.units for n in range(unit.start_line, unit.end_line + 1)]
        assert covered == sorted(set(covered))
        assert {n for n, line in enumerate(AWKWARD[file.source].split("\n"), 1) if line.strip()} <= set(covered)
        assert all(tokens <= 3_000 for tokens in file.batches)
    assert len(plan.project["line.js"].batches) > 5
    assert all(unit.text.endswith(");") for unit in plan.project["tables.pl"].units)


def test_names_are_resolved_by_code(plan):
    def names(path):
        return " ".join(each.full_target for each in plan.project[path].definitions)

    assert names("lib/Two.pm").startswith("A A.__init__ A.same A.get_value A.get_value_2 A.alias text ")
    assert names("lib/Two.pm").endswith(" print_ lambda_")
    assert names("Shapes.java").startswith("Shapes Shapes._size Shapes.__init__ Shapes.create Shapes.size Shapes.grow ")
    assert names("Shapes.java").endswith("Kind.corners Inner Inner.run")


def test_overloads_and_inner_methods_stay_with_their_statement(make_kb):
    files = {
        "a.ts": "function f(a: 1): 1;\nfunction f(a: any) { return a; }\nconst o = {\n  g() { return 1; },\n};\n",
        "b.py": "@overload\ndef f(a: int): ...\ndef f(a):\n    return a\nif f(1):\n    def g():\n        return 1\n",
        "C.cs": "class C {\n  void initialize() { Go(); }\n}\n",
    }
    plan = make_plan(make_kb(files).snapshot(), Job("java", ""), 9_000)
    assert [(unit.start_line, unit.end_line) for unit in plan.project["a.ts"].units] == [(1, 2), (3, 5)]
    assert [(unit.start_line, unit.end_line) for unit in plan.project["b.py"].units] == [(1, 4), (5, 7)]
    assert [each.target for each in plan.project["C.cs"].definitions] == ["C", "initialize"]


def test_pod_is_documentation_but_not_in_a_heredoc(plan):
    assert [(u.start_line, u.end_line) for u in plan.project["lib/Two.pm"].units if u.kind == "docs"] == [(13, 17)]


def test_with_no_model_the_agent_gives_the_plan_and_writes_nothing(kb, out):
    agent = conversion_agent(kb, None)
    assert len(agent.invoke({"to": "py", "files": ["db.pl"], "output": str(out)})["result"]["files"]) == 1
    result = agent.invoke({"to": "python"})["result"]
    assert {(each["module"], each["counterpart"]) for each in result["external"]} == {
        ("DBI", "sqlalchemy"),
        ("LWP::Simple", "requests"),
    }
    assert result["skipped"].keys() == {"done.py", "notes.txt", "codeken.toml"}
    assert [file["source"] for file in result["files"] if file["notes"]] == ["line.js", "old.cob"]
    assert not out.exists()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("python", "a/b/__init__.py a/b/class_.py a/b_2.py json_.py aux_1.py"),
        ("typescript", "a/b.ts a/b/class.ts a/b-2.ts json.ts aux-1.ts"),
        ("java", "a/B.java a/b/Class.java a/B2.java app/JSON.java app/Aux1.java"),
    ],
)
def test_paths_never_collide(target, expected):
    sources = ["lib/A/B.pm", "lib/A/B/Class.pm", "a/b.pl", "lib/JSON.pm", "aux.pl"]
    chosen = choose_paths(sources, TARGETS[target])
    assert " ".join(chosen[source] for source in sources) == expected


def test_the_modules_of_a_java_build_share_one_tree():
    sources = ["core/src/main/java/org/shop/Item.java", "web/src/main/java/org/shop/web/Page.java", "tool/Main.java"]
    chosen = choose_paths(sources, TARGETS["python"])
    assert [chosen[source] for source in sources] == ["shop/item.py", "shop/web/page.py", "tool/main.py"]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("src/lib/Mail/List.pm.in", "mail/list.py"),
        ("tests/tests/URLTest.php", "tests/test_url.py"),
        ("src/test/java/LoginTestIT.java", "tests/test_login.py"),
    ],
)
def test_a_path_loses_what_only_the_source_needs(source, target):
    assert choose_paths([source], TARGETS["python"]) == {source: target}


def test_overloads_are_named_by_their_parameters(make_kb):
    lists = ["String key", "String key, Map<String, List<T>> all", "final int[] ids", ""]
    code = "class A {\n" + "".join(f"void add({each}) {{ go(); }}\n" for each in lists) + "}"
    [file] = make_plan(make_kb({"A.java": code}).snapshot(), Job("python", ""), 9_000).files
    assert [each.target for each in file.definitions[1:]] == ["add", "add_with_map", "add_with_int_array", "add_2"]


def test_a_plain_name_keeps_its_path():
    assert choose_paths(["app/__main__.py", "app/main.py"], TARGETS["typescript"])["app/main.py"] == "app/main.ts"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("python", "größe/übersicht.py maß_ändern 计算 получить_цену"),
        ("typescript", "größe/übersicht.ts maßÄndern 计算 получитьЦену"),
        ("java", "src/main/java/größe/Übersicht.java maßÄndern 计算 получитьЦену"),
    ],
)
def test_names_in_any_script_are_kept(make_kb, target, expected):
    source = "def maß_ändern\n  1\nend\ndef 计算\n  2\nend\ndef получить_цену\n  3\nend\n"
    [file] = make_plan(make_kb({"Größe/Übersicht.rb": source}).snapshot(), Job(target, ""), 9_000).files
    assert " ".join([file.target, *(each.target for each in file.definitions)]) == expected


def test_parts_lose_nothing_and_end_between_statements():
    text = "sub f {\n" + "    if ($x) {\n        work($x);\n    }\n    else {\n        rest();\n    }\n" * 30 + "}"
    parts = split_unit(Part(1, 182, text), 100)
    assert "\n".join(part.text for part in parts) == text
    assert all(count_tokens(part.text) <= 100 and part.text.startswith("    if") for part in parts[1:])


@pytest.mark.parametrize(
    ("job", "cap", "message"),
    [
        (Job("cobol", ""), 9_000, "python, typescript, java"),
        (Job("python", "", ("done.py",)), 9_000, "no code to convert"),
        (Job("python", ""), 300, "raise --max-prompt-tokens"),
    ],
)
def test_refusals(kb, job, cap, message):
    with pytest.raises(InputError, match=message):
        make_plan(kb.snapshot(), job, cap)
