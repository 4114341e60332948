"""Links from a page to source lines and to other pages, and the way back from such a link."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from ...kb import InputError
from ...kb.outline import Symbol
from ...kb.records import Span
from . import markdown as md
from .contents import Page
from .html import is_relative

_LINES = re.compile(r"L(\d{1,9})(?:-L(\d{1,9}))?")


def source_base(root: Path | None, folder: Path, url: str) -> str:
    """The address of the project's root: the URL if there is one, else the way there from the output folder."""
    if url:
        if not re.fullmatch(r"https?://[^\s?#\[\]]+", url):
            raise InputError(f"--source-url must look like https://HOST/OWNER/PROJECT/blob/main, not {url}")
        return quote(url.rstrip("/"), safe=":/%@+") + "/"
    try:
        if root is not None:
            return quote(Path(os.path.relpath(root, folder)).as_posix(), errors="surrogateescape") + "/"
    except ValueError:  # on another drive
        pass
    raise InputError(f"pages in {folder} cannot link to the project's files; give their address with --source-url")


@dataclass(frozen=True)
class Links:
    base: str
    origin: str
    """The page that the links stand on."""

    def on(self, origin: str) -> Self:
        return type(self)(self.base, origin)

    def page(self, page: Page, label: str = "") -> str:
        return f"[{md.text(label or page.title)}]({self._to(quote(page.path))})"

    def file(self, path: str, label: str = "") -> str:
        return f"[{md.code(label or path)}]({self._address(path)})"

    def symbol(self, symbol: Symbol, label: str = "") -> str:
        return self.lines(symbol.span, md.code(label or symbol.qualified_name))

    def cite(self, span: Span) -> str:
        last = f"-{span.end_line}" if span.end_line > span.start_line else ""
        return self.lines(span, md.text(f"{span.path}:{span.start_line}{last}"))

    def line(self, path: str, line: int) -> str:
        return self.cite(Span(path, line, line))

    def at(self, path: str, line: int, label: str) -> str:
        return self.lines(Span(path, line, line), md.text(label))

    def lines(self, span: Span, label: str) -> str:
        last = f"-L{span.end_line}" if span.end_line > span.start_line else ""
        return f"[{label}]({self._address(span.path)}#L{span.start_line}{last})"

    def local_target(self, href: str) -> str | None:
        """Where a relative link leads, from the output folder."""
        if not is_relative(href) or not (path := unquote(urlsplit(href).path)):
            return None
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.origin), path))

    def source_target(self, href: str) -> Span | None:
        """The lines that a link into the project leads to; lines 0 to 0 stand for a whole file."""
        address, _, fragment = href.partition("#")
        prefix = self._address("")
        if not address.startswith(prefix) or (not prefix and not is_relative(href)):
            return None
        lines = _LINES.fullmatch(fragment)
        start, end = (int(lines[1]), int(lines[2] or lines[1])) if lines else (0, 0)
        return Span(unquote(address.removeprefix(prefix)), start, end)

    def _address(self, path: str) -> str:
        return (self._to(self.base.removeprefix("./")) if is_relative(self.base) else self.base) + quote(path)

    def _to(self, target: str) -> str:
        folder = posixpath.dirname(self.origin)
        if folder and target.startswith(f"{folder}/") and target.endswith(".md"):
            return target.removeprefix(f"{folder}/")
        return "../" * self.origin.count("/") + target
