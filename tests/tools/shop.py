"""A small project for the tools to answer about."""

CART = '''\
"""The shopping cart."""

import decimal

from shop.prices import apply_discount, tax_for


class Cart:
    """Holds what a customer has chosen."""

    def __init__(self):
        self.items = []

    def add(self, item):
        """Put an item in the cart."""
        self.items.append(item)

    def total(self, country, coupon=None):
        """What the customer owes."""
        amount = decimal.Decimal(0)
        for item in self.items:
            amount += item.price * item.count
        amount = apply_discount(amount, coupon)
        return amount + tax_for(amount, country)
'''

PRICES = '''\
RATES = {"DE": 19, "FR": 20}


def apply_discount(value, voucher):
    """Take a voucher off."""
    if voucher is None or voucher.expired:
        return value
    saved = min(value, voucher.worth)
    return value - saved


def tax_for(
    value,
    region,
):
    return value * RATES.get(region, 0) / 100
'''

REBATES = """\
def rebate(price, offer):
    if offer is None or offer.ended:
        return price
    off = min(price, offer.size)
    return price - off
"""

STEPS = [f"    step_{number} = stage(step_{number - 1}, {number})" for number in range(1, 300)]
STEPS[200] = "    quarantine_parcel(step_200)"
PIPELINE = "\n".join(["def run_pipeline(step_0):", *STEPS, "    return step_299"]) + "\n"

FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/prices.py": PRICES,
    "shop/rebates.py": REBATES,
    "shop/pipeline.py": PIPELINE,
    "lib/Stock.pm": "package Stock;\n\nsub reserve {\n    my ($self, $item) = @_;\n    $self->{$item}--;\n}\n\n1;\n",
    "static/bundle.txt": "filler=1;" * 2000 + "hiddenneedle=7;" + "filler=2;" * 2000 + "\nsecond line\n",
    "README.md": "# Shop\n\nA customer fills a cart and pays.\n",
}

WEB = {
    "web.py": """\
import os

from flask import Flask

app = Flask(__name__)


@app.post("/pay")
def pay(db):
    db.execute("UPDATE wallet SET cents = 0 WHERE shop = ?", os.environ["SHOP"])
"""
}

EXAMPLES: dict[str, dict[str, object]] = {
    "search_codebase": {"query": "what does the customer owe"},
    "search_file": {"query": "quarantine a parcel", "path": "pipeline.py"},
    "read_file": {"path": "shop/cart.py"},
    "find_symbol": {"symbol": "Cart.total"},
    "callers": {"symbol": "apply_discount"},
    "call_graph": {"show": "impact", "of": "shop/prices.py"},
    "entries": {},
    "tables": {},
    "config": {},
    "trace": {"start": "run_pipeline"},
    "grep": {"pattern": "value"},
    "history": {"of": "shop/prices.py"},
    "dependency_chunks": {"path": "shop/cart.py"},
    "semantic_ir": {"path": "shop/cart.py", "detail": True},
    "project_stats": {},
    "similar_code": {"path": "shop/prices.py", "line": 7},
    "syntax_tree": {"path": "shop/prices.py"},
}
