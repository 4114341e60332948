"""Fits the answers of `uses` to a token budget. What an answer could not see stands under its title, on every page."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...kb import Snapshot
from ...kb.outline import Affected, CallSite, Mention, Symbol, Unused
from ...kb.records import Commit, History
from ...kb.text import counted
from ..rendered import Context
from ..uses import Change, Holders, Matches, Uses
from .pages import Row, quoted_row, render_page, shortened

_TESTS_FIRST = 10

LazyRow = Callable[[], Row]


def render_callers(snapshot: Snapshot, name: str, found: Uses, budget: int, offset: int) -> Context:
    def row(site: CallSite) -> Row:
        return quoted_row(snapshot, site.path, site.line, _inside(site.caller) + _how(site))

    # Beside the calls that it serves, an import tells nothing new.
    users = {site.path for site in found.sites}
    imports = {(path, each.line) for path in users for each in snapshot.outline(path).imports}
    mentions = [mention for mention in found.mentions if (mention.path, mention.line) not in imports]
    noun = "call" if all(site.kind == "call" for site in found.sites) else "use"
    title = f"{counted(len(found.sites), noun)} of {name}, {sum(site.certain for site in found.sites)} certain."
    rows = [*(partial(row, site) for site in found.sites), *_mention_rows(snapshot, mentions)]
    return _page(title + _spelled(mentions), found.limits, rows, budget, offset)


def render_callees(snapshot: Snapshot, name: str, found: Uses, budget: int, offset: int) -> Context:
    def row(site: CallSite) -> Row:
        callee = f"{site.callee.qualified_name} ({site.callee.path}:{site.callee.start_line})"
        return quoted_row(snapshot, site.path, site.line, f"uses {callee}{_how(site)}")

    title = f"{name} uses {counted(len({site.callee for site in found.sites}), 'definition')} of the project."
    return _page(title, found.limits, [partial(row, site) for site in found.sites], budget, offset)


def render_change(snapshot: Snapshot, found: Change, budget: int, offset: int) -> Context:
    """Each row names what it uses, which is an earlier row or the change itself, so the rows spell every chain."""
    impact = found.impact

    def row(each: Affected) -> Row:
        how = ("" if each.kind == "call" else f", {each.kind}") + ("" if each.certain else ", not certain")
        return quoted_row(
            snapshot, each.path, each.line, f"{_inside(each.symbol)} uses {each.uses} ({each.depth}{how})"
        )

    ends = [f"entry point: {entry.kind} {entry.name}" for entry in impact.entries]
    tests = [f"test: {path}" for path in impact.tests]
    rows: list[LazyRow] = [
        *(partial(row, each) for each in impact.affected if each.depth == 1),
        *(partial(Row, text) for text in (*ends[:_TESTS_FIRST], *tests[:_TESTS_FIRST])),
        *_mention_rows(snapshot, found.mentions),
        *(partial(row, each) for each in impact.affected if each.depth > 1),
        *(partial(Row, text) for text in (*ends[_TESTS_FIRST:], *tests[_TESTS_FIRST:])),
    ]
    title = f"Impact of {found.subject}: {found.totals}. Nearest first, with the number of steps."
    return _page(title + _spelled(found.mentions), found.limits, rows, budget, offset)


def render_unused(found: Unused, budget: int, offset: int) -> Context:
    def row(symbol: Symbol) -> Row:
        return Row(f"{symbol.kind} {symbol.qualified_name}: {symbol.path}, lines {symbol.start_line}-{symbol.end_line}")

    title = f"No use and no mention was found of {counted(len(found.symbols), 'definition')}."
    return _page(title, found.limits, [partial(row, symbol) for symbol in found.symbols], budget, offset)


def render_history(place: str, found: History, budget: int, offset: int) -> Context:
    def row(commit: Commit) -> Row:
        heading = f"{commit.commit[:12]} {commit.date[:10]} {commit.author}: {shortened(commit.subject)}"
        return Row(heading + (f"\n\t{shortened(' '.join(commit.body.split()))}" if commit.body else ""))

    title = f"{counted(len(found.commits), 'commit')} changed {place}, newest first."
    return _page(title, found.limits, [partial(row, commit) for commit in found.commits], budget, offset)


def render_matches(snapshot: Snapshot, found: Matches, budget: int, offset: int) -> Context:
    """`found.page` begins at `offset`."""
    holders = Holders(snapshot)

    def row(index: int) -> Row:
        match = found.page[index - offset]
        return quoted_row(snapshot, match.path, match.line, _inside(holders.name(match.path, match.line), ""))

    title = f"{counted(found.total, 'line')} in {counted(found.files, 'file')}."
    return render_page(" ".join([title, *found.limits]), range(found.total), row, budget, offset)


def _page(title: str, limits: Iterable[str], rows: Sequence[LazyRow], budget: int, offset: int) -> Context:
    return render_page(" ".join([title, *limits]), rows, lambda row: row(), budget, offset)


def _mention_rows(snapshot: Snapshot, mentions: Iterable[Mention]) -> list[LazyRow]:
    return [partial(quoted_row, snapshot, mention.path, mention.line, "spells the name") for mention in mentions]


def _spelled(mentions: Sequence[Mention]) -> str:
    return f" {counted(len(mentions), 'other line spells', 'other lines spell')} the name." if mentions else ""


def _inside(holder: str, otherwise: str = "at top level") -> str:
    return f"in {holder}" if holder else otherwise


def _how(site: CallSite) -> str:
    notes = [] if site.kind == "call" else [site.kind]
    if not site.certain and site.kind != "dispatch":
        notes.append("by name only")
    return f" ({', '.join(notes)})" if notes else ""
