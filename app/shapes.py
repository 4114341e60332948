"""The JSON that the command line and the HTTP API both give for stored records."""

from collections.abc import Iterable
from dataclasses import asdict

from ..kb import Snapshot
from ..kb.outline import CallSite, Dependencies, Symbol
from ..kb.records import Chunk

Json = dict[str, list[dict[str, object]]]


def files_json(snapshot: Snapshot) -> Json:
    return {
        "files": [asdict(file) for file in snapshot.files.values()],
        "skipped": [{"path": skip.path, "reason": skip.reason} for skip in snapshot.skipped],
    }


def chunk_json(chunk: Chunk) -> dict[str, object]:
    return {name: value for name, value in asdict(chunk).items() if value is not None}


def symbols_json(symbols: Iterable[Symbol]) -> Json:
    fields = ("name", "qualified_name", "kind", "path", "start_line", "end_line", "signature", "doc", "role", "bases")
    return {"symbols": [{name: getattr(symbol, name) for name in fields} for symbol in symbols]}


def dependencies_json(found: Dependencies) -> Json:
    return {
        "edges": [{"from": e.source, "to": e.target, "kind": e.kind, "line": e.line} for e in found.edges],
        "external": [{"from": e.source, "module": e.module, "line": e.line} for e in found.external],
    }


def callers_json(calls: Iterable[CallSite]) -> Json:
    """A call that may reach several definitions of the name is listed once."""
    certain: dict[tuple[str, int, str], bool] = {}
    for call in calls:
        place = (call.path, call.line, call.caller)
        certain[place] = certain.get(place, False) or call.certain
    return {
        "callers": [
            {"path": path, "line": line, "symbol": caller, "certain": is_certain}
            for (path, line, caller), is_certain in certain.items()
        ]
    }
