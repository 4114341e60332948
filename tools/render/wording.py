"""The map of an application in words, for commands and tools alike. It counts no tokens, so it is quick to import."""

from collections.abc import Iterator, Sequence

from ...kb.facts import Basis, Column, Site, Trace, Unread
from ...kb.text import counted

_MOST_PLACES = 5


def place(site: Site) -> str:
    return f"{site.path}:{site.line}" + ("" if site.certain else " (uncertain)")


def column_line(column: Column) -> str:
    keys = ["primary key"] * column.primary + [f"-> {column.references}"] * bool(column.references)
    return " ".join(filter(None, [column.name, column.type, *keys]))


def basis_lines(basis: Basis) -> Iterator[str]:
    if basis.frameworks:
        yield f"Recognised: {', '.join(basis.frameworks)}. Tests and vendored code were left out."
    else:
        yield "No framework was recognised; codeken.toml can declare patterns for one of the project's own."
    yield from _unread_lines(basis.unread)
    if basis.unexamined:
        yield f"Not examined, for want of a parser: {_some(basis.unexamined)}"


def trace_lines(trace: Trace, *, with_steps: bool) -> Iterator[str]:
    counts = f"{counted(len(trace.steps), 'step')}, {counted(len({each.name for each in trace.tables}), 'table')}"
    yield f"{trace.start}: {counts} and {counted(len(trace.templates), 'template')} were reached."
    yield from _unread_lines(trace.unread)
    for reached in trace.tables:
        chain = " > ".join(f"{site.symbol} ({site.path}:{site.line})".lstrip() for site in reached.via)
        yield f"{reached.access}s {reached.name}{'' if reached.certain else ' (uncertain)'}: {chain}"
    yield from (f"renders {template}" for template in trace.templates)
    for step in trace.steps if with_steps else ():
        doubt = "" if step.certain else ", uncertain"
        yield f"{'  ' * min(step.depth, 20)}{step.callee} ({step.kind} at {step.path}:{step.line}{doubt})"


def _unread_lines(unread: Sequence[Unread]) -> Iterator[str]:
    for reason in dict.fromkeys(each.reason for each in unread):
        places = [f"{each.path}:{each.line}" for each in unread if each.reason == reason]
        yield f"Could not be read: {reason}, at {_some(places)}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_PLACES
    return ", ".join(names[:_MOST_PLACES]) + (f" and {more} more" if more > 0 else "")
