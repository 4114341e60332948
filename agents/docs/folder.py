"""The output folder, and the record of what was written to it.

The record lives beside the pages, so that a fresh checkout can check and update them. For the same reason it may be
a stranger's: no path in it is followed out of the folder.
"""

import os
import re
import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from ...kb import BusyError, CodekenError, InputError
from ...kb.paths import DOCS_MANIFEST as MANIFEST
from ...kb.records import text_hash
from .anchors import Anchor

_OUR_NAMES = re.compile(
    r"(?:index|risks)\.html|components/[^/]+\.(?:md|html)|source/.+\.html|assets/[^/]+\.(?:css|js)", re.S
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
    """The fingerprint of each file as it was written."""


def fingerprint(content: str) -> str:
    return text_hash(content.replace("\r\n", "\n"))[:16]  # git may change the line ends


@contextmanager
def sole_writer(kb_directory: Path, folder: Path) -> Generator[None]:
    """The lock lies in the knowledge base, because the folder is committed and published."""
    name = text_hash(ascii(os.path.realpath(folder.expanduser())))[:16]
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(kb_directory / f"docs-{name}.lock", blocking=False))
        except Timeout:
            raise BusyError(f"another run is writing to {folder}; wait for it, or name another folder") from None
        except OSError:
            pass  # a read-only knowledge base can still be documented
        yield


class OutputFolder:
    def __init__(self, path: Path, *, force: bool = False) -> None:
        self.path = path.expanduser().resolve()
        if any(os.path.exists(folder) and not folder.is_dir() for folder in (self.path, *self.path.parents)):
            raise InputError(f"{path} is not a folder; name a folder for the documentation")
        self._force = force
        self._saving = threading.RLock()
        self.manifest = self._load()

    def read(self, name: str) -> str | None:
        file = self.path / name
        if not (self._is_inside(name) and os.path.isfile(file)):
            return None
        try:
            return file.read_bytes().decode("utf-8", "replace")
        except OSError as error:
            raise CodekenError(f"{file} could not be read: {error.strerror}") from error

    def objection(self, name: str) -> str | None:
        """Why this file may not be replaced."""
        if not self._is_inside(name):
            return "a symbolic link leads it out of the folder; remove the link"
        content = self.read(name)
        if content is None or self._force or fingerprint(content) == self.manifest.files.get(name):
            return None
        cause = "was edited by hand" if name in self.manifest.files else "was not written by codeken"
        return f"{cause}, so it is kept; --force overwrites it"

    def write(self, name: str, content: str) -> bool:
        """Whether the file had to change. Raises CodekenError if it may not or cannot."""
        present = self.read(name)
        changed = present is None or fingerprint(present) != fingerprint(content)
        if changed:
            if objection := self.objection(name):
                raise CodekenError(objection)
            self._replace(name, content)
        with self._saving:
            self.manifest.files[name] = fingerprint(content)
        return changed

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
            if is_ours and (content := self.read(name)) is not None:
                if fingerprint(content) != self.manifest.files[name]:
                    kept.append(name)
                else:
                    self._delete(name)
            del self.manifest.files[name]
            self.manifest.prose.pop(name, None)
        return kept

    def save(self) -> None:
        with self._saving:
            self.manifest.files = dict(sorted(self.manifest.files.items()))
            self.manifest.prose = dict(sorted(self.manifest.prose.items()))
            content = self.manifest.model_dump_json(indent=1) + "\n"
            if content != self.read(MANIFEST):
                self._replace(MANIFEST, content)

    def _load(self) -> Manifest:
        try:
            return Manifest.model_validate_json(self.read(MANIFEST) or "{}")
        except ValidationError as error:
            if self._force:
                return Manifest()
            raise InputError(f"{self.path / MANIFEST} is damaged; restore it, or start again with --force") from error

    def _is_inside(self, name: str) -> bool:
        return "\0" not in name and Path(os.path.realpath(self.path / name)).is_relative_to(self.path)

    def _replace(self, name: str, content: str) -> None:
        file = self.path / name
        draft = file.with_name(f".codeken-{os.getpid()}-{threading.get_ident()}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(content.encode("utf-8", "replace"))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise CodekenError(f"{file} could not be written: {error.strerror}") from error

    def _delete(self, name: str) -> None:
        try:
            (self.path / name).unlink()
        except OSError as error:
            raise CodekenError(f"{self.path / name} could not be removed: {error.strerror}") from error
        for parent in PurePosixPath(name).parents[:-1]:
            with suppress(OSError):  # unless it is empty
                (self.path / parent).rmdir()
