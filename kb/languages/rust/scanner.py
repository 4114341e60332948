"""Rust: `impl` blocks, `use` trees, `mod` files, and the code inside macro calls."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_rust
from tree_sitter import Node

from ...outline import UNKNOWN, Import
from ...scan.treesitter.dialect import drop_type_parameters, limit_shadows, node_of, rest_of_block, words_in
from ...scan.treesitter.draft import Definition, Draft, Mention, line_of
from ...scan.treesitter.expressions import type_name
from ...scan.treesitter.scanner import TreeSitterScanner

DEEPEST_MACRO = 6
_BLOCKS = ("block", "closure_expression", "match_arm", "let_condition")
_ITEM = re.compile(rb"\b(?:mod|use|fn|struct|enum|trait|impl|type|static|const)\b")
_USE = re.compile(rb"\w!?\(|::|[(\[,]\s*[A-Z]|\w\.[a-z]|\[\s*[a-z_]+\s*[,\]]")
_CALLED = re.compile(rb"(?<![$\w])(?<!fn )([a-z_]\w*)!?\(")
_PLACEHOLDER = re.compile(rb"\{([A-Z][A-Z_\d]*)[}:]")
_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"')


@cache
def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_rust.language, refine)


def refine(draft: Draft, depth: int = 0) -> None:
    draft.redeclares = True
    for found in draft.definitions:
        _read_modifiers(draft, found)
    draft.definitions += [_impl(draft, node) for node in draft.nodes("impl")]
    draft.imports += [(node.start_byte, _mod(draft, node)) for node in draft.nodes("mod")]
    draft.imports += [(node.start_byte, found) for node in draft.nodes("use") for found in _unfold(draft, node)]
    _read_paths(draft)
    drop_type_parameters(draft)
    # `self::f()` calls the module's function, and `self.f()` a method.
    draft.calls = [
        call._replace(detail="") if call.detail == "self" and draft.source[call.at - 1] == ord(":") else call
        for call in draft.calls
    ]
    for expansion in draft.nodes("expansion"):  # a `macro_rules!` body is no code yet, so only its calls are read
        for call in words_in(expansion, _CALLED, draft.source):
            draft.calls.append(call._replace(detail=UNKNOWN) if draft.source[call.at - 1] in b".:" else call)
    if depth < DEEPEST_MACRO:
        functions = [(found.start, found.end) for found in draft.definitions if found.kind == "function"]
        for tokens in draft.nodes("tokens"):
            _read_macro(draft, tokens, functions, depth + 1)
    if not depth:
        limit_shadows(draft, lambda variable: rest_of_block(variable, ("let_declaration",), _BLOCKS))


def _read_modifiers(draft: Draft, found: Definition) -> None:
    node = node_of(draft, found)
    owner = node.parent and node.parent.parent
    of_a_trait = owner is not None and (owner.type == "trait_item" or owner.child_by_field_name("trait") is not None)
    is_public = of_a_trait or draft.source.startswith(b"pub", found.start)
    found.visibility = found.visibility or ("public" if is_public else "private")


def _impl(draft: Draft, node: Node) -> Definition:
    subject, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
    text = draft.text(subject) if subject else ""
    # Not `type_name` alone, which would take `impl T for Box<Pool>` as adding to `Pool`.
    name = type_name(text.partition("<")[0]).rpartition("::")[2] or "impl"
    block = Definition("scope", name, node.start_byte, node.end_byte)
    if trait and (base := type_name(draft.text(trait))) and draft.source[trait.start_byte - 1] != ord("!"):
        block.bases.append((base, line_of(trait)))
    return block


def _mod(draft: Draft, node: Node) -> Import:
    """`module` is the file's path where an attribute gives one, and else the name."""
    named = node.child_by_field_name("name")
    name = draft.text(named).removeprefix("r#") if named else ""
    lead = node.prev_named_sibling
    while lead and (lead.type == "attribute_item" or lead.is_extra):
        if path := _PATH_ATTRIBUTE.match(draft.text(lead)):
            return Import(path[1], line_of(node), name, kind="mod")
        lead = lead.prev_named_sibling
    return Import(name, line_of(node), name, kind="mod")


def _unfold(draft: Draft, tree: Node) -> Iterator[Import]:
    pending: list[tuple[Node, list[str]]] = [(tree, [])]
    while pending:
        node, prefix = pending.pop()
        path, alias = node.child_by_field_name("path"), node.child_by_field_name("alias")
        if node.type == "use_list":
            pending += [(item, prefix) for item in reversed(node.named_children) if not item.is_extra]
        elif items := node.child_by_field_name("list"):
            pending.append((items, prefix + _segments(draft, path)))
        else:
            parts = prefix + _segments(draft, path if alias else node)
            if len(parts) > 1 and parts[-1] == "self":
                parts.pop()
            module, name = ("::".join(parts[:-1]), parts[-1]) if len(parts) > 1 else ("".join(parts), "")
            yield Import(module, line_of(node), name, draft.text(alias) if alias else "")


def _segments(draft: Draft, path: Node | None) -> list[str]:
    return re.findall(r"\w+|\*", draft.text(path).replace("r#", "")) if path else []


def _read_paths(draft: Draft) -> None:
    """A path that begins with a module, such as `crate::util::parse`, needs no `use`."""
    reads = {found.at: found for found in draft.reads}
    for node in draft.nodes("path"):
        place, name = node.parent.type if node.parent else "", node.child_by_field_name("name")
        if "use" in place or not name or not (path := type_name(draft.text(node))):
            continue
        if path[:1].islower() and not place.startswith("scoped_"):
            draft.references.append(Mention(node.start_byte, path, line_of(node)))
        reads[name.start_byte] = Mention(name.start_byte, path, line_of(name))
        if path[:1].isupper() and not path.startswith("Self"):
            reads.setdefault(node.start_byte, Mention(node.start_byte, path.partition("::")[0], line_of(node)))
    draft.reads = [found for found in reads.values() if found.name != "Self"]


def _read_macro(draft: Draft, tokens: Node, functions: list[tuple[int, int]], depth: int) -> None:
    """The parser leaves a macro's arguments as tokens. Most are plain code, so they are parsed again as such."""
    draft.reads += words_in(tokens, _PLACEHOLDER, draft.source)
    holds_items = tokens.child_count > 1 and tokens.children[0].type == "{"
    if not (_ITEM if holds_items else _USE).search(draft.source, tokens.start_byte, tokens.end_byte):
        return
    inner = scanner("rust").read_part(draft, tokens)
    refine(inner, depth)
    draft.calls += inner.calls
    draft.reads += inner.reads
    draft.variables += inner.variables
    draft.references += inner.references
    # Inside a function, such items are a template for generated code, as in `quote!`.
    if holds_items and not any(start < tokens.start_byte < end for start, end in functions):
        draft.definitions += inner.definitions
        draft.imports += inner.imports
        draft.bases += inner.bases
        for capture in ("comment", "decorator"):
            draft.marked[capture].extend(inner.nodes(capture))
