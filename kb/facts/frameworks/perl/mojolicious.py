"""Mojolicious and Mojolicious::Lite: routes, commands and Minion's tasks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...reading.code import Code
from ...reading.expressions import Expr
from ...reading.names import address
from ...records import Fact, Handler, Route
from ...rules.framework import Framework
from ...rules.routes import ANY, methods_in, verbs
from ...rules.starts import CalledStart, ClassStart

_VERBS = verbs(any=ANY, route=ANY, websocket="GET", **{"del": "DELETE"})
_PARENTS = ("under", "bridge")
_OPTIONS = ("to", "name", "requires", "over", "via", "methods")


@dataclass(frozen=True)
class Built:
    """A route as a chain of calls has built it so far."""

    path: str = ""
    methods: tuple[str, ...] = (ANY,)
    controller: str = ""
    action: str = ""
    closure: tuple[int, int] | None = None


def routes(code: Code) -> Iterator[Fact]:
    is_lite = "Mojolicious::Lite" in code.text
    unders = [call for call in code.calls("under") if call.on is None] if is_lite else []
    for call in code.calls("|".join(_VERBS)):
        whole = code.outermost(call)
        is_last = all(link.name in _OPTIONS for link in whole.chain[len(call.chain) :])
        route = _build(code, whole, 0) if is_last and (call.on or is_lite) else None
        if route is None or _is_parent(code, whole):
            continue
        name = f"Controller.{route.controller.replace('-', '.')}.{route.action}"
        handler = Handler(name, by_convention=True) if route.action else Handler(lines=route.closure or whole.lines)
        prefix = _lite_prefix(code, unders, call) if call.chain[0].name in _VERBS else ""
        yield Route(call.line, route.methods, address(prefix, route.path), handler)


def _is_parent(code: Code, route: Expr) -> bool:
    """A route with children is no endpoint."""
    name = code.assigned_to(route)
    return (
        bool(name)
        and re.search(rf"\${re.escape(name)}\s*->\s*(?:{'|'.join([*_VERBS, *_PARENTS])})\b", code.text) is not None
    )


def _lite_prefix(code: Code, unders: list[Expr], call: Expr) -> str:
    """The last `under` of each block around the route counts."""
    blocks: dict[int, str] = {}
    for under in unders:
        block = under.node.parent and under.node.parent.parent
        if block and under.node.start_byte < call.node.start_byte < block.end_byte:
            blocks[block.id] = code.string(under.args[0]) if under.args and under.args[0].kind == "text" else ""
    return address(*blocks.values())


def _build(code: Code, expr: Expr, depth: int) -> Built | None:
    """None unless the chain starts at the application's routes."""
    route: Built | None = None
    for link in expr.chain:
        if link.on is None and link.kind == "name":
            value = code.value(link) if depth < 20 else None
            route = value and _build(code, value, depth + 1)
            route = route or (Built() if re.fullmatch(r"r|\w*(_r|[rR]outes?|[rR]outer)", link.name) else None)
        elif link.name == "routes":
            route = Built()
        elif link.name in (*_VERBS, *_PARENTS) and (route or link.on is None):
            route = _extended(code, route or Built(), link)
        elif route and link.name == "to":
            route = _directed(code, route, link)
        elif route and link.name in ("via", "methods"):
            route = replace(route, methods=tuple(m for item in link.args for m in methods_in(code, item)))
        elif link.name not in _OPTIONS:
            route = None
    return route


def _extended(code: Code, route: Built, call: Expr) -> Built:
    args = call.args
    listed = methods_in(code, args[0]) if args and args[0].kind == "list" else ()
    given = next((item for item in args[: 1 + bool(listed)] if item.kind not in ("list", "function")), None)
    own = _VERBS.get(call.name, ANY)
    route = replace(
        route, path=address(route.path, code.string(given)), methods=listed or (route.methods if own == ANY else (own,))
    )
    closure = next((item.lines for item in args if item.kind == "function"), None)
    return _directed(
        code, replace(route, closure=closure, action=""), replace(call, items=[a for a in args if a.kind == "list"])
    )


def _directed(code: Code, route: Built, call: Expr) -> Built:
    first = code.string(call.arg(0))
    controller, _, action = first.partition("#") if "#" in first else ("", "", "")
    closure = call.option("cb")
    return replace(
        route,
        controller=(controller or code.string(call.option("controller")) or route.controller).replace("::", "."),
        action=action or code.string(call.option("action")) or route.action,
        closure=closure.lines if closure else route.closure,
    )


FRAMEWORKS = (
    Framework("Mojolicious", "perl", (routes,), ("Mojolicious::Lite", "->routes", "->to(")),
    Framework(
        "Mojolicious", "perl", (ClassStart("command", "", ("run",), named_by_file=True),), ("Mojolicious::Command",)
    ),
    Framework("Minion", "perl", (CalledStart("queued", "add_task"),), ("add_task",)),
)
