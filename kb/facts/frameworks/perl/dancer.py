"""The routes of Dancer and Dancer2."""

from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import address, readable_regex
from ...records import Fact, Route
from ...rules.framework import Framework
from ...rules.routes import ANY, methods_in, verbs
from ...rules.settings import KEY, Settings, nested_keys

_VERBS = verbs(any=ANY, ajax=ANY, **{"del": "DELETE"})


def routes(code: Code) -> Iterator[Fact]:
    prefix = ""
    for call in code.calls("|".join([*_VERBS, "prefix"])):
        args = call.args
        if call.on is not None or not args:
            continue
        if call.name == "prefix":
            prefix = prefix if len(args) > 1 else code.string(args[0]) * (args[0].kind == "text")
            continue
        listed = methods_in(code, args[0]) if args[0].kind == "list" else ()
        given, *rest = args[bool(listed) :] or args
        handler = code.handler(rest[-1]) if rest else None
        if handler and (given.kind == "text" or handler.lines):
            blocks = [code.string(outer.arg(0)) for outer in code.enclosing_calls(call) if outer.name == "prefix"]
            pattern = readable_regex(code.string(given)) if given.node.type == "quoted_regexp" else code.string(given)
            yield Route(call.line, listed or (_VERBS[call.name],), address(prefix, *blocks, pattern), handler)


FRAMEWORKS = (
    Framework("Dancer", "perl", (routes, Settings("config", rf"\bsetting\(?\s*{KEY}")), ("use Dancer",)),
    Framework(
        "Dancer", "yaml", (nested_keys,), ("appname:", "layout:", "logger:"), r"(^|/)(config|environments/\w+)\.ya?ml$"
    ),
)
