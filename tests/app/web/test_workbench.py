"""From a name to its uses, from an entry point to its tables, and from a conversion to what failed."""

import re

import pytest
from playwright.sync_api import expect

from tests.agents.convert.scripted import Translator, run
from tests.support.projects import commit_all

FILES = {
    "schema.sql": "CREATE TABLE orders (id INTEGER PRIMARY KEY, cents INTEGER);\n",
    "shop/store.py": 'def save(db, cents):\n    db.execute("INSERT INTO orders (cents) VALUES (?)", [cents])\n',
    "shop/order.py": "from shop.store import save\n\n\ndef place(db):\n    save(db, 404)  # error 404\n",
    "web.py": "from flask import Flask\nfrom shop.order import place\n\napp = Flask(__name__)\n\n\n"
    '@app.post("/orders")\ndef buy():\n    place(app.db)\n',
}


@pytest.fixture(scope="module")
def kb(make_kb):
    kb = make_kb(FILES)
    commit_all(kb.snapshot().root)
    return kb


@pytest.fixture
def page(serve, kb):
    return serve(kb).new_page()


def test_a_name_leads_to_its_definition_uses_impact_and_history(page):
    def choose(what):
        page.goto("/#/files?path=shop/order.py")
        page.locator(".files [data-line='5'] a.symbol", has_text="save").press("Enter")
        page.get_by_role("dialog").get_by_role("link", name=what).click()

    choose("Definition")
    expect(page.locator(".marked")).to_have_text("def save(db, cents):")
    page.get_by_role("link", name="Line 2").click(modifiers=["Shift"])
    expect(page).to_have_url(re.compile(r"path=shop%2Fstore.py&lines=1-2&pin=\w+$"))
    choose("Uses")
    expect(page.locator(".site code")).to_contain_text(["def save", "save(db, 404)"])
    choose("Impact")
    page.get_by_text("2 steps from the change").click()
    expect(page.locator(".chain code")).to_have_text("save(db, 404) # error 404")
    expect(page.get_by_role("link", name="POST /orders")).to_be_visible()
    choose("History")
    expect(page.locator(".commit strong")).to_have_text("change")


def test_a_trace_is_followed_line_by_line_to_a_table(page):
    page.goto("/")
    expect(page.locator(".suggestion").first).to_contain_text("POST /orders")
    page.get_by_role("link", name="1 entry point").click()
    page.get_by_role("link", name="POST /orders").click()
    page.get_by_text("leads to 1 step").click()
    page.locator(".site .chain a").click()
    expect(page.locator("#source .marked")).to_contain_text("save(db, 404)")
    page.locator(".reached").get_by_role("link", name="orders").click()
    expect(page.locator(".application .site code")).to_contain_text(["CREATE TABLE", "INSERT INTO"])


def test_search_keeps_the_focus_beside_the_pane_and_finds_every_line(page):
    page.goto("/#/search?mode=exact&open=web.py")
    expect(page.locator("#source .line").first).to_be_visible()
    box = page.get_by_role("searchbox", name="Search")
    box.click()
    for typed in ("error ", "404"):
        page.keyboard.type(typed)
        expect(page.locator(".hit mark")).to_have_text(box.input_value())
    expect(box).to_have_value("error 404")
    page.get_by_label("Mode").select_option("regex")
    box.fill(r"^def (save|place)\(")
    expect(page.locator(".search").get_by_role("status")).to_have_text("2 lines in 2 files")
    box.fill("(")
    expect(page.get_by_role("alert")).to_contain_text("missing )")


def test_a_diagram_works_by_keyboard_and_keeps_its_zoom_and_what_was_typed(page):
    page.goto("/#/diagrams")
    page.get_by_label("Scope").fill("shop/order.py")
    page.get_by_role("link", name="dependencies").click()
    expect(page.locator(".proof h1")).to_contain_text("shop/order.py")
    page.locator(".scroller .arrow").first.dispatch_event("click")
    expect(page.locator("#source .marked")).to_contain_text("import")
    page.keyboard.press("Escape")
    page.locator(".scroller").get_by_role("button", name="store.py").press("Enter")
    expect(page.locator("#source .path")).to_have_text("shop/store.py")

    page.locator(".scroller").press("+")
    width = page.locator(".scroller svg").evaluate("svg => svg.style.width")
    page.reload()
    expect(page.locator(".scroller svg")).to_have_attribute("style", re.compile(f"width: {width}"))


def test_the_review_opens_on_what_failed_in_the_page_and_on_disk(serve, make_kb, browser, tmp_path):
    subs = "".join(f"sub good{n} {{ {n} }}\n" for n in range(3))
    kb = make_kb({"Sums.pm": f"package Sums;\n{subs}sub bad {{ 9 }}\n1;\n"})
    code = {f"good{n}": f"def good{n}():\n    return {n}" for n in range(3)}
    run(kb, Translator(code | {"bad": "def bad(:"}), tmp_path)
    site = serve(kb)
    page, on_disk = site.new_page(), browser.new_page()
    page.goto("/#/conversion")
    on_disk.goto((tmp_path / "conversion-report" / "report.html").as_uri())
    for each in (page, on_disk):
        each.set_viewport_size({"width": 420, "height": 2000})
        expect(each.locator(".unit:visible summary b")).to_have_text(["Sums::bad"])
        each.locator(".filters").get_by_text("converted").click()
        each.locator(".unit:visible summary", has_text="good1").click()
        source, target = (
            each.locator(".unit:visible [data-line]", has_text=text) for text in ("sub good1", "def good1")
        )
        expect(source).to_have_attribute("data-line", "3")
        line = int(target.get_attribute("data-line"))
        assert (tmp_path / "sums.py").read_text().split("\n")[line - 1] == "def good1():"
        expect(target).to_be_in_viewport(ratio=1)
    on_disk.close()

    (tmp_path / "conversion-report" / "report.md").write_text("# My notes\n")
    run(kb, Translator(code | {"bad": "def bad():\n    return 9"}), tmp_path)
    expect(page.locator(".review")).to_contain_text("0 failed")
    assert "Sums" in page.request.get("/api/reports/conversion").text()
    site.edit("Sums.pm", "package Sums;\n1;\n")
    expect(page.locator(".review .remark")).to_contain_text("Sums.pm")
