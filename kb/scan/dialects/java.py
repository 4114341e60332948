"""Java: modifiers, and which mentions can be a type's."""

from ..draft import Draft
from .generics import drop_type_parameters
from .modifiers import apply_modifiers, modifiers_of, node_of

_PUBLIC_BODIES = ("interface_body", "annotation_type_body")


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
