"""One shape for the expressions of eight languages, so that a rule need not know a grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from ..records import hole
from .names import word_set

STRINGS = word_set(
    "string string_literal interpolated_string_literal encapsed_string template_string heredoc nowdoc heredoc_content "
    "heredoc_body interpreted_string_literal raw_string_literal verbatim_string_literal interpolated_string_expression "
    "bare_symbol bare_string delimited_symbol quoted_regexp regex"
)
JOINED = word_set("concatenated_string chained_string binary_expression binary_operator binary")
FUNCTIONS = word_set(
    "lambda lambda_expression arrow_function function_expression anonymous_function anonymous_subroutine_expression "
    "func_literal do_block anonymous_method_expression"
)
ANNOTATIONS = word_set("annotation marker_annotation attribute decorator")
CALLS = word_set(
    "call call_expression method_invocation invocation_expression function_call_expression member_call_expression "
    "nullsafe_member_call_expression scoped_call_expression method_call_expression ambiguous_function_call_expression "
    "new_expression object_creation_expression func1op_call_expression"
)
MEMBERS = word_set(
    "attribute member_expression field_access member_access_expression nullsafe_member_access_expression "
    "selector_expression class_constant_access_expression scope_resolution scoped_property_access_expression "
    "method_reference"
)
_CONTENT = word_set(
    "string_content string_fragment multiline_string_fragment string_literal_content raw_string_content heredoc_body "
    "heredoc_content nowdoc_body nowdoc_string interpreted_string_literal_content raw_string_literal_content "
    "regexp_content regex_pattern"
)
_DELIMITERS = word_set(
    "string_start string_end heredoc_start heredoc_end raw_string_start raw_string_end interpolation_start "
    "interpolation_quote regex_flags quoted_regexp_modifiers"
)
_WORDS = word_set("simple_symbol hash_key_symbol autoquoted_bareword")
_NAMES = word_set(
    "identifier name constant variable_name scalar array bareword qualified_name this self instance_variable method "
    "function property_identifier field_identifier type_identifier scoped_identifier relative_scope true false "
    "boolean func0op_call_expression shorthand_property_identifier scoped_type_identifier"
)
_LISTS = word_set(
    "list tuple set dictionary array object hash array_creation_expression element_value_array_initializer "
    "list_expression anonymous_array_expression anonymous_hash_expression symbol_array string_array "
    "initializer_expression collection_expression"
)
_PAIRS = word_set("pair keyword_argument element_value_pair")
_WRAPPERS = word_set(
    "argument attribute_argument array_element_initializer parenthesized_expression await await_expression decorator "
    "expression_list class_literal interpolation template_substitution generic_type generic_name variable_declaration "
    "non_null_expression type list_splat"
)
_ARGUMENTS = word_set("arguments argument_list annotation_argument_list attribute_argument_list list_expression")
_ESCAPES = {"n": " ", "t": " ", "r": " ", "\n": " "}


@dataclass(slots=True, eq=False)
class Expr:
    kind: Literal["text", "name", "call", "list", "pair", "function", "other"]
    node: Node
    name: str = ""
    """Of a name or call its last part, without sigil or namespace; of a pair its key."""
    line: int = 0
    on: Expr | None = None
    """What it is a member of, or is called on."""
    items: list[Expr] = field(default_factory=list["Expr"])
    """Arguments, a list's items, or a pair's value."""
    pieces: list[tuple[int, str | Expr]] = field(default_factory=list[tuple[int, "str | Expr"]])
    """Of a text: what it is joined from, each with its first line."""

    @property
    def source(self) -> str:
        return text_of(self.node)

    @property
    def lines(self) -> tuple[int, int]:
        return self.node.start_point[0] + 1, self.node.end_point[0] + 1

    @property
    def args(self) -> list[Expr]:
        return [item for item in self.items if item.kind != "pair"]

    @property
    def chain(self) -> list[Expr]:
        """`a.b().c` as `a`, `a.b()` and `a.b().c`."""
        links: list[Expr] = [self]
        while (inner := links[-1].on) is not None:
            links.append(inner)
        return links[::-1]

    @property
    def dotted(self) -> str:
        """Empty unless it is a chain of plain names."""
        chain = self.chain
        return ".".join(link.name for link in chain) if all(link.kind == "name" for link in chain) else ""

    @property
    def literal(self) -> str:
        return "".join(piece if isinstance(piece, str) else hole(piece.dotted) for _, piece in self.pieces)

    def arg(self, position: int, *keys: str) -> Expr | None:
        """The argument with one of these keywords, or else the one at this position."""
        args = self.args
        return self.option(*keys) or (args[position] if -len(args) <= position < len(args) else None)

    def option(self, *keys: str) -> Expr | None:
        """The value for a key among the arguments, or in a map that is one of them."""
        for items in (self.items, *(item.items for item in self.items if item.kind == "list")):
            for item, following in zip(items, [*items[1:], None], strict=False):
                if item.kind == "pair" and item.name in keys:
                    return item.items[0]
                if item.kind == "text" and item.literal in keys and _is_perl_key(item.node):
                    return following
        return None

    def each(self) -> list[Expr]:
        """A list's items, or itself alone."""
        return self.items if self.kind == "list" else [self]

    def walk(self) -> Iterator[Expr]:
        yield self
        for inner in (*([self.on] if self.on else ()), *self.items):
            yield from inner.walk()


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def last_name(written: str) -> str:
    if written.isidentifier():
        return written
    return re.split(r"::|[\\.]", written.partition("<")[0])[-1].strip("$@&%*? \t\n")


def read(node: Node) -> Expr:
    """The bodies of functions are left unread."""
    kind, line, children = node.type, node.start_point[0] + 1, _children(node)
    if kind in STRINGS:
        return Expr("text", node, line=line, pieces=list(_pieces(node)))
    if kind in _WORDS:
        return _word(node, text_of(node).strip(":"))
    if kind in ("heredoc_token", "heredoc_beginning"):
        return read(body) if (body := _heredoc_after(node)) else Expr("other", node, line=line)
    if kind in JOINED:
        return _joined(node)
    if kind in FUNCTIONS or kind == "block":
        return Expr("function", node, line=line)
    if kind in MEMBERS and len(children) >= 2 and children[-1].type not in _ARGUMENTS:
        last = children[-1]
        return Expr("name", node, last_name(text_of(last)), last.start_point[0] + 1, read(children[0]))
    if kind in CALLS or (kind in ANNOTATIONS and kind != "decorator"):
        return _call(node, children)
    if kind == "quoted_word_list":
        words = text_of(node.child_by_field_name("content")).split()
        return Expr("list", node, line=line, items=[_word(node, word) for word in words])
    if kind in _LISTS and not (children and children[0].type == "varname"):
        return Expr("list", node, line=line, items=_items(children))
    if len(children) == 2 and (kind in _PAIRS or kind.endswith(("argument", "element_initializer"))):
        key = read(children[0])
        return Expr("pair", node, key.literal or key.name, line, items=[read(children[1])])
    if kind in _WRAPPERS and (inner := [child for child in children if child.type != "interpolation_brace"]):
        return read(inner[0])
    if kind == "cast_expression" and children:
        return read(children[-1])
    if kind in _NAMES or kind == "scope_resolution":
        return Expr("name", node, last_name(text_of(node)), line)
    return Expr("other", node, line=line)


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def _word(node: Node, word: str) -> Expr:
    line = node.start_point[0] + 1
    return Expr("text", node, line=line, pieces=[(line, word)])


def _items(nodes: list[Node]) -> list[Expr]:
    """Perl's lists flatten."""
    items: list[Expr] = []
    for item in map(read, nodes):
        items += item.items if item.node.type in ("list_expression", "quoted_word_list") else [item]
    return items


def _is_perl_key(node: Node) -> bool:
    return node.next_sibling is not None and node.next_sibling.type == "=>"


def _call(node: Node, children: list[Node]) -> Expr:
    part = node.child_by_field_name
    named = part("method") or part("name") or part("function") or part("constructor") or part("type")
    named = named or next(iter(children), node)
    receiver = part("receiver") or part("object") or part("scope") or part("invocant")
    callee = read(named) if named.type in MEMBERS or named.type in CALLS else None
    call = Expr("call", node, last_name(text_of(named)[-200:]), named.start_point[0] + 1, receiver and read(receiver))
    if callee and callee.kind == "name":
        call.name, call.line, call.on = callee.name, callee.line, callee.on
    elif callee:
        call.name, call.on = "", callee
    given = part("arguments") or next((child for child in children if child.type in _ARGUMENTS), None)
    if given is not None:
        call.items = _items(_children(given) if given.type in _ARGUMENTS else [given])
    if block := part("block"):
        call.items.append(read(block))
    return call


def _joined(node: Node) -> Expr:
    """A concatenation leans left and may be thousands deep, so it is read in a loop."""
    operands: list[Node] = []
    first = node
    while first.type in JOINED and (parts := _operands(first)):
        operands += parts[:0:-1]
        first = parts[0]
    line = node.start_point[0] + 1
    if first == node:
        return Expr("other", node, line=line)
    joined = [read(operand) for operand in (first, *reversed(operands))]
    if any(part.kind == "list" for part in joined):
        return Expr("list", node, line=line, items=[item for part in joined for item in part.each()])
    pieces = [piece for part in joined for piece in (part.pieces if part.kind == "text" else [(part.line, part)])]
    return Expr("text", node, line=line, pieces=pieces)


def _operands(node: Node) -> list[Node]:
    if not node.type.startswith("binary"):
        return _children(node)
    operator = next((child.type for child in node.children if not child.is_named and child.type not in "()"), "")
    return _children(node)[:1] if operator == "%" else _children(node) if operator in ("+", ".") else []


def _pieces(node: Node) -> Iterator[tuple[int, str | Expr]]:
    source = node.text or b""

    def between(start: int, end: int) -> str:
        """Perl's grammar leaves the white space at a string's start out of its content."""
        gap = source[start:end].decode("utf-8", "replace")
        return gap if node.type in _CONTENT else re.sub(r"\S", "", gap) if node.type.endswith("string_literal") else ""

    at, line = 0, node.start_point[0] + 1
    for child in node.named_children:
        if gap := between(at, child.start_byte - node.start_byte):
            yield line, gap
        first = child.start_point[0] + 1
        if child.type in _CONTENT:
            yield from _pieces(child)
        elif child.type in ("escape_sequence", "escaped_delimiter"):
            escape = text_of(child)[1:]
            yield first, _ESCAPES.get(escape) or ("\\" + escape if escape.isalnum() else escape)
        elif child.type not in _DELIMITERS and not child.is_extra:
            yield first, read(child)
        at, line = child.end_byte - node.start_byte, child.end_point[0] + 1
    if gap := between(at, len(source)):
        yield line, gap


def _heredoc_after(token: Node) -> Node | None:
    outer: Node | None = token
    while outer is not None:
        sibling = outer.next_named_sibling
        while sibling is not None and sibling.start_point[0] <= token.end_point[0] + 1:
            if sibling.type in ("heredoc_content", "heredoc_body"):
                return sibling
            sibling = sibling.next_named_sibling
        outer = outer.parent
    return None
