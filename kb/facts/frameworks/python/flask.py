"""Flask and FastAPI, whose routes are declared alike, and Click's commands."""

from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import address
from ...records import Fact, Mount, Route, Router
from ...rules.framework import Framework
from ...rules.routes import methods_in, verbs
from ...rules.starts import AnnotatedStart

_VERBS = verbs(route="GET", api_route="GET", websocket="GET")


def decorated_routes(code: Code) -> Iterator[Fact]:
    for decorator, function in code.annotated("|".join(_VERBS)):
        given = decorator.arg(0, "rule", "path")
        pattern = code.string(given)
        if given and (pattern[:1] in "/\x02" or decorator.name == "route") and (decorator.on or "bottle" in code.text):
            listed = methods_in(code, decorator.option("methods", "method"))
            methods = listed or (() if function.is_class else (_VERBS[decorator.name],))
            yield Route(decorator.line, methods, pattern, function.handler, decorator.on.dotted if decorator.on else "")


def added_routes(code: Code) -> Iterator[Fact]:
    for call in code.calls("add_url_rule|add_api_route|add_resource"):
        router = call.on.dotted if call.on else ""
        listed = methods_in(code, call.option("methods"))
        if call.name == "add_resource":
            yield from (
                Route(call.line, listed, code.string(p), code.handler(call.args[0]), router) for p in call.args[1:]
            )
        elif view := call.arg(2 if call.name == "add_url_rule" else 1, "view_func", "endpoint"):
            view = call.option("view_func") or view
            methods = listed or (() if code.followed(view).name == "as_view" else ("GET",))
            yield Route(
                call.line, methods, code.string(call.arg(0, "rule", "path")), code.handler(code.followed(view)), router
            )


def routers(code: Code) -> Iterator[Fact]:
    for call in code.calls("Blueprint|APIRouter|Api"):
        name, prefix = code.assigned_to(call), code.string(call.option("url_prefix", "prefix"))
        yield Router(call.line, name, prefix)
        if call.name == "Api" and call.args:
            yield Mount(call.line, call.args[0].dotted, "", name)
    for call in code.calls("register_blueprint|include_router|add_namespace|mount"):
        if call.on and (child := call.arg(int(call.name == "mount"), "router", "blueprint")) and child.dotted:
            given = call.option("url_prefix", "prefix", "path") or call.arg(int(call.name != "mount"))
            replaces = given is not None and call.name == "register_blueprint"
            yield Mount(
                call.line, call.on.dotted, address(code.string(given)) * bool(given), child.dotted, "", replaces
            )


_RULES = (decorated_routes, added_routes, routers)
FRAMEWORKS = (
    Framework("FastAPI", "python", _RULES, ("fastapi",)),
    Framework("Flask", "python", _RULES, ("flask", ".route(", "register_blueprint"), unless="fastapi"),
    Framework("Click", "python", (AnnotatedStart("command", "command", named_by_argument=True),), (".command",)),
)
