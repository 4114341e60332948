"""What the other agents last wrote: the documentation, and the report of a conversion."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from itertools import islice
from typing import Annotated
from urllib.parse import unquote, urlsplit

from fastapi import APIRouter, HTTPException, Query

from ....agents.convert.output import REPORT_FOLDER
from ....agents.convert.report import review
from ....agents.docs import html
from ....agents.docs.cited import CitedLines
from ....agents.docs.folder import DocsFolder
from ....agents.docs.links import Links, source_base
from ....agents.latest import Product, latest_folder
from ....kb import InputError, KnowledgeBase, Snapshot
from ..citations import Place, page_address, place_now
from ..markup import Markup, render
from ..parameters import Base, Masked, Name, OptionalName, Words

MOST_MATCHES = 100
UNITS_PER_PAGE = 40

router = APIRouter(tags=["reports"])


@dataclass(frozen=True)
class Page:
    path: str
    title: str


@dataclass(frozen=True)
class PageMatch:
    path: str
    title: str
    anchor: str
    heading: str
    text: str


@router.get("/reports/docs/search")
def search_docs(kb: Base, query: Words) -> dict[str, object]:
    """The passages of the documentation that hold every word of the query: the first 100, and how many in all."""
    matches = list(_matches(_docs(kb), query.lower().split()))
    return {"matches": matches[:MOST_MATCHES], "total": len(matches)}


@router.get("/reports/conversion/review")
def conversion_review(
    kb: Base, status: OptionalName = None, file: OptionalName = None, offset: Annotated[int, Query(ge=0)] = 0
) -> dict[str, object]:
    """The last conversion, 40 units at a time. With no `status`, those that need attention.

    `counts` is empty for a folder that the first release wrote, which has only its pages.
    """
    folder = latest_folder(kb.directory, "conversion")
    if folder is None or (found := review.load(folder)) is None:
        return {"counts": {}}
    snapshot = kb.at(target=False).snapshot()
    chosen = [unit for unit in found.units if unit.has_status(status) and (file or "") in unit.source]
    return {
        "counts": found.counts,
        "total": len(chosen),
        "summary": "" if offset else review.summary_html(found),
        "units": review.units_html(islice(chosen, offset, offset + UNITS_PER_PAGE)),
        "next": offset + UNITS_PER_PAGE if offset + UNITS_PER_PAGE < len(chosen) else None,
        "changed": found.changed_since(snapshot, folder),
    }


@router.get("/reports/{report}")
def report_pages(kb: Base, report: Product) -> dict[str, list[Page]]:
    """The pages of what `codeken docs` or `codeken convert` last wrote, the overview first."""
    return {"pages": [Page(name, _title(text) or name) for name, text in _READERS[report](kb).items()]}


@router.get("/reports/{report}/page")
def report_page(kb: Base, snapshot: Masked, report: Product, path: Name) -> Markup:
    """One of those pages, as HTML. Its citations lead to where their lines are now, or are listed as `outdated`."""
    pages = _READERS[report](kb)
    if path not in pages:
        raise HTTPException(404, "there is no such page; choose one from the list")
    places = _cited(kb, snapshot, path, pages[path]) if report == "docs" else {}

    def link(href: str) -> str | None:
        if href in places:
            return places[href].address
        parts = urlsplit(href)
        sibling = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(parts.path)))
        if html.is_relative(href) and (not parts.path or sibling in pages):
            return page_address("docs", page=sibling if parts.path else path, at=unquote(parts.fragment))
        return None

    return render(_renumbered(pages[path], places), link, lambda block: block).citing(places.values())


def _docs_folder(kb: KnowledgeBase) -> DocsFolder | None:
    path = latest_folder(kb.directory, "docs")
    return path and DocsFolder(path)


def _docs(kb: KnowledgeBase) -> dict[str, str]:
    """Only what the docs agent's own record lists, never another file that lies in its folder."""
    if (folder := _docs_folder(kb)) is None:
        return {}
    names = sorted(folder.manifest.files, key=lambda name: ("/" in name, name != "README.md", name))
    return {name: text for name in names if name.endswith(".md") and (text := folder.read(name)) is not None}


def _conversion(kb: KnowledgeBase) -> dict[str, str]:
    """The report may be many megabytes, so each file's section is a page. One that was edited is an older run's."""
    folder = latest_folder(kb.directory, "conversion")
    paths = (folder / REPORT_FOLDER / name for name in ("new-report.md", "report.md")) if folder else ()
    if (path := next((path for path in paths if path.is_file() and not path.is_symlink()), None)) is None:
        return {}
    sections: list[list[str]] = [[]]
    fence = ""
    for line in path.read_text("utf-8", "replace").split("\n"):
        if ticks := re.match(r"`{3,}", line):
            fence = "" if fence and line.startswith(fence) else fence or ticks[0]
        elif line.startswith("## ") and not fence:
            sections.append([])
            line = line[1:]
        sections[-1].append(line)
    return {str(number): "\n".join(lines) for number, lines in enumerate(sections, 1)}


_READERS = {"docs": _docs, "conversion": _conversion}


def _title(markdown: str) -> str:
    heading = re.search(r"^# (.+)", markdown, re.MULTILINE)
    return unescape(re.sub(r"\\(.)|`", r"\1", heading[1])) if heading else ""


def _matches(pages: dict[str, str], words: list[str]) -> Iterator[PageMatch]:
    for path, markdown in pages.items():
        if all(word in markdown.replace("\\", "").lower() for word in words):
            for anchor, heading, text in html.passages(markdown):
                if words and all(word in text.lower() for word in words):
                    yield PageMatch(path, _title(markdown), anchor, heading, text)


def _cited(kb: KnowledgeBase, snapshot: Snapshot, page: str, markdown: str) -> dict[str, Place]:
    """A link that has no pin, such as one that a person added, is read against where the project is now."""
    folder = _docs_folder(kb)
    assert folder
    cited = CitedLines(kb.directory, folder).of(page)
    with suppress(InputError):  # the project is on another machine
        links = Links(source_base(snapshot.root, folder.path, folder.manifest.source_url), page)
        for href in set(html.links(markdown)) - set(cited):
            is_page = links.local_target(href) in folder.manifest.files or href.startswith("#")
            if not is_page and (span := links.source_target(href)):
                cited[href] = span, ""
    return {href: place_now(snapshot, *cited[href]) for href in sorted(cited)}


def _renumbered(markdown: str, places: dict[str, Place]) -> str:
    """A citation's label names its lines too."""

    def label(found: re.Match[str]) -> str:
        if (place := places.get(found["href"])) is None or not place.span.end_line:
            return found[0]
        start, end = place.span.start_line, place.span.end_line
        return f":{start}{f'-{end}' if end > start else ''}]({found['href']})"

    return re.sub(r":\d+(?:\\?-\d+)?\]\((?P<href>[^()\s]+)\)", label, markdown)
