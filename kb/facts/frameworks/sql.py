"""SQL in scripts and in strings, and the query builders that name a table in a call."""

import re
from collections.abc import Iterable, Iterator

from ..reading.code import Code
from ..reading.ddl import definitions
from ..reading.expressions import Expr
from ..reading.sql import Token, accesses, accesses_in_string, statements, tokens
from ..records import HOLE, Fact, hole
from ..rules.framework import PROGRAMS, Framework
from ..rules.tables import QueryBuilder

_FIRST_WORDS = (
    "(?i:select|insert|replace|merge|delete|update|truncate|create|alter|drop|rename|from|join|into|left|inner)"
)
_SQL = re.compile(
    rb"(?:(?i:select\s|(?:insert|replace|merge)\s+(?:\w+\s+){0,2}into\s|delete\s+(?:\w+\s+)?from\s"
    rb"|update\s(?=[^;]{0,160}?\bset\b)|truncate\s|(?:create|alter|drop|rename)\s[\w\s]{0,30}?(?:table|view)\s)"
    rb"|FROM\s|JOIN\s|INTO\s|UPDATE\s|(?:(?<=[\"'])|(?<=[\"'] ))(?:from|join|(?:left|inner|left outer) join)\s)"
)
# Mojolicious, goose, dbmate and Play keep the undoing of a migration in the same script.
_UNDOING = re.compile(
    r"(?ims)^\s*(?:--|#)[ \t-]*(?:\d+ |\+goose |migrate:|\+migrate |!)downs?\b.*?(?=^\s*--[^\n]*\bup\b|\Z)"
)


def in_script(text: str, first_line: int = 1) -> Iterator[Fact]:
    """Of the statements that load rows into one table, only the first is listed."""
    loaded: set[str] = set()
    for statement in _statements([(first_line, text)]):
        yield from definitions(statement)
        found = accesses(statement)
        loading = {access.table.lower() for access in found} if statement[0].word == "insert" else set[str]()
        yield from found if len(loading) != 1 or not loading <= loaded else ()
        loaded |= loading if len(loading) == 1 else set[str]()


def script(code: Code) -> Iterator[Fact]:
    return in_script(code.text)


def in_strings(code: Code) -> Iterator[Fact]:
    for string in code.strings(_FIRST_WORDS, _SQL):
        method = code.symbol_at(string.line, "method", "function")
        is_undoing = method is not None and method.name in ("down", "downgrade")
        for statement in _statements(_pieces(code, string)):
            if statement[0].word in ("create", "alter", "drop", "rename") and not statement[0].text.istitle():
                yield from () if is_undoing else definitions(statement)
            yield from accesses_in_string(statement)


def in_data_section(code: Code) -> Iterator[Fact]:
    """Mojolicious's migrations after `__DATA__`."""
    for found in re.finditer(r"(?ms)^@@ \S*(?:migrations|\.sql)\s*$(.*?)(?=^@@ |\Z)", code.text):
        yield from in_script(found[1], code.line_at(found.start(1)))


def _pieces(code: Code, string: Expr) -> Iterator[tuple[int, str]]:
    """A variable that holds a name is filled in. One that holds more SQL is read where it stands."""
    for line, piece in string.pieces:
        if isinstance(piece, str):
            # Python's `format` fills `{name}`, which in Drupal is the table itself.
            yield line, re.sub(r"\{\w+\}", hole(), piece) if code.language == "python" else piece
        else:
            value = code.string(piece)
            yield line, value if re.fullmatch(r"[\w.`]*", HOLE.sub("", value)) else f" {hole()} "


def _statements(pieces: Iterable[tuple[int, str]]) -> Iterator[list[Token]]:
    done = ((line, _UNDOING.sub(lambda found: "\n" * found[0].count("\n"), text)) for line, text in pieces)
    return filter(None, statements(tokens(done)))


_JOINS = "join leftJoin rightJoin innerJoin crossJoin"
_PHP = QueryBuilder(
    receivers=r"(?i)^(db|database|capsule|conn|connection|wpdb|dbh)$",
    starts="table from",
    joins=_JOINS,
    reads="get get_where count_all count_all_results",
    writes="insert insert_batch insertGetId insertOrIgnore insertUsing update updateOrInsert upsert replace delete "
    "update_batch empty_table truncate increment decrement remove save persist",
)
_PERL = QueryBuilder(
    receivers=r"^(db|dbh|database|sql|sqla|abstract|dbix)$",
    reads="select select_p quick_select quick_count quick_lookup",
    writes="insert update delete insert_p update_p delete_p quick_insert quick_update quick_delete",
)
_KNEX = QueryBuilder(
    receivers=r"^(knex|trx)$",
    starts="knex trx from into table",
    joins=_JOINS,
    writes="insert update del delete truncate increment decrement",
)
FRAMEWORKS = (
    Framework("SQL", "sql", (script,), paths=r"(?i)^(?!.*[._/-](down|rollback)\.sql$)"),
    Framework("SQL", "text", (script,), paths=r"(?i)\.(ddl|psql|pgsql|mysql|sqlite)$"),
    Framework("SQL in strings", f"{PROGRAMS} c cpp rust bash", (in_strings,)),
    Framework("SQL in strings", "perl", (in_data_section,), ("\n@@ ",)),
    Framework("query builders", "php", (_PHP,), ("DB::", "db->", "->table(", "->from(", "oin(", "onn->", "nection->")),
    Framework("query builders", "perl", (_PERL,), ("->select", "->insert", "->update", "->delete", "->quick_")),
    Framework("query builders", "javascript typescript", (_KNEX,), ("knex",)),
)
