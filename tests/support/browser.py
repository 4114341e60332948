"""A real Chromium, and pages that fail a test when anything unwanted happens in them."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def watched_page(browser, address, requests_may_fail=False):
    """Fails the test if a script of the project's ran, ours failed, or anything was fetched from elsewhere."""
    page = browser.new_page(base_url=address, viewport={"width": 1300, "height": 800})
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    harmless = ("Failed to load resource",) * requests_may_fail
    page.on("console", lambda m: m.type == "error" and not m.text.startswith(harmless) and faults.append(m.text))
    page.on("request", lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url))
    yield page
    assert page.evaluate("window.pwned") is None
    page.close()
    assert faults == []
