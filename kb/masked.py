"""A snapshot as it is shown to models, tools and pages: every secret's value is a placeholder."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from .outline import CloneGroup, Outline, Symbol, SyntaxNode
from .records import SECRET_PLACEHOLDER, Chunk, ChunkType, Hit, Secret, text_hash
from .secrets.masks import MaskedFile
from .settings import SecretSettings
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .search.searcher import Searcher

_CACHED_FILES = 64


class MaskedSnapshot(Snapshot):
    """Line numbers are those of the original, and `data` still gives its bytes. Caches are built from the original."""

    def __init__(self, original: Snapshot, settings: SecretSettings) -> None:
        super().__init__(original.catalog, original.header, original.root, original.vectors)
        self._original = original
        self._settings = settings
        self._masked = lru_cache(_CACHED_FILES)(self._mask_file)
        self._masked_outline = lru_cache(_CACHED_FILES)(self._mask_outline)

    @cached_property
    def searcher(self) -> Searcher:
        from .search.searcher import Searcher

        return Searcher(self._original, quoted=self)

    def text(self, path: str) -> str:
        return self._masked(path).text if self._may_hold_secrets(path) else self._original.text(path)

    def outline(self, path: str) -> Outline:
        return self._masked_outline(path) if self._may_hold_secrets(path) else self._original.outline(path)

    def definitions(self, path: str) -> Outline:
        return self.outline(path) if self._may_hold_secrets(path) else self._original.definitions(path)

    def chunks(self, path: str, chunk_type: ChunkType | None = None) -> list[Chunk]:
        return [self._mask_chunk(chunk) for chunk in self._original.chunks(path, chunk_type)]

    def syntax_nodes(self, path: str) -> Iterator[SyntaxNode]:
        if not self._may_hold_secrets(path):
            yield from self._original.syntax_nodes(path)
            return
        source, shifts = self.text(path).encode(), [(0, 0), *self._masked(path).byte_shifts()]
        for node in self._original.syntax_nodes(path):
            start, end = (
                byte + shifts[bisect_right(shifts, byte, key=lambda each: each[0]) - 1][1]
                for byte in (node.start_byte, node.end_byte)
            )
            text = node.text and source[start:end].decode(errors="replace")
            yield replace(node, start_byte=start, end_byte=max(start, end), text=text)

    def similar(self, path: str, line: int, k: int = 10) -> list[Hit]:
        hits = self._original.similar(path, line, k)
        return [replace(hit, text=self.excerpt(hit.path, hit.start_line, hit.end_line)) for hit in hits]

    def clones(self, min_score: float = 0) -> list[CloneGroup]:
        groups = self._original.clones(min_score)
        return [replace(group, members=tuple(map(self._mask_symbol, group.members))) for group in groups]

    def secrets(self) -> list[Secret]:
        return self._original.secrets()

    def conceal(self, text: str, *, only_whole: bool = False) -> str:
        for file in self._with_secrets:
            text = file.conceal(text, only_distinctive=True, only_whole=only_whole)
        return text

    def reveal(self, text: str) -> str:
        if not SECRET_PLACEHOLDER.search(text):
            return text
        values = {placeholder: value for file in self._with_secrets for placeholder, value in file.values.items()}
        return SECRET_PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), text)

    @cached_property
    def _with_secrets(self) -> list[MaskedFile]:
        return [self._masked(path) for path in self.files if self._may_hold_secrets(path)]

    def _mask_file(self, path: str) -> MaskedFile:
        return MaskedFile(path, self._original.text(path), self._settings)

    def _mask_outline(self, path: str) -> Outline:
        outline = self._original.outline(path)
        symbols = tuple(map(self._mask_symbol, outline.symbols))
        return replace(outline, symbols=symbols, doc=self._masked(path).conceal(outline.doc))

    def _mask_symbol(self, symbol: Symbol) -> Symbol:
        if not self._may_hold_secrets(symbol.path):
            return symbol
        conceal = self._masked(symbol.path).conceal
        return replace(symbol, signature=conceal(symbol.signature), doc=conceal(symbol.doc))

    def _mask_chunk(self, chunk: Chunk) -> Chunk:
        if chunk.chunk_type == "ast_json" or not self._may_hold_secrets(chunk.source_file_path):
            return chunk
        text = self._masked(chunk.source_file_path).conceal(chunk.text)
        return replace(chunk, text=text, content_hash=text_hash(text))
