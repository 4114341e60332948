import subprocess
import sys

import pytest

from codeken.kb import KnowledgeBase
from codeken.kb.errors import BusyError, InputError
from codeken.kb.store.vectors import Vectors
from tests.support.projects import write_files

FILES = {
    "shop/cart.py": '''\
class Cart:
    """What a customer is about to buy."""

    def save(self):
        return write(self)

    # Percentages only.
    def apply_discount(self, rate):
        """Lower the price of every item."""
        if rate > 1:
            raise ValueError("rate is not in the range")
        return [item * rate for item in self.items]
''',
    "shop/order.py": """\
from .cart import Cart

class Order:
    def save(self):
        cart = Cart()
        Cart.apply_discount(cart, apply_discount=Cart)
        return cart

def in_range(rate):
    return rate is not None and range(rate)
""",
    "shop/long.py": "def migrate():\n" + "    step()\n" * 150 + "    vacuum_tables()\n",
    "shop/zebra.py": "x = environ['CART_ORDER_LIMIT']\n",
    "tests/test_cart.py": "def test_discount():\n    '''Lower the price.'''\n    assert discount(price)\n",
    "notes/zh.md": "# 说明\n\n数据库连接池在启动时创建。\n",
    "notes/ja.md": "ユーザー認証はトークンで行います。\n",
    "notes/other.txt": "Пароль хранится здесь. Café. 비밀번호를 확인\n",
    "shop/stock.rb": "def low?\n  count < 3\nend\n",
    "shop/low.rb": "puts low? if low?\n",
    "empty.py": "",
}


@pytest.fixture(scope="module")
def kb(make_kb):
    return make_kb(FILES, vectors=True)


@pytest.fixture
def snapshot(kb):
    return KnowledgeBase(kb.directory).snapshot()


def places(hits):
    return [(hit.path, hit.start_line, hit.end_line) for hit in hits]


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("Cart", ("shop/cart.py", 1, 2)),
        ("apply_discount", ("shop/cart.py", 7, 12)),
        ("applyDiscount", ("shop/cart.py", 7, 12)),
        ("Cart.save", ("shop/cart.py", 4, 5)),
        ("Order::save", ("shop/order.py", 4, 7)),
        ("migra", ("shop/long.py", 1, 50)),
        ("CART_ORDER_LIMIT", ("shop/zebra.py", 1, 1)),
        ("low?", ("shop/stock.rb", 1, 3)),
        ("zebra.py", ("shop/zebra.py", 1, 1)),
    ],
)
def test_a_name_finds_its_definition_before_its_uses(snapshot, name, place):
    assert places(snapshot.search(name))[0] == place


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("连接池", "notes/zh.md"),
        ("池", "notes/zh.md"),
        ("認証", "notes/ja.md"),
        ("ПАРОЛЬ", "notes/other.txt"),
        ("cafe", "notes/other.txt"),
        ("비밀번호", "notes/other.txt"),
    ],
)
def test_words_in_any_script(snapshot, query, path):
    assert snapshot.search(query, mode="lexical")[0].path == path


@pytest.mark.parametrize(
    "query", ['"vacuum', "text:vacuum", "vacuum AND unheard", "-vacuum", "(vacuum*^2", "vacuum\0\ud800"]
)
def test_a_query_has_no_syntax(snapshot, query):
    assert snapshot.search(query, mode="lexical")[0].path == "shop/long.py"


def test_a_pasted_message_finds_the_line_that_has_it(snapshot):
    assert places(snapshot.search("rate is not in the range", mode="lexical"))[0] == ("shop/cart.py", 7, 12)


def test_tests_rank_lower_unless_asked_for(snapshot):
    assert snapshot.search("price discount", mode="lexical")[0].path == "shop/cart.py"
    assert snapshot.search("tests of price discount", mode="lexical")[0].path == "tests/test_cart.py"


def test_each_file_has_a_hit_before_any_has_two(kb):
    hits = kb.snapshot().search("save the cart with a discount", k=30)
    paths = [hit.path for hit in hits]
    files = len(set(paths))
    assert len(set(paths[:files])) == files < len(set(places(hits))) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(hit.text == "\n".join(FILES[hit.path].split("\n")[hit.start_line - 1 : hit.end_line]) for hit in hits)


def test_search_gives_a_window_of_a_long_function_and_passages_all_of_it(snapshot):
    assert places(snapshot.search("vacuum")) == [("shop/long.py", 102, 152)]
    assert places(snapshot.searcher.passages("step")) == [("shop/long.py", 1, 152)]


@pytest.mark.parametrize("mode", ["auto", "lexical", "vector"])
def test_within(kb, mode):
    search = kb.snapshot().search
    assert {hit.path for hit in search("save the cart", within=["shop/order.py"], mode=mode)} == {"shop/order.py"}
    assert search("save the cart", within=[], mode=mode) == search("save it", within=["empty.py"], mode=mode) == []


def test_asking_for_more_than_there_is_gives_all(kb):
    assert kb.snapshot().search("save the cart", k=10**9) == kb.snapshot().search("save the cart", k=500) != []


def test_no_match_is_no_hit(snapshot):
    assert snapshot.search("qwxzzy") == snapshot.search("?!") == snapshot.searcher.passages("qwxzzy") == []


@pytest.mark.parametrize("arguments", [{"query": " "}, {"query": "a" * 200_000}, {"k": 0}, {"mode": "fuzzy"}])
def test_bad_input(snapshot, arguments):
    with pytest.raises(InputError):
        snapshot.search(**{"query": "cart"} | arguments)


def test_the_default_embedder_finds_what_shares_no_word_with_the_question(tmp_path):
    files = {
        "a.py": 'def shrink(picture):\n    """Resize a photo."""\n',
        "b.py": 'def notify(user):\n    """Send an email."""\n',
    }
    kb = KnowledgeBase(tmp_path / "kb")
    kb.index(write_files(tmp_path / "project", files))
    search = kb.snapshot().search
    assert search("making thumbnail images", mode="lexical") == []
    for mode in ("auto", "vector"):
        assert search("making thumbnail images", mode=mode)[0].path == "a.py"
        assert search("mailing someone messages", mode=mode)[0].path == "b.py"


def test_without_its_embedder_search_is_lexical_and_says_so(snapshot, caplog):
    assert snapshot.search("lower the price") == snapshot.search("lower the price", mode="lexical")
    assert "lexical" in caplog.text and "WordEmbeddings" in caplog.text


def test_while_chroma_is_busy_search_is_lexical_and_says_so(kb, caplog, monkeypatch):
    def busy(*_):
        raise BusyError("another process is writing")

    monkeypatch.setattr(Vectors, "nearest", busy)
    assert kb.snapshot().search("lower the price") == kb.snapshot().search("lower the price", mode="lexical")
    assert "another process is writing" in caplog.text


def test_without_vectors_search_says_how_to_add_them(make_kb, caplog):
    assert make_kb({"a.py": "price = 1\n"}).snapshot().search("the price", mode="vector")[0].path == "a.py"
    assert "codeken index" in caplog.text


def test_a_name_lookup_imports_nothing_heavy(kb):
    script = (
        "import sys; from codeken.app.cli.main import run;"
        f"assert run(['search', 'Cart', '--json', '--no-refresh', '--kb', {str(kb.directory)!r}]) == 0;"
        "sys.exit(', '.join({'numpy', 'chromadb', 'onnxruntime', 'tree_sitter'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_question_about_sql_finds_the_mappers_statement(make_kb):
    statements = "".join(
        f'  <update id="{name}">\n    UPDATE {name} SET n = 1\n  </update>\n' for name in ("fee", "stock")
    )
    files = {
        "shop/ItemMapper.xml": f'<mapper namespace="shop.ItemMapper">\n{statements}</mapper>\n',
        "shop/Item.java": "class Item {\n  /** Whether it is in stock. */\n"
        "  boolean inStock() {\n    return true;\n  }\n}\n",
    }
    hit = make_kb(files).snapshot().search("What SQL changes the stock?")[0]
    assert (hit.path, hit.start_line, hit.end_line) == ("shop/ItemMapper.xml", 5, 7)


def test_a_script_is_cut_between_its_statements(make_kb):
    blocks = ["".join(f"my ${word}{n} = {n};\n" for n in range(14)) for word in ("login", "collision", "mail")]
    hit = make_kb({"save.cgi": "#!/usr/bin/perl\n" + "\n".join(blocks)}).snapshot().search("a collision happens")[0]
    assert (hit.start_line, hit.end_line) == (17, 30)
