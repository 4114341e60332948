"""Finds the comment and decorators that lead a definition, and turns comments into plain text."""

import re
from inspect import cleandoc

from tree_sitter import Node

from ...text import without_licence
from .draft import Draft

_QUOTES = re.compile(r"""[A-Za-z]{0,2}("{3}|'{3}|"|')(.*)\1""", re.DOTALL)
_MARKERS = re.compile(r"^[ \t]*(?:/\*+!?|//+!?|#+:?|\*+(?!/)|=begin|=end) ?|\*+/[ \t]*$|</?summary>", re.MULTILINE)
_NOT_PROSE = re.compile(r"\A#!|-\*-|\bcoding[:=]|\bvim?:")
_LEGAL = re.compile(r"copyright|\blicen[sc]e", re.IGNORECASE)


def clean_docstring(literal: str) -> str:
    quoted = _QUOTES.fullmatch(literal)
    return cleandoc(quoted[2] if quoted else literal).strip()


def clean_comments(comments: list[str]) -> str:
    text = "\n".join(comment.rstrip() for comment in comments if not _NOT_PROSE.search(comment[:80]))
    return cleandoc(_MARKERS.sub("", text)).strip("\n -=").strip()


class Leads:
    """The comments and decorators of one file that stand first on their lines."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._decorator_ends = {node.start_byte: node.end_byte for node in draft.nodes("decorator")}
        self._by_last_line: dict[int, tuple[Node, bool]] = {}
        for capture in ("comment", "decorator"):
            for node in draft.nodes(capture):
                start = node.start_byte
                column = node.start_point[1]
                if column < 200 and not draft.source[start - column : start].strip():
                    row, column = node.end_point
                    self._by_last_line[row + 1 if column else row] = (node, capture == "comment")

    def past_decorators(self, start: int) -> int:
        """Where a definition proper begins, in grammars that count its decorators as part of it."""
        while self._decorator_ends.get(start, start) > start:
            start = self._decorator_ends[start]
            while self._draft.source[start : start + 1].isspace():
                start += 1
        return start

    def above(self, line: int) -> tuple[int, str]:
        """The first line of what leads `line` without a gap, and the text of the comments in it."""
        comments: list[str] = []
        while lead := self._by_last_line.get(line - 1):
            node, is_comment = lead
            line = node.start_point[0] + 1
            if is_comment:
                comments.append(self._draft.text(node))
        return line, without_licence(clean_comments(comments[::-1])) if comments else ""

    def file_comment(self, before_line: int) -> str:
        """The first block of comments at the top of the file that is not a licence."""
        source = self._draft.source
        for last in sorted(line for line in self._by_last_line if line < before_line):
            if last + 1 not in self._by_last_line:
                first, text = self.above(last + 1)
                if first > 5 and not source.startswith((b"/*", b"//", b"#")):
                    break
                if text and not _LEGAL.search(text):
                    return text
        return ""
