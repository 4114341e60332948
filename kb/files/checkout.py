"""What git knows about a checkout that its `.gitignore` files do not say."""

import logging
import os
import unicodedata
from functools import cache, cached_property

from .git_command import GitError
from .observed import Observed
from .patterns import Patterns
from .scope import read_rules


class Checkout:
    """Paths count from the top of the walk, in which the checkout is the folder `base` (empty, or ending in `/`)."""

    def __init__(self, folder: str, base: str, observed: Observed) -> None:
        self._observed = observed
        self._folder = folder
        self._base = base
        self.common_directory = common_directory(folder)
        settings = (entry.partition("\n") for entry in self._ask("config", "-z", "--list").split("\0"))
        self._settings = {name: value if given else "true" for name, given, value in settings}
        self.ignore_case = self._is_on("core.ignorecase")
        self._precomposes = self._is_on("core.precomposeunicode")

    def standing_rules(self) -> tuple[Patterns, ...]:
        """The repository's `info/exclude`, then the user's own ignore file."""
        config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        personal = self._settings.get("core.excludesfile", os.path.join(config_home, "git", "ignore"))
        files = (
            os.path.join(self.common_directory, "info", "exclude"),
            os.path.join(self._folder, os.path.expanduser(personal)),
        )
        contents = (self._observed.read_rules(file, follow_link=True) for file in files)
        return tuple(Patterns(content, self._base, self.ignore_case) for content in contents if content)

    def tracks(self, path: str) -> bool:
        """Whether git tracks this file, or anything in this folder."""
        return self._spelling(path[len(self._base) :]) in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        tracked = set(self._spelling(self._ask("ls-files", "-z")).split("\0"))
        folders = tracked
        while folders := {path.rpartition("/")[0] for path in folders} - tracked:
            tracked |= folders
        return tracked

    def _spelling(self, path: str) -> str:
        path = unicodedata.normalize("NFC", path) if self._precomposes else path
        return path.lower() if self.ignore_case else path

    def _is_on(self, setting: str) -> bool:
        return self._settings.get(setting, "").lower() in ("true", "yes", "on", "1")

    def _ask(self, *arguments: str) -> str:
        try:
            return self._observed.run_git(self._folder, *arguments)
        except GitError as error:
            _warn_once(f"{self._folder}: going by ignore rules alone, without git's list of tracked files: {error}")
            return ""


def common_directory(checkout: str) -> str:
    """The `.git` folder that all work trees of a repository share."""
    directory = os.path.join(checkout, ".git")
    if pointer := read_rules(directory).removeprefix(b"gitdir:").strip():
        directory = os.path.join(checkout, os.fsdecode(pointer))
    shared = os.fsdecode(read_rules(os.path.join(directory, "commondir")).strip())
    return os.path.realpath(os.path.join(directory, shared))


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
