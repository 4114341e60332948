"""Resolving the files that a change can have affected, and storing their edges.

A file's resolution records the keys that it looked up. It stays valid until a changed file provides one differently.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import replace

from ..graph.linker import provided_keys
from ..outline import Dependencies, Edge
from ..records import Progress, Skip, silent
from ..scan.describe import dependency_pieces, oversize_piece
from ..store.codec import unpack
from ..store.contents import Contents
from ..store.resolutions import ResolutionWriter
from ..store.update import Update
from .resolving import resolve_files
from .scanning import optional

log = logging.getLogger(__name__)


def link(update: Update, progress: Progress = silent) -> None:
    old = {path: entry.scan for path, entry in update.reusable.items() if entry.scan is not None}
    new = {path: entry.scan for path, entry in update.entries.items() if entry.scan is not None}
    changed = sorted({path for path, _ in old.items() ^ new.items()})
    contents = update.contents()
    graph = ResolutionWriter(contents, update.catalog)
    if not old:
        graph.clear()

    keys = _provide(graph, changed, is_first=not old)
    stale = sorted({*changed, *graph.depending_on(keys)} & new.keys())
    outgoing = dict.fromkeys(old.keys() - new.keys(), Dependencies())
    with closing(resolve_files(graph, stale)) as results:
        for done, result in enumerate(results, 1):
            if result.failure:
                log.warning("%s is stored without its edges (%s).", result.path, result.failure)
            graph.resolve(result.path, result.resolution)
            outgoing[result.path] = result.resolution.dependencies
            progress("Linking", done, len(stale))
    _store_links(update, contents, outgoing)


def _provide(graph: ResolutionWriter, changed: Collection[str], *, is_first: bool) -> set[str]:
    """Store what the changed files provide. Returns the keys for which a lookup now finds something else."""
    different: set[str] = set()
    existed: dict[str, bool] = {}
    for path in changed:
        provided: dict[str, str] = {}
        if path in graph.files:
            with optional(path, "names"):
                provided = provided_keys(graph.files[path], graph.outline(path))
        for key, _ in () if is_first else graph.provided(path).items() ^ provided.items():
            if not key.startswith("?"):
                different.add(key)
            elif key not in existed:  # such a key only tells whether any file provides it
                existed[key] = graph.is_provided(key)
        graph.remove(path)
        if path in graph.files:
            graph.add(path, provided)
    return different | {key for key, did in existed.items() if graph.is_provided(key) != did}


def _store_links(update: Update, contents: Contents, outgoing: Mapping[str, Dependencies]) -> None:
    """A file's links list its edges both ways, so a change to an edge changes them at both ends."""

    def stored(path: str) -> Dependencies:
        entry = update.reusable.get(path)
        return unpack(update.catalog.facts(entry.links), Dependencies) if entry and entry.links else Dependencies()

    incoming: defaultdict[str, list[Edge]] = defaultdict(list)
    touched = set(outgoing)
    for path, uses in outgoing.items():
        for edge in uses.edges:
            incoming[edge.target].append(edge)
        touched.update(edge.target for edge in {e for e in stored(path).edges if e.source == path} ^ set(uses.edges))

    for path, entry in update.entries.items():
        part = None
        if entry.oversize:
            overview = oversize_piece(Skip(path, entry.reason or "", entry.oversize))
            part = update.add_links(path, Dependencies(), [overview])
        elif entry.scan is not None and path not in touched:
            part = update.reusable[path].links
        elif entry.scan is not None:
            was, file = stored(path), contents.files[path]
            uses = outgoing.get(path) or replace(was, edges=tuple(e for e in was.edges if e.source == path))
            kept = [edge for edge in was.edges if edge.target == path and edge.source not in outgoing]
            links = replace(uses, edges=(*uses.edges, *sorted(kept + incoming[path], key=lambda edge: edge.source)))
            if file.parsed or links.edges or links.external:
                part = update.add_links(path, links, dependency_pieces(file, links, update.header.limits))
        if part != entry.links:
            update.entries[path] = replace(entry, links=part)
