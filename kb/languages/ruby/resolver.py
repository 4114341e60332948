"""Ruby: `require` on the load path, and constants, which every loaded file shares."""

import re
from collections.abc import Sequence

from ...graph.index import join, nearest
from ...graph.resolver import OUTSIDE, Resolver, Target
from ...outline import Call, Import, Outline
from ...paths import folder_of, folders_above

_ADDED_TO_OTHERS = re.compile(r"Array|Hash|Object|String|.*::(?:Class|Instance)Methods")
_LOAD_PATH = ("lib", "test", "spec", "app", "")


class RubyResolver(Resolver):
    duck_typed = True
    modules_are_values = False
    initializers = ("initialize",)
    implicit_names = (
        r"initialize\w*|method_missing|respond_to_missing\?|included|extended|inherited|prepended"
        r"|to_\w+|inspect|each|hash|eql\?|call|\W+"
    )
    library_methods = frozenset(
        """each empty? fetch first include? join key? keys last length map merge push select size split to_s""".split()  # noqa: SIM905
    )
    self_names = ("self",)
    constructors = ("new",)
    builtins = frozenset(
        {"puts", "print", "raise", "format", "loop", "lambda", "proc", "warn", "sleep", "block_given?"}
    )
    inert_bases = frozenset({"Comparable", "Forwardable", "Singleton", "Object", "Concern"})
    implicit_self = True
    global_names = True
    nested_namespaces = True
    variables_hide_functions = False

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        added = {f"?ruby:added:{s.name}" for s in outline.symbols if _ADDED_TO_OTHERS.fullmatch(s.parent)}
        return super().keys(family, path, outline) | added

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        tail = found.module if found.module.endswith((".rb", ".rake", ".ru")) else f"{found.module}.rb"
        if found.kind == "relative":
            candidates = [join(folder_of(path), tail)]
        elif tail.startswith("."):  # from the folder that the program is run in
            candidates = [join(folder, tail) for folder in folders_above(path)]
        else:
            # `require "json"` in `lib/app/json.rb` means the library, so a folder inside `lib` is no root.
            above = [folder for folder in folders_above(path) if "lib" not in folder.split("/")]
            candidates = [join(folder, root, tail) for folder in above for root in _LOAD_PATH]
            candidates += filter(None, [nearest(path, self.index.ending_with(f"lib/{tail}"))])
        file = self.index.first_file(candidate for candidate in candidates if candidate != path)
        return [file] if file else ()

    def extension(self, path: str, call: Call) -> Target | None:
        """The project may reopen a class of Ruby's own, or mix methods into any class at run time."""
        return None if self.index.is_provided(f"?ruby:added:{call.name}") else OUTSIDE

    def visible(self, path: str, qualified_name: str, files: Sequence[str]) -> Sequence[str]:
        """A constant can be loaded on demand. A method outside any class is there only if its file was required."""
        first = self.names.defined(files[0], qualified_name) if files else None
        if first and first.kind == "function" and not first.parent:
            return [file for file in files if file in self.imported_files(path)]
        snake = qualified_name.replace("::", "/").lower()
        named = [file for file in files if f"/{file}".replace("_", "").endswith(f"/{snake}.rb")]
        return super().visible(path, qualified_name, named or files)
