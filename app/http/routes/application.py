"""The map of an application: entry points, tables, settings and traces."""

from fastapi import APIRouter

from ...shapes import mapped_json, trace_json
from ..parameters import Name, OptionalName, View

router = APIRouter(tags=["application"])


@router.get("/entries")
def entries(snapshot: View) -> dict[str, object]:
    """Routes, scripts, commands, jobs and transactions, each with its handler."""
    return mapped_json("entries", snapshot.application.entries, snapshot.application.basis("entries"))


@router.get("/tables")
def tables(snapshot: View, name: OptionalName = None) -> dict[str, object]:
    """Tables and data sets, with the lines that define, read and write them."""
    application = snapshot.application
    return mapped_json("tables", application.table(name) if name else application.tables, application.basis("tables"))


@router.get("/config")
def config(snapshot: View, key: OptionalName = None) -> dict[str, object]:
    """Environment variables and configuration keys, with where they are set and read. Never their values."""
    application = snapshot.application
    return mapped_json("keys", application.setting(key) if key else application.settings, application.basis("config"))


@router.get("/trace")
def trace(snapshot: View, start: Name) -> dict[str, object]:
    """From an entry point or a definition, through calls, dispatch and mappers, to the tables and templates."""
    return trace_json(snapshot.application.trace(start))
