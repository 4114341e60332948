"""The patterns that `codeken.toml` declares for an application's own framework.

They run on the stored text when a question is asked, so that changing one needs no new scan.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from ..errors import InputError
from ..files.patterns import typed_patterns
from ..files.regexes import TOO_SLOW, UserRegex
from ..graph.project import LinkedProject
from ..paths import role_of
from ..settings import SETTINGS_FILE
from . import Column
from .reading.names import address, readable_regex
from .records import Access, Fact, FileFacts, Handler, Route, Schema, SettingUse

_MOST_PATTERNS = 100
_MOST_FACTS = 200_000
_LONGEST_GROUP = 300
_Groups = dict[str, str]


@dataclass(frozen=True)
class Pattern:
    pattern: str
    files: tuple[str, ...] = ("*",)
    under: str = ""
    """A heading: each match of `pattern` also gets the groups of the last match of this before it."""


@dataclass(frozen=True)
class RoutePattern(Pattern):
    prefix: str = ""
    handler: str = "{handler}"
    """Where `{file}` stands for the file's name without its ending."""

    def fact(self, path: str, line: int, groups: _Groups) -> Fact | None:
        if "path" not in groups and "regex" not in groups:
            return None
        pattern = address(self.prefix, groups.get("path") or readable_regex(groups.get("regex", "")))
        name = self.handler.replace("{handler}", groups.get("handler", "")).replace("{file}", PurePosixPath(path).stem)
        handler = Handler(name, by_convention=True) if name else Handler(lines=(line, line))
        return Route(line, (groups.get("method", "ANY").upper(),), pattern, handler)


@dataclass(frozen=True)
class TablePattern(Pattern):
    role: Literal["define", "read", "write"] = "define"

    def fact(self, path: str, line: int, groups: _Groups) -> Fact | None:
        if not (table := groups.get("table")):
            return None
        if self.role != "define":
            return Access(line, table, self.role)
        if "column" not in groups:
            return Schema(line, "create", table)
        column = Column(groups["column"], groups.get("type", ""), "primary" in groups, groups.get("references", ""))
        return Schema(line, "alter", table, (column,))


@dataclass(frozen=True)
class SettingPattern(Pattern):
    role: Literal["define", "read"] = "read"
    kind: Literal["config", "environment"] = "config"

    def fact(self, path: str, line: int, groups: _Groups) -> Fact | None:
        return SettingUse(line, groups["name"], self.kind, self.role == "define") if groups.get("name") else None


@dataclass(frozen=True)
class Patterns:
    routes: tuple[RoutePattern, ...] = ()
    tables: tuple[TablePattern, ...] = ()
    settings: tuple[SettingPattern, ...] = ()


def declared_facts(patterns: Patterns, project: LinkedProject) -> Iterator[tuple[str, FileFacts]]:
    sections = (
        ("routes", patterns.routes, ("path", "regex")),
        ("tables", patterns.tables, ("table",)),
        ("settings", patterns.settings, ("name",)),
    )
    if sum(len(declared) for _, declared, _ in sections) > _MOST_PATTERNS:
        raise InputError(f"{SETTINGS_FILE}: patterns: there may be at most {_MOST_PATTERNS}")
    count = 0
    for section, declared, needed in sections:
        for number, each in enumerate(declared):
            try:
                for path, facts in _facts(each, needed, project):
                    if (count := count + len(facts)) > _MOST_FACTS:
                        raise InputError(f"the patterns match more than {_MOST_FACTS:,} times")
                    yield path, {SETTINGS_FILE: facts}
            except InputError as error:
                raise InputError(f"{SETTINGS_FILE}: patterns.{section}.{number}: {error}") from error


def _facts(
    declared: RoutePattern | TablePattern | SettingPattern, needed: tuple[str, ...], project: LinkedProject
) -> Iterator[tuple[str, list[Fact]]]:
    expressions = [UserRegex(each) for each in (declared.under, declared.pattern) if each]
    if not any(group in expression.groups for expression in expressions for group in needed):
        raise InputError(f"it needs a group such as (?P<{needed[0]}>\\w+)")
    globs = typed_patterns(declared.files)
    for path in project.files:
        if path != SETTINGS_FILE and role_of(path) not in ("test", "vendored") and globs.covers(path):
            try:
                found = [declared.fact(path, *match) for match in _matches(expressions, declared, project.text(path))]
            except TimeoutError:
                raise InputError(f"it was stopped in {path}, {TOO_SLOW}") from None
            yield path, [fact for fact in found if fact]


def _matches(expressions: list[UserRegex], declared: Pattern, text: str) -> Iterator[tuple[int, _Groups]]:
    """With the line of each one's first group. A table's heading defines the table, so it is a match too."""
    *headings, matches = [_groups(expression, text) for expression in expressions]
    above = headings[0] if headings else []
    starts = [start for start, _ in above]
    found = [(at, (above[i - 1][1] if (i := bisect_right(starts, at)) else {}) | groups) for at, groups in matches]
    found += above if isinstance(declared, TablePattern) and declared.role == "define" else []
    line, counted = 1, 0
    for at, groups in sorted(found, key=lambda each: each[0]):
        line, counted = line + text.count("\n", counted, at), at
        yield line, groups


def _groups(expression: UserRegex, text: str) -> list[tuple[int, _Groups]]:
    found: list[tuple[int, _Groups]] = []
    for match in expression.matches(text):
        groups = {name: value[:_LONGEST_GROUP] for name, value in match.groupdict().items() if value is not None}
        if groups and len(found) <= _MOST_FACTS:
            found.append((min(match.start(name) for name in groups), groups))
    return sorted(found, key=lambda each: each[0])
