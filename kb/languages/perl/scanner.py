"""Perl: the object systems and conventions that its grammar sees as plain calls."""

import re
from functools import cache

import tree_sitter_perl
from tree_sitter import Node

from ...outline import UNKNOWN
from ...scan.treesitter.dialect import read_quoted_members
from ...scan.treesitter.draft import CALLABLE, Definition, Draft, Mention, Scopes, line_of
from ...scan.treesitter.scanner import TreeSitterScanner
from .calls import name_calls, read_variables
from .loading import TEST_LOADERS, add_import, add_parents, fill_array, items, read_loading, words
from .pod import attach_pod, blank_pod, cut_at_pod
from .syntax import prepare, repair

_OBJECT_SYSTEM = re.compile(rb"use\s+(?:Moo|Moose|Mouse|Class::Tiny)\s*[;q]")
_SELF = re.compile(rb"\$self\s*(?:->|=\s*shift)|bless\b|\{\s*(?:shift|\$_\[0\])->\w")
_MAKES_OWN_CLASS = re.compile(rb"bless|SUPER::new|next::method|fields::new")
_ROLE = re.compile(rb"use\s+(?:(?:Moo|Moose|Mouse)::Role\b|Role::Tiny\s*;|Mojo::Base\b[^;]*-role)")
_ATTRIBUTE_TYPE = re.compile(
    r"""\bisa\s*=>\s*(?:InstanceOf\s*\[\s*)?['"]([\w:]+)['"]|=>\s*sub\s*\{\s*([A-Z][\w:]*)->new(?:\([^()]*\))?\s*\}"""
)
_BUILT_LAZILY = re.compile(r"""\bis\s*=>\s*['"]lazy|\b(?:lazy_build|builder)\s*=>\s*1""")
_UNPACKING = re.compile(
    rb"(?:\s|#[^\n]*)*+(?:my|local)\s*(\([^()]*\)|[$@%]\w+)\s*=\s*"
    rb"(?:@_|\(\s*(?:shift\s*,?\s*|@_\s*)+\)|shift(?:\s*\(\s*(?:@_)?\s*\)|\s+@_)?(?:\s*(?:\|\||//|or\b)[^;]*)?)\s*;"
)
_ENDS_KEY = re.compile(rb"\}|\s*=>")
_TAKES_SUB = re.compile(rb"(?:\$SIG\{.*\}\s*=|\b(?:builder|trigger|initializer)\s*=>|::can\s*\(.*,)\s*$")
_TAKES_CLASS = re.compile(rb"(?:\b(?:bless|tie)\b.*,|\bisa\s*(?:\(|=>))\s*$")
_ACCESSOR_MAKERS = ("attr", "mk_accessors", "mk_ro_accessors", "mk_wo_accessors", "mk_classdata")
_MODIFIERS = ("around", "before", "after", "override", "augment")
_KEYWORDS = ("has", "extends", "with", "push", "unshift", "Readonly", "const", *_MODIFIERS, *TEST_LOADERS)


@cache
def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_perl.language, refine, prepare=prepare, repair=repair)


def refine(draft: Draft) -> None:
    for replacement in draft.nodes("replacement"):
        _add_code(draft, scanner("perl").read_part(draft, replacement))
    _call_barewords(draft)
    _name_subs(draft)
    _read_quoted_names(draft)
    read_loading(draft)
    draft.calls = [call for call in sorted(draft.calls) if not _declares(draft, call)]
    _end_at_data(draft)
    attach_pod(draft)
    name_calls(draft)
    read_variables(draft)
    _classify_packages(draft)
    read_quoted_members(draft)
    cut_at_pod(draft)
    for node in draft.nodes("caller"):
        if _is_top_level(node):
            draft.mark("entry", node.start_byte)


def _add_code(draft: Draft, inner: Draft) -> None:
    """The right side of `s///e`. The grammar has already read what is interpolated there."""
    known = {call.at for call in draft.calls}
    draft.calls += [call for call in inner.calls if call.at not in known]
    draft.reads += inner.reads
    draft.variables += inner.variables
    draft.marked["bareword"] += inner.nodes("bareword")


def _call_barewords(draft: Draft) -> None:
    others = {node.start_byte for node in draft.nodes("declared")} | {found.at for found in draft.reads}
    barewords = (node for node in draft.nodes("bareword") if node.start_byte not in others)
    draft.calls += [Mention(node.start_byte, draft.text(node), line_of(node)) for node in barewords]


def _name_subs(draft: Draft) -> None:
    for found in draft.definitions:
        found.name = found.name.replace("'", "::")
        if found.kind in CALLABLE:
            if draft.source.startswith((b"AUTO", b"DEST"), found.start):
                found.name = draft.source[found.start : found.start + 4].decode() + found.name
            found.signature = _signature(draft.source, found)
            if found.name == "new" and not _MAKES_OWN_CLASS.search(draft.source, found.start, found.end):
                found.type = UNKNOWN  # a factory
            if "::" in found.name:
                found.owner, _, found.name = found.name.rpartition("::")
                found.scope, found.free = "global", b"$self" not in draft.source[found.start : found.end]
    draft.definitions = [found for found in draft.definitions if _is_named(found)]


def _read_quoted_names(draft: Draft) -> None:
    """A string can name a package, or a sub of this file, as `'_check_title'` and `builder => 'title'` do."""
    subs = {found.name for found in draft.definitions if found.kind in CALLABLE}
    taken = {call.at for call in draft.calls}
    for node in draft.nodes("quoted"):
        at, name = node.start_byte, draft.text(node)
        if at in taken or _ENDS_KEY.match(draft.source, node.end_byte + 1):
            continue
        before = draft.source[max(0, at - 60) : at - 1]
        if name in subs and (name.startswith("_") or _TAKES_SUB.search(before)):
            draft.calls.append(Mention(at, name, line_of(node), "$self", is_reference=True))
        elif name[0].isupper() and ("::" in name or _TAKES_CLASS.search(before)):
            draft.reads.append(Mention(at, name, line_of(node)))


def _signature(source: bytes, sub: Definition) -> str:
    """`sub f { my $self = shift; my ($x) = @_;` as `sub f ($self, $x)`; empty if it does not open so."""
    parameters: list[bytes] = []
    at = sub.body + 1
    while unpacked := _UNPACKING.match(source, at, sub.end):
        parameters += re.findall(rb"[$@%]\w+|undef", unpacked[1])
        at = unpacked.end()
    header = re.fullmatch(rb"(sub\s+[\w:']+)\s*(\([$@%&*;\\_ ]*\))?\s*", source[sub.start : sub.body])
    if not (parameters and header):
        return ""
    prototype = b" :prototype" + header[2] if header[2] else b""
    return (b"%s%s (%s)" % (b" ".join(header[1].split()), prototype, b", ".join(parameters))).decode()


def _is_named(found: Definition) -> bool:
    if found.kind in CALLABLE:
        return found.name.isidentifier() and found.name not in ("BEGIN", "UNITCHECK", "CHECK", "INIT", "END")
    return found.name[1:] not in ("ISA", "EXPORT", "EXPORT_OK", "EXPORT_TAGS")


def _declares(draft: Draft, call: Mention) -> bool:
    """Records what a call such as `has` or `extends` declares, and tells whether it was one."""
    makes_accessors = call.detail == "__PACKAGE__" and call.name in _ACCESSOR_MAKERS
    keyword = call.name.partition("::")[0]  # as in `Readonly::Scalar`
    if not (makes_accessors or (not call.detail and keyword in _KEYWORDS)):
        return False
    name = draft.root.descendant_for_byte_range(call.at, call.at + 1)
    while name and not name.type.endswith("call_expression"):
        name = name.parent
    if name is None or not (arguments := items(name.child_by_field_name("arguments"))):
        return False
    return _declare(draft, keyword, name, arguments)


def _declare(draft: Draft, keyword: str, node: Node, arguments: list[Node]) -> bool:
    start, end, first = node.start_byte, node.end_byte, arguments[0]
    if keyword in ("push", "unshift"):
        if first.type == "array":
            fill_array(draft, first, arguments[1:])
    elif keyword in ("Readonly", "const"):
        draft.definitions.append(Definition("constant", draft.text(first).split()[-1], start, end))
    elif keyword in TEST_LOADERS:
        for module in words(draft, [first]):
            add_import(draft, node, module, "*")
    elif not _is_top_level(node) or not (names := words(draft, [first])):
        return False
    elif keyword in ("extends", "with"):
        add_parents(draft, node, words(draft, arguments))
    elif keyword in _MODIFIERS:
        body = arguments[-1].child_by_field_name("body")
        if body is None:
            return False
        draft.definitions += [Definition("method", name, start, end, body.start_byte, role=keyword) for name in names]
    else:
        typed = _ATTRIBUTE_TYPE.search(draft.text(node))
        holds = (typed[1] or typed[2]) if typed else ""
        for name in words(draft, arguments) if keyword.endswith("accessors") else names:
            draft.definitions.append(Definition("property", name.lstrip("+"), start, end, type=holds))
            if _BUILT_LAZILY.search(draft.text(node)):
                draft.reads.append(Mention(end - 1, f"_build_{name}", line_of(node), "$self"))
    return True


def _is_top_level(node: Node) -> bool:
    above = node.parent
    while above and "subroutine" not in above.type and above.type != "method_declaration_statement":
        above = above.parent
    return above is None


def _end_at_data(draft: Draft) -> None:
    for marker in draft.nodes("end")[:1]:
        for found in draft.definitions:
            found.end = min(found.end, marker.start_byte)
        if draft.text(marker).startswith("__DATA__"):
            pod = re.compile(rb"^=(?:head1|pod|encoding)\b", re.MULTILINE).search(draft.source, marker.end_byte)
            end = pod.start() if pod else len(draft.source)
            draft.definitions.append(Definition("section", "__DATA__", marker.start_byte, end, scope="global"))


def _classify_packages(draft: Draft) -> None:
    scopes = Scopes(draft.definitions, "::")
    exported = {found.name for _, found in draft.exports}
    children = {scopes.name_at(base.at) for base in draft.bases if base.name != "Exporter"}
    children.update(
        found.holder.name
        for found in scopes.definitions
        if found.holder and (found.kind == "property" or found.name == "new")
    )
    code = blank_pod(draft.source)
    children.update(scopes.name_at(sign.start()).rpartition("::")[0] for sign in _SELF.finditer(code))
    children.update(scopes.name_at(sign.start()) for sign in _OBJECT_SYSTEM.finditer(code))
    roles = {scopes.name_at(sign.start()) for sign in _ROLE.finditer(code)}
    helpers = {call.name for call in draft.calls if not call.detail} - {c.name for c in draft.calls if c.detail}
    for found in scopes.definitions:
        is_helper = found.name in helpers and not _SELF.search(code, found.start, found.end)
        found.free = found.free or is_helper or found.name in exported
        if found.kind == "module" and found.name in roles:
            found.kind, found.role = "class", "mixin"
        elif found.kind == "module" and found.name != "main" and (found.name in children or found.bases):
            found.kind = "class"
