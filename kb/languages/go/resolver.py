"""Go: a package is a folder, found through `go.mod`. An import links the files that define what is used."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...graph.index import join, last_part, nearest, remembered, sample
from ...graph.resolver import OUTSIDE, Module, Resolver, Target
from ...outline import Import, Outline, Symbol
from ...paths import folder_of, folders_above

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACEMENT = re.compile(r"^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\.\S*)", re.MULTILINE)


class GoResolver(Resolver):
    implicit_names = "main|init"
    modules_are_values = False
    library_methods = frozenset(
        """Add Close Done Err Error Get Len Lock Read Set String Unlock Wait Write""".split()  # noqa: SIM905
    )
    open_types = "Closer|Handler|ReadCloser|Reader|Stringer|WriteCloser|Writer"
    self_names = ()
    super_names = ()
    builtins = frozenset(
        {"append", "cap", "clear", "close", "copy", "delete", "len", "make", "max", "min", "new", "panic", "recover"}
        | {"string", "byte", "rune", "int", "int64", "uint64", "float64"}
    )

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        folder = folder_of(path)
        interfaces = {symbol.qualified_name for symbol in outline.symbols if symbol.role == "interface"}
        methods = [symbol for symbol in outline.symbols if symbol.kind == "method"]
        return (
            {f"go:definition:{folder}:{symbol.qualified_name}" for symbol in outline.symbols}
            | {f"go:methods:{folder}:{method.parent}" for method in methods}
            | {f"go:interface:{method.name}" for method in methods if method.parent in interfaces}
        )

    @classmethod
    def is_exported(cls, symbol: Symbol, outline: Outline) -> bool:
        """A method with a capital letter may also satisfy an interface of another module."""
        is_closed = symbol.qualified_name.startswith("main.") or "/internal/" in f"/{symbol.path}"
        return (symbol.public and (symbol.kind == "method" or not is_closed)) or symbol.doc.startswith("export ")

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
        imported = filter(None, (self._package(path, found.module) for found in outline.imports))
        folders = {known.folder for known in (package, *imported)}
        for call in outline.calls:
            if call.receiver:
                method = self.names.member(path, self.names.resolve(path, call.caller, call.receiver), call.name)
                if (
                    isinstance(method, Symbol)
                    and method.kind in ("method", "property")
                    and folder_of(method.path) in folders
                ):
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
        return self._definitions(folder_of(owner.path), self.join(owner.qualified_name, name))

    def dispatches(self, owner: Symbol) -> bool:
        return owner.role == "interface"

    def makes_outside_object(self, chain: str) -> bool:
        return last_part(chain).startswith("New")

    def implemented(self, owner: Symbol) -> Iterator[Symbol]:
        if owner.role == "interface":
            return
        files = self.index.providers(f"go:methods:{folder_of(owner.path)}:{owner.qualified_name}")
        own = {s.name for file in files for s in self.index.outline(file).symbols if s.parent == owner.qualified_name}
        for file in sorted({file for name in own for file in self.index.providers(f"go:interface:{name}")}):
            for interface in self.index.outline(file).symbols:
                required = self._required_methods(interface) if interface.role == "interface" else []
                if any(method.name in own for method in required) and all(self._has(owner, m) for m in required):
                    yield interface

    def _only(self, package: Module, name: str, user: str) -> Symbol | None:
        """None where build tags choose between several definitions."""
        files = self._defining(package, name, user)
        return self.names.defined(files[0], self.join(package.scope, name)) if len(files) == 1 else None

    def _defining(self, package: Module, name: str, user: str = "") -> list[str]:
        files = self._definitions(package.folder or "", self.join(package.scope, name))
        return [file for file in files if user.endswith("_test.go") or not file.endswith("_test.go")]

    def _own_package(self, path: str) -> Module:
        symbols = self.index.outline(path).symbols
        return Module((), folder_of(path), symbols[0].name if symbols and symbols[0].kind == "module" else "")

    @remembered
    def _package(self, path: str, name: str) -> Module | None:
        places: list[str] = [join(folder_of(path), name)] if name.startswith(".") else []
        for module in [name, *folders_above(name)]:
            if root := nearest(path, (f"{folder}/go.mod" for folder in self._modules().get(module, ()))):
                places.append(join(folder_of(root), name[len(module) + 1 :]))
        places += [join(folder, "vendor", name) for folder in folders_above(path)]
        return next(filter(None, map(self._package_in, places)), None)

    @remembered
    def _package_in(self, folder: str) -> Module | None:
        # A generator script in `package main` may lie among a library's files.
        names = Counter(self._own_package(file).scope for file in sample(self._sources(folder)))
        name = max(names, key=lambda name: (name not in ("main", ""), names[name]), default=None)
        return None if name is None else Module((), folder, name)

    def _sources(self, folder: str) -> list[str]:
        return [file for file in self.index.in_folder(folder) if file.endswith(".go") and not file.endswith("_test.go")]

    def _definitions(self, folder: str, qualified_name: str) -> Sequence[str]:
        return self.index.providers(f"go:definition:{folder}:{qualified_name}")

    @remembered
    def _required_methods(self, interface: Symbol) -> list[Symbol]:
        """Nothing if it embeds an interface from outside, whose methods are not known."""
        lineage = self.names.lineage(interface)
        return [
            symbol
            for ancestor in (filter(None, lineage) if None not in lineage else ())
            for symbol in self.index.outline(ancestor.path).symbols
            if symbol.kind == "method" and symbol.parent == ancestor.qualified_name
        ]

    def _has(self, owner: Symbol, required: Symbol) -> bool:
        method = self.names.member(owner.path, owner, required.name)
        return (
            isinstance(method, Symbol)
            and method.kind == "method"
            and (method.parameters, last_part(method.type)) == (required.parameters, last_part(required.type))
            and (required.public or folder_of(required.path) == folder_of(method.path))
        )

    @remembered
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
        for path in sample(self.index.with_extension(".go")):
            for found in self.index.outline(path).imports:
                for prefix in folders_above(found.module):
                    is_hosted = "." in prefix.partition("/")[0] and (prefix.count("/") > 1 or "github" not in prefix)
                    if is_hosted and self._sources(found.module[len(prefix) + 1 :]):
                        votes[prefix] += 1
        return {prefix: [""] for prefix, _ in votes.most_common(1)}
