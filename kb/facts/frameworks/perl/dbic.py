"""The classes and queries of DBIx::Class, also in the style of its Candy, and of Class::DBI."""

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


def table_class(code: Code) -> Iterator[Fact]:
    """Of Class::DBI, whose `columns` come after the name of their group."""
    calls = [call for call in code.calls("table|set_up_table|columns|has_a|has_many") if call.on and call.args]
    table = next((call for call in calls if "table" in call.name and call.chain[0].kind in ("name", "call")), None)
    if table and (package := code.symbol_at(table.line, "class", "module")):
        listed = [(call, item) for call in calls if call.name == "columns" for item in call.args[1:]]
        links = [(c, last_name(code.string(c.arg(1)))) for c in calls if c.name.startswith("has_")]
        columns = [Column(item.literal, primary=c.args[0].literal == "Primary", line=c.line) for c, item in listed]
        columns += [Column(c.args[0].literal, references=to, line=c.line) for c, to in links if c.name == "has_a"]
        relations = tuple(Relation(call.args[0].literal, target) for call, target in links)
        name = code.string(table.args[0])
        yield Model(table.line, last_name(package.name), True, table=name, columns=tuple(columns), relations=relations)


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
_CLASS_DBI = ModelCalls(r"retrieve\w* search\w* count_all", "create insert find_or_create update delete delete_all")
FRAMEWORKS = (
    Framework("DBIx::Class", "perl", (result_class,), ("add_column", "DBIx::Class", "::Result::")),
    Framework("Class::DBI", "perl", (table_class,), ("set_up_table", "->columns(", "Class::DBI"), unless="DBIx::Class"),
    Framework(
        "Class::DBI", "perl", (_CLASS_DBI,), ("->retrieve", "->search", "->create", "->insert", "->update", "->delete")
    ),
    Framework("DBIx::Class", "perl", (_CALLS,), ("resultset", "ResultSet", "->model(", "DBIx::Class", "_related")),
)
