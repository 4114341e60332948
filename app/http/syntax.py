"""Lines of code as runs of text with a style each, so that the page never has to parse markup."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pygments.lexers import find_lexer_class_for_filename  # pyright: ignore[reportUnknownVariableType]
from pygments.token import Comment, Generic, Keyword, Name, Number, String

Run = tuple[str, str]

_MOST_CHARS = 400_000
_LONGEST_LINE = 2_000
_STYLES = (
    (Comment, "comment"),
    (String.Doc, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword, "keyword"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Tag, "name"),
    (Generic.Heading, "name"),
    (Name.Decorator, "number"),
    (Name.Builtin, "number"),
)


def styled_lines(path: str, lines: Sequence[str], start_line: int, end_line: int) -> list[list[Run]]:
    """The whole file is read when it is small enough, since a string or a comment may begin far above."""
    wanted = slice(start_line - 1, end_line)
    if _is_tame(lines):
        return _lex(path, "\n".join(lines))[: len(lines)][wanted]
    window = lines[wanted]
    return _lex(path, "\n".join(window))[: len(window)] if _is_tame(window) else [[("", line)] for line in window]


def _is_tame(lines: Sequence[str]) -> bool:
    """Lexers are regular expressions, and minified text can keep them busy for minutes."""
    return sum(map(len, lines)) <= _MOST_CHARS and max(map(len, lines), default=0) <= _LONGEST_LINE


@lru_cache(maxsize=16)
def _lex(path: str, text: str) -> list[list[Run]]:
    lexer: Any = find_lexer_class_for_filename(path, text[:2_000])
    text += "\n"
    runs = [(_style(kind), part) for _, kind, part in lexer().get_tokens_unprocessed(text)] if lexer else []
    if "".join(part for _, part in runs) != text:
        runs = [("", text)]
    lines: list[list[Run]] = [[]]
    for style, part in runs:
        for number, piece in enumerate(part.split("\n")):
            if number:
                lines.append([])
            line = lines[-1]
            if line and line[-1][0] == style:
                line[-1] = (style, line[-1][1] + piece)
            elif piece:
                line.append((style, piece))
    return lines


@lru_cache(maxsize=256)
def _style(kind: Any) -> str:
    return next((style for family, style in _STYLES if kind in family), "")
