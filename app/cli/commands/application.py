"""The map of an application: its entry points, tables and settings, and the way from one to the other."""

from collections.abc import Iterable
from typing import Annotated

import typer

from ....kb.facts import Basis, Site, Table
from ....tools.render.wording import basis_lines, column_line, place, trace_lines
from ...shapes import mapped_json, trace_json
from ..options import AsJson, Where
from ..output import complain, print_json, print_line, print_table


def entries(where: Where, as_json: AsJson = False) -> None:
    """List the ways in: routes, scripts, commands, jobs and transactions, each with its handler."""
    application = where.open().snapshot().application
    found, basis = application.entries, application.basis("entries")
    if as_json:
        return print_json(mapped_json("entries", found, basis))
    rows = ((e.kind, e.name, e.symbol if e.has_handler else "(handler not found)", f"{e.path}:{e.line}") for e in found)
    print_table(("Kind", "Entry point", "Handler", "Place"), rows)
    return _say(basis)


def tables(
    where: Where,
    name: Annotated[
        str | None, typer.Argument(help="One table, to see its columns and every line that touches it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the tables and data sets, with the lines that define, read and write them."""
    application = where.open().snapshot().application
    found, basis = application.table(name) if name else application.tables, application.basis("tables")
    if as_json:
        return print_json(mapped_json("tables", found, basis))
    if not name:
        rows = ((t.name, t.kind, len(t.columns), len(t.readers), len(t.writers), _first(t.defined)) for t in found)
        print_table(("Name", "Kind", "Columns", "Reads", "Writes", "Defined"), rows)
    for table in found if name else ():
        _print_whole(table)
    return _say(basis)


def config(
    where: Where,
    key: Annotated[str | None, typer.Argument(help="One setting, to see every line that sets or reads it.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the environment variables and configuration keys, with where they are set and read. Never their values."""
    application = where.open().snapshot().application
    found, basis = application.setting(key) if key else application.settings, application.basis("config")
    if as_json:
        return print_json(mapped_json("keys", found, basis))
    if not key:
        rows = ((s.name, s.kind, len(s.readers), _first(s.defined), _first(s.readers)) for s in found)
        print_table(("Name", "Kind", "Reads", "Set", "First read"), rows)
    for setting in found if key else ():
        print_line(f"{setting.name} ({setting.kind})", "bold")
        _print_sites(set=setting.defined, read=setting.readers)
    return _say(basis)


def trace(
    where: Where,
    start: Annotated[
        str, typer.Argument(metavar="ENTRY|SYMBOL", help="Such as 'POST /order/new', a job or a function.")
    ],
    steps: Annotated[bool, typer.Option("--steps", help="Also print every definition that is reached.")] = False,
    as_json: AsJson = False,
) -> None:
    """Follow an entry point through calls, dispatch and mappers to the tables and templates."""
    found = where.open().snapshot().application.trace(start)
    if as_json:
        return print_json(trace_json(found))
    for line in trace_lines(found, with_steps=steps):
        print_line(line)
    return None


def _print_whole(table: Table) -> None:
    print_line(f"{table.name} ({table.kind})", "bold")
    for column in table.columns:
        print_line(f"  {column_line(column)}")
    _print_sites(defined=table.defined, write=table.writers, read=table.readers)


def _print_sites(**roles: Iterable[Site]) -> None:
    rows = ((role, place(site), site.symbol) for role, sites in roles.items() for site in sites)
    print_table(("Use", "Place", "In"), rows)


def _first(sites: tuple[Site, ...]) -> str:
    return place(sites[0]) if sites else ""


def _say(basis: Basis) -> None:
    for line in basis_lines(basis):
        complain(line)
