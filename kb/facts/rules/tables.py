"""Tables that query builders name, and that migrations define."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .. import Column
from ..reading.code import Code
from ..reading.expressions import Expr
from ..reading.names import plural, singular
from ..reading.sql import CATALOG
from ..records import HOLE, Access, Fact, Schema

_LONGEST_QUERY = 60
"""In lines."""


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
            if "Schema" in names:
                continue
            is_builder = any(re.search(self.receivers, name) for name in names)
            if call.name not in (*starts, *joins) and (not is_builder or any(name in starts for name in names)):
                continue  # its argument is a column or a row
            table = re.sub(r"(?i) as \w+$", "", code.string(call.args[0]).strip())
            if re.fullmatch(r"[\w.]+", HOLE.sub(r"\1", table)) and not CATALOG.match(table):
                names += [self._finished_by(code, call)] if call.name in starts else []
                is_written = call.name not in joins and any(name in writes for name in names)
                is_certain = is_builder and call.name != "get" and (call.name in starts or not HOLE.search(table))
                yield Access(call.args[0].line, table, "write" if is_written else "read", is_certain)

    def _finished_by(self, code: Code, start: Expr) -> str:
        """A query may be built over several statements, as in `$db->from("a"); $db->delete()`."""
        ends = f"{self.reads} {self.writes}".split()
        function = code.symbol_at(start.line, "function", "method")
        holder = code.assigned_to(start) or (start.on.name if start.on else "")
        if not (function and holder) or any(link.name in ends for link in code.outermost(start).chain):
            return ""
        rest = "\n".join(code.lines[start.line : min(function.end_line, start.line + _LONGEST_QUERY)])
        names = "|".join([*ends, *self.starts.split()])
        found = re.search(rf"""\b{re.escape(holder)}(?=->|\.)[^;]*?[>.]({names})\((["'])?""", rest)
        return found[1] if found and not found[2] else ""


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
