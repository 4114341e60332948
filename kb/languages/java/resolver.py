"""Java: a type is found by the package that its file declares, wherever the file lies."""

from collections.abc import Sequence

from ...graph.index import last_part, nearest
from ...graph.resolver import OUTSIDE, Namespace, Resolver, Target
from ...outline import Import, Symbol


class JavaResolver(Resolver):
    implicit_self = True
    global_names = True
    exact_arity = True
    variables_hide_functions = False
    builtins = frozenset(
        {"String", "StringBuilder", "System", "Math", "Thread", "Class"}
        | {"Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Short"}
    )
    inert_bases = frozenset({"Object", "Serializable", "Cloneable", "Comparable", "Runnable", "AutoCloseable"})

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        if outermost := self._outermost_type(path, found.module):
            return [outermost.path]
        # A whole package: the types that are used say which of its files count.
        return None if found.name == "*" and self.index.files_defining(self.family, found.module) else ()

    def local_name(self, found: Import) -> str:
        return found.name or last_part(found.module)

    def target(self, path: str, found: Import) -> Target | None:
        outermost = self._outermost_type(path, found.module)
        if outermost is None:
            return Namespace(found.module) if found.name == "*" else OUTSIDE
        target: Target | None = outermost
        for member in found.module.removeprefix(outermost.qualified_name).split(".")[1:]:
            target = self.names.member(path, target, member)
        return target

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if name in ("this", "super") and "anonymous" in scope.split(".")[:-1]:
            return None
        return super().first_name(path, scope, name)

    def _outermost_type(self, path: str, name: str) -> Symbol | None:
        parts = name.split(".")
        for length in range(1, len(parts) + 1):
            prefix = ".".join(parts[:length])
            files = self.index.files_defining(self.family, prefix)
            if files and (first := self.names.defined(files[0], prefix)) and first.kind == "class":
                # Where several modules of a build define it, the importer's own is meant.
                return self.names.defined(nearest(path, files) or files[0], prefix)
        return None
