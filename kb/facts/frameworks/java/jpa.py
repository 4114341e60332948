"""JPA's entities, Hibernate's mapping files, and Spring Data's repositories. JPQL is read like any SQL in a string."""

import re
from collections.abc import Iterator

from ... import Column
from ...reading.code import Code, Declaration
from ...reading.expressions import last_name
from ...reading.markup import Element, elements
from ...reading.names import camel, snake
from ...reading.sql import accesses, tokens
from ...records import Fact, Model, ModelUse, Relation, Repository
from ...rules.framework import Framework
from ...rules.models import ModelCalls

_REPOSITORY = re.compile(r"interface\s+(\w+)\s+extends\s[^{]{0,300}?\w*Repository(?:Base)?\s*<\s*([\w.]+)")
_DERIVED = re.compile(r"(find|read|get|query|search|stream|count|exists|delete|remove)(All\b|\w*By)|save")
"""A method whose name is its query."""
_WRITING = re.compile("save|delete|remove|update|insert|persist|set[A-Z]|increment")


def entities(code: Code) -> Iterator[Fact]:
    for annotation, entity in code.annotated("Entity|MappedSuperclass"):
        symbol = code.symbol_at(entity.line, "class")
        table = entity.annotation("Table")
        named = code.string(annotation.option("name"))
        fields = [each for member in entity.members if _is_mapped(member) for each in _mapped(code, member)]
        yield Model(
            entity.line,
            entity.name,
            is_model=True,
            bases=code.bases(symbol) if symbol else (),
            table=code.string(table and table.option("name")).strip('"`'),
            default_table=named or entity.name,
            inherits="always",
            abstract=annotation.name == "MappedSuperclass",
            columns=tuple({f.name: f for f in fields if isinstance(f, Column)}.values()),
            relations=tuple(field for field in fields if isinstance(field, Relation)),
        )
        if named and named != entity.name:
            yield Repository(entity.line, named, entity.name)


def _is_mapped(member: Declaration) -> bool:
    if member.node.type != "field_declaration":
        return member.name.startswith("get") and member.annotation("Id", "Column", "JoinColumn") is not None
    modifiers = {child.type for child in member.node.children[0].children}
    return not (modifiers & {"static", "transient"} or member.annotation("Transient"))


def _mapped(code: Code, member: Declaration) -> Iterator[Column | Relation]:
    name = snake(member.name.removeprefix("get") if member.node.type != "field_declaration" else member.name)
    given = member.annotation("Column", "JoinColumn")
    column = code.string(given and given.option("name"))
    many = member.annotation("OneToMany", "ManyToMany", "ElementCollection")
    single = member.annotation("ManyToOne", "OneToOne")
    if relation := many or single:
        link = member.annotation("JoinTable", "CollectionTable")
        yield Relation(
            member.name,
            last_name(member.type.rstrip(">").rpartition("<")[2]),
            through=code.string(link and link.option("name")),
            is_eager="EAGER" in relation.source or (not many and "LAZY" not in relation.source),
            cascades=re.search(r"\b(ALL|PERSIST|MERGE)\b", relation.source) is not None,
        )
        if single and not single.option("mappedBy"):
            yield Column(column or f"{name}_id", references=member.type, line=member.line)
    else:
        yield Column(column or name, member.type, member.annotation("Id", "EmbeddedId") is not None, line=member.line)


def mapping_file(code: Code) -> Iterator[Fact]:
    for element in (found for found in elements(code.text) if found.tag == "class"):
        name = last_name(element.attributes.get("name", ""))
        columns = (
            Column(
                given.get("column") or _named(child, "column") or given.get("name", ""),
                given.get("type", ""),
                child.tag == "id",
                last_name(given.get("class", "")),
                child.line,
            )
            for child in element.children
            if child.tag in ("id", "property", "many-to-one") and (given := child.attributes)
        )
        yield Model(element.line, name, True, (), element.attributes.get("table", ""), name, columns=tuple(columns))


def entity_mappings(code: Code) -> Iterator[Fact]:
    """JPA's `orm.xml`."""
    for entity in (found for found in elements(code.text) if found.tag == "entity"):
        name = last_name(entity.attributes.get("class", ""))
        fields = (field for child in entity.children if child.tag == "attributes" for field in child.children)
        columns = tuple(
            Column(
                _named(field, "column", "join-column") or field.attributes.get("name", ""),
                primary=field.tag == "id",
                references=last_name(field.attributes.get("target-entity", "")),
                line=field.line,
            )
            for field in fields
            if field.tag in ("id", "basic", "many-to-one")
        )
        yield Model(entity.line, name, True, (), _named(entity, "table"), name, "always", columns=columns)


def _named(element: Element, *tags: str) -> str:
    return next((child.attributes.get("name", "") for child in element.children if child.tag in tags), "")


def mapped_queries(code: Code) -> Iterator[Fact]:
    for query in (found for found in elements(code.text) if found.tag in ("query", "sql-query")):
        yield from accesses(tokens(query.pieces()))


def repositories(code: Code) -> Iterator[Fact]:
    for line, found in code.matches(_REPOSITORY):
        yield Repository(line, found[1], last_name(found[2]))
        body = code.root and code.root.named_descendant_for_byte_range(*[len(code.text[: found.start(1)].encode())] * 2)
        for method in Declaration(body.parent).members if body and body.parent else ():
            if _DERIVED.match(method.name) and not method.annotation("Query") and method.node.children[-1].type == ";":
                yield _repository_use(method.line, found[1], method.name)


def repository_calls(code: Code) -> Iterator[Fact]:
    """Every method of a repository touches its entity, and its name says how."""
    types = {v.name: v.type for v in code.outline.variables} | {s.name: s.type for s in code.outline.symbols}
    for call in code.outline.calls:
        kind = last_name(types.get(call.receiver.removeprefix("this."), ""))
        if re.search(r"Repo(sitory)?$|Dao$|DAO$", kind) and call.name != "flush":
            yield _repository_use(call.line, kind, call.name)


def _repository_use(line: int, repository: str, method: str) -> ModelUse:
    return ModelUse(line, (repository,), "write" if _WRITING.match(method) else "read", method)


def named_queries(code: Code) -> Iterator[Fact]:
    """By custom the name is the entity's, a dot, and what it does."""
    for call in code.calls(r"(?:create|get)Named(?:Query|Update)"):
        entity, _, action = code.string(call.arg(0)).partition(".")
        entity = camel(entity) if action or len(call.args) < 2 else call.args[1].name
        yield ModelUse(
            call.line, (entity,), "write" if _WRITING.match(action) or call.name.endswith("Update") else "read"
        )


_MANAGER = "persist merge remove save saveOrUpdate store update delete"
FRAMEWORKS = (
    Framework("JPA", "java", (entities,), ("@Entity", "@MappedSuperclass")),
    Framework("JPA", "xml", (mapping_file, mapped_queries), ("<hibernate-mapping",)),
    Framework("JPA", "xml", (entity_mappings, mapped_queries), ("<entity-mappings",)),
    Framework("Spring Data", "java", (repositories,), ("Repository<", "RepositoryBase<")),
    Framework("Spring Data", "java", (repository_calls,), ("Repo", "Dao", "DAO")),
    Framework(
        "JPA",
        "java",
        (
            ModelCalls("", _MANAGER, takers=f"{_MANAGER} find get load getReference createCriteria refresh from"),
            named_queries,
        ),
        (
            "EntityManager",
            "hibernate.Session",
            "HibernateTemplate",
            "getCurrentSession",
            "getSession().",
            "Persistence",
            ".persistence.",
        ),
    ),
)
