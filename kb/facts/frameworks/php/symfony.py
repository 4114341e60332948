"""Symfony's routes, commands and parameters, and Doctrine's entities, declared by attributes or in doc comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ... import Column
from ...reading.code import Code
from ...reading.expressions import Expr, last_name
from ...reading.names import address, snake
from ...records import Fact, Handler, Model, ModelUse, Relation, Repository, Route
from ...rules.framework import Framework
from ...rules.models import ModelCalls
from ...rules.routes import ANY, HTTP_METHODS
from ...rules.settings import KEY, Settings
from ...rules.starts import AnnotatedStart, ClassStart

_MARK_OR_DECLARATION = re.compile(
    r"""(?:@|\#\[)\\?(?:\w+\\)*(?P<mark>[A-Z]\w*)(?:\((?P<arguments>(?:"[^"]*"|'[^']*'|[^()]|\([^()]*\))*+)\))?"""
    r"|^[ \t]*(?:(?:final|abstract|readonly) )*(?P<keyword>class|trait) (?P<class>\w+)"
    r"|^[ \t]*(?:final )?(?:public|protected|private|var)(?: static| readonly)* "
    r"(?:function (?P<method>\w+)|(?:\??(?P<type>[\w\\|]+) )?\$(?P<field>\w+))",
    re.MULTILINE,
)
_SINGLE, _MANY = ("ManyToOne", "OneToOne"), ("OneToMany", "ManyToMany")


@dataclass(frozen=True)
class _Declared:
    kind: str
    """`class`, `method` or `field`."""
    name: str
    type: str
    line: int
    marks: list[tuple[str, str, int]]
    """Its annotations or attributes: the name, arguments and line of each."""

    def arguments(self, *names: str) -> str | None:
        return next((arguments for name, arguments, _ in self.marks if name in names), None)


def _classes(code: Code) -> list[tuple[_Declared, list[_Declared]]]:
    """Each with its members. A doc comment has no syntax tree, so both forms are read as text."""
    classes: list[tuple[_Declared, list[_Declared]]] = []
    marks: list[tuple[str, str, int]] = []
    for found in _MARK_OR_DECLARATION.finditer(code.text):
        line = code.line_at(found.start())
        if not found["mark"]:
            kind = found.lastgroup or ""
            declared, marks = _Declared(kind, found[kind], last_name(found["type"] or ""), line, marks), []
            if kind == "class":
                classes.append((declared, []))
            elif classes:
                classes[-1][1].append(declared)
        elif not code.lines[line - 1].lstrip().startswith("//"):
            marks.append((found["mark"], found["arguments"] or "", line))
    return classes


def _option(arguments: str | None, key: str, *, is_first: bool = False) -> str:
    """A string, or the name of a class or constant."""
    place = rf"\A[\s*]*(?=[\"'])|\b{key}\s*[:=]\s*" if is_first else rf"\b{key}\s*[:=]\s*"
    found = re.search(rf"""(?:{place})(?:"([^"]*)"|'([^']*)'|(?:Types::)?([\w\\]+))""", arguments or "")
    return found[found.lastindex or 0].strip("`") if found else ""


def routes(code: Code) -> Iterator[Fact]:
    for owner, members in _classes(code):
        prefix = _option(owner.arguments("Route"), "path", is_first=True)
        for action in members:
            symbol = code.symbol_at(action.line, "method")
            handler = Handler(lines=(action.line, symbol.end_line if symbol else action.line))
            for arguments, line in ((given, line) for name, given, line in action.marks if name == "Route"):
                listed = f"{arguments.partition('methods')[2]} {action.arguments('Method')}".upper()
                methods = tuple(each for each in HTTP_METHODS if re.search(rf"""["']{each}["']""", listed))
                pattern = address(prefix, _option(arguments, "path", is_first=True))
                yield Route(line, methods or (ANY,), pattern, handler)


def routing_file(code: Code) -> Iterator[Fact]:
    for block in re.finditer(r"(?m)^[\w.-]+:[ \t]*\n(?:[ \t].*\n?)+", code.text):
        path = re.search(r"""(?m)^\s+(?:path|pattern):\s*["']?(/[^\s"']*)""", block[0])
        controller = re.search(r"""controller:\s*["']?([\w\\:.]+)""", block[0])
        if path and controller:
            listed = re.search(r"methods:.*", block[0])
            methods = tuple(each for each in HTTP_METHODS if listed and each in listed[0].upper())
            name = re.sub(r"^\w+:(\w+):(\w+)$", r"\1Controller.\2Action", controller[1])  # `ShopBundle:Order:show`
            yield Route(code.line_at(block.start()), methods or (ANY,), path[1], Handler(name, by_convention=True))


def entities(code: Code) -> Iterator[Fact]:
    for entity, members in _classes(code):
        if (given := entity.arguments("Entity", "MappedSuperclass")) is None:
            continue
        symbol = code.symbol_at(entity.line, "class")
        fields = [each for member in members for each in _mapped(entity, member)]
        yield Model(
            entity.line,
            entity.name,
            is_model=True,
            bases=code.bases(symbol) if symbol else (),
            table=_option(entity.arguments("Table"), "name", is_first=True),
            default_table=snake(entity.name),
            inherits="always",
            abstract=entity.arguments("Entity") is None,
            columns=tuple(field for field in fields if isinstance(field, Column)),
            relations=tuple(field for field in fields if isinstance(field, Relation)),
        )
        repository = last_name(_option(given, "repositoryClass")) or f"{entity.name}Repository"
        yield Repository(entity.line, repository, entity.name)


def _mapped(entity: _Declared, field: _Declared) -> Iterator[Column | Relation]:
    if (column := field.arguments("Column")) is not None:
        kind = _option(column, "type").lower() or field.type
        yield Column(_option(column, "name") or snake(field.name), kind, field.arguments("Id") == "", line=field.line)
    elif (link := field.arguments(*_SINGLE, *_MANY)) is not None:
        target = last_name(_option(link, "targetEntity")) or field.type
        is_owner = not _option(link, "mappedBy")
        default = f"{snake(entity.name)}_{snake(target)}" * (is_owner and field.arguments("ManyToMany") is not None)
        yield Relation(field.name, target, through=_option(field.arguments("JoinTable"), "name") or default)
        if is_owner and field.arguments(*_SINGLE) is not None:
            name = _option(field.arguments("JoinColumn"), "name") or f"{snake(field.name)}_id"
            yield Column(name, references=target, line=field.line)


def repository_calls(code: Code) -> Iterator[Fact]:
    for call in code.calls(r"find\w*|count|matching|createQueryBuilder"):
        if call.on and (repository := _repository(code, call.on)):
            links = code.outermost(call).chain
            is_write = any(link.name in ("update", "delete") for link in links)
            yield ModelUse(call.line, (repository,), "write" if is_write else "read")
            for join in (link for link in links if link.name.lower().endswith("join") and link.args):
                yield ModelUse(join.line, (repository, last_name(join.args[0].literal)), "read", "join")


def _repository(code: Code, receiver: Expr) -> str:
    """The name of its class, or of its entity."""
    given = code.followed(receiver)
    if given.name == "getRepository" and given.args:
        return re.split(r"[:\\]", given.args[0].source.removesuffix("::class").strip("\"'"))[-1]
    owner = code.symbol_at(receiver.line, "class") if receiver.name == "this" else None
    typed = re.search(rf"(\w+Repository) \${re.escape(receiver.name)}\b", code.text)
    name = owner.name if owner else typed[1] if typed else receiver.name[:1].upper() + receiver.name[1:]
    return name if name.endswith("Repository") else ""


_COMMAND = ClassStart("command", "Command", ("execute",), ("defaultName",), named_by_call="setName")
FRAMEWORKS = (
    Framework("Symfony", "php", (routes,), ("@Route(", "#[Route(")),
    Framework("Symfony", "yaml", (routing_file,), ("controller:",), r"(^|/)rout(es|ing)[\w/]*\.ya?ml$"),
    Framework("Symfony", "php", (Settings("config", rf"->getParameter\(\s*{KEY}"),), ("->getParameter(",)),
    Framework("Symfony", "yaml", (Settings("environment", r"%env\((?:\w+:)*([A-Z]\w*)\)%"),), ("%env(",)),
    Framework("Symfony Console", "php", (AnnotatedStart("command", "AsCommand", True),), ("#[AsCommand",)),
    Framework("Symfony Console", "php", (_COMMAND,), ("Symfony\\Component\\Console",), unless="#[AsCommand"),
    Framework("Doctrine", "php", (entities,), ("Doctrine\\ORM\\Mapping", "@Entity")),
    Framework("Doctrine", "php", (repository_calls,), ("Repository",)),
    Framework("Doctrine", "php", (ModelCalls("", "persist remove", takers="persist remove"),), ("ist(", "->remove(")),
)
