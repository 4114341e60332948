"""JAX-RS, servlets, and enterprise beans that timers and messages start."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.markup import Element, elements
from ...records import Fact, Handler, Route, Router, SettingUse
from ...rules.framework import Framework
from ...rules.routes import AnnotatedRoutes, verbs
from ...rules.starts import AnnotatedStart, ClassStart

_APPLICATION = "*JAX-RS"
"""A router whose name starts with a star is shared by the files around it."""


def application_path(code: Code) -> Iterator[Fact]:
    for annotation, _ in code.annotated("ApplicationPath"):
        yield Router(annotation.line, _APPLICATION, code.string(annotation.arg(0, "value")))


def annotated_servlets(code: Code) -> Iterator[Fact]:
    for annotation, servlet in code.annotated("WebServlet"):
        for pattern in code.words(annotation.arg(0, "value", "urlPatterns")):
            yield Route(annotation.line, (), pattern, Handler(servlet.name))


def deployment_descriptor(code: Code) -> Iterator[Fact]:
    found = elements(code.text)
    classes = {_child(e, "servlet-name"): _child(e, "servlet-class") for e in found if e.tag == "servlet"}
    for element in found:
        if element.tag in ("context-param", "init-param", "env-entry"):
            yield SettingUse(element.line, _child(element, "param-name", "env-entry-name"), "config", defines=True)
        name = _child(element, "servlet-name") if element.tag == "servlet-mapping" else ""
        for pattern in (child for child in element.children if name and child.tag == "url-pattern"):
            servlet = classes.get(name) or name
            if re.search(r"(?i)jersey|resteasy|ws\.rs\.core|wink", servlet):
                yield Router(pattern.line, _APPLICATION, pattern.text.rstrip("*"))
            elif not servlet.startswith("org.springframework."):  # its routes are the controllers'
                yield Route(pattern.line, (), pattern.text, Handler(servlet, by_convention=True))


def _child(element: Element, *tags: str) -> str:
    return next((child.text for child in element.children if child.tag in tags), "")


FRAMEWORKS = (
    Framework(
        "JAX-RS",
        "java",
        (AnnotatedRoutes(verbs("{upper}"), "Path", needs_verb=True, router=_APPLICATION), application_path),
        (".ws.rs",),
    ),
    Framework("servlets", "java", (annotated_servlets,), ("@WebServlet",)),
    Framework("servlets", "xml", (deployment_descriptor,), ("<web-app", "<web-fragment")),
    Framework("EJB", "java", (AnnotatedStart("scheduled", "Schedule|Timeout"),), (".ejb.",)),
    Framework("JMS", "java", (ClassStart("queued", r"\bMessageListener", ("onMessage",)),), (".jms.",)),
)
