"""Rails: routes, tasks, jobs, migrations and ActiveRecord's models."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..reading.code import Code, is_true
from ..reading.expressions import Expr, last_name
from ..reading.names import address, camel, plural, singular, snake
from ..records import Fact, Filter, Handler, Model, Relation, Route
from ..rules.framework import Framework
from ..rules.models import ModelCalls
from ..rules.routes import ANY, methods_in, verbs
from ..rules.settings import Settings
from ..rules.starts import CalledStart, ClassStart
from ..rules.tables import Migrations

_VERBS = verbs(match=ANY, root="GET")
_ACTIONS = (
    ("index", "GET", False, ""), ("create", "POST", False, ""), ("new", "GET", False, "new"),
    ("edit", "GET", True, "edit"), ("show", "GET", True, ""), ("update", "PATCH PUT", True, ""),
    ("destroy", "DELETE", True, ""),
)  # fmt: skip


@dataclass(frozen=True)
class Scope:
    """What the blocks around a route give it."""

    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""
    member: str = ""

    def handler(self, target: str) -> Handler:
        controller, _, action = target.rpartition("#")
        module = "" if controller.startswith("/") else self.module
        name = address(module, controller or self.controller).strip("/").replace("/", ".")
        return Handler(f"{name}_controller.{action}", by_convention=True)


def routes(code: Code) -> Iterator[Fact]:
    for call in code.calls("|".join([*_VERBS, "resources", "resource"])):
        if call.on is not None or not call.items:
            continue
        scope = Scope()
        for outer in code.enclosing_calls(call):
            scope = _inside(
                code,
                scope,
                outer,
                code.string(outer.arg(0)) if outer.args[0:1] and outer.args[0].kind == "text" else "",
            )
        if call.name in _VERBS:
            yield _route(code, scope, call)
        else:
            for name in (code.string(item) for item in call.args if item.kind == "text"):
                yield from _resource(code, _inside(code, scope, call, name), call)


def _inside(code: Code, scope: Scope, call: Expr, name: str) -> Scope:
    given = {key: code.string(call.option(key)) for key in ("path", "module", "controller", "param")}
    path = address(scope.path, given["path"] if call.option("path") else name)
    module = address(scope.module, given["module"] or name * (call.name == "namespace"))
    match call.name:
        case "namespace" | "scope":
            return replace(scope, path=path, module=module, controller=given["controller"] or scope.controller)
        case "controller":
            return replace(scope, controller=name)
        case "member" | "collection":
            return replace(scope, path=scope.member if call.name == "member" else scope.collection)
        case "resource":
            return Scope(path, module, given["controller"] or plural(name), path, path)
        case "resources":
            key = given["param"] or "id"
            nested, member = address(path, f":{singular(name)}_{key}"), address(path, f":{key}")
            return Scope(nested, module, given["controller"] or name, path, member)
        case _:
            return scope


def _route(code: Code, scope: Scope, call: Expr) -> Route:
    first = call.items[0]
    is_pair = first.kind == "pair" and call.name != "root"
    pattern = "" if call.name == "root" else first.name if is_pair else code.string(first)
    given = call.option("to") or (first.items[0] if is_pair else first if call.name == "root" else None)
    target = code.string(given)
    if given is None:
        controller, _, action = pattern.strip("/").rpartition("/")
        controller = code.string(call.option("controller")) or controller * (not scope.controller)
        target = f"{controller}#{code.string(call.option('action')) or action}"
    base = {"member": scope.member, "collection": scope.collection}.get(code.string(call.option("on")), scope.path)
    handler = scope.handler(target) if given is None or given.kind == "text" else Handler(lines=call.lines)
    return Route(
        call.line, methods_in(code, call.option("via")) or (_VERBS[call.name],), address(base, pattern), handler
    )


def _resource(code: Code, scope: Scope, call: Expr) -> Iterator[Route]:
    only, skipped = call.option("only"), code.words(call.option("except")) + ["index"] * (call.name == "resource")
    for action, methods, on_member, tail in _ACTIONS:
        if action not in skipped and (only is None or action in code.words(only)):
            pattern = address(scope.member if on_member else scope.collection, tail)
            yield Route(call.line, tuple(methods.split()), pattern, scope.handler(action))


def filters(code: Code) -> Iterator[Fact]:
    for call in code.calls("before_action|before_filter"):
        only, skipped = (tuple(code.words(call.option(key))) for key in ("only", "except"))
        yield from (Filter(call.line, item.literal, only, skipped) for item in call.args if item.kind == "text")


def models(code: Code) -> Iterator[Fact]:
    links = list(code.calls("belongs_to|has_one|has_many|has_and_belongs_to_many"))
    for symbol in (found for found in code.classes() if code.bases(found)):
        relations = (
            Relation(name, last_name(code.string(call.option("class_name"))) or camel(singular(name)))
            for call in links
            if code.symbol_at(call.line, "class") == symbol and (name := code.string(call.arg(0)))
        )
        is_model = re.search(r"<\s*(::)?(ActiveRecord::Base|ApplicationRecord)\b", symbol.signature) is not None
        is_abstract = is_true(code.constant(symbol, "abstract_class")) or symbol.name == "ApplicationRecord"
        name, table = last_name(symbol.name), code.string(code.constant(symbol, "table_name"))
        yield Model(
            symbol.start_line,
            name,
            is_model,
            code.bases(symbol),
            table,
            plural(snake(name)),
            "always",
            is_abstract,
            (),
            tuple(relations),
        )


_CALLS = ModelCalls(
    reads=r"where find find_by\w*!? find_each find_or_initialize_by all first!? last count exists\? pluck order "
    "select sum maximum minimum",
    writes=r"save!? create!? update!? update_all update_columns? update_attributes?!? destroy!? destroy_all delete "
    r"delete_all insert_all!? upsert(?:_all)? increment! decrement! touch find_or_create_by!? first_or_create!?",
    neutral="new build limit offset group not or distinct unscoped lock reload",
    joins="joins left_joins includes preload eager_load",
    implicit_self=True,
)
_MIGRATIONS = Migrations(
    {"create_table": "create", "change_table": "alter", "drop_table": "drop", "rename_table": "rename"}
    | {"add_column": "add column", "remove_column": "drop column", "rename_column": "rename column"}
    | {"add_foreign_key": "add key"},
    implied={"timestamps": ("created_at", "updated_at")},
    not_columns="index check_constraint remove_index foreign_key",
    has_id=True,
)
FRAMEWORKS = (
    Framework("Rails", "ruby", (routes,), paths=r"(^|/)config/routes(/.*)?\.rb$"),
    Framework("Rails", "ruby", (filters,), ("before_action", "before_filter")),
    Framework("Rails", "ruby", (ClassStart("queued", "", ("perform",)),), ("Job", "Sidekiq", "@queue")),
    Framework(
        "Rails",
        "ruby",
        (Settings("config", r"Rails\.(?:application\.config|configuration)\.((?:x\.)?\w+)"),),
        ("Rails.",),
    ),
    Framework("Rails", "ruby", (Settings("config", r"(?m)^[ \t]*config\.([\w.]+)(?= *=[^=])"),), paths=r"(^|/)config/"),
    Framework("Rake", "ruby", (CalledStart("command", "task", "^$"),), paths=r"\.rake$"),
    Framework("ActiveRecord", "ruby", (_MIGRATIONS,), ("ActiveRecord::Migration", "ActiveRecord::Schema")),
    Framework("ActiveRecord", "ruby", (models,), paths=r"(^|/)models?/"),
    Framework("ActiveRecord", "ruby", (_CALLS,), paths=r"(^|/)(app|lib/tasks|scripts?|extras)/"),
)
