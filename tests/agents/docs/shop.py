"""A small project with several components, and a way to document it."""

import re

from codeken.agents import docs_agent
from codeken.agents.model import Gateway
from codeken.evals.documentation.scripted import stand_in
from codeken.evals.messages_server import MessagesServer

SHOP = {
    "README.md": "# Shop\n\n[![build](b.svg)](ci)\n\nA shop that sells tea by post.\n",
    "pyproject.toml": '[project.scripts]\nshop = "shop.web.views:checkout"\n',
    "shop/billing/prices.py": '''"""Works out what an order costs."""

RATE = 0.2


def net(order):
    """The price before tax."""
    return sum(order.items)


def tax(amount):
    """What the state takes."""
    return amount * RATE
''',
    "shop/orders/model.py": '''"""Orders and their states."""

from shop.storage.disk import save


class Order:
    """One customer's basket."""

    def place(self, when):
        """Make it binding."""
        save(self)
''',
    "shop/storage/disk.py": '''"""Keeps records in files."""

import importlib
import json

import yaml

from shop.orders import model


def save(record):
    return json.dumps(record)


def backend(name):
    return importlib.import_module(name)
''',
    "shop/web/views.py": '''"""The pages that customers see."""

from shop.billing.prices import net, tax
from shop.orders.model import Order


def checkout():
    """Take the money."""
    order = Order()
    amount = net(order)
    return amount + tax(amount)


if __name__ == "__main__":
    checkout()
''',
    "shop/web/broken.py": "def oops(:\n",
    "logo.png": b"\x89PNG\0\0\0",
}


def subject(request):
    """What a request for a page's text is about, or None for any other request."""
    found = re.search(r"You write the opening .*?`(.+?)`", request.system)
    return found and found[1]


def document(kb, folder, script=None, cap=8_000, jobs=1, **options):
    """The agent's result, and the requests that reached the server."""
    kb.refresh()
    if script is None:
        return docs_agent(kb, None).invoke({"output": folder, **options}), []
    with MessagesServer(script) as server:
        agent = docs_agent(kb, Gateway(server.model(), cap), jobs=jobs)
        return agent.invoke({"output": folder, **options}), server.requests


def saying(text, on):
    """A model that gives `text` for one component, and again when asked to repair it."""
    usual = stand_in(8_000)
    return lambda request: text if "<faults>" in request.user or on in (subject(request) or "") else usual(request)


def page_of(result, path):
    return next(page.path for page in result["pages"] if path in page.files)


def with_status(result, status):
    return {page.path for page in result["pages"] if page.status == status}


def edit(kb, path, old, new):
    file = kb.snapshot().root / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
