"""Chooses what a model reads in order to describe some files."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from ...kb.outline import Symbol
from ...kb.records import Span
from ...tools.rendered import citation
from .material import WritingTask, outline_note, size, source_note
from .survey import Survey

_MOST_NEIGHBOURS = 8
_MOST_EXCERPTS = 60


def plan_task(
    survey: Survey, prompt: str, subject: str, paths: Sequence[str], limit: int, *, read_all: bool = False
) -> WritingTask:
    """The whole text, if asked for or if it fits one request; otherwise every file's outline and the key code."""
    snapshot, facts = survey.snapshot, "\n".join(_facts(survey, paths))
    # A model writes up to whatever limit it is given, however little there is to say.
    lines = sum(snapshot.files[path].lines for path in paths)
    words = 100 if lines < 100 else 220 if lines < 400 else 350
    if read_all or sum(snapshot.files[path].size for path in paths) < 4 * limit:
        whole = tuple(source_note(snapshot, path) for path in paths)
        if read_all or size(whole) < 0.75 * limit:
            return WritingTask(prompt, subject, tuple(paths), whole, facts, words=words)
    outlines = tuple(outline_note(snapshot, path) for path in paths)
    return WritingTask(prompt, subject, tuple(paths), outlines, facts, key_code(survey, paths), words)


def key_code(survey: Survey, paths: Sequence[str]) -> tuple[Span, ...]:
    flows = survey.flows(paths, 3)
    steps = [step.callee for flow in flows for step in flow.steps if step.callee.path in paths]
    mixed = chain.from_iterable(zip_longest(survey.key_callables(paths), steps))
    symbols = dict.fromkeys([*(flow.start for flow in flows), *(symbol for symbol in mixed if symbol)])
    spans = [_body(survey, symbol) for symbol in symbols if symbol.kind != "class"][:_MOST_EXCERPTS]
    files = survey.snapshot.files
    return (
        *spans,
        *(Span(path, 1, min(80, files[path].lines)) for path in paths[:20] if not spans and files[path].lines),
    )


def _body(survey: Survey, symbol: Symbol) -> Span:
    """What follows a long docstring, since the outline has the signature and the first sentence."""
    lines = survey.snapshot.lines(symbol.path)
    doc = [line.strip() for line in symbol.doc.split("\n") if line.strip()]
    if len(doc) > 3:
        for number in range(symbol.start_line + len(doc) - 1, symbol.end_line):
            if doc[-1] in lines[number - 1]:
                return Span(symbol.path, number + 1, symbol.end_line)
    return symbol.span


def _facts(survey: Survey, paths: Sequence[str]) -> Iterator[str]:
    inside = set(paths)
    edges = sorted(survey.edges, key=lambda edge: -len(survey.users(edge.target)))
    uses = {edge.target: edge for edge in edges if edge.source in inside and edge.target not in inside}
    users = {e.source: e for e in edges if e.target in inside and e.source not in inside and survey.used(e.source)}
    for edge in [*list(uses.values())[:_MOST_NEIGHBOURS], *list(users.values())[:_MOST_NEIGHBOURS]]:
        yield f"{edge.source} {edge.kind}s {edge.target} {citation(Span(edge.source, edge.line, edge.line))}"
    for flow in survey.flows(paths, 3):
        calls = ", ".join(f"{step.callee.qualified_name} {citation(step.callee.span)}" for step in flow.steps[:8])
        yield f"{flow.start.qualified_name} {citation(flow.start.span)} calls, in order: {calls}"
