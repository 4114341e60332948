"""The index behind the site's search box."""

import json
import re
from collections.abc import Callable, Iterator

from ...summary.purpose import file_purpose, first_sentence
from ..edition import Edition

_ADDRESSES_AND_DIAGRAMS = re.compile(r"\]\([^()\s]*\)|^```mermaid$.*?^```$", re.MULTILINE | re.DOTALL)


def search_index(edition: Edition, page_href: Callable[[str], str], source_href: Callable[[str], str]) -> str:
    def entries() -> Iterator[tuple[str, str, str, str]]:
        """Each is a title, a line shown under it, an address, and more words to be found by."""
        snapshot = edition.snapshot
        for page in edition.contents.pages:
            text = _ADDRESSES_AND_DIAGRAMS.sub(" ", edition.folder.read(page.path) or "")
            yield page.title, "Page", page_href(page.path), " ".join(dict.fromkeys(re.findall(r"\w{3,}", text.lower())))
        for path in snapshot.files:
            purpose = file_purpose(snapshot, path)
            yield path, _gist(purpose.text) if purpose else "File", source_href(path), ""
        for path in snapshot.files:
            for symbol in snapshot.outline(path).symbols:
                if symbol.kind != "variable":
                    detail = f"{_gist(symbol.doc)} · {path}" if symbol.doc else path
                    yield symbol.qualified_name, detail, f"{source_href(path)}#L{symbol.start_line}", ""

    return "window.searchIndex = [\n" + ",\n".join(map(json.dumps, entries())) + "\n];\n"


def _gist(doc: str) -> str:
    return first_sentence(doc, 100).replace("`", "")
