"""The tables that Liquibase's XML changelogs create and change."""

import re
from collections.abc import Iterator

from ... import Column
from ...reading.code import Code
from ...reading.markup import Element, elements
from ...records import Fact, Schema, hole
from ...rules.framework import Framework


def changes(code: Code) -> Iterator[Fact]:
    for change in (each for found in elements(code.text) if found.tag == "changeSet" for each in found.children):
        given, line = change.attributes, change.line
        table = re.sub(r"\$\{.*\}", hole(), given.get("tableName", ""))
        if change.tag in ("createTable", "addColumn"):
            columns = tuple(_column(child) for child in change.children if child.tag == "column")
            yield Schema(line, "create" if change.tag == "createTable" else "alter", table, columns)
        elif change.tag == "dropTable":
            yield Schema(line, "drop", table)
        elif change.tag == "dropColumn":
            yield Schema(line, "alter", table, dropped=(given.get("columnName", ""),))
        elif change.tag == "addForeignKeyConstraint":
            key = Column(given.get("baseColumnNames", ""), references=given.get("referencedTableName", ""))
            yield Schema(line, "alter", given.get("baseTableName", ""), (key,))


def _column(column: Element) -> Column:
    given = {key: value for each in (column, *column.children) for key, value in each.attributes.items()}
    target = given.get("referencedTableName") or given.get("references", "").partition("(")[0]
    return Column(given.get("name", ""), given.get("type", ""), given.get("primaryKey") == "true", target, column.line)


FRAMEWORKS = (Framework("Liquibase", "xml", (changes,), ("<databaseChangeLog",)),)
