"""Go's net/http, gorilla/mux and gin."""

from collections.abc import Iterator

from ..reading.code import Code
from ..reading.expressions import read
from ..records import Fact, Mount
from ..rules.framework import Framework
from ..rules.routes import ANY, CalledRoutes, verbs

_HTTP = CalledRoutes({"HandleFunc": ANY, "Handle": ANY}, ("PathPrefix",))
_GIN = CalledRoutes(verbs("{upper}", Any=ANY), ("Group",))


def passed_groups(code: Code) -> Iterator[Fact]:
    """A function that is given a group adds its routes to that."""
    groups = list(code.calls("Group|Subrouter"))
    variables = sorted({name for group in groups if (name := code.assigned_to(group))})
    named = code.words_at("|".join(variables)) if variables else ()
    for node in (*(group.node for group in groups), *named):
        if node.parent and node.parent.type == "argument_list" and node.parent.parent:
            call = read(node.parent.parent)
            router, prefix = (_GIN if "gin-gonic" in code.text else _HTTP).locate(code, read(node))
            yield Mount(call.line, router, prefix, ".".join(link.name for link in call.chain))


FRAMEWORKS = (
    Framework("net/http", "go", (_HTTP, passed_groups), (".HandleFunc(", ".Handle("), unless="gin-gonic"),
    Framework("gin", "go", (_GIN, passed_groups), ("gin-gonic",)),
)
