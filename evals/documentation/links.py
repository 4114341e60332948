"""Follows every link in a documentation folder, trusting nothing but the files on disk."""

import re
from dataclasses import dataclass, field
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ...agents.docs.html import links

_ADDRESS = re.compile(r'<(?:a|link|script)\b[^<>]* (?:href|src)="([^"]*)"')
_ID = re.compile(r'<\w+ id="([^"]*)"')


@dataclass
class LinkReport:
    followed: int = 0
    dead: list[str] = field(default_factory=list[str])
    reached: set[Path] = field(default_factory=set[Path])
    """The files that the Markdown pages link to."""


def follow_links(folder: Path) -> LinkReport:
    @cache
    def place(parent: Path, path: str) -> Path:
        return (parent / unquote(path)).resolve()

    @cache
    def ids(file: Path) -> frozenset[str]:
        return frozenset(_ID.findall(file.read_text("utf-8")))

    @cache
    def line_count(file: Path) -> int:
        return len(file.read_bytes().splitlines())

    def holds(file: Path, fragment: str, *, in_site: bool) -> bool:
        if not file.is_file() or not fragment:
            return file.is_file()
        if in_site:
            return unquote(fragment) in ids(file)
        return all(1 <= int(line) <= line_count(file) for line in re.findall(r"L(\d+)", fragment))

    report = LinkReport()
    for page in sorted([*folder.rglob("*.md"), *folder.rglob("*.html")]):
        text, in_site = page.read_text("utf-8"), page.suffix == ".html"
        for href in map(unescape, _ADDRESS.findall(text)) if in_site else links(text):
            address = urlsplit(href)
            if address.scheme == "data":
                continue
            target = place(page.parent, address.path) if address.path else page
            report.followed += 1
            if address.scheme or not holds(target, address.fragment, in_site=in_site):
                report.dead.append(f"{page.relative_to(folder)}: {href}")
            elif not in_site:
                report.reached.add(target)
    return report
