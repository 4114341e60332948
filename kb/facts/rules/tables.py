"""Tables that are reached through models and query builders, and that migrations define."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .. import Column
from ..reading.code import Code
from ..reading.expressions import Expr, last_name
from ..reading.names import plural, singular
from ..records import HOLE, Access, Fact, ModelUse, Schema

_SELF = ("self", "this", "cls", "static", "__PACKAGE__")
_DEEPEST_ORIGIN = 4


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
    implicit_self: bool = False

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        groups = {"writes": self.writes, "takers": self.takers, "related": self.related}
        groups["found"] = f"{self.reads} {self.writes} {self.takers} {self.related}"
        groups["known"] = f"{groups['found']} {self.neutral}"
        return {key: re.compile("|".join(names.split()) or "(?!)") for key, names in groups.items()}

    def _is(self, group: str, link: Expr) -> bool:
        return self._patterns[group].fullmatch(link.name) is not None

    def __call__(self, code: Code) -> Iterator[Fact]:
        seen: set[int] = set()
        for call in code.calls(self._patterns["found"].pattern, members=code.language == "python"):
            whole = code.outermost(call)
            if whole.node.id in seen:
                continue
            seen.add(whole.node.id)
            links = whole.chain
            write = next((link for link in links if link.kind == "call" and self._is("writes", link)), None)
            last = write or next((link for link in reversed(links) if self._is("found", link)), call)
            if last.on is None and not self._is("takers", last) and not (write and self.implicit_self):
                continue
            steps = self._steps(code, last, 0)
            first = next((link for link in links if self._is("found", link)), last)
            if steps:
                yield ModelUse((write or first).line, tuple(steps), "write" if write else "read", last.name)

    def _steps(self, code: Code, expr: Expr, depth: int) -> list[str]:
        steps: list[str] = []
        links = expr.chain
        for link in links:
            first = link.args[0] if link.args else None
            if link.kind == "text":
                steps = [last_name(link.literal)]
            elif first and self._is("takers", link) and self._takes(link, first):
                steps = self._steps(code, first.chain[0] if first.chain[0].name[:1].isupper() else first, depth)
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
        is_session = re.search(r"(?i)session|^(db|sa|s|em|sess|c)$|manager|schema|sqlalchemy|template", receiver)
        return bool(is_session) or (argument.kind == "text" and call.name in ("resultset", "model", "rs"))

    def _origin(self, code: Code, name: Expr, depth: int) -> list[str]:
        """Where a variable's value came from. Nothing for a member that the file says nothing of."""
        if name.name in _SELF:
            return _own_class(code, name)
        if name.on is None and name.name[:1].isupper() and not name.source.startswith("$"):
            return [name.name]
        scope = code.symbol_at(name.line, "function", "method", "class")
        holder = scope.qualified_name if scope else ""
        declared = [v for v in code.outline.variables if v.name.lstrip("$") == name.name and holder.startswith(v.scope)]
        typed = [v.type for v in sorted(declared, key=lambda v: -len(v.scope))][:1]
        typed += [s.type for s in code.outline.symbols if s.name.lstrip("$") == name.name and s.kind != "method"]
        kind = next((last_name(each) for each in typed if each and "(" not in each), "")
        value = code.value(name) if depth < _DEEPEST_ORIGIN and not kind[:1].isupper() else None
        origin = [kind] if kind[:1].isupper() else self._steps(code, value, depth + 1) if value else []
        return [*origin, "=" + name.name] if origin or name.on is None else []


def _own_class(code: Code, place: Expr) -> list[str]:
    owner = code.symbol_at(place.line, "class", "module")
    is_instance = place.name not in ("cls", "static") and not (code.language == "php" and place.name == "self")
    return [last_name(owner.name), *["="] * is_instance] if owner else []


@dataclass(frozen=True)
class QueryBuilder:
    """Calls whose first argument is a table's name. Each field but the first is a list of method names."""

    receivers: str
    """A regex for what they are called on. On anything else, they count only for a table that is known."""
    starts: str = ""
    """They read, unless one of `writes` is in the same chain."""
    joins: str = ""
    reads: str = ""
    writes: str = ""

    def __call__(self, code: Code) -> Iterator[Fact]:
        starts, joins, writes = self.starts.split(), self.joins.split(), self.writes.split()
        for call in code.calls("|".join([*starts, *joins, *writes, *self.reads.split()])):
            if not call.args or call.args[0].kind not in ("text", "name"):
                continue
            names = [link.name for link in code.outermost(call).chain]
            is_builder = any(re.search(self.receivers, name) for name in names)
            if call.name not in (*starts, *joins) and (not is_builder or any(name in starts for name in names)):
                continue  # its argument is a column or a row
            table = code.string(call.args[0]).partition(" as ")[0].strip()
            if re.fullmatch(r"[\w.]+", HOLE.sub(r"\1", table)):
                is_written = call.name not in joins and any(name in writes for name in names)
                is_certain = is_builder and call.name != "get" and (call.name in starts or not HOLE.search(table))
                yield Access(call.args[0].line, table, "write" if is_written else "read", is_certain)


@dataclass(frozen=True)
class Migrations:
    """`create_table "users" do |t| t.string "name" end`, and calls that change a table."""

    tables: Mapping[str, str]
    """Each call that takes a table, with its action."""
    receiver: str = ""
    implied: Mapping[str, tuple[str, ...]] = field(default_factory=dict[str, tuple[str, ...]])
    """Calls without arguments, and the columns that they add."""
    not_columns: str = ""
    has_id: bool = False
    """A new table gets a key `id`, unless it says otherwise."""

    def __call__(self, code: Code) -> Iterator[Fact]:
        for call in code.calls("|".join(self.tables)):
            method = code.symbol_at(call.line, "method", "function")
            is_undoing = method is not None and method.name.endswith("down")
            if call.args and not is_undoing and re.search(self.receiver, call.on.source[:200] if call.on else ""):
                yield from self._changes(code, call, [code.string(argument) for argument in call.args])

    def _changes(self, code: Code, call: Expr, names: list[str]) -> Iterator[Schema]:
        table, line = names[0], call.args[0].line
        match self.tables[call.name], names[1:]:
            case "drop", _:
                yield Schema(line, "drop", table)
            case "rename", [new, *_]:
                yield Schema(line, "rename", table, new_name=new)
            case "add column", [column, kind, *_]:
                yield Schema(line, "alter", table, (Column(column, kind),))
            case "drop column", [column, *_]:
                yield Schema(line, "alter", table, dropped=(column,))
            case "rename column", [old, new, *_]:
                yield Schema(line, "alter", table, renamed=((old, new),))
            case "add key", [target, *_]:
                column = code.string(call.option("column")) or singular(target) + "_id"
                yield Schema(line, "alter", table, (Column(column, references=target),))
            case ("create" | "alter") as action, _:
                has_id = self.has_id and action == "create" and not re.search(r"\bid(:| =>) false", call.source)
                yield Schema(line, action, table, (Column("id", "integer", True),) * has_id)
                yield from self._columns(code, table, call.items[-1])
            case _:
                pass

    def _columns(self, code: Code, table: str, block: Expr) -> Iterator[Schema]:
        for whole in code.statements(block):
            links = whole.chain
            if len(links) < 2 or links[0].kind != "name" or links[1].name in self.not_columns.split():
                continue
            kind, names = links[1].name, [word for item in links[1].args[:1] for word in code.words(item)]
            options = {link.name: code.string(link.arg(0)) for link in links[2:]}
            if kind in ("dropColumn", "remove"):
                yield Schema(whole.line, "alter", table, dropped=tuple(w for a in links[1].args for w in code.words(a)))
            elif kind in ("renameColumn", "rename") and names:
                yield Schema(whole.line, "alter", table, renamed=((names[0], code.string(links[1].arg(1))),))
            elif not kind.startswith("drop"):
                names = names or self.implied.get(kind, ())
                columns = tuple(each for name in names for each in _built(kind, name, options))
                yield Schema(whole.line, "alter", table, columns)


def _built(kind: str, name: str, options: Mapping[str, str]) -> list[Column]:
    if kind in ("references", "belongs_to"):
        return [Column(f"{name}_id", "integer", references=plural(name))]
    if kind.lower().endswith("morphs"):
        return [Column(f"{name}_type", "string"), Column(f"{name}_id", "integer")]
    target = options.get("on") or options.get("inTable") or options.get("constrained")
    target = target or (plural(name.removesuffix("_id")) if "constrained" in options else "")
    is_primary = kind in ("id", "primary") or kind.lower().endswith("increments") or "primary" in options
    return [Column(name, "" if kind in ("foreign", "primary") else kind, is_primary, target)]
