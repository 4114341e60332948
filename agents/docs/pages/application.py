"""The map of an application: what it does for whom, and the pages of its entry points, data and settings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ....kb.facts import Entry, Reached, Site, Topic
from ....kb.text import counted
from ....tools.render.wording import basis_lines
from ...diagram import draw
from .. import markdown as md
from ..contents import Page
from .parts import PageContext, doc_summary, figure

_KINDS = {
    "route": ("route", "browsers and other HTTP clients"),
    "cgi": ("CGI program", "browsers, through the web server"),
    "page": ("page", "browsers, through the web server"),
    "transaction": ("CICS transaction", "terminals and other CICS programs"),
    "job": ("JCL job", "operators and the batch scheduler"),
    "scheduled": ("scheduled job", "the clock"),
    "queued": ("queued job", "messages on a queue"),
    "command": ("command", "operators, in a shell"),
    "program": ("COBOL program", "no job or program in this code"),
    "script": ("script", "operators and developers, in a shell"),
}
_MOST_AREAS = 12
_MOST_TRACED = 500
_MATRIX_COLUMNS = 8
_LONGEST_CHAIN = 8
"""In a large application, a longer chain of calls leads from anywhere to nearly every table."""
_SITES = 4


def ways_in(context: PageContext) -> str:
    """For the overview. Empty for a library, whose few scripts are not what it is for."""
    contents, application = context.contents, context.snapshot.application
    sizes = (
        (contents.entries, counted(len(application.entries), "entry point")),
        (contents.data, _count_tables(context)),
        (contents.settings, counted(len(application.settings), "setting")),
    )
    pages = [context.links.page(page, size) for page, size in sizes if page]
    found = f"The code has {', '.join(pages)}." if pages else ""
    if contents.entries is None:
        return found
    kinds = Counter(entry.kind for entry in application.entries)
    rows = [(counted(count, _KINDS[kind][0]), _KINDS[kind][1]) for kind, count in kinds.items()]
    return md.section("What it does", found, md.table(("Ways in", "Started by"), rows), _areas(context))


def entries_page(context: PageContext, page: Page) -> str:
    by_kind: defaultdict[str, list[tuple[str, str, str, str]]] = defaultdict(list)
    for entry in context.snapshot.application.entries:
        place = context.links.line(entry.path, entry.line)
        handler = md.code(entry.symbol) if entry.symbol and entry.symbol != entry.name else ""
        row = md.code(entry.name), handler if entry.has_handler else "not found", place, _purpose(context, entry)
        by_kind[entry.kind].append(row)
    header = ("Entry point", "Handler", "Where", "What it says of itself")
    sections = (md.section(f"{_capital(_KINDS[kind][0])}s", md.table(header, rows)) for kind, rows in by_kind.items())
    lead = "How work comes in. `codeken trace NAME` follows one of these to its tables and templates."
    return md.blocks(f"# {page.title}", lead, *sections, _basis(context, "entries"), context.footer(page))


def data_page(context: PageContext, page: Page) -> str:
    rows = [
        (
            md.code(table.name),
            table.kind,
            len(table.columns) or "",
            _places(context, table.defined, 1),
            _files(context, table.writers),
            _files(context, table.readers),
        )
        for table in context.snapshot.application.tables
    ]
    return md.blocks(
        f"# {page.title}",
        f"{_capital(_count_tables(context))}. `codeken tables NAME` lists every line that touches one.",
        md.section("Keys", figure(draw(context.snapshot, "data"), "An arrow is a foreign key.")),
        _matrix(context),
        md.section("Tables", md.table(("Name", "Kind", "Columns", "Defined", "Written in", "Read in"), rows)),
        _basis(context, "tables"),
        context.footer(page),
    )


def settings_page(context: PageContext, page: Page) -> str:
    def section(title: str, kind: str) -> str:
        settings = (setting for setting in context.snapshot.application.settings if setting.kind == kind)
        rows = [(md.code(s.name), _places(context, s.defined, 2), _files(context, s.readers)) for s in settings]
        return md.section(title, md.table(("Name", "Set", "Read in"), rows))

    return md.blocks(
        f"# {page.title}",
        "Values are left out, as they may be secrets. A setting with no reader here may be read by a framework.",
        section("Environment variables", "environment"),
        section("Configuration keys", "config"),
        _basis(context, "config"),
        context.footer(page),
    )


def _areas(context: PageContext) -> str:
    """Routes by the start of their address, and other entry points one by one, with the tables that they change."""
    entries = [e for e in context.snapshot.application.entries[:_MOST_TRACED] if e.has_handler and e.kind != "script"]
    areas: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        areas[_area(entry)].append(entry)
    written = {
        name: sorted({r.name for e in members for r in _reached(context, e) if r.access == "write" and r.certain})
        for name, members in areas.items()
    }

    ranked = sorted(areas, key=lambda name: (len(areas[name]), len(written[name])), reverse=True)
    main = {name for kind in _KINDS for name in [n for n in ranked if areas[n][0].kind == kind][:_MOST_AREAS]}
    rows = [
        (
            md.code(name),
            counted(len(members), _KINDS[members[0].kind][0]),
            _files(context, [Site(entry.path, entry.line) for entry in members], 2),
            _purpose(context, members[0]) if len(members) == 1 else "",
            md.listed([md.code(table) for table in written[name]], 5),
        )
        for name, members in areas.items()
        if name in main
    ]
    some = f", {len(main)} of {len(areas):,}: the largest and those that write most" * (len(areas) > len(main))
    table = md.table(("Area", "Holds", "Handled in", "What it says of itself", "May write"), rows)
    return table and md.blocks(
        f"Its areas{some}. Only writes that a short and certain chain leads to are listed.", table
    )


def _area(entry: Entry) -> str:
    """`/orders`, or `/api/v1/orders`."""
    if entry.kind != "route":
        return entry.name.partition("?")[0]  # the run modes of one program
    parts = entry.name.partition(" ")[2].strip("/").split("/")
    shared = next((i for i, part in enumerate(parts) if part.rstrip("0123456789.") not in ("api", "rest", "v")), 0)
    return "/" + "/".join(parts[: shared + 1])


def _matrix(context: PageContext) -> str:
    entries = context.snapshot.application.entries
    cells: dict[Entry, defaultdict[str, list[Reached]]] = {}
    for entry in entries[:_MOST_TRACED]:
        for reached in _reached(context, entry):
            cells.setdefault(entry, defaultdict(list))[reached.name].append(reached)
    uses = Counter(name for row in cells.values() for name in row)
    names = sorted(uses, key=lambda name: (-uses[name], name.lower()))
    prefix = _shared_qualifiers(names)

    def cell(reached: Iterable[Reached]) -> str:
        marks = ((each.via[-1], each.access[0].upper() + "?" * (not each.certain)) for each in reached)
        return " ".join(context.links.at(site.path, site.line, mark) for site, mark in marks)

    blocks = [
        md.table(
            ("Entry point", *(md.code(name.removeprefix(prefix)) for name in block)),
            (
                (md.code(entry.name), *(cell(row.get(name, ())) for name in block))
                for entry, row in cells.items()
                if not row.keys().isdisjoint(block)
            ),
        )
        for block in (names[start : start + _MATRIX_COLUMNS] for start in range(0, len(names), _MATRIX_COLUMNS))
    ]
    lead = (
        "R reads and W writes; each links to the line. With a `?`, a step on the way is one of several possible, or"
        f" rests on a name alone. Outside batch jobs, chains of more than {_LONGEST_CHAIN} steps are left out."
        + (f" Names are shown without {md.code(prefix)}." if prefix else "")
        + (f" Only the first {_MOST_TRACED} entry points were followed." if len(entries) > _MOST_TRACED else "")
    )
    return md.section("Which entry points read and write which tables", *blocks, lead=lead)


def _shared_qualifiers(names: Sequence[str]) -> str:
    """Such as `PROD.CARDS.`, if most names start with it."""
    starts = Counter(name[: at + 1] for name in names for at, char in enumerate(name) if char == ".")
    return max((start for start, count in starts.items() if count > max(len(names) / 2, 2)), key=len, default="")


def _reached(context: PageContext, entry: Entry) -> list[Reached]:
    is_batch = entry.kind in ("job", "program")  # each paragraph is a step, and little is shared
    return [each for each in context.snapshot.application.reached(entry) if is_batch or len(each.via) <= _LONGEST_CHAIN]


def _purpose(context: PageContext, entry: Entry) -> str:
    """Its handler's doc, or for a whole file that of the file."""
    if not entry.has_handler:
        return ""
    own = (
        s
        for s in context.snapshot.symbols(entry.path)
        if (s.qualified_name, s.start_line) == (entry.symbol, entry.line)
    )
    if (handler := next(own, None)) and (summary := doc_summary(handler)):
        return summary
    return context.own_words(entry.path) if entry.kind in ("cgi", "page", "script", "transaction", "job") else ""


def _count_tables(context: PageContext) -> str:
    kinds = Counter(table.kind for table in context.snapshot.application.tables)
    return ", ".join(counted(count, kind) for kind, count in kinds.most_common())


def _places(context: PageContext, sites: Sequence[Site], most: int) -> str:
    return md.listed([context.links.line(site.path, site.line) for site in sites], most)


def _files(context: PageContext, sites: Sequence[Site], most: int = _SITES) -> str:
    """Each file once, those with the most lines first, linked to its first line."""
    first = {site.path: site.line for site in reversed(sites)}
    counts = Counter(site.path for site in sites)
    return md.listed([context.links.at(p, first[p], p.rpartition("/")[2]) for p, _ in counts.most_common()], most)


def _basis(context: PageContext, topic: Topic) -> str:
    lines = basis_lines(context.snapshot.application.basis(topic))
    return md.section("What this rests on", md.bullets(map(md.text, lines)))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
