"""Python: relative imports, packages with or without `__init__.py`, and the folders that can be on its path."""

import builtins
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...graph.index import join, last_part, nearest, remembered, sample
from ...graph.resolver import OUTSIDE, Module, Resolver, Target
from ...outline import Import, Outline, Symbol
from ...paths import folder_of, folders_above, is_test

FIXTURES = "<fixtures>"
"""The receiver of a read by which pytest fills a parameter."""

_SOURCE_FOLDERS = ("", "src", "lib")
_BUILT_IN_TYPES = (bytes, dict, list, set, str, tuple)
_MAKERS = {"defaultdict", "deque", "open", "re.compile", "sorted", "getLogger", "logging.getLogger"}.union(
    kind.__name__ for kind in _BUILT_IN_TYPES
)
_STAND_IN = re.compile(r"Proxy|Lazy|Mock|TypeVar|NewType|Depends|Field|ForeignKey")
"""Classes whose objects pass for those of another."""


class PythonResolver(Resolver):
    duck_typed = True
    closed_classes = True
    initializers = ("__new__", "__init__", "__post_init__")
    implicit_names = r"__\w+__|_\w+_|main|pytest_\w+"
    library_methods = frozenset(name for kind in (*_BUILT_IN_TYPES, io.TextIOWrapper) for name in dir(kind))
    self_names = ("self",)
    catch_all = "__getattr__"
    open_types = "Any|object|Union|Annotated|IO|TextIO|BinaryIO|BytesIO|StringIO"
    builtins = frozenset(vars(builtins))
    inert_bases = frozenset({"object", "ABC", "Generic", "Protocol"})

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        """No name is global, so none needs a key."""
        return {f"?python:folder:{folder}" for folder in folders_above(path) if path.endswith((".py", ".pyi"))}

    @classmethod
    def loaded_for(cls, path: str, others: Iterable[str]) -> Iterable[str]:
        """A package is loaded before its modules, and pytest's `conftest.py` before the tests below it."""
        name = path.rpartition("/")[2]
        if name not in ("__init__.py", "conftest.py"):
            return ()
        below = (other for other in others if other.startswith(path.removesuffix(name)) and other.endswith(".py"))
        return below if name == "__init__.py" else filter(is_test, below)

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        module = self._module(path, found.module)
        if module is None:
            return ()
        submodule = self.submodule(module, found.name) if found.name not in ("", "*") else None
        return (submodule or module).files or None

    def used_files(self, path: str) -> Iterator[tuple[str, int]]:
        """`import a` and then `a.b.f()`, where `a.b` is a module."""
        for read in self.index.outline(path).reads:
            if read.receiver and isinstance(owner := self.names.resolve(path, read.scope, read.receiver), Module):
                module = self.submodule(owner, read.name)
                if module and module == self.names.member(path, owner, read.name):
                    yield from ((file, read.line) for file in module.files)

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if name != FIXTURES:
            return super().first_name(path, scope, name)
        shared = (join(folder, "conftest.py") for folder in folders_above(path))
        return Module((path, *filter(self.index.exists, shared)))

    def is_structural(self, owner: Symbol) -> bool:
        return any(last_part(base) == "Protocol" for base in owner.bases)

    def makes_outside_object(self, chain: str) -> bool:
        name = last_part(chain.removesuffix("()"))
        return chain[:-2] in _MAKERS or (super().makes_outside_object(chain) and not _STAND_IN.search(name))

    def local_name(self, found: Import) -> str:
        return found.alias or found.name or found.module.partition(".")[0]

    def target(self, path: str, found: Import) -> Target | None:
        binds_top_package = not (found.name or found.alias)
        module = self._module(path, found.module.partition(".")[0] if binds_top_package else found.module)
        if module is None:
            return OUTSIDE
        if found.name in ("", "*"):
            return module
        if path in module.files:  # `from . import x` inside `__init__.py`
            return self.submodule(module, found.name)
        return self.names.member(path, module, found.name)

    def offers(self, target: Target, name: str) -> bool:
        if not isinstance(target, Module) or not target.files:
            return False
        exports = self.index.outline(target.files[0]).exports
        return any(export.name == name for export in exports) if exports else not name.startswith("_")

    def submodule(self, module: Module, name: str) -> Module | None:
        return None if module.folder is None else self._at(module.folder, name)

    @remembered
    def _module(self, path: str, name: str) -> Module | None:
        dotted = name.lstrip(".")
        if dots := len(name) - len(dotted):
            return self._at(join(folder_of(path), *[".."] * (dots - 1)), dotted)
        top, _, rest = dotted.partition(".")
        found = [module for root in self._roots(path, top) if (module := self._at(root, dotted))]
        if top == self._own_name() and (module := self._at("", rest)):
            found.insert(0, module)
        if regular := next((module for module in found if module.files and path not in module.files), None):
            return regular
        # A bare folder is a package only if it holds Python; `docker/` must not stand in for the library.
        return next((module for module in found if self._holds_python(module.folder)), None)

    @remembered
    def _at(self, root: str, dotted: str) -> Module | None:
        stem = "/".join(filter(None, [root, *dotted.split(".")]))
        inside = f"{stem}/" if stem else ""
        if file := self.index.first_file([f"{inside}__init__.py", f"{inside}__init__.pyi"]):
            return Module((file,), stem)
        if dotted and (file := self.index.first_file([f"{stem}.py", f"{stem}.pyi"])):
            return Module((file,))
        return Module((), stem) if self.index.is_folder(stem) else None

    def _roots(self, path: str, top: str) -> Iterator[str]:
        folder = folder_of(path)
        is_script = bool(self.index.outline(path).entry_points)
        if top in sys.stdlib_module_names:
            if (is_script or not folder) and not self._is_package(folder):
                yield folder
            return
        for above in folders_above(path):
            if not self._is_package(above):
                yield from (
                    join(above, source) for source in _SOURCE_FOLDERS if not self._is_package(join(above, source))
                )
        if package := nearest(path, self._top_packages(top)):
            yield folder_of(package)
        if is_script:
            yield folder
        if self._is_package("") and not self._own_name():
            yield ""

    def _is_package(self, folder: str) -> bool:
        return self.index.exists(f"{folder}/__init__.py" if folder else "__init__.py")

    def _holds_python(self, folder: str | None) -> bool:
        return folder is not None and self.index.is_provided(f"?python:folder:{folder}")

    @remembered
    def _top_packages(self, name: str) -> list[str]:
        folders = map(folder_of, self.index.ending_with(f"{name}/__init__.py"))
        return [folder for folder in folders if not any(map(self._is_package, folders_above(folder)))]

    @remembered
    def _own_name(self) -> str:
        """When the indexed folder is itself a package: the name under which nearly all imports lead back into it."""
        if not self._is_package(""):
            return ""
        offered = {self.local_name(found) for found in self.index.outline("__init__.py").imports}
        offered.update(self.index.symbols("__init__.py"))
        hits: Counter[str] = Counter()
        misses: Counter[str] = Counter()
        for path in sample(self.index.with_extension(".py")):
            for found in self.index.outline(path).imports:
                top, _, rest = found.module.partition(".")
                if top and top not in sys.stdlib_module_names and (rest or found.name) and not self._at("", top):
                    leads_back = self._at("", rest or found.name) or (not rest and found.name in offered)
                    (hits if leads_back else misses)[top] += 1
        return next((top for top, count in hits.most_common() if count > 20 * misses[top]), "")
