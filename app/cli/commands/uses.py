"""Commands that say where code is used: `grep`, `deps`, `callers`, `callees`, `impact`, `unused` and `history`."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from ....kb import InputError, Snapshot
from ....kb.outline import Affected, CallSite, Impact, Mention
from ....kb.text import counted
from ....tools import uses
from ...shapes import (
    callees_json,
    callers_json,
    dependencies_json,
    history_json,
    impact_json,
    matches_json,
    unused_json,
)
from ..options import AsJson, Where
from ..output import print_json, print_line, print_table

SHOWN_MENTIONS = 30
SHOWN_COLUMNS = 120
_LOOKS_LIKE_REGEX = re.compile(r"\.[*+]|\\[bdsw]|\w\|\w|^\^|\$$")

log = logging.getLogger(__name__)

Within = Annotated[str | None, typer.Option("--file", help="Keep to this file or folder.")]


def grep(
    pattern: Annotated[str, typer.Argument(help="Text to find. Put -- before one that starts with a dash.")],
    where: Where,
    regex: Annotated[bool, typer.Option("--regex", "-E", help="The pattern is a Python regular expression.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Match either letter case.")] = False,
    word: Annotated[bool, typer.Option("--word", "-w", help="Match whole words only.")] = False,
    file: Within = None,
    offset: Annotated[int, typer.Option(metavar="N", min=0, help="Skip this many lines.")] = 0,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="Print at most this many lines.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print every stored line that holds a text or matches a regular expression."""
    snapshot = where.open(create=True).snapshot()
    matches = snapshot.grep(pattern, file, regex=regex, ignore_case=ignore_case, word=word)
    found = uses.count_matches(snapshot, matches, offset, limit)
    if as_json:
        print_json(matches_json(snapshot, found))
        return
    for match in found.page:
        print_line(f"{match.path}:{match.line}:{match.text}")
    shown = f", of which {len(found.page):,} are shown" if len(found.page) < found.total else ""
    is_misread = not (regex or found.total) and _LOOKS_LIKE_REGEX.search(pattern)
    hint = " The pattern was taken literally; --regex changes that." if is_misread else ""
    _say([f"{counted(found.total, 'line')} in {counted(found.files, 'file')}{shown}.{hint}", *found.limits])


def deps(
    where: Where,
    file: Annotated[str | None, typer.Argument(help="A file or folder; by default the whole project.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show which files use which, each with the line that proves it."""
    snapshot = where.open().snapshot()
    if as_json:
        print_json(dependencies_json(snapshot, file))
        return
    found = snapshot.dependencies_of(file)
    rows = [(f"{edge.source}:{edge.line}", edge.kind, edge.target) for edge in found.edges]
    rows += [(f"{external.source}:{external.line}", "external", external.module) for external in found.external]
    print_table(("From", "Kind", "To"), rows)
    mentions, limits = uses.dependency_limits(snapshot, file, found)
    _say([*_spelling(snapshot, mentions), *limits])


def callers(
    symbol: Annotated[str, typer.Argument(help="A bare or qualified name.")], where: Where, as_json: AsJson = False
) -> None:
    """List every use of a definition, with its kind and how certain it is, and the other lines that spell its name."""
    snapshot = where.open().snapshot()
    found = uses.callers(snapshot, symbol)
    if as_json:
        print_json(callers_json(found))
        return
    print_table(
        ("Use", "In", "Match", "Kind"), [(f"{s.path}:{s.line}", s.caller, _match(s), s.kind) for s in found.sites]
    )
    _say([] if found.sites else [f"No call to {symbol} was found."])
    _say([*_spelling(snapshot, found.mentions), *found.limits])


def callees(
    symbol: Annotated[str, typer.Argument(help="A name, or a file for its top level.")],
    where: Where,
    as_json: AsJson = False,
) -> None:
    """List the project's definitions that a definition calls or names, in source order."""
    found = uses.callees(where.open().snapshot(), symbol)
    if as_json:
        print_json(callees_json(found))
        return
    rows = [
        (f"{s.path}:{s.line}", s.callee.qualified_name, _match(s), s.kind, f"{s.callee.path}:{s.callee.start_line}")
        for s in found.sites
    ]
    print_table(("Line", "Uses", "Match", "Kind", "Defined at"), rows)
    _say([*([] if rows else [f"No use of another definition was found in {symbol}."]), *found.limits])


def impact(
    where: Where,
    subject: Annotated[
        str | None, typer.Argument(help="A definition, a file or a table. With --diff, a revision; by default HEAD.")
    ] = None,
    diff: Annotated[
        bool, typer.Option("--diff", help="Take what has changed, committed or not, since the branch left it.")
    ] = False,
    depth: Annotated[int | None, typer.Option(metavar="N", min=1, help="List places up to N steps away.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what depends on a definition, file, table or diff, nearest first, down to entry points and tests."""
    if subject is None and not diff:
        raise InputError("name a definition or a file, or pass --diff")
    snapshot = where.open().snapshot()
    found = uses.impact_of_diff(snapshot, subject or "HEAD") if diff else uses.impact(snapshot, subject or "")
    if as_json:
        print_json(impact_json(found, depth))
        return
    near = [each for each in found.impact.affected if depth is None or each.depth <= depth]
    rows = [(a.depth, f"{a.path}:{a.line}", a.symbol, a.uses, a.kind, _match(a)) for a in near]
    print_table(("Steps", "Line", "In", "Uses", "Kind", "Match"), rows)
    nearest = {each.path: each for each in reversed(found.impact.affected)}
    for entry in found.impact.entries:
        print_line(f"{entry.kind} {entry.name}{_chain(found.impact, nearest.get(entry.path))}")
    for path in found.impact.tests:
        print_line(f"test {path}{_chain(found.impact, nearest.get(path))}")
    shown = f" {len(near):,} places are shown." if len(near) < len(found.impact.affected) else ""
    _say([f"Impact of {found.subject}: {found.totals}.{shown}", *_spelling(snapshot, found.mentions), *found.limits])


def unused(where: Where, file: Within = None, as_json: AsJson = False) -> None:
    """List the definitions that have no use and no mention, and are no entry point, override or export."""
    found = uses.unused(where.open().snapshot(), file)
    if as_json:
        print_json(unused_json(found))
        return
    rows = [(s.qualified_name, s.kind, f"{s.path}:{s.start_line}-{s.end_line}") for s in found.symbols]
    print_table(("Symbol", "Kind", "Lines"), rows)
    _say([f"No use and no mention was found of {counted(len(rows), 'definition')}.", *found.limits])


def history(
    place: Annotated[str, typer.Argument(metavar="FILE[:START-END]|SYMBOL", help="A file, its lines or a name.")],
    where: Where,
    as_json: AsJson = False,
) -> None:
    """List the commits that changed a file, some of its lines or a definition, newest first."""
    found = uses.history(where.open().snapshot(), place)
    if as_json:
        print_json(history_json(found))
        return
    rows = [(commit.commit[:12], commit.date[:10], commit.author, commit.subject) for commit in found.commits]
    print_table(("Commit", "Date", "Author", "Subject"), rows)
    _say(found.limits)


def _say(notices: Iterable[str]) -> None:
    for notice in notices:
        log.warning("%s", notice)


def _match(site: CallSite | Affected) -> str:
    is_by_name = isinstance(site, CallSite) and site.kind != "dispatch"
    return "certain" if site.certain else "by name" if is_by_name else "possible"


def _chain(found: Impact, affected: Affected | None) -> str:
    if affected is None:
        return ""
    lines = " > ".join(f"{step.path}:{step.line}" for step in found.chain(affected))
    return f": {lines}" if affected.certain else f": {lines} (possible)"


def _spelling(snapshot: Snapshot, mentions: Sequence[Mention]) -> list[str]:
    if not mentions:
        return []
    shown = mentions[:SHOWN_MENTIONS]
    lines = [f"  {m.path}:{m.line}: {snapshot.lines(m.path)[m.line - 1].strip()[:SHOWN_COLUMNS]}" for m in shown]
    rest = [f"  and {len(mentions) - len(shown):,} more, which --json lists"] if len(mentions) > len(shown) else []
    return [f"{counted(len(mentions), 'other line spells', 'other lines spell')} the name:", *lines, *rest]
