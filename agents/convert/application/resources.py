"""What became of the templates and the tables of data."""

from ..report.results import ResourceResult
from ..workspace import Workspace
from .markup import LIKE_JINJA
from .templates import engine, is_current, stored


def resource_results(work: Workspace) -> tuple[ResourceResult, ...]:
    """Of this run's, and of those that earlier runs tried."""
    tried, chosen = set(work.output.ledger.keys("template")), set(work.plan.resources)
    files = work.plan.draft.files.items()
    return tuple(
        _template(work, source, entry.target)
        for source, entry in files
        if entry.action == "template" and (source in tried or source in chosen)
    )


def _template(work: Workspace, source: str, target: str) -> ResourceResult:
    entry = stored(work, source)
    if not is_current(work, source):
        problem = entry.problem or work.caller.stopped or "it has changed since it was converted"
        return ResourceResult(source, target, "outdated" if entry.made_from else "failed", problem)
    if work.output.is_edited(target):
        if work.output.offer(target, entry.text):
            return ResourceResult(source, target, "failed", f"a person made or edited it; merge {target}.new into it")
        return ResourceResult(source, target, "converted", "a person has edited it, so it was left alone")
    parses = "parses" if engine(work).lower() in LIKE_JINJA else f"not parsed, for lack of a parser of {engine(work)}"
    return ResourceResult(source, target, "converted", f"{parses}; keeps its text and values")
