"""Rust: the module tree that `mod` declares, the crates of a Cargo workspace, and paths through both."""

import re
from collections.abc import Iterator, Sequence

from ...graph.index import join, nearest, remembered
from ...graph.resolver import OUTSIDE, Module, Resolver, Target
from ...outline import Call, Import, Outline, Symbol
from ...paths import folder_of, folders_above
from ..manifests import read_manifest, strings, table

_CRATE_ROOT = re.compile(r"(?:^|/)(?:lib|main|build|(?:bin|tests|examples|benches)/[^/]+)\.rs$")
_OWNS_ITS_FOLDER = ("mod.rs", "lib.rs", "main.rs")


class RustResolver(Resolver):
    library_methods = frozenset(
        """as_ref as_str clone collect contains get insert into is_empty iter len map next
        push to_string unwrap""".split()  # noqa: SIM905
    )
    self_names = ("self", "Self")
    super_names = ()
    open_types = r"Cow|Pin|Ref|RefMut|\w+Guard"
    builtins = frozenset({"std", "core", "alloc", "Some", "Ok", "Err", "Box", "String", "Vec", "Option", "str", "drop"})
    inert_bases = frozenset({"Clone", "Copy", "Debug", "Default", "Display", "Drop", "Error", "From", "Send", "Sync"})

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        traits = {symbol.qualified_name for symbol in outline.symbols if symbol.role == "interface"}
        keys = {f"?rust:trait method:{symbol.name}" for symbol in outline.symbols if symbol.parent in traits}
        keys.update(_mod_key(found.module) for found in outline.imports if found.kind == "mod")
        return super().keys(family, path, outline) | keys

    @classmethod
    def is_exported(cls, symbol: Symbol, outline: Outline) -> bool:
        return symbol.public and not symbol.signature.startswith("pub(")

    def dispatches(self, owner: Symbol) -> bool:
        return owner.role == "interface"

    def makes_outside_object(self, chain: str) -> bool:
        return super().makes_outside_object(chain) and not re.match(r"(?:Arc|Box|Rc)\b", chain)

    def extension(self, path: str, call: Call) -> Target | None:
        """A trait can be implemented for any type, in any file."""
        return None if self.index.is_provided(f"?rust:trait method:{call.name}") else OUTSIDE

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        is_mod = found.kind == "mod"
        file = self._declared_file(path, found) if is_mod else self._walk(path, found.scope, _segments(found))[0]
        return [file] if file else ()

    def implied_links(self, path: str) -> Iterator[tuple[str, int]]:
        for reference in self.index.outline(path).references:
            if file := self._walk(path, reference.scope, reference.name.split("::"))[0]:
                yield file, reference.line

    def local_name(self, found: Import) -> str:
        """A module does not hide a function of its name, so `mod` binds nothing here: see `submodule`."""
        return "" if found.kind == "mod" else found.alias or found.name or found.module

    def target(self, path: str, found: Import) -> Target | None:
        file, target = self._walk(path, found.scope, _segments(found))
        return target if file else OUTSIDE

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if "::" in name or name in ("crate", "super"):
            return self._walk(path, scope, name.removeprefix("::").split("::"))[1]
        return self.names.lookup(path, scope, name)

    def submodule(self, module: Module, name: str) -> Module | None:
        (path,) = module.files
        if file := self._children(path).get((module.scope, name)):
            return Module((file,))
        inline = self.index.symbols(path).get(self.join(module.scope, name), ())
        return next((Module((path,), scope=s.qualified_name) for s in inline if s.kind == "module"), None)

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        return self.submodule(self._module_at(path, scope), name) or self._crate(path, name)

    def member_files(self, owner: Symbol, name: str) -> Sequence[str]:
        """An `impl` block may stand in any file that can name the type."""
        files = self.index.files_defining(self.family, self.join(owner.qualified_name, name))
        return [file for file in files[:50] if self.names.lookup(file, "", owner.name) == owner]

    def _walk(self, path: str, scope: str, segments: list[str]) -> tuple[str, Target | None]:
        """Follow a path. Gives the file of the last module on the way, if it is the project's, and where it ends."""
        first, *rest = segments
        target = self._start(path, scope, first, is_whole=not rest)
        file = target.path if isinstance(target, Symbol) else ""
        for number, name in enumerate(rest, 1):
            if not isinstance(target, Module):
                target = self.names.member(path, target, name)
                continue
            file = target.files[0]
            inner = self._parent(target) if name == "super" else self.submodule(target, name)
            if inner is None or (number == len(rest) and name != "super"):
                target = self.names.member(path, target, name)
            else:
                target = inner
        return (target.files[0] if isinstance(target, Module) else file), target

    def _start(self, path: str, scope: str, name: str, is_whole: bool) -> Target | None:
        here = self._module_at(path, scope)
        if name == "crate":
            return Module((self._crate_root(path),))
        if name in ("self", "super"):
            return here if name == "self" else self._parent(here)
        if module := self.submodule(here, name) or self._crate(path, name):
            return module
        found = None if is_whole and name[:1].islower() else self.names.lookup(path, scope, name)
        is_value = isinstance(found, Symbol) and found.kind not in ("class", "type", "module")
        return None if is_value else found

    def _module_at(self, path: str, scope: str) -> Module:
        symbols = self.index.symbols(path)
        while scope and not any(symbol.kind == "module" for symbol in symbols.get(scope, ())):
            scope = scope.rpartition("::")[0]
        return Module((path,), scope=scope)

    def _parent(self, module: Module) -> Module | None:
        if module.scope:
            return self._module_at(module.files[0], module.scope.rpartition("::")[0])
        return self._declaring(module.files[0])

    def _crate_root(self, path: str) -> str:
        seen: set[str] = set()
        while path not in seen and (parent := self._declaring(path)):
            seen.add(path)
            path = parent.files[0]
        if _CRATE_ROOT.search(path) or self.index.outline(path).entry_points:
            return path
        # No `mod` names it, or a macro does: take the crate whose folder it lies in.
        roots = (join(folder, name) for folder in folders_above(path) for name in ("lib.rs", "main.rs"))
        return self.index.first_file(roots) or path

    def _crate(self, path: str, name: str) -> Module | None:
        root = nearest(path, self._libraries().get(name, ()))
        return Module((root,)) if root else None

    def _declared_file(self, path: str, declaration: Import) -> str | None:
        folder, inline = folder_of(path), declaration.scope.replace("::", "/")
        own_folder = folder if path.rpartition("/")[2] in _OWNS_ITS_FOLDER else path.removesuffix(".rs")
        if declaration.module != declaration.name:
            return self.index.first_file([join(own_folder if inline else folder, inline, declaration.module)])
        # A crate root of any name, such as `tests/api.rs`, keeps its modules beside it.
        stems = (join(base, inline, declaration.name) for base in (own_folder, folder))
        return self.index.first_file(file for stem in stems for file in (f"{stem}.rs", f"{stem}/mod.rs"))

    @remembered
    def _children(self, path: str) -> dict[tuple[str, str], str]:
        """The file of each `mod name;` in a file, by the inline module that it stands in and its name."""
        children: dict[tuple[str, str], str] = {}
        for found in self.index.outline(path).imports:
            if found.kind == "mod" and (file := self._declared_file(path, found)):
                children.setdefault((found.scope, found.name), file)
        return children

    @remembered
    def _declaring(self, file: str) -> Module | None:
        for path in self.index.providers(_mod_key(file)):
            for (scope, _), child in self._children(path).items():
                if child == file:
                    return Module((path,), scope=scope)
        return None

    @remembered
    def _libraries(self) -> dict[str, list[str]]:
        """The root file of each library crate, by the name that code calls it."""
        libraries: dict[str, list[str]] = {}
        for file in self.index.ending_with("Cargo.toml"):
            manifest = read_manifest(self.index, file)
            library = table(manifest, "lib")
            names = strings([library.get("name"), table(manifest, "package").get("name")])
            roots = (join(folder_of(file), root) for root in strings([library.get("path"), "src/lib.rs"]))
            if names and (root := self.index.first_file(roots)):
                libraries.setdefault(names[0].replace("-", "_"), []).append(root)
        return libraries


def _segments(found: Import) -> list[str]:
    return [*found.module.split("::"), *([found.name] if found.name not in ("", "*") else [])]


def _mod_key(path_or_name: str) -> str:
    return "rust:mod:" + path_or_name.removesuffix(".rs").removesuffix("/mod").rpartition("/")[2]
