"""The output folder. Nothing is written outside it, and nothing that a person wrote is overwritten."""

import hashlib
import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from ...kb import BusyError, CodekenError, InputError
from .ledger import Ledger

STATE_FOLDER = ".codeken-convert"
REPORT_FOLDER = "conversion-report"


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = _state_folder(folder)
        self.ledger = Ledger(self._inside(f"{STATE_FOLDER}/ledger.sqlite"))

    def write(self, path: str, text: str) -> bool:
        """False, with the file left as it is, if a person has made or changed it."""
        file, data = self._inside(path), text.encode()
        try:
            present = [_digest(file.read_bytes())] if file.exists() else []
            if present != [_digest(data)]:
                if present and present[0] not in self._written(path):
                    return False
                # Both are ours until the swap is done, so a kill in between does not look like an edit.
                self.ledger.put("written", path, [*present, _digest(data)])
                file.parent.mkdir(parents=True, exist_ok=True)
                draft = self.state / f"{uuid4().hex}.tmp"
                draft.write_bytes(data)
                os.replace(draft, file)
        except OSError as error:
            raise CodekenError(f"{file} could not be written: {error.strerror}; mend that and run again") from error
        self.ledger.put("written", path, [_digest(data)])
        return True

    def offer(self, path: str, text: str) -> bool:
        """Puts `text` beside a person's file. False if they began from this very text, or have dealt with it."""
        digest, beside = _digest(text.encode()), f"{path}.new"
        if digest in self._written(path) or (digest in self._written(beside) and not self._inside(beside).exists()):
            return False
        self.write(beside, text)
        return True

    def present(self) -> list[str]:
        """The files that this or an earlier run wrote."""
        return [path for path in self.ledger.keys("written") if (self.folder / path).is_file()]

    def _written(self, path: str) -> list[str]:
        return self.ledger.get("written", path, list[str]) or []

    def _inside(self, path: str) -> Path:
        file = self.folder / path
        if not file.resolve().is_relative_to(self.folder):
            raise InputError(f"{file} leads outside the output folder; remove the link, or choose another -o")
        return file


@contextmanager
def exclusive(folder: Path) -> Generator[None]:
    try:
        held = FileLock(_state_folder(folder) / "lock").acquire(blocking=False)
    except Timeout as error:
        raise BusyError(f"another conversion is writing to {folder}; wait for it, or choose another -o") from error
    with held:
        yield


def _state_folder(folder: Path) -> Path:
    state = folder / STATE_FOLDER
    try:
        if state.is_symlink() or (state.is_dir() and any(file.is_symlink() for file in state.iterdir())):
            raise InputError(f"{state} holds a link; remove it, or choose another -o")
        state.mkdir(parents=True, exist_ok=True)
        (state / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(f"{folder} cannot be the output folder: {error.strerror}; choose another -o") from error
    return state


def _digest(data: bytes) -> str:
    """Git may check a file out with other line ends, which is no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
