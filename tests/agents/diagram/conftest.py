import pytest

SHOP = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/money.py": 'def to_cents(amount):\n    """Round a price to whole cents."""\n    return round(amount * 100)\n',
    "shop/models.py": """\
from shop.money import to_cents


class Item(dict):
    def price(self):
        return to_cents(1)

    def _secret(self):
        return 0


class Book(Item):
    def wrap_as_gift(self):
        return self


class Novel(Book):
    pass


class Coupon:
    pass
""",
    "shop/cart.py": """\
from shop import pay
from shop.models import Book


def checkout(thing):
    book = Book()
    validate(book)
    pay.charge(book)
    thing.wrap_as_gift()
    validate(book)


def validate(book):
    return validate(book)
""",
    "shop/pay.py": """\
from shop import cart
from shop.money import to_cents


def charge(book):
    \"\"\"Take payment from a credit card.\"\"\"
    record(book)
    return cart


def record(book):
    return to_cents(book)
""",
    "tests/test_cart.py": "from shop.cart import checkout\n\n\ndef test_checkout():\n    checkout(None)\n",
}


@pytest.fixture(scope="package")
def shop(make_kb):
    return make_kb(SHOP)


@pytest.fixture(scope="package")
def large(make_kb):
    """40 packages of 3 modules, each of which uses three modules elsewhere and the first package."""

    def module(package, number):
        imports = [f"from app.p{(package + step) % 40}.m{number} import f as f{step}" for step in (1, 3, 7)]
        return "\n".join(
            [
                *imports,
                "import app.p0.m0",
                "def f():",
                "    return f1(), f3(), f7()",
                f"class C{package}_{number}: pass",
                "",
            ]
        )

    return make_kb({f"app/p{p}/m{m}.py": module(p, m) for p in range(40) for m in range(3)})


def arrows(diagram):
    labels = {node.id: node.label for node in diagram.nodes}
    return {(labels[edge.source], labels[edge.target]) for edge in diagram.edges}
