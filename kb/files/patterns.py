"""Rules in the syntax of `.gitignore`. gitmatch translates them, and they are matched on bytes, as in git."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

from gitmatch import InvalidPatternError, Regex, pattern2regex

from ..settings import Encodings

_MOST_STARS_FOR_RE = 4
"""With more, `re` can take exponential time. `regex` does not, but is slower to import."""
# gitmatch reads these two spellings of `**` as `*`.
_ROOTED_GLOBSTAR = re.compile(rb"^(!?)/(?=\*\*+(/|\s*$))")
_LONG_GLOBSTAR = re.compile(rb"(?<!\\)\*{3,}")
_PLAIN = re.compile(rb"!?+(?P<star>\*?)(?P<name>[^*?[\\/]+)/?")

Matcher = Callable[[bytes], object]


class Patterns:
    """The lines of one ignore file, which govern the folder `base` (empty, or ending in `/`)."""

    def __init__(self, content: bytes, base: str = "", ignore_case: bool = False) -> None:
        self._base_length = len(as_bytes(base))
        lines = content.removeprefix(b"\xef\xbb\xbf").split(b"\n")
        rules = filter(None, (parse_rule(line.removesuffix(b"\r"), ignore_case) for line in lines))
        self._runs: list[tuple[bool, bool, bool, Matcher]] = []
        for negative, run in groupby(rules, key=lambda rule: rule.negative):
            for (dir_only, by_path), alike in groupby(sorted(run, key=_shape), key=_shape):
                self._runs.insert(0, (not negative, dir_only, by_path, _any_of(list(alike))))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if the last rule that matches is plain, False if it starts with `!`, None if none matches."""
        whole = as_bytes(path)[self._base_length :]
        name = whole.rpartition(b"/")[2]
        for verdict, dir_only, by_path, matches in self._runs:
            if (is_folder or not dir_only) and matches(whole if by_path else name):
                return verdict
        return None

    def covers(self, path: str) -> bool:
        """Whether the rules match a file, or a folder above it."""
        folders = (path[:end] for end, character in enumerate(path) if character == "/")
        return bool(self.verdict(path, False)) or any(self.verdict(folder, True) for folder in folders)


def first_verdict(rules: Iterable[Patterns], path: str, is_folder: bool) -> bool | None:
    for patterns in rules:
        if (verdict := patterns.verdict(path, is_folder)) is not None:
            return verdict
    return None


def parse_rule(line: bytes, ignore_case: bool = False) -> Regex[bytes] | None:
    """None for a comment, a blank line, or a malformed glob, which in git matches nothing."""
    try:
        return pattern2regex(_LONG_GLOBSTAR.sub(b"**", _ROOTED_GLOBSTAR.sub(rb"\1", line)), ignore_case)
    except InvalidPatternError:
        return None


def typed_patterns(lines: Iterable[str], base: str = "") -> Patterns:
    """Rules written for codeken, where `./src`, as shells complete it, stands for git's `/src`."""
    return Patterns(as_bytes("\n".join(map(git_spelling, lines))), base)


def git_spelling(rule: str) -> str:
    return re.sub(r"^(!?)(?:\./)+", r"\1/", rule)


class NamedByGlob:
    """The `[encodings]` or `[languages]` table of `codeken.toml`."""

    def __init__(self, table: Encodings) -> None:
        self._last_first = [(typed_patterns([glob]), encoding) for glob, encoding in reversed(table)]

    def of(self, path: str) -> str | None:
        return next((encoding for patterns, encoding in self._last_first if patterns.covers(path)), None)


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _shape(rule: Regex[bytes]) -> tuple[bool, bool]:
    """A rule with no inner slash need only be tried on a file's name, which is several times faster."""
    return rule.dir_only, b"/" in rule.pattern.rstrip(b"/")


def _any_of(rules: list[Regex[bytes]]) -> Matcher:
    """Most rules are a name or `*.ext`. Looking those up halves the time that every command spends listing files."""
    plain = {rule.pattern: found for rule in rules if (found := _PLAIN.fullmatch(rule.pattern)) and not rule.ignorecase}
    names = {found["name"] for found in plain.values() if not found["star"]}
    endings = tuple(found["name"] for found in plain.values() if found["star"])
    others = [rule for rule in rules if rule.pattern not in plain]
    matches = _compiled(others) if others else None
    return lambda name: name in names or name.endswith(endings) or (matches and matches(name))


def _compiled(rules: list[Regex[bytes]]) -> Matcher:
    joined = b"|".join(rule.regex for rule in rules)
    if all(rule.pattern.replace(b"**", b"*").count(b"*") <= _MOST_STARS_FOR_RE for rule in rules):
        return re.compile(joined).fullmatch

    import regex

    return regex.compile(joined).fullmatch
