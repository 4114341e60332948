"""The chunks that describe a file: its overview, its semantic IR and its dependencies."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..languages import language_of
from ..outline import Dependencies, Outline, Symbol
from ..records import ChunkType, FileRecord, Piece, Skip
from ..settings import Limits
from ..text import counted, plural
from .chunks import split_text

_CONTAINERS = ("class", "module")


def overview_pieces(file: FileRecord, outline: Outline, limits: Limits) -> list[Piece]:
    lines = [f"Path: {file.path}", f"Language: {file.language}", f"Lines: {file.lines}"]
    if file.notice:
        lines.append(f"Notice: {file.notice}")
    if outline.doc:
        lines.append(f"About: {_first_line(outline.doc)}")
    if outline.symbols:
        lines.append(f"Defines: {_counts(outline.symbols)}")
    members = _members(outline)
    for symbol in outline.symbols:
        if symbol.kind in _CONTAINERS:
            lines.append(f"{_heading(symbol)}: {_counts(members[symbol.qualified_name]) or 'no members'}")
    # The store puts the project's side in front of this text.
    return _pieces("file_overview", lines, file, max(1, limits.max_chunk_chars - len("Project: source\n")))


def ir_pieces(file: FileRecord, outline: Outline, limits: Limits) -> list[Piece]:
    return [
        *_pieces("semantic_ir_overview", _ir_overview(file, outline), file, limits.max_chunk_chars),
        *_pieces("semantic_ir_detail", _ir_detail(file, outline), file, limits.max_chunk_chars),
    ]


def dependency_pieces(file: FileRecord, dependencies: Dependencies, limits: Limits) -> list[Piece]:
    edges = dependencies.edges
    groups = {
        "Uses": [f"{e.target} ({e.kind}, line {e.line})" for e in edges if e.source == file.path],
        "Used by": [f"{e.source} ({e.kind}, line {e.line})" for e in edges if e.target == file.path],
        "External": [f"{e.module} (line {e.line})" for e in dependencies.external if e.source == file.path],
    }
    lines = [f"Dependencies of {file.path}"]
    for title, entries in groups.items():
        lines += [f"{title}:", *(f"  {entry}" for entry in entries)] if entries else [f"{title}: nothing"]
    return _pieces("dependency", lines, file, limits.max_chunk_chars)


def oversize_piece(skip: Skip) -> Piece:
    lines = [
        f"Path: {skip.path}",
        f"Language: {language_of(skip.path)}",
        f"Size: {skip.oversize:,} bytes",
        f"Not read: {skip.reason}",
    ]
    return Piece("file_overview", "\n".join(lines), 1, 1)


def _ir_overview(file: FileRecord, outline: Outline) -> list[str]:
    lines = [f"Structure of {file.path} ({file.language})"]
    members = _members(outline)
    lines += _names_by_kind(members[""], "")
    containers = {symbol.qualified_name: symbol for symbol in outline.symbols if symbol.kind in _CONTAINERS}
    defined = {symbol.qualified_name for symbol in outline.symbols}
    for name, symbol in containers.items():
        lines += [_heading(symbol), *_names_by_kind(members[name], "  ")]
    for name in [name for name in members if name and name not in defined]:
        lines += [f"members of {name}", *_names_by_kind(members[name], "  ")]
    facts = {
        "Imports": dict.fromkeys(found.module for found in outline.imports if found.module and found.kind != "path"),
        "Exports": dict.fromkeys(found.name for found in outline.exports),
        "Entry points": [f"line {line}" for line in outline.entry_points],
        "Loads code at run time": [f"line {line}" for line in outline.dynamic_loads],
    }
    return lines + [f"{title}: {', '.join(entries)}" for title, entries in facts.items() if entries]


def _ir_detail(file: FileRecord, outline: Outline) -> list[str]:
    calls: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for call in outline.calls:
        calls[call.caller][f"{call.receiver}.{call.name}" if call.receiver else call.name] = None
    lines = [f"Definitions in {file.path} ({file.language})", *_indented(outline.doc)]
    if top_level := calls.pop("", None):
        lines.append(f"  calls: {', '.join(top_level)}")
    for symbol in outline.symbols:
        lines += [_heading(symbol), *_indented(symbol.signature), *_indented(symbol.doc)]
        if called := calls.pop(symbol.qualified_name, None):
            lines.append(f"  calls: {', '.join(called)}")
    return lines


def _heading(symbol: Symbol) -> str:
    notes = [f"lines {symbol.start_line}-{symbol.end_line}"]
    if symbol.role:
        notes.append(f"role: {symbol.role}")
    if symbol.bases:
        notes.append(f"parents: {', '.join(symbol.bases)}")
    return f"{symbol.kind} {symbol.qualified_name} ({'; '.join(notes)})"


def _members(outline: Outline) -> defaultdict[str, list[Symbol]]:
    members: defaultdict[str, list[Symbol]] = defaultdict(list)
    for symbol in outline.symbols:
        members[symbol.parent].append(symbol)
    return members


def _names_by_kind(symbols: list[Symbol], indent: str) -> list[str]:
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for symbol in symbols:
        if symbol.kind not in _CONTAINERS:
            names[symbol.kind][symbol.name] = None
    return [f"{indent}{plural(kind)}: {', '.join(found)}" for kind, found in names.items()]


def _counts(symbols: Iterable[Symbol]) -> str:
    counts = Counter(symbol.kind for symbol in symbols)
    return ", ".join(counted(count, kind) for kind, count in sorted(counts.items()))


def _first_line(doc: str) -> str:
    return " ".join(doc.partition("\n\n")[0].split())[:300]


def _indented(text: str) -> list[str]:
    return [f"  {line}" for line in text.split("\n") if line.strip()]


def _pieces(chunk_type: ChunkType, lines: list[str], file: FileRecord, size: int) -> list[Piece]:
    return [Piece(chunk_type, part, 1, max(file.lines, 1)) for part in split_text("\n".join(lines), size)]
