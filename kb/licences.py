"""Takes the licence out of a comment, so that what remains can be quoted as a purpose."""

import re

_NOTICE = re.compile(
    r"copyright\W+(?:\(c\)|\d{4})|^\W*copyright\b|\(c\) \d|©|spdx-|all rights reserved|is free software"
    r"|licensed (?:under|to|materials)\b|(?:public|apache|mit|bsd)\s+licen[sc]e|permission is hereby"
    r"|redistribution and use|licen[sc]e information",
    re.IGNORECASE | re.MULTILINE,
)
_TERMS = re.compile(
    r"(?i)licen[sc]e|warrant|as is\b|redistribut|original code|initial developer|contributor|endorse|permission notice"
    r"|this file is part of|^\W*https?://\S+\W*$"
)


def without_licence(comment: str) -> str:
    """The words of a licence's later paragraphs count only beside a notice: code may well be about warranties."""
    if not _NOTICE.search(comment):
        return comment
    paragraphs = re.split(r"\n\s*\n", comment)
    return "\n\n".join(text for text in paragraphs if not _NOTICE.search(text) and not _TERMS.search(text))
