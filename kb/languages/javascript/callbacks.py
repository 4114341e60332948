"""An anonymous JavaScript function is no scope of the outline, so the reach of its own names is worked out here."""

import re
from collections import Counter, defaultdict

from tree_sitter import Node

from ...outline import UNKNOWN
from ...scan.treesitter.dialect import Spans, node_of
from ...scan.treesitter.draft import CALLABLE, Definition, Draft, Mention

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

    def callback_around(place: int | Node | None, kinds: frozenset[str]) -> Node | None:
        node = draft.root.descendant_for_byte_range(place, place + 1) if isinstance(place, int) else place
        while node and node.type not in kinds:
            node = node.parent
        return node if node and node.end_byte not in named_ends else None

    hidden = Spans()
    for at, name, *_ in draft.variables:
        callback = callback_around(at, _OWN_NAMES) if name in bound_at else None
        if callback and not any(callback.start_byte <= place < callback.end_byte for place in bound_at[name]):
            hidden.add(name, callback.start_byte, callback.end_byte)

    reach, inner = Spans(), list[Definition]()
    for found in draft.definitions:
        node = node_of(draft, found) if found.kind == "function" and not found.owner else None
        is_declared = node and node.type.endswith(("_declaration", "_declarator"))  # an assignment may make a global
        if node and is_declared and (callback := callback_around(node.parent, _OWN_NAMES)):
            reach.add(found.name, callback.start_byte, callback.end_byte)
            inner.append(found)
    only_inner = {name for name, count in Counter(f.name for f in inner).items() if count == len(bound_at[name])}
    _mark_local(draft, inner)

    def unsettled(use: Mention) -> Mention:
        head = _AFTER_HEAD.split(use.detail or use.name, 1)[0]
        is_callbacks = hidden.cover(head, use.at) or (head == "this" and callback_around(use.at, _OWN_THIS))
        is_out_of_reach = head in only_inner and not reach.cover(head, use.at)
        return use._replace(detail=UNKNOWN) if is_callbacks or is_out_of_reach else use

    draft.calls = [unsettled(call) for call in draft.calls]
    draft.reads = [unsettled(read) if read.detail else read for read in draft.reads]


def _mark_local(draft: Draft, inner: list[Definition]) -> None:
    """Other files can reach one only if it is handed out as a value, as in `return {save: save}`."""
    no_values = {call.at for call in draft.calls} | {found.name_node.start_byte for found in inner if found.name_node}
    values = {read.name for read in draft.reads if read.at not in no_values} | {each.local for _, each in draft.exports}
    for found in inner:
        if found.name not in values and not found.role:
            found.visibility, found.role = "private", "local"
