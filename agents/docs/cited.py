"""What each link from a page into the code showed when the page was written.

It is kept in the knowledge base, under the page's digest, because the folder is committed and published.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...kb import Snapshot
from ...kb.records import Span, text_hash
from ..pins import pin
from . import html
from .folder import DocsFolder
from .links import Links

Cited = dict[str, tuple[Span, str]]
"""By a link's address: its lines and their pin. Lines 0 to 0 stand for a whole file."""

_CITED = TypeAdapter(Cited)


class CitedLines:
    def __init__(self, kb_directory: Path, folder: DocsFolder) -> None:
        self._directory = kb_directory / "docs-pins"
        self._folder = folder

    def keep(self, snapshot: Snapshot, links: Links, markdown: str) -> None:
        targets = ((href, links.source_target(href)) for href in html.links(markdown))
        spans = {href: span for href, span in targets if span and span.path in snapshot.files}
        cited = {href: (spans[href], pin(snapshot, spans[href])) for href in sorted(spans)}
        with suppress(OSError):  # a knowledge base may be read-only
            self._directory.mkdir(exist_ok=True)
            self._file(links.origin).write_bytes(_CITED.dump_json(cited))

    def of(self, page: str) -> Cited:
        """Empty for a page that was written with another knowledge base, or by the first release."""
        try:
            return _CITED.validate_json(self._file(page).read_bytes())
        except (OSError, ValidationError):
            return {}

    def forget_others(self) -> None:
        with suppress(OSError):
            for file in set(self._directory.iterdir()) - set(map(self._file, self._folder.manifest.files)):
                file.unlink()

    def _file(self, page: str) -> Path:
        return self._directory / text_hash(self._folder.manifest.files.get(page, ""))[:16]
