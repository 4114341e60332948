"""The whole syntax tree of a file, packed small, and the chunks that are read from it.

The tree is one JSON document with a column for each attribute and a row for each node, parents first.
A node's text is a byte range of the file's text in UTF-8, so no source is held twice.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING

import msgspec
import zstandard

from ..outline import SyntaxNode
from ..records import Piece
from ..settings import Limits
from ..text import Lines
from .chunks import split_text

if TYPE_CHECKING:
    from tree_sitter import Language, Tree

_NAME_FIELDS = ("name", "declarator", "definition", "declaration", "module_name", "module", "left")
_LONGEST_NAME = 120


class Columns(msgspec.Struct):
    language: str
    types: dict[int, tuple[str, bool]]
    """Each type's name, and whether it is a named node."""
    fields: dict[int, str]
    type: list[int]
    field: list[int]
    depth: list[int]
    start_delta: list[int]
    """Bytes from the start of the node in the row before."""
    length: list[int]


def pack_tree(tree: Tree, language: str) -> bytes:
    grammar = tree.language
    columns = Columns(language, {}, {}, [], [], [], [], [])
    _add_rows(tree, columns)
    columns.types = {kind: _type_of(grammar, kind) for kind in sorted(set(columns.type))}
    columns.fields = {field: grammar.field_name_for_id(field) or "" for field in sorted(set(columns.field)) if field}
    return zstandard.compress(msgspec.json.encode(columns))


def _type_of(grammar: Language, kind: int) -> tuple[str, bool]:
    if kind >= grammar.node_kind_count:
        return "ERROR", True
    return grammar.node_kind_for_id(kind) or "", grammar.node_kind_is_named(kind)


def _add_rows(tree: Tree, columns: Columns) -> None:
    """The scanner's hottest loop. A cursor needs no recursion, however deep the tree."""
    cursor = tree.walk()
    types, fields, depths = columns.type, columns.field, columns.depth
    deltas, lengths = columns.start_delta, columns.length
    depth = previous = 0
    while node := cursor.node:
        start = node.start_byte
        types.append(node.kind_id)
        fields.append(cursor.field_id or 0)
        depths.append(depth)
        deltas.append(start - previous)
        lengths.append(node.end_byte - start)
        previous = start
        if cursor.goto_first_child():
            depth += 1
            continue
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return
            depth -= 1


def unpack_tree(tree: bytes) -> Columns:
    return msgspec.json.decode(zstandard.decompress(tree), type=Columns)


def read_tree(tree: bytes, text: str, max_depth: int | None = None) -> Iterator[SyntaxNode]:
    """Every node, parents first. The root has depth 0."""
    columns = unpack_tree(tree)
    source = text.encode()
    lines = Lines(source)
    next_depths = chain(islice(columns.depth, 1, None), [0])
    starts = accumulate(columns.start_delta)
    rows = zip(columns.type, columns.field, columns.depth, starts, columns.length, next_depths, strict=True)
    for kind, field, depth, start, length, next_depth in rows:
        if max_depth is None or depth <= max_depth:
            end = start + length
            leaf = source[start:end].decode("utf-8", "replace") if next_depth <= depth else None
            first, last = lines.number_at(start), lines.number_at(max(start, end - 1))
            yield SyntaxNode(*columns.types[kind], columns.fields.get(field, ""), depth, start, end, first, last, leaf)


def node_pieces(tree: bytes, text: str, limits: Limits) -> list[Piece]:
    """The `ast_node` chunks: each top-level node with its type, name and source."""
    source = text.encode()
    pieces: list[Piece] = []
    for index, (node, name) in enumerate(_top_level(read_tree(tree, text, max_depth=4), source)):
        header = f"Type: {node.type}\n" + (f"Name: {name}\n" if name else "")
        body = source[node.start_byte : node.end_byte].decode("utf-8", "replace")
        parts = split_text(header + body, limits.max_chunk_chars)
        line = node.start_line - header.count("\n")
        for number, part in enumerate(parts):
            first, last = (max(at, node.start_line) for at in (line, line + part.count("\n", 0, -1)))
            pieces.append(Piece("ast_node", part, first, last, index, number if len(parts) > 1 else None))
            line += part.count("\n")
    return pieces


def _top_level(nodes: Iterator[SyntaxNode], source: bytes) -> Iterator[tuple[SyntaxNode, str]]:
    groups: list[list[SyntaxNode]] = []
    for node in nodes:
        if node.depth == 1:
            groups.append([node])
        elif groups and node.field in _NAME_FIELDS:
            groups[-1].append(node)
    for top, *labelled in groups:
        if top.named:
            yield top, _name_among(labelled, source)


def _name_among(labelled: list[SyntaxNode], source: bytes) -> str:
    """Follows fields such as `declaration` and then `name` down from a top-level node."""
    found: SyntaxNode | None = None
    for node in labelled:
        if found is None:
            found = node if node.depth <= 3 else None
        elif found.field != "name" and node.depth == found.depth + 1 and node.end_byte <= found.end_byte:
            found = node
    name = source[found.start_byte : found.end_byte].decode("utf-8", "replace") if found else ""
    return name if len(name) <= _LONGEST_NAME and "\n" not in name else ""
