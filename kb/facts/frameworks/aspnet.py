"""ASP.NET's controllers, minimal APIs, Razor pages, background services and settings."""

import re
from collections.abc import Iterator
from functools import partial

from ..reading.code import Code, Declaration
from ..reading.names import address
from ..records import Fact, Handler, Route, SettingUse
from ..rules.framework import Framework
from ..rules.routes import ANY, AnnotatedRoutes, CalledRoutes, verbs
from ..rules.settings import KEY, Settings, nested_keys
from ..rules.starts import ClassStart

_VERBS = verbs("Http{title}")
_CONVENTION = "[controller]/[action]"
_ATTRIBUTES = AnnotatedRoutes(_VERBS, "Route", rooted=("/", "~/"), by_convention=_CONVENTION, prefix="RoutePrefix")


def plain_actions(code: Code) -> Iterator[Fact]:
    """A controller's public methods are actions even without an attribute."""
    for node in code.words_at(r"\w+Controller"):
        owner = Declaration(node.parent) if node.parent and node.parent.type == "class_declaration" else None
        given = owner and owner.annotation("Route")
        prefix = code.string(given.arg(0)) if given else _CONVENTION
        for method in owner.members if owner and "[action]" in prefix else ():
            modifiers = {child.text for child in method.node.children if child.type == "modifier"}
            is_action = method.node.type == "method_declaration" and modifiers - {b"async", b"virtual"} == {b"public"}
            if owner and is_action and not method.annotation(*_VERBS, "Route", "NonAction"):
                pattern = prefix.replace("[controller]", owner.name.removesuffix("Controller"))
                yield Route(method.line, (ANY,), address(pattern.replace("[action]", method.name)), method.handler)


def razor_pages(code: Code) -> Iterator[Fact]:
    area, _, page = f"/{code.path}".removesuffix(".cshtml.cs").rpartition("/Pages/")
    prefix = area.rpartition("/Areas/")[2] if "/Areas/" in area else ""
    for symbol in code.outline.symbols:
        if found := re.fullmatch(r"On(Get|Post|Put|Delete)(\w*?)(?:Async)?", symbol.name):
            pattern = address(prefix, re.sub(r"(^|/)Index$", "", page)) + f"?handler={found[2]}" * bool(found[2])
            yield Route(
                symbol.start_line, (found[1].upper(),), pattern, Handler(lines=(symbol.start_line, symbol.end_line))
            )


def connection_strings(code: Code) -> Iterator[Fact]:
    for line, found in code.matches(rf"\.GetConnectionString\({KEY}"):
        yield SettingUse(line, f"ConnectionStrings:{found[1]}", "config")


_READS = Settings(
    "config",
    rf"(?:[cC]onfig(?:uration)?|AppSettings|ConnectionStrings)\[{KEY}|\.Get(?:Value<[\w?]+>|(?:Required)?Section)\({KEY}",
)
FRAMEWORKS = (
    Framework("ASP.NET", "csharp", (_ATTRIBUTES, plain_actions), ("Controller", "[Http")),
    Framework("ASP.NET", "csharp", (CalledRoutes(verbs("Map{title}"), ("MapGroup",)),), (".Map",)),
    Framework("ASP.NET", "csharp", (razor_pages,), paths=r"(^|/)Pages/.*\.cshtml\.cs$"),
    Framework(
        "ASP.NET",
        "csharp",
        (ClassStart("scheduled", "BackgroundService|IJob", ("ExecuteAsync", "Execute")),),
        ("BackgroundService", "IJob"),
    ),
    Framework("ASP.NET", "csharp", (_READS, connection_strings), ("onfig",)),
    Framework("ASP.NET", "json", (partial(nested_keys, separator=":"),), paths=r"(^|/)appsettings[\w.]*\.json$"),
    Framework(
        "ASP.NET", "", (Settings("config", rf"<add\s+key={KEY}", defines=True),), paths=r"(?i)(^|/)(web|app)\.config$"
    ),
)
