"""The map of an application, a page at a time."""

from collections.abc import Iterable, Iterator, Sequence

from ...kb.facts import Basis, Entry, Setting, Site, Table, Trace
from ...kb.text import counted
from ..rendered import Context
from .pages import Row, render_page
from .wording import basis_lines, column_line, place, trace_lines


def render_entries(entries: Sequence[Entry], basis: Basis, budget: int, offset: int) -> Context:
    rows = [
        f"{e.kind} {e.name}: {e.symbol if e.has_handler else 'handler not found'} {e.path}:{e.line}" for e in entries
    ]
    return _page(counted(len(entries), "entry point"), basis, rows, budget, offset)


def render_tables(tables: Sequence[Table], basis: Basis, budget: int, offset: int, *, whole: bool) -> Context:
    def rows(table: Table) -> Iterator[str]:
        uses = counted(len(table.readers), "read"), counted(len(table.writers), "write")
        yield f"{table.kind} {table.name}: {', '.join(uses)}"
        if whole:
            yield from [f"columns: {', '.join(map(column_line, table.columns))}"] if table.columns else ()
            yield from _sites(defined=table.defined, written=table.writers, read=table.readers)

    return _page(counted(len(tables), "table"), basis, [row for table in tables for row in rows(table)], budget, offset)


def render_settings(settings: Sequence[Setting], basis: Basis, budget: int, offset: int, *, whole: bool) -> Context:
    def rows(setting: Setting) -> Iterator[str]:
        yield f"{setting.kind} {setting.name}: {counted(len(setting.readers), 'read')}"
        yield from _sites(set=setting.defined, read=setting.readers) if whole else ()

    listed = [row for setting in settings for row in rows(setting)]
    return _page(counted(len(settings), "setting"), basis, listed, budget, offset)


def render_trace(trace: Trace, budget: int, offset: int) -> Context:
    title, *rows = trace_lines(trace, with_steps=True)
    return render_page(title, rows, Row, budget, offset)


def _sites(**roles: Iterable[Site]) -> Iterator[str]:
    return (f"{role} at {place(site)} {site.symbol}".rstrip() for role, sites in roles.items() for site in sites)


def _page(count: str, basis: Basis, rows: list[str], budget: int, offset: int) -> Context:
    """What is missing comes first, so that the first page says it."""
    return render_page(f"{count} found.", [*basis_lines(basis), *rows], Row, budget, offset)
