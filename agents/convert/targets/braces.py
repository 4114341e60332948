"""What TypeScript and Java share: taking code apart with tree-sitter, and finding the compiler."""

import re
import shutil
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Language, Node, Parser

from ....kb import InputError
from .target import Block, Scope, Target, UnparsableError, dedented, indentation

WRAPPER = "Wrapper__"
MAX_NESTING = 200
NOTHING = re.compile(r"return( null| undefined)?;?|throw .*(not.?(yet.)?implemented|todo|UnsupportedOp).*", re.I | re.S)


class BraceTarget(Target):
    comment = "//"
    import_line: re.Pattern[str]
    class_nodes: tuple[str, ...]
    type_nodes: tuple[str, ...]
    function_nodes: tuple[str, ...]

    @abstractmethod
    def grammar(self) -> Language: ...

    @abstractmethod
    def readings(self, code: str, scope: Scope) -> Sequence[tuple[str, bool]]:
        """The ways to read a reply, likeliest first: its code, and whether that is the inside of a class."""

    def parse(self, code: str) -> None:
        self._tree(code)

    def read(self, code: str, scope: Scope) -> list[Block]:
        imports = [Block("import", " ".join(found[0].split())) for found in self.import_line.finditer(code)]
        code = self.import_line.sub("", code)
        readings = list(self.readings(code, scope))
        if re.search(r"^[\w ]*\bclass \w", code, re.M):  # left open, as in its source, for the members that follow
            readings += self.readings(f"{code}\n}}", scope)
        errors: list[UnparsableError] = []
        for reading, inside in readings:
            text = f"class {WRAPPER} {{\n{reading}\n}}" if inside else reading
            try:
                root = self._tree(text)
            except UnparsableError as error:
                errors.append(error)
                continue
            if inside and root.named_child_count > 1:
                errors.append(UnparsableError(text, root.named_children[0].end_point.row + 1, "one brace too many"))
                continue
            body = root.named_children[0].child_by_field_name("body") if inside else root
            return [*imports, *self._blocks(text.encode(), body or root, scope.owner if inside else "", scope)]
        raise max(errors[:2], key=lambda error: error.line)

    def _tree(self, code: str) -> Node:
        root = node = Parser(self.grammar()).parse(code.encode(errors="replace")).root_node
        if not root.has_error:
            return root
        for _ in range(MAX_NESTING):
            node = next((child for child in node.children if child.has_error or child.is_missing), node)
        reason = f"missing {node.type}" if node.is_missing else "syntax error"
        raise UnparsableError(code, node.start_point.row + 1, reason)

    def _blocks(self, source: bytes, body: Node, owner: str, scope: Scope) -> Iterator[Block]:
        lead: Node | None = None
        for node in body.named_children:
            lead = lead or node
            if node.type.endswith("comment") or node.type == "decorator":
                continue
            inner = _declaration(node)
            name, members = _name(inner), inner.child_by_field_name("body")
            if inner.type in self.class_nodes and name in scope.classes and members:
                header = _cut(source, lead, members.start_byte + 1).text
                yield Block("header", header, name, signature=_squeezed(source[node.start_byte : members.start_byte]))
                yield from self._members(source, members, name, scope)
            else:
                after = node.next_sibling
                end = after.end_byte if after and after.type == ";" else node.end_byte
                block = replace(_cut(source, lead, end, node), name=name, owner=owner)
                yield self._described(block, inner, source[node.start_byte : (members or node).start_byte])
            lead = None
        if lead:
            yield replace(_cut(source, lead, body.named_children[-1].end_byte), kind="comment", owner=owner)

    def _members(self, source: bytes, body: Node, owner: str, scope: Scope) -> Iterator[Block]:
        if body.type != "enum_body":
            yield from self._blocks(source, body, owner, scope)
            return
        constants = [_text(node) for node in body.named_children if node.type == "enum_constant"]
        yield Block("statement", ",\n".join(constants) + ";", owner=owner)
        for node in body.named_children:
            if node.type == "enum_body_declarations":
                yield from self._blocks(source, node, owner, scope)

    def _described(self, block: Block, node: Node, head: bytes) -> Block:
        if node.type in self.type_nodes:
            return replace(block, kind="type", signature=_squeezed(head))
        value = node.child_by_field_name("value")
        function = value if value and value.type in ("arrow_function", "function_expression") else node
        if function is node and node.type not in self.function_nodes:
            return block
        body = function.child_by_field_name("body")
        statements = [child for child in (body.named_children if body else []) if not child.type.endswith("comment")]
        is_block = body is None or body.type.endswith(("block", "body"))
        hollow = is_block and all(NOTHING.fullmatch(_text(statement)) for statement in statements)
        signature = _squeezed(head) or " ".join(_text(node).split("{")[0].split())
        hollow &= not re.search(r"\bconstructor ?\(.*\b(?:private|protected|public|readonly) ", signature)
        return replace(block, kind="function", signature=signature, hollow=hollow)

    def docstring(self, text: str) -> str:
        lines = self.commented(text.replace("*/", "*\\/")).split("\n")
        return "\n".join(["/**", *(" *" + line.removeprefix(self.comment) for line in lines), " */"])

    def documented(self, block: Block, text: str) -> Block:
        doc, code = self.docstring(text), block.text
        if own := re.match(r"(/\*\*.*?)\s*\*/\s*", code, re.S):
            doc, code = f"{own[1]}\n *{doc.removeprefix('/**')}", code[own.end() :]
        shift = doc.count("\n") + 1 + code.count("\n") - block.text.count("\n")
        return replace(block, text=f"{doc}\n{code}", verbatim=tuple(row + shift for row in block.verbatim))

    def program(self, name: str, remedy: str) -> str:
        if found := shutil.which(name):
            return found
        raise InputError(f"--run-code needs {name} on PATH; {remedy}")


def _declaration(node: Node) -> Node:
    """The node that bears the name, inside `export` and `const`."""
    node = node.child_by_field_name("declaration") or node
    return next((child for child in node.named_children if child.type == "variable_declarator"), node)


def _name(node: Node) -> str:
    name = node.child_by_field_name("name")
    return _text(name) if name else ""


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _squeezed(head: bytes) -> str:
    return " ".join(head.decode(errors="replace").split())


def _cut(source: bytes, first: Node, end: int, node: Node | None = None) -> Block:
    opening = source[source.rfind(b"\n", 0, first.start_byte) + 1 : first.start_byte].decode(errors="replace")
    verbatim: set[int] = set()
    pending = [node] if node else []
    for current in pending:
        if current.type == "template_string":
            top = first.start_point.row
            verbatim.update(range(current.start_point.row + 1 - top, current.end_point.row + 1 - top))
        elif current.start_point.row < current.end_point.row:
            pending += current.named_children
    lines = source[first.start_byte : end].decode(errors="replace").split("\n")
    return Block("statement", dedented(lines, indentation(opening), verbatim), verbatim=tuple(sorted(verbatim)))
