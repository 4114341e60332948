"""CodeIgniter 2 and 3, where an address names a controller and its method, unless `routes.php` says otherwise."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import address, readable_regex
from ...records import Fact, Handler, Route
from ...rules.framework import Framework
from ...rules.routes import ANY

_ROUTE = r"""\$route\[["'](.+?)["']\](?:\[["'](\w+)["']\])?\s*=\s*["']([\w/]+?)(?:/\$\d.*?)?["']"""


def controllers(code: Code) -> Iterator[Fact]:
    name = code.path.rpartition("controllers/")[2].removesuffix(".php").lower()
    for action in code.outline.symbols:
        if (
            action.kind == "method"
            and action.public
            and not action.name.startswith("_")
            and action.name != action.parent
        ):
            pattern = address(name, "" if action.name == "index" else action.name)
            yield Route(action.start_line, (ANY,), pattern, Handler(lines=(action.start_line, action.end_line)))


def routes(code: Code) -> Iterator[Fact]:
    for line, found in code.matches(_ROUTE):
        if found[1] != "404_override":
            pattern = "" if found[1] == "default_controller" else found[1]
            pattern = pattern if re.search(r"\(:\w+\)", pattern) else readable_regex(pattern)
            handler = Handler(found[3] if "/" in found[3] else f"{found[3]}/index", by_convention=True)
            yield Route(line, ((found[2] or ANY).upper(),), address(pattern), handler)


FRAMEWORKS = (
    Framework("CodeIgniter", "php", (controllers,), ("BASEPATH", "CI_Controller", "MY_Controller"), r"controllers/"),
    Framework("CodeIgniter", "php", (routes,), ("$route[",), r"config/routes\.php$"),
)
