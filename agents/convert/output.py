"""A conversion's output folder, whose ledger records which files are ours."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ...kb import InputError, KnowledgeBase
from ..output import OutputFolder, locked
from .job import Job
from .ledger import Ledger

STATE_FOLDER = ".codeken-convert"
REPORT_FOLDER = "conversion-report"
HANDOVER = "HANDOVER.md"
LEDGER = f"{STATE_FOLDER}/ledger.sqlite"


class Output(OutputFolder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, drafts=folder / STATE_FOLDER)
        _state_folder(folder)
        self.ledger = Ledger(folder / LEDGER)

    def recorded(self, name: str) -> Sequence[str]:
        return self.ledger.get("written", name, list[str]) or []

    def record(self, name: str, digests: Sequence[str]) -> None:
        if digests != self.recorded(name):
            self.ledger.put("written", name, digests)

    def is_edited(self, name: str) -> bool:
        """Whether a person has made or changed the file."""
        return (content := self.read_bytes(name)) is not None and not self.is_ours(name, content)

    def present(self) -> list[str]:
        """The files that this or an earlier run wrote."""
        return [path for path in self.ledger.keys("written") if (self.path / path).is_file()]


def check_output_folder(job: Job, kb: KnowledgeBase) -> None:
    if not job.output:
        raise InputError("a conversion needs an output folder; give one with -o")
    if job.folder.is_relative_to(kb.directory) or job.folder == kb.snapshot().root:
        raise InputError(f"{job.folder} is the source's own folder or lies in the knowledge base; choose another -o")


def existing_ledger(folder: Path) -> Ledger | None:
    return Ledger(folder / LEDGER) if (folder / LEDGER).is_file() else None


def exclusive(folder: Path) -> AbstractContextManager[None]:
    return locked(_state_folder(folder) / "lock", folder, "conversion")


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
