"""Typed answers about a snapshot. They are complete: only a renderer leaves anything out."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ..kb import InputError
from ..kb.outline import Call, Edge, External, Mention, Symbol, SyntaxNode
from ..kb.records import FileRecord, Skip
from .uses import dependency_limits

if TYPE_CHECKING:
    from ..kb import Snapshot


@dataclass(frozen=True, slots=True)
class Neighbours:
    """How a file or folder is tied to the rest."""

    uses: tuple[Edge, ...]
    used_by: tuple[Edge, ...]
    external: tuple[External, ...]
    is_analysed: bool
    """At least one of its files is."""
    mentions: tuple[Mention, ...]
    limits: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Definition:
    symbol: Symbol
    calls: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FileCounts:
    file: FileRecord
    symbols: Counter[str]
    """By kind."""


@dataclass(frozen=True, slots=True)
class Census:
    files: tuple[FileCounts, ...]
    skipped: tuple[Skip, ...]


def neighbours(snapshot: Snapshot, scope: str) -> Neighbours:
    inside = set(snapshot.select(scope))
    found = snapshot.dependencies_of(scope)
    mentions, limits = dependency_limits(snapshot, scope, found)
    return Neighbours(
        uses=tuple(edge for edge in found.edges if edge.source in inside and edge.target not in inside),
        used_by=tuple(edge for edge in found.edges if edge.target in inside and edge.source not in inside),
        external=tuple(module for module in found.external if module.source in inside),
        is_analysed=any(map(snapshot.is_analysed, inside)),
        mentions=mentions,
        limits=limits,
    )


def definitions(snapshot: Snapshot, path: str) -> list[Definition]:
    outline = snapshot.outline(path)
    by_caller: dict[str, list[Call]] = defaultdict(list)
    for call in outline.calls:
        by_caller[call.caller].append(call)

    def called(symbol: Symbol) -> tuple[str, ...]:
        # Overloads share a name, so the lines tell whose call it is.
        own = (call for call in by_caller[symbol.qualified_name] if symbol.start_line <= call.line <= symbol.end_line)
        return tuple(dict.fromkeys(f"{call.receiver}.{call.name}" if call.receiver else call.name for call in own))

    return [Definition(symbol, called(symbol)) for symbol in outline.symbols]


def similar_names(snapshot: Snapshot, name: str) -> list[str]:
    spellings: dict[str, set[str]] = defaultdict(set)
    for symbol in snapshot.symbols():
        for spelling in (symbol.name, symbol.qualified_name):
            spellings[spelling.lower()].add(spelling)
    matches = get_close_matches(name.lower(), spellings, n=5, cutoff=0.7)
    return [spelling for match in matches for spelling in sorted(spellings[match])]


def census(snapshot: Snapshot, scope: str | None = None) -> Census:
    files = tuple(
        FileCounts(snapshot.files[path], Counter(symbol.kind for symbol in snapshot.outline(path).symbols))
        for path in snapshot.select(scope)
    )
    return Census(files, () if scope else tuple(snapshot.skipped))


def syntax_nodes(snapshot: Snapshot, path: str, start_line: int = 1, end_line: int | None = None) -> list[SyntaxNode]:
    """Every node that touches these lines, parents first."""
    file = snapshot.files[path]
    if snapshot.tree(path) is None:
        raise InputError(f"{path} has no syntax tree ({file.notice or 'no grammar for its language'}); use read_file")
    last = end_line or max(file.lines, 1)
    if start_line > min(last, max(file.lines, 1)):
        raise InputError(f"{path} has no lines from {start_line} to {last}; it ends at line {file.lines}")
    return [node for node in snapshot.syntax_nodes(path) if node.start_line <= last and node.end_line >= start_line]
