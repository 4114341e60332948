"""Markdown as the page shows it: safe HTML whose links are the page's own addresses."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape

from ...agents.citations import Citation, find_citations
from ...agents.docs.html import to_html
from .citations import Place

Cited = tuple[Citation, Place]

# Stand-ins for citations while Markdown is parsed, which would otherwise make `__init__.py` bold.
_STAND_INS = range(0xF0000, 0xFFFFE)
_MERMAID = re.compile(r"^```mermaid\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Markup:
    html: str
    diagrams: list[str]
    """Mermaid texts. Each `<figure>` in the HTML holds the place of one, in order."""
    outdated: dict[str, str] = field(default_factory=dict[str, str])
    """By address, the links whose lines are no longer as they were cited, each with the reason."""
    pins: dict[str, str] = field(default_factory=dict[str, str])
    """By address, for the other links to lines."""

    def citing(self, places: Collection[Place]) -> "Markup":
        outdated = {place.address: place.problem for place in places if place.problem}
        pins = {place.address: place.pin for place in places if place.pin and not place.problem}
        return replace(self, outdated=outdated, pins=pins)


def render(markdown: str, link: Callable[[str], str | None], drawing: Callable[[str], str | None]) -> Markup:
    """`drawing` maps a block of Mermaid to the text to draw for it, or to None to show it as code."""
    diagrams: list[str] = []

    def picture(block: str) -> str | None:
        if (mermaid := drawing(block)) is None:
            return None
        diagrams.append(mermaid)
        return "#"

    return Markup(to_html(markdown, link=link, diagram=picture), diagrams)


def render_answer(answer: str, cited: Mapping[str, Cited], files: Collection[str], drawn: Sequence[str]) -> Markup:
    """Only checked citations become links, and only Mermaid that the diagram tool returned becomes a picture."""
    unused = (chr(code) for code in _STAND_INS if chr(code) not in answer)
    stand_ins = dict(zip(cited, unused, strict=False))
    parts: list[str] = []
    position = 0
    for mention in find_citations(answer, files):
        written = answer[mention.start : mention.end]
        parts += [answer[position : mention.start], stand_ins.get(written, written)]
        position = mention.end

    proven = {_statements(mermaid): mermaid for result in drawn for mermaid in _MERMAID.findall(result)}
    markup = render("".join(parts) + answer[position:], lambda _: None, lambda block: proven.get(_statements(block)))
    anchors = {ord(char): _anchor(*cited[written], files) for written, char in stand_ins.items()}
    return Markup(markup.html.translate(anchors), markup.diagrams).citing([place for _, place in cited.values()])


def _statements(mermaid: str) -> tuple[str, ...]:
    """Models indent afresh and drop comments."""
    lines = (line.strip() for line in mermaid.split("\n"))
    return tuple(line for line in lines if line and not line.startswith("%%"))


def _anchor(citation: Citation, place: Place, files: Collection[str]) -> str:
    label = escape(str(citation)[1:-1])
    style = (
        'class="citation"' if citation.verified else f'class="citation unverified" title="{escape(citation.problem)}"'
    )
    if citation.path not in files:
        return f"<span {style}>{label}</span>"
    return f'<a {style} href="{escape(place.address)}">{label}</a>'
