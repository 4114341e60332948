"""The mapper XML of MyBatis and iBATIS. SQL in their annotations is read like any string."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...reading.code import Code
from ...reading.markup import Element, elements
from ...reading.sql import accesses, statements, tokens
from ...records import Fact, Unreadable
from ...rules.framework import Framework

_STATEMENTS = ("select", "insert", "update", "delete", "statement")
_KEYWORDS = {"set": " SET ", "where": " WHERE "}


def mapped_statements(code: Code) -> Iterator[Fact]:
    root, *rest = elements(code.text)
    fragments = {element.attributes.get("id", ""): element for element in rest if element.tag == "sql"}
    for element in (child for child in root.children if child.tag in _STATEMENTS):
        method = f"{root.attributes.get('namespace', '')}.{element.attributes.get('id', '')}"
        pieces = list(_pieces(element, dict(fragments)))
        found = [access for statement in statements(tokens(pieces)) for access in accesses(statement)]
        yield from (replace(access, method=method) for access in found)
        if not found and any(child.tag == "include" for child in element.children):
            yield Unreadable(element.line, "tables", "a statement whose SQL is included from another file")


def _pieces(element: Element, fragments: dict[str, Element]) -> Iterator[tuple[int, str]]:
    """Every branch of its dynamic SQL. A fragment is included once, which also ends a cycle."""
    for part in element.content:
        if not isinstance(part, Element):
            yield part
            continue
        edge = " ; " if part.tag == "selectKey" else " "
        yield part.line, edge + _KEYWORDS.get(part.tag, part.attributes.get("prefix", "")) + " "
        included = fragments.pop(part.attributes.get("refid", "").rpartition(".")[2], None)
        yield from _pieces(included or part, fragments)
        yield part.line, f" {part.attributes.get('suffix', '')} {edge}"


FRAMEWORKS = (Framework("MyBatis", "xml", (mapped_statements,), ("<mapper ", "<mapper\n", "<sqlMap")),)
