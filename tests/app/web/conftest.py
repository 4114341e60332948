from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from codeken.agents.model import Gateway
from codeken.app.http.server import create_app
from codeken.app.watch import Watcher
from codeken.evals.messages_server import MessagesServer
from tests.support.browser import chromium, watched_page
from tests.support.served import serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@dataclass
class Site:
    kb: object
    new_page: object

    def edit(self, path, text, target=False):
        (self.kb.snapshot(target=target).root / path).write_text(text)


@pytest.fixture
def serve(browser, make_kb, monkeypatch):
    """Serves files, or a knowledge base, and takes in edits as `codeken serve` does. Requests may fail."""
    monkeypatch.setattr(Watcher, "_add_vectors", lambda _: None)  # it would download a model
    with ExitStack() as stack:

        def start(files, script=None):
            kb = make_kb(files) if isinstance(files, dict) else files
            model = script and Gateway(stack.enter_context(MessagesServer(script)).model())
            watcher = stack.enter_context(Watcher(kb))
            address = stack.enter_context(serving(create_app(kb, model, catch_up=watcher.catch_up)))
            return Site(kb, lambda: stack.enter_context(watched_page(browser, address, requests_may_fail=True)))

        yield start
