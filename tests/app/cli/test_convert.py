import pytest

from codeken.evals.conversion import judge_conversion, judge_plan
from codeken.evals.messages_server import MessagesServer
from tests.agents.convert import scripted, shop


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(shop.FILES)


@pytest.fixture
def convert(cli, kb, tmp_path):
    return lambda *more: cli("convert", "--kb", kb.directory, "--to", "python", "-o", tmp_path / "out", *more)


def test_the_plan_needs_no_model(convert, tmp_path):
    planned = convert("--plan", "--json").json
    assert planned["files"][0]["units"][1].items() >= {"name": "Shop::Tax::rate", "status": "planned"}.items()
    assert planned["usage"]["requests"] == 0
    assert "lib/Shop/Cart.pm\tshop/cart.py" in convert("--plan").stdout
    assert not (tmp_path / "out").exists()


def test_a_failure_is_exit_1_and_a_second_run_mends_it(convert):
    with MessagesServer(shop.model({"money": ["?", "?"]})) as server:
        options = ("Text.pm", "--base-url", server.url, "--repairs", 0)
        shown, as_json, mended = convert(*options), convert(*options, "--json"), convert(*options)
    assert (shown.status, as_json.status, mended.status) == (1, 1, 0)
    assert "Shop::Text::money: it does not parse" in shown.stdout
    assert [file["status"] for file in as_json.json["files"]] == ["failed"]
    assert "parses, not compiled, not compared" in mended.stdout


@pytest.mark.parametrize(
    ("options", "remedy"),
    [((), "--plan"), (("--test-command", "true"), "--run-code"), (("--plan", "Absent.pm"), "Absent.pm")],
)
def test_wrong_usage(convert, options, remedy):
    result = convert(*options)
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert remedy in result.stderr


def test_the_eval_measures_a_plan_and_fails_a_run_with_too_few_cases(kb, tmp_path, capsys):
    result, _ = scripted.run(kb, shop.model(), tmp_path, files=("Text.pm",), run_code=True)
    assert (judge_plan(kb, 3_000), judge_conversion(result)) == (True, False)
    assert "matched, held back: 1 of 1" in capsys.readouterr().out
