"""Patterns in the syntax of `.gitignore`, matched as git matches them.

Git compares bytes, so patterns and paths here are strings with one character for each byte.
"""

import re
from collections.abc import Iterable
from itertools import groupby

_STAR = "[^/]*"
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_has_wildcard = re.compile(r"[*?\[\\]").search


def bytewise(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


class Patterns:
    """The lines of one ignore file, which govern the folder `base` (empty, or ending in `/`)."""

    def __init__(self, content: bytes, base: str = "", ignore_case: bool = False) -> None:
        self._base_length = len(bytewise(base))
        self._ignore_case = ignore_case
        lines = filter(None, map(_trimmed, content.removeprefix(b"\xef\xbb\xbf").decode("latin-1").split("\n")))
        self._runs: list[tuple[bool, _AnyOf, _AnyOf]] = []
        for negated, run in groupby(lines, key=lambda line: line.startswith("!")):
            globs = [line[negated:] for line in run]
            for_all = _AnyOf((glob for glob in globs if not glob.endswith("/")), ignore_case)
            for_folders = _AnyOf((glob[:-1] for glob in globs if glob.endswith("/")), ignore_case)
            self._runs.insert(0, (not negated, for_all, for_folders))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if the last pattern that matches is plain, False if it starts with `!`, None if none matches."""
        path = bytewise(path)[self._base_length :]
        if self._ignore_case:
            path = _ascii_lower(path)
        name = path.rpartition("/")[2]
        for verdict, for_all, for_folders in self._runs:
            if for_all.matches(path, name) or (is_folder and for_folders.matches(path, name)):
                return verdict
        return None


def first_verdict(rules: Iterable[Patterns], path: str, is_folder: bool) -> bool | None:
    for patterns in rules:
        if (verdict := patterns.verdict(path, is_folder)) is not None:
            return verdict
    return None


class _AnyOf:
    """Most patterns are a name or `*.ext`. Those are looked up, since compiling them would outlast the walk."""

    def __init__(self, globs: Iterable[str], ignore_case: bool) -> None:
        self._names: set[str] = set()
        self._paths: set[str] = set()
        endings: list[str] = []
        name_globs: list[str] = []
        path_globs: list[str] = []
        for glob in globs:
            literal = _ascii_lower(glob) if ignore_case else glob
            if "/" in glob and _has_wildcard(glob):
                path_globs.append(glob.removeprefix("/"))
            elif "/" in glob:
                self._paths.add(literal.removeprefix("/"))
            elif not _has_wildcard(glob):
                self._names.add(literal)
            elif glob[0] == "*" and not _has_wildcard(glob, 1):
                endings.append(literal[1:])
            else:
                name_globs.append(glob)
        self._endings = tuple(endings)
        self._name_regex = _compile(name_globs, ignore_case)
        self._path_regex = _compile(path_globs, ignore_case)

    def matches(self, path: str, name: str) -> bool:
        return bool(
            name in self._names
            or name.endswith(self._endings)
            or path in self._paths
            or (self._name_regex and self._name_regex.fullmatch(name))
            or (self._path_regex and self._path_regex.fullmatch(path))
        )


def _ascii_lower(text: str) -> str:
    return text.encode("latin-1").lower().decode("latin-1")


def _trimmed(line: str) -> str:
    if line.startswith("#"):
        return ""
    line = line.removesuffix("\r").partition("\0")[0]
    bare = line.rstrip(" ")
    escapes_a_space = (len(bare) - len(bare.rstrip("\\"))) % 2
    return line[: len(bare) + escapes_a_space]


def _compile(globs: list[str], ignore_case: bool) -> re.Pattern[str] | None:
    regexes = [_path_regex(segments) for glob in globs if (segments := _segments(glob))]
    return re.compile("|".join(regexes), re.ASCII | re.DOTALL | (re.I if ignore_case else 0)) if regexes else None


def _segments(glob: str) -> list[list[str]] | None:
    """A regex for each character, grouped between slashes. None for a malformed glob, which matches nothing."""
    segments: list[list[str]] = [[]]
    at = 0
    while at < len(glob):
        char = glob[at]
        at += 1
        if char == "[":
            if (bracket := _bracket(glob, at)) is None:
                return None
            token, at = bracket
        elif char == "\\":
            if at == len(glob):
                return None
            token, at = re.escape(glob[at]), at + 1
        else:
            token = {"*": _STAR, "?": "[^/]"}.get(char) or re.escape(char)
        if token == "/":
            segments.append([])
        else:
            segments[-1].append(token)
    return segments


def _bracket(glob: str, at: int) -> tuple[str, int] | None:
    """The regex of the character class whose members begin at `at`, and where the glob goes on."""
    negated = glob[at : at + 1] in ("!", "^")
    first = at = at + negated
    members, previous = "", ""
    while at < len(glob):
        if glob[at] == "]" and at > first:
            return f"(?!/)[{'^' * negated}{members}]", at + 1
        if named := re.match(r"\[:([^\]]*):\]", glob[at:]):
            if named[1] not in _CLASSES:
                return None
            members, previous, at = members + _CLASSES[named[1]], "", at + named.end()
            continue
        is_range = glob[at] == "-" and previous != "" and glob[at + 1 : at + 2] not in ("", "]")
        at += is_range
        at += glob[at] == "\\"
        if at == len(glob):
            return None
        char, at = glob[at], at + 1
        if not is_range:
            members += f"\\x{ord(char):02x}"
        elif previous <= char:
            members += f"-\\x{ord(char):02x}"
        previous = "" if is_range else char
    return None


def _path_regex(segments: list[list[str]]) -> str:
    stretches = [""]  # what stands between one `**/` and the next
    for number, tokens in enumerate(segments, 1):
        is_last = number == len(segments)
        if len(tokens) < 2 or set(tokens) != {_STAR}:
            stretches[-1] += _name_regex(tokens) + ("" if is_last else "/")
        elif is_last:
            stretches[-1] += ".*"
        else:
            stretches.append("")
    return _joined(stretches, "(?:[^/]*/)*")


def _name_regex(tokens: list[str]) -> str:
    stretches = [""]
    for token in tokens:
        if token == _STAR:
            stretches.append("")
        else:
            stretches[-1] += token
    return _joined(stretches, _STAR)


def _joined(stretches: list[str], gap: str) -> str:
    """Inner stretches take their first match for good, so that `*a*a*a*b` cannot take exponential time."""
    if len(stretches) == 1:
        return stretches[0]
    first, *inner, last = stretches
    return first + "".join(f"(?>{gap}?{stretch})" for stretch in inner) + gap + last
