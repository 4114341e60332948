"""Go: a capital letter exports, and a mention counts only if no local name explains it."""

import re
from bisect import bisect_right

import tree_sitter_go

from ...scan.treesitter.dialect import limit_shadows, rest_of_block
from ...scan.treesitter.draft import CALLABLE, Draft, Mention
from ...scan.treesitter.scanner import TreeSitterScanner

_DECLARATIONS = ("short_var_declaration", "var_spec", "range_clause")
_BLOCKS = ("block", "if_statement", "for_statement", "func_literal")


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_go.language, refine)


def refine(draft: Draft) -> None:
    draft.redeclares = True
    draft.definitions = [found for found in draft.definitions if found.name != "_"]
    for found in draft.definitions:
        found.visibility = "public" if found.kind == "module" or found.name[:1].isupper() else "private"
        method = found.name_node and found.name_node.parent
        if found.kind == "method" and method and (listed := method.child_by_field_name("parameters")):
            groups = (item for item in listed.named_children if not item.is_extra)  # `a, b int` is one group
            found.parameters = sum(len(group.children_by_field_name("name")) or 1 for group in groups)
    limit_shadows(draft, lambda variable: rest_of_block(variable, _DECLARATIONS, _BLOCKS))
    draft.references = _free_names(draft)
    draft.reads += [found for found in draft.references if "." not in found.name]
    if package := next((found for found in draft.definitions if found.kind == "module"), None):
        comment = re.search(rb"(?m)^// Package .*(?:\n//.*)*", draft.source[: package.start])
        draft.doc = re.sub(r"(?m)^// ?", "", comment[0].decode()) if comment else ""


def _free_names(draft: Draft) -> list[Mention]:
    keys = {node.start_byte for node in draft.nodes("key")}
    functions = sorted((found.start, found.end) for found in draft.definitions if found.kind in CALLABLE)

    def function_at(position: int) -> int:
        index = bisect_right(functions, (position, len(draft.source) + 1)) - 1
        return index if index >= 0 and position < functions[index][1] else -1

    declared = {(function_at(variable.at), variable.name) for variable in draft.variables}
    called = {call.at for call in draft.calls if not call.detail}
    hiding = {(function_at(found.at), found.name) for found in draft.variables if found.at not in draft.uncalled}
    return [
        found
        for found in draft.references
        if found.at not in keys
        and not _follows_a_dot(draft, found)
        and (function_at(found.at), found.name.partition(".")[0]) not in (hiding if found.at in called else declared)
    ]


def _follows_a_dot(draft: Draft, found: Mention) -> bool:
    """As the `T` of `pkg.T` does, but not that of `...T`."""
    before = draft.source[max(0, found.at - 2) : found.at]
    return before.endswith(b".") and before != b".."
