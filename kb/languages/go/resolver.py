"""Go: a package is a folder, found through `go.mod`. An import links the files that define what is used."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...graph.index import folder_of, folders_above, join, nearest
from ...graph.resolver import OUTSIDE, Module, Resolver, Target
from ...outline import Import, Symbol

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACEMENT = re.compile(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\.\S*)", re.MULTILINE)


class GoResolver(Resolver):
    self_names = ()
    super_names = ()
    builtins = frozenset(
        {"append", "cap", "clear", "close", "copy", "delete", "len", "make", "max", "min", "new", "panic", "recover"}
        | {"string", "byte", "rune", "int", "int64", "uint64", "float64"}
    )

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        package = self._package(path, found.module)
        if package is None:
            return ()
        prefix = "" if found.alias == "." else f"{found.alias or package.scope}."
        mentions = (reference.name for reference in self.index.outline(path).references)
        used = {name.removeprefix(prefix).partition(".")[0] for name in mentions if name.startswith(prefix)}
        defining = {file for name in used for file in self._defining(package, name)}
        return sorted(defining) or self._sources(package.folder or "")

    def implied_links(self, path: str) -> Iterator[tuple[str, int]]:
        outline, package = self.index.outline(path), self._own_package(path)
        own = self.index.symbols(path)
        for reference in outline.references:
            name = reference.name.partition(".")[0]
            if self.join(package.scope, name) not in own:
                yield from ((file, reference.line) for file in self._defining(package, name, path))
        packages = filter(None, [package, *(self._package(path, found.module) for found in outline.imports)])
        methods = {name for known in packages for name in self._method_names(known.folder or "")}
        for call in outline.calls:
            if call.receiver and call.name in methods:
                method = self.names.member(path, self.names.resolve(path, call.caller, call.receiver), call.name)
                if isinstance(method, Symbol):
                    yield method.path, call.line

    def local_name(self, found: Import) -> str:
        """By convention only; `ambient` finds a package of the project that is called otherwise."""
        if found.alias:
            return {".": "*", "_": ""}.get(found.alias, found.alias)
        return re.sub(r"[./]v\d+$", "", found.module).rpartition("/")[2].removeprefix("go-")

    def target(self, path: str, found: Import) -> Target | None:
        return self._package(path, found.module) or OUTSIDE

    def submodule(self, module: Module, name: str) -> Target | None:
        return self._only(module, name, "")

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        if found := self._only(self._own_package(path), name, path):
            return found
        packages = (self._package(path, found.module) for found in self.index.outline(path).imports if not found.alias)
        return next((package for package in packages if package and package.scope == name), None)

    def member_files(self, owner: Symbol, name: str) -> Sequence[str]:
        return self._definitions(folder_of(owner.path)).get(self.join(owner.qualified_name, name), ())

    def _only(self, package: Module, name: str, user: str) -> Symbol | None:
        """None where build tags choose between several definitions."""
        files = self._defining(package, name, user)
        return self.names.defined(files[0], self.join(package.scope, name)) if len(files) == 1 else None

    def _defining(self, package: Module, name: str, user: str = "") -> list[str]:
        files = self._definitions(package.folder or "").get(self.join(package.scope, name), ())
        return [file for file in files if user.endswith("_test.go") or not file.endswith("_test.go")]

    def _own_package(self, path: str) -> Module:
        symbols = self.index.outline(path).symbols
        return Module((), folder_of(path), symbols[0].name if symbols and symbols[0].kind == "module" else "")

    def _package(self, path: str, name: str) -> Module | None:
        places: list[str] = [join(folder_of(path), name)] if name.startswith(".") else []
        for module in [name, *folders_above(name)]:
            if root := nearest(path, (f"{folder}/go.mod" for folder in self._modules.get(module, ()))):
                places.append(join(folder_of(root), name[len(module) + 1 :]))
        places += [join(folder, "vendor", name) for folder in folders_above(path)]
        return next(filter(None, map(self._package_in, places)), None)

    def _package_in(self, folder: str) -> Module | None:
        if folder not in self._packages:
            # A generator script in `package main` may lie among a library's files.
            names = Counter(self._own_package(file).scope for file in self._sources(folder))
            name = max(names, key=lambda name: (name not in ("main", ""), names[name]), default=None)
            self._packages[folder] = None if name is None else Module((), folder, name)
        return self._packages[folder]

    def _sources(self, folder: str) -> list[str]:
        return [file for file in self.index.in_folder(folder) if file.endswith(".go") and not file.endswith("_test.go")]

    def _definitions(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._tables:
            table = self._tables[folder] = {}
            for file in self.index.in_folder(folder):
                for name in self.index.symbols(file) if self.index.family(file) == self.family else ():
                    table.setdefault(name, []).append(file)
        return self._tables[folder]

    def _method_names(self, folder: str) -> set[str]:
        return {name.rpartition(".")[2] for name in self._definitions(folder) if name.count(".") == 2}

    @cached_property
    def _packages(self) -> dict[str, Module | None]:
        return {}

    @cached_property
    def _tables(self) -> dict[str, dict[str, list[str]]]:
        return {}

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """The folders that each module path stands for."""
        modules: dict[str, list[str]] = {}
        for file in self.index.ending_with("go.mod"):
            text = self.index.text(file)
            for name, place in [*((name, ".") for name in _MODULE.findall(text)), *_REPLACEMENT.findall(text)]:
                modules.setdefault(name, []).append(join(folder_of(file), place))
        return modules or self._implied_module()

    def _implied_module(self) -> dict[str, list[str]]:
        """With no `go.mod` in the indexed folder: the path under which most imports lead back into it."""
        votes: Counter[str] = Counter()
        for path in sorted(self.index.files):
            for found in self.index.outline(path).imports if self.index.family(path) == self.family else ():
                for prefix in folders_above(found.module):
                    is_hosted = "." in prefix.partition("/")[0] and (prefix.count("/") > 1 or "github" not in prefix)
                    if is_hosted and self._sources(found.module[len(prefix) + 1 :]):
                        votes[prefix] += 1
        return {prefix: [""] for prefix, _ in votes.most_common(1)}
