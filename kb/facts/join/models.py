"""Which classes are models, their tables, and the tables that each use of one touches."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...graph.index import nearest
from ...languages import LANGUAGES
from .. import Column, Role
from ..reading.expressions import last_name
from ..reading.names import camel, folded, singular, snake, word_set
from ..records import Model, ModelUse, Relation, Repository, Schema
from .index import FactIndex, Found

_DEEPEST_INHERITANCE = 10
_CHANGES_LINKS = word_set(
    "add append remove clear set attach detach sync syncWithoutDetaching toggle updateExistingPivot"
)
_QUERIES = ("=query", "=q", "=qs", "=queryset", "=builder")
"""On these, and on `self`, a relation's name is enough. Not so in `redirect()->with("comments")`."""
_ENTITY_MANAGERS = ("JPA", "Doctrine")
_QUALIFIER = re.compile(r"_(?:for|by|with|from|of)_.*")


class ModelTouch(NamedTuple):
    table: str
    role: Role
    certain: bool
    is_implied: bool = False


@dataclass(frozen=True)
class _Value:
    """What a chain of steps has come to."""

    model: Found[Model] | None = None
    certain: bool = True
    """No guess from a name led to it."""
    is_query: bool = False
    is_new: bool = False
    """Going on with a query that a variable holds is not another read."""
    relation: Relation | None = None


class Models:
    def __init__(self, facts: FactIndex) -> None:
        self._facts = facts
        self._classes: defaultdict[str, list[Found[Model]]] = defaultdict(list)
        for found in facts.of(Model):
            self._classes[found.fact.name].append(found)
        self.all = [
            f for f in facts.of(Model) if not f.fact.abstract and any(m.fact.is_model for m in self._lineage(f))
        ]
        self._by_name: defaultdict[tuple[str, str], list[Found[Model]]] = defaultdict(list)
        self._relations: defaultdict[tuple[str, str], list[tuple[str, Relation]]] = defaultdict(list)
        """By language and name: the model that has the relation, and where it leads."""
        for found in self.all:
            language = self._language(found.path)
            self._by_name[language, folded(found.fact.name)].append(found)
            for relation in self._relations_of(found):
                self._relations[language, relation.name].append((found.fact.name, relation))
                back = Relation(relation.reverse, found.fact.name, through=relation.through)
                self._relations[language, relation.reverse].append((relation.model, back))
        self._query_languages = {self._language(each.path) for each in self.all if each.framework in _ENTITY_MANAGERS}
        self._repositories = {found.fact.name: found.fact.model for found in facts.of(Repository)}
        self._in_schema = {found.fact.table.lower().rpartition(".")[2] for found in facts.of(Schema)}

    def named(self, path: str, name: str) -> Found[Model] | None:
        """Of several with that name, the one that the file imports, or else the nearest."""
        found = {m.path: m for m in self._by_name.get((self._language(path), folded(name)), ()) if m.fact.name == name}
        if len(found) > 1:
            used = {edge.target for edge in self._facts.project.resolution(path).dependencies.edges}
            declared = {each for each, model in found.items() if model.fact.line}
            return found[nearest(path, (found.keys() & {path, *used} & declared) or declared or found) or ""]
        return next(iter(found.values()), None)

    def has_query_language(self, path: str) -> bool:
        return self._language(path) in self._query_languages

    def guessed(self, path: str, name: str) -> Found[Model] | None:
        """`user`, `new_user`, `users` and `get_user_by_team()` may hold a `User`."""
        words = singular(_QUALIFIER.sub("", snake(name))).split("_")
        for start in range(len(words)):
            if found := self._by_name.get((self._language(path), "".join(words[start:]))):
                return self.named(path, found[0].fact.name)
        return None

    def table_of(self, model: Found[Model]) -> str:
        own, *ancestors = self._lineage(model)
        table = own.fact.table
        for ancestor in ancestors if own.fact.inherits != "never" else ():
            is_shared = own.fact.inherits == "always" and not ancestor.fact.abstract and ancestor in self.all
            table = table or (self.table_of(ancestor) if is_shared else ancestor.fact.table)
        table = self._facts.fill(model.path, model.fact.line, table) or own.fact.default_table
        return self._as_jpa_spells(table) if model.framework == "JPA" and table.isalnum() else table

    def columns_of(self, model: Found[Model]) -> list[Column]:
        """With those of abstract bases, and with keys to tables in place of models."""
        own, *ancestors = self._lineage(model)
        holders = [*(each for each in reversed(ancestors) if each.fact.abstract), own]
        columns = [replace(c, line=c.line or h.fact.line, path=h.path) for h in holders for c in h.fact.columns]
        targets = [self.named(model.path, column.references) for column in columns]
        return [replace(c, references=self.table_of(t)) if t else c for c, t in zip(columns, targets, strict=True)]

    def touched_by(self, found: Found[ModelUse]) -> Iterator[ModelTouch]:
        path, framework, use = found
        value = self._follow(path, use.steps)
        model, link = value.model, value.relation.through if value.relation else ""
        if (
            model is None
            or framework not in (model.framework, "Spring Data")
            or not self._counts(path, use, value, model)
        ):
            return
        certain = value.certain and not use.is_implied
        changes_links = use.verb in _CHANGES_LINKS and model.framework not in _ENTITY_MANAGERS
        if link and (changes_links or use.role == "read"):
            yield ModelTouch(link, use.role, certain)
        if not changes_links or (value.relation and not link and framework == "SQLAlchemy"):
            yield ModelTouch(self.table_of(model), use.role, certain, use.is_implied)
            yield from self._carried_along(found, model)

    def loaded_by(self, path: str, variable: str, member: str) -> list[str]:
        """The tables that `order.items` reads, if that is a relation of the model that the variable is named for."""
        is_relation = (self._language(path), member) in self._relations
        model = self.guessed(path, variable) if is_relation else None
        relation = model and self._related(path, model, member)
        target = relation and self.named(path, relation.model)
        return [*filter(None, (self.table_of(target), relation.through))] if relation and target else []

    def _counts(self, path: str, use: ModelUse, value: _Value, model: Found[Model]) -> bool:
        if use.column:
            return any(use.column in (c.name, c.name.removesuffix("_id")) for c in self.columns_of(model))
        if use.verb.startswith("scope"):
            return bool(self._facts.graph.find(use.verb))
        if use.verb == "core":
            return value.certain
        if use.verb == "join":
            is_query = "=" in use.steps or use.steps[0] in _QUERIES or self._follow(path, use.steps[:-1]).model
            return bool(is_query) and value.relation is not None and value.relation.name == use.steps[-1]
        return use.role == "write" or value.is_new

    def _follow(self, path: str, steps: tuple[str, ...]) -> _Value:
        value = _Value()
        for place, step in enumerate(steps):
            name = step.lstrip("=").removesuffix("()")
            if step.startswith("="):
                guess = None if value.model and value.certain else self.guessed(path, name)
                is_new = value.is_new and name != "" and steps[0] in self._repositories
                value = _Value(guess, False) if guess else _Value(value.model, value.certain, is_new=is_new)
            elif hop := self._related(path, value.model, name) if place and not name[:1].isupper() else None:
                value = _Value(self.named(path, hop.model), value.certain and value.model is not None, True, True, hop)
            elif name[:1].isupper() or self.named(path, name):
                value = _Value(self.named(path, self._repositories.get(name, name)), True, True, True)
            elif not place and (hop := self._related(path, None, name)):
                value = _Value(self.named(path, hop.model), False, True, True, hop)
            elif name == "factory" or not value.is_query or not (step.endswith("()") or place == 1):
                value = _Value(self.guessed(path, name), False)
        return value

    def _carried_along(self, found: Found[ModelUse], model: Found[Model]) -> Iterator[ModelTouch]:
        """Eager relations are read with their owner. A save cascades to those that the saving method works on."""
        path, _, use = found
        reached = [model]
        for owner in reached:
            for relation in self._relations_of(owner):
                target = self.named(owner.path, relation.model)
                if (
                    target
                    and target not in reached
                    and (relation.cascades if use.role == "write" else relation.is_eager)
                ):
                    reached.append(target)
                    if use.role == "read":
                        yield from (
                            ModelTouch(t, "read", True, True) for t in (self.table_of(target), relation.through)
                        )
                    elif use.verb.startswith(("delete", "remove")) or self._mentions(path, use.line, relation):
                        yield ModelTouch(self.table_of(target), "write", False)

    def _mentions(self, path: str, line: int, relation: Relation) -> bool:
        holder = self._facts.holder(path, line)
        body = self._facts.project.text(path).split("\n")[holder.start_line - 1 : line] if holder else ()
        words = rf"(?:\b|add|remove){re.escape(relation.model)}\b|[gs]et{re.escape(camel(relation.name))}\b"
        return any(re.search(words, each) for each in body)

    def _as_jpa_spells(self, table: str) -> str:
        """Whether `OrderItem` is `order_item` is a setting, so the schema decides, or else Spring Boot's default."""
        known = [name for name in (table, snake(table)) if name.lower() in self._in_schema]
        return known[0] if known else snake(table) if self._facts.has_framework("Spring") else table

    def _related(self, path: str, model: Found[Model] | None, name: str) -> Relation | None:
        """On something unknown, a relation counts if all with that name lead to one model."""
        candidates = self._relations.get((self._language(path), name), [])
        if model is not None:
            return next((relation for owner, relation in candidates if owner == model.fact.name), None)
        return candidates[0][1] if len({relation.model for _, relation in candidates}) == 1 else None

    def _relations_of(self, model: Found[Model]) -> list[Relation]:
        return [relation for each in self._lineage(model) for relation in each.fact.relations]

    def _lineage(self, model: Found[Model]) -> list[Found[Model]]:
        lineage = [model]
        for child in lineage:
            for base in self._bases(child) if len(lineage) < _DEEPEST_INHERITANCE else ():
                classes = {
                    f.path: f
                    for f in self._classes.get(base, ())
                    if f.framework == model.framework and f not in lineage
                }
                lineage += [classes[file]] if (file := nearest(child.path, classes)) else []
        return lineage

    def _bases(self, model: Found[Model]) -> Iterable[str]:
        """A mapping file does not repeat those of the class."""
        if not model.path.endswith(".xml") or model.fact.inherits == "never":
            return model.fact.bases
        return [last_name(base) for symbol in self._facts.graph.find(model.fact.name) for base in symbol.bases]

    def _language(self, path: str) -> str:
        language = self._facts.project.files[path].language
        return "java" if language == "xml" else (language in LANGUAGES and LANGUAGES[language].host) or language
