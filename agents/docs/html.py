"""Markdown to HTML that is safe to show, whoever wrote the Markdown.

Raw HTML stays text, images are never fetched, and a link leads only where the caller lets it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_OWN_HTML = "html_block"  # the parser never makes this token itself, since raw HTML is off


def web_address(href: str) -> str | None:
    return href if href.startswith(("https://", "http://", "#")) else None


def to_html(
    markdown: str,
    *,
    link: Callable[[str], str | None] = web_address,
    diagram: Callable[[str], str | None] | None = None,
) -> str:
    """`link` maps a link's address to the one to use, or to None to leave only its text.

    `diagram` maps the text of a Mermaid block to the address of its picture.
    """
    tokens = _PARSER.parse(markdown)
    for heading, anchor, _ in _headings(tokens):
        heading.attrSet("id", anchor)
    for token in tokens:
        if token.type == "fence":
            _draw_fence(token, diagram)
        elif token.children:
            token.children = _relink(token.children, link)
        elif token.attrs.pop("style", "") == "text-align:right":  # a page's security policy may forbid inline styles
            token.attrSet("class", "number")
    return _PARSER.renderer.render(tokens, _PARSER.options, {})


def links(markdown: str) -> list[str]:
    """The address of every link, in order."""
    inline = (child for token in _PARSER.parse(markdown) for child in token.children or ())
    return [str(child.attrs["href"]) for child in inline if child.type == "link_open"]


def sections(markdown: str) -> list[tuple[str, str]]:
    """The anchor and title of each second-level heading."""
    return [(anchor, title) for heading, anchor, title in _headings(_PARSER.parse(markdown)) if heading.tag == "h2"]


def passages(markdown: str) -> Iterator[tuple[str, str, str]]:
    """The plain text of each heading, paragraph and table row, after the anchor and title of the heading above it."""
    tokens = _PARSER.parse(markdown)
    headings = {id(heading): (anchor, title) for heading, anchor, title in _headings(tokens)}
    anchor, title, cells = "", "", list[str]()
    for token in tokens:
        anchor, title = headings.get(id(token), (anchor, title))
        if token.type == "inline":
            cells.append("".join(child.content or " " * (child.type == "softbreak") for child in token.children or ()))
        elif token.type in ("heading_close", "paragraph_close", "tr_close"):
            yield anchor, title, " · ".join(filter(None, cells))
            cells.clear()


def is_relative(href: str) -> bool:
    parts = urlsplit(href)
    return not (parts.scheme or parts.netloc or parts.path.startswith("/"))


def _headings(tokens: list[Token]) -> list[tuple[Token, str, str]]:
    """Anchors are made as code hosts make them, so that one link works in both places."""
    seen = Counter[str]()
    found: list[tuple[Token, str, str]] = []
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[position + 1].children or ())
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            found.append((token, f"{slug}-{seen[slug]}" if seen[slug] else slug, title))
            seen[slug] += 1
    return found


def _relink(inline: list[Token], link: Callable[[str], str | None]) -> list[Token]:
    kept: list[Token] = []
    refused = False
    for token in inline:
        if token.type == "link_open":
            href = link(str(token.attrs["href"]))
            refused = href is None
            token.attrs = {"href": href or "", **({} if is_relative(href or "") else {"rel": "noreferrer"})}
        if not (refused and token.type in ("link_open", "link_close")):
            kept.append(token)
    return kept


def _draw_fence(token: Token, diagram: Callable[[str], str | None] | None) -> None:
    language = next(iter(token.info.split()), "")
    if language == "mermaid" and diagram and (picture := diagram(token.content)):
        address = escape(picture)
        token.content = f'<figure><a href="{address}"><img src="{address}" alt="Diagram"></a></figure>\n'
    else:
        kind = "mermaid-source" if language == "mermaid" else "highlight"
        token.content = f'<pre class="{kind}"><code>{_highlight(token.content, language)}</code></pre>\n'
    token.type = _OWN_HTML


def _highlight(code: str, language: str) -> str:
    from pygments import highlight  # pyright: ignore[reportUnknownVariableType]
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name  # pyright: ignore[reportUnknownVariableType]
    from pygments.util import ClassNotFound

    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return escape(code)
