"""Mainframe comments as text. They come in boxes of stars, and a file's begins with a form and a licence."""

import re
from collections.abc import Iterable, Mapping

_LONGEST = 400
_FIELD = re.compile(r"([A-Za-z][\w -]{1,16}?)[ .]*:\s*(.*)")
_PURPOSE_FIELD = re.compile(r"function|purpose|description|abstract|remarks|title", re.IGNORECASE)
_LICENCE = re.compile(r"copyright|licen[sc]e|all rights reserved|warrant", re.IGNORECASE)


def comment_above(comments: Mapping[int, str], line: int) -> tuple[int, str]:
    """Where the comment that stands right above a line begins, and what it says."""
    first = line
    while first - 1 in comments:
        first -= 1
    return first, _first_paragraph(comments[number] for number in range(first, line))


def purpose(comments: Mapping[int, str], before: int) -> str:
    """The `Function:` of a file's heading, or else its first paragraph that is neither a form nor a licence."""
    lines = [_plain(comments.get(number, "")) for number in range(1, min(before, 200))]
    for at, line in enumerate(lines):
        if (named := _FIELD.fullmatch(line)) and _PURPOSE_FIELD.search(named[1]):
            return _first_paragraph([named[2], *("" if _FIELD.fullmatch(rest) else rest for rest in lines[at + 1 :])])
    return _first_paragraph("" if _FIELD.fullmatch(line) else line for line in lines)


def last_paragraph(comments: Mapping[int, str], before: int) -> str:
    text = "\n".join(_plain(comments.get(number, "")) for number in range(max(before - 30, 1), before))
    return " ".join(text.strip().rpartition("\n\n")[2].split())[:_LONGEST]


def _first_paragraph(lines: Iterable[str]) -> str:
    paragraphs = (" ".join(paragraph.split()) for paragraph in "\n".join(map(_plain, lines)).split("\n\n"))
    return next((text[:_LONGEST] for text in paragraphs if text and not _LICENCE.search(text)), "")


def _plain(comment: str) -> str:
    return comment.strip(" *=-_#/`")
