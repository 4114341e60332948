"""What the graph reads: a project whose files have been resolved. The store is one, and `InMemory` another."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from ..outline import Outline, Resolution
from .index import Files, Project
from .linker import Linker, provided_keys


class LinkedProject(Project, Protocol):
    def resolution(self, path: str, /) -> Resolution: ...

    def definitions(self, path: str, /) -> Outline:
        """At least the outline's symbols, entry points, dynamic loads and exports."""
        ...

    def users(self, key: str, /) -> Iterable[str]:
        """At least the files that have `key` among their resolution's targets."""
        ...

    def spelling(self, word: str, /) -> Iterable[str]:
        """At least the files whose text holds `word`."""
        ...


class InMemory:
    """Works out what a store would hold, as it is asked for. Safe to share between threads."""

    def __init__(self, project: Files) -> None:
        self.files = project.files
        self.outline = self.definitions = project.outline
        self.text = project.text
        self._linker = Linker(self)
        self._resolutions: dict[str, Resolution] = {}
        self._lock = threading.Lock()

    def providers(self, key: str) -> Sequence[str]:
        return self._providers.get(key, ())

    def is_provided(self, key: str) -> bool:
        return key in self._providers

    def resolution(self, path: str) -> Resolution:
        with self._lock:
            if path not in self._resolutions:
                self._resolutions[path] = replace(self._linker.resolve(path), looked_up=())
            return self._resolutions[path]

    def users(self, key: str) -> Sequence[str]:
        return self._users.get(key, ())

    def spelling(self, word: str) -> list[str]:
        return [path for path in self.files if word in self.text(path)]

    @cached_property
    def _providers(self) -> dict[str, list[str]]:
        return _by_key((path, provided_keys(self.files[path], self.outline(path))) for path in sorted(self.files))

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        return _by_key((path, self.resolution(path).targets) for path in sorted(self.files))


def _by_key(files: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
    paths: defaultdict[str, list[str]] = defaultdict(list)
    for path, keys in files:
        for key in keys:
            paths[key].append(path)
    return paths
