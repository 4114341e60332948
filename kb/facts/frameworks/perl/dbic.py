"""DBIx::Class: result classes, also in the style of DBIx::Class::Candy, and result sets."""

import re
from collections.abc import Iterator

from ... import Column
from ...reading.code import Code
from ...reading.expressions import Expr, last_name
from ...records import Fact, Model, Relation
from ...rules.framework import Framework
from ...rules.models import ModelCalls

_RELATIONS = ("belongs_to", "has_many", "has_one", "might_have")


def result_class(code: Code) -> Iterator[Fact]:
    names = "|".join(("table", "add_columns?", "(?:primary_|unique_)?column", "(?:set_)?primary_key", *_RELATIONS))
    calls = [call for call in code.calls(names) if call.args and (call.on is None or call.on.name == "__PACKAGE__")]
    table = next((call for call in calls if call.name == "table"), None)
    package = re.search(r"(?m)^package\s+([\w:]+)", code.text)
    if table is None or package is None:
        return
    columns: list[Column] = []
    relations: list[Relation] = []
    for call in calls:
        if call.name.endswith("primary_key"):
            columns += [Column(code.string(item), primary=True) for item in call.args]
        elif "column" in call.name:
            columns += _columns(code, call)
        elif call.name in _RELATIONS and len(call.args) > 1:
            name, target = code.string(call.args[0]), last_name(code.string(call.args[1]))
            relations.append(Relation(name, target))
            condition = call.args[2].each()[-1:] if len(call.args) > 2 else call.args[:1]
            if call.name == "belongs_to" and condition:
                key = code.string(condition[0]).removeprefix("self.")
                columns.append(Column(key, references=target, line=call.line))
    name = code.string(table.args[0])
    kind = "view" if "ResultSource::View" in code.text else "table"
    yield Model(
        table.line,
        last_name(package[1]),
        True,
        table=name,
        columns=tuple(columns),
        relations=tuple(relations),
        kind=kind,
    )


def _columns(code: Code, call: Expr) -> Iterator[Column]:
    for item, following in zip(call.args, [*call.args[1:], None], strict=True):
        if item.kind == "text":
            kind = code.string(following and following.option("data_type"))
            yield Column(item.literal.lstrip("+"), kind, call.name == "primary_column", line=item.line)


_CALLS = ModelCalls(
    reads="search search_rs find single first all count",
    writes="create update delete insert populate update_or_create find_or_create update_all delete_all "
    "(?:create|delete|update_or_create|find_or_create)_related",
    neutral="next new new_result find_or_new",
    takers="resultset model rs",
    related=r"\w+_related related_resultset",
)
FRAMEWORKS = (
    Framework("DBIx::Class", "perl", (result_class,), ("->table", "DBIx::Class")),
    Framework("DBIx::Class", "perl", (_CALLS,), ("resultset", "ResultSet", "->model(", "DBIx::Class", "_related")),
)
