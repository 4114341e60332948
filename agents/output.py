"""An agent's output folder. Nothing is written outside it, and nothing that a person wrote is overwritten."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from uuid import uuid4

from filelock import FileLock, Timeout

from ..kb import BusyError, CodekenError, InputError


class OutputFolder(ABC):
    """Tells its own files from a person's by their digests. A subclass says where those are recorded."""

    def __init__(self, path: Path, *, force: bool = False, drafts: Path | None = None) -> None:
        """`force` overwrites a person's files too. A file is drafted in `drafts`, or else beside itself."""
        self.path = path.expanduser().resolve()
        if any(os.path.exists(folder) and not folder.is_dir() for folder in (self.path, *self.path.parents)):
            raise InputError(f"{path} is not a folder; choose another -o")
        self.force = force
        self._drafts = drafts

    @abstractmethod
    def recorded(self, name: str) -> Sequence[str]:
        """The digests, whole or cut short, of what codeken wrote to this file."""

    @abstractmethod
    def record(self, name: str, digests: Sequence[str]) -> None:
        """There are two while a file is being replaced: the old one, then the new."""

    def holds(self, name: str) -> bool:
        """False if `..` or a symbolic link leads the name out of the folder."""
        return "\0" not in name and Path(os.path.realpath(self.path / name)).is_relative_to(self.path)

    def read_bytes(self, name: str) -> bytes | None:
        file = self.path / name
        with _reporting(file, "read"):
            return file.read_bytes() if self.holds(name) and os.path.isfile(file) else None

    def is_ours(self, name: str, content: str | bytes) -> bool:
        """Whether this is what codeken wrote to the file."""
        return digest(content).startswith(tuple(filter(None, self.recorded(name))))

    def write(self, name: str, content: str | bytes) -> bool:
        """False, with the file left as it is, if a person has made or changed it."""
        if not self.holds(name):
            raise InputError(
                f"{self.path / name} leads outside the output folder; remove the link, or choose another -o"
            )
        present, new = self.read_bytes(name), digest(content)
        if present is None or digest(present) != new:
            old = [digest(present)] if present is not None and self.is_ours(name, present) else []
            if present is not None and not (old or self.force):
                return False
            self.record(name, [*old, new])  # so that a kill during the swap does not look like a person's edit
            self.replace(name, content)
        self.record(name, [new])
        return True

    def offer(self, name: str, content: str | bytes) -> bool:
        """Writes NAME.new beside a person's file. False if they began from this content, or have dealt with it."""
        beside = f"{name}.new"
        if self.is_ours(name, content) or (self.is_ours(beside, content) and self.read_bytes(beside) is None):
            return False
        self.write(beside, content)
        return True

    def replace(self, name: str, content: str | bytes) -> None:
        """Writes in one step, with no check and no record."""
        file = self.path / name
        draft = (self._drafts or file.parent) / f".codeken-{uuid4().hex}.tmp"
        with _reporting(file, "written"):
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(_encoded(content))
                os.replace(draft, file)
            finally:
                draft.unlink(missing_ok=True)

    def delete(self, name: str) -> bool:
        """Also removes the folders that it leaves empty. False, with the file kept, if a person has changed it."""
        if (present := self.read_bytes(name)) is None:
            return True
        if not self.is_ours(name, present):
            return False
        with _reporting(self.path / name, "removed"):
            (self.path / name).unlink()
        for parent in PurePosixPath(name).parents[:-1]:
            with suppress(OSError):  # it is not empty
                (self.path / parent).rmdir()
        return True


def digest(content: str | bytes) -> str:
    """Git may check a file out with other line ends, which is no edit."""
    return hashlib.sha256(_encoded(content).replace(b"\r\n", b"\n")).hexdigest()


@contextmanager
def locked(lock_file: Path, folder: Path, writer: str = "run") -> Generator[None]:
    """Keeps other runs out of `folder`. Where the lock file cannot be made, the run goes on without it."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock_file, blocking=False))
        except Timeout:
            raise BusyError(f"another {writer} is writing to {folder}; wait for it, or choose another -o") from None
        except OSError:
            pass  # a read-only knowledge base can still be documented
        yield


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


@contextmanager
def _reporting(file: Path, verb: str) -> Generator[None]:
    try:
        yield
    except OSError as error:
        raise CodekenError(f"{file} could not be {verb}: {error.strerror}") from error
