"""The first page: what the project is, how it is laid out, and where to begin."""

from collections import Counter
from collections.abc import Sequence

from ....kb.text import counted
from ...diagram import draw
from ...summary.plain import extent, language_name
from ...summary.purpose import project_purpose
from .. import markdown as md
from ..contents import Page
from .entrances import declared_commands, front_doors, programs, reading_order, unimported
from .externals import libraries
from .parts import Desk, figure

_PROGRAMS = 15
_LIBRARIES = 25


def overview_page(desk: Desk, page: Page) -> str:
    doors, parts = front_doors(desk.survey), len(desk.contents.components)
    size = md.text(f"{extent(desk.survey, list(desk.snapshot.files))}; {counted(parts, 'component')}.")
    architecture = draw(desk.snapshot, "architecture")
    caption = "An arrow points from a component to one that it uses."
    return md.blocks(
        f"# {md.text(page.title)}",
        f"{size} Before a port or a large change, read the {desk.links.page(desk.contents.risks, 'risks')}.",
        desk.opening(page, md.blocks(*map(desk.quote, project_purpose(desk.snapshot, doors))) or _largest(desk)),
        md.section("Architecture", figure(architecture, caption) or md.fence(architecture.mermaid, "mermaid")),
        _reading_order(desk),
        _components(desk),
        _entry_points(desk, doors),
        _libraries(desk),
        _languages(desk),
        desk.footer(page),
    )


def _largest(desk: Desk) -> str:
    pages = sorted(desk.contents.components, key=lambda page: -_lines(desk, page))[:4]
    return f"No README or package doc says what it is for. Its largest parts: {', '.join(map(desk.links.page, pages))}."


def _lines(desk: Desk, page: Page) -> int:
    return sum(desk.snapshot.files[path].lines for path in page.files)


def _reading_order(desk: Desk) -> str:
    steps = [
        f"{number}. {desk.links.file(path)} in {desk.links.page(desk.contents.page_of[path])}. {desk.about_file(path)}"
        for number, path in enumerate(reading_order(desk.survey, desk.contents), 1)
    ]
    lead = "The most central files, from those that direct the work down to those that the rest relies on."
    return md.section("Reading order", "\n".join(step.rstrip() for step in steps), lead=lead)


def _components(desk: Desk) -> str:
    rows = [
        (
            desk.links.page(page),
            len(page.files),
            _lines(desk, page),
            desk.about_page(page),
        )
        for page in desk.contents.components
    ]
    return md.section("Components", md.table(("Component", "Files", "Lines", "What it is for"), rows))


def _entry_points(desk: Desk, doors: Sequence[str]) -> str:
    starts = programs(desk.survey)
    rows = [
        *((desk.links.cite(span), "command", md.code(text[:200])) for text, span in declared_commands(desk.survey)),
        *((desk.links.cite(span), "program", desk.about_file(span.path)) for span in starts[:_PROGRAMS]),
        *((desk.links.file(path), "package", desk.about_file(path)) for path in doors),
    ]
    rest = [desk.links.cite(span) for span in starts[_PROGRAMS:]]
    listed = {*doors, *(span.path for span in starts)}
    roots = [desk.links.file(path) for path in unimported(desk.survey) if path not in listed]
    return md.section(
        "Entry points",
        md.table(("Where", "Kind", "What it is"), rows) or "The scan found no file that starts as a program.",
        f"More programs: {md.listed(rest, 30)}." if rest else "",
        f"Not imported outside tests, so used from outside, loaded by name, or dead: {md.listed(roots, 10)}."
        if roots
        else "",
    )


def _libraries(desk: Desk) -> str:
    found = libraries(desk.survey, desk.snapshot.files)
    others = [library for library in found if not library.is_standard]
    rows: list[tuple[str, int, str]] = []
    for library in others[:_LIBRARIES]:
        pages = Counter(desk.links.page(desk.contents.page_of[path]) for path in library.users)
        users = md.listed([page for page, _ in pages.most_common()], 4)
        rows.append((desk.links.lines(library.first, md.code(library.name)), len(library.users), users))
    rest = [desk.links.lines(library.first, md.code(library.name)) for library in others[_LIBRARIES:]]
    standard = [md.code(library.name) for library in found if library.is_standard]
    return md.section(
        "External dependencies",
        md.table(("Library", "Files", "Used in"), rows) or "The code imports no other project.",
        f"Less used: {md.listed(rest, 100)}." if rest else "",
        f"From the standard library: {md.listed(standard, 25)}." if standard else "",
    )


def _languages(desk: Desk) -> str:
    files, lines = Counter[str](), Counter[str]()
    for file in desk.snapshot.files.values():
        files[file.language] += 1
        lines[file.language] += file.lines
    rows = [(md.text(language_name(language)), files[language], count) for language, count in lines.most_common()]
    return md.section("Languages and size", md.table(("Language", "Files", "Lines"), rows))
