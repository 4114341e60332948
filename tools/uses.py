"""Who uses this, what would a change break, and who changed it: complete answers, with what they could not see."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from ..kb import InputError, Snapshot
from ..kb.outline import (
    FUNCTION_KINDS,
    Affected,
    CallSite,
    Coverage,
    Dependencies,
    Impact,
    Mention,
    Symbol,
    Unused,
    holders_by_line,
)
from ..kb.paths import role_of
from ..kb.records import History, Match, Span
from ..kb.text import counted

_KINDS_NAMED = 5
_WITH_ROUTINES = ("cobol", "sql", "vue", "svelte")
_NAMES_PER_SEARCH = 25


@dataclass(frozen=True)
class Uses:
    sites: tuple[CallSite, ...]
    mentions: tuple[Mention, ...]
    """The other lines that spell the name."""
    limits: tuple[str, ...]


@dataclass(frozen=True)
class Change:
    subject: str
    impact: Impact
    mentions: tuple[Mention, ...]
    """The lines that spell the changed name, and are not known to use it."""
    limits: tuple[str, ...]
    removed: tuple[Symbol, ...] = ()

    @property
    def totals(self) -> str:
        places, entries, tests = map(len, (self.impact.affected, self.impact.entries, self.impact.tests))
        certain = sum(each.certain for each in self.impact.affected)
        share = f" ({certain} certain)" if certain < places else ""
        return f"{counted(places, 'place')}{share}, {counted(entries, 'entry point')}, {counted(tests, 'test file')}"


@dataclass(frozen=True)
class Matches:
    page: tuple[Match, ...]
    total: int
    files: int
    limits: tuple[str, ...]


def limits(snapshot: Snapshot) -> tuple[str, ...]:
    """A sentence for each way in which a use could be missing from an answer."""
    coverage, found = snapshot.coverage(), list[str]()
    if unanalysed := not_analysed(snapshot):
        found.append(f"Not analysed: {unanalysed}.")
    if coverage.partial:
        found.append(f"{counted(len(coverage.partial), 'file has', 'files have')} syntax that could not be read.")
    if coverage.dynamic:
        found.append(f"{counted(len(coverage.dynamic), 'line loads', 'lines load')} code chosen at run time.")
    return (*found, *_not_stored(snapshot))


def not_analysed(snapshot: Snapshot) -> str:
    """Such as `3 of 40 code files (2 sql, 1 tmpl), so 91% of the code's lines are covered`. Empty if all were."""
    coverage = snapshot.coverage()
    if not coverage.unanalysed:
        return ""
    kinds = [f"{count:,} {kind}" for kind, count in sorted(coverage.unanalysed.items(), key=lambda item: -item[1])]
    named = ", ".join([*kinds[:_KINDS_NAMED], "…"] if kinds[_KINDS_NAMED:] else kinds)
    share = covered_percent(coverage)
    missing = coverage.files - coverage.analysed_files
    return f"{missing:,} of {coverage.files:,} code files ({named}), so {share}% of the code's lines are covered"


def covered_percent(coverage: Coverage) -> int:
    """Rounded down, so that it is 100 only if nothing is missing."""
    return min(100 * coverage.analysed_lines // max(coverage.lines, 1), 99) if coverage.unanalysed else 100


def unanalysed_among(snapshot: Snapshot, paths: Iterable[str]) -> tuple[str, ...]:
    """Says so if what some of these files use, and what uses them, is not known."""
    unknown = [path for path in paths if not snapshot.is_analysed(path)]
    if len(unknown) == 1:
        return (f"{unknown[0]} was not analysed, so its uses and users are not known.",)
    return (f"{len(unknown):,} of these files were not analysed, such as {unknown[0]}.",) if unknown else ()


def not_compared(snapshot: Snapshot, paths: Iterable[str]) -> str:
    """Copies are found in syntax trees, which some scanners do not make. Empty if every language here has one."""
    samples = {snapshot.files[path].language: path for path in paths if snapshot.is_analysed(path)}
    treeless = sorted(name for name, path in samples.items() if name in _WITH_ROUTINES and not snapshot.tree(path))
    return f"Not searched for copies: code in {', '.join(treeless)}." if treeless else ""


def callers(snapshot: Snapshot, name: str) -> Uses:
    """Each line once, even if it may reach several definitions of the name. The certain ones come first."""
    sites, by_place = snapshot.callers(name), dict[tuple[str, int, str], CallSite]()
    for site in sites:
        by_place.setdefault((site.path, site.line, site.caller), site)
    notes = (*_unnamed_calls(snapshot, name, sites), *(() if sites else _other_ways(snapshot, name)), *limits(snapshot))
    return Uses(tuple(by_place.values()), tuple(snapshot.mentions(name, sites)), notes)


def _unnamed_calls(snapshot: Snapshot, name: str, sites: Iterable[CallSite]) -> Iterator[str]:
    if symbol := next(filter(snapshot.graph.hierarchy.is_implicit, snapshot.graph.find(name)), None):
        follow = f"; `impact {symbol.qualified_name}` follows what may run it" if symbol.parent else ""
        yield f"The language or a framework calls {symbol.name} with no line that names it{follow}."
        if any(site.kind == "reference" and not site.certain for site in sites):
            yield "A possible reference may be just a file's first line that makes an object of its class."


def _other_ways(snapshot: Snapshot, name: str) -> Iterator[str]:
    """How a function that no line uses may run all the same."""
    functions = [symbol for symbol in snapshot.graph.find(name) if symbol.kind in FUNCTION_KINDS]
    if any(map(snapshot.application.is_handler, functions)):
        yield "It is an entry point; `entries` says of what."
    for start, line in snapshot.graph.indirect.starts_of({symbol.name for symbol in functions}):
        yield f"A name that begins with {start} is put together at {line.path}:{line.line}."


def callees(snapshot: Snapshot, name: str) -> Uses:
    sites = tuple(snapshot.callees(name))
    found = _definitions(snapshot, name)
    paths = dict.fromkeys(symbol.path for symbol in found) or [snapshot.resolve(name)]
    notes = [*unanalysed_among(snapshot, paths), "Calls of libraries and built-in functions are not listed."]
    callers = dict.fromkeys((symbol.path, symbol.qualified_name) for symbol in found) or [(*paths, "")]
    if unsettled := sum(snapshot.graph.unsettled_calls(*caller) for caller in callers):
        notes.append(f"{counted(unsettled, 'call')} could not be settled, and may be missing or matched by name only.")
    return Uses(sites, (), tuple(notes))


def impact(snapshot: Snapshot, name: str) -> Change:
    found = snapshot.impact(name)
    if name not in snapshot.files and (tables := snapshot.application.tables_meant(name)):
        listed = {(each.path, each.line) for each in found.affected}
        matches = (match for table in tables for match in snapshot.grep(table.name, ignore_case=True, word=True))
        mentions = tuple(Mention(match.path, match.line) for match in matches if (match.path, match.line) not in listed)
    elif _definitions(snapshot, name):
        mentions = tuple(snapshot.mentions(name))
    else:
        mentions = file_mentions(snapshot, snapshot.resolve(name), besides={each.path for each in found.affected})
    return Change(name, found, mentions, _impact_limits(snapshot, found))


def impact_of_diff(snapshot: Snapshot, rev: str) -> Change:
    """What was removed has no users in the graph any more, so the lines that still spell its name stand for them."""
    diff = snapshot.diff(rev)
    found = _with_mentions(
        snapshot, snapshot.impact_of_lines(diff.spans), _dangling(snapshot, diff.removed, diff.deleted)
    )
    files = {*diff.deleted, *(each.path for each in (*diff.spans, *diff.removed))}
    subject = f"the changes to {counted(len(files), 'file')} since {diff.base[:12]}"
    unknown = found.unanalysed[:_NAMES_PER_SEARCH]
    mentions = tuple(dict.fromkeys(mention for path in unknown for mention in file_mentions(snapshot, path)))
    notes = _impact_limits(snapshot, found)
    return Change(subject, found, mentions, notes, diff.removed)


def _impact_limits(snapshot: Snapshot, found: Impact) -> tuple[str, ...]:
    notes = (*unanalysed_among(snapshot, found.unanalysed), *limits(snapshot))
    if not found.is_cut_short:
        return notes
    steps = counted(found.affected[-1].depth, "step")
    return (f"It reaches so much that the walk stopped after {steps}: run every test.", *notes)


def unused(snapshot: Snapshot, within: str | None) -> Unused:
    found, paths = snapshot.unused(), set(snapshot.select(within))
    return replace(found, symbols=tuple(symbol for symbol in found.symbols if symbol.path in paths))


def dependency_limits(
    snapshot: Snapshot, scope: str | None, found: Dependencies
) -> tuple[tuple[Mention, ...], tuple[str, ...]]:
    """For a file with no known user, the lines that spell its name; and what the edges of any scope may lack."""
    paths = snapshot.select(scope)
    if scope is None or len(paths) != 1:
        return (), limits(snapshot)
    is_used = any(edge.target in paths for edge in found.edges)
    return () if is_used else file_mentions(snapshot, paths[0]), (*unanalysed_among(snapshot, paths), *limits(snapshot))


def file_mentions(snapshot: Snapshot, path: str, besides: Iterable[str] = ()) -> tuple[Mention, ...]:
    """The lines of other files that spell this one's name."""
    known = {path, *besides}
    matches = snapshot.grep(posixpath.basename(path), word=True)
    return tuple(Mention(match.path, match.line) for match in matches if match.path not in known)


def history(snapshot: Snapshot, place: str) -> History:
    """`place` is a file, `FILE:START-END`, `FILE:LINE` or a definition."""
    if place not in snapshot.files and (lines := re.fullmatch(r"\[?(.+):(\d{1,9})(?:-(\d{1,9}))?\]?", place)):
        path, start, end = snapshot.resolve(lines[1]), int(lines[2]), int(lines[3] or lines[2])
        if not 1 <= start <= min(end, length := snapshot.files[path].lines):
            raise InputError(f"{path} has {counted(length, 'line')}, so it has no lines {start}-{end}")
        return snapshot.history(path, [Span(path, start, min(end, length))])
    found = _definitions(snapshot, place)
    if len(paths := sorted({symbol.path for symbol in found})) > 1:
        choices = ", ".join(f"{path}:{place}" for path in paths[:_KINDS_NAMED])
        raise InputError(f"{len(paths)} files define {place}; name one, such as {choices}")
    if found:
        return snapshot.history(paths[0], [Span(symbol.path, symbol.lead_line, symbol.end_line) for symbol in found])
    try:
        path = snapshot.resolve(place)
    except InputError as error:
        raise InputError(f"the project defines no {place}, and as a file: {error}") from None
    return snapshot.history(path)


def count_matches(snapshot: Snapshot, matches: Iterable[Match], offset: int = 0, limit: int | None = None) -> Matches:
    """Counts them all, and keeps one page."""
    page, total, files = list[Match](), 0, set[str]()
    for total, match in enumerate(matches, 1):
        files.add(match.path)
        if total > offset and (limit is None or len(page) < limit):
            page.append(match)
    return Matches(tuple(page), total, len(files), _not_stored(snapshot))


class Holders:
    """Names the definition that holds a line."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_line = lru_cache(8)(self._holders_in)

    def name(self, path: str, line: int) -> str:
        holder = self._by_line(path).get(line)
        return holder.qualified_name if holder else ""

    def _holders_in(self, path: str) -> dict[int, Symbol]:
        return holders_by_line(self._snapshot.definitions(path).symbols)


def _definitions(snapshot: Snapshot, name: str) -> list[Symbol]:
    return [] if name in snapshot.files else [found for found in snapshot.graph.find(name) if found.kind != "section"]


def _not_stored(snapshot: Snapshot) -> tuple[str, ...]:
    unread = sum(not skip.reason.startswith(("binary", "not the project's own")) for skip in snapshot.skipped)
    return (f"{counted(unread, 'file was', 'files were')} not indexed; `codeken files` says why.",) if unread else ()


def _dangling(snapshot: Snapshot, removed: Iterable[Symbol], deleted: Iterable[str]) -> Iterator[tuple[Match, str]]:
    """Each line of code that spells a removed name, unless it certainly means another definition of that name."""
    gone = {(symbol.path, symbol.qualified_name): symbol for symbol in removed}
    names = {symbol.name for symbol in gone.values() if (symbol.path, symbol.parent) not in gone}
    names |= {posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0] for path in deleted}
    explained: set[tuple[str, int, str]] = set()
    for name in (name for name in names if name and snapshot.graph.find(name)):
        explained |= {(site.path, site.line, name) for site in snapshot.callers(name) if site.certain}
        explained |= {(symbol.path, symbol.start_line, name) for symbol in snapshot.graph.find(name)}
    remaining = iter(sorted(names - {""}))
    while batch := list(islice(remaining, _NAMES_PER_SEARCH)):
        pattern = "|".join(map(re.escape, batch))
        for match in snapshot.grep(pattern, regex=True, word=True):
            spelled = re.findall(rf"(?<!\w)(?:{pattern})(?!\w)", match.text)
            name = next((name for name in spelled if (match.path, match.line, name) not in explained), None)
            if name and role_of(match.path) not in ("prose", "history"):
                yield match, name


def _with_mentions(snapshot: Snapshot, known: Impact, dangling: Iterable[tuple[Match, str]]) -> Impact:
    """Add these lines as uncertain users, and then what depends on them."""
    holders = Holders(snapshot)
    lines = [Affected(m.path, m.line, holders.name(m.path, m.line), False, "mention", 1, n, None) for m, n in dangling]
    if not lines:
        return known
    further = snapshot.impact_of_lines(Span(line.path, line.line, line.line) for line in lines)
    first = {line.symbol or line.path: line for line in reversed(lines)}
    seen = {(each.path, each.symbol) for each in (*known.affected, *lines)}
    steps: dict[Affected, Affected | None] = dict.fromkeys(lines)
    steps |= {each: None if each.via is None else known.affected[each.via] for each in known.affected}
    by_holder = {(each.path, each.symbol): each for each in steps}
    for each in (each for each in further.affected if (each.path, each.symbol) not in seen):
        used = None if each.via is None else further.affected[each.via]
        previous = by_holder[used.path, used.symbol] if used else first.get(each.uses)
        by_holder[each.path, each.symbol] = step = replace(each, certain=False, depth=each.depth + 1)
        steps[step] = previous
    places = {each: place for place, each in enumerate(sorted(steps, key=lambda each: each.depth))}
    return replace(
        known,
        affected=tuple(replace(each, via=places[via] if (via := steps[each]) else None) for each in places),
        entries=tuple(dict.fromkeys((*known.entries, *further.entries))),
        tests=tuple(dict.fromkeys((*known.tests, *further.tests))),
    )
