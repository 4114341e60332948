"""A variable hides a function only in part of the function around it, as `let config = config();` shows."""

from collections import defaultdict
from collections.abc import Callable

from tree_sitter import Node

from ..draft import Draft


def limit_shadows(draft: Draft, reach: Callable[[Node], range | None]) -> None:
    """`reach` gives the bytes in which a variable can be seen, or None for its whole function."""
    called_at: defaultdict[str, list[int]] = defaultdict(list)
    for call in draft.calls:
        if not call.detail:
            called_at[call.name].append(call.at)
    for variable in draft.variables:
        if variable.name in called_at:
            node = draft.root.descendant_for_byte_range(variable.at, variable.at + 1)
            seen = reach(node) if node else None
            if seen is not None and not any(at in seen for at in called_at[variable.name]):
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
