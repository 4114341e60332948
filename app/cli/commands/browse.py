"""Commands that list what is stored: files, chunks, symbols and the graph."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from ....kb import InputError
from ....kb.records import ChunkType
from ...shapes import chunk_json, files_json, symbols_json
from ..options import AsJson, Where
from ..output import print_code, print_json, print_line, print_table
from .uses import callers, deps  # noqa: F401  # pyright: ignore[reportUnusedImport]

File = Annotated[str, typer.Argument(help="A path, or a unique tail of one.")]
Scope = Annotated[str | None, typer.Argument(help="A file or folder; by default the whole project.")]


def files(where: Where, as_json: AsJson = False) -> None:
    """List the indexed files, and the skipped ones with their reasons."""
    snapshot = where.open().snapshot()
    if as_json:
        print_json(files_json(snapshot))
        return
    rows = [(file.path, file.language, file.encoding, file.lines, file.notice) for file in snapshot.files.values()]
    print_table(("File", "Language", "Encoding", "Lines", "Notice"), rows)
    print_table(("Skipped", "Reason"), [(skip.path, f"skipped: {skip.reason}") for skip in snapshot.skipped])


def cat(file: File, where: Where) -> None:
    """Print a file's original bytes, from the knowledge base."""
    snapshot = where.open().snapshot()
    sys.stdout.buffer.write(snapshot.data(snapshot.resolve(file)))


def chunks(
    file: File,
    where: Where,
    chunk_type: Annotated[ChunkType | None, typer.Option("--type", help="Only chunks of this type.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a file's chunks, in order."""
    found = where.open().snapshot().chunks(file, chunk_type)
    if as_json:
        print_json({"chunks": [chunk_json(chunk) for chunk in found]})
        return
    for chunk in found:
        path = chunk.source_file_path
        print_line(f"{chunk.chunk_type} {chunk.chunk_index} [{path}:{chunk.start_line}-{chunk.end_line}]", "bold cyan")
        if chunk.chunk_type == "code":
            print_code(chunk.text, path, chunk.start_line)
        elif chunk_type is None and chunk.chunk_type.startswith("ast_"):
            print_line(f"{len(chunk.text):,} characters; --type {chunk.chunk_type} prints them", "dim")
        else:
            print_line(chunk.text)
        print_line()


def symbols(
    where: Where,
    file: Annotated[
        str | None, typer.Argument(help="A file, a folder or a definition's name; by default the whole project.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List definitions: modules, classes, functions, methods, properties and constants."""
    snapshot = where.open().snapshot()
    try:
        found = [symbol for path in snapshot.select(file) for symbol in snapshot.symbols(path)]
    except InputError:
        if not (found := snapshot.graph.find(file or "")):
            raise
    if as_json:
        print_json(symbols_json(found))
    else:
        rows = [(s.qualified_name, s.kind, f"{s.path}:{s.start_line}-{s.end_line}") for s in found]
        print_table(("Symbol", "Kind", "Lines"), rows)


def stats(where: Where, as_json: AsJson = False) -> None:
    """Count files, lines, symbols, chunks and vectors."""
    counts = asdict(where.open().snapshot().stats())
    if as_json:
        print_json(counts)
    else:
        print_table(("Measure", "Count"), [(name.replace("_", " "), _spelled(value)) for name, value in counts.items()])


def _spelled(value: int | str | dict[str, int] | None) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count:,} {name}" for name, count in value.items()) or "none"
    return f"{value:,}" if isinstance(value, int) else value or "none"
