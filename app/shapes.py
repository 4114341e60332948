"""The JSON that the command line and the HTTP API both give for stored records."""

from collections.abc import Iterable
from dataclasses import asdict

from ..kb import Snapshot
from ..kb.facts import Basis, Entry, Setting, Table, Trace
from ..kb.outline import CallSite, Symbol, Unused
from ..kb.records import Chunk, History
from ..tools.uses import Change, Holders, Matches, Uses, dependency_limits

Json = dict[str, object]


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


def dependencies_json(snapshot: Snapshot, scope: str | None) -> Json:
    found = snapshot.dependencies_of(scope)
    mentions, limits = dependency_limits(snapshot, scope, found)
    return {
        "edges": [{"from": e.source, "to": e.target, "kind": e.kind, "line": e.line} for e in found.edges],
        "external": [{"from": e.source, "module": e.module, "line": e.line} for e in found.external],
        "mentions": [asdict(mention) for mention in mentions],
        "limits": limits,
    }


def matches_json(snapshot: Snapshot, found: Matches) -> Json:
    holders = Holders(snapshot)
    matches = [
        {"path": m.path, "line": m.line, "text": m.text, "symbol": holders.name(m.path, m.line)} for m in found.page
    ]
    return {"matches": matches, "total": found.total, "files": found.files, "limits": found.limits}


def callers_json(found: Uses) -> Json:
    mentions = [asdict(mention) for mention in found.mentions]
    return {"callers": [_site(site) for site in found.sites], "mentions": mentions, "limits": found.limits}


def callees_json(found: Uses) -> Json:
    callees = [
        _site(site) | {"callee": callee.qualified_name, "callee_path": callee.path, "callee_line": callee.start_line}
        for site in found.sites
        for callee in [site.callee]
    ]
    return {"callees": callees, "limits": found.limits}


def impact_json(found: Change, depth: int | None) -> Json:
    """`via` is an index into `affected`. Cutting the list by depth keeps it valid, since the nearest come first."""
    return {
        "changed": [_definition(symbol) for symbol in found.impact.changed],
        "removed": [_definition(symbol) for symbol in found.removed],
        "affected": [asdict(each) for each in found.impact.affected if depth is None or each.depth <= depth],
        "entries": [asdict(entry) for entry in found.impact.entries],
        "tests": found.impact.tests,
        "mentions": [asdict(mention) for mention in found.mentions],
        "limits": found.limits,
    }


def unused_json(found: Unused) -> Json:
    return {"unused": [_definition(symbol) for symbol in found.symbols], "limits": found.limits}


def history_json(found: History) -> Json:
    return asdict(found)


def mapped_json(key: str, found: Iterable[Entry | Table | Setting], basis: Basis) -> Json:
    return {key: [asdict(each) for each in found], **asdict(basis)}


def trace_json(found: Trace) -> Json:
    return {**asdict(found), "tables": [{**asdict(each), "certain": each.certain} for each in found.tables]}


def _site(site: CallSite) -> Json:
    return {"path": site.path, "line": site.line, "symbol": site.caller, "certain": site.certain, "kind": site.kind}


def _definition(symbol: Symbol) -> Json:
    lines = {"start_line": symbol.start_line, "end_line": symbol.end_line}
    return {"name": symbol.qualified_name, "kind": symbol.kind, "path": symbol.path, **lines}
