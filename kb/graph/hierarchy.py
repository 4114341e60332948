"""Which class extends which, as the stored uses say. Classes are known here by their `definition_id`."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from ..languages import LANGUAGES, family_of
from ..outline import Symbol, Use
from .index import TABLES_KEPT, by_qualified_name, last_part
from .linker import definition_id, member_key
from .names import CALLABLE
from .project import LinkedProject
from .resolver import Resolver, resolver_class

_CLASSES_KEPT = 50_000


class Hierarchy:
    def __init__(self, project: LinkedProject) -> None:
        self._project = project
        self._tables = lru_cache(TABLES_KEPT)(self._read_table)
        self._aliases = lru_cache(TABLES_KEPT)(self._read_aliases)
        self._relations = lru_cache(_CLASSES_KEPT)(self._read_relations)
        self._parents = lru_cache(_CLASSES_KEPT)(self._read_parents)
        self._children = lru_cache(_CLASSES_KEPT)(self._read_children)
        self._members = lru_cache(_CLASSES_KEPT)(self._read_members)

    def family(self, path: str) -> str:
        return family_of(self._project.files[path].language)

    def rules(self, path: str) -> type[Resolver]:
        return resolver_class(self.family(path))

    def symbols(self, definition: str) -> list[Symbol]:
        """A definition with its overloads; nothing for an anonymous class."""
        path, _, qualified_name = definition.partition("\0")
        return self._tables(path).get(qualified_name, [])

    def aliases(self, symbol: Symbol) -> list[str]:
        """The other names that it has beside its definition, as after `warn = warning`."""
        return self._aliases(symbol.path).get((symbol.parent, symbol.name), [])

    def is_implicit(self, symbol: Symbol) -> bool:
        """Whether the language or its runtime calls it by itself, as it does `__eq__` or `DESTROY`."""
        rules = self.rules(symbol.path)
        is_special = re.fullmatch(rules.implicit_names, symbol.name) and symbol.name not in rules.initializers
        return bool(is_special) and symbol.kind in CALLABLE

    def is_special(self, symbol: Symbol) -> bool:
        """Whether the language calls it on an object."""
        is_of_object = symbol.kind == "method" and symbol.role != "static"
        return is_of_object and self.is_implicit(symbol) and symbol.name != self.rules(symbol.path).importer

    def owner(self, member: Symbol) -> str:
        """The class of a member, which may be in another file."""
        apart = self._relations(member.path).get(("member", member.qualified_name))
        return apart[0].target if apart else definition_id(member.path, member.parent)

    def members(self, owner: str, name: str) -> list[Symbol]:
        """The class's own, with this name."""
        return self._members(owner, name)

    def parents(self, child: str) -> list[Use]:
        return self._parents(child)

    def ancestors(self, *classes: str) -> list[str]:
        """With the classes themselves, nearest first."""
        return _reach(classes, lambda child: [use.target for use in self._parents(child) if use.target])

    def descendants(self, parent: str) -> list[str]:
        """With the class itself, nearest first."""
        return _reach([parent], self._children)

    def heirs(self, member: Symbol) -> list[str]:
        """Every class that has `member`, as its own or inherited."""

        def inheriting(parent: str) -> list[str]:
            return [child for child in self._children(parent) if not self._members(child, member.name)]

        return _reach([self.owner(member)], inheriting)

    def has_outside_parent(self, child: str) -> bool:
        """Then a library may call any of its methods."""
        rules = self.rules(child.partition("\0")[0])
        ignored = rules.inert_bases if rules.duck_typed else ()
        parents = (use for ancestor in self.ancestors(child) for use in self._parents(ancestor))
        return any(not use.target and last_part(use.name) not in ignored for use in parents)

    def _read_table(self, path: str) -> dict[str, list[Symbol]]:
        return by_qualified_name(self._project.definitions(path))

    def _read_aliases(self, path: str) -> dict[tuple[str, str], list[str]]:
        names: dict[tuple[str, str], list[str]] = {}
        for symbol in self._project.definitions(path).symbols:
            if meant := symbol.alias.removeprefix(f"{symbol.parent}."):
                names.setdefault((symbol.parent, meant), []).append(symbol.name)
        return names

    def _read_relations(self, path: str) -> dict[tuple[str, str], list[Use]]:
        relations: dict[tuple[str, str], list[Use]] = {}
        for use in self._project.resolution(path).uses:
            if use.kind == "member":
                keys = [("member", use.caller), ("owner", member_key(use.target, use.name))]
            elif use.kind in ("inherit", "implement"):
                keys = [("child", use.on), ("parent", use.target)]
            else:
                continue
            for key in keys:
                relations.setdefault(key, []).append(use)
        return relations

    def _read_parents(self, child: str) -> list[Use]:
        paths = dict.fromkeys([child.partition("\0")[0], *sorted(self._project.users(f"parents:{child}"))])
        return [use for path in paths for use in self._relations(path).get(("child", child), ())]

    def _read_children(self, parent: str) -> list[str]:
        paths = sorted(self._project.users(f"children:{parent}"))
        return [use.on for path in paths for use in self._relations(path).get(("parent", parent), ())]

    def _read_members(self, owner: str, name: str) -> list[Symbol]:
        path = owner.partition("\0")[0]
        family = self.family(path)
        found = self.symbols(f"{owner}{LANGUAGES[family].separator if family in LANGUAGES else '.'}{name}")
        if self.rules(path).closed_classes or any(symbol.kind != "declaration" for symbol in found):
            return found
        key = member_key(owner, name)
        apart = [
            symbol
            for file in sorted(self._project.users(key))
            for use in self._relations(file).get(("owner", key), ())
            for symbol in self.symbols(definition_id(file, use.caller))
        ]
        return list(dict.fromkeys(apart)) or found


def _reach(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> list[str]:
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:
        for following in step(node):
            if following not in seen:
                seen.add(following)
                order.append(following)
    return order
