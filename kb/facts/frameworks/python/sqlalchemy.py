"""SQLAlchemy's models and queries, with Flask-SQLAlchemy and SQLModel, and Alembic's migrations."""

import re
from collections.abc import Iterator

from ....outline import Symbol
from ... import Column
from ...reading.code import Code, ancestors, is_true
from ...reading.expressions import Expr, read, text_of
from ...reading.names import snake
from ...records import Fact, Model, ModelUse, Relation, Schema
from ...rules.framework import Framework
from ...rules.models import ModelCalls

_ANNOTATED = re.compile(r"\s+([a-z]\w*): ([\w.\[\]|, ]+?)(?: = [^(]*)?")
_ASSIGNMENT = re.compile(rb"\.(\w+) *[-+]?=(?!=)")


def models(code: Code) -> Iterator[Fact]:
    members: dict[Symbol | None, list[Expr]] = {}
    for call in code.calls("Column|mapped_column|Field|relationship|Relationship"):
        members.setdefault(code.symbol_at(call.line, "class", "method", "function"), []).append(call)
    uses_sqlmodel = "sqlmodel" in code.text
    for symbol in code.classes():
        own, bases = members.get(symbol, []), code.bases(symbol)
        table = code.string(code.constant(symbol, "__tablename__"))
        is_sqlmodel = re.search(r"\btable\s*=\s*True", symbol.signature) is not None
        columns = [_column(code, call, code.assigned_to(call)) for call in own if call.name.lower() != "relationship"]
        columns = sorted([*columns, *_annotated(code, symbol)], key=lambda column: column.line)
        is_mapped = bool(table) or is_sqlmodel or ("Model" in bases and bool(columns))
        if is_mapped or columns or "models" in code.path:
            is_abstract = is_true(code.constant(symbol, "__abstract__")) or not (
                is_mapped or (bases and not uses_sqlmodel)
            )
            default = symbol.name.lower() if is_sqlmodel else snake(symbol.name)
            inherits = "never" if any(column.primary for column in columns) else "always"
            relations = tuple(_relation(code, call) for call in own if call.name.lower() == "relationship")
            yield Model(
                symbol.start_line,
                symbol.name,
                is_mapped,
                bases,
                table,
                default,
                inherits,
                is_abstract,
                tuple(columns),
                relations,
            )


def _annotated(code: Code, owner: Symbol) -> Iterator[Column]:
    """Columns that have a type and no more."""
    for line in range(owner.start_line + 1, owner.end_line + 1):
        found = _ANNOTATED.fullmatch(code.lines[line - 1].partition("#")[0].rstrip())
        if found and ("Mapped[" in found[2] or "sqlmodel" in code.text) and not code.symbol_at(line, "method"):
            yield Column(found[1], line=line)


def _column(code: Code, call: Expr, name: str = "") -> Column:
    first = call.arg(0)
    key = next((found.arg(0) for found in call.args if found.name == "ForeignKey"), call.option("foreign_key"))
    target = (key.literal or key.dotted).rpartition(".")[0] if key else ""
    kind = next((found.name for found in call.args if found.name and found.name != "ForeignKey"), "")
    return Column(
        code.string(first) if first and first.kind == "text" else name,
        kind,
        is_true(call.option("primary_key")),
        target,
        (key or call).line,
    )


def _relation(code: Code, call: Expr) -> Relation:
    first, reverse = call.arg(0), call.option("backref")
    annotated = re.findall(r"\b[A-Z]\w+", text_of(call.node.prev_named_sibling))
    target = (first.literal or first.name) if first else "".join(annotated[-1:])
    link = call.option("secondary")
    table = link and code.followed(link)
    through = code.string(table.arg(0) or table) if table and table.kind != "name" else table.name if table else ""
    return Relation(code.assigned_to(call), target, code.string(reverse and (reverse.arg(0) or reverse)), through)


def changed_attributes(code: Code) -> Iterator[Fact]:
    """The session saves them at its next commit. If the function has none, that happens elsewhere."""
    for node in code.nodes(found.start(1) for found in _ASSIGNMENT.finditer(code.source)):
        statement = next((outer for outer in ancestors(node) if outer.type.endswith("assignment")), None)
        target = statement and read(statement.named_children[0])
        function = code.symbol_at(node.start_point[0] + 1, "function", "method")
        if target and target.on and function and function.name != "__init__":
            rest = "\n".join(code.lines[target.line - 1 : function.end_line])
            steps = tuple(_CALLS.steps(code, target.on))
            if f"add({target.on.source})" not in rest:
                yield ModelUse(target.line, steps, "write", column=target.name, is_implied="commit()" not in rest)


def _table(code: Code, call: Expr) -> tuple[Column, ...]:
    columns = [_column(code, item) for item in call.args if item.name == "Column"]
    for item in call.args:
        if item.name == "PrimaryKeyConstraint":
            columns += [Column(code.string(name), primary=True) for name in item.args]
        elif item.name == "ForeignKeyConstraint":
            pairs = zip(code.words(item.arg(0)), code.words(item.arg(1)), strict=False)
            columns += [Column(name, references=target.rpartition(".")[0], line=item.line) for name, target in pairs]
    return tuple(columns)


def core_tables(code: Code) -> Iterator[Fact]:
    for call in code.calls("Table"):
        if call.args and call.args[0].kind == "text" and (columns := _table(code, call)):
            name, variable = code.string(call.args[0]), code.assigned_to(call)
            yield Model(call.line, variable or name, True, table=name, columns=columns)


def core_statements(code: Code) -> Iterator[Fact]:
    """`orders.select()`, `update(orders)` and `select([orders.c.id])`, where `orders` is a `Table`."""
    for call in code.calls("select|insert|update|delete"):
        is_function = call.on is None or call.on.name in ("sa", "sqlalchemy", "sql")
        for given in [item for argument in call.args for item in argument.each()] if is_function else [call.on]:
            table = given.dotted.partition(".c.")[0].rpartition(".")[2] if given else ""
            if table[:1].islower():
                yield ModelUse(call.line, (table,), "read" if call.name == "select" else "write", "core")


def migrations(code: Code) -> Iterator[Fact]:
    dated = re.search(r"Create Date: (.*)", code.text)
    order = dated[1] if dated else ""
    for call in code.calls("(?:create|drop|rename)_table|(?:add|drop|alter)_column"):
        function = code.symbol_at(call.line, "function")
        if (function and "downgrade" in function.name) or not call.args:
            continue
        args = call.args
        if call.on and call.on.name != "op":  # a batch, whose table the nearest `with` names
            batches = [found for found in code.calls("batch_alter_table") if found.line <= call.line]
            args = [*(batches[-1].args[:1] if batches else ()), *args]
        table, second = code.string(args[0]), code.string(args[-1])
        if call.name == "create_table":
            yield Schema(call.line, "create", table, _table(code, call), order=order)
        elif call.name in ("drop_table", "rename_table"):
            yield Schema(
                call.line, "drop" if call.name == "drop_table" else "rename", table, new_name=second, order=order
            )
        elif call.name == "add_column":
            yield Schema(call.line, "alter", table, (_column(code, args[-1]),), order=order)
        elif call.name == "drop_column":
            yield Schema(call.line, "alter", table, dropped=(second,), order=order)
        elif new := code.string(call.option("new_column_name")):
            yield Schema(call.line, "alter", table, renamed=((second, new),), order=order)


_CALLS = ModelCalls(
    reads="query filter filter_by",
    writes="add add_all append remove merge delete update insert save bulk_save_objects bulk_insert_mappings "
    "bulk_update_mappings",
    neutral="where order_by all first one one_or_none first_or_404 options limit offset values unique",
    takers="query select select_from get get_or_404 add add_all merge delete update insert scalar scalars exec "
    "first_or_404 bulk_insert_mappings bulk_update_mappings",
    joins="join outerjoin",
)
_USED = ("sqlalchemy", "sqlmodel", "session.", ".query", ".select()", ".insert()")
FRAMEWORKS = (
    Framework(
        "SQLAlchemy",
        "python",
        (models, core_tables),
        ("sqlalchemy", "sqlmodel", "db.Model", "__tablename__"),
        unless="alembic",
    ),
    Framework(
        "SQLAlchemy",
        "python",
        (_CALLS, core_statements, changed_attributes),
        _USED,
        unless="django",
    ),
    Framework("Alembic", "python", (migrations,), ("from alembic",)),
)
