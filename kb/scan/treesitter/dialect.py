"""What the dialects of several languages share: modifiers, type parameters, and the reach of a variable."""

import re
from bisect import bisect, bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator

from tree_sitter import Node

from ...outline import UNKNOWN
from .draft import CALLABLE, Definition, Draft, Mention, line_of

_WORDS = frozenset({"public", "protected", "private", "static", "final", "const", "readonly", "get", "set"})
_LISTS = ("modifiers", "modifier", "_modifier")
_QUOTED = re.compile(
    rb"""[\[{]['"]\w+['"][\]}]|(?:['"](?=\w+['"](?!\s*(?:=>|:)))|(?:\bqw|%[wi])[(/\[]|\s:(?=\w+[,)\]]))([\w\s]+)"""
)
"""A quoted word or a list of them, but no key of a hash."""


def node_of(draft: Draft, found: Definition) -> Node:
    return draft.root.descendant_for_byte_range(found.start, found.end) or draft.root


def modifiers_of(draft: Draft, node: Node) -> set[str]:
    words: set[str] = set()
    for child in node.children:
        if child.type in _WORDS:
            words.add(child.type)
        elif child.type.endswith(_LISTS):
            words.update([draft.text(word).lower() for word in child.children or [child]])
    return words


def apply_modifiers(found: Definition, words: set[str], public_by_default: bool) -> None:
    if "private" in words:
        found.visibility = "private"
    elif not found.visibility:
        found.visibility = "public" if public_by_default or words & {"public", "protected"} else "private"
    if found.kind == "method" and "static" in words:
        found.role = found.role or "static"
    if found.kind == "property" and ("const" in words or {"static", "final"} <= words):
        found.kind = "constant"


class Spans:
    """Byte ranges that may nest, kept by name."""

    def __init__(self) -> None:
        self._starts: defaultdict[str, list[int]] = defaultdict(list)
        self._ends: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, name: str, start: int, end: int) -> None:
        insort(self._starts[name], start)
        insort(self._ends[name], end)

    def cover(self, name: str, position: int) -> bool:
        """A position is inside one if more have begun than ended."""
        return name in self._starts and bisect(self._starts[name], position) > bisect(self._ends[name], position)


def drop_type_parameters(draft: Draft) -> None:
    """The `Item` in `class Box<Item>` is no mention of a class `Item`. The query captures each as `@generic`."""
    reach = Spans()
    for name in draft.nodes("generic"):
        if (listed := name.parent and name.parent.parent) and (owner := listed.parent):
            reach.add(draft.text(name), owner.start_byte, owner.end_byte)
    draft.references = [found for found in draft.references if not reach.cover(found.name, found.at)]
    draft.reads = [found for found in draft.reads if found.detail or not reach.cover(found.name, found.at)]


def limit_shadows(draft: Draft, reach: Callable[[Node], range | None]) -> None:
    """A variable hides a function only within its reach, as `let config = config();` shows.

    `reach` gives the bytes in which a variable can be seen, or None for its whole function.
    """
    called_at: defaultdict[str, list[int]] = defaultdict(list)
    for call in sorted(draft.calls):
        if not call.detail:
            called_at[call.name].append(call.at)
    for variable in draft.variables:
        if calls := called_at.get(variable.name):
            node = draft.root.descendant_for_byte_range(variable.at, variable.at + 1)
            seen = reach(node) if node else None
            if seen is not None and bisect_left(calls, seen.start) == bisect_left(calls, seen.stop):
                draft.uncalled.add(variable.at)


def read_quoted_members(draft: Draft) -> None:
    """Where a function calls a member by a name in a variable (`@by_name`), any of its strings may be that name."""
    places = sorted(node.start_byte for node in draft.nodes("by_name"))
    taken = {found.at for found in (*draft.calls, *draft.reads)} if places else set[int]()
    for function in draft.definitions if places else ():
        if function.kind in CALLABLE and bisect(places, function.start) < bisect(places, function.end):
            node = node_of(draft, function)
            words = (word for listed in words_in(node, _QUOTED, draft.source) for word in _each_word(listed))
            found = [word._replace(detail=UNKNOWN, is_reference=True) for word in words if word.at not in taken]
            draft.calls += found
            taken.update(word.at for word in found)


def _each_word(listed: Mention) -> Iterator[Mention]:
    for word in re.finditer(r"[^\W\d]\w*", listed.name):
        yield Mention(listed.at + word.start(), word[0], listed.line + listed.name.count("\n", 0, word.start()))


def above(node: Node, types: tuple[str, ...]) -> Node | None:
    found = node.parent
    while found and found.type not in types:
        found = found.parent
    return found


def rest_of_block(node: Node, declarations: tuple[str, ...], blocks: tuple[str, ...]) -> range | None:
    """From the end of the statement that declares `node` to the end of the block that it stands in."""
    declaration = above(node, declarations + blocks)
    block = above(declaration, blocks) if declaration and declaration.type in declarations else None
    return range(declaration.end_byte, block.end_byte) if declaration and block else None


def words_in(node: Node, pattern: re.Pattern[bytes], source: bytes) -> Iterator[Mention]:
    """The first group of each match, in text that the grammar does not read: a macro's body, or a string."""
    line, counted = line_of(node), node.start_byte
    for match in pattern.finditer(source, node.start_byte, node.end_byte):
        if match[1]:
            line, counted = line + source.count(b"\n", counted, match.start(1)), match.start(1)
            yield Mention(counted, match[1].decode(), line)
