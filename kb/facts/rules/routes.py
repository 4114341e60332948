"""Routes that are declared by annotations, by decorators, or by calls on a router."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..reading.code import Code, Declaration
from ..reading.expressions import Expr
from ..reading.names import address
from ..records import Fact, Route

HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
ANY = "ANY"


def verbs(spelling: str = "{lower}", **others: str) -> dict[str, str]:
    """The name that a framework has for each HTTP method, such as `{title}Mapping`, and its other names."""
    return {spelling.format(lower=m.lower(), upper=m, title=m.title()): m for m in HTTP_METHODS} | others


def methods_in(code: Code, listed: Expr | None) -> tuple[str, ...]:
    """From a list of strings or of constants such as `RequestMethod.GET`."""
    source = code.followed(listed).source.upper() if listed else ""
    return tuple(method for method in HTTP_METHODS if re.search(rf"(?<![A-Z]){method}\b|METHOD{method}\b", source))


@dataclass(frozen=True)
class AnnotatedRoutes:
    """Annotations on methods, under the prefix that one on their class gives."""

    verbs: Mapping[str, str]
    path: str
    """The annotation that gives a path, and perhaps methods."""
    needs_verb: bool = False
    rooted: tuple[str, ...] = ()
    """A pattern that starts so ignores its class's."""
    by_convention: str = ""
    """The pattern of a method that has none, nor its class."""
    prefix: str = ""
    """Another annotation that gives a class's prefix."""
    router: str = ""

    def __call__(self, code: Code) -> Iterator[Fact]:
        methods = {found.node.id: found for _, found in code.annotated("|".join([*self.verbs, self.path]))}
        for method in methods.values():
            if (
                not method.is_class
                and method.owner
                and not method.owner.annotation("FeignClient", "RegisterRestClient")
            ):
                yield from self._routes(code, method, method.owner)

    def _routes(self, code: Code, method: Declaration, owner: Declaration) -> Iterator[Route]:
        marks = [found for found in method.annotations if found.name in self.verbs]
        paths = [found for found in method.annotations if found.name == self.path]
        prefixes = [
            p
            for found in owner.annotations
            if found.name in (self.path, self.prefix)
            for p in self._patterns(code, found)
        ]
        for mark in marks or (() if self.needs_verb else paths):
            listed = methods_in(code, mark.option("method", "methods"))
            methods = (self.verbs[mark.name],) if mark.name in self.verbs else listed or (ANY,)
            patterns = self._patterns(code, mark) or [p for found in paths for p in self._patterns(code, found)]
            for prefix in prefixes or [""]:
                for pattern in patterns or ["" if prefixes else self.by_convention]:
                    whole = (
                        address(pattern.lstrip("~")) if pattern.startswith(self.rooted) else address(prefix, pattern)
                    )
                    whole = whole.replace("[controller]", owner.name.removesuffix("Controller"))
                    whole = whole.replace("[action]", method.name.removesuffix("Async"))
                    yield Route(mark.line, methods, whole, method.handler, self.router)

    @staticmethod
    def _patterns(code: Code, annotation: Expr) -> list[str]:
        return code.words(annotation.arg(0, "value", "path", "template"))


@dataclass(frozen=True)
class CalledRoutes:
    """`router.get(pattern, ..., handler)`, where a router may be a group of another."""

    verbs: Mapping[str, str]
    groups: tuple[str, ...]
    """Calls that give a router with a longer prefix."""
    routers: str = ""
    """A regex for a router's name, or for the expression that makes it."""

    def __call__(self, code: Code) -> Iterator[Fact]:
        for call in code.calls("|".join(self.verbs)):
            if call.on is None or not call.args or call.args[-1].kind in ("text", "other"):
                continue
            router, prefix = self.locate(code, call.on)
            first = code.followed(call.args[0])
            has_pattern = len(call.args) > 1 and (first.each() or [first])[0].kind == "text"
            is_chained = call.on.kind == "call" and any(link.name in self.groups for link in call.chain)
            is_computed = len(call.args) > 1 and not has_pattern and not is_chained
            if not self.is_router(code, call.on) or not (has_pattern or is_chained or is_computed):
                continue
            listed = next((link for link in code.outermost(call).chain if link.name == "Methods"), None)
            for pattern in code.words(call.args[0]) if has_pattern or is_computed else [""]:
                method, _, path = pattern.partition(" ")
                method, path = (method, path) if method in HTTP_METHODS else (self.verbs[call.name], pattern)
                methods = tuple(m for item in listed.args for m in methods_in(code, item)) if listed else (method,)
                yield Route(
                    call.line,
                    methods,
                    address(prefix, path) if prefix or path else "",
                    code.handler(call.args[-1]),
                    router,
                )

    def is_router(self, code: Code, expr: Expr) -> bool:
        links = expr.chain
        written = (*(link.name for link in links), code.followed(links[0]).source[:200])
        return not self.routers or any(re.search(self.routers, each) for each in written)

    def locate(self, code: Code, expr: Expr, depth: int = 0) -> tuple[str, str]:
        """The router that `expr` is, or is a group of, and the group's prefix."""
        if expr.kind == "call" and expr.on is not None and depth < 50:
            router, prefix = self.locate(code, expr.on, depth + 1)
            if expr.name in self.groups and expr.args:
                return router, address(prefix, code.string(expr.args[0]))
            if expr.name in self.verbs or expr.name.lower() in ("use", "with", "subrouter") or prefix:
                return router, prefix
        if expr.kind == "call":
            return code.assigned_to(expr), ""
        value = code.value(expr)
        if value is not None and depth < 50 and any(link.name in self.groups for link in value.chain):
            return self.locate(code, value, depth + 1)
        function = code.symbol_at(expr.line, "function", "method") if code.language == "go" else None
        return function.name if function else expr.name, ""
