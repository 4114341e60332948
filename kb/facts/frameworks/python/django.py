"""Django's URLs, models and commands, the routers of its REST framework, and Celery's tasks."""

import re
from collections.abc import Iterator

from ....outline import Symbol
from ... import Column
from ...reading.code import Code, is_true
from ...reading.expressions import Expr, last_name
from ...reading.names import readable_regex
from ...records import HOLE, Fact, Handler, Model, ModelUse, Mount, Relation, Repository, Route
from ...rules.framework import Framework
from ...rules.models import ModelCalls
from ...rules.routes import ANY, methods_in
from ...rules.starts import AnnotatedStart, ClassStart

_URLS = ("path", "re_path", "url")
_FIELDS = r"\w*Field|\w*ForeignKey"
_EDITING = r"(Create|Update|Delete|Destroy)\w*(View|Mixin)|(?<!ReadOnly)ModelViewSet"
_EDITS = ("create", "update", "destroy", "perform_create", "perform_update", "perform_destroy")
"""A view with one of these has lines of its own that write."""
_SHOWING = r"(List|Detail|Retrieve|Update|Delete|Archive)\w*(View|Mixin)|ModelViewSet"


def urls(code: Code) -> Iterator[Fact]:
    for call in code.calls("|".join(_URLS)):
        given, view = call.arg(0, "route"), call.arg(1, "view")
        if given is None or view is None:
            continue
        outer = [each for each in code.enclosing_calls(call) if each.name in _URLS and each.args]
        pattern = "".join([*(_pattern(code, each, each.args[0]) for each in outer), _pattern(code, call, given)])
        router = code.assigned_to(call) or "urlpatterns"
        if view.name == "include" and view.args:
            included = view.args[0].items[0] if view.args[0].node.type == "tuple" else view.args[0]
            if included.kind == "text":
                yield Mount(call.line, router, pattern, file=included.literal.replace(".", "/"))
            elif included.kind == "name":
                yield Mount(call.line, router, pattern, included.dotted.removesuffix(".urls"))
        elif view.name == "urls":
            yield Mount(call.line, router, pattern, view.dotted.removesuffix(".urls"))
        else:
            handler = Handler(view.literal, by_convention=True) if view.kind == "text" else code.handler(view)
            yield Route(call.line, (ANY,), pattern, handler, router)


def _pattern(code: Code, call: Expr, given: Expr) -> str:
    """A prefix that is computed, such as where the site is served from, is left out."""
    pattern = code.string(given)
    pattern = pattern if call.name == "path" else readable_regex(pattern)
    return HOLE.sub("", pattern, count=1) if pattern.startswith("\x02") and given.kind == "text" else pattern


def view_sets(code: Code) -> Iterator[Fact]:
    for call in code.calls("register"):
        if call.on and len(call.args) > 1 and "router" in code.followed(call.on).source.lower():
            prefix, handler = f"{readable_regex(code.string(call.args[0]))}/".lstrip("/"), code.handler(call.args[1])
            for pattern in (prefix, f"{prefix}<pk>/"):
                yield Route(call.line, (ANY,), pattern, handler, call.on.name)
            yield Mount(call.line, call.on.name, prefix, handler.name, may_be_empty=True)


def view_set_actions(code: Code) -> Iterator[Fact]:
    """Each view set is a router for its own."""
    for action, method in code.annotated("action"):
        if owner := code.symbol_at(method.line, "class"):
            pattern = "<pk>/" * is_true(action.option("detail")) + (
                code.string(action.option("url_path")) or method.name
            )
            methods = methods_in(code, action.option("methods")) or ("GET",)
            yield Route(action.line, methods, f"{pattern}/", method.handler, owner.name)


def models(code: Code) -> Iterator[Fact]:
    fields: dict[Symbol | None, list[Expr]] = {}
    for call in code.calls(_FIELDS):
        fields.setdefault(code.symbol_at(call.line, "class", "method", "function"), []).append(call)
    package, is_found, _ = f"/{code.path}".rpartition("/models")
    app = (package if is_found else code.path.rpartition("/")[0]).rpartition("/")[2]
    for symbol in (found for found in code.classes() if found.name != "Meta"):
        bases, own = code.bases(symbol), fields.get(symbol, [])
        is_model = any(call.on and call.on.name == "models" for call in own) or "Model" in bases
        is_user = bool({"AbstractUser", "AbstractBaseUser"} & {*bases})
        if not bases or "Migration" in bases or not (is_model or is_found):
            continue
        table = code.string(_meta(code, symbol, "db_table")).strip('"')
        default = f"{code.string(_meta(code, symbol, 'app_label')) or app}_{symbol.name.lower()}"
        named = [(name, call) for call in own if (name := code.assigned_to(call)) and call.name != "GenericForeignKey"]
        columns = [_column(code, symbol, name, call) for name, call in named if "ManyToMany" not in call.name]
        is_abstract = is_true(_meta(code, symbol, "abstract"))
        if not is_abstract and not any(column.primary for column in columns):
            columns.insert(0, Column("id", "AutoField", True))
        relations = (_relation(code, symbol, table or default, name, call) for name, call in named if _is_link(call))
        inherits = "always" if is_true(_meta(code, symbol, "proxy")) else "never"
        yield Model(
            symbol.start_line, symbol.name, is_model or is_user, bases, table, default, inherits, is_abstract,
            tuple(columns), tuple(relations),
        )  # fmt: skip


def _meta(code: Code, owner: Symbol, name: str) -> Expr | None:
    meta = next((found for found in code.classes() if found.qualified_name == f"{owner.qualified_name}.Meta"), None)
    return meta and code.constant(meta, name)


def _is_link(field: Expr) -> bool:
    return re.search("ForeignKey|OneToOne|ManyToMany", field.name) is not None


def _target(owner: Symbol, field: Expr) -> str:
    given = field.arg(0, "to")
    name = last_name(given.literal or given.name) if given else ""
    return {"self": owner.name, "AUTH_USER_MODEL": "User", "get_user_model": "User"}.get(name, name)


def _column(code: Code, owner: Symbol, name: str, field: Expr) -> Column:
    column = code.string(field.option("db_column")) or (f"{name}_id" if _is_link(field) else name)
    target = _target(owner, field) * _is_link(field)
    return Column(column, field.name, is_true(field.option("primary_key")), target, field.line)


def _relation(code: Code, owner: Symbol, table: str, name: str, field: Expr) -> Relation:
    reverse = code.string(field.option("related_name")) or owner.name.lower() + "_set" * ("OneToOne" not in field.name)
    has_table = "ManyToMany" in field.name and not field.option("through")
    through = code.string(field.option("db_table")) or f"{table}_{name}"
    return Relation(name, _target(owner, field), reverse, through * has_table)


def contributed_user(code: Code) -> Iterator[Fact]:
    """Django's own `User` has no class in the project."""
    for found in code.outline.imports:
        if (found.module, found.name) == ("django.contrib.auth.models", "User"):
            yield Model(0, "User", True, table="auth_user")


def model_classes(code: Code) -> Iterator[Fact]:
    """Forms and serializers save their model; generic views read and write it without a line of code."""
    for symbol in code.classes():
        bases = " ".join(code.bases(symbol))
        own = {each.name for each in code.outline.symbols if each.parent == symbol.qualified_name}
        form = code.constant(symbol, "serializer_class") or code.constant(symbol, "form_class")
        shown = code.constant(symbol, "model") or code.constant(symbol, "queryset")
        if saved := _meta(code, symbol, "model"):
            yield Repository(symbol.start_line, symbol.name, saved.name)
            yield from _saves(code, symbol, "instance", saved.name)
        elif form:
            yield from _saves(code, symbol, "serializer|form", form.name)
        if given := shown or form:
            steps = tuple(_CALLS.steps(code, given.chain[0] if given.kind == "call" else given)[-1:])
            if re.search(_SHOWING, bases):
                yield ModelUse(given.line, steps, "read", is_implied=shown is None or "get_queryset" in own)
            if re.search(_EDITING, bases):
                yield ModelUse(given.line, steps, "write", is_implied=not own.isdisjoint(_EDITS))


def _saves(code: Code, owner: Symbol, variables: str, model: str) -> Iterator[Fact]:
    for line in range(owner.start_line, owner.end_line + 1):
        if re.match(rf"[^#]*\b(?:{variables})\.save\((?!commit=False)", code.lines[line - 1]):
            yield ModelUse(line, (model,), "write")


_CALLS = ModelCalls(
    reads="objects filter exclude all first last count exists order_by values values_list aggregate annotate "
    "latest earliest refresh_from_db",
    writes="a?save a?create a?update a?delete a?get_or_create a?update_or_create bulk_create bulk_update create_user "
    "create_superuser add remove clear set",
    neutral="a?get using only defer distinct select_for_update iterator reverse",
    takers="get_object_or_404 get_list_or_404",
    joins="select_related prefetch_related",
    idle=r"\.none\(\)|\.save\(commit=False",
)
FRAMEWORKS = (
    Framework("Django", "python", (urls, view_sets), ("urlpatterns", "django.urls import path", "Router(")),
    Framework("Django", "python", (view_set_actions,), ("@action(",)),
    Framework("Django", "python", (models,), ("django.db", "django.contrib.gis.db", "AbstractUser")),
    Framework("Django", "python", (contributed_user,), ("django.contrib.auth.models",)),
    Framework("Django", "python", (model_classes,), (" model = ", " queryset = ", "_class = ")),
    Framework("Django", "python", (_CALLS,), ("django", ".objects", "models import", "rest_framework")),
    Framework(
        "Django",
        "python",
        (ClassStart("command", "Command", ("handle", "handle_noargs", "handle_label"), named_by_file=True),),
        paths=r"management/commands/[^_/][^/]*$",
    ),
    Framework(
        "Celery",
        "python",
        (
            AnnotatedStart("queued", "shared_task|task|job|actor"),
            AnnotatedStart("scheduled", "periodic_task|scheduled_job"),
        ),
        ("celery", "django_rq", "dramatiq", "huey", "@app.task", "scheduled_job"),
    ),
)
