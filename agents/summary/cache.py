"""Replies kept by a hash of the request, so that the same material is never paid for twice."""

import logging
import os
import threading
from pathlib import Path

from ...kb.records import text_hash

log = logging.getLogger(__name__)


class ReplyCache:
    def __init__(self, kb_directory: Path) -> None:
        self._folder = kb_directory / "summaries"

    def get(self, *request: str) -> str | None:
        try:
            return self._file(request).read_text("utf-8") or None
        except (OSError, UnicodeDecodeError):
            return None

    def put(self, *request: str, reply: str) -> None:
        draft = self._folder / f"{os.getpid()}-{threading.get_ident()}.tmp"
        try:
            self._folder.mkdir(exist_ok=True)
            draft.write_text(reply, "utf-8", "replace")
            draft.replace(self._file(request))
        except OSError as error:
            log.warning("a summary could not be cached in %s: %s", self._folder, error.strerror)

    def _file(self, request: tuple[str, ...]) -> Path:
        return self._folder / f"{text_hash(chr(0).join(request))[:32]}.md"
