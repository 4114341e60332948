"""The first page: what the project is, how it is laid out, and where to begin."""

from collections import Counter
from collections.abc import Sequence

from ....kb.text import counted
from ....tools.uses import not_analysed
from ...diagram import draw
from ...writing.plain import extent, language_name
from ...writing.purpose import project_purpose
from .. import markdown as md
from ..contents import Page
from .application import ways_in
from .entry_points import declared_commands, package_roots, programs, reading_order, unimported
from .externals import libraries
from .parts import PageContext, figure

_PROGRAMS = 15
_LIBRARIES = 25


def overview_page(context: PageContext, page: Page) -> str:
    roots, parts = package_roots(context.survey), len(context.contents.components)
    size = md.text(f"{extent(context.survey, list(context.snapshot.files))}; {counted(parts, 'component')}.")
    architecture = draw(context.snapshot, "architecture")
    caption = "An arrow points from a component to one that it uses."
    return md.blocks(
        f"# {md.text(page.title)}",
        f"{size} Before a port or a large change, read the {context.links.page(context.contents.risks, 'risks')}.",
        _coverage(context),
        context.opening(
            page, md.blocks(*map(context.quote, project_purpose(context.snapshot, roots))) or _largest(context)
        ),
        ways_in(context),
        md.section("Architecture", figure(architecture, caption) or md.fence(architecture.mermaid, "mermaid")),
        _reading_order(context),
        _components(context),
        _unused(context, roots) if context.contents.entries else _entry_points(context, roots),
        _libraries(context),
        _languages(context),
        context.footer(page),
    )


def _coverage(context: PageContext) -> str:
    if gap := not_analysed(context.snapshot):
        return md.text(f"Not analysed: {gap}. What the other files define and use is missing from these pages.")
    return "Every file of code was analysed."


def _largest(context: PageContext) -> str:
    pages = sorted(context.contents.components, key=lambda page: -_lines(context, page))[:4]
    return (
        f"No README or package doc says what it is for. Its largest parts: {', '.join(map(context.links.page, pages))}."
    )


def _lines(context: PageContext, page: Page) -> int:
    return sum(context.snapshot.files[path].lines for path in page.files)


def _reading_order(context: PageContext) -> str:
    links, page_of = context.links, context.contents.page_of
    steps = [
        f"{number}. {links.file(path)} in {links.page(page_of[path])}. {context.about_file(path)}"
        for number, path in enumerate(reading_order(context.survey, context.contents), 1)
    ]
    lead = "The most central files, from those that direct the work down to those that the rest relies on."
    return md.section("Reading order", "\n".join(step.rstrip() for step in steps), lead=lead)


def _components(context: PageContext) -> str:
    rows = [
        (
            context.links.page(page),
            len(page.files),
            _lines(context, page),
            context.about_page(page),
        )
        for page in context.contents.components
    ]
    return md.section("Components", md.table(("Component", "Files", "Lines", "What it is for"), rows))


def _entry_points(context: PageContext, roots: Sequence[str]) -> str:
    starts = programs(context.survey)
    rows = [
        *(
            (context.links.cite(span), "command", md.code(text[:200]))
            for text, span in declared_commands(context.survey)
        ),
        *((context.links.cite(span), "program", context.about_file(span.path)) for span in starts[:_PROGRAMS]),
        *((context.links.file(path), "package", context.about_file(path)) for path in roots),
    ]
    rest = [context.links.cite(span) for span in starts[_PROGRAMS:]]
    return md.section(
        "Entry points",
        md.table(("Where", "Kind", "What it is"), rows) or "The scan found no file that starts as a program.",
        f"More programs: {md.listed(rest, 30)}." if rest else "",
        _unimported(context, roots),
    )


def _unused(context: PageContext, roots: Sequence[str]) -> str:
    return md.section("Files that nothing uses", _unimported(context, roots))


def _unimported(context: PageContext, roots: Sequence[str]) -> str:
    files = [context.links.file(path) for path in unimported(context.survey) if path not in roots]
    lead = "Not imported outside tests, so used from outside, loaded by name, or dead"
    return f"{lead}: {md.listed(files, 10)}." if files else ""


def _libraries(context: PageContext) -> str:
    found = libraries(context.survey, context.snapshot.files)
    others = [library for library in found if not library.is_standard]
    rows: list[tuple[str, int, str]] = []
    for library in others[:_LIBRARIES]:
        pages = Counter(context.links.page(context.contents.page_of[path]) for path in library.users)
        users = md.listed([page for page, _ in pages.most_common()], 4)
        rows.append((context.links.lines(library.first, md.code(library.name)), len(library.users), users))
    rest = [context.links.lines(library.first, md.code(library.name)) for library in others[_LIBRARIES:]]
    standard = [md.code(library.name) for library in found if library.is_standard]
    return md.section(
        "External dependencies",
        md.table(("Library", "Files", "Used in"), rows) or "The code imports no other project.",
        f"Less used: {md.listed(rest, 100)}." if rest else "",
        f"From the standard library: {md.listed(standard, 25)}." if standard else "",
    )


def _languages(context: PageContext) -> str:
    files, lines = Counter[str](), Counter[str]()
    for file in context.snapshot.files.values():
        files[file.language] += 1
        lines[file.language] += file.lines
    rows = [(md.text(language_name(language)), files[language], count) for language, count in lines.most_common()]
    return md.section("Languages and size", md.table(("Language", "Files", "Lines"), rows))
