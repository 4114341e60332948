"""JSP pages that a browser can ask for, and the SQL in their scriptlets and JSTL tags."""

import re
from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Language, Parser

from ...reading.code import Code
from ...records import Fact, Handler, Start
from ...rules.framework import Framework
from ..sql import in_script, in_strings

_COMMENT = re.compile(r"(?s)<%--.*?(?:--%>|\Z)")
_MARKUP = re.compile(r"(?s)(?:\A|%>).*?(?:<%(?![@=])!?|\Z)")
_SQL_TAG = re.compile(r"""<sql:(?:query|update)\b(?:[^<>]*?\bsql="([^"]*)"|[^<>]*>([^<]*))""")


def page(code: Code) -> Iterator[Fact]:
    """The join drops those that are only another file's view or part."""
    yield Start(1, "page", code.path, Handler())


def scriptlets(code: Code) -> Iterator[Fact]:
    """With the markup blanked, they are Java statements on their own lines."""
    java = _MARKUP.sub(_blank, _COMMENT.sub(_blank, code.text))
    tree = Parser(Language(tree_sitter_java.language())).parse(java.encode())
    return in_strings(Code(code.path, java, "java", code.outline, tree.root_node))


def sql_tags(code: Code) -> Iterator[Fact]:
    for found in _SQL_TAG.finditer(_COMMENT.sub(_blank, code.text)):
        group = found.lastindex or 0
        yield from in_script(found[group], code.line_at(found.start(group)))


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


FRAMEWORKS = (
    Framework("JSP", "jsp", (page,), paths=r"^(?!(.*/)?WEB-INF/).*\.jspx?$"),
    Framework("SQL in strings", "jsp", (scriptlets,), ("Statement", "java.sql", "execute", "Query")),
    Framework("SQL in strings", "jsp", (sql_tags,), ("<sql:",)),
)
