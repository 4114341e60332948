"""PHP: a class is found by Composer's PSR-4 map, or else by the namespace that its file declares."""

from collections.abc import Sequence

from ...graph.index import join, last_part, nearest, remembered
from ...graph.resolver import OUTSIDE, Namespace, Resolver, Target
from ...outline import Import, Symbol
from ...paths import folder_of, folders_above
from ..manifests import read_manifest, strings, table


class PhpResolver(Resolver):
    ignores_case = True
    duck_typed = True
    modules_are_values = False
    closed_classes = True
    methods_are_values = False
    initializers = ("__construct",)
    implicit_names = r"__\w+|jsonSerialize|offset[A-Z]\w+|getIterator|count|(stream|dir)_\w+|url_stat"
    library_methods = frozenset(
        {"bindParam", "bindValue", "execute", "fetch", "fetchAll", "format", "prepare", "query"}
    )
    self_names = ("$this", "self", "static", "__CLASS__")
    super_names = ("parent",)
    global_names = True
    open_types = r"\w+Interface"
    inert_bases = frozenset({"Countable", "Stringable", "JsonSerializable", "ArrayAccess", "IteratorAggregate"})

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        file = self._included(path, found) if found.kind else self._declaring(path, found.module)
        if file:
            return [file]
        return None if not found.kind and self.index.is_namespace(self.family, found.module) else ()

    def local_name(self, found: Import) -> str:
        return "" if found.kind else found.alias or last_part(found.module)

    def target(self, path: str, found: Import) -> Target | None:
        if file := self._declaring(path, found.module):
            return self.names.defined(file, found.module)
        return Namespace(found.module) if self.index.is_namespace(self.family, found.module) else OUTSIDE

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        owner, *members = name.split("::")
        target = self.names.qualified_in_scope(path, scope, owner)
        if target is None and "\\" in owner:  # a string's name is full, though it has no `\` in front
            target = self.names.global_name(path, owner) or self.ambient(path, scope, last_part(owner))
        for member in members:
            target = self.names.member(path, target, member.lstrip("$"))
        return target

    def initializers_of(self, made: Symbol) -> Sequence[str]:
        """Until PHP 8, a method with the name of its class was the constructor, outside namespaces."""
        return self.initializers if made.parent else (*self.initializers, made.name)

    @remembered
    def likely_class(self, receiver: str) -> Symbol | None:
        """A container or a loader hands out `$this->orderModel` by the name of its class."""
        _, is_property, name = receiver.rpartition(".")
        name = name[:1].upper() + name[1:]
        files = self.index.providers(f"name:{name}") if is_property else ()
        classes = [s for file in files for s in self.index.outline(file).symbols if (s.name, s.kind) == (name, "class")]
        return classes[0] if len(classes) == 1 else None

    def _declaring(self, path: str, name: str) -> str | None:
        for prefix, folder in self._autoloaded():
            file = join(folder, name.removeprefix(prefix).replace("\\", "/") + ".php")
            if name.startswith(prefix) and self.index.exists(file):
                return file
        files = self.index.files_defining(self.family, name)
        first = self.names.defined(files[0], name) if files else None
        return nearest(path, files) if isinstance(first, Symbol) and first.kind != "module" else None

    def _included(self, path: str, found: Import) -> str | None:
        if found.kind == "tail":
            files = self.index.ending_with(found.module.lstrip("./"))
            return files[0] if len(files) == 1 else None
        # A plain path is also tried from the folder of the script that was started, which lies above.
        folders = [folder_of(path)] if found.module.startswith(".") else folders_above(path)
        return self.index.first_file(join(folder, found.module) for folder in folders)

    @remembered
    def _autoloaded(self) -> list[tuple[str, str]]:
        """Namespace prefixes with their folders, longest first."""
        roots: list[tuple[str, str]] = []
        for file in self.index.ending_with("composer.json"):
            manifest = read_manifest(self.index, file)
            for section in ("autoload", "autoload-dev"):
                for prefix, folders in table(manifest, section, "psr-4").items():
                    roots += [(prefix, join(folder_of(file), folder)) for folder in strings(folders)]
        return sorted(roots, key=lambda root: -len(root[0]))
