"""Turns the pages on disk, a person's edits included, into a site that opens from a folder with no network."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....kb import CodekenError
from ....kb.records import Progress, text_hash
from ...diagram.picture import MERMAID_CONFIG, mermaid_script
from ...summary.purpose import shorten
from .. import html
from ..contents import OVERVIEW, Page
from ..edition import Edition
from ..folder import fingerprint
from ..report import Problem
from .search import search_index
from .source import source_html

_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
)
_LONGEST_NAME_BYTES = 240
# These run on the renderer's own output, in which all text is escaped.
_RANGE_LINK = re.compile(r'(<a href="[^"]*#L\d+)-L(\d+)"')
_CITATION = re.compile(r'(<a href="[^"]*#L\d+"[^>]*)>([^<>"]*/)?([^<>"/]+:\d+(?:-\d+)?)</a>')


@dataclass(frozen=True, slots=True)
class _Item:
    label: str
    href: str = ""
    """Empty for a heading."""
    style: str = ""


def build_site(edition: Edition, progress: Progress) -> list[Problem]:
    """Also removes what is left of an earlier site."""
    folder = edition.folder
    leftovers = {name for name in folder.manifest.files if not name.endswith(".md")}
    problems: list[Problem] = []
    try:
        if folder.manifest.html:
            names = [
                *(_page_file(page.path) for page in edition.contents.pages),
                *map(_source_file, edition.snapshot.files),
                *(f"assets/{name}" for name in ("site.css", "site.js", "search-index.js", "mermaid.js")),
            ]
            folder.announce(names)
            for done, (name, content) in enumerate(_site(edition), 1):
                leftovers.discard(name)
                try:
                    folder.write(name, content)
                except CodekenError as error:
                    problems.append(Problem(name, str(error)))
                progress("Site", done, len(names))
        folder.remove(leftovers)
    finally:
        folder.save()
    return problems


def stale_site(edition: Edition) -> list[Problem]:
    """Nothing if the site is not there at all: many projects commit the Markdown and ignore the rest."""
    folder = edition.folder
    if not folder.manifest.html or folder.read(_page_file(OVERVIEW)) is None:
        return []
    return [
        Problem(name, "is missing or stale; run `codeken docs`")
        for name, content in _pages(edition)
        if folder.read(name) is None or fingerprint(content) != folder.manifest.files.get(name)
    ]


def _site(edition: Edition) -> Iterator[tuple[str, str]]:
    yield from _pages(edition)
    for path in edition.snapshot.files:
        yield _source_file(path), _source_page(edition, path)
    yield "assets/site.css", (_HERE / "site.css").read_text("utf-8")
    yield "assets/site.js", (_HERE / "site.js").read_text("utf-8")
    yield "assets/search-index.js", search_index(edition, _page_href, _source_href)
    # The browser draws the diagrams: drawing one here takes seconds, and a large project has sixty.
    settings = f"\nwindow.mermaidSettings = {json.dumps(MERMAID_CONFIG)};\n"
    yield "assets/mermaid.js", mermaid_script().read_text("utf-8") + settings


def _pages(edition: Edition) -> Iterator[tuple[str, str]]:
    for page in edition.contents.pages:
        yield _page_file(page.path), _page(edition, page)


def _page(edition: Edition, page: Page) -> str:
    contents, links, root = edition.contents, edition.links.on(page.path), "../" * page.path.count("/")
    markdown = edition.folder.read(page.path) or ""
    paths = {each.path for each in contents.pages}

    def link(href: str) -> str | None:
        local, span, fragment = links.local_target(href), links.source_target(href), href.partition("#")[2]
        if local in paths:
            return root + _page_href(local) + (fragment and f"#{fragment}")
        if span and span.path in edition.snapshot.files:
            return root + _source_href(span.path) + (f"#{fragment}" if span.end_line else "")
        return href if local else html.web_address(href)

    def items(*pages: Page) -> Iterator[_Item]:
        for each in pages:
            label = "Overview" if each is contents.overview else each.title
            yield _Item(label, root + _page_href(each.path), "current" if each is page else "")
            if each is page:
                yield from (_Item(title, f"#{anchor}", "inner") for anchor, title in html.sections(markdown))

    body = _RANGE_LINK.sub(r'\1" data-last="\2"', html.to_html(markdown, link=link))
    body = _CITATION.sub(r'\1 class="citation" title="\2\3">\3</a>', body)
    menu = [*items(contents.overview, contents.risks), _Item("Components"), *items(*contents.components)]
    return _framed(edition, page.title, root, menu, body, is_source=False)


def _source_page(edition: Edition, path: str) -> str:
    root, page = "../" * _source_file(path).count("/"), edition.contents.page_of[path]
    symbols = [s for s in edition.snapshot.symbols(path) if s.kind not in ("variable", "constant", "property")]
    menu = [
        _Item("Component"),
        _Item(page.title, root + _page_href(page.path)),
        *([_Item("In this file")] if symbols else []),
        *(_Item(shorten(s.name, 80), f"#L{s.start_line}", "inner" if s.parent else "") for s in symbols),
    ]
    return _framed(edition, path, root, menu, source_html(edition.snapshot, path), is_source=True)


def _framed(edition: Edition, title: str, root: str, menu: list[_Item], body: str, *, is_source: bool) -> str:
    project = edition.contents.overview.title
    template = _TEMPLATES.get_template("page.html")
    return template.render(title=title, project=project, root=root, menu=menu, body=body, is_source=is_source)


def _page_file(path: str) -> str:
    return "index.html" if path == OVERVIEW else f"{path.removesuffix('.md')}.html"


def _source_file(path: str) -> str:
    is_too_long = len(path.rpartition("/")[2].encode()) > _LONGEST_NAME_BYTES
    return f"source/{text_hash(path)[:16] if is_too_long else path}.html"


def _page_href(path: str) -> str:
    return quote(_page_file(path))


def _source_href(path: str) -> str:
    return quote(_source_file(path))
