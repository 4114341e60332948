"""An anonymous JavaScript function is no scope of the outline, so calls on its own names are left unsettled."""

import re
from bisect import bisect, insort
from collections import defaultdict

from tree_sitter import Node

from ..draft import Draft
from ..expressions import UNKNOWN
from ..scopes import CALLABLE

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

    # Where each callback that hides a name begins and ends: a call is inside one if more have begun than ended.
    starts: defaultdict[str, list[int]] = defaultdict(list)
    ends: defaultdict[str, list[int]] = defaultdict(list)
    for at, name, *_ in draft.variables:
        callback = callback_around(at, _OWN_NAMES) if name in bound_at else None
        if callback and not any(callback.start_byte <= place < callback.end_byte for place in bound_at[name]):
            insort(starts[name], callback.start_byte)
            insort(ends[name], callback.end_byte)

    for number, call in enumerate(draft.calls):
        head = _AFTER_HEAD.split(call.detail or call.name, 1)[0]
        is_hidden = bisect(starts.get(head, ()), call.at) > bisect(ends.get(head, ()), call.at)
        if is_hidden or (head == "this" and callback_around(call.at, _OWN_THIS)):
            draft.calls[number] = call._replace(detail=UNKNOWN)
