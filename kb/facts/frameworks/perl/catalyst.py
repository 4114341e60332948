"""Catalyst's actions, whose addresses come from their attributes and their controller's name."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import address
from ...records import Fact, Handler, Mount, Route
from ...rules.framework import Framework
from ...rules.routes import ANY, HTTP_METHODS

_ACTION = re.compile(r"\bsub\s+(\w+)\s*(:(?:[^{};()]|\([^()]*\))*)")
_ATTRIBUTE = re.compile(r"""(\w+)(?:\(\s*['"]?([^()'"]*)['"]?\s*\))?""")


def actions(code: Code) -> Iterator[Fact]:
    """Each link of a chain is a router, named by its private path with a star, as other controllers chain to it."""
    package = re.search(r"package\s+[\w:]*?::C(?:ontroller)?::([\w:]+)", code.text)
    configured = re.search(r"""config\W[^;]*?\bnamespace['"]?\s*(?:=>|\}\s*=)\s*(?:q[{(\[]|['"])([\w/]*)""", code.text)
    namespace = configured[1] if configured else package[1].replace("::", "/").lower() if package else ""
    for line, found in code.matches(_ACTION):
        name, given = found[1], dict(_ATTRIBUTE.findall(found[2]))
        symbol = code.symbol_at(line, "function", "method")
        handler = Handler(lines=(line, symbol.end_line if symbol else line))
        methods = tuple(m for m in HTTP_METHODS if m in given or given.get("Method") == m) or (ANY,)
        count = given.get("CaptureArgs", given.get("Args", "0"))
        arguments = "/".join("*" * (int(count[:2]) if count.isdigit() else count.count(",") + 1))
        if "Chained" in given:
            part = namespace if "PathPrefix" in given else given.get("PathPart", name)
            parent = _private_path(namespace, given["Chained"] or "/")
            if "CaptureArgs" in given:
                yield Mount(line, parent, address(part, arguments), _private_path(namespace, name))
            else:
                yield Route(line, methods, address(part, arguments), handler, parent)
        elif "Path" in given or "Local" in given or "Global" in given:
            path = given.get("Path", name if "Local" in given else f"/{name}")
            yield Route(line, methods, address(namespace * (not path.startswith("/")), path, arguments), handler)


def _private_path(namespace: str, action: str) -> str:
    return "*" + (action if action.startswith("/") else address(namespace, action.removeprefix(".")))


FRAMEWORKS = (Framework("Catalyst", "perl", (actions,), ("Controller",)),)
