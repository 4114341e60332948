"""A model's checked text on its way to a page: pinned to the code, then turned into Markdown that is only text."""

import re
from collections.abc import Callable

from ...kb import Snapshot
from ...tools.rendered import citation
from ..citations import find_citations
from ..writing.purpose import first_sentence
from ..writing.review import CODE_SPAN
from . import markdown as md
from .anchors import anchor, locate
from .folder import Prose
from .links import Links

_MARKER = re.compile(r" {0,8}(?:[-*+]|\d{1,3}[.)]) +|#{1,6} +|")
_LINK = re.compile(r"(?<![\w\]])!?\[([^\[\]]*)\]\([^()\s]*\)")
_BOLD = re.compile(r"\*\*(?=\S)(.+?)(?<=\S)\*\*")


def pin(snapshot: Snapshot, text: str, sources: str) -> Prose:
    spans = [span for mention in find_citations(text, snapshot.files) for span in mention.spans]
    return Prose(sources=sources, text=text, anchors={citation(span): anchor(snapshot, span) for span in spans})


def follow(snapshot: Snapshot, prose: Prose) -> str | None:
    """The text with its citations at today's lines, or None if one of them is gone."""
    places = {written: locate(snapshot, pinned) for written, pinned in prose.anchors.items()}
    moved = {written: citation(span) for written, span in places.items() if span}
    if len(moved) < len(places):
        return None
    return re.sub("|".join(map(re.escape, moved)), lambda old: moved[old[0]], prose.text) if moved else prose.text


def to_markdown(snapshot: Snapshot, text: str, links: Links) -> str:
    """Keeps headings, lists, bold and code. The model's own links and HTML become plain text."""

    def with_citations(part: str) -> str:
        pieces: list[str] = []
        position = 0
        for mention in find_citations(part, snapshot.files):
            pieces += [inline(part[position : mention.start]), " ".join(map(links.cite, mention.spans))]
            position = mention.end
        return "".join([*pieces, inline(part[position:])])

    def line(raw: str) -> str:
        marker = _MARKER.match(raw)
        assert marker is not None
        body = _alternate(_BOLD, _LINK.sub(r"\1", raw[marker.end() :].strip()), with_citations, "**{}**".format)
        return re.sub(r"^# ", "## ", marker[0]) + body

    return "\n".join(map(line, text.split("\n")))


def lead_sentence(snapshot: Snapshot, text: str) -> str:
    """Its first sentence, without citations."""
    paragraph = next((line for line in text.split("\n") if line and not line.startswith("#")), "")
    for mention in reversed(list(find_citations(paragraph, snapshot.files))):
        paragraph = paragraph[: mention.start].rstrip() + paragraph[mention.end :]
    return first_sentence(paragraph, 260)


def inline(text: str) -> str:
    """Plain text in which only backticks mean anything."""
    pieces: list[str] = []
    position = 0
    for span in CODE_SPAN.finditer(text):
        pieces += [_spaced(text[position : span.start()]), md.code(span["code"])]
        position = span.end()
    return "".join([*pieces, _spaced(text[position:])])


def _spaced(text: str) -> str:
    escaped = re.sub(r"!$", r"\\!", md.text(text))  # before a link it would make an image
    return (" " if text[:1].isspace() else "") + escaped + (" " if escaped and text[-1].isspace() else "")


def _alternate(pattern: re.Pattern[str], text: str, convert: Callable[[str], str], wrap: Callable[[str], str]) -> str:
    """Converts all the text, and wraps what the pattern finds outside code."""
    code = [range(*span.span()) for span in CODE_SPAN.finditer(text)]
    pieces: list[str] = []
    position = 0
    for found in pattern.finditer(text):
        if not any(found.start() in span or found.end() - 1 in span for span in code):
            pieces += [convert(text[position : found.start()]), wrap(convert(found[1]))]
            position = found.end()
    return "".join([*pieces, convert(text[position:])])
