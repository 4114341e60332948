"""Laravel, Lumen and Eloquent. Slim and CodeIgniter 4 declare their routes in the same way."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...reading.code import Code
from ...reading.expressions import Expr, last_name, read
from ...reading.names import address, camel, plural, singular, snake
from ...records import Fact, Handler, Model, ModelUse, Mount, Relation, Route
from ...rules.framework import Framework
from ...rules.models import ModelCalls
from ...rules.routes import ANY, methods_in, verbs
from ...rules.settings import KEY, Settings, array_keys
from ...rules.starts import CalledStart, ClassStart
from ...rules.tables import Migrations

_VERBS = verbs(any=ANY, add=ANY, match="", view="GET", redirect=ANY, permanentRedirect=ANY)
_ROUTERS = ("Route", "app", "router", "api", "route", "routes", "group")
_FACADES = ("Route", "DB", "Auth", "Schema", "Str", "Arr", "Log", "Cache", "Config", "Carbon", "Validator")
_ACTIONS = (
    ("index", "GET", ""), ("create", "GET", "create"), ("store", "POST", ""), ("show", "GET", "{}"),
    ("edit", "GET", "{}/edit"), ("update", "PUT PATCH", "{}"), ("destroy", "DELETE", "{}"),
)  # fmt: skip


def routes(code: Code) -> Iterator[Fact]:
    for call in code.calls("|".join([*_VERBS, "resource", "apiResource", "group"])):
        if not any(link.name in _ROUTERS for link in call.chain[:-1]) or not call.args:
            continue
        groups = [*(outer for outer in code.enclosing_calls(call) if outer.name == "group"), call]
        prefix = address(*_inherited(code, groups, "prefix"))
        if call.name == "group":
            for found in re.finditer(r"""['"][\w./]*?((?:\w+/)?\w+\.php)['"]""", call.args[-1].source[:400]):
                yield Mount(call.line, "", prefix, file=found[1])
        elif call.name in _VERBS:
            args = call.args[call.name == "match" :]
            methods = methods_in(code, call.args[0]) if call.name == "match" else (_VERBS[call.name],)
            if len(args) > 1:
                handler = (
                    _handler(code, groups, args[1])
                    if call.name in verbs(any="", add="", match="")
                    else Handler(lines=call.lines)
                )
                yield Route(call.line, methods, address(prefix, code.string(args[0]).rstrip("/")), handler)
        elif len(call.args) > 1:
            yield from _resource(code, groups, prefix)


def _inherited(code: Code, groups: list[Expr], key: str) -> list[str]:
    """From `group(['prefix' => ...])` and from `prefix(...)->group()`, outermost first."""
    given = (
        link.arg(0) if link.name == key else _group_option(link, key) if link.name == "group" else None
        for group in groups
        for link in group.chain
    )
    return [_class(code, each) if key == "controller" else code.string(each) for each in given if each]


def _group_option(group: Expr, key: str) -> Expr | None:
    """In Slim and CodeIgniter 4, the prefix comes first."""
    is_first = key == "prefix" and len(group.args) > 1 and group.args[0].kind == "text"
    return group.args[0] if is_first else group.option(key)


def _class(code: Code, given: Expr) -> str:
    return given.on.source if given.name == "class" and given.on else code.string(given)


def _handler(code: Code, groups: list[Expr], given: Expr, method: str = "") -> Handler:
    given = given.option("uses") or next((item for item in given.items if item.kind == "function"), given)
    if given.kind == "function":
        return Handler(lines=given.lines)
    parts = [_class(code, item) for item in given.each() if item.kind != "pair"]
    is_imported = any(item.name == "class" for item in given.each())
    name = ".".join([*_inherited(code, groups[:-1], "controller")[-1:] * (not is_imported), *parts])
    name = re.sub(r"@|::?", ".", name.partition("/$")[0])
    name = f"{name}.{method or '__invoke'}" if "." not in name else name
    namespaces = [] if is_imported else _inherited(code, groups, "namespace")
    return Handler(".".join([*namespaces, name]), by_convention=not is_imported)


def _resource(code: Code, groups: list[Expr], prefix: str) -> Iterator[Route]:
    call = groups[-1]
    *parents, name = code.string(call.args[0]).split(".")
    base = address(prefix, *(f"{parent}/{_parameter(parent)}" for parent in parents), name)
    limits = {key: code.words(call.option(key)) for key in ("only", "except")}
    for link in code.outermost(call).chain:
        limits[link.name] = limits.get(link.name) or [word for item in link.args for word in code.words(item)]
    skipped = limits["except"] + ["create", "edit"] * (call.name == "apiResource")
    for action, methods, tail in _ACTIONS:
        if action not in skipped and action in (limits["only"] or [action]):
            handler = _handler(code, groups, call.args[1], action)
            yield Route(call.line, tuple(methods.split()), address(base, tail.format(_parameter(name))), handler)


def _parameter(resource: str) -> str:
    return "{" + singular(resource.rpartition("/")[2].replace("-", "_")) + "}"


def bootstrap(code: Code) -> Iterator[Fact]:
    for call in code.calls("withRouting"):
        if call.option("api"):
            yield Mount(call.line, "", code.string(call.option("apiPrefix")) or "api", file="routes/api.php")


def models(code: Code) -> Iterator[Fact]:
    """Any class with a base may be a model through it, so the join decides. A trait lends its relations."""
    links = list(code.calls("hasOne|hasMany|belongsTo|belongsToMany|morphMany|morphOne|morphToMany|hasManyThrough"))
    for symbol in code.classes():
        bases = code.bases(symbol)
        relations = tuple(
            _relation(code, symbol.name, method.name, call)
            for call in links
            if call.args and (method := code.symbol_at(call.line, "method")) and method.parent == symbol.qualified_name
        )
        is_model = bool({"Model", "Eloquent", "Authenticatable", "Pivot"} & {*bases}) and bool(
            re.search("Illuminate|Eloquent", code.text)
        )
        is_abstract = symbol.signature.startswith("abstract") or symbol.name in ("Model", "BaseModel")
        table, default = code.string(code.constant(symbol, "table")), plural(snake(symbol.name))
        if bases or relations:
            yield Model(
                symbol.start_line,
                symbol.name,
                is_model,
                bases,
                table,
                default,
                "declared",
                is_abstract,
                (),
                relations,
            )


def _relation(code: Code, owner: str, name: str, call: Expr) -> Relation:
    target = last_name(_class(code, call.args[0]))
    pivot = code.string(call.arg(1, "table")) or "_".join(sorted([snake(owner), snake(target)]))
    return Relation(name, target, through=pivot * (call.name == "belongsToMany"))


def scopes(code: Code) -> Iterator[Fact]:
    """`Post::popular()` is a query if there is a `scopePopular`."""
    for line, found in code.matches(r"\b([A-Z]\w+)::([a-z]\w*)\("):
        if found[1] not in _FACADES:
            yield ModelUse(line, (found[1],), "read", f"scope{camel(found[2])}")


def bound_models(code: Code) -> Iterator[Fact]:
    """A model among an action's parameters is looked up by the route's."""
    for action in (symbol for symbol in code.outline.symbols if symbol.kind == "method" and symbol.public):
        for model in re.findall(r"\b([A-Z]\w+) \$", action.signature) if action.name != "__construct" else ():
            yield ModelUse(action.start_line, (model,), "read", is_implied=True)


def config_file(code: Code) -> Iterator[Fact]:
    for statement in code.root.named_children if code.root else ():
        if statement.type == "return_statement" and statement.named_children:
            yield from array_keys(read(statement.named_children[0]), (PurePosixPath(code.path).stem,))


_CALLS = ModelCalls(
    reads=r"where\w* find findOrFail findMany findOrNew firstOrNew firstWhere all first firstOrFail get pluck "
    "count exists paginate simplePaginate select query orderBy latest sum max chunk",
    writes="save create forceCreate insert update delete destroy forceDelete restore increment decrement "
    "firstOrCreate updateOrCreate upsert truncate touch saveMany createMany attach detach sync "
    "syncWithoutDetaching toggle updateExistingPivot",
    joins="with withCount load loadCount loadMissing whereHas whereDoesntHave",
    neutral=r"orWhere\w* take skip limit groupBy newQuery fill forceFill withTrashed onlyTrashed join leftJoin "
    "distinct",
)
_MIGRATIONS = Migrations(
    {"create": "create", "table": "alter", "drop": "drop", "dropIfExists": "drop", "rename": "rename"},
    receiver=r"Schema|schema\(",
    implied={
        "id": ("id",),
        "timestamps": ("created_at", "updated_at"),
        "nullableTimestamps": ("created_at", "updated_at"),
        "softDeletes": ("deleted_at",),
        "rememberToken": ("remember_token",),
    },
    not_columns="index unique fullText spatialIndex comment renameIndex",
)
FRAMEWORKS = (
    Framework(
        "Laravel",
        "php",
        (routes, bootstrap),
        ("Route::", "$app->", "$router->", "$api->", "withRouting"),
        unless="Slim",
    ),
    Framework("Slim", "php", (routes,), ("Slim",)),
    Framework("CodeIgniter", "php", (routes,), ("$routes->",), r"Config/Routes\.php$"),
    Framework(
        "Laravel",
        "php",
        (ClassStart("command", "Command", ("handle", "fire"), ("signature", "name")),),
        ("Command",),
    ),
    Framework(
        "Laravel", "php", (ClassStart("queued", r"ShouldQueue|\bJob\b", ("handle",)),), ("ShouldQueue", "extends Job")
    ),
    Framework(
        "Laravel", "php", (CalledStart("scheduled", "command|job|call", r"^(\$schedule|Schedule)$"),), ("chedule",)
    ),
    Framework("Laravel", "php", (CalledStart("command", "command", "^Artisan$"),), ("Artisan::command",)),
    Framework("Laravel", "php", (config_file,), paths=r"(?i)(^|/)config/(?!bundles)[\w-]+\.php$", unless="BASEPATH"),
    Framework(
        "Laravel",
        "",
        (Settings("config", rf"(?:(?<![\w>$])config\((?:\)->get\()?|Config::(?:get|has)\()\s*{KEY}"),),
        ("onfig",),
        r"\.php$",
    ),
    Framework("Laravel", "php", (_MIGRATIONS,), ("Schema::", "schema()")),
    Framework("Eloquent", "php", (bound_models,), paths=r"Controller\.php$"),
    Framework(
        "Eloquent", "php", (models,), ("Eloquent", "Model", "Authenticatable", "$table =", "->belongsTo", "->hasMany")
    ),
    Framework("Eloquent", "php", (_CALLS, scopes), ("Illuminate", "App\\", "Models\\", "::where", "::find")),
)
