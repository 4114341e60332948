"""C and C++: a file sees what it includes, and a declared function is the one definition that the linker would find."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ...graph.index import join, last_part, nearest, remembered
from ...graph.resolver import OUTSIDE, Namespace, Resolver, Target
from ...outline import Import, Outline, Symbol
from ...paths import folder_of, folders_above

_INCLUDE_FOLDERS = ("include", "inc", "src", "lib", "")
_STANDARD_HEADER = re.compile(
    r"(?:sys|linux|net|netinet|arpa)/.*|(?:std\w+|assert|complex|ctype|direct|dirent|dlfcn|endian|err|errno|error|fcntl"
    r"|features|fenv|float|fnmatch|getopt|glob|grp|iconv|inttypes|io|libgen|limits|link|locale|malloc|math|memory|netdb"
    r"|paths|poll|process|pthread|pwd|regex|sched|search|semaphore|setjmp|signal|spawn|strings?|syslog|termios|threads"
    r"|time|unistd|util|utime|wchar|wctype|windows|winsock2?)\.h"
)
_CALLED_BY_LINKER = re.compile(r"__attribute__.*\b(?:constructor|destructor|used|section|interrupt)\b|dllexport")


class CResolver(Resolver):
    implicit_names = r"w?main|WinMain|DllMain|~.*|operator\b.*|begin|end"
    library_methods = frozenset(
        """append at back begin c_str clear count data emplace_back empty end erase find front get insert length
        pop_back push_back release reserve reset resize size str substr swap""".split()  # noqa: SIM905
    )
    super_names = ()
    modules_are_values = False
    builtins = frozenset({"std"})
    inert_bases = frozenset({"enable_shared_from_this", "noncopyable"})
    open_types = r"optional|\w*iterator|\w+_ptr|Q\w*Pointer"
    implicit_self = True
    global_names = True
    nested_namespaces = True

    @classmethod
    def is_private(cls, symbol: Symbol) -> bool:
        """A `static` function, unless it stands in a header, which any file may include."""
        return symbol.kind == "function" and not symbol.public and ".h" not in PurePosixPath(symbol.path).suffix

    @classmethod
    def is_exported(cls, symbol: Symbol, outline: Outline) -> bool:
        return symbol.name.startswith(("Java_", "PyInit_", "luaopen_")) or bool(
            _CALLED_BY_LINKER.search(symbol.signature)
        )

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        return super().keys(family, path, outline) | {f"c:enumerator:{name}" for name in _enumerators(outline)}

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        """The members of a plain enum are seen outside it."""
        files = self.index.providers(f"c:enumerator:{name}")
        unit = self._included_by(path) if files else ()
        seen = [file for file in files if file in unit]
        return self._enumerators_in(seen[0])[name] if len(seen) == 1 else None

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        if found.kind == "using":
            return None
        header = found.module.replace("\\", "/")
        beside = [join(folder_of(path), header)] if found.kind != "system" else []
        usual = [join(folder, name, header) for folder in folders_above(path) for name in _INCLUDE_FOLDERS]
        if found.kind == "system":  # a project's `src/time.h` is not `<time.h>`
            is_standard = "." not in header or _STANDARD_HEADER.fullmatch(header)
            elsewhere = self.index.ending_with(f"include/{header}" if is_standard else header)
            file = nearest(path, [file for file in elsewhere if file != path])
        else:
            file = self.index.first_file(beside + usual) or nearest(path, self.index.ending_with(join(header)))
        return [file] if file else ()

    def local_name(self, found: Import) -> str:
        return (found.alias or found.name or last_part(found.module)) if found.kind == "using" else ""

    def target(self, path: str, found: Import) -> Target | None:
        scope = found.scope
        while True:
            name = self.join(scope, found.module.removeprefix("::"))
            if (found.name or found.alias) and self.index.is_namespace(self.family, name):
                return Namespace(name)
            if target := self.names.global_name(path, name):
                return target
            if not scope:
                return OUTSIDE
            scope = scope.rpartition("::")[0]

    def visible(self, path: str, qualified_name: str, files: Sequence[str]) -> Sequence[str]:
        unit = self._included_by(path)
        included = [file for file in files if file in unit]
        kinds = {symbol.kind for file in included[:8] if (symbol := self.names.defined(file, qualified_name))}
        # A namespace is all its parts; prototypes all stand for one function.
        return [] if "module" in kinds else included[:1] if kinds == {"declaration"} else included

    def implementation(self, path: str, callee: Symbol) -> Symbol | None:
        if callee.kind != "declaration":
            return callee
        bodies = self._bodies(callee)
        stem = PurePosixPath(callee.path).stem
        for closer in ([path], [file for file in bodies if PurePosixPath(file).stem == stem], list(bodies)):
            if len(closer) == 1 and closer[0] in bodies:
                return bodies[closer[0]]
        return None if bodies else callee  # with several, only the build knows which is linked

    @remembered
    def _bodies(self, declaration: Symbol) -> dict[str, Symbol]:
        """After `using namespace a`, the body of `a::B::f` is written as `B::f`."""
        parts = declaration.qualified_name.split("::")
        for start in range(max(1, len(parts) - 1)):
            name = "::".join(parts[start:])
            bodies = {
                file: symbol
                for file in self.index.files_defining(self.family, name)
                for symbol in self.index.symbols(file)[name]
                if symbol.kind in ("function", "method") and (symbol.public or file == declaration.path)
            }
            if bodies:
                return bodies
        return {}

    @remembered
    def _enumerators_in(self, path: str) -> dict[str, Symbol]:
        return _enumerators(self.index.outline(path))

    @remembered
    def _included_by(self, path: str) -> set[str]:
        seen, waiting = {path}, [path]
        while waiting:
            fresh = self.imported_files(waiting.pop()) - seen
            seen |= fresh
            waiting += fresh
        return seen


def _enumerators(outline: Outline) -> dict[str, Symbol]:
    enums = {s.qualified_name for s in outline.symbols if s.role == "enum" and "enum class" not in s.signature}
    return {symbol.name: symbol for symbol in outline.symbols if symbol.parent in enums}
