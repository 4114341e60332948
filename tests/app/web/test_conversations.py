"""Stop, Delete, a reload and a second tab, while an answer is pending."""

from playwright.sync_api import expect

from codeken.evals.messages_server import BAD_KEY, Fail, Say
from tests.app.http.test_conversations import REPLY, Held

FILES = {"money.py": "def to_cents(amount):\n    return amount * 100\n"}


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Ask", exact=True).dblclick()


def test_a_pending_answer_outlives_a_double_click_leaving_a_reload_and_a_second_tab(serve):
    held = Held()
    site = serve(FILES, [held, REPLY])
    first, second = site.new_page(), site.new_page()
    first.goto("/")
    ask(first, "one")
    assert held.is_asked.wait(30)
    address = first.url
    first.get_by_role("link", name="New conversation").click()
    expect(first.locator(".welcome")).to_contain_text("Questions worth asking")
    first.go_back()
    first.reload()
    expect(first.get_by_role("button", name="Stop")).to_be_visible()

    second.goto(address)
    ask(second, "two")
    expect(second.locator(".prose")).to_have_count(1)
    held.released.set()
    for page in (first, second):
        expect(page.locator(".prose")).to_have_count(2)
        expect(page.locator(".question")).to_have_text(["one", "two"])


def test_stop_from_another_tab_and_delete_end_an_answer_for_good(serve):
    stopped, deleted = Held(), Held()
    site = serve(FILES, [stopped, deleted])
    first, second = site.new_page(), site.new_page()
    first.goto("/")
    ask(first, "one")
    assert stopped.is_asked.wait(30)
    second.goto(first.url)
    second.get_by_role("button", name="Stop").click()
    expect(first.locator(".turn")).to_contain_text("Stopped.")

    first.get_by_role("button", name="Ask again").click()
    assert deleted.is_asked.wait(30)
    second.evaluate("() => { window.confirm = () => true }")
    second.get_by_label("Delete one").dispatch_event("click")
    expect(second.locator(".welcome")).to_be_visible()
    stopped.released.set(), deleted.released.set()
    expect(first.locator(".conversation")).to_contain_text("was deleted")
    expect(first.locator(".side")).to_contain_text("None yet")


def test_a_wait_a_failure_and_a_warning_are_shown_and_kept(serve):
    slow_down = Fail(429, "rate limited", "rate_limit_error", retry_after=2)
    page = serve(FILES, [slow_down, BAD_KEY, Say("It is", stop_reason="max_tokens")]).new_page()
    page.goto("/")
    ask(page, "one")
    expect(page.locator(".answer .status")).to_contain_text("trying again in 2")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".prose")).to_contain_text("It is")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(["key", "cut off"])
