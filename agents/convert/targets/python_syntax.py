"""Takes a piece of Python apart into blocks."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from .target import Block, Scope, UnparsableError, dedented, indentation

Function = ast.FunctionDef | ast.AsyncFunctionDef

_IMPORTS_AND_COMMENTS = re.compile(r"(?:(?:from \S+ import \([^)]*\).*|(?:from \S+ )?import .*|[ \t]*(?:#.*)?)\n)*")

# Warning filters are global, and before Python 3.12 the parser's recursion counter is too.
_PARSING = threading.Lock()


def parse(code: str, whole: bool = False) -> ast.Module:
    with _PARSING, warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        warnings.filterwarnings("ignore", "invalid (octal )?escape")
        try:
            if whole:  # a stray `return` or `nonlocal` is found only by the compiler
                compile(code, "<converted>", "exec", dont_inherit=True)
            return ast.parse(code)
        except SyntaxError as error:
            raise UnparsableError(code, error.lineno or 1, error.msg) from error
        except (ValueError, RecursionError, MemoryError) as error:
            raise UnparsableError(code, 1, str(error) or "nested too deeply") from error


def read(code: str, scope: Scope) -> list[Block]:
    code, tree = _parse_leniently(code)
    reader = _Reader(code.split("\n"), tree, scope)
    return list(reader.blocks(tree.body, 0, len(reader.lines), None))


def docstring(text: str) -> str:
    text = re.sub(r"[\0-\x08\x0b-\x1f]", " ", text).strip()
    prefix, closing = "r" if "\\" in text else "", "\n" if "\n" in text or text.endswith(('"', "\\")) else ""
    if '"""' in text:
        prefix, text = "", text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'{prefix}"""{text}{closing}"""'


def documented(block: Block, text: str) -> Block:
    function = parse(block.text).body[0]
    assert isinstance(function, Function)
    lines, first = block.text.split("\n"), function.body[0]
    opening = lines[first.lineno - 1].encode()[: first.col_offset].decode()
    row = first.lineno - 1
    if opening.strip():  # the body shares a line with the signature
        lines[row : row + 1] = [opening.rstrip(), "    " + lines[row][len(opening) :]]
        row, opening = row + 1, "    "
    end = row
    if own := ast.get_docstring(function):
        text, end = f"{own}\n\n{text}", row + (first.end_lineno or 0) - first.lineno + 1
    while not own and lines[row - 1].strip().startswith("#"):
        row = end = row - 1
    lines[row:end] = [opening + line if line else "" for line in docstring(text).split("\n")]
    shift = len(lines) - block.text.count("\n") - 1
    return replace(block, text="\n".join(lines), verbatim=tuple(at + shift * (at >= row) for at in block.verbatim))


def _parse_leniently(code: str) -> tuple[str, ast.Module]:
    """A reply may indent a method as it will stand, below unindented imports, or end on a bare class header."""
    opening = _IMPORTS_AND_COMMENTS.match(code)
    at = opening.end() if opening else 0
    if code[at : at + 1] in (" ", "\t") and code[at:].strip():
        code = f"{code[:at]}if __indented__:\n{code[at:]}"
    if re.search(r"^class\b.*:[ \t]*(?:#.*)?(?:\n[ \t]*(?:#.*)?)*\Z", code, re.M):
        code += "\n    pass"
    return code, parse(code, whole=True)


class _Reader:
    def __init__(self, lines: list[str], tree: ast.Module, scope: Scope) -> None:
        self.lines, self.scope = lines, scope
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        self.in_strings = {
            row
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in docstrings
            if re.search(r"'''|\"\"\"|\\$", "\n".join(lines[node.lineno - 1 : node.end_lineno]), re.M)
            for row in range(node.lineno, node.end_lineno or 0)
        }

    def blocks(self, body: Sequence[ast.stmt], start: int, end: int, owner: str | None) -> Iterator[Block]:
        """Each statement takes the comments above it. `owner` is None outside any class."""
        for index, node in enumerate(body):
            stop = node.end_lineno or node.lineno
            shares_line = node.lineno <= start or any(other.lineno == stop for other in body[index + 1 : index + 2])
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from self._comment(start, node.lineno - 1, owner)
                yield Block("import", ast.unparse(node))
            elif isinstance(node, ast.If) and ast.unparse(node.test) == "__indented__":
                yield from self._comment(start, node.lineno - 1, self.scope.owner)
                yield from self.blocks(node.body, node.lineno, stop, None)
            elif isinstance(node, ast.ClassDef) and node.name in self.scope.classes:
                yield from self._class(node, start)
            elif _is_filler(node):
                yield from self._comment(start, stop, owner)
            else:
                block = Block("statement", ast.unparse(node)) if shares_line else self._text(start, stop, node)
                yield self._described(block, node, self._home(node) if owner is None else owner)
            start = max(start, stop)
        yield from self._comment(start, end, owner)

    def _class(self, node: ast.ClassDef, start: int) -> Iterator[Block]:
        first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        yield from self._comment(start, first - 1, None)
        bare = copy(node)
        bare.body = [ast.Pass()]
        header = ast.unparse(bare).strip().rsplit("\n", 1)[0]
        yield Block("header", header, node.name, signature=header)
        opening = max([node.lineno, *(part.end_lineno or 0 for part in (*node.bases, *node.keywords))])
        if opening < len(self.lines) and self.lines[opening].strip().startswith("):"):
            opening += 1
        yield from self.blocks(node.body, opening, node.end_lineno or 0, node.name)

    def _text(self, start: int, stop: int, node: ast.stmt) -> Block:
        while not self.lines[start].strip():
            start += 1
        verbatim = tuple(row - start for row in range(start, stop) if row in self.in_strings)
        width = indentation(self.lines[node.lineno - 1])
        return Block("statement", dedented(self.lines[start:stop], width, verbatim), verbatim=verbatim)

    def _comment(self, start: int, stop: int, owner: str | None) -> Iterator[Block]:
        if found := [match[1] for line in self.lines[start:stop] if (match := re.match(r"(?:\s*|[^#]*)(#.*)", line))]:
            yield Block("comment", "\n".join(found), owner=owner or "")

    def _home(self, node: ast.stmt) -> str:
        """Whether a statement that came with no class around it is a member all the same."""
        if isinstance(node, Function):
            first = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)][:1]
            decorators = {ast.unparse(decorator) for decorator in node.decorator_list}
            is_member = first in (["self"], ["cls"]) or bool(decorators & {"staticmethod", "classmethod"})
        else:
            aliased = node.value.id if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name) else ""
            is_field = _assigned(node) in self.scope.members and _assigned(node) not in self.scope.methods
            is_member = is_field or aliased in self.scope.members
        return self.scope.owner if is_member else ""

    def _described(self, block: Block, node: ast.stmt, owner: str) -> Block:
        if isinstance(node, Function):
            hollow = all(map(_does_nothing, node.body))
            return replace(block, kind="function", name=node.name, owner=owner, signature=_sign(node), hollow=hollow)
        if isinstance(node, ast.ClassDef):
            return replace(block, kind="type", name=node.name, owner=owner, signature=f"class {node.name}")
        return replace(block, name=_assigned(node), owner=owner)


def _sign(node: Function) -> str:
    decorators = "".join(f"@{ast.unparse(decorator)} " for decorator in node.decorator_list)
    word = "def" if isinstance(node, ast.FunctionDef) else "async def"
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"{decorators}{word} {node.name}({ast.unparse(node.args)}){returns}"


def _assigned(node: ast.stmt) -> str:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) and not isinstance(node, ast.For) else ""


def _is_filler(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and ast.unparse(node) == "...")


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return bool(re.search(r"not.?(yet.)?implemented|todo|unimplemented", ast.unparse(node), re.I))
    if isinstance(node, ast.Return):
        return ast.unparse(node) in ("return", "return None", "return NotImplemented", "return ...")
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
