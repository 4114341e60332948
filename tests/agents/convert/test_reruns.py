"""Whatever the model replies, no unit and no good code is lost, and the report covers the whole folder."""

import random
import re
import runpy

import pytest

from codeken.evals.messages_server import RATE_LIMIT, Fail, Say
from tests.support.projects import write_files

from . import shop
from .scripted import Translator, file, run, unit

NO_CREDIT = Fail(400, "Your credit balance is too low to access the API.", "invalid_request_error")
RULE = {"codeken.toml": '[convert]\nrules = ["Use single quotes."]'}
SMALL = {path: shop.FILES[path] for path in ("lib/Shop/Text.pm", "lib/Shop/Item.pm", "lib/Shop/Item/Book.pm")}


def code(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in (folder / "shop").rglob("*.py")}


def change(kb, files):
    write_files(kb.snapshot().root, files)
    kb.refresh()


def test_replies_that_are_all_cut_off_leave_failed_units(make_kb, out):
    subs = "".join(f"sub f{n} {{\n  my $self = shift;\n" + "  $self->{x} += 1;\n" * (n * 9) + "}\n" for n in range(8))
    kb = make_kb({"Set.pm": f"package Set;\nsub new {{ bless {{}}, shift }}\n{subs}1;\n"})
    result, _ = run(kb, lambda _: Say('<unit id="u2">\ndef new(', stop_reason="max_tokens"), out, cap=6_000, repairs=1)
    assert not (result.ok or result.stopped)
    assert {each.status for each in result.files[0].units if each.kind == "definition"} == {"failed"}
    assert "cut off" in unit(result, "Set::f7").reason


@pytest.mark.parametrize("reply", [NO_CREDIT, "I cannot."], ids=["no credit", "garbage"])
def test_code_that_cannot_be_redone_stays_and_is_marked(make_kb, out, reply):
    kb = make_kb(SMALL)
    run(kb, shop.model(), out)
    before = code(out)
    change(kb, {**RULE, "lib/Shop/Text.pm": SMALL["lib/Shop/Text.pm"].replace("%d.", "%d,")})
    for _ in range(2):
        result, _ = run(kb, lambda _: reply, out, repairs=0)
        assert code(out) == before
        assert (result.ok, bool(result.stopped)) == (False, reply is NO_CREDIT)
        assert {each.status for each in result.files} == {"outdated"}
    assert "Shop::Text::money" in (out / "HANDOVER.md").read_text()
    assert run(kb, shop.model(), out)[0].ok


def test_new_code_that_does_not_load_gives_way_to_the_old(make_kb, out):
    kb = make_kb({"Rate.pm": "package Rate;\nour $RATE = 20;\n1;\n"})
    run(kb, Translator({"RATE": "RATE = 20"}), out)
    change(kb, RULE)
    result, _ = run(kb, Translator({"RATE": "RATE = int('twenty')"}), out, run_code=True, repairs=0)
    assert runpy.run_path(out / "rate.py")["RATE"] == 20
    assert result.files[0].status == "outdated"
    assert "invalid literal" in result.files[0].units[0].reason


def test_the_report_covers_the_files_of_earlier_runs(make_kb, out):
    kb = make_kb(SMALL)
    run(kb, shop.model(money="?", **{"Item.price": "?", "Book.price": "?"}), out, repairs=0)
    result, [_] = run(kb, shop.model(), out, files=("Text.pm",))
    assert [file(result, name).status for name in ("Text.pm", "Item.pm", "Book.pm")] == [
        "converted",
        "failed",
        "failed",
    ]
    report = (out / "conversion-report/report.md").read_text()
    assert not result.ok
    assert "Every check that ran passed" not in report
    assert re.search(r"Shop::Item::Book::price, lines .*: failed", report)


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_replies_loses_nothing(make_kb, out, seed):
    dice, kb, model = random.Random(seed), make_kb(SMALL), shop.model()
    kinds = [
        *[model] * 4,
        lambda _: "",
        lambda request: Say((text := model(request))[: dice.randrange(len(text) + 1)], stop_reason="max_tokens"),
        lambda _: dice.choice(["def (", '<unit id="u99">x = 1</unit>', '<unit id="u2" omitted/>', "\0<unit", "pass"]),
        lambda _: Say("No.", stop_reason="refusal"),
        lambda _: dice.choice([Fail(400, "bad request", "invalid_request_error"), NO_CREDIT]),
        lambda _: RATE_LIMIT,
    ]
    good = set()
    for step in range(5):
        result, _ = run(kb, lambda request: dice.choice(kinds)(request), out, repairs=dice.randrange(2), jobs=1)
        units = {(f.target, u.name): u for f in result.files for u in f.units if u.kind == "definition"}
        assert len(units) == 8
        has_code = {key for key, each in units.items() if each.status in ("converted", "outdated")}
        assert has_code >= good
        assert {each.status for each in units.values()} <= {"converted", "outdated", "failed"}
        assert not any(f"{name} was not converted" in (out / path).read_text() for path, name in has_code)
        assert result.ok == (not result.stopped and all(each.status == "converted" for each in units.values()))
        good = has_code
        rule = {"codeken.toml": f'[convert]\nrules = ["Rule {step}."]'}
        edit = {"lib/Shop/Text.pm": SMALL["lib/Shop/Text.pm"].replace("as text", f"as text, take {step}")}
        change(kb, dice.choice([rule, edit, {}]))
    assert run(kb, model, out)[0].ok or run(kb, model, out)[0].ok  # the first may replay a stopped run's replies
    assert runpy.run_path(out / "shop/text.py")["money"](105) == "1.05"
