"""C#: modifiers, the forms of `using`, and which mentions can be a type's."""

import re

import tree_sitter_c_sharp
from tree_sitter import Node

from ...outline import Import
from ...scan.treesitter.dialect import apply_modifiers, drop_type_parameters, modifiers_of, node_of
from ...scan.treesitter.draft import Definition, Draft, Mention, line_of
from ...scan.treesitter.expressions import type_name
from ...scan.treesitter.scanner import TreeSitterScanner
from .resolver import TYPE

_USING = re.compile(r"(global\s+)?using\s+(?:static\s+)?(?:unsafe\s+)?(?:(\w+)\s*=\s*)?(?:global::)?([^;]+);")
_NAMES_NO_TYPE = frozenset(
    {"using_directive", "namespace_declaration", "file_scoped_namespace_declaration", "qualified_name"}
    | {"argument", "assignment_expression", "invocation_expression", "binary_expression", "return_statement"}
)


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_c_sharp.language, refine)


def refine(draft: Draft) -> None:
    draft.redeclares = True
    for found in draft.definitions:
        _read_modifiers(draft, found)
    for node in draft.nodes("using"):
        if using := _USING.match(draft.text(node)):
            is_global, alias, module = using.groups("")
            found = Import(type_name(module), line_of(node), "" if alias else "*", alias, "global" if is_global else "")
            draft.imports += [(node.start_byte, found)] if found.module else []
    for node in draft.nodes("mention"):
        if draft.source[node.start_byte : node.start_byte + 1].isupper() and (name := _type_mentioned(draft, node)):
            draft.references.append(Mention(node.start_byte, name, line_of(node), arguments=_type_arguments(node)))
            if node.parent and node.parent.type == "attribute":  # it runs the attribute's constructor
                draft.calls.append(Mention(node.start_byte, name, line_of(node), is_reference=True))
    drop_type_parameters(draft)
    values = {found.at for found in draft.reads}
    draft.reads += [found._replace(name=TYPE + found.name) for found in draft.references if found.at not in values]
    draft.marked["entry"].extend(draft.nodes("statement")[:1])


def _read_modifiers(draft: Draft, found: Definition) -> None:
    node = node_of(draft, found)
    if found.kind == "module":
        found.name = found.name.replace(" ", "")
        return
    owner = node.parent and node.parent.parent
    words = modifiers_of(draft, node)
    apply_modifiers(found, words, public_by_default=owner is not None and owner.type == "interface_declaration")
    if node.type.endswith("operator_declaration"):
        sign = node.child_by_field_name("operator") or node.child_by_field_name("type")
        found.name = f"operator {draft.text(sign)}" if sign else "operator"
    if found.kind == "class":
        found.parameters = _count_in(node, "type_parameter_list")
    if found.kind == "class" and "static" in words:
        found.role = "utility"
    if found.kind == "method" and (parameters := node.child_by_field_name("parameters")):
        text = draft.text(parameters)
        if re.match(r"\(\s*(?:\[[^\]]*\]\s*)*this\s", text):
            found.role, found.parameters = "extension", -1
        elif "=" in text or re.search(r"\bparams\s", text):
            found.parameters = -1


def _type_arguments(mention: Node) -> int:
    generic = mention.child_by_field_name("name") if mention.type == "qualified_name" else mention.parent
    return _count_in(generic, "type_argument_list") if generic else 0


def _count_in(node: Node, list_type: str) -> int:
    listed = next((child for child in node.children if child.type == list_type), None)
    return 1 + sum(item.type == "," for item in listed.children) if listed else 0


def _type_mentioned(draft: Draft, node: Node) -> str:
    """Types and members are spelled alike, so only its place tells whether a name can be a type."""
    parent = node.parent
    if parent is not None and parent.type == "generic_name":
        node, parent = parent, parent.parent
    if parent is None or parent.type in _NAMES_NO_TYPE:
        return ""
    name = type_name(draft.text(node).removeprefix("global::"))
    if parent.type == "attribute":
        return name if name.endswith("Attribute") else f"{name}Attribute"
    if parent.child_by_field_name("name") == node:
        return ""
    while parent is not None and parent.type == "member_access_expression":
        name, parent = type_name(draft.text(parent)) or name, parent.parent
    return name
