"""JAX-RS, servlets, and enterprise beans that timers and messages start."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.markup import elements
from ...records import Fact, Handler, Route, Router, SettingUse
from ...rules.framework import Framework
from ...rules.routes import AnnotatedRoutes, verbs
from ...rules.starts import AnnotatedStart, ClassStart
from .struts import ACTION_SERVLET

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
    classes = {
        e.child_text("servlet-name"): e.child_text("servlet-class", "jsp-file") for e in found if e.tag == "servlet"
    }
    for element in found:
        if element.tag in ("context-param", "init-param", "env-entry"):
            yield SettingUse(element.line, element.child_text("param-name", "env-entry-name"), "config", defines=True)
        name = element.child_text("servlet-name") if element.tag == "servlet-mapping" else ""
        for pattern in (child for child in element.children if name and child.tag == "url-pattern"):
            servlet = classes.get(name) or name
            if re.search(r"(?i)jersey|resteasy|ws\.rs\.core|wink", servlet):
                yield Router(pattern.line, _APPLICATION, pattern.text.rstrip("*"))
            elif servlet.endswith("ActionServlet"):
                yield Router(pattern.line, ACTION_SERVLET, pattern.text.rstrip("*"))
            elif not servlet.startswith("org.springframework."):  # its routes are the controllers'
                yield Route(pattern.line, (), pattern.text, Handler(servlet, by_convention=True))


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
