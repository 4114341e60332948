"""Java: modifiers, and which mentions can be a type's."""

import tree_sitter_java

from ...outline import UNKNOWN
from ...scan.treesitter.dialect import apply_modifiers, drop_type_parameters, modifiers_of, node_of
from ...scan.treesitter.draft import Draft
from ...scan.treesitter.scanner import TreeSitterScanner

_PUBLIC_BODIES = ("interface_body", "annotation_type_body")


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_java.language, refine)


def refine(draft: Draft) -> None:
    draft.redeclares = True
    for found in draft.definitions:
        if found.kind in ("module", "scope"):
            continue
        node = node_of(draft, found)
        apply_modifiers(
            found, modifiers_of(draft, node), node.parent is not None and node.parent.type in _PUBLIC_BODIES
        )
        parameters = node.child_by_field_name("parameters")
        if parameters and any(child.type == "spread_parameter" for child in parameters.children):
            found.parameters = -1
    # The `Entry` of `Map.Entry` is not the package's own `Entry`.
    draft.references = [found for found in draft.references if draft.source[found.at - 1 : found.at] != b"."]
    drop_type_parameters(draft)
    draft.reads += draft.references
    _read_cases(draft)


def _read_cases(draft: Draft) -> None:
    """`case RED` names a member of the enum that is switched on, unless the file has a constant by that name."""
    cases = {node.start_byte for node in draft.nodes("case")}
    if cases:
        own = {found.name for found in draft.definitions if found.kind == "constant" and found.type}
        own.update(found.module.rpartition(".")[2] for _, found in draft.imports)
        draft.reads = [r._replace(detail=UNKNOWN) if r.at in cases and r.name not in own else r for r in draft.reads]
