"""The routes of aiohttp, Bottle, Tornado and webapp2."""

from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import readable_regex
from ...records import Fact, Handler, Route
from ...rules.framework import Framework
from ...rules.routes import ANY, CalledRoutes, verbs
from .flask import decorated_routes


def handler_lists(code: Code) -> Iterator[Fact]:
    """`(r"/entry/(\\d+)", EntryHandler)`, whose class has a method for each of HTTP's."""
    for line, found in code.matches(r"""\(\s*r?(["'])(\^?/.*?)\1,\s*(?:handler=)?((?:\w+\.)*[A-Z]\w*)\s*[,)]"""):
        yield Route(line, (), readable_regex(found[2]), Handler(found[3]))


_AIOHTTP = CalledRoutes(verbs("add_{lower}", add_view=ANY) | verbs(view=ANY), (), r"^(router|web)$")
FRAMEWORKS = (
    Framework("aiohttp", "python", (_AIOHTTP, decorated_routes), ("aiohttp", "router.add_")),
    Framework("Bottle", "python", (decorated_routes,), ("bottle",)),
    Framework("Tornado and webapp2", "python", (handler_lists,), ("tornado", "webapp")),
)
