"""PHP: modifiers, the forms of `use`, and the paths that `require` builds."""

import re

import tree_sitter_php
from tree_sitter import Node

from ...outline import Import
from ...scan.treesitter.dialect import apply_modifiers, modifiers_of, node_of, read_quoted_members
from ...scan.treesitter.draft import Draft, Mention, line_of
from ...scan.treesitter.scanner import TreeSitterScanner

_INCLUDED = re.compile(
    r"""\w+[\s(]*
    (?:(?P<up>(?:dirname\s*\(\s*)*)__(?P<start>DIR|FILE)__(?:\s*,\s*(?P<levels>\d))?[\s)]*\.\s*
      |(?P<unknown>[^'"]+|\w+\([^()]*\)\s*)\.\s*)?
    (?:'(?P<single>[^']+)'|"(?P<double>[^"$]+)")[\s)]*""",
    re.VERBOSE,
)
_DOCUMENTED_TYPE = re.compile(r"@var\s+\??([\w\\]+)(?:\|null)?\s")


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_php.language_php, refine)


def refine(draft: Draft) -> None:
    for found in draft.definitions:
        if found.kind in ("method", "property", "constant"):
            node = node_of(draft, found)
            apply_modifiers(found, modifiers_of(draft, node), public_by_default=True)
            comment = node.prev_sibling
            if found.kind == "property" and not found.type and comment and comment.type == "comment":
                documented = _DOCUMENTED_TYPE.search(draft.text(comment))
                found.type = documented[1] if documented else ""
    draft.calls = [_in_string(call) if draft.source[call.at - 1] in b"'\"" else call for call in draft.calls]
    draft.reads += draft.references
    read_quoted_members(draft)
    draft.imports += [(node.start_byte, _use(draft, node)) for node in draft.nodes("use")]
    for node in draft.nodes("include"):
        if included := _include(draft, node):
            draft.imports.append((node.start_byte, included))
        else:
            draft.marked["dynamic"].append(node)


def _in_string(call: Mention) -> Mention:
    """A string such as `'Shop\\Cart::total'` knows no namespace and no `use`, so its name is a full one."""
    owner, _, name = call.name.rpartition("::")
    if owner:
        return call._replace(name=name, detail=owner if owner in ("self", "static", "parent") else _full(owner))
    return call._replace(name=_full(name)) if "\\" in name else call


def _full(name: str) -> str:
    return "\\" + name.lstrip("\\")


def _use(draft: Draft, clause: Node) -> Import:
    name = draft.text(clause.named_children[0]) if clause.named_children else ""
    group = clause.parent
    if group and group.type == "namespace_use_group" and group.prev_named_sibling:
        name = f"{draft.text(group.prev_named_sibling)}\\{name}"
    alias = clause.child_by_field_name("alias")
    return Import(name.lstrip("\\"), line_of(clause), alias=draft.text(alias) if alias else "")


def _include(draft: Draft, node: Node) -> Import | None:
    """Of kind `include` if the whole path is known, or `tail` if only its end is."""
    parts = _INCLUDED.fullmatch(draft.text(node)[:400])
    if parts is None:
        return None
    path = parts["single"] or parts["double"]
    if parts["start"]:
        levels = parts["up"].count("(") + int(parts["levels"] or 1) - 1 - (parts["start"] == "FILE")
        path = path.lstrip("/")
        path = "../" * levels + path if levels or path.startswith(("./", "../")) else f"./{path}"
    return Import(path, line_of(node), kind="tail" if parts["unknown"] else "include")
