"""Where a program starts, where a library is entered, and where a reader should begin."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ....kb.records import Span
from ...writing.survey import Survey
from ..contents import Contents

_PACKAGE_FILES = ("__init__", "index", "lib", "main")
_DECLARED = {
    "pyproject.toml": re.compile(
        r"^\[(?:project\.(?:gui-)?scripts|tool\.poetry\.scripts)\]\n(?:\s*\n)*((?:[^\[\n].*\n?)+)", re.M
    ),
    "package.json": re.compile(r'^\s*("(?:bin|main)"\s*:\s*(?:"[^"]*"|\{[^}]*\}))', re.M),
    "setup.cfg": re.compile(r"^console_scripts\s*=\n((?:[ \t]+.*\n?)+)", re.M),
}
_READINGS = 12


def programs(survey: Survey) -> list[Span]:
    """Those nearest the root first, without build wrappers."""
    snapshot = survey.snapshot
    entered = _entered(survey)
    starts = (
        (path, snapshot.outline(path).entry_points) for path in survey.code_files(snapshot.files) if path in entered
    )
    return sorted((Span(path, lines[0], lines[0]) for path, lines in starts if lines), key=lambda s: s.path.count("/"))


def _entered(survey: Survey) -> set[str]:
    return {path for entry in survey.snapshot.application.entries for path in (entry.path, entry.declared.path)}


def declared_commands(survey: Survey) -> Iterator[tuple[str, Span]]:
    """What the project's packaging says that it installs."""
    for path, declaration in _DECLARED.items():
        text = survey.snapshot.text(path) if path in survey.snapshot.files else ""
        for found in declaration.finditer(text):
            first = text.count("\n", 0, found.start(1)) + 1
            yield found[1].strip(), Span(path, first, first + found[1].strip().count("\n"))


def package_roots(survey: Survey) -> list[str]:
    """The topmost files that stand for a whole package, the largest package first."""
    code = {path: PurePosixPath(path) for path in survey.code_files(survey.snapshot.files)}
    folders = {folder for file in code.values() for folder in file.parents}
    packages = {
        path: file.parent if file.stem in _PACKAGE_FILES else file.with_suffix("")
        for path, file in code.items()
        if file.stem in _PACKAGE_FILES or file.with_suffix("") in folders
    }
    sizes = {path: sum(package in file.parents for file in code.values()) for path, package in packages.items()}
    roots = [
        path
        for path, package in packages.items()
        if 5 * sizes[path] >= len(code) and not any(other in package.parents for other in packages.values())
    ]
    return sorted(roots, key=lambda path: -sizes[path])


def unimported(survey: Survey) -> list[str]:
    """Files that draw on the project while nothing imports or starts them, those nearest the root first."""
    entered, files = _entered(survey), survey.key_files(survey.snapshot.files)
    files = [path for path in files if survey.snapshot.files[path].language != "xml"]  # a framework finds these
    roots = [path for path in files if survey.used(path) and not survey.users(path) and path not in entered]
    return sorted(roots, key=lambda path: path.count("/"))


def reading_order(survey: Survey, contents: Contents) -> list[str]:
    """The package root, then central files of different components, from those that direct work to those that do it."""
    roots = survey.key_files(package_roots(survey))[:1]
    reached = {*_entered(survey), *filter(survey.users, survey.snapshot.files)}
    pages = [page for page in contents.components if page.component and page.component.kind == "code"]
    ranked = [[path for path in survey.key_files(page.files) if path not in roots] for page in pages]
    weight = {
        path: survey.centrality(path) * (1 if path in reached else 0.3) / (1 + place)
        for paths in ranked
        for place, path in enumerate(paths)
    }
    central = sorted(weight, key=lambda path: -weight[path])[: _READINGS - len(roots)]

    def height(path: str) -> float:
        return (1 + len(survey.used(path))) / (1 + len(survey.users(path)))

    return [*roots, *sorted(central, key=height, reverse=True)]
