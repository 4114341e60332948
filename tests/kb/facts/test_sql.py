import pytest

from .conftest import mapped


def accesses(path, code):
    tables = mapped({path: code}).tables
    return {(t.name, role) for t in tables for role, sites in (("r", t.readers), ("w", t.writers)) if sites}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT * FROM t JOIN b ON 1 WHERE x IN (SELECT y FROM c)", "t:r b:r c:r"),
        ("insert low_priority into t select * from b", "t:w b:r"),
        ("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE x = 1", "t:w"),
        ("UPDATE t x JOIN b y ON 1 SET y.n = x.n", "t:r b:w"),
        ("DELETE y FROM t x JOIN b y ON 1", "t:r b:w"),
        ("UPDATE x SET n = 1 FROM t x JOIN b ON 1", "t:w b:r"),
        ("DELETE FROM t WHERE n IN (SELECT n FROM t JOIN b ON 1)", "t:w t:r b:r"),
        ("WITH recent AS (SELECT * FROM t) SELECT * FROM recent", "t:r"),
        ("SELECT EXTRACT(YEAR FROM born) FROM t FOR UPDATE", "t:r"),
        ("SELECT * FROM t /* JOIN b */ WHERE note = 'FROM c'", "t:r"),
        ("SELECT 1 FROM information_schema.tables", ""),
        ("Select a file from disk", ""),
        ("update the list and set it aside", ""),
        ("could not delete from cache", ""),
    ],
)
def test_sql_in_a_string(sql, expected):
    assert accesses("a.py", f'run("{sql}")\n') == {tuple(each.split(":")) for each in expected.split()}


def test_comments_docstrings_and_tests_touch_no_table():
    code = 'def f():\n    """SELECT * FROM t"""\n    # run("SELECT * FROM b")\n'
    assert accesses("a.py", code) == set()
    assert accesses("tests/test_a.py", 'run("SELECT * FROM t")\n') == set()


def test_a_site_is_the_line_that_names_the_table():
    (table,) = mapped({"A.java": 'class A { String q = "SELECT x "\n + "FROM "\n + "t"; }'}).tables
    assert [site.line for site in table.readers] == [3]


def test_migrations_apply_in_the_order_of_their_numbers():
    files = {
        "V2__add.sql": "CREATE TABLE t (x INT, y INT); CREATE TABLE b (x INT);",
        "V10__change.sql": "ALTER TABLE t DROP COLUMN x; ALTER TABLE t RENAME TO c; DROP TABLE b;",
    }
    assert [(table.name, [column.name for column in table.columns]) for table in mapped(files).tables] == [("c", ["y"])]


def test_broken_xml_costs_only_its_own_facts_and_is_reported():
    application = mapped({"AMapper.xml": '<mapper namespace="A"><select>', "b.sql": "CREATE TABLE b (x INT);"})
    assert [table.name for table in application.tables] == ["b"]
    assert {each.path for each in application.basis("tables").unread} == {"AMapper.xml"}


def test_a_file_that_did_not_parse_is_reported():
    (unread,) = mapped({"a.py": "def f(:\n"}).basis("entries").unread
    assert (unread.path, unread.reason) == ("a.py", "some syntax, so facts may be missing")


def test_keys_count_whose_script_sorts_before_that_of_their_table():
    files = {"keys.sql": "ALTER TABLE t ADD CONSTRAINT k PRIMARY KEY (x);", "tables.sql": "CREATE TABLE t (x INT);"}
    assert [(column.name, column.primary) for column in mapped(files).tables[0].columns] == [("x", True)]
