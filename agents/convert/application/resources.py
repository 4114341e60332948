"""Writes the tables of data, with no model, and says what became of them and of the templates."""

import json

from ....kb.languages import family_of
from ....kb.text import counted
from ..report.results import ResourceResult
from ..sources.tables import NotATableError, read_table
from ..workspace import Workspace
from .markup import LIKE_JINJA
from .templates import delivered, engine, is_current, stored


def convert_table(work: Workspace, source: str) -> ResourceResult:
    snapshot, target = work.snapshot, work.plan.draft.files[source].target
    try:
        table = read_table(snapshot.reveal(snapshot.text(source)), family_of(snapshot.files[source].language))
    except NotATableError as error:
        return ResourceResult(source, target, "failed", f"{snapshot.conceal(str(error))}; make its action convert")
    text = json.dumps(table.value, ensure_ascii=False, indent=2) + "\n"
    if not work.output.write(target, text):
        return _edited(work, source, target, text)
    left_out = f"; JSON has no place for its {counted(table.comments, 'comment')}" if table.comments else ""
    return ResourceResult(source, target, "converted", f"read with no model{left_out}")


def resource_results(work: Workspace) -> tuple[ResourceResult, ...]:
    """Of this run's, and of those that earlier runs tried."""
    tried, chosen = set(work.output.ledger.keys("template")), set(work.plan.resources)
    files = work.plan.draft.files.items()
    tried |= {source for source, entry in files if entry.action == "data" and work.output.recorded(entry.target)}
    return tuple(
        _template(work, source, entry.target) if entry.action == "template" else convert_table(work, source)
        for source, entry in files
        if entry.action in ("template", "data") and (source in tried or source in chosen)
    )


def _template(work: Workspace, source: str, target: str) -> ResourceResult:
    entry = stored(work, source)
    if not is_current(work, source):
        problem = entry.problem or work.caller.stopped or "it has changed since it was converted"
        return ResourceResult(source, target, "outdated" if entry.made_from else "failed", problem)
    if work.output.is_edited(target):
        return _edited(work, source, target, delivered(work, source))
    parses = "parses" if engine(work).lower() in LIKE_JINJA else f"not parsed, for lack of a parser of {engine(work)}"
    return ResourceResult(source, target, "converted", f"{parses}; keeps its text and values")


def _edited(work: Workspace, source: str, target: str, text: str) -> ResourceResult:
    if work.output.offer(target, text):
        return ResourceResult(source, target, "failed", f"a person made or edited it; merge {target}.new into it")
    return ResourceResult(source, target, "converted", "a person has edited it, so it was left alone")
