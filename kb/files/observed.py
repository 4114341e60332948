"""What a listing of a folder was decided by. Checking it again takes a quarter of the time of a new listing."""

import os
import time
from dataclasses import dataclass, field

from .git_command import GitError, run_git
from .scope import read_rules

FOLDER, LEFT_OUT = "/", "-"
"""What is known of an entry that needs no stamp."""

_JUNCTION_TAG = 0xA0000003
_SECOND = 1_000_000_000


@dataclass
class Observed:
    folders: dict[str, dict[str, str]] = field(default_factory=dict[str, dict[str, str]])
    """The names in each folder, with their stamps. A folder's own times are not kept by every file system."""
    rules: list[tuple[str, bool, bytes]] = field(default_factory=list[tuple[str, bool, bytes]])
    answers: list[tuple[str, tuple[str, ...], str]] = field(default_factory=list[tuple[str, tuple[str, ...], str]])
    is_complete: bool = True
    """False after an error, which may have gone by the next time."""

    def read_rules(self, file: str, follow_link: bool = False) -> bytes:
        self.rules.append((file, follow_link, read_rules(file, follow_link)))
        return self.rules[-1][-1]

    def run_git(self, folder: str, *arguments: str) -> str:
        try:
            self.answers.append((folder, arguments, run_git(folder, *arguments)))
        except GitError:
            self.is_complete = False
            raise
        return self.answers[-1][-1]

    def is_unchanged(self) -> bool:
        try:
            return (
                self.is_complete
                and all(_holds(folder, stamps) for folder, stamps in self.folders.items())
                and all(read_rules(file, follow_link) == content for file, follow_link, content in self.rules)
                and all(run_git(folder, *arguments) == answer for folder, arguments, answer in self.answers)
            )
        except (OSError, GitError):
            return False


def _holds(folder: str, stamps: dict[str, str]) -> bool:
    now = time.time_ns()
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        known = stamps.get(entry.name)
        if known in (FOLDER, LEFT_OUT):
            if is_folder(entry) != (known == FOLDER):
                return False
        elif not known or known != stamp(entry.stat(follow_symlinks=False), now):
            return False
    return len(entries) == len(stamps)


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Windows shows a junction as a folder, though it is a link."""
    if not entry.is_dir(follow_symlinks=False):
        return False
    return os.name != "nt" or getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != _JUNCTION_TAG


def stamp(status: os.stat_result, now: int) -> str:
    """The change time gives away an edit that put the modification time back.

    A second edit within one tick of the file system's clock would leave both alone, so a file that new gets no stamp.
    """
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND + _SECOND // 20
    if abs(now - changed) < tick or abs(now - modified) < (tick if modified % _SECOND else 2 * _SECOND):
        return ""
    return f"{status.st_size}:{modified}:{changed}:{status.st_ino}"
