"""Turns POD into plain text, with the part on each function apart from the rest."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from textwrap import dedent, fill, indent

from .source import Section

WIDTH = 88
_COMMAND = re.compile(r"=([a-z]+)(\d?)\s*(.*)", re.S)
_CODE = re.compile(r"([A-Z])(?:<<+\s+(.*?)\s+>>+|<((?:[^<>]|(?<![A-Z])<)*)>)", re.S)
_NAMED = re.compile(r"(?:\* +)?(?:[^=(]*= *|\([^)]*\) *= *)?(?:\$?[\w:]+->|(?:\w+::)+|&)?(\w+)\s*(?:$|[(;,$@%\\\[])")
_ANGLES = {"<": "\ue000", ">": "\ue001"}
_ITEM = 10
"""An item ranks below any heading, and lower still in each list that it is nested in."""


@dataclass
class _Entry:
    """A heading or an item, with the paragraphs below it."""

    rank: int
    titles: list[str]
    paragraphs: list[str] = field(default_factory=list[str])


def sections(pod: str, functions: Collection[str]) -> list[Section]:
    texts: dict[str, list[str]] = {}
    about, rank = [""], 0
    for entry in _entries(pod):
        named = [found[1] for title in entry.titles if (found := _NAMED.match(title.replace("`", "")))]
        named = list(dict.fromkeys(name for name in named if name in functions))
        if about == [""] or entry.rank <= rank:
            about, rank = named or [""], entry.rank
            is_opening = bool(named)
        else:
            is_opening = False
        for name in about:
            texts.setdefault(name, []).extend(_opening(entry, name) if is_opening else _shown(entry))
    return [Section("\n\n".join(_without_empty_headings(parts)), name) for name, parts in texts.items() if parts]


def _entries(pod: str) -> Iterator[_Entry]:
    entry, depth, skipping = _Entry(0, []), 0, False
    for paragraph in re.split(r"\n(?:[ \t]*\n)+|\n(?==cut\b)", re.sub(r"\A__(?:END|DATA)__.*\s*", "", pod).rstrip()):
        command = _COMMAND.match(paragraph)
        word, text = (command[1], _plain(command[3])) if command else ("", "")
        if word in ("begin", "end"):
            skipping = word == "begin" and text in ("html", "man", "latex")
        elif word in ("over", "back"):
            depth += 1 if word == "over" else -1
            if word == "back":
                yield entry
                entry = _Entry(_ITEM + depth + 1, [])
        elif word == "item" and entry.rank == _ITEM + depth and entry.titles and not entry.paragraphs:
            entry.titles.append(text)  # items in a row share the text that follows the last
        elif command and word not in ("pod", "cut", "encoding", "for"):
            yield entry
            entry = _Entry(_ITEM + depth if word == "item" else int(command[2] or 2), [text])
        elif paragraph.strip() and not (command or skipping):
            is_example = paragraph[0].isspace()
            entry.paragraphs.append(
                indent(dedent(paragraph.expandtabs()), "    ") if is_example else _wrapped(_plain(paragraph))
            )
    yield entry


def _opening(entry: _Entry, name: str) -> list[str]:
    """A docstring starts with prose, so the forms of the call come after it."""
    forms = [title.replace("`", "") for title in entry.titles if title.strip("`()") != name]
    prose = next((index for index, text in enumerate(entry.paragraphs) if not text.startswith(" ")), None)
    rest = list(entry.paragraphs)
    first = [] if prose is None else [rest.pop(prose)]
    return [*first, *([indent("\n".join(forms), "    ")] if forms else []), *rest]


def _shown(entry: _Entry) -> list[str]:
    title = "\n".join(filter(None, (title.removeprefix("*").strip() for title in entry.titles)))
    if not entry.titles or title == "NAME":
        return entry.paragraphs
    if entry.rank < _ITEM:
        title = title.capitalize() if title.isupper() else title
        return [f"{title}\n{'-' * len(title)}", *entry.paragraphs]
    body = "\n\n".join(filter(None, [title, *entry.paragraphs]))
    return [f"- {indent(body, '  ').lstrip()}"]


def _without_empty_headings(parts: list[str]) -> list[str]:
    """A heading whose items all went to their functions."""
    is_heading = [bool(re.fullmatch(r".+\n-+", part)) for part in parts] + [True]
    return [part for index, part in enumerate(parts) if not (is_heading[index] and is_heading[index + 1])]


def _wrapped(text: str) -> str:
    return fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _plain(text: str) -> str:
    text, found = " ".join(text.split()), 1
    while found:  # codes nest, and each pass resolves the innermost
        text, found = _CODE.subn(_resolved, text)
    return text.replace(_ANGLES["<"], "<").replace(_ANGLES[">"], ">")


def _resolved(code: re.Match[str]) -> str:
    letter, inside = code[1], code[2] or code[3] or ""
    if letter == "E":
        inside = html.unescape(f"&#{inside};" if inside.isdigit() else f"&{inside};")
    elif letter == "L":
        inside = inside.partition("|")[0].replace('"', "").removeprefix("/")
    elif letter == "C":
        inside = f"`{inside}`"
    return "" if letter in "XZ" else inside.translate(str.maketrans(_ANGLES))
