"""C and C++: declarators, access sections and templates."""

import re
from bisect import bisect_right
from dataclasses import replace

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Node

from ...scan.treesitter.dialect import drop_type_parameters, words_in
from ...scan.treesitter.draft import Definition, Draft, Mention, line_of
from ...scan.treesitter.expressions import type_name
from ...scan.treesitter.scanner import TreeSitterScanner
from .preprocessor import hide_broken_conditionals, hide_macros

_NAMES = ("identifier", "field_identifier", "type_identifier", "primitive_type", "qualified_identifier")
_NAMED_AS_WRITTEN = (*_NAMES, "destructor_name", "operator_name", "template_function", "operator_cast")
_VARIABLE = re.compile(r"[\s*&(]*(?:(?:const|restrict)\b[\s*]*)*(\w+)")
_TEMPLATE_ARGUMENTS = re.compile(r"<.*?>+(?=::|$)")
_MACRO_WORD = re.compile(rb""""(?:[^"\\]|\\.)*"|//.*|(?:\.|->|::|#)\s*\w+|\w+(?=\s*##)|\b([A-Za-z_]\w*)""")
_KEYWORDS = ("if", "for", "while", "switch", "return", "sizeof")
_LOADERS = ("dlopen", "dlsym", "LoadLibrary", "LoadLibraryA", "LoadLibraryW")


def scanner(language: str) -> TreeSitterScanner:
    grammar, queries = (tree_sitter_cpp, "cpp c") if language == "cpp" else (tree_sitter_c, "c")
    return TreeSitterScanner(language, grammar.language, refine, queries, prepare)


def prepare(source: bytes) -> bytes:
    return hide_broken_conditionals(hide_macros(source))


def refine(draft: Draft) -> None:
    tags = {found.name for found in draft.definitions if found.kind == "class"}
    templates = {node.end_byte: node.start_byte for node in draft.nodes("template")}
    for found in draft.definitions:
        if found.name_node and found.kind not in ("class", "module") and found.role != "macro":
            _read_declarator(draft, found, found.name_node)
        if found.kind != "module" and not found.name.startswith("operator"):
            found.owner, _, found.name = _TEMPLATE_ARGUMENTS.sub("", found.name).rpartition("::")
        if found.kind in ("class", "function", "declaration", "type"):
            template = templates.get(found.end, templates.get(found.end + 1, found.start))
            found.start = min(found.start, template)
        if found.kind == "function" and found.name in ("main", "wmain", "WinMain") and not found.owner:
            draft.mark("entry", found.start)
    draft.definitions = [found for found in draft.definitions if not (found.kind == "type" and found.name in tags)]
    _apply_access(draft)
    _read_qualified_names(draft)
    drop_type_parameters(draft)
    for macro in draft.nodes("macro"):
        _read_macro(draft, macro)
    draft.reads += [word for node in draft.nodes("condition") for word in words_in(node, _MACRO_WORD, draft.source)]

    named = ((found, _VARIABLE.match(found.name)) for found in draft.variables)
    draft.variables = [found._replace(name=name[1]) for found, name in named if name]
    draft.calls = [call._replace(name=_TEMPLATE_ARGUMENTS.sub("", call.name)) for call in draft.calls]
    draft.calls = [call for call in draft.calls if not call.name.endswith("_cast") and "\n" not in call.name]
    for call in draft.calls:
        if call.name in _LOADERS:
            draft.mark("dynamic", call.at)
    draft.imports = [(at, replace(found, module=found.module.strip("<>"))) for at, found in draft.imports]


def _read_qualified_names(draft: Draft) -> None:
    """`a::B` is one read, and no read of a `B` in the scope at hand."""
    reads = {found.at: found for found in draft.reads}
    end = 0
    for node in sorted(draft.nodes("qualified"), key=lambda node: (node.start_byte, -node.end_byte)):
        if name := node.child_by_field_name("name"):
            reads.pop(name.start_byte, None)
        if node.start_byte >= end or draft.source[node.start_byte - 1] != ord(":"):
            end = node.end_byte
            reads[node.start_byte] = Mention(node.start_byte, type_name(draft.text(node)), line_of(node))
    draft.reads = [found for found in reads.values() if found.name]


def _read_macro(draft: Draft, macro: Node) -> None:
    """The grammar leaves a macro's body as text."""
    body, listed = macro.child_by_field_name("value"), macro.child_by_field_name("parameters")
    parameters = set(map(draft.text, listed.named_children)) if listed else set[str]()
    for word in words_in(body, _MACRO_WORD, draft.source) if body else ():
        if word.name not in parameters and word.name not in _KEYWORDS:
            is_called = draft.source.startswith(b"(", word.at + len(word.name))
            (draft.calls if is_called else draft.reads).append(word)


def _read_declarator(draft: Draft, found: Definition, declarator: Node) -> None:
    """Walks in to the name. `int *f(void)` is a function, and `int (*f)(void)` is not."""
    node: Node | None = declarator
    around: Node | None = None
    while node and node.type not in _NAMED_AS_WRITTEN:
        around = node if node.type != "parenthesized_declarator" else around
        node = node.child_by_field_name("declarator") or next(reversed(node.named_children), None)
    found.name = " ".join(draft.text(node).split()) if node else ""
    if node and node.type == "operator_cast":
        found.name = found.name.partition("(")[0]
    if around is None or around.type != "function_declarator" or found.kind == "type":
        if found.kind == "function" and not found.name.startswith("operator"):
            # `MACRO(name) { }` defines a function at the margin, and is a loop anywhere else.
            is_defined = (
                declarator.type == "parenthesized_declarator" and draft.source[found.start - 1 : found.start] in b"\n"
            )
            found.kind, found.role = "function" if is_defined else "local", "test" if "TEST" in found.type else ""
        return
    parameters = around.child_by_field_name("parameters")
    listed = [draft.text(item) for item in parameters.named_children if not item.is_extra] if parameters else []
    found.parameters = 0 if listed == ["void"] else len(listed)
    result = next((part for part in around.named_children if part.type == "trailing_return_type"), None)
    found.type = type_name(draft.text(result)) if result else found.type
    if found.kind != "function":
        found.body = found.end
        is_pure = re.search(rb"=\s*0\s*;$", draft.source[found.start : found.end])
        found.kind, found.role = ("method", "abstract") if is_pure else ("declaration", "")
    elif "TEST" in found.name and found.name.isupper() and all(map(str.isidentifier, listed)) and listed:
        found.name, found.role = "_".join(listed), "test"


def _apply_access(draft: Draft) -> None:
    sections: dict[int, list[tuple[int, str]]] = {}
    for label in draft.nodes("access"):
        if body := label.parent:
            sections.setdefault(body.start_byte, []).append((label.start_byte, draft.text(label)))
    open_classes: list[Definition] = []
    for found in sorted(draft.definitions, key=lambda found: (found.start, -found.end)):
        while open_classes and open_classes[-1].end <= found.start:
            open_classes.pop()
        if open_classes and found.role != "macro":
            holder = open_classes[-1]
            labels = sections.get(holder.body, [])
            index = bisect_right(labels, (found.start, ""))
            is_class = re.search(rb"\bclass\s[^<>]*$", draft.source[holder.start : holder.body].partition(b":")[0])
            access = labels[index - 1][1] if index else "private" if is_class and holder.role != "enum" else "public"
            found.role = found.role or ("static" if found.visibility == "private" else "")
            found.visibility = "public" if access == "public" else "private"
            holder.role = holder.role or ("interface" if found.role == "abstract" else "")
        if found.kind == "class":
            open_classes.append(found)
