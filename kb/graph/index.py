"""What resolution may ask of a project. Every question is a key, so that an edit can tell whose answers it changes."""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple

from ..languages import family_of
from ..outline import Outline, Symbol
from ..paths import folder_of, folders_above
from ..records import FileRecord

TABLES_KEPT = 512
ANSWERS_KEPT = 100_000
DEEPEST_QUESTION = 80

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class Files(Protocol):
    @property
    def files(self) -> Mapping[str, FileRecord]: ...

    def outline(self, path: str, /) -> Outline: ...

    def text(self, path: str, /) -> str: ...


class Project(Files, Protocol):
    def providers(self, key: str, /) -> Sequence[str]:
        """The files that have `key` among their `provided_keys`, in order."""
        ...

    def is_provided(self, key: str, /) -> bool: ...


@dataclass(slots=True, eq=False)
class _Entry:
    answer: Any = None
    sources: Iterable["str | _Entry"] = ()
    """The keys and other answers that it was worked out from."""
    is_provisional: bool = True
    """It is still open, or rests on a question that was. Then it depends on what was asked first."""


class Index:
    """Not thread-safe."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._symbols = lru_cache(TABLES_KEPT)(self._read_symbols)
        self._families: dict[str, str] = {}
        self._entries: dict[Hashable, _Entry] = {}
        self._sources: set[str | _Entry] = set()
        self._provisional: list[Hashable] = []
        self._met_provisional = False
        self._depth = 0

    def outline(self, path: str) -> Outline:
        """Another file's calls, reads, docs and line numbers must not affect an answer: its key ignores them."""
        self._sources.add(f"file:{path}")
        return self._project.outline(path)

    def symbols(self, path: str) -> dict[str, list[Symbol]]:
        """A file's symbols by qualified name."""
        self._sources.add(f"file:{path}")
        return self._symbols(path)

    def text(self, path: str) -> str:
        """Of a file that is not code, such as a manifest. Empty if there is none."""
        return self._project.text(path) if self.exists(path) else ""

    def depend_on(self, path: str) -> None:
        """For a caller that has its own copy of something from the file."""
        self._sources.add(f"file:{path}")

    def exists(self, path: str) -> bool:
        self._sources.add(f"file:{path}")
        return path in self._project.files

    def language(self, path: str) -> str:
        self._sources.add(f"file:{path}")
        return self._project.files[path].language

    def family(self, path: str) -> str:
        self._sources.add(f"file:{path}")
        if path not in self._families:
            self._families[path] = family_of(self._project.files[path].language)
        return self._families[path]

    def providers(self, key: str) -> Sequence[str]:
        self._sources.add(key)
        return self._project.providers(key)

    def is_provided(self, key: str) -> bool:
        """For a key that begins with `?`, which changes only when its first provider comes or its last one goes."""
        self._sources.add(key)
        return self._project.is_provided(key)

    def first_file(self, candidates: Iterable[str]) -> str | None:
        return next(filter(self.exists, candidates), None)

    def ending_with(self, tail: str) -> list[str]:
        """The files whose last parts are `tail`."""
        self._sources.add(ending_key(tail))
        return files_ending_with(self._project, tail)

    def with_extension(self, extension: str) -> Sequence[str]:
        return self.providers(f"extension:{extension}")

    def in_folder(self, folder: str) -> Sequence[str]:
        return self.providers(f"folder:{folder}")

    def is_folder(self, folder: str) -> bool:
        return self.is_provided(f"?folder:{folder}")

    def files_defining(self, family: str, qualified_name: str) -> Sequence[str]:
        return self.providers(f"definition:{family}:{qualified_name}")

    def is_namespace(self, family: str, name: str) -> bool:
        """Whether some qualified name begins with these parts."""
        return self.is_provided(f"?namespace:{family}:{name}")

    def once(self, work: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer | None:
        """Imports and parents can form cycles: a question that comes up again while it is open has no answer."""
        question = (work, *arguments)
        entry = self._entries.get(question)
        if entry is None:
            if self._depth > DEEPEST_QUESTION:
                self._met_provisional = True
                return None
            entry = self._entries[question] = _Entry()
            self._work_out(entry, question, work, arguments)
        elif entry.is_provisional:
            self._met_provisional = True
        self._sources.add(entry)
        return entry.answer

    def remember(self, work: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """Like `once`, for a question that cannot lead back to itself."""
        question = (work, *arguments)
        entry = self._entries.get(question)
        if entry is None:
            entry = _Entry()
            self._work_out(entry, question, work, arguments)
            if not entry.is_provisional:
                self._entries[question] = entry
        self._sources.add(entry)
        return entry.answer

    def take_keys(self) -> set[str]:
        """The keys behind every answer since the last call, whether it was remembered or not."""
        seen, self._sources = self._sources, set()
        pending = [source for source in seen if isinstance(source, _Entry)]
        while pending:
            for source in pending.pop().sources:
                if source not in seen:
                    seen.add(source)
                    if isinstance(source, _Entry):
                        pending.append(source)
        if len(self._entries) > ANSWERS_KEPT:
            self._entries.clear()
        return {source for source in seen if isinstance(source, str)}

    def _work_out(
        self, entry: _Entry, question: Hashable, work: Callable[[*Arguments], object], arguments: tuple[*Arguments]
    ) -> None:
        outer_sources, outer_met = self._sources, self._met_provisional
        self._sources, self._met_provisional = set(), False
        self._depth += 1
        try:
            entry.answer = work(*arguments)
            entry.is_provisional = self._met_provisional
        finally:
            entry.sources = tuple(self._sources)
            self._sources, self._met_provisional = outer_sources, outer_met or entry.is_provisional
            self._depth -= 1
            if entry.is_provisional:
                self._provisional.append(question)
            while not self._depth and self._provisional:
                self._entries.pop(self._provisional.pop(), None)

    def _read_symbols(self, path: str) -> dict[str, list[Symbol]]:
        return by_qualified_name(self._project.outline(path))


class _HasIndex(Protocol):
    index: Index


Owner = TypeVar("Owner", bound=_HasIndex)


def remembered(method: Callable[[Owner, *Arguments], Answer]) -> Callable[[Owner, *Arguments], Answer]:
    """Use it in place of `functools.cache`, which would lose the keys that an answer rests on."""

    @wraps(method)
    def ask(self: Owner, *arguments: *Arguments) -> Answer:
        return self.index.remember(method, self, *arguments)

    return ask


def path_keys(path: str) -> list[str]:
    """What a file provides by being there."""
    name = path.rpartition("/")[2]
    keys = [ending_key(path), ending_key(name), f"folder:{folder_of(path)}", f"extension:{posixpath.splitext(name)[1]}"]
    return keys + [f"?folder:{folder}" for folder in folders_above(path)]


def ending_key(tail: str) -> str:
    return "ending:" + "/".join(tail.split("/")[-2:])


def files_ending_with(project: Project, tail: str) -> list[str]:
    return [path for path in project.providers(ending_key(tail)) if path == tail or path.endswith(f"/{tail}")]


def by_qualified_name(outline: Outline) -> dict[str, list[Symbol]]:
    table: dict[str, list[Symbol]] = {}
    for symbol in outline.symbols:
        table.setdefault(symbol.qualified_name, []).append(symbol)
    return table


def join(folder: str, *parts: str) -> str:
    """A normalised path, in which the project's root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def nearest(path: str, candidates: Iterable[str]) -> str | None:
    """The candidate that shares the most folders with `path`; of those, the shallowest."""
    parts = path.split("/")[:-1]

    def distance(candidate: str) -> tuple[int, int, str]:
        shared = posixpath.commonprefix([parts, candidate.split("/")])
        return -len(shared), candidate.count("/"), candidate

    return min(candidates, key=distance, default=None)


def sample(paths: Sequence[str]) -> Sequence[str]:
    """Enough files to tell a project's habit from, so that not every edit can change the answer."""
    return paths[:: len(paths) // 40 + 1]


def last_part(name: str) -> str:
    return name if name.isidentifier() else re.split(r"::|[.\\]", name)[-1]
