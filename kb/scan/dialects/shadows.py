"""A variable hides a function only in part of the function around it, as `let config = config();` shows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable

from tree_sitter import Node

from ..draft import Draft


def limit_shadows(draft: Draft, reach: Callable[[Node], range | None]) -> None:
    """`reach` gives the bytes in which a variable can be seen, or None for its whole function."""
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
