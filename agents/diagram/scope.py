"""What a diagram is of: the project, a folder, a file, a symbol, or whatever a question retrieves."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ...kb import InputError, Snapshot
from ...kb.outline import Symbol
from ...kb.paths import is_test
from ...tools.queries import similar_names
from ...tools.structure import components

_FILES_ABOUT = 8
_CONNECTING_FILES = 4
_PASSAGES_ABOUT = 30


@dataclass(frozen=True, slots=True)
class Scope:
    title: str
    paths: tuple[str, ...]
    symbols: tuple[Symbol, ...] = ()
    """The definitions that were named or retrieved, best first."""
    retrieved: bool = False
    heir: str = ""
    """The class that was named, when it only inherits the method that was."""


def whole_project(snapshot: Snapshot) -> Scope:
    return Scope(snapshot.name, tuple(snapshot.files))


def named_scope(snapshot: Snapshot, name: str, prefer_symbol: bool) -> Scope:
    """A file, folder, component or symbol. `prefer_symbol` settles a name that is both a function and a folder."""
    found = [] if name in snapshot.files else snapshot.graph.find(name)
    symbols = [symbol for symbol in found if symbol.kind != "section"]
    if not (prefer_symbol and any(symbol.kind in ("class", "function", "method", "declaration") for symbol in symbols)):
        is_path = any(f"{path}/".startswith(f"{name}/") for path in snapshot.files)
        if component := next((each for each in ([] if is_path else components(snapshot)) if each.name == name), None):
            return Scope(name, component.files)
        try:
            return Scope(name, tuple(snapshot.select(name)))
        except InputError as error:
            if not symbols:
                alike = ", ".join(similar_names(snapshot, name))
                hint = f" (did you mean {alike}?)" if alike else ""
                raise InputError(f"no symbol is named {name!r}{hint}, and {error}") from error
    symbol = _only(name, symbols)
    return Scope(symbol.qualified_name, (symbol.path,), (symbol,), heir=_heir(snapshot, name, symbol))


def retrieved_scope(snapshot: Snapshot, about: str, within: Scope) -> Scope:
    """The files and definitions inside `within` that best match a question."""
    candidates = code_files(snapshot, within)
    hits = snapshot.searcher.passages(about, _PASSAGES_ABOUT, candidates, "auto") if candidates else []
    if not hits:
        raise InputError(f"no code matches {about!r}; try other words, or name a scope")
    symbols = [
        symbol
        for hit in hits
        for symbol in snapshot.outline(hit.path).symbols
        if hit.start_line <= symbol.start_line <= hit.end_line
    ]
    found = list(dict.fromkeys(hit.path for hit in hits))[:_FILES_ABOUT]
    paths = (*found, *_connecting_files(snapshot, set(found), set(candidates)))
    return Scope(f"“{about}”", paths, tuple(dict.fromkeys(symbols)), retrieved=True)


def code_files(snapshot: Snapshot, scope: Scope) -> list[str]:
    """The scope's parsed files, without tests unless it holds nothing else."""
    parsed = [path for path in scope.paths if snapshot.files[path].parsed]
    return [path for path in parsed if not is_test(path)] or parsed


def _connecting_files(snapshot: Snapshot, found: set[str], candidates: set[str]) -> list[str]:
    """Files that tie several of those found together, other than the ones that are tied to everything."""
    neighbours: dict[str, set[str]] = defaultdict(set)
    for edge in snapshot.dependencies().edges:
        neighbours[edge.source].add(edge.target)
        neighbours[edge.target].add(edge.source)
    ties = {path: len(neighbours[path] & found) for path in sorted(candidates - found)}
    joining = [path for path, count in ties.items() if count > 1]
    return sorted(joining, key=lambda path: -(ties[path] ** 2) / len(neighbours[path]))[:_CONNECTING_FILES]


def _heir(snapshot: Snapshot, name: str, method: Symbol) -> str:
    holder = re.sub(rf"\W+{re.escape(method.name)}(?:\(\))?$", "", name.strip())
    classes = [found for found in snapshot.graph.find(holder) if found.kind in ("class", "module")]
    is_inherited = holder != name and classes and method.parent not in {"", *(each.qualified_name for each in classes)}
    return classes[0].qualified_name if is_inherited else ""


def _only(name: str, symbols: list[Symbol]) -> Symbol:
    symbols = [symbol for symbol in symbols if not is_test(symbol.path)] or symbols
    # Overloads share a file and a name; the longest is the one with the body.
    by_length = sorted(symbols, key=lambda symbol: symbol.length)
    distinct = {f"{symbol.path}:{symbol.qualified_name}": symbol for symbol in by_length}
    if len(distinct) > 1:
        more = f" and {len(distinct) - 6} more" if len(distinct) > 6 else ""
        raise InputError(f"{name!r} names several symbols; choose one of {', '.join(sorted(distinct)[:6])}{more}")
    return by_length[-1]
