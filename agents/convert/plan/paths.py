"""Chooses which files are converted, and the path of each in the target."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import PurePosixPath

from ....kb.languages import LANGUAGES
from ....kb.paths import RESERVED_ON_WINDOWS
from ....kb.records import FileRecord
from ..targets.target import Target

SOURCE_ROOT = re.compile(r"^(?:src/(?:main|test)/\w+|src|lib)/")
CODE_WITHOUT_GRAMMAR = re.compile(
    r"\.(?:ad[abs]|awk|bas|cbl|clj|cob|dart|erl|ex|f|f77|f9[05]|for|groovy|hs|jl|kt|lisp|lua|m|ml|pas|ps1|r|rexx|rpg"
    r"|sas|scala|swift|tcl|vb|vbs)$",
    re.I,
)


def is_code(file: FileRecord) -> bool:
    only_declares = file.path.endswith((".d.ts", ".pyi", "package-info.java", "module-info.java"))
    return not only_declares and (file.language in LANGUAGES or bool(CODE_WITHOUT_GRAMMAR.search(file.path)))


def choose_paths(sources: Collection[str], target: Target) -> dict[str, str]:
    """No two paths differ only in letter case, or name the same module."""
    parts = {source: _parts(source) for source in sources}
    folders = {
        target.module(target.path(each[: depth - 1], each[depth - 1], False)).lower()
        for each in parts.values()
        for depth in range(1, len(each))
    }
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for source in sorted(sources, key=_claim):
        *folder, stem = parts[source]
        for attempt in count(1):
            name = stem if attempt == 1 else f"{stem}_{attempt}"
            module = target.module(target.path(folder, name, False)).lower()
            if module not in taken:
                taken.add(module)
                chosen[source] = target.path(folder, name, module in folders)
                break
    return chosen


def _claim(source: str) -> tuple[bool, bool, bool, str]:
    """Of several files that want one path, the first in this order gets it."""
    return not source.endswith(".pm"), not SOURCE_ROOT.match(source), "/_" in f"/{source}", source


def _parts(source: str) -> list[str]:
    path = PurePosixPath(SOURCE_ROOT.sub("", source))
    parts = (*path.parent.parts, path.stem)
    return [f"{part}_1" if RESERVED_ON_WINDOWS.fullmatch(part) else part for part in parts]
