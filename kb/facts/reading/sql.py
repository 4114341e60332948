"""Which tables a piece of SQL reads and writes, and on which lines.

SQL in code is often a fragment, has holes, or is in a dialect that no parser takes, so its clauses are found among
its tokens. sqlglot settles what tokens can't: whether lower-case text is SQL, and which of several tables is written.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from .. import Role
from ..records import HOLE, Access, hole
from .names import word_set

_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[\w ]+\]|(?:[\w$#]|\x02[^\x03]*\x03|<\w+>|&\w+\.?|\$?\{[\w.]*\}|%\(?\w*\)?s)+)"""
_TOKEN = re.compile(
    rf"(--[^\n]*|/\*.*?(?:\*/|\Z))|('(?:[^'\\]|\\.|'')*+')|({_PART}(?:(?:[.\\]|(?<=Bundle):){_PART})*)|\S", re.DOTALL
)
_PLACEHOLDER = re.compile(r"<\w+>|&\w+\.?|\$\{[\w.]*\}|^\{\w*\}(?=.)|^\{\d*\}$|%\(?\w*\)?s|^#__")
_KEYWORDS = word_set(
    "select from where set values value join inner left right full outer cross natural straight_join on using group "
    "order having limit offset fetch union except intersect minus for with as into and or not when then else end is "
    "returning window lateral only default ignore low_priority table the a an of if exists to by all distinct"
)
_FROM_IN_CALL = ("extract", "trim", "substring", "overlay", "position")
_NOT_A_STATEMENT = ("for", "on", "key", "do", "or", "after", "before", "then", "of", "grant", "revoke", ",")
CATALOG = re.compile(
    r"(?i)(information_schema|pg_catalog|sysibm|syscat|sys|ctxsys)\.|(pg|sqlite)_\w+$|(dual|inserted|deleted)$"
    r"|(user|all|dba)_(tables|tab_columns|objects|constraints|cons_columns|indexes|sequences|triggers)$"
)
_VERBS = ("select", "insert", "update", "delete", "replace", "merge", "truncate", "with")
_LONGEST_PARSED = 5_000


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    word: str
    """In lower case."""
    line: int
    is_name: bool

    @property
    def name(self) -> str:
        """Without quotes, and with a hole for each placeholder."""
        return re.sub(r'["`\[\]{}]|^\w+Bundle:', "", _PLACEHOLDER.sub(hole(), self.text))

    @property
    def is_table(self) -> bool:
        return self.is_name and self.word not in _KEYWORDS and not self.word[0].isdigit()


END = Token("", "", 0, False)


def tokens(pieces: Iterable[tuple[int, str]]) -> list[Token]:
    """Of a text that is joined from pieces, each with the line that it starts on."""
    pieces = list(pieces)
    text = "".join(piece for _, piece in pieces)
    found: list[Token] = []
    index, end, counted, line = -1, 0, 0, 0
    for match in _TOKEN.finditer(text):
        start = match.start()
        while start >= end:
            index += 1
            line, counted, end = pieces[index][0], end, end + len(pieces[index][1])
        line, counted = line + text.count("\n", counted, start), start
        if not match[1]:
            found.append(Token(match[0], match[0].lower(), line, bool(match[3])))
    return found


def at(statement: list[Token], index: int) -> Token:
    return statement[index] if 0 <= index < len(statement) else END


def statements(found: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for index, token in enumerate(found):
        if token.text == ";":
            yield found[start:index]
            start = index + 1
    yield found[start:]


def accesses(statement: list[Token]) -> list[Access]:
    """Of text that is known to be SQL."""
    common = _common_tables(statement)
    found = [
        Access(token.line, token.name, role)
        for token, role in _clauses(statement)
        if not CATALOG.match(token.name) and token.word not in common
    ]
    if len(found) > 1 and at(statement, 0).word in ("update", "delete") and (roles := _roles(statement)):
        first = {access.table.lower(): access for access in reversed(found)}
        settled = [
            replace(access, role=roles[name] if first[name] is access else "read")
            for access in found
            if (name := access.table.lower()) in roles
        ]
        return settled + [access for access in found if HOLE.search(access.table)]
    return found


def accesses_in_string(statement: list[Token]) -> list[Access]:
    """Of a string, which may be a statement, a part of one, or a sentence with the same words."""
    words = [token.word for token in statement]
    opening = next((token for token in statement if token.is_name and not HOLE.fullmatch(token.text)), END)
    shouts = any(token.text in ("SELECT", "FROM", "JOIN", "INTO", "SET", "TRUNCATE") for token in statement)
    has_syntax = bool({"where", "*", "=", "?", "values"} & {*words})
    is_statement = opening.word in _VERBS
    is_clause = opening.word in ("from", "join", "left", "inner", "and", "or", "where", "union", "exists", "explain")
    if not (is_statement or shouts or (is_clause and (has_syntax or len(words) <= 3))):
        return []
    found = accesses(statement)
    if not found or (is_statement and (shouts or has_syntax) and (opening.text.isupper() or words[-1] not in ".!")):
        return found if shouts or not opening.text.istitle() or "=" in words or "*" in words else []
    if opening.text.istitle() and not has_syntax:
        return []
    is_certain = is_statement and bool({",", "(", "join"} & {*words}) and _parse(statement) is not None
    return [replace(access, certain=is_certain) for access in found]


def _clauses(statement: list[Token]) -> Iterator[tuple[Token, Role]]:
    calls: list[str] = []
    verb = ""
    for index, token in enumerate(statement):
        word, before = token.word, at(statement, index - 1).word
        if word == "(":
            calls.append(before)
        elif word == ")":
            del calls[-1:]
        elif word in ("select", "insert", "replace", "merge", "delete", "fetch", "revoke", "copy"):
            verb = word if before not in ("on", "or") else verb
        elif word == "from" and before != "distinct" and verb not in ("fetch", "revoke", "copy"):
            if not (calls and calls[-1] in _FROM_IN_CALL):
                for place, table in enumerate(_table_list(statement, index + 1)):
                    yield table, "write" if verb == "delete" and place == 0 else "read"
                verb = "deleting" if verb == "delete" else verb
        elif word in ("join", "straight_join") or (word == "using" and verb in ("merge", "deleting")):
            for table in _table_list(statement, index + 1):
                yield table, "read"
        elif word == "into" and verb in ("insert", "replace", "merge"):
            following = at(statement, index + 2)
            if at(statement, index + 1).is_table and (
                not following.is_table or verb == "merge" or "\x02" in following.text
            ):
                yield statement[index + 1], "write"
        elif word == "update" and before not in _NOT_A_STATEMENT:
            verb = word
            if any(later.word == "set" for later in statement[index + 2 : index + 80]) or (
                token.text.isupper() and len(statement) - index <= 3
            ):
                for table in _table_list(statement, index + 1)[:1]:
                    yield table, "write"
        elif word == "truncate" and at(statement, index + 1).word != "(":
            for table in _table_list(statement, index + 1):
                yield table, "write"


def _table_list(statement: list[Token], index: int) -> list[Token]:
    """`a, b AS x, c y`. A name before a bracket is a function's."""
    tables: list[Token] = []
    while at(statement, index).word in ("only", "ignore", "low_priority", "table"):
        index += 1
    while (name := at(statement, index)).is_table and at(statement, index + 1).word != "(":
        tables.append(name)
        index += 2 if at(statement, index + 1).word == "as" else 1
        alias = at(statement, index)
        index += alias.is_table or alias.word == "a"
        if at(statement, index).word != ",":
            break
        index += 1
    return tables


def _common_tables(statement: list[Token]) -> set[str]:
    """The names that `WITH` gives."""
    names: set[str] = set()
    for index, token in enumerate(statement):
        if token.word == "as" and at(statement, index + 1).word in ("(", "materialized"):
            if at(statement, index - 1).word == ")":
                index = max((i for i in range(max(index - 200, 0), index) if statement[i].word == "("), default=0)
            if at(statement, index - 2).word in ("with", "recursive", ","):
                names.add(statement[index - 1].word)
    return names


def _roles(statement: list[Token]) -> dict[str, Role]:
    """Of the tables in an UPDATE or DELETE over several, which may name those that it changes by their aliases."""
    from sqlglot import exp

    tree = _parse(statement)
    if not isinstance(tree, exp.Update | exp.Delete):
        return {}
    tables = {
        t.alias_or_name.lower(): exp.table_name(t).lower() for t in sorted(tree.find_all(exp.Table), key=_has_alias)
    }
    assigned = (each.this for each in tree.expressions if isinstance(each, exp.EQ))
    targets = [column.table for column in assigned if isinstance(column, exp.Column) and column.table]
    targets += [table.name for table in tree.args.get("tables") or ()]
    written = {tables.get(name.lower()) for name in targets or [tree.this.alias_or_name]}
    names = {*tables.values(), *(exp.table_name(t).lower() for t in tree.find_all(exp.Table) if t.alias)}
    return {name: "write" if name in written else "read" for name in names} if written <= names else {}


def _has_alias(table: object) -> bool:
    return bool(getattr(table, "alias", ""))


def _parse(statement: list[Token]) -> object:
    if len(statement) > _LONGEST_PARSED:
        return None
    import sqlglot  # takes a tenth of a second, and most projects never get here

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    text = "".join(HOLE.sub("x", token.name) + " " if token.is_name else token.text for token in statement)
    try:
        return sqlglot.parse_one(re.sub(r"(?<=[)?'*])(?=\w)", " ", text), read="mysql")
    except (sqlglot.ParseError, sqlglot.TokenError, RecursionError):
        return None
