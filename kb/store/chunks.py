"""Giving pieces their place in a project: a side, a path, an order and a name."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator

from ..records import Chunk, FileRecord, Piece, side_name, text_hash
from ..settings import Limits
from .codec import decompress, fingerprint


def place_pieces(pieces: Iterable[Piece], path: str, is_target: bool) -> Iterator[Chunk]:
    """A name depends on the text and not on its lines, so a chunk that only moves is still stored once."""
    side = side_name(is_target)
    directory, file_name = posixpath.split(path)
    of_type: Counter[str] = Counter()
    of_text: Counter[tuple[str, str]] = Counter()
    for piece in pieces:
        kind, index = piece.chunk_type, of_type[piece.chunk_type]
        text = f"Project: {side}\n{piece.text}" if kind == "file_overview" and index == 0 else piece.text
        content_hash = text_hash(text)
        part = index if kind == "ast_json" else None
        yield Chunk(
            name=f"{side}_{kind}_{fingerprint(path, content_hash, of_text[kind, content_hash], part)}",
            text=text,
            content_hash=content_hash,
            chunk_type=kind,
            source_file_path=path,
            file_name=file_name,
            file_directory=directory,
            is_target=is_target,
            chunk_index=index,
            start_line=piece.start_line,
            end_line=piece.end_line,
            ast_part_index=part,
            node_index=piece.node_index,
            node_chunk_index=piece.node_chunk_index,
            doc_type="dependency" if kind == "dependency" else None,
        )
        of_type[kind] += 1
        of_text[kind, content_hash] += 1


def tree_parts(tree: bytes, file: FileRecord, limits: Limits) -> list[Piece]:
    """The `ast_json` chunks: joined in order, they are the document."""
    document = decompress(tree).decode()
    size = limits.max_chunk_chars
    return [Piece("ast_json", document[at : at + size], 1, max(file.lines, 1)) for at in range(0, len(document), size)]
