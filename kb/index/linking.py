"""Resolving which file uses which, and storing the edges."""

from collections.abc import Mapping
from dataclasses import replace

from ..graph.linker import Linker
from ..graph.project import InMemory
from ..outline import Dependencies, Edge
from ..records import Skip
from ..scan.describe import dependency_pieces, oversize_piece
from ..store.catalog import Entry
from ..store.update import Update
from .scanning import optional


def link(update: Update) -> None:
    """Resolve every file again: a new or renamed file can change what an untouched import means."""
    if _content(update.entries) == _content(update.reusable):
        update.entries = {path: replace(e, links=update.before[path].links) for path, e in update.entries.items()}
        return
    contents = update.contents()
    linker = Linker(InMemory(contents))
    outgoing = dict.fromkeys(contents.files, Dependencies())
    incoming: dict[str, list[Edge]] = {}
    for path in contents.files:
        with optional(path, "edges"):
            outgoing[path] = linker.resolve(path).dependencies
        for edge in outgoing[path].edges:
            incoming.setdefault(edge.target, []).append(edge)

    for path, entry in update.entries.items():
        stored = None
        if file := contents.files.get(path):
            links = Dependencies((*outgoing[path].edges, *incoming.get(path, ())), outgoing[path].external)
            if file.parsed or links.edges or links.external:
                stored = update.add_links(path, links, dependency_pieces(file, links, update.header.limits))
        elif entry.oversize:
            overview = oversize_piece(Skip(path, entry.reason or "", entry.oversize))
            stored = update.add_links(path, Dependencies(), [overview])
        update.entries[path] = replace(entry, links=stored)


def _content(entries: Mapping[str, Entry]) -> dict[str, tuple[int | None, str | None, int]]:
    return {path: (entry.scan, entry.reason, entry.oversize) for path, entry in entries.items()}
