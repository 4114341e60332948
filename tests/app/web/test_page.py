"""The page in a real Chromium."""

import pytest
from playwright.sync_api import expect

from codeken.agents.model import Gateway
from codeken.app.http.server import create_app
from codeken.evals.messages_server import MessagesServer
from tests.support.browser import watched_page
from tests.support.served import HOSTILE_FILE, PROJECT, SCRIPT, serving

ANSWER = f"An amount is **multiplied** by the rate [shop/money.py:4-5]. {SCRIPT}"


@pytest.fixture(scope="module")
def site(make_kb, browser):
    with (
        MessagesServer(lambda _: ANSWER) as model,
        serving(create_app(make_kb(PROJECT), Gateway(model.model()))) as address,
    ):
        yield browser, address


@pytest.fixture
def page(site):
    with watched_page(*site) as page:
        yield page


def test_ask_and_follow_a_citation_by_keyboard(page):
    page.goto("/")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("to_cents?\n")
    expect(page.locator(".answer .prose")).to_contain_text(SCRIPT)
    citation = page.locator("a.citation")
    citation.press("Enter")
    expect(page.locator("#source .marked")).to_have_text(["def to_cents(amount):", "return round(amount * RATE)"])
    page.keyboard.press("Escape")
    expect(citation).to_be_focused()

    page.reload()
    expect(page.locator(".evidence summary")).to_contain_text("1 citation verified")
    expect(page.locator(".evidence summary")).to_contain_text("tokens in")

    page.get_by_role("link", name="New conversation").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.get_by_role("link", name="to_cents?").click()
    expect(page.locator(".turn")).to_have_count(1)


def test_a_diagram_draws_a_hostile_name_as_text_and_each_arrow_opens_its_line(page):
    page.goto("/#/diagrams")
    page.get_by_role("link", name="dependencies").click()
    box = page.locator(".scroller .node").get_by_text(HOSTILE_FILE.removeprefix("shop/"), exact=True)
    box.click()
    expect(page.locator("#source .path")).to_have_text(HOSTILE_FILE)
    page.get_by_role("link", name="cart.py → money.py").click()
    expect(page.locator("#source .marked")).to_have_text("from shop.money import to_cents")


def test_a_file_with_script_in_its_name_and_content_is_text(page):
    page.goto("/#/files")
    page.get_by_role("link", name="<script>").click()
    expect(page.locator("h1.path")).to_have_text(HOSTILE_FILE)
    expect(page.locator(".source")).to_contain_text(SCRIPT)
    page.get_by_text("Skipped").click()
    expect(page.locator(".skipped")).to_contain_text("logo.png")
    page.locator(".outline").get_by_role("link", name="shop/cart.py").click()
    page.locator(".outline").get_by_title("method Cart.total").click()
    expect(page.locator(".marked")).to_have_count(2)

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox", name="Search")).to_be_focused()
    page.keyboard.type("payload")
    expect(page.locator(".hit").first).to_contain_text(SCRIPT)


def test_far_lines_of_a_long_file_open_in_view_in_a_narrow_window(page):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto("/#/files?path=long.txt&lines=5500-5500")
    expect(page.locator(".marked")).to_have_text("line 5500")
    expect(page.locator(".marked")).to_be_in_viewport()
    page.get_by_role("button", name="lines above").click()
    expect(page.locator("[data-line='3000']")).to_have_text("line 3000")
    assert page.evaluate("document.documentElement.scrollWidth") == 380
