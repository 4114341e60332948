"""Definitions that nothing in the project uses or mentions, and how much of the project that claim rests on."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from ..languages import LANGUAGES
from ..outline import Coverage, Mention, Symbol, Unused
from ..paths import role_of
from ..records import FileRecord
from ..text import counted
from .graph import Graph
from .index import last_part
from .indirect import fragments, fragments_of
from .linker import id_of
from .names import CONTAINERS
from .project import LinkedProject
from .usage import uses_of

_OTHER_CODE = frozenset(
    """.ada .adb .ads .asm .asp .aspx .awk .bas .bat .cbl .cfc .cfm .cl .clj .cls .cmd .cob .coffee .cpy .cshtml .dart
    .ejs .el .elm .ep .erb .erl .ex .exs .f .f77 .f90 .for .frm .fs .ftl .gradle .groovy .haml .hbs .hs .htm .html .inc
    .j2 .jcl .jinja .jl .jsp .jspf .kt .kts .lisp .lua .m .mas .ml .mm .nim .pas .pkb .pks .pli .pls .ps1 .r .razor
    .rexx .rpg .rpgle .s .sas .scala .scm .slim .sql .svelte .swift .tag .tcl .tmpl .tpl .tt .tt2 .twig .vb .vbs .vm
    .vue .xaml .xs .xsl .zig""".split()  # noqa: SIM905
)
"""The endings of code and templates, for those that have no scanner."""
_FEWEST_UNCALLED = 4
_WORD = re.compile(r"\w+")
_DECORATOR = re.compile(
    r"(?m)^[ \t]*(?:@|#?\[)(?!staticmethod|classmethod|property|Deprecated|Suppress|Nullable|inline)\w"
)
_ACCESSOR = re.compile(r"(?:get|set|is)([A-Z])(\w*)")


def is_code(file: FileRecord) -> bool:
    return file.parsed or file.language in LANGUAGES or _ending(file.path) in _OTHER_CODE


def coverage(project: LinkedProject) -> Coverage:
    code = [file for file in project.files.values() if is_code(file)]
    analysed = [file for file in code if file.parsed]
    others = Counter(_ending(f.path) if f.language == "text" else f.language for f in code if not f.parsed)
    return Coverage(
        files=len(code),
        lines=sum(file.lines for file in code),
        analysed_files=len(analysed),
        analysed_lines=sum(file.lines for file in analysed),
        unanalysed=dict(sorted(others.items(), key=lambda item: (-item[1], item[0]))),
        partial=tuple(sorted(file.path for file in analysed if file.notice)),
        dynamic=tuple(
            Mention(path, line)
            for path in project.providers("dynamic")
            for line in project.definitions(path).dynamic_loads
        ),
    )


def unused(graph: Graph, skipped: int) -> Unused:
    """`skipped` counts the files that were not stored, and so cannot be searched."""
    project = graph.project
    spellings = _Spellings(project)
    examined, candidates = 0, list[Symbol]()
    for path, file in sorted(project.files.items()):
        rules = graph.hierarchy.rules(path)
        if not file.parsed or role_of(path) in ("test", "vendored") or rules.falls_through:
            continue
        symbols = [
            symbol for symbol in project.definitions(path).symbols if symbol.kind in ("function", "method", "class")
        ]
        examined += len(symbols)
        lines = project.text(path).split("\n") if symbols else []
        for symbol in symbols:
            own_text = "\n".join(lines[symbol.lead_line - 1 : symbol.end_line])
            if spellings.is_only_in(own_text, last_part(symbol.name).rstrip("?!=").lstrip("#"), rules.ignores_case):
                header = "\n".join(lines[symbol.lead_line - 1 : symbol.start_line])
                if not _DECORATOR.search(header) and not _is_reached_otherwise(graph, symbol, symbols, own_text):
                    candidates.append(symbol)

    used = {
        id_of(site.callee)
        for site in uses_of(project, graph.hierarchy, candidates)
        if site.path != site.callee.path or not site.caller.startswith(site.callee.qualified_name)
    }
    dead = {id_of(symbol) for symbol in candidates} - used
    owners = {id_of(s): graph.hierarchy.owner(s) for s in candidates if s.public and id_of(s) in dead}
    serving = {owner for owner in set(owners.values()) - dead if _serves_others(graph, owner)}
    found = tuple(symbol for symbol in candidates if id_of(symbol) in dead and owners.get(id_of(symbol)) not in serving)
    return Unused(found, examined, tuple(_limits(coverage(project), skipped)))


class _Spellings:
    """Every word of the project's text, and the parts from which its code builds names."""

    def __init__(self, project: LinkedProject) -> None:
        self._words, self._any_case = Counter[str](), Counter[str]()
        self._fragments = set[str]()
        for path, file in project.files.items():
            text = project.text(path)
            self._words.update(_WORD.findall(text))
            if is_code(file):
                self._fragments |= fragments(text)
        for word, count in self._words.items():
            self._any_case[word.lower()] += count

    def is_only_in(self, text: str, name: str, ignores_case: bool) -> bool:
        count = self._any_case[name.lower()] if ignores_case else self._words[name]
        if not 0 < count <= text.count(name) or count != _WORD.findall(text).count(name):
            return False
        accessor = _ACCESSOR.fullmatch(name)  # a template reads `order.total` for `getTotal`
        if accessor and any(first + accessor[2] in self._words for first in (accessor[1], accessor[1].lower())):
            return False
        return self._fragments.isdisjoint(fragments_of(name))


def _is_reached_otherwise(graph: Graph, symbol: Symbol, neighbours: list[Symbol], text: str) -> bool:
    """Whether it is an entry point, an export, or a method that a language or a library calls."""
    hierarchy, outline = graph.hierarchy, graph.project.definitions(symbol.path)
    rules, owner = hierarchy.rules(symbol.path), hierarchy.owner(symbol)
    if symbol.role in ("test", "around", "before", "after") or rules.is_exported(symbol, outline):
        return True
    if any(symbol.start_line <= line <= symbol.end_line for line in outline.entry_points if line > 1):
        return True
    if symbol.kind == "class":  # frameworks find classes by their parents and annotations
        members = [found for found in neighbours if found.parent == symbol.qualified_name]
        is_inner = symbol.parent and hierarchy.has_outside_parent(owner)  # as Django's `Meta`
        return bool(symbol.bases or is_inner or _DECORATOR.search(text) or any(graph.callers(members)))
    if hierarchy.is_implicit(symbol) or symbol.name in (*rules.initializers, *rules.constructors):
        return True
    if graph.calls_its_parent(symbol):
        return True  # it overrides something, though the parent is given at run time
    if symbol.kind == "method" and rules.duck_typed and symbol.name in rules.library_methods:
        return True  # a library takes any object with such methods for one of its own
    classes = hierarchy.symbols(owner)
    if rules.is_private(symbol) or (symbol.kind == "function" and not (classes and classes[0].kind == "class")):
        return False
    if not classes or classes[0].kind not in (*CONTAINERS, "type"):
        return True  # of an object or an anonymous class, which is handed to code that is not known
    return any(map(hierarchy.has_outside_parent, hierarchy.descendants(owner))) or (
        symbol.public and any(rules.is_exported(found, graph.project.definitions(found.path)) for found in classes)
    )


def _serves_others(graph: Graph, owner: str) -> bool:
    """Whether a framework or a client calls a class's methods: no code names the class, or it calls few of them."""
    classes = [found for found in graph.hierarchy.symbols(owner) if found.kind == "class"]
    if not classes or not graph.hierarchy.rules(classes[0].path).duck_typed:
        return False
    members = (s for s in graph.project.definitions(classes[0].path).symbols if s.parent == classes[0].qualified_name)
    offered = [s for s in members if s.kind == "method" and s.public and not graph.hierarchy.is_implicit(s)]
    sites = uses_of(graph.project, graph.hierarchy, [*classes, *offered])
    used = {site.callee for site in sites if role_of(site.path) != "test"}
    return not used or len(set(offered) - used) >= max(_FEWEST_UNCALLED, len(offered) / 2)


def _limits(covered: Coverage, skipped: int) -> Iterable[str]:
    yield "Uses from outside the project, such as a plugin's, a client's or a library's users', cannot be seen."
    yield "Nor can a name that is read from data or put together at run time."
    yield (
        "Tests, vendored code, exports, decorated definitions, COBOL's paragraphs and the methods that a library, a"
        " framework or a client may call are never listed."
    )
    if covered.dynamic:
        yield f"Code is chosen at run time on {counted(len(covered.dynamic), 'line')}."
    if covered.unanalysed:
        files = counted(covered.files - covered.analysed_files, "file")
        yield f"The definitions in {files} ({', '.join(covered.unanalysed)}) are not known; their text was searched."
    if covered.partial:
        yield f"Some definitions may be missing from {counted(len(covered.partial), 'file')} with syntax errors."
    if skipped:
        yield f"The search left out {counted(skipped, 'skipped file')}."


def _ending(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
