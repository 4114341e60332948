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
from ...summary.plain import extent
from ...summary.purpose import described, file_purpose, first_paragraph, group_purpose, shorten
from ...summary.survey import Flow
from .. import markdown as md
from ..contents import Page
from ..prose import inline
from .externals import libraries
from .parts import Desk, figure, gist

_TYPES = 8
_MEMBERS = 7
_FUNCTIONS = 12
_FLOWS = 3
_STEPS = 10


def component_page(desk: Desk, page: Page) -> str:
    is_code = page.component is not None and page.component.kind == "code"
    return md.blocks(
        f"# {md.text(page.title)}",
        f"Part of {desk.links.page(desk.contents.overview)}: {md.text(extent(desk.survey, page.files))}.",
        desk.opening(page, _purpose(desk, page)),
        _diagram(desk, page) if is_code else "",
        _definitions(desk, page) if is_code else "",
        _flows(desk, page) if is_code else "",
        _uses(desk, page),
        _used_by(desk, page),
        _files(desk, page),
        desk.footer(page),
    )


def _purpose(desk: Desk, page: Page) -> str:
    central = desk.survey.key_files(page.files)[:4] if len(page.files) > 4 else []
    purpose = group_purpose(desk.snapshot, page.files)
    return md.blocks(
        desk.quote(purpose) or ("" if central else desk.about_page(page)),
        desk.synopsis(purpose),
        "Its most central files:" if central else "",
        md.bullets(f"{desk.links.file(path)}: {desk.about_file(path)}".removesuffix(": ") for path in central),
    )


def _diagram(desk: Desk, page: Page) -> str:
    files = desk.survey.code_files(page.files)
    imports = draw(desk.snapshot, "dependencies", files, max_nodes=16, max_edges=24)
    if not imports.edges:
        imports = draw(desk.snapshot, "dependencies", desk.survey.key_files(files)[:1], max_nodes=16, max_edges=24)
    cycles = " Orange marks a cycle." if any(arrow.in_cycle for arrow in imports.edges) else ""
    drawn = figure(imports, f"An arrow points from a file to one that it uses.{cycles}")
    if not drawn:
        classes = draw(desk.snapshot, "classes", files)
        drawn = md.fence(classes.mermaid if classes.nodes else imports.mermaid, "mermaid")
    return md.section("Structure", drawn)


def _definitions(desk: Desk, page: Page) -> str:
    types = desk.survey.key_types(page.files)
    functions = desk.survey.key_functions(page.files)
    functions = ([symbol for symbol in functions if symbol.public] if types else _shown(functions))[:_FUNCTIONS]
    others = [desk.links.symbol(symbol) for symbol in _shown(types)[_TYPES:]]
    return md.blocks(
        md.section(
            "Main types",
            *(_type(desk, symbol, alone=len(types) == 1) for symbol in _shown(types)[:_TYPES]),
            md.section("Other types", md.listed(others, 30), level=3),
        ),
        md.section("Main functions", _signatures(desk, "Function", functions)),
    )


def _type(desk: Desk, symbol: Symbol, *, alone: bool) -> str:
    members = _shown(desk.survey.key_members(symbol))
    most = _MEMBERS * (3 if alone else 1)
    callables = [member for member in members if member.kind != "property"]
    properties = [desk.links.symbol(member, member.name) for member in members if member.kind == "property"]
    inherited = [each for each in desk.snapshot.graph.inheritance(symbol.path) if each.child == symbol]
    bases = [desk.links.symbol(each.base) if each.base else md.code(each.base_name) for each in inherited]
    rest = [desk.links.symbol(member, member.name) for member in callables[most:]]
    doc, purpose = first_paragraph(symbol.doc), file_purpose(desk.snapshot, symbol.path)
    return md.blocks(
        f"### {md.code(symbol.qualified_name)}",
        inline(described(desk.snapshot, purpose).text if purpose and purpose.text == doc else doc),
        f"Defined at {desk.links.cite(symbol.span)}." + (f" Extends {md.listed(bases, 5)}." if bases else ""),
        _signatures(desk, "Member", sorted(callables[:most], key=lambda member: member.start_line)),
        f"Also: {md.listed(rest, 12)}." if rest else "",
        f"Properties: {md.listed(properties, 12)}." if properties else "",
    )


def _shown(symbols: Sequence[Symbol]) -> list[Symbol]:
    return [symbol for symbol in symbols if symbol.public] or list(symbols)


def _signatures(desk: Desk, heading: str, symbols: Sequence[Symbol]) -> str:
    rows = ((desk.links.symbol(s, _signature(s)), gist(s)) for s in symbols)
    return md.table((heading, "What it does"), rows)


def _signature(symbol: Symbol) -> str:
    """Without a Perl prototype, which only repeats the parameters."""
    return shorten(re.sub(r" :prototype\([^()]*\)", "", md.one_line(symbol.signature or symbol.name)), 140)


def _flows(desk: Desk, page: Page) -> str:
    flows = desk.survey.flows(page.files, _FLOWS)
    lead = "The functions that direct the most work, with the calls that the scan is certain of, in source order."
    return md.section("Main flows", *(_flow(desk, flow, drawn=flow is flows[0]) for flow in flows), lead=lead)


def _flow(desk: Desk, flow: Flow, *, drawn: bool) -> str:
    start = flow.start
    rows = [
        (desk.links.lines(Span(s.path, s.line, s.line), str(s.line)), desk.links.symbol(s.callee), gist(s.callee))
        for s in flow.steps[:_STEPS]
    ]
    rest = [desk.links.symbol(step.callee) for step in flow.steps[_STEPS:]]
    sequence = drawn and _draw_calls(desk.snapshot, start)
    return md.blocks(
        f"### From {md.code(start.qualified_name)}",
        f"{gist(start)} {desk.links.cite(start.span)}".lstrip(),
        md.table(("Line", "Calls", "What it does"), rows),
        f"Then {md.listed(rest, 10)}." if rest else "",
        figure(sequence, "Two levels of calls. A dashed arrow is a match by name alone.") if sequence else "",
    )


def _draw_calls(snapshot: Snapshot, start: Symbol) -> Diagram:
    return build(snapshot, "sequence", Scope(start.qualified_name, (start.path,), (start,)), Size(nodes=6, edges=20))


def _uses(desk: Desk, page: Page) -> str:
    inside = set(page.files)
    edges = [edge for edge in desk.survey.edges if edge.source in inside and edge.target not in inside]
    outside = [
        desk.links.lines(each.first, md.code(each.name))
        for each in libraries(desk.survey, page.files)
        if not each.is_standard
    ]
    return md.section(
        "What it uses",
        _neighbours(desk, edges, lambda edge: edge.target, "Its files most used here"),
        f"From outside the project: {md.listed(outside, 30)}." if outside else "",
    ) or md.section("What it uses", "Nothing else in the project." if desk.survey.code_files(page.files) else "")


def _used_by(desk: Desk, page: Page) -> str:
    inside = set(page.files)
    edges = [edge for edge in desk.survey.edges if edge.target in inside and edge.source not in inside]
    nothing = "No other component imports it." if desk.survey.code_files(page.files) else ""
    return md.section(
        "What uses it", _neighbours(desk, edges, lambda edge: edge.source, "Files here that it uses most") or nothing
    )


def _neighbours(desk: Desk, edges: Sequence[Edge], far_end: Callable[[Edge], str], heading: str) -> str:
    bundles: dict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        bundles[desk.contents.page_of[far_end(edge)].path].append(edge)
    rows: list[tuple[str, int, str, str]] = []
    for bundle in bundles.values():
        pairs = sorted({(edge.source, edge.target) for edge in bundle})
        targets = [path for path, _ in Counter(target for _, target in pairs).most_common()]
        proof = next(edge for edge in bundle if edge.target == targets[0])
        files = md.listed([desk.links.file(path, _short_name(path)) for path in targets], 3)
        neighbour = desk.links.page(desk.contents.page_of[far_end(proof)])
        rows.append((neighbour, len(pairs), files, desk.links.line(proof.source, proof.line)))
    rows.sort(key=lambda row: (-row[1], row[0]))
    return md.table(("Component", "Imports", heading, "For example"), rows)


def _files(desk: Desk, page: Page) -> str:
    folder = commonpath([dirname(path) for path in page.files])
    rows = [
        (
            desk.links.file(path, path.removeprefix(f"{folder}/")),
            desk.snapshot.files[path].lines,
            len(desk.survey.users(path)),
            desk.about_file(path),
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
