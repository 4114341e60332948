"""Spring's controllers, jobs and settings."""

import re
from collections.abc import Iterator

from ...reading.code import Code
from ...reading.names import snake
from ...records import Fact, Filter, Handler, Route, SettingUse
from ...rules.framework import Framework
from ...rules.routes import ANY, AnnotatedRoutes, verbs
from ...rules.settings import Settings, nested_keys
from ...rules.starts import AnnotatedStart, ClassStart

_PLACEHOLDERS = (
    Settings("environment", r"\$\{([A-Z][A-Z0-9_]*)[:}]"),
    Settings("config", r"\$\{([a-z][\w-]*(?:\.[\w-]+)*)[:}]"),
)


def controller_beans(code: Code) -> Iterator[Fact]:
    """Beans that are named by their address."""
    for found in re.finditer(r"<bean\s[^<>]*", code.text):
        name, kind = (re.search(rf'\b{key}="([^"]*)"', found[0]) for key in ("name", "class"))
        if name and kind and name[1].startswith("/"):
            yield Route(code.line_at(found.start()), (ANY,), name[1], Handler(kind[1], by_convention=True))


def model_attributes(code: Code) -> Iterator[Fact]:
    for annotation, method in code.annotated("ModelAttribute"):
        if method.node.type == "method_declaration" and not any("Mapping" in a.name for a in method.annotations):
            yield Filter(annotation.line, method.name)


def bound_properties(code: Code) -> Iterator[Fact]:
    for annotation, declared in code.annotated("ConfigurationProperties"):
        prefix = code.string(annotation.arg(0, "prefix", "value"))
        for member in declared.members if declared.is_class else ():
            if member.node.type == "field_declaration" and b"static" not in (member.node.children[0].text or b""):
                yield SettingUse(member.line, f"{prefix}.{snake(member.name).replace('_', '-')}", "config")


FRAMEWORKS = (
    Framework("Spring", "java", (AnnotatedRoutes(verbs("{title}Mapping"), "RequestMapping"),), ("Mapping",)),
    Framework("Spring", "java", (model_attributes,), ("@ModelAttribute",)),
    Framework("Spring", "xml", (controller_beans,), ('name="/',)),
    Framework(
        "Spring",
        "java",
        (AnnotatedStart("scheduled", "Scheduled"), AnnotatedStart("queued", "(?:Jms|Kafka|Rabbit|Sqs)Listener")),
        ("@Scheduled", "@Jms", "@Kafka", "@Rabbit", "@Sqs"),
    ),
    Framework("Spring", "java", (ClassStart("command", "(CommandLine|Application)Runner", ("run",)),), ("Runner",)),
    Framework("Quartz", "java", (ClassStart("scheduled", "Job", ("execute", "executeInternal")),), ("org.quartz",)),
    Framework("Spring", "java", _PLACEHOLDERS, ("@Value", "@Scheduled", "Listener(")),
    Framework("Spring", "xml", _PLACEHOLDERS, ("springframework.org/schema/beans",)),
    Framework("Spring", "java", (bound_properties,), ("@ConfigurationProperties",)),
    Framework("Spring", "", _PLACEHOLDERS, paths=r"(^|/)(application|bootstrap)[\w-]*\.(properties|ya?ml)$"),
    Framework("Spring", "yaml", (nested_keys,), paths=r"(^|/)(application|bootstrap)[\w-]*\.ya?ml$"),
)
