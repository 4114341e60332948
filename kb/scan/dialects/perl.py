"""Perl: the object systems and conventions that its grammar sees as plain calls."""

import re
from bisect import bisect_right

from tree_sitter import Node

from ..draft import Definition, Draft, Mention
from ..expressions import UNKNOWN
from ..scopes import CALLABLE, Scopes
from .perl_loading import MODULE, add_parents, fill_array, items, read_loading, words
from .pod import attach_pod, blank_pod

_OLD_SEPARATOR = re.compile(rb"(?:^[ \t]*(?:sub|package)[ \t]+|&)\w+(?:'[A-Za-z_]\w*)+(?=\s*[({;])", re.MULTILINE)
_SUB_WITHOUT_KEYWORD = re.compile(rb"^([ \t]*)(?:AUTO(?=LOAD\s*\{)|DEST(?=ROY\s*\{))", re.MULTILINE)
_OBJECT_SYSTEM = re.compile(rb"use\s+(?:Moo|Moose|Mouse|Class::Tiny)\s*[;q]")
_SELF = re.compile(rb"\$self\s*(?:->|=\s*shift)|bless\b")
_ROLE = re.compile(rb"use\s+(?:(?:Moo|Moose|Mouse)::Role\b|Role::Tiny\s*;|Mojo::Base\b[^;]*-role)")
_ATTRIBUTE_TYPE = re.compile(
    r"""\bisa\s*=>\s*(?:InstanceOf\s*\[\s*)?['"]([\w:]+)['"]|=>\s*sub\s*\{\s*([A-Z][\w:]*)->new(?:\([^()]*\))?\s*\}"""
)
_UNPACKING = re.compile(
    rb"(?:\s|#[^\n]*)*+(?:my|local)\s*(\([^()]*\)|[$@%]\w+)\s*=\s*(?:shift|@_|\(shift[\s,shift@_]*\))\s*;"
)
_ACCESSOR_MAKERS = ("attr", "mk_accessors", "mk_ro_accessors", "mk_wo_accessors", "mk_classdata")
_LOADERS = ("load_class", "use_module", "require_module", "load_module")
_BUILT_IN = re.compile(
    r"bless|binmode|chmod|chown|die|exec|flock|formline|index|join|keys|kill|link|mkdir|open|opendir|pack|pipe|print"
    r"|printf|push|read|rename|reverse|rindex|say|seek|select|splice|split|sprintf|substr|sysopen|sysread|sysseek"
    r"|system|syswrite|tie|truncate|unlink|unpack|unshift|utime|vec|waitpid|warn"
)


def prepare(source: bytes) -> bytes:
    """The grammar knows neither `sub Old'name` nor `AUTOLOAD { }`, and takes the end of `qr{ a $ }x` for a variable."""
    source = re.sub(rb"\$(?=\s+[}/][a-z]*x[a-z]*\b)", b" ", source)
    source = _OLD_SEPARATOR.sub(lambda found: found[0].replace(b"'", b"_"), source)
    return _SUB_WITHOUT_KEYWORD.sub(rb"\1sub ", source)


def refine(draft: Draft) -> None:
    _name_subs(draft)
    read_loading(draft)
    draft.calls = [call for call in sorted(draft.calls) if not _declares(draft, call)]
    _end_at_data(draft)
    attach_pod(draft)
    _name_calls(draft)
    _classify_packages(draft)
    for node in draft.nodes("caller"):
        if _is_top_level(node):
            draft.mark("entry", node.start_byte)


def _name_subs(draft: Draft) -> None:
    for found in draft.definitions:
        found.name = found.name.replace("'", "::")
        if found.kind in CALLABLE:
            if draft.source.startswith((b"AUTO", b"DEST"), found.start):
                found.name = draft.source[found.start : found.start + 4].decode() + found.name
            found.signature = _signature(draft.source, found)
            if "::" in found.name:
                found.owner, _, found.name = found.name.rpartition("::")
                found.scope, found.free = "global", b"$self" not in draft.source[found.start : found.end]
    draft.definitions = [found for found in draft.definitions if _is_named(found)]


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
    keywords = ("has", "extends", "with", "around", "before", "after", "push", "unshift", "Readonly", "const")
    if not (makes_accessors or (not call.detail and call.name in keywords)):
        return False
    name = draft.root.descendant_for_byte_range(call.at, call.at + 1)
    while name and not name.type.endswith("call_expression"):
        name = name.parent
    if name is None or not (arguments := items(name.child_by_field_name("arguments"))):
        return False
    return _declare(draft, call.name, name, arguments)


def _declare(draft: Draft, keyword: str, node: Node, arguments: list[Node]) -> bool:
    start, end, first = node.start_byte, node.end_byte, arguments[0]
    if keyword in ("push", "unshift"):
        if first.type == "array":
            fill_array(draft, first, arguments[1:])
    elif keyword in ("Readonly", "const"):
        draft.definitions.append(Definition("constant", draft.text(first).split()[-1], start, end))
    elif not _is_top_level(node) or not (names := words(draft, [first])):
        return False
    elif keyword in ("extends", "with"):
        add_parents(draft, node, words(draft, arguments))
    elif keyword in ("around", "before", "after"):
        body = arguments[-1].child_by_field_name("body")
        if body is None:
            return False
        draft.definitions += [Definition("method", name, start, end, body.start_byte, role=keyword) for name in names]
    else:
        typed = _ATTRIBUTE_TYPE.search(draft.text(node))
        holds = (typed[1] or typed[2]) if typed else ""
        for name in words(draft, arguments) if keyword.endswith("accessors") else names:
            draft.definitions.append(Definition("property", name.lstrip("+"), start, end, type=holds))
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


def _name_calls(draft: Draft) -> None:
    openings = sorted(
        [(found.body, True) for found in draft.definitions if found.kind in CALLABLE]
        + [(node.start_byte, False) for node in draft.nodes("anonymous")]
    )
    calls: list[Mention] = []
    for call in draft.calls:
        name, receiver = call.name.replace("'", "::"), call.detail
        if not receiver and _BUILT_IN.fullmatch(name):
            continue
        name = name.lstrip("&")
        if name.startswith("SUPER::"):
            name, receiver = name.removeprefix("SUPER::"), "SUPER"
        elif receiver.partition(".")[0] == "shift":
            receiver = "$self" + receiver[5:] if _shifts_before(draft, call, openings) == 1 else UNKNOWN
        elif draft.source.endswith(b"$_[0]->", 0, call.at) and _shifts_before(draft, call, openings) == 0:
            receiver = "$self"
        elif name == "new" and not receiver:  # `new Foo(...)`
            after = MODULE.match(draft.source[call.at + 3 : call.at + 200].decode("utf-8", "ignore").lstrip())
            receiver = after[0] if after else ""
        if name in _LOADERS:
            draft.mark("dynamic", call.at)
        if MODULE.fullmatch(name) and not (calls and calls[-1][1:4] == ("new", call.line, name)):
            calls.append(call._replace(name=name, detail=receiver))
    draft.calls = calls


def _shifts_before(draft: Draft, call: Mention, openings: list[tuple[int, bool]]) -> int | None:
    """Only the first argument of a named sub is the object; in a callback it may be anything."""
    index = bisect_right(openings, (call.at, True)) - 1
    return draft.source.count(b"shift", openings[index][0], call.at) if index >= 0 and openings[index][1] else None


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
