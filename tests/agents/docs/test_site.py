"""The static site in a real Chromium, opened from the disk."""

import pytest
from playwright.sync_api import expect

from codeken.agents import docs_agent
from tests.support.browser import chromium, watched_page
from tests.support.served import HOSTILE_FILE, PROJECT, SCRIPT


@pytest.fixture(scope="module")
def site(make_kb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    docs_agent(make_kb(PROJECT), None).invoke({"output": folder, "html": True})
    with chromium() as browser:
        yield browser, folder.as_uri()


@pytest.fixture
def page(site):
    browser, address = site
    with watched_page(browser, address) as page:
        page.goto(f"{address}/index.html")
        yield page


def test_the_architecture_is_drawn_with_names_as_text_and_enlarges(page):
    figure = page.locator("figure")
    expect(figure.locator(".node").get_by_text("money", exact=True)).to_be_visible()
    expect(figure.locator(".node").filter(has_text="<")).to_have_count(1)
    expect(page.locator(".mermaid-source")).to_have_count(0)
    figure.click()
    expect(figure).to_have_class("zoomed")


def test_diagrams_follow_dark_mode(page):
    label = page.locator("figure .node").get_by_text("money", exact=True)
    expect(label).to_have_css("color", "rgb(0, 0, 0)")
    page.emulate_media(color_scheme="dark")
    expect(label).to_have_css("color", "rgb(204, 204, 204)")


def test_search_leads_by_keyboard_to_a_definition(page):
    page.keyboard.press("/")
    page.keyboard.type("to_cents")
    expect(page.locator(".search a").first).to_contain_text("to_cents")
    page.keyboard.press("Enter")
    expect(page.locator(".cited").first).to_have_text("def to_cents(amount):")
    page.get_by_label("Search").fill("zeppelin")
    expect(page.locator(".search li")).to_have_text("Nothing found")


def test_a_hostile_file_is_found_and_shown_as_text(page):
    page.get_by_label("Search").fill(HOSTILE_FILE)
    page.locator(".search a[href*='source/']").first.click()
    expect(page.locator("h1")).to_have_text(HOSTILE_FILE)
    expect(page.locator("main")).to_contain_text(SCRIPT)
