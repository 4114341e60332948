"""Links templates: who renders or includes each, and which of the application's members its tags may mean."""

import re
from collections.abc import Iterator

from ..languages import LANGUAGES
from ..outline import Import, Symbol
from ..paths import folder_of
from ..records import FileRecord
from ..text import words
from .index import Index, join, last_part, nearest

_VIEWS_FOLDER = re.compile(r"(?:^|/)(?:templates?|views?|tmpl|tpl)/", re.IGNORECASE)
_ACTION = re.compile(r"(?:controllers?/(.+?)_controller\.rb|(\w+)Controller\.cs|/Controller/(.+)\.pm)$")
_MEMBER_KINDS = ("method", "function", "property", "constant")
_MOST_NAMESAKES = 3
"""A member whose receiver tells nothing is listed only if the project has no more definitions of its name."""
_BUILT_IN = frozenset(
    """all any blank? chunk count defined each empty? exists filter first format get grep html items join keys last
    length list lower map match merge new next nsort pop present? push remove replace reverse search shift size slice
    sort split substr to_s trim unique upper values""".split()  # noqa: SIM905
)


def template_keys(file: FileRecord) -> list[str]:
    """A template is looked up by its name without endings, and without the underscore of a partial."""
    language = LANGUAGES.get(file.language)
    is_template = language and language.host
    return [f"template:{_stem(file.path)}"] if is_template or _VIEWS_FOLDER.search(file.path) else []


def template_edges(index: Index, path: str) -> Iterator[tuple[int, str, str]]:
    """Each template that a file renders or includes, as the line, the template and the kind of edge."""
    for found in (*index.outline(path).templates, *_by_convention(index, path)):
        yield from ((found.line, file, found.kind) for file in _templates_named(index, path, found))


def template_uses(index: Index, path: str) -> Iterator[tuple[int, Symbol]]:
    """Templates have no types, so a member is known by its name, and its class by the name of the variable."""
    host = LANGUAGES[index.language(path)].host if index.outline(path).template_reads else ""
    for read in index.outline(path).template_reads:
        yield from ((read.line, symbol) for symbol in index.remember(_meant, index, host, read.name, read.receiver))


def _by_convention(index: Index, path: str) -> Iterator[Import]:
    """In Rails, ASP.NET and Mojolicious, an action renders the template that bears its name. So do Django's views."""
    if "views" in path and path.endswith(".py"):
        yield from _generic_views(index, path)
    if controller := _ACTION.search(path):
        folder = next(filter(None, controller.groups()))
        folder = "_".join(words(folder)) if path.endswith(".pm") else folder
        for action in index.outline(path).symbols:
            if action.kind in ("method", "function") and action.public:
                yield Import(f"{folder}/{action.name}", action.start_line, kind="render")


def _generic_views(index: Index, path: str) -> Iterator[Import]:
    outline = index.outline(path)
    for view in (symbol for symbol in outline.symbols if symbol.kind == "class"):
        kind = re.search(r"\b(List|Detail|Create|Update|Delete)View\b", view.signature)
        body = "\n".join(index.text(path).split("\n")[view.start_line : view.end_line]) if kind else ""
        if kind and "template_name" not in body and (model := re.search(r"(?m)^\s+model = (?:\w+\.)?(\w+)", body)):
            suffix = {"List": "list", "Detail": "detail", "Delete": "confirm_delete"}.get(kind[1], "form")
            yield Import(f"{model[1].lower()}_{suffix}.html", view.start_line, kind="render")


def _templates_named(index: Index, path: str, found: Import) -> list[str]:
    """A name may leave out the folder of all templates and any of the endings. Then each format of it is meant."""
    spellings = dict.fromkeys([found.module, found.module.replace(".", "/")])  # Laravel writes folders with dots
    for name in (spelling.lstrip("~/") for spelling in spellings):
        beside = join(folder_of(path), name)
        tail = re.sub(r"^(?:\.\.?/)+", "", name)
        candidates = [file for file in index.providers(f"template:{_stem(name)}") if file != path]
        files = [file for file in candidates if _is_named(file, beside)] if found.kind == "include" else []
        files = files or [file for file in candidates if _is_named(file, tail)]
        if files and ("/" in name or "." in name or len({folder_of(file) for file in files}) == 1):
            folder = folder_of(nearest(path, files) or "")
            return [file for file in files if folder_of(file) == folder]
        if files:  # a bare name that several folders have: the controller's own, or else the top one
            own = [file for file in files if _stem(path).lower().startswith(folder_of(file).rpartition("/")[2].lower())]
            top = [file for file in files if _VIEWS_FOLDER.search(f"{folder_of(file).rpartition('/')[2]}/")]
            return own or top[:1] or [file for file in files if "/shared/" in file.lower()][:1]
    return []


def _is_named(file: str, name: str) -> bool:
    folder, _, base = f"/{name}".rpartition("/")
    own = file.rpartition("/")[2]
    is_same = any(f"{each}.".startswith(f"{base}.") for each in (own, own.removeprefix("_")))
    return is_same and f"/{folder_of(file)}".endswith(folder)


def _meant(index: Index, host: str, name: str, receiver: str) -> list[Symbol]:
    capital = name[0].upper() + name[1:]
    names = (name, f"get{capital}", f"is{capital}") if host in ("java", "php") and receiver else (name,)
    found = [
        symbol
        for each in names
        for file in index.providers(f"name:{each}")
        if index.family(file) == host
        for symbol in index.outline(file).symbols
        if last_part(symbol.name) == each and _can_be_read(symbol, is_member=bool(receiver))
        if each == name or symbol.parameters <= 0  # a property's getter takes no argument
    ]
    hints = {word.removesuffix("s") for word in words(receiver)}
    fitting = [s for s in found if (owner := words(last_part(s.parent))) and owner[-1].removesuffix("s") in hints]
    return fitting or (found if len(found) <= _MOST_NAMESAKES and name not in _BUILT_IN else [])


def _can_be_read(symbol: Symbol, *, is_member: bool) -> bool:
    if symbol.kind not in _MEMBER_KINDS or "private" in symbol.signature.partition("(")[0].split():
        return False
    if is_member:
        return bool(symbol.parent) or symbol.kind == "constant"
    return symbol.kind == "function" or (symbol.kind == "method" and "helper" in symbol.path.lower())


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].removeprefix("_")
