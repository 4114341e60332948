"""What Perl leaves unsaid: which lines are not code, which packages are classes, which subs are methods."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ....kb.outline import Symbol

_HEREDOC = re.compile(r"""<<~?(?:"([^"\n]+)"|'([^'\n]+)'|([A-Za-z_]\w*))""")
_UNLISTED = re.compile(r"\*(?P<alias>\w+)\s*=\s*(?:\*|\\&|sub\b)|my ([$@%]\w+)\s*=|([@%](?:\w+::)*\w+)\s*=")
_INVOCANT = re.compile(r"\$(?:self|class|this|proto)\b|\bshift\s*->\s*[a-z_]|\bbless\b")
_OBJECT_SYSTEM = re.compile(
    r"\bbless\b|\bsub new\b|\bmy[ (]+\$(?:self|class)\b|^\s*use (?:Moo|Moose|Mouse|Mojo::Base)\b", re.M
)

PRAGMA = re.compile(
    r"\b(?:(?:use|no) (?:strict|warnings|utf8|diagnostics|v?5[\d._]*)\b[^;]*|require 5[\d._]*|package [\w:]+|1);"
)
"""Statements that mean nothing in any other language."""


@dataclass(frozen=True)
class Region:
    kind: Literal["docs", "data"]
    start_line: int
    end_line: int


def regions(lines: Sequence[str]) -> list[Region]:
    """POD, and what follows `__END__` or `__DATA__`."""
    return [found for found in _walk(lines) if isinstance(found, Region)]


def _walk(lines: Sequence[str]) -> Iterator[Region | int]:
    """The regions, and the number of each line that is code and not in a here-document."""
    pod_start, terminators = 0, list[str]()
    for number, line in enumerate(lines, 1):
        if terminators:
            terminators = terminators[1:] if line.strip() == terminators[0] else terminators
        elif pod_start or (line.startswith("=") and line[1:2].isalpha()):
            pod_start = pod_start or number
            if line.startswith("=cut"):
                yield Region("docs", pod_start, number)
                pod_start = 0
        elif line.rstrip() in ("__END__", "__DATA__"):
            code = "\n".join(lines[: number - 1])
            if not re.search(r"^\s*(?:use|require) (?:Auto|Self)Loader\b", code, re.M):  # these keep subs there
                is_read = line.startswith("__DATA__") or re.search(r"[<*(:]DATA\b", code)
                yield Region("data" if is_read else "docs", number, len(lines))
                return
        else:
            yield number
            if "<<" in line and not line.lstrip().startswith("#"):
                # A shift such as `1<<BITS` looks the same, but has no closing line.
                named = ("".join(groups) for groups in _HEREDOC.findall(line))
                terminators = [name for name in named if any(later.strip() == name for later in lines[number:])]
    if pod_start:
        yield Region("docs", pod_start, len(lines))


def unlisted(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Definitions that an outline leaves out: subs made by `*name = ...`, and the file's own variables and tables."""
    known = {symbol.name for symbol in symbols}
    for number in (found for found in _walk(lines) if isinstance(found, int)):
        if (match := _UNLISTED.match(lines[number - 1])) and (name := match[match.lastindex or 0]) not in known:
            around = [symbol for symbol in symbols if symbol.start_line <= number <= symbol.end_line]
            if all(symbol.kind in ("class", "module") for symbol in around):
                known.add(name)
                package = around[-1].qualified_name if around else "main"
                kind = "function" if match["alias"] else "variable"
                yield Symbol(
                    name, name if "::" in name else f"{package}::{name}", kind, "", number, number, number, package
                )


def is_class(package_code: str) -> bool:
    return bool(_OBJECT_SYSTEM.search(package_code))


class Usage:
    """How a file calls its own subs."""

    def __init__(self, code: str) -> None:
        self._with_arrow = set(re.findall(r"->\s*(\w+)", code))
        self._plainly = set(re.findall(r"(?<![>$@%\w])(?<!sub )(\w+)\s*\(", code)) | set(re.findall(r"&(\w+)", code))
        self._exported = set(re.findall(r"\w+", " ".join(re.findall(r"@EXPORT\w*\s*=([^;]*);", code))))

    def is_method(self, name: str, body: str) -> bool:
        if name in self._exported:
            return False
        if name in self._with_arrow or _INVOCANT.search(body):
            return True
        return not name.startswith("_") and name not in self._plainly
