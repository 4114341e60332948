"""What the commands of this package share: their options, knowledge bases and tables."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...kb import CodekenError, InputError
from . import peer

if TYPE_CHECKING:
    from ...kb import Snapshot


def new_parser(description: str | None, with_semble: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, help="keep the knowledge bases here, for the next run")
    if with_semble:
        parser.add_argument("--semble", type=Path, metavar="PYTHON", help=peer.HELP)
    return parser


def run(parser: argparse.ArgumentParser, command: Callable[[argparse.Namespace], None]) -> None:
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options.work = options.work or Path(scratch)
        if getattr(options, "semble", None):
            options.semble = peer.Semble(options.semble, options.work / ".semble")
        try:
            command(options)
        except CodekenError as error:
            print(error, file=sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)


def indexed(folder: Path, directory: Path, vectors: bool = True, embedder: str | None = None) -> "Snapshot":
    from ...kb import KnowledgeBase

    print(f"Indexing {folder}", file=sys.stderr)
    kb = KnowledgeBase(directory, embedder=embedder)
    kb.index(folder, vectors=vectors)
    return kb.snapshot()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """In Markdown."""
    ruler = ["---", *["--:"] * (len(header) - 1)]
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ruler, *cells))
