"""The page follows edits, snapshots and failures without a reload."""

import re

from playwright.sync_api import expect

from tests.support.projects import commit_all, git, write_files

MONEY = "RATE = 100\n\n\ndef to_cents(amount):\n    return round(amount * RATE)\n"
FILES = {"money.py": MONEY, "cart.py": "from money import to_cents\n\n\ndef total():\n    return to_cents(1)\n"}
TO_CENTS = ["def to_cents(amount):", "return round(amount * RATE)"]


def tab(page, name):
    page.locator("header").get_by_role("link", name=name, exact=True).click()


def test_an_edit_reaches_the_text_the_marks_the_tree_and_the_counts(serve):
    site = serve(FILES)
    page = site.new_page()
    page.goto("/#/files?path=money.py&lines=4-5")
    expect(page).to_have_url(re.compile("pin="))
    site.edit("money.py", "# note\n" * 60 + MONEY)
    site.edit("tax.py", "VAT = 20\n")
    expect(page.locator(".files .marked").first).to_have_attribute("data-line", "64")
    expect(page.locator(".files .marked")).to_have_text(TO_CENTS)
    expect(page.locator(".tree")).to_contain_text("tax.py")

    tab(page, "Search")
    site.edit("money.py", "# note\n" * 120 + MONEY)
    page.keyboard.type("to_cents")
    page.locator(".hit a", has_text="money.py").click()
    page.get_by_role("link", name="Open in Files").click()
    expect(page.locator(".files .marked").first).to_have_attribute("data-line", "124")
    expect(page.locator(".files .marked")).to_have_text(TO_CENTS)

    expect(page).to_have_url(re.compile("pin="))
    site.edit("money.py", MONEY.replace("round", "int"))
    expect(page.locator(".files .remark")).to_contain_text("have changed")
    page.goto("/#/files")
    expect(page.locator(".files .empty")).to_contain_text("3 files, 11 lines")


def test_the_menu_names_the_snapshot_and_always_leads_back(serve, make_kb, tmp_path):
    kb = make_kb(FILES)
    commit_all(kb.snapshot().root)
    git(kb.snapshot().root, "tag", "v1")
    kb.index(rev="v1", vectors=False)
    kb.index(write_files(tmp_path, {"money.py": "ported = 1\n"}), target=True, vectors=False)
    site = serve(kb)
    site.edit("money.py", "RATE = 7\n")
    page = site.new_page()
    page.goto("/#/files?path=money.py")
    for label, text in [("source at v1", "RATE = 100"), ("source", "RATE = 7"), ("target", "ported = 1")]:
        page.get_by_label("Snapshot").select_option(label=label)
        expect(page.locator(".source")).to_contain_text(text)
        expect(page.locator("#snapshot :checked")).to_have_text(label)
    site.edit("money.py", "ported = 22\n", target=True)
    expect(page.locator(".source")).to_contain_text("ported = 22")

    page.goto("/?rev=v9#/files?path=money.py")
    expect(page.get_by_role("alert")).to_contain_text("v9")
    page.get_by_role("link", name="Open the working tree").click()
    expect(page.locator(".source")).to_contain_text("RATE = 7")


def test_docs_appear_when_they_are_written_and_keep_the_readers_place(serve, cli, tmp_path):
    site = serve(FILES | {"README.md": "# Shop\n\nSells things to people.\n"})
    page = site.new_page()
    page.set_viewport_size({"width": 1000, "height": 300})
    page.goto("/#/docs")
    expect(page.locator(".reader")).to_contain_text("No documentation yet")
    for purpose in ("Sells things", "Buys things"):
        site.edit("README.md", f"# Shop\n\n{purpose} to people.\n")
        site.kb.index(vectors=False)
        assert cli("docs", "-o", tmp_path, "--kb", site.kb.directory).status == 0
        expect(page.locator(".prose")).to_contain_text(purpose)

    reader = page.locator(".reader:not(:has([aria-busy]))")
    reader.evaluate("e => new Promise((done) => { e.onscrollend = done; e.scrollTo(0, 200) })")
    page.reload()
    expect(reader).to_have_js_property("scrollTop", 200)
    page.get_by_label("Search the docs").fill("buys")
    expect(page.locator(".hit mark").first).to_have_text("Buys")
    page.go_back()
    expect(reader).to_have_js_property("scrollTop", 200)


def test_each_failure_names_its_cause_and_can_be_tried_again(serve):
    page = serve(FILES).new_page()

    def fails_then_works(pattern, provoke, cause, where="main"):
        page.route(pattern, lambda route: route.abort())
        provoke()
        expect(page.locator(where).get_by_role("alert")).to_contain_text(cause)
        page.unroute(pattern)
        page.locator(where).get_by_role("button", name="Try again").dispatch_event("click")
        expect(page.locator(where).get_by_role("alert")).to_have_count(0)

    fails_then_works("**/views/files.js", lambda: page.goto("/#/files"), "did not load")
    fails_then_works("**/mermaid.js", lambda: tab(page, "Diagrams"), "draws diagrams did not load")
    fails_then_works("**/api/diagrams/**", page.get_by_role("button", name="Draw").click, "does not answer")
    with page.expect_download():
        fails_then_works("**/*format=svg*", page.get_by_role("button", name="SVG").click, "does not answer")
    page.route("**/api/state*", lambda route: route.abort())
    expect(page.locator("#connection")).to_contain_text("may be out of date")
    page.unroute("**/api/state*")
    expect(page.locator("#connection")).to_be_hidden()
