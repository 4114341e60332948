"""An anonymous JavaScript function is no scope of the outline, so calls on its own names are left unsettled."""

import re
from collections import defaultdict

from tree_sitter import Node

from ...outline import UNKNOWN
from ...scan.treesitter.dialect import Spans
from ...scan.treesitter.draft import CALLABLE, Draft, Mention

_OWN_THIS = frozenset(
    {"function_expression", "generator_function", "function_declaration", "method_definition", "class_body"}
)
_OWN_NAMES = _OWN_THIS | {"arrow_function"}
_AFTER_HEAD = re.compile(r"[.(]")


def unsettle_callback_names(draft: Draft) -> None:
    named_ends = {found.end for found in draft.definitions if found.kind in (*CALLABLE, "class")}
    bound_at: defaultdict[str, list[int]] = defaultdict(list)
    for found in draft.definitions:
        if found.kind in ("function", "class"):
            bound_at[found.name].append(found.start)
    for at, found in draft.imports:
        bound_at[found.alias or found.name].append(at)

    def callback_around(position: int, kinds: frozenset[str]) -> Node | None:
        node = draft.root.descendant_for_byte_range(position, position + 1)
        while node and node.type not in kinds:
            node = node.parent
        return node if node and node.end_byte not in named_ends else None

    hidden = Spans()
    for at, name, *_ in draft.variables:
        callback = callback_around(at, _OWN_NAMES) if name in bound_at else None
        if callback and not any(callback.start_byte <= place < callback.end_byte for place in bound_at[name]):
            hidden.add(name, callback.start_byte, callback.end_byte)

    def unsettled(use: Mention) -> Mention:
        head = _AFTER_HEAD.split(use.detail or use.name, 1)[0]
        is_callbacks = hidden.cover(head, use.at) or (head == "this" and callback_around(use.at, _OWN_THIS))
        return use._replace(detail=UNKNOWN) if is_callbacks else use

    draft.calls = [unsettled(call) for call in draft.calls]
    draft.reads = [unsettled(read) if read.detail else read for read in draft.reads]
