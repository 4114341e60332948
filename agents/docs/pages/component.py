"""The page of one component."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from posixpath import commonpath, dirname

from ....kb import Snapshot
from ....kb.outline import Edge, Symbol
from ....kb.records import Span
from ...diagram import Diagram, draw
from ...diagram.draw import build
from ...diagram.figure import Size
from ...diagram.scope import Scope
from ...writing.plain import extent
from ...writing.purpose import described, file_purpose, first_paragraph, group_purpose, shorten
from ...writing.survey import Flow
from .. import markdown as md
from ..contents import Page
from ..prose import inline
from .externals import libraries
from .parts import PageContext, doc_summary, figure

_TYPES = 8
_MEMBERS = 7
_FUNCTIONS = 12
_FLOWS = 3
_STEPS = 10


def component_page(context: PageContext, page: Page) -> str:
    is_code = page.component is not None and page.component.kind == "code"
    return md.blocks(
        f"# {md.text(page.title)}",
        f"Part of {context.links.page(context.contents.overview)}: {md.text(extent(context.survey, page.files))}.",
        context.opening(page, _purpose(context, page)),
        _diagram(context, page) if is_code else "",
        _definitions(context, page) if is_code else "",
        _flows(context, page) if is_code else "",
        _uses(context, page),
        _used_by(context, page),
        _files(context, page),
        context.footer(page),
    )


def _purpose(context: PageContext, page: Page) -> str:
    central = context.survey.key_files(page.files)[:4] if len(page.files) > 4 else []
    purpose = group_purpose(context.snapshot, page.files)
    return md.blocks(
        context.quote(purpose) or ("" if central else context.about_page(page)),
        context.synopsis(purpose),
        "Its most central files:" if central else "",
        md.bullets(f"{context.links.file(path)}: {context.about_file(path)}".removesuffix(": ") for path in central),
    )


def _diagram(context: PageContext, page: Page) -> str:
    files = context.survey.code_files(page.files)
    whole = draw(context.snapshot, "dependencies", files, max_nodes=16, max_edges=24)
    central = context.survey.key_files(files)[:1]
    imports = whole if whole.edges else draw(context.snapshot, "dependencies", central, max_nodes=16, max_edges=24)
    lead = "" if whole.edges or not files[1:] else "No file here uses another, so only the most central is shown. "
    cycles = " Orange marks a cycle." if any(arrow.in_cycle for arrow in imports.edges) else ""
    drawn = figure(imports, f"{lead}An arrow points from a file to one that it uses.{cycles}")
    if not drawn:
        classes = draw(context.snapshot, "classes", files)
        drawn = md.fence(classes.mermaid if classes.nodes else whole.mermaid, "mermaid")
    return md.section("Structure", drawn)


def _definitions(context: PageContext, page: Page) -> str:
    types = context.survey.key_types(page.files)
    functions = context.survey.key_functions(page.files)
    functions = ([symbol for symbol in functions if symbol.public] if types else _shown(functions))[:_FUNCTIONS]
    others = [context.links.symbol(symbol) for symbol in _shown(types)[_TYPES:]]
    is_mainframe = any(context.snapshot.files[symbol.path].language in ("cobol", "jcl") for symbol in types)
    noun = "definitions" if is_mainframe else "types"
    return md.blocks(
        md.section(
            f"Main {noun}",
            *(_type(context, symbol, alone=len(types) == 1) for symbol in _shown(types)[:_TYPES]),
            md.section(f"Other {noun}", md.listed(others, 30), level=3),
        ),
        md.section("Main functions", _signatures(context, "Function", functions)),
    )


def _type(context: PageContext, symbol: Symbol, *, alone: bool) -> str:
    members = _shown(context.survey.key_members(symbol))
    most = _MEMBERS * (3 if alone else 1)
    callables = [member for member in members if member.kind != "property"]
    properties = [context.links.symbol(member, member.name) for member in members if member.kind == "property"]
    inherited = [each for each in context.snapshot.graph.inheritance(symbol.path) if each.child == symbol]
    bases = [context.links.symbol(each.base) if each.base else md.code(each.base_name) for each in inherited]
    rest = [context.links.symbol(member, member.name) for member in callables[most:]]
    doc, purpose = first_paragraph(symbol.doc), file_purpose(context.snapshot, symbol.path)
    return md.blocks(
        f"### {md.code(symbol.qualified_name)}",
        inline(described(context.snapshot, purpose).text if purpose and purpose.text == doc else doc),
        f"Defined at {context.links.cite(symbol.span)}." + (f" Inherits from {md.listed(bases, 5)}." if bases else ""),
        _signatures(context, "Member", sorted(callables[:most], key=lambda member: member.start_line)),
        f"Also: {md.listed(rest, 12)}." if rest else "",
        f"Properties: {md.listed(properties, 12)}." if properties else "",
    )


def _shown(symbols: Sequence[Symbol]) -> list[Symbol]:
    return [symbol for symbol in symbols if symbol.public] or list(symbols)


def _signatures(context: PageContext, heading: str, symbols: Sequence[Symbol]) -> str:
    rows = ((context.links.symbol(s, _signature(s)), doc_summary(s)) for s in symbols)
    return md.table((heading, "What it does"), rows)


def _signature(symbol: Symbol) -> str:
    """Without a Perl prototype, which only repeats the parameters."""
    return shorten(re.sub(r" :prototype\([^()]*\)", "", md.one_line(symbol.signature or symbol.name)), 140)


def _flows(context: PageContext, page: Page) -> str:
    flows = context.survey.flows(page.files, _FLOWS)
    lead = "The functions that direct the most work, with the calls that the scan is certain of, in source order."
    return md.section("Main flows", *(_flow(context, flow, drawn=flow is flows[0]) for flow in flows), lead=lead)


def _flow(context: PageContext, flow: Flow, *, drawn: bool) -> str:
    start = flow.start
    rows = [
        (
            context.links.lines(Span(s.path, s.line, s.line), str(s.line)),
            context.links.symbol(s.callee),
            doc_summary(s.callee),
        )
        for s in flow.steps[:_STEPS]
    ]
    rest = [context.links.symbol(step.callee) for step in flow.steps[_STEPS:]]
    sequence = drawn and _draw_calls(context.snapshot, start)
    return md.blocks(
        f"### From {md.code(start.qualified_name)}",
        f"{doc_summary(start)} {context.links.cite(start.span)}".lstrip(),
        md.table(("Line", "Calls", "What it does"), rows),
        f"Then {md.listed(rest, 10)}." if rest else "",
        figure(sequence, "Two levels of calls. A dashed arrow is a match by name alone.") if sequence else "",
    )


def _draw_calls(snapshot: Snapshot, start: Symbol) -> Diagram:
    return build(snapshot, "sequence", Scope(start.qualified_name, (start.path,), (start,)), Size(nodes=6, edges=20))


def _uses(context: PageContext, page: Page) -> str:
    inside = set(page.files)
    edges = [edge for edge in context.survey.edges if edge.source in inside and edge.target not in inside]
    outside = [
        context.links.lines(each.first, md.code(each.name))
        for each in libraries(context.survey, page.files)
        if not each.is_standard
    ]
    return md.section(
        "What it uses",
        _neighbours(context, edges, lambda edge: edge.target, "Its files most used here"),
        f"From outside the project: {md.listed(outside, 30)}." if outside else "",
    ) or md.section("What it uses", "Nothing else in the project." if context.survey.code_files(page.files) else "")


def _used_by(context: PageContext, page: Page) -> str:
    inside = set(page.files)
    edges = [edge for edge in context.survey.edges if edge.target in inside and edge.source not in inside]
    nothing = "No use of it was found in another component." if context.survey.code_files(page.files) else ""
    return md.section(
        "What uses it", _neighbours(context, edges, lambda edge: edge.source, "Files here that it uses most") or nothing
    )


def _neighbours(context: PageContext, edges: Sequence[Edge], far_end: Callable[[Edge], str], heading: str) -> str:
    by_page: dict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        by_page[context.contents.page_of[far_end(edge)].path].append(edge)
    rows: list[tuple[str, int, str, str]] = []
    for imports in by_page.values():
        pairs = sorted({(edge.source, edge.target) for edge in imports})
        targets = [path for path, _ in Counter(target for _, target in pairs).most_common()]
        proof = next(edge for edge in imports if edge.target == targets[0])
        files = md.listed([context.links.file(path, _short_name(path)) for path in targets], 3)
        neighbour = context.links.page(context.contents.page_of[far_end(proof)])
        rows.append((neighbour, len(pairs), files, context.links.line(proof.source, proof.line)))
    rows.sort(key=lambda row: (-row[1], row[0]))
    return md.table(("Component", "Uses", heading, "For example"), rows)


def _files(context: PageContext, page: Page) -> str:
    folder = commonpath([dirname(path) for path in page.files])
    rows = [
        (
            context.links.file(path, path.removeprefix(f"{folder}/")),
            context.snapshot.files[path].lines,
            len(context.survey.users(path)) or (0 if context.snapshot.is_analysed(path) else "not analysed"),
            context.about_file(path),
        )
        for path in page.files
    ]
    return md.section(
        "Files",
        md.table(("File", "Lines", "Used by", "What it holds"), rows),
        lead=f"In {md.code(folder + '/')}:" if folder else "",
    )


def _short_name(path: str) -> str:
    """A file's name, with its folder if the name alone says nothing."""
    *folders, name = path.split("/")
    return "/".join([*folders[-1:], name]) if name.startswith(("__init__.", "index.", "mod.", "base.")) else name
