"""The output folder, and the record of what was written to it.

The record is kept beside the pages, so that a fresh checkout can check and update them. Anyone may therefore have
written it, and no path in it is followed out of the folder.
"""

import os
import re
import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...kb import CodekenError, InputError
from ...kb.paths import DOCS_MANIFEST as MANIFEST
from ...kb.records import text_hash
from ..output import OutputFolder, digest, locked
from .anchors import Anchor

_OUR_NAMES = re.compile(
    r"(?:index|risks)\.html|(?:entries|data|settings|components/[^/]+)\.(?:md|html)|source/.+\.html"
    r"|assets/[^/]+\.(?:css|js)",
    re.S,
)


class Prose(BaseModel, frozen=True):
    """What a model wrote for one page, after checking."""

    sources: str
    """A digest of what it was written from."""
    text: str
    anchors: dict[str, Anchor] = {}
    """By citation, as it stands in the text."""


class Manifest(BaseModel):
    project: str = ""
    source_url: str = ""
    html: bool = False
    prose: dict[str, Prose] = {}
    files: dict[str, str] = {}
    """A short digest of each file as it was written."""


def sole_writer(kb_directory: Path, folder: Path) -> AbstractContextManager[None]:
    """The lock is in the knowledge base, because the folder is committed and published."""
    name = text_hash(ascii(os.path.realpath(folder.expanduser())))[:16]
    return locked(kb_directory / f"docs-{name}.lock", folder)


class DocsFolder(OutputFolder):
    def __init__(self, path: Path, *, force: bool = False) -> None:
        super().__init__(path, force=force)
        self._saving = threading.RLock()
        try:
            self.manifest = Manifest.model_validate_json(self.read(MANIFEST) or "{}")
        except ValidationError as error:
            if not force:
                damaged = f"{self.path / MANIFEST} is damaged; restore it, or start again with --force"
                raise InputError(damaged) from error
            self.manifest = Manifest()

    def recorded(self, name: str) -> Sequence[str]:
        return [self.manifest.files.get(name, "")]

    def record(self, name: str, digests: Sequence[str]) -> None:
        with self._saving:
            self.manifest.files[name] = digests[0][:16]

    def read(self, name: str) -> str | None:
        content = self.read_bytes(name)
        return None if content is None else content.decode("utf-8", "replace")

    def why_protected(self, name: str) -> str | None:
        """Why this file may not be replaced, if it may not."""
        if not self.holds(name):
            return "a symbolic link leads it out of the folder; remove the link"
        content = self.read_bytes(name)
        if content is None or self.force or self.is_ours(name, content):
            return None
        cause = "was edited by hand" if name in self.manifest.files else "was not written by codeken"
        return f"{cause}, so it is kept; --force overwrites it"

    def update(self, name: str, content: str) -> bool:
        """Whether the file had to change. Raises CodekenError if it may not or cannot."""
        before = self.read_bytes(name)
        if not (self.holds(name) and self.write(name, content)):
            raise CodekenError(self.why_protected(name))
        return before is None or digest(before) != digest(content)

    def announce(self, names: Iterable[str]) -> None:
        """List files before they exist, so that the indexer leaves them alone even if this run is killed."""
        for name in names:
            if name not in self.manifest.files and not os.path.lexists(self.path / name):
                self.manifest.files[name] = ""
        self.save()

    def keep_prose(self, name: str, prose: Prose) -> None:
        with self._saving:
            self.manifest.prose[name] = prose
            self.save()

    def remove(self, names: Iterable[str]) -> list[str]:
        """Delete files that are no longer wanted. Returns those kept because they were edited."""
        kept: list[str] = []
        for name in sorted(names):
            is_ours = _OUR_NAMES.fullmatch(name) and ".." not in name.split("/")
            if is_ours and not self.delete(name):
                kept.append(name)
            del self.manifest.files[name]
            self.manifest.prose.pop(name, None)
        return kept

    def save(self) -> None:
        with self._saving:
            self.manifest.files = dict(sorted(self.manifest.files.items()))
            self.manifest.prose = dict(sorted(self.manifest.prose.items()))
            content = self.manifest.model_dump_json(indent=1) + "\n"
            if content != self.read(MANIFEST):
                self.replace(MANIFEST, content)
