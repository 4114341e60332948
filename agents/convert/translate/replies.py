"""Finds each unit's code in a reply, in whichever of the usual forms the model chose and wherever it put it."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..targets.target import DOCSTRING, Block, Scope, Target

_ID = r"(?:unit[ _]?|u)?(?P<number>\d+)"
_TAG = re.compile(
    rf"(?:^|(?<=>))[ \t]*<(?:unit|source|target)\s[^<>\n]*?\bid\s*=\s*[\"']?{_ID}(?P<rest>.*?)(?<![-=])>", re.M | re.I
)
_HEADING = re.compile(
    r"^[ \t]*(?:#+|//|\*\*|-{2,}|={2,})[ \t*`=-]*(?:unit:? u?|u)(?P<number>\d+)\b(?P<rest>.*)$", re.M | re.I
)
_FILE = re.compile(r"\bfile\s*=\s*[\"']([^\"']+)")
_CLOSING = re.compile(r"</(?:unit|source|target)>", re.I)
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[\w+#. -]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\Z)", re.M | re.S)
_OMITTED = re.compile(r"\bomit(?:ted)?\b\W*(.*?)[\"'\s/)*]*$", re.I)


@dataclass(frozen=True)
class Answer:
    code: str = ""
    omitted: str = ""
    """The reason, when the model says that the unit has no counterpart."""
    cut_off: bool = False


def read_answers(reply: str, cut_off: bool) -> dict[int, Answer]:
    """By unit number. Empty when the reply names no unit; `code_in` is then the way to read it."""
    reply = _without_reasoning(reply)
    marks = list(_TAG.finditer(reply))
    tagged = bool(marks)
    marks = marks or list(_HEADING.finditer(reply))
    answers: dict[int, Answer] = {}
    for mark, following in pairwise([*marks, None]):
        assert mark is not None
        body = reply[mark.end() : following.start() if following else None]
        closings = list(_CLOSING.finditer(body))
        is_empty = tagged and mark["rest"].endswith("/")
        body = "" if is_empty else body[: closings[-1].start()] if closings else body
        if not (tagged and closings) and reply.count("```", 0, mark.start()) % 2:
            body = body.split("```")[0]  # the marks stand inside one fenced block
        omitted = _OMITTED.search(mark["rest"]) or re.fullmatch(r"\W*omit(?:ted)?\b\W*(.*)", body.strip(), re.I)
        if omitted:
            answer = Answer(omitted=omitted[1] if omitted[1].lower() not in ("", "true") else body.strip())
        else:
            answer = Answer(code_in(body), cut_off=cut_off and not (following or closings or is_empty))
        answers[int(mark["number"])] = answer
    return answers


def by_file(reply: str, shown: Sequence[tuple[FilePlan, Unit]]) -> dict[str, str]:
    """A reply that may speak of several files, as one for each. A unit that names no file is known by its code."""
    marks = list(_TAG.finditer(reply := _without_reasoning(reply)))
    parts: dict[str, str] = {} if marks else {shown[0][0].target: reply}
    unanswered = list(shown)
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(reply)], strict=False):
        text = reply[mark.start() : end]
        alike = [each for each in unanswered if each[1].number == int(mark["number"])]
        alike.sort(key=lambda each: not any(definition.target in text for definition in each[1].definitions))
        path = named[1] if (named := _FILE.search(mark[0])) else (alike or shown)[0][0].target
        unanswered = [each for each in unanswered if not (each in alike and each[0].target == path)]
        parts[path] = f"{parts.get(path, '')}{text}\n"
    return parts


def code_in(text: str) -> str:
    text = _without_reasoning(text)
    if wrapped := re.fullmatch(r"\s*(?:<!\[CDATA\[(.*)\]\]>|<code[^>]*>(.*)</code>)\s*", text, re.S):
        text = wrapped[1] or wrapped[2] or ""
    fenced = list(_FENCE.finditer(text))
    # A fence inside a docstring or a comment belongs to the code.
    if fenced and not re.search(r"\"\"\"|'''|/\*", text[: fenced[0].start()]):
        text = "\n".join(block[2] for block in fenced)
    if re.search(r"-&gt;|=&gt;| &[lg]t;=? | &amp;&amp; ", text) and not re.search(r"[<>]", text):
        text = html.unescape(text)
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def _without_reasoning(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
    return re.sub(r"\A\s*<(think(?:ing)?)>.*?</\1>", "", text, flags=re.S)


def read_blocks(target: Target, file: FilePlan, unit: Unit, code: str) -> list[Block]:
    """Raises UnparsableError."""
    file_class = target.file_class(file.target)
    owner = unit.owner or file_class
    members = {each.target for each in file.definitions if owner and each.owner == owner}
    classes = {each.target for each in file.definitions if each.kind in ("class", "type")} | {file_class}
    methods = members & {each.target for each in file.definitions if each.kind == "function"}
    blocks = target.read(code, Scope(owner, members, classes, {each.target for each in file.definitions}, methods))
    # A bare function does not say which class it is in, or whether in any, but the map of names does.
    homes = {each.target: each.owner for each in unit.definitions if each.kind == "function" or file_class}
    homes = {name: owner for name, owner in homes.items() if name not in classes}
    wrapped = {block.name for block in blocks if block.kind == "header"}
    return [b if b.owner in wrapped else replace(b, owner=b.owner and homes.get(b.name, b.owner)) for b in blocks]


def distribute(file: FilePlan, asked: Sequence[Unit], read: Mapping[int, Sequence[Block]]) -> dict[int, list[Block]]:
    """`read` has the blocks found under each unit's number, and under 0 those of a reply that named no unit.

    A planned definition found under another unit moves to its own, unless that has one or was not asked for.
    """
    homes = {(each.owner, each.target): unit.number for unit in file.units for each in unit.definitions}
    homes |= {("", each.target): unit.number for unit in asked for each in unit.definitions if each.kind == "class"}
    own = {(unit.number, each.owner, each.target) for unit in asked for each in unit.definitions}
    given = {(number, block.owner, block.name) for number, blocks in read.items() for block in blocks}
    loose = next((unit for unit in reversed(asked) if not unit.definitions), asked[0]).number
    numbers = {unit.number for unit in asked}
    placed: dict[int, list[Block]] = {number: [] for number in read if number}
    for number, blocks in read.items():
        previous = number or asked[0].number
        for block in blocks:
            home = homes.get((block.owner, block.name)) if block.name else None
            if home is None and block.owner and block.text.startswith(DOCSTRING):
                home = homes.get(("", block.owner))
            if (number, block.owner, block.name) in own:  # a getter and its setter, say, share one name
                home = number
            elif home is None:
                is_loose = not number and block.kind == "statement" and not block.owner
                home = number or (loose if is_loose else previous)
            elif block.kind == "statement" and block.name and number and not block.owner:
                home = number  # assigning to a variable again is not defining it again
            elif home not in numbers or (home != number and (home, block.owner, block.name) in given):
                continue
            given.add((home, block.owner, block.name))
            placed.setdefault(home, []).append(block)
            previous = home
    return placed
