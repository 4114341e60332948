"""The map of an application, through a knowledge base on disk."""

import json

import pytest

from codeken.agents.diagram import draw
from codeken.kb import InputError

from ..kb.facts.conftest import read_fixture
from ..support.projects import build_kb

CONTROLLER = "src/main/java/shop/OwnerController.java"
ADOPT = "POST /owners/{id}/pets"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with build_kb(tmp_path_factory.mktemp("spring"), read_fixture("spring")[0]) as kb:
        yield kb


@pytest.fixture
def ask(kb, cli):
    return lambda *words: json.loads(cli(*words, "--kb", str(kb.directory), "--json").stdout)


def arrows(diagram):
    labels = {node.id: node.label for node in diagram.nodes}
    return [(labels[edge.source], labels[edge.target], edge.label, edge.evidence.line) for edge in diagram.edges]


def test_a_trace_gives_each_line_from_the_handler_to_the_table(ask):
    (stock,) = [table for table in ask("trace", "post /owners/:owner/pets")["tables"] if table["name"] == "stock"]
    assert stock["access"] == "write"
    assert [(site["path"], site["line"]) for site in stock["via"]] == [
        (CONTROLLER, 20),
        ("src/main/resources/StockMapper.xml", 3),
    ]


def test_the_impact_of_a_table_reaches_its_entry_points(ask):
    assert [entry["name"] for entry in ask("impact", "stock")["entries"]] == [ADOPT]


def test_handlers_are_not_unused(ask):
    assert [each["name"] for each in ask("unused")["unused"] if each["name"].endswith(("execute", "adopt"))] == []


def test_settings_come_without_their_values(ask):
    answer = ask("config")
    assert "SHOP_PASSWORD" in [key["name"] for key in answer["keys"]]
    assert "hunter2" not in json.dumps(answer)


def test_an_unknown_table_gets_a_suggestion(kb, cli):
    result = cli("tables", "ownrs", "--kb", str(kb.directory))
    assert (result.status, "did you mean owners" in result.stderr) == (2, True)


def test_facts_follow_an_edit(tmp_path, cli):
    with build_kb(tmp_path, {"a.sql": "CREATE TABLE old (x INT);\n"}):
        (tmp_path / "project/a.sql").write_text("\nCREATE TABLE newer (x INT);\n")
    (table,) = json.loads(cli("tables", "--kb", str(tmp_path / "kb"), "--json").stdout)["tables"]
    assert (table["name"], table["defined"][0]["line"]) == ("newer", 2)


def test_a_table_is_drawn_with_those_that_keys_tie_it_to(kb):
    diagram = draw(kb.snapshot(), "data", "owners")
    assert [(node.label, node.details) for node in diagram.nodes] == [
        ("owners", ("id PK", "last_name")),
        ("pet", ("id PK", "owner_id FK")),
    ]
    assert arrows(diagram) == [("pet", "owners", "owner_id", 6)]
    assert draw(kb.snapshot(), "data").omitted == ("1 table of 3, with no known columns",)
    with pytest.raises(InputError, match="no table is named 'nothing'"):
        draw(kb.snapshot(), "data", "nothing")


def test_a_sequence_runs_from_an_entry_point_to_its_tables(kb):
    drawn = arrows(draw(kb.snapshot(), "sequence", ADOPT))
    assert drawn[0] == (ADOPT, "OwnerController", "adopt", 17)
    assert drawn[-2:] == [("OwnerController", "StockMapper", "take", 20), ("StockMapper", "stock", "writes", 3)]


def test_a_crowded_sequence_says_which_tables_it_left_out(kb):
    diagram = draw(kb.snapshot(), "sequence", ADOPT, max_edges=2)
    assert len(diagram.edges) == 2
    assert "4 accesses to tables for lack of room" in diagram.omitted


def test_the_docs_open_with_the_ways_in_and_have_a_matrix(kb, cli, tmp_path):
    assert cli("docs", "--kb", str(kb.directory), "-o", str(tmp_path)).status == 0
    overview, data, settings = ((tmp_path / f"{name}.md").read_text("utf-8") for name in ("README", "data", "settings"))
    assert overview.index("| 5 routes | browsers") < overview.index("## Architecture")
    assert "OwnerController" not in overview.partition("or dead")[2].partition("\n")[0]
    row = next(line for line in data.splitlines() if line.startswith(f"| `{ADOPT}`"))
    assert row.endswith("StockMapper.xml#L3) |")
    assert "SHOP_PASSWORD" in settings
    assert "hunter2" not in settings
    assert "MVNW" not in settings


@pytest.mark.parametrize(
    ("question", "name", "line"),
    [
        ("Which method handles PUT /owners/new?", "OwnerController.java", 25),
        ("What columns does the pet table have?", "Pet.java", 4),
        ("What SQL changes the stock?", "StockMapper.xml", 3),
    ],
)
def test_facts_lead_a_question_to_its_answer(kb, question, name, line):
    (best,) = kb.snapshot().searcher.passages(question, 1)
    assert best.path.endswith(f"/{name}")
    assert best.start_line <= line <= best.end_line


def test_facts_bring_in_no_file_outside_those_that_are_searched(kb):
    within = ["src/main/java/shop/Owner.java"]
    assert {hit.path for hit in kb.snapshot().searcher.passages("What handles PUT /owners/new?", 5, within)} == {
        *within
    }


def test_a_setting_maps_an_ending_to_a_language(tmp_path):
    with build_kb(tmp_path, {"rota.page": "<?php\nfunction next_shift() {}\n"}) as kb:
        assert kb.snapshot().files["rota.page"].language == "text"
        (tmp_path / "project/codeken.toml").write_text('[languages]\n"*.page" = "PHP"\n')
        kb.index(tmp_path / "project", vectors=False)
        assert [symbol.name for symbol in kb.snapshot().symbols("rota.page")] == ["next_shift"]
        (tmp_path / "project/codeken.toml").write_text('[languages]\n"*.page" = "klingon"\n')
        with pytest.raises(InputError, match=r"languages\.\*\.page: .* name one of .*php"):
            kb.index(tmp_path / "project", vectors=False)


def test_cobol_is_not_said_to_have_no_copies_and_switched_off_jcl_is_no_purpose(make_kb, cli, tmp_path):
    lines = ["IDENTIFICATION DIVISION.", "PROGRAM-ID. PAY.", "PROCEDURE DIVISION.", "MAIN.", "    STOP RUN."]
    job = "//PAYJOB JOB CLASS=A\n//* RESTART=STEP30\n//*\n//* Pays the staff\n//STEP10 EXEC PGM=PAY\n"
    kb = make_kb({"pay.cbl": "".join(f"       {line}\n" for line in lines), "pay.jcl": job})
    assert kb.snapshot().outline("pay.jcl").doc == "Pays the staff"
    assert "Not searched for copies: code in cobol" in cli("clones", "--kb", kb.directory).stderr
    assert cli("docs", "-o", tmp_path, "--kb", kb.directory).status == 0
    assert "Not searched for copies: code in cobol" in (tmp_path / "risks.md").read_text()
