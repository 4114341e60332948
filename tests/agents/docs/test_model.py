"""Documentation with a scripted model, through the real client."""

import re
import threading

import pytest

from codeken.agents import docs_agent
from codeken.evals.documentation.links import follow_links
from codeken.evals.documentation.scripted import files_shown, made_up_project, stand_in
from codeken.evals.messages_server import RATE_LIMIT, MessagesServer, Say
from codeken.kb import InputError
from tests.agents.docs.shop import SHOP, document, edit, page_of, saying, subject, with_status

PRICES, VIEWS = "shop/billing/prices.py", "shop/web/views.py"


@pytest.fixture(scope="module")
def shop(make_kb):
    return make_kb(SHOP)


def test_two_thousand_files_pass_through_a_small_window(make_kb, tmp_path):
    files = made_up_project(2_000)
    result, requests = document(make_kb(files), tmp_path, stand_in(8_000), jobs=4)
    assert result["problems"] == [] and with_status(result, "written") == {page.path for page in result["pages"]}
    assert max(request.tokens for request in requests) <= 8_000
    assert {path for request in requests for path in files_shown(request)} == files.keys()
    assert all("Scripted text" in (tmp_path / page.path).read_text() for page in result["pages"] if page.files)
    assert follow_links(tmp_path).dead == []


def test_a_window_smaller_than_the_cap_loses_no_file(make_kb, tmp_path):
    files = made_up_project(200, areas=5)
    result, requests = document(make_kb(files), tmp_path, stand_in(3_100), cap=24_000)
    assert result["ok"] and any(request.tokens > 3_100 for request in requests)
    assert {path for request in requests if request.tokens <= 3_100 for path in files_shown(request)} == files.keys()


def test_a_rate_limit_on_the_second_page_loses_nothing(shop, tmp_path):
    first, requests = document(shop, tmp_path, ["The first page's text.", *[RATE_LIMIT] * 50])
    (saved,) = with_status(first, "written") - {"risks.md"}
    assert not first["ok"] and "rate limit" in first["problems"][1].reason
    assert len({subject(request) for request in requests}) == 2, "the other pages must not try in vain"
    assert follow_links(tmp_path).dead == []

    second, again = document(shop, tmp_path, stand_in(8_000))
    assert second["ok"] and with_status(second, "written") == with_status(first, "failed")
    assert subject(requests[0]) not in map(subject, again)
    assert "The first page's text." in (tmp_path / saved).read_text()


def test_a_stop_ends_the_spending_and_keeps_the_reply_in_flight(shop, tmp_path):
    stop = threading.Event()
    with MessagesServer(lambda _: stop.set() or "Paid for.") as server:
        result = docs_agent(shop, server.model(), jobs=1).invoke({"output": tmp_path}, {"configurable": {"stop": stop}})
    assert len(server.requests) == 1 and not result["ok"]
    assert "Paid for." in (tmp_path / result["pages"][1].path).read_text()


def test_pages_are_written_side_by_side(shop, tmp_path):
    together, seen = threading.Barrier(3, timeout=20), iter(range(100))

    def reply(_):
        if next(seen) < 3:
            together.wait()
        return "Text."

    assert document(shop, tmp_path, reply, jobs=3)[0]["ok"] and not together.broken


def test_a_deleted_page_comes_back_for_free(shop, tmp_path):
    result, _ = document(shop, tmp_path, stand_in(8_000))
    name = page_of(result, PRICES)
    before = (tmp_path / name).read_text()
    (tmp_path / name).unlink()
    result, requests = document(shop, tmp_path, stand_in(8_000))
    assert requests == [] and with_status(result, "written") == {name}
    assert (tmp_path / name).read_text() == before
    assert with_status(document(shop, tmp_path)[0], "written") == set(), "a run with no model keeps the text"
    assert len(document(shop, tmp_path, stand_in(8_000), rewrite=True)[1]) == len(result["pages"]) - 1


@pytest.mark.parametrize(
    "invention, named",
    [
        ("It rounds [shop/ghost.py:1-9].", "shop/ghost.py"),
        (f"It rounds [{PRICES}:90-99].", "90-99"),
        ("It relies on `round_half_up`.", "round_half_up"),
        ("The flow is `tax` → `checkout`.", "`tax` → `checkout`"),
        ("\n```mermaid\nflowchart LR\nbilling --> ghost\n```", "billing --> ghost"),
    ],
)
def test_an_invention_is_repaired_once_and_then_removed(shop, tmp_path, invention, named):
    result, requests = document(shop, tmp_path, saying(f"It adds tax [{PRICES}:11-13]. {invention}", on="billing"))
    name = page_of(result, PRICES)
    (repair,) = [request for request in requests if "<faults>" in request.user]
    (problem,) = result["problems"]
    assert named in repair.user.split("<faults>")[1] and named in problem.reason and problem.page == name
    assert not any(named in page.read_text() for page in tmp_path.rglob("*.md"))
    assert re.search(r"It adds tax \[\S+:11-13\]\(\S+prices.py#L11-L13\)\.", (tmp_path / name).read_text())


@pytest.mark.parametrize(
    "repair, shown, removed", [("It uses `tax`.", "It uses `tax`.", 0), (RATE_LIMIT, "Prices.", 1)]
)
def test_the_outcome_of_a_repair(shop, tmp_path, repair, shown, removed):
    draft = saying("Prices. It uses `vat`.", on="billing")
    result, _ = document(shop, tmp_path, lambda request: repair if "<faults>" in request.user else draft(request))
    assert shown in (tmp_path / page_of(result, PRICES)).read_text()
    assert sum("vat" in problem.reason for problem in result["problems"]) == removed


@pytest.mark.parametrize("reply", [Say(" "), Say("No.", stop_reason="refusal")])
def test_a_page_with_no_reply_fails_alone(shop, tmp_path, reply):
    result, _ = document(shop, tmp_path, saying(reply, on="billing"))
    assert with_status(result, "failed") == {page_of(result, PRICES), "README.md"}


def test_the_models_markup_stays_text(shop, tmp_path):
    text = f"**Bold** <script>x</script> ![a](https://example.invalid/a) see![{PRICES}:1-1]\n\n## More\n- a `tax` item"
    result, _ = document(shop, tmp_path, saying(text, on="billing"), html=True)
    html = (tmp_path / page_of(result, PRICES)).with_suffix(".html").read_text()
    assert "<strong>Bold</strong> &lt;script&gt;x&lt;/script&gt; a see!<a " in html
    assert "<li>a <code>tax</code> item</li>" in html and "example.invalid" not in html


def test_editing_a_body_asks_only_for_its_page_and_the_overview(make_kb, tmp_path):
    kb = make_kb(SHOP)
    script = saying(f"It uses `net` [{PRICES}:6-8] and `tax` [{PRICES}:11-13], at [{PRICES}:13-13].", on="web")
    document(kb, tmp_path, script)
    edit(kb, PRICES, "    return sum(order.items)", "    total = sum(order.items)\n\n    return total")
    result, requests = document(kb, tmp_path, script)
    assert [files_shown(requests[0]), subject(requests[1])] == [[PRICES], "project"] and len(requests) == 2
    web = (tmp_path / page_of(result, VIEWS)).read_text()
    assert re.findall(r"prices.py#(\S+)\)", re.search("It uses.*", web)[0]) == ["L6-L10", "L13-L15", "L15"]
    assert "prices.py#L11-L13" not in web
    assert document(kb, tmp_path, mode="check")[0]["ok"]

    edit(kb, PRICES, "def tax(", "def levy(")
    assert page_of(result, VIEWS) in with_status(document(kb, tmp_path, mode="check")[0], "failed")


def test_a_plan_spends_nothing_and_foresees_the_cost(shop, tmp_path):
    plan, requests = document(shop, tmp_path / "out", stand_in(8_000), mode="plan")
    assert requests == [] and not (tmp_path / "out").exists()
    result, requests = document(shop, tmp_path / "out", stand_in(8_000))
    assert with_status(plan, "planned") == with_status(result, "written")
    assert plan["usage"].requests == len(requests)
    assert plan["usage"].input_tokens == pytest.approx(sum(request.tokens for request in requests), rel=0.2)
    assert document(shop, tmp_path / "out", stand_in(8_000), mode="plan")[0]["usage"].requests == 0


def test_the_cap_that_a_refusal_advises_is_enough(shop, tmp_path):
    with pytest.raises(InputError, match="raise --max-prompt-tokens to 1,000"):
        document(shop, tmp_path, stand_in(1_000), cap=300)
    result, requests = document(shop, tmp_path, stand_in(1_000), cap=1_000)
    assert result["ok"] and max(request.tokens for request in requests) <= 1_000
