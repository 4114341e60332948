"""The page of what will make a port or a large change hard."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from ....kb.outline import FUNCTION_KINDS
from ....kb.text import counted
from ....tools.structure import cycles
from ....tools.uses import not_compared
from ...writing.purpose import shorten
from ...writing.survey import Survey
from .. import markdown as md
from ..contents import Page
from .parts import PageContext

_TOP = 12
_ROWS = 100
_LEAST_CLONE = 8


def risks_page(context: PageContext, page: Page) -> str:
    code = context.survey.code_files(context.snapshot.files)
    return md.blocks(
        f"# {page.title}",
        f"What will make {context.links.page(context.contents.overview)} hard to port or to change."
        " Tests and bundled libraries count only among the files that were not read.",
        _cycles(context, code),
        _most_used(context, code),
        _largest(context, code),
        _longest_functions(context, code),
        _clones(context, code),
        _dynamic_loading(context, code),
        _unparsed(context),
        _skipped(context),
        context.footer(page),
    )


def _section(title: str, lead: str, header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> str:
    if not rows:
        return md.section(title, "None found.")
    more = f"And {len(rows) - _ROWS:,} more." if len(rows) > _ROWS else ""
    return md.section(title, md.table(header, rows[:_ROWS]), more, lead=lead)


def _cycles(context: PageContext, code: Sequence[str]) -> str:
    lines = {(edge.source, edge.target): edge.line for edge in reversed(context.survey.edges)}
    rows: list[tuple[int, str, str]] = []
    for group in cycles(context.snapshot, code):
        ranked = context.survey.key_files(group)
        loop = _shortest_loop(context.survey, ranked[0], set(group))
        steps = [context.links.line(source, lines[source, target]) for source, target in pairwise(loop)]
        others = [context.links.file(path) for path in ranked if path not in loop]
        rows.append((len(group), " → ".join([*steps, "back"]), md.listed(others, 8)))
    lead = "The files of a group all reach each other, if only for types. Break the loop, or port them together."
    return _section("Cycles", lead, ("Files", "One loop, by the line of each use", "Also in the group"), rows)


def _shortest_loop(survey: Survey, start: str, group: set[str]) -> list[str]:
    routes, seen = deque([[start]]), {start}
    while routes:
        route = routes.popleft()
        for following in sorted(group.intersection(survey.used(route[-1]))):
            if following == start:
                return [*route, start]
            if following not in seen:
                seen.add(following)
                routes.append([*route, following])
    return [start]


def _most_used(context: PageContext, code: Sequence[str]) -> str:
    users, page_of = context.survey.users, context.contents.page_of
    rows = [
        (
            context.links.file(path),
            len(users(path)),
            len({page_of[user].path for user in users(path)}),
            context.about_file(path),
        )
        for path in sorted(filter(users, code), key=lambda path: -len(users(path)))[:_TOP]
    ]
    lead = "A change to one of these reaches furthest. Port them first, and test them best."
    return _section("Most depended-on files", lead, ("File", "Used by", "In components", "What it holds"), rows)


def _largest(context: PageContext, code: Sequence[str]) -> str:
    files = context.snapshot.files
    rows = [
        (
            context.links.file(path),
            files[path].lines,
            len(context.snapshot.symbols(path)),
            context.links.page(context.contents.page_of[path]),
        )
        for path in sorted(code, key=lambda path: -files[path].lines)[:_TOP]
    ]
    return _section("Largest files", "", ("File", "Lines", "Definitions", "Component"), rows)


def _longest_functions(context: PageContext, code: Sequence[str]) -> str:
    functions = [symbol for path in code for symbol in context.snapshot.symbols(path) if symbol.kind in FUNCTION_KINDS]
    rows = [
        (md.code(symbol.qualified_name), symbol.length, context.links.cite(symbol.span))
        for symbol in sorted(functions, key=lambda symbol: symbol.length, reverse=True)[:_TOP]
    ]
    return _section("Longest functions", "", ("Function", "Lines", "Where"), rows)


def _clones(context: PageContext, code: Sequence[str]) -> str:
    inside = set(code)
    groups = [[member for member in group.members if member.path in inside] for group in context.snapshot.clones()]
    rows = [
        (
            sum(member.length for member in members[1:]),
            md.listed([f"{md.code(m.name)} {context.links.cite(m.span)}" for m in members], 4),
        )
        for members in groups
        if len(members) > 1 and min(member.length for member in members) >= _LEAST_CLONE
    ]
    largest = sorted(rows, key=lambda row: -row[0])[: 2 * _TOP]
    lead = f"{counted(len(rows), 'group')} of {_LEAST_CLONE} lines or more; a fix to one may belong in all."
    rest = " These are the largest, and `codeken clones` lists them all." if len(rows) > len(largest) else ""
    gap = not_compared(context.snapshot, code)
    if gap and not rows:
        return md.section("Clones", f"{gap} None were found in the rest.")
    return _section("Clones", f"{lead}{rest} {gap}".strip(), ("Repeated lines", "Functions"), largest)


def _dynamic_loading(context: PageContext, code: Sequence[str]) -> str:
    rows = [
        (
            context.links.line(path, line),
            md.code(shorten(md.one_line(context.snapshot.lines(path)[line - 1][:400]), 110)),
        )
        for path in code
        for line in context.snapshot.outline(path).dynamic_loads
    ]
    lead = (
        "These lines load or run code that is chosen at run time. Diagrams and lists of users may miss what they reach."
    )
    return _section("Dynamic loading", lead, ("Where", "Code"), rows)


def _unparsed(context: PageContext) -> str:
    rows = [
        (context.links.file(path), md.text(file.notice)) for path, file in context.snapshot.files.items() if file.notice
    ]
    lead = "Their text is stored whole, but definitions and imports in them may be missing from these pages."
    return _section("Files that did not parse fully", lead, ("File", "Why"), rows)


def _skipped(context: PageContext) -> str:
    # Caches and installed packages differ from one checkout to the next, and would make this page stale in each.
    skipped = [skip for skip in context.snapshot.skipped if not skip.reason.startswith("not the project's own")]
    by_reason: dict[str, list[str]] = {}
    for skip in skipped:
        by_reason.setdefault(skip.reason, []).append(md.code(skip.path))
    rows = [(md.text(reason), len(paths), md.listed(paths, 20)) for reason, paths in sorted(by_reason.items())]
    lead = "These are not in the knowledge base, and no page covers them. `codeken files` lists them all."
    return _section("Skipped files", lead, ("Why", "Files", "Which"), rows)
