"""Paths: what a file is for, judged by its path, and which file a person or a model means by what they type."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Literal

from .errors import InputError

DEFAULT_FOLDER = ".codeken"
DOCS_MANIFEST = ".codeken-docs.json"
RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_MOST_CANDIDATES = 8

Role = Literal["source", "test", "example", "history", "prose", "data", "header", "vendored"]

_TEST = re.compile(
    r"""
      (?i: (^|/) (tests?|specs?|x?t|__tests__|__mocks__|testdata|testsuite|e2e|[^/]+[._-]tests?|tests_[^/]+) / )
    | (?i: (^|/) (tests?[_-][^/]*|tests|conftest) \.\w+$ )
    | (?i: [._-] (tests?|spec|unittest|test-d) \.\w+$ )
    | [a-z0-9] (Tests?|TestCase|Spec|IT) \.(java|kt|scala|groovy|cs|php|swift)$
    | \.(t|bats)$
    """,
    re.VERBOSE,
)
# Unlike `tests/`, a `test/` inside a library (`django/test/client.py`) is usually a tool that it ships.
_SHIPPED_TEST_TOOL = re.compile(r"(^|/)lib/(.+/)?Test/[^/]+\.pm$|^(?!src/)[^/]+/test/(?!test)[a-z_]+(?<!_test)\.py$")
# By their endings these are data, but an application keeps its queries, wiring and screens in them.
_APPLICATION_CODE = re.compile(
    r"""
      (?: mapper | mappings? | dao | sqlmap\w* | \.hbm | \.orm | context | beans | -servlet ) \.xml$
    | (^|/) (web|struts[\w-]*|persistence|orm) \.xml$
    | (^|/) (mappers?|sqlmaps?|WEB-INF) / .* \.xml$
    | (^|/) (templates?|views?) / .* \.html?$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BUILD_WRAPPER = re.compile(
    r"(^|/)(\.mvn/wrapper/.*|(mvnw|gradlew)(\.cmd|\.bat)?|configure|install-sh|depcomp|missing|ltmain\.sh"
    r"|config\.(guess|sub)|autogen\.sh)$"
)
_OTHERS: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("vendored", re.compile(r"(^|/)(vendor(ed)?|_vendor|third_?party|node_modules)/|[.-]min\.(js|css)$|\.map$", re.I)),
    ("vendored", _BUILD_WRAPPER),
    ("history", re.compile(r"(^|/)(changes|changelog|history|news|releases?)(/[^/]+)?\.(md|rst|txt)$", re.I)),
    ("history", re.compile(r"(^|/)(Changes|CHANGES|ChangeLog|CHANGELOG|NEWS)$")),
    ("example", re.compile(r"^(?!.*\bsrc/main/)(.*/)?_?(examples?|samples?|demos?|bench(es|marks?)?|docs_src)/", re.I)),
    (
        "prose",
        re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|pod|rdoc)$|(^|/)(readme|licen[sc]e|copying|authors)$", re.I),
    ),
    ("data", re.compile(r"\.(jsonl?|ya?ml|toml|xml|csv|tsv|lock|svg|pot?|ini|cfg|html?|css|def|sum|stub|snap)$", re.I)),
    ("header", re.compile(r"\.(h|pyi|d\.ts)$")),
)


def is_test(path: str) -> bool:
    return role_of(path) == "test"


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    if _TEST.search(path) and not _SHIPPED_TEST_TOOL.search(path):
        return "test"
    for role, pattern in _OTHERS:
        if pattern.search(path):
            return "source" if role == "data" and _APPLICATION_CODE.search(path) else role
    return "source"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> list[str]:
    """From its own folder up to the root."""
    folders: list[str] = []
    while path:
        folders.append(path := folder_of(path))
    return folders


def find_file(typed: str, paths: Collection[str], root: Path | None) -> str:
    return typed if typed in paths else _find(typed, paths, root, "file")


def find_files(typed: str, paths: Collection[str], root: Path | None) -> list[str]:
    """A file, or all that lie in a folder."""
    if typed in paths:
        return [typed]
    if _relative(typed, root) == ".":
        return list(paths)
    folders = {path[:end] for path in paths for end, character in enumerate(path) if character == "/"}
    found = _find(typed, {*paths, *folders}, root, "file or folder")
    return [path for path in paths if path == found or path.startswith(found + "/")]


def _find(typed: str, paths: Collection[str], root: Path | None, what: str) -> str:
    wanted = _relative(typed, root)
    if wanted in paths:
        return wanted
    if root is not None and (from_here := _relative(os.path.abspath(wanted), root)) in paths:
        return from_here
    spellings: list[Callable[[str], str]] = [_composed, lambda path: _composed(path).casefold()]
    for spell in spellings:
        tail = "/" + spell(wanted)
        matches = sorted(path for path in paths if f"/{spell(path)}".endswith(tail))
        whole = [path for path in matches if f"/{spell(path)}" == tail]
        if len(whole) == 1 or len(matches) == 1:
            return (whole or matches)[0]
        if matches:
            raise InputError(f"{typed} is ambiguous; name one of {_listed(matches)}")
    alike = _alike(wanted, paths)
    remedy = f"did you mean {_listed(alike)}?" if alike else "`codeken files` lists what is indexed"
    raise InputError(f"no {what} {typed} in the knowledge base; {remedy}")


def _relative(typed: str, root: Path | None) -> str:
    path = typed.replace("\\", "/")
    if root is not None and "\0" not in path and (path.startswith("/") or PureWindowsPath(path).drive):
        for absolute in (Path(os.path.normpath(path)), Path(os.path.realpath(path))):
            if absolute.is_relative_to(root):
                return absolute.relative_to(root).as_posix()
    return posixpath.normpath(path)


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _alike(wanted: str, paths: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    by_name: dict[str, list[str]] = {}
    for path in sorted(paths):
        by_name.setdefault(posixpath.basename(path).casefold(), []).append(path)
    names = get_close_matches(posixpath.basename(wanted).casefold()[:200], by_name, n=3, cutoff=0.7)
    return [path for name in names for path in by_name[name]]


def _listed(paths: list[str]) -> str:
    more = len(paths) - _MOST_CANDIDATES
    return ", ".join(paths[:_MOST_CANDIDATES]) + (f" and {more} more" if more > 0 else "")
