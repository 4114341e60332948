"""The names that one file binds other than by defining them, by scope."""

from ..outline import Import, Outline
from .resolver import Resolver


class Bindings:
    def __init__(self, outline: Outline, resolver: Resolver) -> None:
        self.variables = {(found.scope, found.name): found for found in outline.variables}
        self.renamed_exports = {found.name: found.local for found in outline.exports if found.name != found.local}
        self.imports: dict[tuple[str, str], list[Import]] = {}
        for found in outline.imports:
            if name := resolver.local_name(found):
                self.imports.setdefault((found.scope, name), []).append(found)
        self.parents: dict[str, list[str]] = {}
        for parent in outline.parents:
            self.parents.setdefault(parent.child, []).append(parent.name)
