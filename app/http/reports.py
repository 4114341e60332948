"""What the other agents last wrote: the documentation, and the report of a conversion."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from html import unescape
from urllib.parse import unquote, urlsplit

from fastapi import APIRouter, HTTPException

from ...agents.convert.output import REPORT_FOLDER
from ...agents.docs.folder import DocsFolder
from ...agents.docs.html import is_relative
from ...agents.latest import Product, latest_folder
from ...kb import KnowledgeBase
from .markup import Markup, page_address, render
from .parameters import Base, Name, View

router = APIRouter(tags=["reports"])

_LINES = re.compile(r"L(\d+)(?:-L?(\d+))?")


@dataclass(frozen=True)
class Page:
    path: str
    title: str


@router.get("/reports/{report}")
def report_pages(kb: Base, report: Product) -> dict[str, list[Page]]:
    """The pages of what `codeken docs` or `codeken convert` last wrote, the overview first."""
    return {"pages": [Page(name, _title(text) or name) for name, text in _READERS[report](kb).items()]}


@router.get("/reports/{report}/page")
def report_page(kb: Base, snapshot: View, report: Product, path: Name) -> Markup:
    """One of those pages, as HTML."""
    pages = _READERS[report](kb)
    if path not in pages:
        raise HTTPException(404, "there is no such page; choose one from the list")
    return render(pages[path], partial(_relink, path, pages, snapshot.files), lambda block: block)


def _docs(kb: KnowledgeBase) -> dict[str, str]:
    """Only what the docs agent's own record lists, never another file that lies in its folder."""
    if (path := latest_folder(kb.directory, "docs")) is None:
        return {}
    folder = DocsFolder(path)
    names = sorted(folder.manifest.files, key=lambda name: ("/" in name, name != "README.md", name))
    return {name: text for name in names if name.endswith(".md") and (text := folder.read(name)) is not None}


def _conversion(kb: KnowledgeBase) -> dict[str, str]:
    """The report may be many megabytes, so each file's section is a page."""
    folder = latest_folder(kb.directory, "conversion")
    if folder is None or not (path := folder / REPORT_FOLDER / "report.md").is_file() or path.is_symlink():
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


def _relink(page: str, pages: Collection[str], files: Collection[str], href: str) -> str | None:
    """A link to another page or to source lines, whether relative or on a code host, becomes one within this page."""
    parts = urlsplit(href)
    path = unquote(parts.path)
    sibling = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
    lines = _LINES.fullmatch(parts.fragment)
    if is_relative(href) and sibling in pages and not lines:
        return page_address("docs", page=sibling, at=unquote(parts.fragment))
    steps = path.split("/")
    source = next((tail for start in range(len(steps)) if (tail := "/".join(steps[start:])) in files), None)
    return source and page_address("files", path=source, lines=f"{lines[1]}-{lines[2] or lines[1]}" if lines else "")
