"""The files of one snapshot, as one catalog transaction sees them."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, TypeVar

import msgspec

from ..errors import DamageError, InputError
from ..outline import Dependencies, Export, Outline, Symbol
from ..records import FileRecord, Piece, Skip
from ..text import lines_of
from .catalog import Catalog, Entry
from .codec import read_cache, unpack, write_cache
from .manifest import Header

if TYPE_CHECKING:  # pyright does not take a cached property for the property that a Protocol asks for
    cached_property = property
else:
    from functools import cached_property

_CACHED_TEXTS = 32
_CACHED_DEFINITIONS = 1024
_SINGLE_READS = 500

Row = TypeVar("Row")


class _Definitions(msgspec.Struct):
    """The fields of a stored outline that `definitions` decodes."""

    symbols: tuple[Symbol, ...] = ()
    entry_points: tuple[int, ...] = ()
    dynamic_loads: tuple[int, ...] = ()
    exports: tuple[Export, ...] = ()


class _ByPath(Mapping[str, Row]):
    """A table of the snapshot. Its rows are read one at a time, until so many are wanted that all are read."""

    def __init__(self, read: Callable[[str | None], dict[str, Row]]) -> None:
        self._read = read
        self._some: dict[str, dict[str, Row]] = {}
        self._all: dict[str, Row] | None = None

    def _holding(self, path: object) -> dict[str, Row]:
        if self._all is not None or len(self._some) > _SINGLE_READS or not (isinstance(path, str) and path.isascii()):
            return self._everything()
        if path not in self._some:
            self._some[path] = self._read(path)
        return self._some[path]

    def _everything(self) -> dict[str, Row]:
        if self._all is None:
            self._all = self._read(None)
        return self._all

    def __getitem__(self, path: str) -> Row:
        return (self._all or self._holding(path))[path]

    def __contains__(self, path: object) -> bool:
        return path in (self._all or self._holding(path))

    def __iter__(self) -> Iterator[str]:
        return iter(self._everything())

    def __len__(self) -> int:
        return len(self._everything())


class Contents:
    """Paths given to its methods are exact: relative to the indexed folder, with `/`."""

    def __init__(self, catalog: Catalog, header: Header, cached_outlines: int = 2048) -> None:
        self.catalog = catalog
        self.header = header
        self.digest = header.digest
        self.cache_directory = catalog.file.with_name("cache") / header.key
        self._outline = lru_cache(cached_outlines)(self._load_outline)
        self._definitions = lru_cache(_CACHED_DEFINITIONS)(self._load_definitions)
        self._lines = lru_cache(_CACHED_TEXTS)(self._load_lines)

    @cached_property
    def files(self) -> Mapping[str, FileRecord]:
        return _ByPath(partial(self.catalog.files, self.header.key))

    @cached_property
    def skipped(self) -> list[Skip]:
        return self.catalog.skipped(self.header.key)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return _ByPath(partial(self.catalog.entries, self.header.key))

    @cached_property
    def scan_keys(self) -> Mapping[str, str]:
        """For each path, a key that changes whenever the file's scan does."""
        query = "SELECT path, key FROM entries JOIN files ON bundle = scan WHERE snapshot = ? ORDER BY path"
        return dict(self.catalog.rows(query, self.catalog.snapshot_id(self.header.key)))

    def data(self, path: str) -> bytes:
        """The file's original bytes."""
        sha256 = self._file(path).sha256
        data = self.catalog.blob(sha256)
        if hashlib.sha256(data).hexdigest() != sha256:
            raise DamageError(f"{path} does not have its hash")
        return data

    def text(self, path: str) -> str:
        from ..files.decode import text_of

        return text_of(path, self.data(path), self._file(path).encoding)

    def lines(self, path: str) -> Sequence[str]:
        return self._lines(path)

    def excerpt(self, path: str, start_line: int, end_line: int) -> str:
        return "\n".join(self.lines(path)[max(start_line, 1) - 1 : max(end_line, 0)])

    def outline(self, path: str) -> Outline:
        return self._outline(path)

    def definitions(self, path: str) -> Outline:
        """The outline's symbols, entry points, dynamic loads and exports. Its uses take far more time and memory."""
        return self._definitions(path)

    def pieces(self, path: str) -> tuple[Piece, ...]:
        """The file's code, overview and semantic IR, as scanned."""
        return self.catalog.pieces(self._scan(path))

    def tree(self, path: str) -> bytes | None:
        """The packed syntax tree of a file that was parsed."""
        return self.catalog.tree(self._scan(path))

    def links(self, path: str) -> Dependencies:
        """What the file uses and what uses it."""
        links = self.entries[self._file(path).path].links
        return Dependencies() if links is None else unpack(self.catalog.facts(links), Dependencies)

    def cached(self, name: str, shape: type[Row], compute: Callable[[], Row]) -> Row:
        """A summary of all the files, kept on disk until one of them changes."""
        file = self.cache_directory / name
        digest, summary = read_cache(file, tuple[str, shape]) or (None, None)
        if summary is None or digest != self.digest:
            summary = compute()
            write_cache(file, (self.digest, summary))
        return summary

    def _file(self, path: str) -> FileRecord:
        if path not in self.files:
            raise InputError(f"{path} is not in the knowledge base; `codeken files` lists what is")
        return self.files[path]

    def _scan(self, path: str) -> int:
        scan = self.entries[self._file(path).path].scan
        assert scan is not None
        return scan

    def _load_outline(self, path: str) -> Outline:
        return unpack(self.catalog.facts(self._scan(path)), Outline)

    def _load_definitions(self, path: str) -> Outline:
        return Outline(**msgspec.structs.asdict(unpack(self.catalog.facts(self._scan(path)), _Definitions)))

    def _load_lines(self, path: str) -> Sequence[str]:
        return lines_of(self.text(path))
