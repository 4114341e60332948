"""Builds a target file from its units' blocks, and knows which unit each line came from."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from .ledger import Entry
from .plan.plan import FilePlan
from .plan.units import Unit
from .targets.target import DOCSTRING, Block, Target

FORMAT_SECONDS = 60
_NOTICE = re.compile(r"(?:(?:#|//)[^\n]*(?:\n|\Z))+(?:\n+|\Z)|/\*(?:(?!\*/).)*\*/(?:\n\n+|\Z)", re.S)
_IMPORT = re.compile(r"(?:from \S+ )?import ")

Line = tuple[str, int]
"""Its text, and the number of its unit, or 0."""


@dataclass(frozen=True)
class Assembled:
    text: str
    units: tuple[int, ...]

    def unit_at(self, line: int) -> int:
        return self.units[line - 1] if 0 < line <= len(self.units) else 0


@dataclass
class _Item:
    block: Block
    unit: int
    members: list["_Item"] = field(default_factory=list["_Item"])

    def words(self) -> set[str]:
        code = re.sub(r"^[ \t]*(?:#|//).*|  #[^\"'`\n]*$", "", self.block.text, flags=re.M)
        return set(re.findall(r"\w+", code)).union(*(member.words() for member in self.members))


def assemble(target: Target, file: FilePlan, entries: Mapping[str, Entry]) -> Assembled:
    items = [
        _Item(block, unit.number) for unit in file.units if unit.key in entries for block in entries[unit.key].blocks
    ]
    imports = [item for item in items if item.block.kind == "import"]
    about_file = _attach_docs(target, items)
    code = [item for item in items if item.block.kind not in ("import", "doc")]
    body = _grouped(target, file, _with_comments_placed(code, file))
    lines = _take_notice(body)
    if about_file and target.file_class(file.target):
        body[0].block = target.documented(body[0].block, about_file)
    elif about_file:
        lines += [*((line, 0) for line in target.docstring(about_file).split("\n")), ("", 0)]
    elif body and body[0].block.text.startswith(DOCSTRING):
        lines += [*_lines(target, [body.pop(0)], ""), ("", 0)]
    for line in target.prologue(file.target, (item.block.text for item in imports)):
        words = set(re.findall(r"\w+", line))
        lines.append((line, next((item.unit for item in imports if item.words() - {"js"} <= words), 0)))
    lines += [("", 0)] * (1 if target.class_end else 2) * bool(lines and body) + list(_lines(target, body, ""))
    return Assembled("".join(f"{text}\n" for text, _ in lines), tuple(unit for _, unit in lines))


def formatted(assembled: Assembled, *commands: Sequence[str] | None) -> Assembled:
    """A command that is missing, or refuses the text, is passed over."""
    text = assembled.text
    for command in filter(None, commands):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(command, input=text.encode(), capture_output=True, timeout=FORMAT_SECONDS, check=True)
            text = done.stdout.decode(errors="replace").replace("\r\n", "\n") if done.stdout.strip() else text
    return assembled if text == assembled.text else Assembled(text, tuple(_traced(assembled, text)))


def _traced(old: Assembled, text: str) -> Iterator[int]:
    """The unit of each line. Formatters keep the order of words, but for imports, so these are counted from the end."""
    before = [
        (line, re.findall(r"\w+", line), unit) for line, unit in zip(old.text.split("\n"), old.units, strict=False)
    ]
    units = [unit for _, words, unit in before for _ in words]
    imports = [(set(words), unit) for line, words, unit in before if _IMPORT.match(line)]
    position = len(units) - len(re.findall(r"\w+", text))
    for line in text.split("\n")[:-1]:
        words = re.findall(r"\w+", line)
        previous, following = (units[at] if 0 <= at < len(units) else 0 for at in (position - 1, position))
        if _IMPORT.match(line):
            yield max(imports, key=lambda each: len(each[0].intersection(words)), default=(None, 0))[1]
        elif line.strip():
            yield following if words else previous
        else:
            yield following if following == previous else 0
        position += len(words)


def shown_code(target: Target, blocks: Sequence[Block]) -> str:
    """One unit's blocks as they would stand in a file of their own."""
    blocks = [replace(b, kind="comment", text=target.docstring(b.text)) if b.kind == "doc" else b for b in blocks]
    imports = "".join(f"{block.text}\n" for block in blocks if block.kind == "import")
    items = _classes_gathered(target, [_Item(block, 0) for block in blocks if block.kind != "import"], {})
    return "\n".join(filter(None, [imports, "\n".join(text for text, _ in _lines(target, items, ""))]))


def _take_notice(body: list[_Item]) -> list[Line]:
    """A copyright or licence notice stays at the very top, above the imports."""
    for siblings in filter(None, [body, *(item.members for item in body[:1])]):
        item = siblings[0]
        notice = _NOTICE.match(item.block.text)
        if notice and re.search(r"copyright|licen[cs]e", notice[0], re.I) and not item.block.verbatim:
            item.block = replace(item.block, text=item.block.text[notice.end() :])
            del siblings[: 0 if item.block.text else 1]
            return [*((line, item.unit) for line in notice[0].rstrip().split("\n")), ("", 0)]
    return []


def _attach_docs(target: Target, items: list[_Item]) -> str:
    """Gives each function its documentation, and returns the rest."""
    functions = {(item.block.owner, item.block.name): item for item in items[::-1] if item.block.kind == "function"}
    texts: dict[tuple[str, str], list[str]] = {}
    for block in (item.block for item in items if item.block.kind == "doc"):
        place = (block.owner, block.name)
        titled = f"{block.name}: {block.text}" if block.name and place not in functions else block.text
        texts.setdefault(place if place in functions else ("", ""), []).append(titled)
    rest = texts.pop(("", ""), [])
    for place, parts in texts.items():
        functions[place].block = target.documented(functions[place].block, "\n\n".join(parts))
    return "\n\n".join(rest)


def _with_comments_placed(items: list[_Item], file: FilePlan) -> list[_Item]:
    """A comment stays with the member that follows it."""
    docs = {unit.number for unit in file.units if unit.kind == "docs"}
    owner = ""
    for item in reversed(items):
        if item.unit in docs:
            item.block = replace(item.block, owner=owner)
        owner = item.block.owner
    return items


def _grouped(target: Target, file: FilePlan, items: list[_Item]) -> list[_Item]:
    top = _classes_gathered(target, items, file.bases)
    for item in top:
        item.members = _constructor_first(item.members, target.constructor_name(item.block.name))
    if file_class := target.file_class(file.target):
        found = (item for item in top if item.block.kind == "header" and item.block.name == file_class)
        outer = next(found, _Item(Block("header", target.header(file_class), file_class), 0))
        for item in top:
            if item.block.kind == "header" and item is not outer:
                item.block = replace(item.block, text=target.nested(item.block.text))
        outer.members += [item for item in top if item is not outer]
        return [outer]
    for item in top:
        item.members = _defined_before_use(item.members)
    return _defined_before_use(top)


def _constructor_first(members: list[_Item], name: str) -> list[_Item]:
    """Before the other methods, which an earlier unit may have added."""
    functions = [index for index, each in enumerate(members) if each.block.kind == "function"]
    at = next((index for index in functions if members[index].block.name in (name, "__new__")), None)
    if at is None or "comment" in (members[at - 1].block.kind, members[functions[0] - 1].block.kind):
        return members
    return [*members[: functions[0]], members[at], *members[functions[0] : at], *members[at + 1 :]]


def _classes_gathered(target: Target, items: list[_Item], bases: Mapping[str, Sequence[str]]) -> list[_Item]:
    """Each class stands where its last member did, after the constants that its members may need."""
    classes: dict[str, _Item] = {}
    last: dict[str, _Item] = {}
    seen: set[tuple[str, str]] = set()
    kept: list[_Item] = []
    for item in items:
        block = item.block
        is_field = block.kind == "statement" and block.owner and block.name
        identity = (block.owner, block.name if is_field else block.text)
        if (is_field or block.kind in ("function", "type")) and identity in seen:
            continue
        seen.add(identity)
        kept.append(item)
        if name := block.name if block.kind == "header" else block.owner:
            whole = classes.setdefault(name, _Item(Block("header", target.header(name, bases.get(name, ())), name), 0))
            last[name] = item
            if block.kind != "header":
                whole.members.append(item)
            elif not whole.unit:
                whole.block, whole.unit = block, item.unit
    ends = {id(item): classes[name] for name, item in last.items()}
    return [ends.get(id(i), i) for i in kept if id(i) in ends or not (i.block.owner or i.block.kind == "header")]


def _defined_before_use(items: list[_Item]) -> list[_Item]:
    """Perl and Java define everything before they run anything, so a statement waits for what it may reach."""
    waiting = {item.block.name for item in items if item.block.kind in ("function", "header", "type")}
    reach = {item.block.name: item.words() & waiting for item in items if item.block.name in waiting}
    early: list[_Item] = []
    late: list[_Item] = []
    for item in items:
        block = item.block
        if block.kind == "statement" and not block.text.startswith(DOCSTRING):
            reached = list(item.words() & reach.keys())
            for name in reached:
                reached += reach[name].difference(reached)
            is_late = any(each.block.kind == "statement" for each in late) or not waiting.isdisjoint(reached)
        else:
            is_late = block.kind == "header" and bool(set(re.findall(r"\w+", block.text)) & waiting - {block.name})
        (late if is_late else early).append(item)
        if not is_late:
            waiting.discard(block.name)
    return early + sorted(late, key=lambda item: item.block.kind == "statement")


def _lines(target: Target, items: Sequence[_Item], margin: str) -> Iterator[Line]:
    for index, item in enumerate(items):
        block, before = item.block, items[index - 1]
        kinds = {block.kind, before.block.kind}
        if index and not (before.unit == item.unit and (kinds == {"statement"} or before.block.kind == "comment")):
            stands_apart = not (margin or target.class_end or kinds <= {"statement", "comment"})
            yield from [("", 0)] * (2 if stands_apart else 1)
        for row, text in enumerate(block.text.split("\n")):
            yield (text if row in block.verbatim else margin + text if text.strip() else ""), item.unit
        if block.kind == "header":
            yield from _lines(target, item.members, margin + target.indent)
            if target.empty_class and all(member.block.kind == "comment" for member in item.members):
                yield margin + target.indent + target.empty_class, item.unit
            if target.class_end:
                yield margin + target.class_end, item.unit


def stub_blocks(target: Target, file: FilePlan, unit: Unit, reason: str) -> tuple[Block, ...]:
    """The original as a comment, and a stub that raises for each name, so that the file still loads."""
    place = f"{file.source}:{unit.start_line}-{unit.end_line}"
    file_class, stubs = target.file_class(file.target), dict[tuple[str, str], Block]()
    # A stub must not hide, or clash with, the getter or constructor that shares its name.
    shared = Counter(each.full_target for each in file.definitions)
    named = [each for each in unit.definitions if shared[each.full_target] == 1]
    for each in named:
        if each.kind in ("class", "type"):
            stubs["", each.target] = Block("header", target.header(each.target), each.target)
        else:
            text = target.stub(each.target, each.owner, each.static, f"{each.name} was not converted ({place})")
            stubs[each.owner, each.target] = Block("function", text, each.target, each.owner)
    blocks = list(stubs.values())
    if not any(each.kind == "function" for each in named):
        name = target.function_name(f"unconverted_line_{unit.start_line}")
        text = target.stub(name, file_class, True, f"{place} was not converted")
        blocks.append(Block("function", text, name, file_class))
        if not unit.definitions and (call := target.program_stub(name)):
            blocks.append(Block("statement", call))
    note = target.commented(f"NOT CONVERTED: {reason}\nThe original, {place}:\n{unit.text}")
    return (Block("comment", note, owner=blocks[0].owner), *blocks)
