"""Which classes are models, their tables, and the table that each use of one touches."""

from collections import defaultdict
from dataclasses import replace

from ...graph.index import nearest
from .. import Column
from ..reading.names import folded, singular, snake
from ..records import Model, ModelUse, Relation, Repository
from .index import FactIndex, Found

_DEEPEST_INHERITANCE = 10
_CHANGES_LINKS = ("add", "remove", "clear", "set")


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
            for relation in (each for model in self._lineage(found) for each in model.fact.relations):
                self._relations[language, relation.name].append((found.fact.name, relation))
                back = Relation(relation.reverse, found.fact.name, through=relation.through)
                self._relations[language, relation.reverse].append((relation.model, back))
        self._repositories = {found.fact.name: found.fact.model for found in facts.of(Repository)}

    def named(self, path: str, name: str) -> Found[Model] | None:
        """Of several with that name, the one that the file imports, or else the nearest."""
        found = {m.path: m for m in self._by_name.get((self._language(path), folded(name)), ()) if m.fact.name == name}
        if len(found) > 1:
            used = {edge.target for edge in self._facts.project.resolution(path).dependencies.edges}
            declared = {each for each, model in found.items() if model.fact.line}
            return found[nearest(path, (found.keys() & {path, *used} & declared) or declared or found) or ""]
        return next(iter(found.values()), None)

    def table_of(self, model: Found[Model]) -> str:
        own, *ancestors = self._lineage(model)
        table = own.fact.table
        for ancestor in ancestors if own.fact.inherits != "never" else ():
            is_shared = own.fact.inherits == "always" and not ancestor.fact.abstract and ancestor in self.all
            table = table or (self.table_of(ancestor) if is_shared else ancestor.fact.table)
        return self._facts.fill(model.path, model.fact.line, table) or own.fact.default_table

    def columns_of(self, model: Found[Model]) -> list[Column]:
        """With those of abstract bases, and with keys to tables in place of models."""
        own, *ancestors = self._lineage(model)
        holders = [*(each for each in reversed(ancestors) if each.fact.abstract), own]
        columns = [replace(c, line=c.line or h.fact.line, path=h.path) for h in holders for c in h.fact.columns]
        targets = [self.named(model.path, column.references) for column in columns]
        return [replace(c, references=self.table_of(t)) if t else c for c, t in zip(columns, targets, strict=True)]

    def touched_by(self, found: Found[ModelUse]) -> tuple[str, bool] | None:
        """The table, and whether no guess from a name led to it. Going on with a query is not another read."""
        path, _, use = found
        model: Found[Model] | None = None
        certain, is_class, is_new, through = True, False, False, ""
        for step in use.steps:
            name = step.lstrip("=").removesuffix("()")
            if step.startswith("="):
                is_new = is_new and name != "" and use.steps[0] in self._repositories
                if model is None:
                    model, certain = self._guessed(path, name), False
                is_class = False
            elif name[:1].isupper() or self.named(path, name):
                model, certain, through = self.named(path, self._repositories.get(name, name)), True, ""
                is_class = is_new = True
            elif hop := self._related(path, model, name):
                certain, through = certain and model is not None, hop.through
                model, is_class, is_new = self.named(path, hop.model), True, True
            elif not is_class or not (step.endswith("()") or use.steps.index(step) == 1):
                model, certain, is_new, through = self._guessed(path, name), False, False, ""
        if (
            model is None
            or (use.role == "read" and not is_new)
            or found.framework not in (model.framework, "Spring Data")
        ):
            return None
        if use.verb in _CHANGES_LINKS and found.framework == "Django":
            return (through, certain) if through else None
        return self.table_of(model), certain

    def _related(self, path: str, model: Found[Model] | None, name: str) -> Relation | None:
        """On something unknown, a relation counts if all with that name lead to one model."""
        candidates = self._relations.get((self._language(path), name), [])
        if model is not None:
            return next((relation for owner, relation in candidates if owner == model.fact.name), None)
        return candidates[0][1] if len({relation.model for _, relation in candidates}) == 1 else None

    def _guessed(self, path: str, variable: str) -> Found[Model] | None:
        """`user`, `new_user` and `users` may hold a `User`."""
        words = singular(snake(variable)).split("_")
        for start in range(len(words)):
            if found := self._by_name.get((self._language(path), "".join(words[start:]))):
                return self.named(path, found[0].fact.name)
        return None

    def _lineage(self, model: Found[Model]) -> list[Found[Model]]:
        lineage = [model]
        for child in lineage:
            for base in child.fact.bases if len(lineage) < _DEEPEST_INHERITANCE else ():
                classes = {
                    f.path: f
                    for f in self._classes.get(base, ())
                    if f.framework == model.framework and f not in lineage
                }
                lineage += [classes[file]] if (file := nearest(child.path, classes)) else []
        return lineage

    def _language(self, path: str) -> str:
        language = self._facts.project.files[path].language
        return "java" if language == "xml" else language
