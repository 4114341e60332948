"""The actions of Struts 1 and 2."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.markup import Element, elements
from ...reading.names import address
from ...records import Fact, Handler, Route
from ...rules.framework import Framework
from ...rules.routes import ANY

ACTION_SERVLET = "*Struts"
"""The router of Struts 1. `web.xml` gives it a prefix, or an ending such as `*.do`."""


def action_mappings(code: Code) -> Iterator[Fact]:
    for action in (element for element in elements(code.text) if element.tag == "action"):
        given = action.attributes
        # A DispatchAction runs the method that a parameter names, so its whole class stands for the handler.
        method = "" if "parameter" in given else ".execute"
        yield Route(action.line, (ANY,), given.get("path", ""), _handler(action, "type", method), ACTION_SERVLET)


def packages(code: Code) -> Iterator[Fact]:
    for package in (element for element in elements(code.text) if element.tag == "package"):
        for action in (child for child in package.children if child.tag == "action"):
            method = action.attributes.get("method", "execute")
            is_chosen = "{" in method or re.search(r"\w\s*,\s*\w", action.child_text("allowed-methods"))
            pattern = address(package.attributes.get("namespace", ""), action.attributes.get("name", ""))
            yield Route(action.line, (ANY,), pattern, _handler(action, "class", "" if is_chosen else f".{method}"))


def _handler(action: Element, key: str, method: str) -> Handler:
    """An action without a class only forwards to a page. One that Spring makes is named by its bean."""
    name = action.attributes.get(key, "")
    return Handler(name + method, by_convention=True) if name else Handler(lines=(action.line, action.line))


FRAMEWORKS = (
    Framework("Struts", "xml", (action_mappings,), ("<struts-config",)),
    Framework("Struts", "xml", (packages,), ("<struts>", "<xwork>")),
)
