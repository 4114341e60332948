"""Reads and writes through models: which calls they are, and what each is called on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ...outline import Symbol
from ..reading.code import Code
from ..reading.expressions import Expr, last_name
from ..records import Fact, ModelUse

_SELF = ("self", "this", "cls", "static", "__PACKAGE__")
_DEEPEST_ORIGIN = 4
_FURTHEST_TYPE = 200
_TYPE_FIRST = r"\b(?P<type>[A-Z]\w+) (?=\$?(?P<name>\w+))"


@dataclass(frozen=True)
class ModelCalls:
    """Each field is a list of method names. The join decides whether what they are called on is a model."""

    reads: str
    writes: str
    neutral: str = ""
    """They keep to the model, but are too common to look for."""
    takers: str = ""
    """Their first argument says which model, as in `session.add(user)`. They read, unless they are in `writes`."""
    related: str = ""
    """Their first argument names a relation."""
    joins: str = ""
    """Their arguments are models or relations that are read too."""
    implicit_self: bool = False
    idle: str = "(?!)"
    """A regex for a chain of calls that does not go to the database after all."""

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        groups = {"writes": self.writes, "takers": self.takers, "related": self.related, "joins": self.joins}
        groups["found"] = f"{self.reads} {self.writes} {self.takers} {self.related} {self.joins}"
        groups["known"] = f"{groups['found']} {self.neutral}"
        return {key: re.compile("|".join(names.split()) or "(?!)") for key, names in groups.items()}

    def _is(self, group: str, link: Expr) -> bool:
        return self._patterns[group].fullmatch(link.name) is not None

    def __call__(self, code: Code) -> Iterator[Fact]:
        seen: set[int] = set()
        for call in code.calls(self._patterns["found"].pattern, members=code.language == "python"):
            whole = code.outermost(call)
            if whole.node.id in seen or re.search(self.idle, whole.source):
                continue
            seen.add(whole.node.id)
            links = whole.chain
            write = next((link for link in links if link.kind == "call" and self._is("writes", link)), None)
            last = write or next((link for link in reversed(links) if self._is("found", link)), call)
            first = next((link for link in links if self._is("found", link)), last)
            is_own_query = first.on is None and self.implicit_self and first.name.startswith(("where", "find_"))
            if is_own_query and code.symbol_at(first.line, "method") and not write:
                yield ModelUse(first.line, tuple(_own_class(code, first)[:1]), "read")
            elif last.on or self._is("takers", last) or (write and self.implicit_self):
                yield from self._uses(code, links, last, write or first)

    def _uses(self, code: Code, links: list[Expr], last: Expr, place: Expr) -> Iterator[Fact]:
        taken = last.args[0] if last.args and self._is("takers", last) and self._takes(last, last.args[0]) else None
        is_write = place.kind == "call" and self._is("writes", place)
        if taken and not is_write and any(link.kind == "call" and self._is("found", link) for link in taken.chain):
            return  # `scalar(select(User))` is one read, and not two
        if steps := self.steps(code, last):
            verb = last.name if is_write and (not taken or last.name in ("delete", "remove")) else ""
            yield ModelUse(place.line, tuple(steps), "write" if is_write else "read", verb)
            yield from self._joined(code, links, steps)

    def _joined(self, code: Code, links: list[Expr], steps: list[str]) -> Iterator[Fact]:
        """`join(User)`, `join(Post.author)`, `with(["tags" => ...])` and `select_related("project__owner")`."""
        selected = (item for link in links if link.name in ("query", "select") for a in link.args for item in a.each())
        others = {item.chain[0].name: item.line for item in reversed(list(selected)) if self.takers}
        yield from (
            ModelUse(line, (name,), "read") for name, line in others.items() if name[:1].isupper() and name != steps[0]
        )
        for item in (item for link in links if self._is("joins", link) for arg in link.items for item in arg.each()):
            names = [link.name for link in takewhile(lambda link: link.kind == "name", item.chain)]
            written = item.name if item.kind == "pair" and code.language != "python" else item.literal
            path = re.split(r"__|\.", written.partition(":")[0])
            if names and names[0][:1].isupper():
                yield ModelUse(item.line, tuple(names), "read", "join" * (len(names) > 1))
            elif all(map(str.isidentifier, path)):
                yield from (ModelUse(item.line, (*steps, *path[: n + 1]), "read", "join") for n in range(len(path)))

    def steps(self, code: Code, expr: Expr, depth: int = 0) -> list[str]:
        steps: list[str] = []
        links = expr.chain
        for link in links:
            first = next(iter(link.args[0].each()), None) if link.args else None
            if link.name == "get_user_model":
                steps = ["User"]
            elif link.kind == "text":
                steps = [last_name(link.literal)]
            elif first and self._is("takers", link) and self._takes(link, first):
                steps = self.steps(code, first.chain[0] if first.chain[0].name[:1].isupper() else first, depth)
            elif first and self._is("related", link):
                steps.append(first.literal)
            elif link.kind == "name" and (link.on is None or (link.on is links[0] and link.on.name in _SELF)):
                steps = self._origin(code, link, depth) or [*steps, link.name]
            elif link.on is None and self.implicit_self and link.kind == "call" and self._is("known", link):
                steps = _own_class(code, link)
            elif link.kind not in ("name", "call"):
                steps = []
            elif not self._is("known", link):
                steps.append(link.name + "()" * (link.kind == "call" and not link.name[:1].isupper()))
        return steps

    @staticmethod
    def _takes(call: Expr, argument: Expr) -> bool:
        """`delete(User)` and `session.delete(user)` do, but not `user.delete(hard)` or `options.get(key)`."""
        receiver = call.on.name if call.on else "session"
        is_session = re.search(
            r"(?i)session|^(db|sa|s|em|sess|c|select|query)$|manager|strategy|schema|sqlalchemy|template", receiver
        )
        return (
            bool(is_session)
            or argument.node.type == "class_literal"
            or (argument.kind == "text" and call.name in ("resultset", "model", "rs"))
        )

    def _origin(self, code: Code, name: Expr, depth: int) -> list[str]:
        """Where a variable's value came from. Nothing for a member that the file says nothing of."""
        if name.name in _SELF:
            return _own_class(code, name)
        if name.on is None and name.name[:1].isupper() and not name.source.startswith("$"):
            imported = (last_name(each.name or each.module) for each in code.outline.imports if each.alias == name.name)
            return [next(imported, name.name)]
        value = code.value(name) if depth < _DEEPEST_ORIGIN else None
        if name.on and value and code.language == "python" and not code.symbol_at(value.line, "function", "method"):
            return []  # a field or relation of the class
        scope = code.symbol_at(name.line, "function", "method", "class")
        holder = scope.qualified_name if scope else ""
        declared = [v for v in code.outline.variables if v.name.lstrip("$") == name.name and holder.startswith(v.scope)]
        typed = [v.type for v in sorted(declared, key=lambda v: -len(v.scope))][:1]
        typed += [s.type for s in code.outline.symbols if s.name.lstrip("$") == name.name and s.kind != "method"]
        typed += _declared_types(code, scope, name) if scope and name.on is None else ()
        kind = next((last_name(each) for each in typed if each and "(" not in each), "")
        origin = (
            [kind] if kind[:1].isupper() and "[" not in kind else self.steps(code, value, depth + 1) if value else []
        )
        return [*origin, "=" + name.name] if origin or name.on is None else []


def _declared_types(code: Code, scope: Symbol, name: Expr) -> list[str]:
    """The outline has a variable's type only if something is called on it."""
    written = r"\b(?P<name>\w+): (?P<type>[A-Z]\w+)" if code.language == "python" else _TYPE_FIRST
    lines = (
        line
        for line in code.lines[max(scope.start_line, name.line - _FURTHEST_TYPE) - 1 : name.line]
        if name.name in line
    )
    return [found["type"] for line in lines for found in re.finditer(written, line) if found["name"] == name.name][-1:]


def _own_class(code: Code, place: Expr) -> list[str]:
    owner = code.symbol_at(place.line, "class", "module")
    if owner is None:
        return []
    is_static = place.name in ("cls", "static") or (code.language == "php" and place.name == "self")
    return [last_name(owner.name), *["="] * (not is_static and "::ResultSet::" not in owner.qualified_name)]
