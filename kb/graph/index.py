"""Look-up tables over a project's paths and outlines, each built when it is first needed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Protocol

from ..languages import LANGUAGES, family_of
from ..outline import Outline, Symbol
from ..records import FileRecord

TABLES_KEPT = 512


class Project(Protocol):
    @property
    def files(self) -> Mapping[str, FileRecord]: ...

    def outline(self, path: str, /) -> Outline: ...

    def text(self, path: str, /) -> str: ...


def join(folder: str, *parts: str) -> str:
    """A normalised path, in which the project's root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> list[str]:
    """From its own folder up to the root."""
    folders: list[str] = []
    while path:
        folders.append(path := folder_of(path))
    return folders


def nearest(path: str, candidates: Iterable[str]) -> str | None:
    """The candidate that shares the most folders with `path`; of those, the shallowest."""
    parts = path.split("/")[:-1]

    def distance(candidate: str) -> tuple[int, int, str]:
        shared = posixpath.commonprefix([parts, candidate.split("/")])
        return -len(shared), candidate.count("/"), candidate

    return min(candidates, key=distance, default=None)


class Index:
    def __init__(self, project: Project) -> None:
        self.files = project.files
        self.outline = project.outline
        self.text = project.text
        self.symbols = lru_cache(TABLES_KEPT)(self._symbols)
        """A file's symbols by qualified name."""
        self._qualified = cache(self._qualified_names)
        self._namespaces = cache(self._namespace_names)

    def family(self, path: str) -> str:
        return family_of(self.files[path].language)

    def first_file(self, candidates: Iterable[str]) -> str | None:
        return next((path for path in candidates if path in self.files), None)

    def ending_with(self, tail: str) -> list[str]:
        """The files whose last parts are `tail`."""
        paths = self._by_file_name.get(tail.rpartition("/")[2], ())
        return [path for path in paths if path == tail or path.endswith(f"/{tail}")]

    def in_folder(self, folder: str) -> Sequence[str]:
        return self._by_folder.get(folder, ())

    def is_folder(self, folder: str) -> bool:
        return folder in self._by_folder

    def files_defining(self, family: str, qualified_name: str) -> Sequence[str]:
        return self._qualified(family).get(qualified_name, ())

    def is_namespace(self, family: str, name: str) -> bool:
        """Whether some qualified name begins with these parts."""
        return name in self._namespaces(family)

    def named(self, name: str) -> list[Symbol]:
        """Every symbol whose name, or the last part of it, is `name`."""
        return [
            symbol
            for path in self._by_symbol_name.get(name, ())
            for symbol in self.outline(path).symbols
            if symbol.name.endswith(name) and name in (symbol.name, last_part(symbol.name))
        ]

    def count_files_naming(self, name: str) -> int:
        return len(self._by_symbol_name.get(name, ()))

    def _symbols(self, path: str) -> dict[str, list[Symbol]]:
        table: dict[str, list[Symbol]] = {}
        for symbol in self.outline(path).symbols:
            table.setdefault(symbol.qualified_name, []).append(symbol)
        return table

    def _qualified_names(self, family: str) -> dict[str, list[str]]:
        paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files):
            if self.family(path) == family:
                for name in {symbol.qualified_name for symbol in self.outline(path).symbols}:
                    paths[name].append(path)
        return paths

    def _namespace_names(self, family: str) -> set[str]:
        names: set[str] = set()
        for name in self._qualified(family):
            while (name := name.rpartition(LANGUAGES[family].separator)[0]) and name not in names:
                names.add(name)
        return names

    @cached_property
    def _by_symbol_name(self) -> dict[str, list[str]]:
        paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files):
            names = {symbol.name for symbol in self.outline(path).symbols}
            for name in names | {last_part(name) for name in names if not name.isidentifier()}:
                paths[name].append(path)
        return paths

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files):
            paths[path.rpartition("/")[2]].append(path)
        return paths

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in sorted(self.files):
            if folder_of(path) not in paths:
                for folder in folders_above(path):
                    paths.setdefault(folder, [])
            paths[folder_of(path)].append(path)
        return paths


def last_part(name: str) -> str:
    return name if name.isidentifier() else re.split(r"::|[.\\]", name)[-1]
