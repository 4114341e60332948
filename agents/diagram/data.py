"""Data diagrams: tables with their keys, and an arrow for each foreign key."""

from collections import Counter, defaultdict

from ...kb import Snapshot
from ...kb.facts import Column, Site, Table
from ...kb.text import counted
from .figure import Arrow, Diagram, Node, Size, SourceLine
from .scope import Scope

_MOST_TABLES = 24
_MOST_ARROWS = 60
_COLUMN_LINES = 130
_FEWEST_COLUMNS = 4
_MOST_COLUMNS = 40


def data(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    """A named table comes with those that its keys tie it to. Files bring the tables that they define or touch."""
    every = [table for table in snapshot.application.tables if _sites(table)]
    ties = [(table.name, column.references) for table in every for column in table.columns if column.references]
    if scope.tables:
        names = {end for tie in ties if not set(scope.tables).isdisjoint(tie) for end in tie} | set(scope.tables)
    else:
        paths = set(scope.paths)
        names = {table.name for table in every if any(site.path in paths for site in _sites(table))}
    degree = Counter(end for tie in ties for end in tie)
    ranked = sorted(
        (table for table in every if table.name in names),
        key=lambda t: (t.name not in scope.tables, -degree[t.name], -len(t.readers) - len(t.writers)),
    )
    described = [table for table in ranked if table.columns or degree[table.name] or table.name in scope.tables]
    shown = (described or ranked)[: size.nodes or _MOST_TABLES]
    ids = {table.name: f"n{number}" for number, table in enumerate(shown, 1)}
    share = min(max(_COLUMN_LINES // max(len(shown), 1), _FEWEST_COLUMNS), _MOST_COLUMNS)
    columns = {t.name: _main_columns(t, _MOST_COLUMNS if t.name in scope.tables else share) for t in shown}
    nodes = tuple(_box(ids[table.name], table, columns[table.name]) for table in shown)
    arrows = [arrow for table in shown for arrow in _keys(table, ids)]
    most_arrows = size.edges or _MOST_ARROWS
    omitted: list[str] = []
    if left := len(ranked) - len(shown):
        lacking = "no known columns" if len(shown) == len(described) else "fewer keys and uses"
        omitted.append(f"{counted(left, 'table')} of {len(ranked):,}, with {lacking}")
    if unlisted := sum(len(table.columns) - len(columns[table.name]) for table in shown):
        omitted.append(counted(unlisted, "column"))
    if len(arrows) > most_arrows:
        omitted.append(counted(len(arrows) - most_arrows, "arrow"))
    return Diagram("data", f"Tables of {scope.title}", nodes, tuple(arrows[:most_arrows]), tuple(omitted))


def _sites(table: Table) -> tuple[Site, ...]:
    return *table.defined, *table.writers, *table.readers


def _main_columns(table: Table, most: int) -> list[Column]:
    """Keys first, but in the table's own order."""
    kept = sorted(table.columns, key=lambda column: (not column.primary, not column.references))[:most]
    return [column for column in table.columns if column in kept]


def _box(id: str, table: Table, columns: list[Column]) -> Node:
    lines = (" ".join([c.name, *["PK"] * c.primary, *["FK"] * bool(c.references)]) for c in columns)
    first = _sites(table)[0]
    return Node(id, table.name, (first.path,), first.line, tuple(lines))


def _keys(table: Table, ids: dict[str, str]) -> list[Arrow]:
    """One arrow to each table, however many columns lead there."""
    keys: defaultdict[str, list[Column]] = defaultdict(list)
    for column in table.columns:
        if column.references in ids:
            keys[column.references].append(column)
    return [
        Arrow(
            ids[table.name],
            ids[target],
            SourceLine(columns[0].path, columns[0].line),
            "key",
            ", ".join(column.name for column in columns[:2]) + (", …" if columns[2:] else ""),
        )
        for target, columns in keys.items()
    ]
