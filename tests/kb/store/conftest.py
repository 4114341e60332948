import pytest

from codeken.kb import KnowledgeBase
from tests.support.projects import WordEmbeddings, write_files

SHOP = {
    "shop/__init__.py": "",
    "shop/money.py": 'def round_cents(amount):\n    """Round an amount to cents."""\n    return round(amount, 2)\n',
    "shop/cart.py": (
        "from shop.money import round_cents\n\n\nclass Cart:\n    def total(self, prices):\n"
        '        """Add up the prices in the basket."""\n        return round_cents(sum(prices))\n'
    ),
    "notes.txt": b"Geb\xfchr f\xfcr M\xe4rz\r\nzweite Zeile\r\n",
    "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
}


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "project", SHOP)


@pytest.fixture
def embedder():
    return WordEmbeddings()


@pytest.fixture
def kb(tmp_path, root, embedder):
    with KnowledgeBase(tmp_path / "kb", embedder=embedder) as base:
        base.index(root)
        yield base


def everything(snapshot, queries=("round_cents", "prices in the basket")):
    """All that a user can read, for comparing one knowledge base with another."""
    return {
        "files": dict(snapshot.files),
        "skipped": snapshot.skipped,
        "bytes": {path: snapshot.data(path) for path in snapshot.files},
        "chunks": {path: snapshot.chunks(path) for path in snapshot.files},
        "symbols": snapshot.symbols(),
        "edges": snapshot.dependencies(),
        "calls": {path: snapshot.graph.calls_in(path) for path in snapshot.files},
        "ranking": [snapshot.search(query, mode="lexical") for query in queries],
    }
