"""The tables, columns and keys that SQL defines or changes, in any dialect."""

from collections.abc import Iterator
from dataclasses import replace

from .. import Column
from ..records import Schema
from .names import word_set
from .sql import Token, at

_TEMPORARY = word_set("temp temporary")
_MODIFIERS = _TEMPORARY | word_set("or replace cached memory unlogged virtual external materialized force multiset set")
_NOT_COLUMNS = word_set("constraint primary foreign unique index fulltext spatial check exclude like period")
_AFTER_TYPE = word_set(
    "not null default primary references unique check constraint auto_increment autoincrement generated identity "
    "collate comment on after first with for"
)


def definitions(statement: list[Token]) -> Iterator[Schema]:
    """A script need not end its statements with semicolons, so there may be several."""
    starts = [i for i, token in enumerate(statement) if token.word in ("create", "alter", "drop", "rename")]
    heads = [(i, head) for i in starts if (head := _head(statement, i))]
    for (start, (kind, index)), end in zip(heads, [*(i for i, _ in heads[1:]), len(statement)], strict=False):
        verb, name, rest = statement[start].word, statement[index], statement[index + 1 : end]
        following = at(rest, 0).word
        if verb == "create" and any(token.word in _TEMPORARY for token in statement[start:index]):
            yield Schema(name.line, "temporary", name.name)
        elif verb == "create" and following in ("(", "as", "like", "using", "with"):
            columns = _columns(_split(_inside(rest))) if kind == "table" and following == "(" else ()
            yield Schema(name.line, "create", name.name, columns, kind=kind)
        elif verb == "drop":
            for table in (name, *(part[0] for part in _split(rest)[following != "," :] if part and part[0].is_table)):
                yield Schema(table.line, "drop", table.name)
        elif verb == "rename" and following == "to":
            yield Schema(name.line, "rename", name.name, new_name=at(rest, 1).name)
        elif verb == "alter" and kind == "table":
            yield from _alterations(name, rest)


def _head(statement: list[Token], index: int) -> tuple[str, int] | None:
    """What is defined, and where its name stands."""
    index += 1
    while at(statement, index).word in _MODIFIERS:
        index += 1
    kind = at(statement, index).word
    index += 1
    while at(statement, index).word in ("if", "not", "exists", "only"):
        index += 1
    return (kind, index) if kind in ("table", "view") and at(statement, index).is_table else None


def _alterations(table: Token, rest: list[Token]) -> Iterator[Schema]:
    added: list[list[Token]] = []
    dropped: list[str] = []
    renamed: list[tuple[str, str]] = []
    new_name = ""
    for part in _split(rest[2:] if at(rest, 0).word == "with" else rest):
        verb = at(part, 0).word
        part = [token for i, token in enumerate(part[1:]) if i > 3 or token.word not in ("column", "if", "exists")]
        part = part[1:] if at(part, 0).word == "not" else part
        if verb == "add":
            added += _split(_inside(part)) if at(part, 0).word == "(" else [part]
        elif verb == "drop" and part and part[0].word not in (*_NOT_COLUMNS, "key"):
            dropped.append(part[0].name)
        elif verb == "rename" and at(part, 0).word in ("to", "as"):
            new_name = at(part, 1).name
        elif verb in ("rename", "change") and len(part) > 2 and part[0].word not in _NOT_COLUMNS:
            renamed.append((part[0].name, part[2 if verb == "rename" else 1].name))
    if added or dropped or renamed:
        yield Schema(table.line, "alter", table.name, _columns(added), tuple(dropped), tuple(renamed))
    if new_name:
        yield Schema(table.line, "rename", table.name, new_name=new_name)


def _columns(elements: list[list[Token]]) -> tuple[Column, ...]:
    """A key on a column that is not among the elements gives a column without a type."""
    columns: dict[str, Column] = {}
    for element in filter(None, elements):
        words = [token.word for token in element]
        target = at(element, words.index("references") + 1).name if "references" in words else ""
        line = element[words.index("references") if target else 0].line
        is_primary = "primary" in words
        is_index = words[0] == "key" and "(" in words[1:3] and not at(_inside(element), 0).word.isdigit()
        if words[0] in _NOT_COLUMNS or is_index:
            for part in _split(_inside(element)) if target or is_primary else ():
                column = columns.get((name := at(part, 0).name).lower(), Column(name))
                keyed = replace(column, primary=column.primary or is_primary, references=target or column.references)
                columns[name.lower()] = replace(keyed, line=line) if target else keyed
        elif element[0].is_name:
            end = next((i for i, word in enumerate(words) if i and word in _AFTER_TYPE), len(words))
            typed = "".join(f" {t.name}" if t.is_name and not t.word.isdigit() else t.text for t in element[1:end])
            columns[element[0].name.lower()] = Column(element[0].name, typed.strip()[:60], is_primary, target, line)
    return tuple(columns.values())


def _inside(found: list[Token]) -> list[Token]:
    """What stands in the first pair of brackets."""
    depth, start = 0, len(found)
    for index, token in enumerate(found):
        if token.text == "(":
            depth, start = depth + 1, min(start, index + 1)
        elif token.text == ")" and (depth := depth - 1) == 0:
            return found[start:index]
    return found[start:]


def _split(found: list[Token]) -> list[list[Token]]:
    """At the commas that are in no brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in found:
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
