"""WordPress: REST routes, Ajax actions and options. Its tables are read like any with a computed prefix."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.expressions import Expr
from ...reading.names import address, readable_regex
from ...records import Fact, Handler, Route
from ...rules.framework import Framework
from ...rules.routes import ANY, methods_in
from ...rules.settings import CalledSettings

_METHODS = {
    "READABLE": ("GET",),
    "CREATABLE": ("POST",),
    "EDITABLE": ("POST", "PUT", "PATCH"),
    "DELETABLE": ("DELETE",),
}
_ACTION = re.compile(r"(wp_ajax|admin_post)_(?:nopriv_)?(.+)")
_SCRIPTS = {"wp_ajax": "admin-ajax.php", "admin_post": "admin-post.php"}


def rest_routes(code: Code) -> Iterator[Fact]:
    for call in (call for call in code.calls("register_rest_route") if len(call.args) > 2):
        pattern = address("wp-json", code.string(call.args[0]), readable_regex(code.string(call.args[1])))
        for endpoint in call.args[2].args or call.args[2:3]:
            given = endpoint.arg(0, "methods")
            methods = (given and _METHODS.get(given.name)) or methods_in(code, given) or (ANY,)
            yield Route(endpoint.line, methods, pattern, _callback(code, endpoint.arg(1, "callback")))


def actions(code: Code) -> Iterator[Fact]:
    for call in code.calls("add_action"):
        if found := _ACTION.fullmatch(code.string(call.arg(0))):
            pattern = f"/wp-admin/{_SCRIPTS[found[1]]}?action={found[2]}"
            yield Route(call.line, (ANY,), pattern, _callback(code, call.arg(1)))


def _callback(code: Code, given: Expr | None) -> Handler:
    """A closure, `'name'` or `[$this, 'name']`."""
    if given is None or given.kind == "function" or not given.each():
        return code.handler(given)
    *owner, name = given.each()
    own = code.symbol_at(given.line, "class")
    holder = code.string(owner[0]) if owner and owner[0].kind == "text" else own.name if own else ""
    return Handler(f"{holder}.{code.string(name)}", by_convention=True)


_OPTIONS = CalledSettings("config", reads="get_(?:site_)?option", sets="(?:add|update)_(?:site_)?option")
FRAMEWORKS = (
    Framework("WordPress", "php", (rest_routes, actions), ("register_rest_route", "wp_ajax_", "admin_post_")),
    Framework("WordPress", "php", (_OPTIONS,), ("_option(",)),
)
