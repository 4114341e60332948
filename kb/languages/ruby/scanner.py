"""Ruby: calls without parentheses, `private` sections, and paths that are built at run time."""

import re
from dataclasses import replace

import tree_sitter_ruby

from ...outline import Import
from ...scan.treesitter.dialect import read_quoted_members
from ...scan.treesitter.draft import CALLABLE, Definition, Draft, Mention, Scopes, line_of
from ...scan.treesitter.scanner import TreeSitterScanner

_ACCESS = ("private", "protected", "public")
_DECLARATIONS = frozenset(
    {*_ACCESS, "require", "require_relative", "autoload", "include", "extend", "prepend", "module_function"}
    | {"attr", "attr_reader", "attr_writer", "attr_accessor", "alias_method", "define_method", "__FILE__", "__dir__"}
)
_LOADERS = ("eval", "instance_eval", "class_eval", "module_eval", "const_get")
_MAGIC_COMMENT = re.compile(r"#\s*(?:frozen_string_literal|typed|rubocop):")
_QUOTED = re.compile(r"""['"]([\w./-]+)['"]""")


def scanner(language: str) -> TreeSitterScanner:
    return TreeSitterScanner(language, tree_sitter_ruby.language, refine)


def refine(draft: Draft) -> None:
    for found in draft.definitions:
        found.owner, _, found.name = found.name.lstrip(":").rpartition("::")
        found.alias = found.alias.removeprefix(":") if found.kind in CALLABLE else found.alias
        if found.kind not in CALLABLE:
            found.body = 0  # comments may stand between a class's name and its body
    scopes = Scopes(draft.definitions, "::")
    for found in scopes.definitions:
        found.kind = "method" if found.kind == "function" and found.holder else found.kind
    _read_words(draft, scopes)
    for call in draft.calls:
        if call.name in _LOADERS:
            draft.mark("dynamic", call.at)
    setters = {node.start_byte for node in draft.nodes("setter")}
    draft.calls += [call._replace(name=f"{call.name}=") for call in draft.calls if call.at in setters]
    calls = (_with_receiver(call._replace(name=call.name.removeprefix(":")), scopes) for call in draft.calls)
    draft.calls = [call for call in calls if call.detail or call.name not in _DECLARATIONS]
    draft.imports = [(at, path) for at, found in draft.imports if (path := _with_path(draft, at, found))]
    draft.marked["comment"] = [node for node in draft.nodes("comment") if not _MAGIC_COMMENT.match(draft.text(node))]
    _drop_inner_references(draft)
    draft.reads += draft.references
    read_quoted_members(draft)


def _read_words(draft: Draft, scopes: Scopes) -> None:
    variables = {(scopes.name_at(found.at), found.name) for found in draft.variables}
    taken = {call.at for call in draft.calls}
    taken.update(found.name_node.start_byte for found in draft.definitions if found.name_node)
    access: dict[str, str] = {}
    events = [(found.start, found) for found in scopes.definitions if found.kind in CALLABLE]
    for at, event in sorted([*events, *((node.start_byte, node) for node in draft.nodes("word"))], key=lambda e: e[0]):
        if isinstance(event, Definition):
            inline = draft.source[max(0, at - 10) : at].endswith((b"private ", b"protected "))
            section = access.get(event.holder.qualified_name, "") if event.holder and event.role != "static" else ""
            event.visibility = "private" if inline else section
        elif at not in taken:
            word, scope = draft.text(event), scopes.name_at(at)
            if word in _ACCESS:
                access[scope] = "public" if word == "public" else "private"
            elif (scope, word) not in variables:
                draft.calls.append(Mention(at, word, line_of(event)))


def _with_receiver(call: Mention, scopes: Scopes) -> Mention:
    """Spells out what `super`, `self.class` and a class method's bare `new` are called on."""
    method = scopes.at(call.at)
    if method and call.name == "super":
        return call._replace(name=method.name, detail="super")
    is_own_new = method and method.role == "static" and (call.name, call.detail) == ("new", "")
    return call._replace(detail="self") if is_own_new or call.detail == "self.class" else call


def _with_path(draft: Draft, at: int, found: Import) -> Import | None:
    """`File.expand_path("x", __dir__)` and `"#{__dir__}/x"` are relative; any other expression is dynamic."""
    module = found.module
    if draft.source[at : at + 1] in b"'\"" and re.fullmatch(r"[\w./+-]+", module):
        return found
    if "__dir__" in module or "__FILE__" in module:
        parts = _QUOTED.findall(re.sub(r"^#\{[^}]*\}(.*)", r"'\1'", module) + "'")
        if parts:
            from_file = "__FILE__" in module and "dirname" not in module
            return replace(found, module="/".join([".." if from_file else ".", *parts]), kind="relative")
    draft.mark("dynamic", at)
    return None


def _drop_inner_references(draft: Draft) -> None:
    """`A::B` mentions neither `A` nor `B`, and a definition does not mention itself."""
    kept: list[Mention] = []
    defined = {found.name_node.start_byte for found in draft.definitions if found.name_node}
    end = 0
    for found in sorted(draft.references, key=lambda found: (found.at, -len(found.name))):
        if found.at >= end:
            end = found.at + len(found.name.encode())
            kept += [] if found.at in defined else [found]
    draft.references = kept
