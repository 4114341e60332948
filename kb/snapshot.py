"""One side of the knowledge base at one revision: everything that can be read, unchanging and thread-safe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from .errors import InputError
from .outline import CallSite, CloneGroup, Coverage, Dependencies, Impact, Mention, Symbol, SyntaxNode, Unused
from .paths import find_file, find_files
from .records import Chunk, ChunkType, History, Hit, Match, Piece, SearchMode, Secret, Span
from .scan.result import SCAN_VERSION
from .settings import SecretSettings, read_section
from .store.catalog import Catalog
from .store.chunks import place_pieces, tree_parts
from .store.contents import Contents
from .store.manifest import Header
from .store.resolutions import Resolutions
from .store.vectors import Vectors

if TYPE_CHECKING:
    from .facts.application import Application
    from .graph.graph import Graph
    from .history.diff import Diff
    from .search.searcher import Searcher

CHUNK_TYPES: tuple[ChunkType, ...] = get_args(ChunkType)


@dataclass(frozen=True)
class Stats:
    files: int
    lines: int
    bytes: int
    skipped: int
    languages: dict[str, int]
    """Files in each language."""
    symbols: dict[str, int]
    chunks: dict[str, int]
    """Records in Chroma of each type; `ast_node` chunks are derived from the tree and have none."""
    edges: int
    vectors: int
    vectors_pending: int
    embedder: str | None


class Snapshot(Contents):
    def __init__(self, catalog: Catalog, header: Header, root: Path | None, vectors: Vectors) -> None:
        super().__init__(catalog, header)
        self.is_target = header.is_target
        self.rev = header.commit
        self.name = header.name
        self.root = root
        self.vectors = vectors

    @cached_property
    def graph(self) -> Graph:
        from .graph.graph import Graph
        from .graph.project import InMemory

        return Graph(self._resolutions or InMemory(self))

    @cached_property
    def searcher(self) -> Searcher:
        from .search.searcher import Searcher

        return Searcher(self)

    @property
    def application(self) -> Application:
        """Its entry points, tables and settings, and the ways from one to another."""
        return self._application

    def resolve(self, typed: str) -> str:
        """The path of a file typed with `./` or `\\`, as an absolute path, or as a unique tail."""
        if typed in self.files:
            return typed
        path = find_file(typed, self.files.keys() | self._reasons.keys(), self.root)
        if path in self._reasons:
            raise InputError(f"{path} was not indexed: {self._reasons[path]}")
        return path

    def select(self, file_or_folder: str | None) -> list[str]:
        return list(self.files) if file_or_folder is None else find_files(file_or_folder, self.files, self.root)

    def search(
        self,
        query: str,
        k: int = 10,
        within: Collection[str] | str | None = None,
        mode: SearchMode = "auto",
    ) -> list[Hit]:
        return self.searcher.search(query, k, self.select(within) if isinstance(within, str) else within, mode)

    def grep(
        self,
        pattern: str,
        within: str | None = None,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        word: bool = False,
    ) -> Iterator[Match]:
        """Every line that matches, in order of path and line. `within` is a file or folder."""
        from .search.grep import grep

        return grep(self, self.select(within), pattern, regex=regex, ignore_case=ignore_case, word=word)

    def history(self, path: str, spans: Collection[Span] = ()) -> History:
        """The commits that changed a file, or these lines of it."""
        from .history.log import history

        return history(self, self.root, self.resolve(path), list(spans))

    def diff(self, rev: str = "HEAD") -> Diff:
        """What has changed, committed or not, since this snapshot's branch left `rev`."""
        from .history.diff import diff

        return diff(self, self.root, rev)

    def chunks(self, path: str, chunk_type: ChunkType | None = None) -> list[Chunk]:
        """A file's chunks, by type and then in order. A file that is too large to store has its overview."""
        if chunk_type is not None and chunk_type not in CHUNK_TYPES:
            raise InputError(f"no chunk type {chunk_type}; choose from {', '.join(CHUNK_TYPES)}")
        found = path if path in self.entries else find_file(path, self.entries, self.root)
        entry = self.entries[found]
        pieces = [] if entry.oversize else self._scanned_pieces(self.resolve(found), chunk_type)
        if entry.links is not None:
            pieces += self.catalog.pieces(entry.links)
        wanted = [piece for piece in pieces if chunk_type in (None, piece.chunk_type)]
        wanted.sort(key=lambda piece: CHUNK_TYPES.index(piece.chunk_type))
        return list(place_pieces(wanted, found, self.is_target))

    def symbols(self, path: str | None = None) -> list[Symbol]:
        return [
            symbol for each in (self.files if path is None else [path]) for symbol in self.definitions(each).symbols
        ]

    def providers(self, key: str) -> Sequence[str]:
        """The files that have this among their `provided_keys`, found without reading any outline."""
        return self.graph.project.providers(key)

    def dependencies(self, path: str | None = None) -> Dependencies:
        """A file's edges both ways, or all of the project's."""
        return self._all_dependencies if path is None else self.links(path)

    def dependencies_of(self, file_or_folder: str | None) -> Dependencies:
        """The edges with an end in a file or folder, and what it uses from outside the project."""
        paths = set(self.select(file_or_folder))
        if len(paths) == 1:
            return self.links(*paths)
        everything = self.dependencies()
        return Dependencies(
            tuple(edge for edge in everything.edges if edge.source in paths or edge.target in paths),
            tuple(external for external in everything.external if external.source in paths),
        )

    def callers(self, name: str) -> list[CallSite]:
        """Every use of a definition, each with its kind; the certain ones first."""
        return self.graph.callers(self._defined(name))

    def callees(self, symbol_or_file: str) -> list[CallSite]:
        """What a definition uses, or a file's top level."""
        found = self._symbols_or_file(symbol_or_file)
        if isinstance(found, str):
            return self.graph.callees(found)
        return [site for symbol in found for site in self.graph.callees(symbol.path, symbol)]

    def mentions(self, name: str, callers: Iterable[CallSite] | None = None) -> list[Mention]:
        """The lines that spell a definition's name and are not among its `callers`, which are found if not given."""
        symbols = self._defined(name)
        return self.graph.mentions(symbols, self.graph.callers(symbols) if callers is None else callers)

    def impact(self, symbol_or_file: str) -> Impact:
        """What depends on a definition, a file or a table, down to the entry points and tests."""
        from .graph.impact import impact_of_symbols

        if symbol_or_file not in self.files and (tables := self.application.tables_meant(symbol_or_file)):
            return self.application.impact(tables)
        found = self._symbols_or_file(symbol_or_file)
        if isinstance(found, str):
            return self.impact_of_lines([Span(found, 1, self.files[found].lines)])
        return self.application.with_entries(impact_of_symbols(self.graph, found))

    def impact_of_lines(self, spans: Iterable[Span]) -> Impact:
        from .graph.impact import impact_of_lines

        spans = list(spans)
        return self.application.with_entries(impact_of_lines(self.graph, spans), spans)

    def unused(self) -> Unused:
        """What has no use and no mention, and is no entry point, override or export."""
        from .graph.unused import unused

        found = unused(self.graph, len(self.skipped))
        return replace(found, symbols=tuple(s for s in found.symbols if not self.application.is_handler(s)))

    def coverage(self) -> Coverage:
        return self._coverage

    def is_analysed(self, path: str) -> bool:
        """If not, what the file uses and what uses it are not known."""
        return path in self.files and self.files[path].parsed

    def syntax_nodes(self, path: str) -> Iterator[SyntaxNode]:
        """Every node of a file's syntax tree, parents first; nothing if it has no tree."""
        from .scan.syntax import read_tree

        if tree := self.tree(path):
            yield from read_tree(tree, self.text(path))

    def similar(self, path: str, line: int, k: int = 10) -> list[Hit]:
        """The `k` functions most like the one at a line, the closest first."""
        from .clones.neighbours import similar  # loads numpy

        return similar(self, self.vectors, self.resolve(path), line, k)

    def clones(self, min_score: float = 0) -> list[CloneGroup]:
        """Groups of copies, those that repeat the most code the most closely first."""
        from .clones.groups import find_clones  # loads numpy

        return find_clones(self, min_score)

    def secrets(self) -> list[Secret]:
        """Where the passwords, keys and tokens are, without the false alarms that `codeken.toml` allows."""
        from .secrets.masks import MaskedFile

        settings = read_section(self.root, "secrets", SecretSettings)
        files = (MaskedFile(path, self.text(path), settings) for path in self.files if self._may_hold_secrets(path))
        return [secret for file in files for secret in file.secrets]

    def conceal(self, text: str, *, only_whole: bool = False) -> str:
        """In a masked snapshot: masks the project's secrets in any text, such as a program's output.

        The opening of a value is masked too, so text that is to be revealed again needs `only_whole`.
        """
        return text

    def reveal(self, text: str) -> str:
        """In a masked snapshot: turns placeholders back into their values."""
        return text

    def stats(self) -> Stats:
        return replace(
            self.cached("stats", Stats, self._count),
            vectors=self.vectors.count(),
            vectors_pending=self.vectors.backlog(),
            embedder=self.catalog.meta("embedder"),
        )

    def _count(self) -> Stats:
        files, stored = self.files.values(), self._resolutions
        kinds = stored.symbol_counts() if stored else Counter(symbol.kind for symbol in self.symbols())
        return Stats(
            files=len(files),
            lines=sum(file.lines for file in files),
            bytes=sum(file.size for file in files),
            skipped=len(self.skipped),
            languages=_most_first(Counter(file.language for file in files)),
            symbols=_most_first(kinds),
            chunks=self.catalog.chunk_counts(self.header.key),
            edges=stored.edge_count() if stored else len(self.dependencies().edges),
            vectors=0,
            vectors_pending=0,
            embedder=None,
        )

    @cached_property
    def _application(self) -> Application:
        from .facts.application import Application
        from .facts.patterns import Patterns

        return Application(self.graph, read_section(self.root, "patterns", Patterns))

    @cached_property
    def _resolutions(self) -> Resolutions | None:
        """None for a snapshot that another version scanned, and that could not be upgraded."""
        return Resolutions(self, self._spelling) if self.header.is_scanned_by(SCAN_VERSION) else None

    @cached_property
    def _coverage(self) -> Coverage:
        from .graph.unused import coverage

        return self.cached("coverage", Coverage, lambda: coverage(self.graph.project))

    def _may_hold_secrets(self, path: str) -> bool:
        """The scan counts them. If another version made it, any file may."""
        return path in self.files and (self.files[path].secrets > 0 or not self.header.is_scanned_by(SCAN_VERSION))

    def _spelling(self, word: str) -> Iterable[str]:
        """A commit seldom has a lexical index, and building one takes far longer than reading every file."""
        return self.files if self.rev else self.searcher.files_with(word)

    @cached_property
    def _reasons(self) -> dict[str, str]:
        return {skip.path: skip.reason for skip in self.skipped}

    @cached_property
    def _all_dependencies(self) -> Dependencies:
        links = {path: self.links(path) for path in self.files}
        edges = (edge for path, found in links.items() for edge in found.edges if edge.source == path)
        return Dependencies(tuple(edges), tuple(external for found in links.values() for external in found.external))

    def _defined(self, name: str) -> list[Symbol]:
        if symbols := self.graph.find(name):
            return symbols
        raise InputError(f"the project defines no {name}; `codeken search` finds names that are like it")

    def _symbols_or_file(self, name: str) -> list[Symbol] | str:
        symbols = [] if name in self.files else [found for found in self.graph.find(name) if found.kind != "section"]
        if symbols:
            return symbols
        try:
            return self.resolve(name)
        except InputError as error:
            raise InputError(f"the project defines no {name}, and as a file: {error}") from None

    def _scanned_pieces(self, path: str, chunk_type: ChunkType | None) -> list[Piece]:
        pieces = list(self.pieces(path))
        if chunk_type in (None, "ast_json", "ast_node") and (tree := self.tree(path)) is not None:
            from .scan.syntax import node_pieces

            if chunk_type != "ast_node":
                pieces += tree_parts(tree, self.files[path], self.header.limits)
            if chunk_type != "ast_json":
                pieces += node_pieces(tree, self.text(path), self.header.limits)
        return pieces


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
