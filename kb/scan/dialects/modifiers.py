"""Shared by the dialects of languages that put words such as `private` and `static` before a definition."""

from tree_sitter import Node

from ..draft import Definition, Draft

_WORDS = frozenset({"public", "protected", "private", "static", "final", "const", "readonly", "get", "set"})
_LISTS = ("modifiers", "modifier", "_modifier")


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
