"""The lexical index of one snapshot: BM25 over its files and over their passages.

Files are assigned to shards by a hash of their path. An edit rebuilds its shard instead of deleting from it, because
tantivy goes on counting deleted documents. So an updated index has the same segments as a fresh one.
"""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import cast

import tantivy
from tantivy import Occur, Query

from .documents import Level, Place, Project, documents, file_of, passage_id, row_of

MAX_SHARDS = 64
SHARD_BYTES = 2_000_000
WRITER_BYTES = 20_000_000

Scores = dict[int, float]
"""By the id of a file or of a passage."""

_WIDTH = len(Place._fields)


def shard_paths(project: Project) -> list[list[str]]:
    """The paths of each shard. More shards make an edit cheaper and a query slower."""
    size = sum(record.size for record in project.files.values())
    shards: list[list[str]] = [[] for _ in range(min(1 << (size // SHARD_BYTES).bit_length(), MAX_SHARDS))]
    for path in project.files:
        shards[zlib.crc32(path.encode("utf-8", "surrogatepass")) % len(shards)].append(path)
    return shards


def write_shards(
    project: Project, shards: Mapping[int, Sequence[str]], indexes: Mapping[Level, tantivy.Index]
) -> list[bytes]:
    """Streams the files into `indexes`, and returns each shard's table of places."""
    # One thread each keeps documents in the order given, which is what settles ties.
    writers = {level: index.writer(WRITER_BYTES, num_threads=1) for level, index in indexes.items()}
    tables: list[bytes] = []
    for shard, paths in shards.items():
        places = array("I")
        for number, path in enumerate(paths):
            for document, place in documents(project, path, number * MAX_SHARDS + shard, len(places) // _WIDTH):
                writers["passages" if place else "files"].add_document(document)
                places.extend(place or ())
        tables.append(places.tobytes())
    for writer in writers.values():
        writer.commit()
        writer.wait_merging_threads()
    return tables


class LexicalIndex:
    def __init__(
        self, shards: list[list[str]], indexes: Mapping[Level, tantivy.Index], places: Iterable[bytes]
    ) -> None:
        for index in indexes.values():
            index.config_reader("manual")  # nothing changes, so no thread need watch for it
        self._shards = shards
        self._searchers = {level: index.searcher() for level, index in indexes.items()}
        self._schemas = {level: index.schema for level, index in indexes.items()}
        self._places = [memoryview(table).cast("I") for table in places]

    def path(self, file: int) -> str:
        return self._shards[file % MAX_SHARDS][file // MAX_SHARDS]

    @cached_property
    def file_ids(self) -> dict[str, int]:
        shards = enumerate(self._shards)
        return {path: number * MAX_SHARDS + shard for shard, paths in shards for number, path in enumerate(paths)}

    def place(self, passage: int) -> Place:
        start = row_of(passage) * _WIDTH
        return Place._make(self._places[file_of(passage) % MAX_SHARDS][start : start + _WIDTH])

    def passages_of(self, file: int) -> range:
        files = self._places[file % MAX_SHARDS][::_WIDTH]
        return range(passage_id(file, bisect_left(files, file)), passage_id(file, bisect_left(files, file + 1)))

    def passage_at(self, file: int, line: int) -> int | None:
        """The passage that holds the line, or else the next one."""
        passages, table = self.passages_of(file), self._places[file % MAX_SHARDS]
        ends = table[Place._fields.index("end_line") :: _WIDTH][row_of(passages.start) :][: len(passages)]
        found = bisect_left(ends, line)
        return passages[found] if found < len(passages) else None

    def only(self, files: Collection[int]) -> Query:
        """A filter that adds nothing to a score. It serves both levels, as they give `file` the same number."""
        return Query.const_score_query(Query.term_set_query(self._schemas["files"], "file", list(files)), 0)

    def bm25(self, level: Level, field: str, terms: Iterable[str], limit: int, only: Query | None) -> Scores:
        schema = self._schemas[level]
        return self._top(level, [Query.term_query(schema, field, term, "freq") for term in terms], limit, only)

    def holding_all(self, terms: Iterable[str], limit: int, only: Query | None) -> Scores:
        """The passages that have every one of the terms."""
        clauses = [(Occur.Must, Query.term_query(self._schemas["passages"], "text", term, "freq")) for term in terms]
        return self._top("passages", [Query.boolean_query(clauses)], limit, only)

    def every_holding(self, term: str) -> Scores:
        return self.holding_all([term], max(self._searchers["passages"].doc_freq("text", term), 1), None)

    def sums(self, field: str, values: Mapping[str, float], limit: int, only: Query | None) -> Scores:
        """For each passage that has any of these terms, the sum of their values, however often it has them."""
        schema = self._schemas["passages"]
        clauses = [
            Query.const_score_query(Query.term_query(schema, field, term, "basic"), value)
            for term, value in values.items()
        ]
        return self._top("passages", clauses, limit, only)

    def frequency(self, term: str) -> int:
        """The number of files that hold it."""
        return self._searchers["files"].doc_freq("text", term)

    def completions(self, prefix: str, limit: int) -> list[str]:
        return [term for term, _ in self._searchers["files"].terms_with_prefix("text", prefix, limit=limit)]

    def _top(self, level: Level, clauses: Sequence[Query], limit: int, only: Query | None) -> Scores:
        if not clauses:
            return {}
        query = Query.boolean_query([(Occur.Should, clause) for clause in clauses])
        if only is not None:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, only)])
        searcher = self._searchers[level]
        # Counting turns off pruning, whose shortcuts change the order in which a score is summed.
        hits = searcher.search(query, limit, count=True).hits
        if not hits:
            return {}
        scores, addresses = zip(*hits, strict=True)
        return dict(zip(cast(list[int], searcher.fast_field_values("id", list(addresses))), scores, strict=True))
