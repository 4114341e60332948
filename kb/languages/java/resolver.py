"""Java: a type is found by the package that its file declares, wherever the file lies."""

from collections.abc import Sequence
from itertools import accumulate

from ...graph.index import last_part, nearest, remembered
from ...graph.resolver import OUTSIDE, Namespace, Resolver, Target
from ...outline import Import, Outline, Symbol


class JavaResolver(Resolver):
    closed_classes = True
    methods_are_values = False
    implicit_names = r"main|toString|equals|hashCode|clone|finalize|(read|write)(Object|Resolve|Replace|ObjectNoData)"
    library_methods = frozenset(
        """add append clear close contains equals filter forEach get getClass hashCode isEmpty iterator length map
        next put remove size stream toString""".split()  # noqa: SIM905
    )
    open_types = "AutoCloseable|Callable|Closeable|Comparable|Comparator|Object|Runnable"
    implicit_self = True
    global_names = True
    exact_arity = True
    variables_hide_functions = False
    builtins = frozenset(
        """Appendable AutoCloseable Boolean Byte CharSequence Character Class ClassLoader Comparable Double Enum Error
        Exception Float IllegalArgumentException IllegalStateException Integer Iterable Long Math Number Object Package
        Process Runnable Runtime RuntimeException Short String StringBuffer StringBuilder System Thread ThreadLocal
        Throwable UnsupportedOperationException""".split()  # noqa: SIM905
    )
    inert_bases = frozenset({"Object", "Serializable", "Cloneable", "Comparable", "Runnable", "AutoCloseable"})

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        """Only types are looked up by their full names. A new file in a package then concerns few others."""
        types = tuple(symbol for symbol in outline.symbols if symbol.kind == "class")
        packages = {f"?java:package:{symbol.name}" for symbol in outline.symbols if symbol.kind == "module"}
        return super().keys(family, path, Outline(types)) | packages

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        if outermost := self._outermost_type(path, found.module):
            return [outermost.path]
        # A whole package: the types that are used say which of its files count.
        return None if found.name == "*" and self.index.is_provided(f"?java:package:{found.module}") else ()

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
        prefix, files = self._files_of(name)
        # Where several modules of a build define it, the importer's own is meant.
        return self.names.defined(nearest(path, files) or files[0], prefix) if files else None

    @remembered
    def _files_of(self, name: str) -> tuple[str, Sequence[str]]:
        prefixes = accumulate(name.split("."), self.join)
        found = ((prefix, self.index.files_defining(self.family, prefix)) for prefix in prefixes)
        return next(((prefix, files) for prefix, files in found if files), ("", ()))
