"""Fits the answers of `queries` to a token budget."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...kb.outline import Symbol, SyntaxNode
from ...kb.records import Hit, Span
from ...kb.text import counted
from ..context.abridge import signature
from ..context.packing import Passage, contents, pack
from ..queries import Census, Definition, FileCounts, Neighbours
from ..rendered import Context, first_that_fits, notice_only, numbered
from .pages import LONGEST_QUOTE, Row, quoted_row, render_page, shortened

if TYPE_CHECKING:
    from ...kb import Snapshot

CALLS_LISTED = 20
DEEPEST_INDENT = 60


def render_neighbours(snapshot: Snapshot, scope: str, found: Neighbours, budget: int, offset: int = 0) -> Context:
    entries = [
        *((edge.source, edge.line, f"uses {edge.target} ({edge.kind})") for edge in found.uses),
        *((edge.source, edge.line, f"is a user of {edge.target} ({edge.kind})") for edge in found.used_by),
        *((module.source, module.line, f"uses {module.module} (external)") for module in found.external),
    ]
    title = (
        f"{scope} uses {counted(len({edge.target for edge in found.uses}), 'project file')} and "
        f"{counted(len({module.module for module in found.external}), 'external module')}, and is used by "
        f"{counted(len({edge.source for edge in found.used_by}), 'file')}."
    )
    if not entries and not found.is_analysed:
        title = ""
    entries += ((mention.path, mention.line, "spells its name") for mention in found.mentions)
    title = " ".join([title, *found.limits]).strip()
    return render_page(title, entries, lambda entry: quoted_row(snapshot, *entry), budget, offset)


def render_definitions(
    snapshot: Snapshot, path: str, found: Sequence[Definition], budget: int, offset: int = 0, detail: bool = False
) -> Context:
    file, lines = snapshot.files[path], snapshot.lines(path)

    def row(definition: Definition) -> Row:
        symbol = definition.symbol
        head = signature(lines, symbol)
        quoted = [numbered(number, lines[number - 1]) for number in range(head.start_line, head.end_line + 1)]
        role = f" ({symbol.role})" if symbol.role else ""
        note = f"\t^ {symbol.kind} {symbol.qualified_name}{role}, lines {symbol.start_line}-{symbol.end_line}"
        if detail:
            note += _details(definition)
        if max(map(len, quoted)) > LONGEST_QUOTE:
            return Row(note.replace("\t^ ", "", 1))
        return Row("\n".join([*quoted, note]), head)

    kinds = _kinds(Counter(definition.symbol.kind for definition in found))
    kinds = kinds or f"{'no definitions' if snapshot.is_analysed(path) else 'not analysed'}; use read_file"
    return render_page(f"{path}: {file.language}, {counted(file.lines, 'line')}, {kinds}.", found, row, budget, offset)


def render_symbols(snapshot: Snapshot, name: str, symbols: Sequence[Symbol], budget: int) -> Context:
    passages = [Passage(Span(symbol.path, symbol.lead_line, symbol.end_line)) for symbol in symbols]
    heading = f"{len(symbols)} definitions of {name}:" if len(symbols) > 1 else ""
    context = pack(snapshot, passages, budget, heading=heading)
    if context.omitted and len(symbols) == 1:
        [symbol] = symbols
        members = (member for member in snapshot.outline(symbol.path).symbols if member.parent == symbol.qualified_name)
        if listed := contents(members, budget // 4):
            return pack(snapshot, passages, budget, heading=f"{symbol.qualified_name} is too long to show.{listed}")
    return context


def render_unknown_symbol(name: str, similar: Sequence[str], not_analysed: str, budget: int) -> Context:
    advice = f"Similar names: {', '.join(similar)}." if similar else "Try grep or search_codebase."
    where = f"No analysed file defines {name}. Not analysed: {not_analysed}."
    verdict = where if not_analysed else f"Nothing in the project defines {name}."
    return notice_only(budget, f"{verdict} {advice}", "Not found; try grep.")


def render_similar(snapshot: Snapshot, hits: Sequence[Hit], budget: int) -> Context:
    if not hits:
        return notice_only(budget, "No function is like this one.", "None.")
    spans = [Span(hit.path, hit.start_line, hit.end_line) for hit in hits]
    scores = ", ".join(f"{hit.path}:{hit.start_line} {hit.score:.2f}" for hit in hits)
    wordings = [f"Similarity, where 1 is an exact copy: {scores}", "The most similar first:"]
    return pack(
        snapshot, map(Passage, spans), budget, heading=first_that_fits(wordings, budget // 5), callees_within=()
    )


def render_syntax(path: str, nodes: Sequence[SyntaxNode], budget: int, offset: int = 0) -> Context:
    def row(node: SyntaxNode) -> Row:
        indent = " " * node.depth if node.depth <= DEEPEST_INDENT else f"(depth {node.depth}) "
        label = f"{indent}{node.field}: " if node.field else indent
        if node.text is None:
            return Row(f"{label}{node.type} {node.start_line}-{node.end_line}")
        text = repr(shortened(node.text))
        return Row(f"{label}{node.type} {text}" if node.named else label + text)

    return render_page(f"Syntax tree of {path}, with line ranges:", nodes, row, budget, offset)


def render_census(scope: str, found: Census, budget: int, offset: int = 0) -> Context:
    """Totals first, then languages, folders and files, so that a small budget still gets the counts."""
    languages: dict[str, list[FileCounts]] = defaultdict(list)
    folders: dict[str, list[FileCounts]] = defaultdict(list)
    for counts in found.files:
        languages[counts.file.language].append(counts)
        folders[counts.file.path.rpartition("/")[0] or "."].append(counts)
    largest = sorted(found.files, key=lambda counts: -counts.file.lines)
    rows = [
        f"total: {_totals(found.files)}",
        *([f"not indexed: {counted(len(found.skipped), 'path')}"] if found.skipped else []),
        *(f"language {name}: {_totals(files)}" for name, files in _largest_first(languages)),
        *(f"directly in {name}/: {_totals(files)}" for name, files in _largest_first(folders) if len(folders) > 1),
        *(f"file {counts.file.path}: {_size([counts])}" for counts in largest),
        *(f"not indexed: {skip.path} ({skip.reason})" for skip in found.skipped),
    ]
    return render_page(f"Exact counts for {scope}:", rows, Row, budget, offset)


def _details(definition: Definition) -> str:
    doc = " ".join(definition.symbol.doc.split("\n\n")[0].split())
    calls = definition.calls
    notes = [
        shortened(doc),
        "calls " + ", ".join(calls[:CALLS_LISTED]) if calls else "",
        f"and {len(calls) - CALLS_LISTED} more" if len(calls) > CALLS_LISTED else "",
    ]
    return "".join(f"\n\t  {note}" for note in notes if note)


def _largest_first(groups: dict[str, list[FileCounts]]) -> list[tuple[str, list[FileCounts]]]:
    return sorted(groups.items(), key=lambda group: (-sum(counts.file.lines for counts in group[1]), group[0]))


def _totals(files: Sequence[FileCounts]) -> str:
    return f"{counted(len(files), 'file')}, {_size(files)}"


def _size(files: Iterable[FileCounts]) -> str:
    lines, symbols = 0, Counter[str]()
    for counts in files:
        lines += counts.file.lines
        symbols += counts.symbols
    return ", ".join(filter(None, [counted(lines, "line"), _kinds(symbols)]))


def _kinds(symbols: Counter[str]) -> str:
    return ", ".join(counted(count, kind) for kind, count in sorted(symbols.items()))
