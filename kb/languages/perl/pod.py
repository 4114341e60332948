"""Matches the POD of a Perl file to its packages and subs."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from inspect import cleandoc
from typing import NamedTuple

from ...scan.treesitter.draft import CALLABLE, Definition, Draft
from ...text import Lines
from ..prose.scanner import pod_text

_BLOCK = re.compile(rb"^=(?!cut\b)[a-zA-Z].*?(?:^=cut\b[^\n]*|\Z)", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(rb"^=([a-z]+\d?)[ \t]*([^\n]*)", re.MULTILINE)
_HEADING = re.compile(rb"^=head[1-6][ \t]+\S", re.MULTILINE)
_GAP = re.compile(rb"(?:\s|#[^\n]*)*+")
_NAMED = re.compile(r"(?:\*\s+)?(?:[^=]*=\s*)?(?:\$?[\w:]+->|(?:\w+::)+|&|sub )?([\w$]+)\s*(?:$|[(;,]|[-$@%\\\[])")
_NOT_SUBS = re.compile(r"^(?:EVENTS|HOOKS|OPTIONS|SIGNALS|SETTINGS)$")


class _Entry(NamedTuple):
    title: str
    text: str
    start: int


def blank_pod(source: bytes) -> bytes:
    return _BLOCK.sub(lambda block: b" " * len(block[0]), source)


def attach_pod(draft: Draft) -> None:
    members = sorted((found for found in draft.definitions if found.kind != "section"), key=lambda found: found.start)
    starts = [found.start for found in members]
    by_name: dict[str, list[Definition]] = {}
    for found in members:
        by_name.setdefault(found.name, []).append(found)

    chapter = ""
    for block in _BLOCK.finditer(draft.source):
        gap = _GAP.match(draft.source, block.end())
        after = bisect_left(starts, block.end())
        below = [found for found in members[after : after + 1] if gap and found.start == gap.end()]
        entries = list(_entries(block[0], block.start()))
        for entry in entries:
            chapter = entry.title if draft.source.startswith(b"=head1", entry.start) else chapter
            if not entry.text:
                continue
            if entry.title.upper() == "NAME" and entry.title != "name":
                _describe_package(draft, entry.text, by_name)
            named = _NAMED.match(entry.title)
            namesakes = by_name.get(named[1], []) if named and not _NOT_SUBS.search(chapter) else []
            untitled_and_last = not entry.title and entry is entries[-1] and len(entries) == 1
            if below and (below[0] in namesakes or untitled_and_last):
                below[0].doc = entry.text
                if entry is entries[-1]:
                    below[0].lead = block.start() if len(entries) == 1 else entry.start
            elif described := next((found for found in namesakes if not found.doc), None):
                described.doc = entry.text


def cut_at_pod(draft: Draft) -> None:
    """Each heading begins a chunk, unless it leads or lies in a sub."""
    subs = [found for found in draft.definitions if found.kind in CALLABLE]
    starts = sorted(found.start if found.lead is None else found.lead for found in subs)
    ends = sorted(found.end for found in subs)
    lines = Lines(draft.source)
    headings = (heading.start() for heading in _HEADING.finditer(draft.source))
    draft.cuts += [lines.number_at(at) for at in headings if bisect_right(starts, at) == bisect_right(ends, at)]


def _describe_package(draft: Draft, text: str, by_name: dict[str, list[Definition]]) -> None:
    draft.doc = draft.doc or text
    name, _, summary = text.partition(" -")
    for found in by_name.get(name.strip(), ())[:1]:
        found.doc = summary.lstrip("- ") or text


def _entries(block: bytes, offset: int) -> Iterator[_Entry]:
    commands = list(_COMMAND.finditer(block))
    waiting: list[tuple[str, int]] = []  # items in a row share the text that follows the last
    for command, end in zip(commands, [*(found.start() for found in commands[1:]), len(block)], strict=False):
        if command[1] in (b"item", b"pod") or command[1].startswith((b"head", b"method", b"func", b"attr")):
            waiting.append((pod_text(command[2][:400].decode("utf-8", "replace")).strip(), offset + command.start()))
            text = _prose_first(block[command.end() : end].decode("utf-8", "replace"))
            if text or command[1] != b"item":
                yield from (_Entry(title, text, start) for title, start in waiting)
                waiting = []


def _prose_first(body: str) -> str:
    """POD often opens with an example, and a doc's first lines stand in for the whole."""
    paragraphs = [paragraph for paragraph in re.split(r"\n(?:[ \t]*\n)+", body.strip("\n")) if paragraph.strip()]
    prose = [cleandoc(pod_text(paragraph)) for paragraph in paragraphs if not paragraph[0].isspace()]
    examples = [paragraph for paragraph in paragraphs if paragraph[0].isspace()]
    return "\n\n".join([*prose[:1], *examples[:1], *prose[1:]])
