"""A file as a rule sees it. Words are found by regex, and only the syntax around a hit is read."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from tree_sitter import Node

from ...outline import Outline, Symbol
from ..records import Handler, hole
from .expressions import ANNOTATIONS, CALLS, FUNCTIONS, JOINED, MEMBERS, STRINGS, Expr, last_name, read, text_of
from .names import word_set
from .words import Words

_ASSIGNMENTS = word_set(
    "assignment assignment_expression operator_assignment variable_declarator short_var_declaration var_spec "
    "const_spec const_element property_element for_statement for_in_clause for_in_statement foreach_statement "
    "use_statement"
)
_SCOPES = FUNCTIONS | word_set(
    "function_definition function_declaration method_declaration method_definition constructor_declaration method "
    "singleton_method subroutine_declaration_statement"
)
_BRANCHES = (
    "if_statement",
    "conditional_statement",
    "if",
    "unless",
    "switch_statement",
    "postfix_conditional_expression",
)
_QUOTES_NAME = re.compile(r"(?i)^(?:quote|escape|protect)_?(?:identifiers?|name|table_?name)$")
_ADDS_PREFIX = re.compile(r"(?i)^(?:get_?)?(?:table_?(?:name|prefix)?|prefix_?(?:table)?|dbprefix)$")
_BEFORE_VALUE = re.compile(rb"\s*(?:[:|]*=(?!=)|:|in\b|of\b|[()])")
_DEEPEST_VALUE = 6
_LONGEST_VALUE = 20_000
"""Constants that double each other would otherwise fill the memory."""


@dataclass(frozen=True, eq=False)
class Declaration:
    """A class, method or field with its annotations, attributes or decorators."""

    node: Node

    @cached_property
    def _named(self) -> Node | None:
        inner = self.node.child_by_field_name("definition") or self.node.child_by_field_name("declarator") or self.node
        return inner.child_by_field_name("name")

    @property
    def name(self) -> str:
        return text_of(self._named)

    @property
    def line(self) -> int:
        return (self._named or self.node).start_point[0] + 1

    @property
    def type(self) -> str:
        return text_of(self.node.child_by_field_name("type"))

    @property
    def is_class(self) -> bool:
        return (self.node.child_by_field_name("definition") or self.node).type.startswith(("class", "interface"))

    @property
    def handler(self) -> Handler:
        return Handler(lines=(self.line, self.node.end_point[0] + 1))

    @cached_property
    def annotations(self) -> list[Expr]:
        found: list[Expr] = []
        pending = self.node.named_children[::-1]
        while pending:
            child = pending.pop()
            if child.type in ANNOTATIONS:
                found.append(read(child))
            elif child.type in ("modifiers", "attribute_list", "attribute_group"):
                pending += child.named_children[::-1]
        return found

    def annotation(self, *names: str) -> Expr | None:
        return next((found for found in self.annotations if found.name in names), None)

    @cached_property
    def owner(self) -> Declaration | None:
        outer = next(
            (n for n in ancestors(self.node) if n.type in ("class_declaration", "interface_declaration")), None
        )
        return outer and Declaration(outer)

    @property
    def members(self) -> list[Declaration]:
        body = self.node.child_by_field_name("body")
        return [Declaration(child) for child in (body.named_children if body else ()) if not child.is_extra]


class Code:
    def __init__(self, path: str, text: str, language: str, outline: Outline, root: Node | None) -> None:
        self.path, self.text, self.language, self.outline = path, text, language, outline
        self.root = root
        """None for a language without a grammar."""
        self._assignments: dict[str, list[tuple[Node, Node | None, Expr]]] = {}

    @cached_property
    def source(self) -> bytes:
        return self.text.encode()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def matches(self, pattern: str | re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Each match in the text with its line, but for those that begin in a comment."""
        for match in re.finditer(pattern, self.text):
            line = self.line_at(match.start())
            column = len(self.text[self._line_starts[line - 1] : match.start()].encode())
            node = self.root and self.root.descendant_for_point_range((line - 1, column), (line - 1, column + 1))
            if not (node and _is_comment(node)):
                yield line, match

    def nodes(self, offsets: Iterable[int]) -> Iterator[Node]:
        """The smallest node at each."""
        for at in offsets:
            if self.root and (node := self.root.named_descendant_for_byte_range(at, at + 1)):
                yield node

    def words_at(self, names: str) -> Iterator[Node]:
        """The smallest node at each whole word that matches a regex."""
        whole = _whole_word(names)
        if self.language == "ruby":  # its names may end in `!` or `?`
            return self.nodes(match.start() for match in whole.finditer(self.source))
        return self.nodes(at for at in self._words.matching(names) if whole.match(self.source, at))

    def calls(self, names: str, members: bool = False) -> Iterator[Expr]:
        """The calls whose name matches a regex. With `members`, also such names that are read but not called."""
        for node in self.words_at(names):
            if node.type in STRINGS or node.is_extra or node.named_child_count or "string" in node.type:
                continue
            outer = node.parent
            while (
                outer
                and (outer.type == "generic_name" or outer.type in MEMBERS)
                and outer.end_byte - node.end_byte < 80
            ):
                above = outer.parent
                if not (above and (above.type in CALLS or above.type in MEMBERS) and _calls(above, outer)):
                    break
                outer = above
            if outer and (outer.type in CALLS or (members and outer.type in MEMBERS)):
                found = read(outer)
                if found.name == text_of(node) and not (found.on and found.on.node.end_byte > node.start_byte):
                    yield found

    def annotated(self, names: str) -> Iterator[tuple[Expr, Declaration]]:
        """The annotations whose last name matches a regex, each with what it stands on."""
        seen: set[int] = set()
        wanted = "decorator" if self.language == "python" else None
        for node in self.words_at(names):
            near = (outer for outer, _ in zip(ancestors(node), range(3), strict=False))
            marker = next((n for n in near if (n.type == wanted if wanted else n.type in ANNOTATIONS)), None)
            if marker and marker.id not in seen and (found := read(marker)).name == text_of(node):
                seen.add(marker.id)
                lists = ("modifiers", "attribute_list", "attribute_group")
                yield found, Declaration(next(outer for outer in ancestors(marker) if outer.type not in lists))

    def strings(self, words: str, pattern: re.Pattern[bytes]) -> Iterator[Expr]:
        """The texts in which a match begins at one of some words, with what is joined to them. Not docstrings."""
        done: set[int] = set()
        for node in self.nodes(at for at in self._words.matching(words) if pattern.match(self.source, at)):
            near = [node, *(outer for outer, _ in zip(ancestors(node), range(2), strict=False))]
            string = next((each for each in reversed(near) if each.type in STRINGS), None)
            if string is None or string.id in done:
                continue
            while (outer := string.parent) and (outer.type in JOINED or outer.type == "parenthesized_expression"):
                if outer.type in JOINED and not any(child.type in ("+", ".", "string") for child in outer.children):
                    break
                string = outer
            parts = [string]
            for part in parts:
                parts += part.named_children if part.type in JOINED or part.type == "parenthesized_expression" else ()
            done.update(part.id for part in parts)
            is_docstring = self.language == "python" and outer is not None and outer.type == "expression_statement"
            if not is_docstring and (found := read(string)).kind == "text":
                yield found

    @staticmethod
    def statements(function: Expr) -> Iterator[Expr]:
        """The outermost calls in a closure or block."""
        pending = [function.node]
        while pending:
            if (node := pending.pop()).type in CALLS:
                yield read(node)
            else:
                pending += node.named_children[::-1]

    def outermost(self, expr: Expr) -> Expr:
        """The whole chain of calls and members that `expr` is a link of."""
        node = expr.node
        while (outer := node.parent) and (outer.type in CALLS or outer.type in MEMBERS):
            if outer.start_byte != node.start_byte:
                break
            node = outer
        return expr if node == expr.node else read(node)

    def enclosing_calls(self, expr: Expr) -> list[Expr]:
        """The calls that have `expr` in an argument or block, outermost first."""
        start = expr.node.start_byte
        outer = [read(node) for node in ancestors(expr.node) if node.type in CALLS and node.start_byte < start]
        return [call for call in reversed(outer) if any(item.node.start_byte <= start for item in call.items)]

    def assigned_to(self, expr: Expr) -> str:
        """The name that is given this value, or one that holds it."""
        for outer in ancestors(expr.node):
            if outer.type in _SCOPES:
                break
            if outer.type in _ASSIGNMENTS or outer.type == "augmented_assignment":
                return read(outer.named_children[0]).name
        return ""

    def value(self, expr: Expr) -> Expr | None:
        """What a variable or constant was last given before this use, as far as the file shows."""
        owner = expr.on.name if expr.on else "self"
        is_own = owner in ("self", "this", "static", "cls", "class", "__PACKAGE__") or owner in self._class_names
        if not is_own or not (expr.kind == "name" or (expr.kind == "call" and self.language == "perl")):
            return None
        start = expr.node.start_byte
        visible = [
            (node, value)
            for node, scope, value in self.assignments(expr.name)
            if (scope is None or expr.on or scope.start_byte <= start < scope.end_byte)
            and not value.node.start_byte <= start < value.node.end_byte
        ]
        before = [value for node, value in visible if node.start_byte < start]
        return before[-1] if before else next((value for node, value in visible if not _scope_of(node)), None)

    def followed(self, expr: Expr) -> Expr:
        for _ in range(_DEEPEST_VALUE):
            if (value := self.value(expr)) is None:
                break
            expr = value
        return expr

    def assignments(self, name: str) -> list[tuple[Node, Node | None, Expr]]:
        """Each statement that gives `name` a value, with the function that it is in."""
        if name not in self._assignments:
            word = name.encode()
            offsets = (at for at in self._words.offsets(word) if _BEFORE_VALUE.match(self.source, at + len(word)))
            found = (_assignment(node, name) for node in self.nodes(offsets))
            self._assignments[name] = [(each[0], _scope_of(each[0]), each[1]) for each in found if each]
        return self._assignments[name]

    def string(self, expr: Expr | None, depth: int = 0) -> str:
        """Its text with the file's constants filled in, and a hole for each part that is not known."""
        if expr is None:
            return ""
        if expr.kind == "text":
            parts = (piece if isinstance(piece, str) else self.string(piece, depth) for _, piece in expr.pieces)
            return "".join(parts)[:_LONGEST_VALUE]
        if expr.kind == "call" and (text := self._result(expr, depth)):
            return text
        value = self.value(expr) if depth < _DEEPEST_VALUE // 2 else None
        if value and value.kind in ("text", "name", "call") and _is_settled(value, expr):
            text = self.string(value, depth + 1)
            is_for_subclass = expr.on and not text
            return hole(expr.dotted) if text == hole() or is_for_subclass else text
        return hole(expr.dotted)

    def _result(self, call: Expr, depth: int) -> str:
        """Of the few calls that make a path or a table's name."""
        first = call.arg(0)
        if call.name == "join" and call.on and call.on.name.endswith("path"):
            return re.sub("//+", "/", "/".join(self.string(part, depth) for part in call.args))[:_LONGEST_VALUE]
        if first and _QUOTES_NAME.search(call.name):
            return self.string(first, depth)
        if first and first.kind == "text" and _ADDS_PREFIX.search(call.name):
            return hole() + self.string(first, depth)
        is_getter = "table" in call.name.lower() and not self.value(call)  # such as `$class->DB_TABLE`
        return hole(f"{call.on.dotted if call.on else 'self'}.{call.name}") if is_getter else ""

    def words(self, expr: Expr | None) -> list[str]:
        """The texts of a list, or the one text."""
        return [self.string(item) for item in self.followed(expr).each()] if expr else []

    def handler(self, expr: Expr | None) -> Handler:
        """A closure or a name, inside any wrappers."""
        wrapper = _called(expr) if expr and expr.kind == "call" else ""
        while expr is not None and expr.kind in ("call", "list"):
            inner = [item for item in expr.args if item.kind in ("function", "name", "call", "list")]
            if expr.name in ("bind", "as_view") or not inner:
                name = expr.on.dotted if expr.name in ("bind", "as_view") and expr.on else _called(expr)
                return Handler(name, wrapper=wrapper)
            expr = inner[-1]
        if expr is not None and expr.kind == "function":
            return Handler(lines=expr.lines)
        return Handler(expr.dotted if expr else "", wrapper=wrapper)

    def classes(self) -> list[Symbol]:
        return [symbol for symbol in self.outline.symbols if symbol.kind == "class"]

    def symbol_at(self, line: int, *kinds: str) -> Symbol | None:
        holding = (s for s in self.outline.symbols if s.kind in kinds and s.start_line <= line <= s.end_line)
        return min(holding, key=lambda symbol: symbol.length, default=None)

    def bases(self, symbol: Symbol) -> tuple[str, ...]:
        return tuple(last_name(parent.name) for parent in self.outline.parents if parent.child == symbol.qualified_name)

    def constant(self, symbol: Symbol, name: str) -> Expr | None:
        """The value that a class gives to one of its attributes."""
        inside = (
            value
            for node, scope, value in self.assignments(name)
            if scope is None and symbol.start_line <= node.start_point[0] + 1 <= symbol.end_line
        )
        return next(inside, None)

    @cached_property
    def _words(self) -> Words:
        return Words(self.source)

    @cached_property
    def _class_names(self) -> set[str]:
        return {symbol.name for symbol in self.classes()}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


def ancestors(node: Node) -> Iterator[Node]:
    outer = node.parent
    while outer is not None:
        yield outer
        outer = outer.parent


def is_true(expr: Expr | None) -> bool:
    return expr is not None and expr.source.lower() in ("true", "1")


@cache
def _whole_word(names: str) -> re.Pattern[bytes]:
    return re.compile(rf"(?<![\w$])(?:{names})(?![\w!?]|$)".encode())


def _calls(outer: Node, inner: Node) -> bool:
    """Whether `inner` is the name that `outer` calls, or the generic last part of it."""
    return inner.type == "generic_name" or outer.child_by_field_name("function") == inner


def _called(call: Expr) -> str:
    return ".".join(link.name for link in call.chain)


def _is_comment(node: Node) -> bool:
    if node.type == "string_content" and (string := node.parent) and string.parent:
        return string.parent.type == "expression_statement"
    return "comment" in node.type or node.type in ("pod", "data_section", "eof_marker")


def _scope_of(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in _SCOPES), None)


def _is_settled(value: Expr, use: Expr) -> bool:
    """Not so for a loop's variable, or one that is given its value in a branch that the use is outside of."""
    if value.node.parent is not None and value.node.parent.type.startswith("for"):
        return False
    branch = next((outer for outer in ancestors(value.node) if outer.type in _BRANCHES), None)
    return branch is None or branch.start_byte <= use.node.start_byte < branch.end_byte


def _assignment(node: Node, name: str) -> tuple[Node, Expr] | None:
    """If `node` is the name that a statement assigns to. A loop gives its variable the collection."""
    near = (outer for outer, _ in zip(ancestors(node), range(3), strict=False))
    statement = next((outer for outer in near if outer.type in _ASSIGNMENTS), None)
    if statement is None or text_of(node).lstrip("$@") != name:
        return None
    part, children = statement.child_by_field_name, statement.named_children
    if statement.type == "foreach_statement":
        return (statement, read(children[0])) if children[0].end_byte < node.start_byte else None
    if statement.type == "use_statement":
        value = node.next_named_sibling if text_of(part("module")) == "constant" else None
    else:
        value = part("right") or part("value") or part("default_value") or part("list") or children[-1]
        operator = value.prev_sibling
        if operator is not None and operator.type in (".=", "+="):
            return None
    return (statement, read(value)) if value is not None and value.start_byte >= node.end_byte else None
