"""What a diagram is of: the project, some files, a symbol, a table, an entry point, or what a question retrieves."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from posixpath import splitext

from ...kb import InputError, Snapshot
from ...kb.facts import Entry
from ...kb.outline import Symbol
from ...kb.paths import folders_above, is_test
from ...kb.text import counted
from ...tools.queries import similar_names
from ...tools.structure import components

MAX_SCOPE_CHARS = 1_000

_FILES_ABOUT = 8
_CONNECTING_FILES = 4
_PASSAGES_ABOUT = 30
_LONGEST_TITLE = 120
_SIGN = re.compile(r"( [+-] )")


@dataclass(frozen=True, slots=True)
class Scope:
    title: str
    paths: tuple[str, ...]
    symbols: tuple[Symbol, ...] = ()
    """The definitions that were named or retrieved, best first."""
    retrieved: bool = False
    heir: str = ""
    """The class that was named, when it only inherits the method that was."""
    tables: tuple[str, ...] = ()
    entry: Entry | None = None


def whole_project(snapshot: Snapshot) -> Scope:
    return Scope(snapshot.name, tuple(snapshot.files))


def named_scope(snapshot: Snapshot, name: str, prefer_symbol: bool) -> Scope:
    """A file, folder, component or symbol. `prefer_symbol` settles a name that is both a function and a folder."""
    found = [] if name in snapshot.files else snapshot.graph.find(name)
    symbols = [symbol for symbol in found if symbol.kind != "section"]
    if not (prefer_symbol and any(symbol.kind in ("class", "function", "method", "declaration") for symbol in symbols)):
        try:
            paths = _files_named(snapshot, name)
            return Scope(name if len(name) <= _LONGEST_TITLE else counted(len(paths), "file"), paths)
        except InputError as error:
            if not symbols:
                alike = ", ".join(similar_names(snapshot, name))
                hint = f" (did you mean {alike}?)" if alike else ""
                raise InputError(f"no symbol is named {name!r}{hint}, and {error}") from error
    symbol = _only(name, symbols)
    return Scope(symbol.qualified_name, (symbol.path,), (symbol,), heir=_heir(snapshot, name, symbol))


def table_scope(snapshot: Snapshot, name: str) -> Scope:
    """A table; failing that, the files whose tables are wanted."""
    if tables := snapshot.application.tables_named(name):
        return Scope(name, tuple(snapshot.files), tables=tuple(table.name for table in tables))
    try:
        return named_scope(snapshot, name, prefer_symbol=False)
    except InputError as error:
        raise InputError(f"no table is named {name!r} (`codeken tables` lists them), {error}") from error


def entry_scope(snapshot: Snapshot, name: str) -> Scope | None:
    """A name that is also a file's or a function's counts as an entry point's only if that leads to a table."""
    application = snapshot.application
    entries = application.entries_named(name)
    if len(names := sorted({entry.name for entry in entries})) > 1:
        raise InputError(f"{name!r} names several entry points; choose one of {', '.join(names[:6])}")
    is_code = name in snapshot.files or bool(snapshot.graph.find(name))
    entry = next((each for each in entries if not is_code or application.reached(each)), None)
    return entry and Scope(entry.name, (entry.path,), entry=entry)


def scope_of(snapshot: Snapshot, files: Collection[str]) -> str:
    """Folders and files, added and taken away, that select these files and no other code: `a.pm + a/ - a/b/`."""
    wanted = set(files)
    with_tests = any(map(is_test, wanted))

    def terms(name: str, paths: list[str]) -> tuple[list[str], list[str]]:
        """The fewest that put a file or folder right if the terms before have not selected it, and if they have."""
        if len({path in wanted for path in paths}) == 1:
            return ([f"+ {name}"], []) if paths[0] in wanted else ([], [f"- {name}"])
        folder, children = name.removeprefix("./"), defaultdict[str, list[str]](list)
        for path in paths:
            children[folder + "".join(path.removeprefix(folder).partition("/")[:2])].append(path)
        inner = [terms(child, held) for child, held in children.items()]
        adding, removing = ([term for pair in inner for term in pair[side]] for side in (0, 1))
        return min(adding, [f"+ {name}", *removing], key=len), min(removing, [f"- {name}", *adding], key=len)

    code = [path for path, file in snapshot.files.items() if file.parsed and (with_tests or not is_test(path))]
    return " ".join(terms("./", code)[0]).removeprefix("+ ")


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


def _files_named(snapshot: Snapshot, name: str) -> tuple[str, ...]:
    """`Routes` is the component, with `Routes.pm`; `Routes/` is the folder alone."""
    folders = {folder for path in snapshot.files for folder in folders_above(path)}
    is_path = name in snapshot.files or (name in folders and all(splitext(p)[0] != name for p in snapshot.files))
    if component := next((each for each in ([] if is_path else components(snapshot)) if each.name == name), None):
        return component.files
    selected, sign, term = set[str](), " + ", ""
    pieces = _SIGN.split(name)
    for piece, following in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        term += piece
        is_exact = term in snapshot.files or term.removesuffix("/") in folders
        if following and not is_exact and any(path.startswith(term + following) for path in snapshot.files):
            term += following  # part of a name, as in `report - old.pl`
            continue
        found = snapshot.select(term)
        selected = selected.union(found) if sign == " + " else selected.difference(found)
        sign, term = following, ""
    if not selected:
        raise InputError(f"{name} leaves no file to draw")
    return tuple(path for path in snapshot.files if path in selected)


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
