"""What the user chose to index, on top of git's rules: `.codekenignore`, `--include` and `--exclude`."""

import contextlib
import json
import logging
import os
import re
import stat
from dataclasses import dataclass, replace
from typing import Self

from ..paths import DOCS_MANIFEST
from ..settings import Selection, settings_text
from .patterns import Patterns, as_bytes, first_verdict, git_spelling, parse_rule, typed_patterns

log = logging.getLogger(__name__)

IGNORE_FILE = ".codekenignore"
RULE_FILES = (IGNORE_FILE, DOCS_MANIFEST)
NEVER_LISTED = frozenset({".git", ".codeken", DOCS_MANIFEST})
_MAX_RULE_BYTES = 20_000_000


@dataclass(frozen=True, slots=True)
class Scope:
    """The choices in force inside one folder."""

    include: Patterns | None
    exclude: tuple[Patterns, ...]
    ignore_files: tuple[Patterns, ...] = ()
    """Innermost first."""
    generated: frozenset[str] = frozenset()
    """Pages that `codeken docs` wrote, which would otherwise be documented in their turn."""
    is_included: bool = False
    """`--include` matches this folder or one above it."""

    @classmethod
    def of(cls, selection: Selection) -> Self:
        include = _typed(selection.include) if selection.include else None
        return cls(include, (_typed(selection.exclude),) if selection.exclude else ())

    def with_rules(self, name: str, content: bytes, folder: str) -> Self:
        """Take in one of the `RULE_FILES`, found in `folder`."""
        text = settings_text(content)
        if name == DOCS_MANIFEST:
            return replace(self, generated=self.generated | {folder + page for page in _pages(text)})
        rules = text.split("\n")
        for number, rule in enumerate(rules, 1):
            if fault := _why_never_matches(git_spelling(rule)):
                log.warning("%s%s:%d: `%s` can never match as meant: %s.", printable(folder), name, number, rule, fault)
        return replace(self, ignore_files=(typed_patterns(rules, folder), *self.ignore_files))

    def inside(self, folder: str) -> Self:
        verdict = self.include.verdict(folder, True) if self.include else None
        return self if verdict is None else replace(self, is_included=verdict)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True to leave `path` out, False if a `!` line asks for it, None to let git's rules decide."""
        if path in self.generated or (self.exclude and first_verdict(self.exclude, path, is_folder)):
            return True
        if self.include and not is_folder:
            included = self.include.verdict(path, False)
            if not (self.is_included if included is None else included):
                return True
        return first_verdict(self.ignore_files, path, is_folder) if self.ignore_files else None


def read_rules(file: str, follow_link: bool = False) -> bytes:
    """An ignore file's content. Like git, take one that is missing, unreadable or a link as empty."""
    try:
        status = os.stat(file, follow_symlinks=follow_link)
        if not stat.S_ISREG(status.st_mode):
            return b""
        with open(file, "rb") as stream:
            return stream.read(min(status.st_size, _MAX_RULE_BYTES))
    except (OSError, ValueError):
        return b""


def printable(path: str) -> str:
    """A name that is not UTF-8 is stored with its odd bytes spelled `%E9`, since JSON and SQLite refuse them."""
    if path.isascii():
        return path
    with contextlib.suppress(UnicodeError):  # in an ASCII locale, Python leaves even UTF-8 names undecoded
        path = path.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    return "".join(f"%{ord(char) & 0xFF:02X}" if "\ud800" <= char <= "\udfff" else char for char in path)


def _typed(globs: tuple[str, ...]) -> Patterns:
    return typed_patterns(glob.replace(os.sep, "/") for glob in globs)


def _why_never_matches(rule: str) -> str | None:
    """People count on these rules to keep files from the model, so one that does nothing must not pass in silence."""
    if not rule.strip() or rule.startswith("#"):
        return None
    glob = rule.removeprefix("!").rstrip(" ")
    steps = glob.removeprefix("/").removesuffix("/").split("/")
    if re.match(r"~/|[A-Za-z]:[/\\]", glob) or ".." in steps:
        return "a rule names a path inside this file's folder"
    if re.search(r"[\w*.]\\(?:[\w.*]|$)", glob) and not rule.endswith("\\ "):
        return "folders are separated by /, on Windows too"
    if "" in steps or "." in steps:
        return "one of its steps is empty or `.`"
    if parse_rule(as_bytes(rule)) is None:
        return "it is not a valid glob"
    if glob[0].isspace() or glob[-1] == "\t":
        return "the white space around it counts as part of the name"
    if re.search(r"\s#", glob):
        return "a comment needs a line of its own"
    if re.search(r"\{.*,.*\}", glob) or re.fullmatch(r"([\"']).*\1", glob):
        return "braces and quotes count as part of the name; write one bare rule a line"
    return None


def _pages(manifest: str) -> list[str]:
    try:
        return list(json.loads(manifest)["files"].keys())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
