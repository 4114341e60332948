"""Turns the pages on disk, a person's edits included, into a site that opens from a folder with no network."""

import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....kb import CodekenError
from ....kb.records import Progress, text_hash
from ...diagram.picture import MERMAID_CONFIG, mermaid_script
from ...model.errors import INTERRUPTED
from ...writing.purpose import file_purpose, first_sentence, shorten
from .. import html
from ..contents import OVERVIEW, Page
from ..documentation import Documentation, Problem
from .source import source_html

_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
)
_LONGEST_NAME_BYTES = 240
# These run on the renderer's own output, in which all text is escaped.
_RANGE_LINK = re.compile(r'(<a href="[^"]*#L\d+)-L(\d+)"')
_CITATION = re.compile(r'(<a href="[^"]*#L\d+"[^>]*)>([^<>"]*/)?([^<>"/]+:\d+(?:-\d+)?)</a>')
_ADDRESSES_AND_DIAGRAMS = re.compile(r"\]\([^()\s]*\)|^```mermaid$.*?^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Item:
    label: str
    href: str = ""
    """Empty for a heading."""
    style: str = ""


def build_site(docs: Documentation, progress: Progress, stop: threading.Event) -> list[Problem]:
    """Also removes what is left of an earlier site."""
    folder = docs.folder
    leftovers = {name for name in folder.manifest.files if not name.endswith(".md")}
    problems: list[Problem] = []
    try:
        if folder.manifest.html:
            names = [
                *(_page_file(page.path) for page in docs.contents.pages),
                *map(_source_file, docs.snapshot.files),
                *(f"assets/{name}" for name in ("site.css", "site.js", "search-index.js", "mermaid.js")),
            ]
            folder.announce(names)
            for done, (name, content) in enumerate(_site(docs), 1):
                if stop.is_set():
                    return [*problems, Problem(name, INTERRUPTED)]
                leftovers.discard(name)
                try:
                    folder.update(name, content)
                except CodekenError as error:
                    problems.append(Problem(name, str(error)))
                progress("Site", done, len(names))
        folder.remove(leftovers)
    finally:
        folder.save()
    return problems


def stale_site(docs: Documentation) -> list[Problem]:
    """Nothing if the site is not there at all: many projects commit the Markdown and ignore the rest."""
    folder = docs.folder
    if not folder.manifest.html or folder.read(_page_file(OVERVIEW)) is None:
        return []
    return [
        Problem(name, "is missing or stale; run `codeken docs`")
        for name, content in _pages(docs)
        if folder.read(name) is None or not folder.is_ours(name, content)
    ]


def _site(docs: Documentation) -> Iterator[tuple[str, str]]:
    yield from _pages(docs)
    for path in docs.snapshot.files:
        yield _source_file(path), _source_page(docs, path)
    yield "assets/site.css", (_HERE / "site.css").read_text("utf-8")
    yield "assets/site.js", (_HERE / "site.js").read_text("utf-8")
    yield "assets/search-index.js", _search_index(docs)
    # The browser draws the diagrams: drawing one here takes seconds, and a large project has sixty.
    settings = f"\nwindow.mermaidSettings = {json.dumps(MERMAID_CONFIG)};\n"
    yield "assets/mermaid.js", mermaid_script().read_text("utf-8") + settings


def _pages(docs: Documentation) -> Iterator[tuple[str, str]]:
    for page in docs.contents.pages:
        yield _page_file(page.path), _page(docs, page)


def _page(docs: Documentation, page: Page) -> str:
    contents, links, root = docs.contents, docs.links.on(page.path), "../" * page.path.count("/")
    markdown = docs.folder.read(page.path) or ""
    paths = {each.path for each in contents.pages}

    def link(href: str) -> str | None:
        local, span, fragment = links.local_target(href), links.source_target(href), href.partition("#")[2]
        if local in paths:
            return root + _page_href(local) + (fragment and f"#{fragment}")
        if span and span.path in docs.snapshot.files:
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
    menu = [*items(contents.overview, *contents.topics), _Item("Components"), *items(*contents.components)]
    return _framed(docs, page.title, root, menu, body, is_source=False)


def _source_page(docs: Documentation, path: str) -> str:
    root, page = "../" * _source_file(path).count("/"), docs.contents.page_of[path]
    symbols = [s for s in docs.snapshot.symbols(path) if s.kind not in ("variable", "constant", "property")]
    menu = [
        _Item("Component"),
        _Item(page.title, root + _page_href(page.path)),
        *([_Item("In this file")] if symbols else []),
        *(_Item(shorten(s.name, 80), f"#L{s.start_line}", "inner" if s.parent else "") for s in symbols),
    ]
    return _framed(docs, path, root, menu, source_html(docs.snapshot, path), is_source=True)


def _search_index(docs: Documentation) -> str:
    def entries() -> Iterator[tuple[str, str, str, str]]:
        """Each is a title, a line shown under it, an address, and more words to be found by."""
        snapshot = docs.snapshot
        for page in docs.contents.pages:
            text = _ADDRESSES_AND_DIAGRAMS.sub(" ", docs.folder.read(page.path) or "")
            yield (
                page.title,
                "Page",
                _page_href(page.path),
                " ".join(dict.fromkeys(re.findall(r"\w{3,}", text.lower()))),
            )
        for path in snapshot.files:
            purpose = file_purpose(snapshot, path)
            yield path, _short_doc(purpose.text) if purpose else "File", _source_href(path), ""
        for path in snapshot.files:
            for symbol in snapshot.outline(path).symbols:
                if symbol.kind != "variable":
                    detail = f"{_short_doc(symbol.doc)} · {path}" if symbol.doc else path
                    yield symbol.qualified_name, detail, f"{_source_href(path)}#L{symbol.start_line}", ""

    return "window.searchIndex = [\n" + ",\n".join(map(json.dumps, entries())) + "\n];\n"


def _short_doc(doc: str) -> str:
    return first_sentence(doc, 100).replace("`", "")


def _framed(docs: Documentation, title: str, root: str, menu: list[_Item], body: str, *, is_source: bool) -> str:
    project = docs.contents.overview.title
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
