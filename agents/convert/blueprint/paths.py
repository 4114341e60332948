"""Chooses each file's path in the target."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import PurePosixPath
from posixpath import basename, commonpath

from ....kb.paths import RESERVED_ON_WINDOWS, is_test
from ..targets.target import Target
from .blueprint import FileEntry

SOURCE_ROOT = re.compile(r"^(?:(?:[^/]+/)*?src/(?:main|test\w*)/\w+|src/lib|src|lib)/")
_DOMAIN = re.compile(r"(?:com|org|net|io|edu|gov|[a-z]{2})/[^/]+/")
_TEST_ROOT = re.compile(r"^(?:(?:t|tests?|spec)/)+(?:lib/)?")
_TEST_WORD = re.compile(r"^[Tt]est_|^Test(?=[A-Z])|[._-](?:tests?|spec)$|(?<=[^\W_])(?:Tests?|TestCase)(?:IT)?$")
ENGINE_SUFFIX = re.compile(
    r"\.(tmpl|tt2?|ttml|ep|mas|mhtml|jsp[fx]?|ftlh?|vm|twig|tpl|erb|haml|cshtml|(blade\.)?php|phtml)$"
)
_SUFFIX_OF_ENGINE = {"jinja2": ".jinja", "nunjucks": ".njk", "io.pebbletemplates": ".peb"}


def is_test_case(source: str) -> bool:
    """A file of tests, and not one that only helps them."""
    if source.endswith((".t", ".pl")):  # Perl's runner takes only the first kind
        return source.endswith(".t")
    return is_test(source) and bool(_TEST_WORD.search(PurePosixPath(source).stem))


def choose_paths(sources: Collection[str], target: Target, given: Mapping[str, str] | None = None) -> dict[str, str]:
    """Below the target's roots. No two paths, `given` among them, differ only in case or name the same module."""
    prefix = _domain(sources, target)
    parts = {source: _parts(source, prefix) for source in sources}
    folders = {each[:depth] for source, each in parts.items() if not is_test(source) for depth in range(1, len(each))}
    packages = {target.module(target.path(each[:-1], each[-1], False)).lower() for each in folders}
    chosen = dict(given or {})
    taken = {target.module(path).lower() for path in chosen.values()}
    for source in sorted(parts.keys() - chosen.keys(), key=_claim):
        *folder, stem = parts[source]
        for attempt in count(1):
            name = stem if attempt == 1 else f"{stem}_{attempt}"
            if is_test_case(source):
                path = target.test_root + target.test_path(folder, name)
            elif is_test(source):
                path = target.test_root + target.path(folder, name, False)
            else:
                path = target.path(folder, name, target.module(target.path(folder, name, False)).lower() in packages)
            if (module := target.module(path).lower()) not in taken:
                taken.add(module)
                chosen[source] = path
                break
    return chosen


def resource_paths(resources: Collection[str], code: Collection[str], target: Target) -> dict[str, str]:
    """A file that lies among code follows it to its new folder. Any other keeps its path."""
    folders = {PurePosixPath(source).parent for source in code if "/" in source}
    prefix = _domain(code, target)

    def placed(source: str) -> str:
        if root := re.match(r"(?:[^/]+/)*?src/main/resources/", source):
            return target.resource_root + source[root.end() :]
        home = next((parent for parent in PurePosixPath(source).parents if parent in folders), None)
        if home is None:
            return source
        neighbour = f"{home}/file.txt"
        folder = target.path(_parts(neighbour, prefix)[:-1], "file", False).rpartition("/")[0]
        root = target.test_root if is_test(neighbour) else target.source_root
        return str(
            PurePosixPath(root.replace("/java/", "/resources/"), folder, PurePosixPath(source).relative_to(home))
        )

    return {source: placed(source) for source in resources}


def template_path(path: str, engine: str) -> str:
    """A suffix that names the source's engine gives way to the target's."""
    return ENGINE_SUFFIX.sub(lambda old: _SUFFIX_OF_ENGINE.get(engine.lower(), old[0]), path)


class MovedTemplates:
    """Those whose paths the blueprint changes, which the code and the other templates must follow."""

    def __init__(self, files: Mapping[str, FileEntry]) -> None:
        moved = {s: e.target for s, e in files.items() if e.action == "template" and e.target != s}
        in_use = {basename(moved.get(source, source)) for source in files}
        self._names = {basename(old): basename(new) for old, new in moved.items() if basename(old) not in in_use}
        alike: dict[tuple[str, ...], list[str]] = {}
        for source, path in moved.items():
            old, new = (re.split(r"[/.]", each) for each in (source, path))
            change = *(word for word in old if word not in new), "/", *(word for word in new if word not in old)
            alike.setdefault(change, []).append(source)
        self.notes = [
            f"- The template {first} is now {moved[first]}{f', and likewise {len(more)} more' * bool(more)}."
            for first, *more in alike.values()
        ]

    def old_names_in(self, code: str) -> list[str]:
        names = dict.fromkeys(re.findall(r"""(?<![\w.-])[\w.-]+(?=["'`])""", code))
        return [f"the template {name} is now called {self._names[name]}" for name in names if name in self._names]


def _claim(source: str) -> tuple[bool, bool, bool, str]:
    """Of several files that want one path, the first in this order gets it."""
    return not source.endswith(".pm"), not SOURCE_ROOT.match(source), "/_" in f"/{source}", source


def _domain(sources: Collection[str], target: Target) -> str:
    """The reversed domain that Java puts above a project's own package, which other languages do without."""
    folders = [SOURCE_ROOT.sub("", source).rpartition("/")[0] for source in sources if source.endswith(".java")]
    domains = Counter(found[0] for folder in folders if (found := _DOMAIN.match(f"{folder}/")))
    if target.source_root or not domains:
        return ""
    [(domain, _)] = domains.most_common(1)
    return commonpath([folder for folder in folders if f"{folder}/".startswith(domain)]).rpartition("/")[0] + "/"


def _parts(source: str, prefix: str) -> tuple[str, ...]:
    path = PurePosixPath(SOURCE_ROOT.sub("", _TEST_ROOT.sub("", source)).removeprefix(prefix).removesuffix(".in"))
    stem = _TEST_WORD.sub("", path.stem) if is_test_case(source) else path.stem
    return tuple(f"{part}_1" if RESERVED_ON_WINDOWS.fullmatch(part) else part for part in (*path.parent.parts, stem))
