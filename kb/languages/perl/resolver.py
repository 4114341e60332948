"""Perl: `@INC` as `use lib` and the project's layout suggest it, packages by name, and Exporter."""

import re
from collections.abc import Iterator, Sequence

from ...graph.index import join, nearest
from ...graph.resolver import OUTSIDE, Module, Namespace, Resolver, Target
from ...outline import Import, Outline, Symbol
from ...paths import folders_above

_PRAGMAS = frozenset(
    """attributes autodie base bigint bignum bytes charnames diagnostics experimental feature fields integer lib locale
    mro open overload overloading parent re strict subs utf8 vars version warnings warnings::register""".split()  # noqa: SIM905
)


class PerlResolver(Resolver):
    duck_typed = True
    modules_are_values = False
    initializers = ("BUILDARGS", "BUILD")
    implicit_names = (
        r"AUTOLOAD|BUILD\w*|CLEAR|CLONE\w*|CLOSE|DELETE|DEMOLISH|DESTROY|EXISTS|FETCH\w*|(FIRST|NEXT)KEY|PRINTF?"
        r"|READ\w*|STOR\w+|TIE\w+|TO_JSON|UNTIE|WRITE|(un)?import|handler|_(build|trigger|coerce)_\w+"
        r"|BINMODE|EOF|EXTEND|FILENO|FREEZE|GETC|MODIFY_\w+|OPEN|POP|PUSH|SCALAR|SEEK|(UN)?SHIFT|SPLICE|TELL|THAW"
    )
    library_methods = frozenset(
        """begin_work bind_param can close commit connect disconnect do errstr execute fetch fetchall_arrayref
        fetchrow_array fetchrow_arrayref fetchrow_hashref finish isa last_insert_id prepare prepare_cached print quote
        quote_identifier rollback selectall_arrayref selectall_hashref selectcol_arrayref selectrow_array
        selectrow_arrayref selectrow_hashref""".split()  # noqa: SIM905
    )
    self_names = ("$self", "$class", "$this", "__PACKAGE__")
    super_names = ("SUPER",)
    constructors = ("new", "TIEARRAY", "TIEHANDLE", "TIEHASH", "TIESCALAR")
    inert_bases = frozenset({"Exporter", "DynaLoader"})
    open_classes = True
    importer = "import"

    @classmethod
    def is_exported(cls, symbol: Symbol, outline: Outline) -> bool:
        """An attribute such as Catalyst's `:Path` hands a sub to a framework."""
        return super().is_exported(symbol, outline) or bool(re.search(r"(?<!:):\s*[A-Z]\w", symbol.signature))

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        if found.kind == "path" or found.module in _PRAGMAS:
            return None
        tail = found.module if found.kind == "file" else found.module.replace("::", "/") + ".pm"
        file = self.index.first_file(join(root, tail) for root in self._library_folders(path))
        if found.kind == "file":
            beside = (join(folder, tail) for folder in folders_above(path))
            file = file or self.index.first_file(beside) or nearest(path, self.index.ending_with(join(tail)))
        elif file is None:
            # `Mojo/JSON.pm` ends like `JSON.pm`: a file counts if it declares the package, or lies where Perl looks.
            candidates = self.index.ending_with(tail)
            declaring = [file for file in candidates if found.module in self.index.symbols(file)]
            usual = filter(self._declares_no_package, _usual_places(path, tail))
            file = nearest(path, declaring) or self.index.first_file(usual)
        if file:
            return [file]
        return None if self._declared_for(path, found) else ()

    def used_files(self, path: str) -> Iterator[tuple[str, int]]:
        outline = self.index.outline(path)
        named = [
            (call.receiver.partition(".")[0] or call.name.rpartition("::")[0], call.line) for call in outline.calls
        ]
        named += [(read.receiver, read.line) for read in outline.reads]
        for name, line in named:
            package = self.index.once(self.names.global_name, path, name) if name not in ("", "main") else None
            if isinstance(package, Symbol) and package.kind in ("class", "module"):
                yield package.path, line

    def makes_outside_object(self, chain: str) -> bool:
        """Any class method, such as `DBI->connect`."""
        return chain[:1].isupper() and chain.count(".") == 1 and "()" not in chain[:-2]

    def target(self, path: str, found: Import) -> Target | None:
        files = self.files(path, found)
        if files and found.kind == "file":
            return Module(tuple(files))
        package = self.names.defined(files[0] if files else path, found.module)
        if package is None:
            return OUTSIDE
        if found.name != "*":
            own = self.names.member(path, package, found.name)
            return own or self.names.bound(package.path, package.qualified_name, found.name)  # it may export an import
        return Namespace(package.qualified_name) if found.kind == "tag" else package

    def offers(self, target: Target, name: str) -> bool:
        """A package gives its `@EXPORT`. A tag, which `target` makes a namespace, may give any export."""
        if isinstance(target, Symbol):
            return any(e.name == name and e.kind == "default" for e in self.index.outline(target.path).exports)
        if isinstance(target, Namespace):
            files = self.index.files_defining(self.family, target.name)
            return any(export.name == name for file in files for export in self.index.outline(file).exports)
        return True

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        package = self.names.enclosing_class(path, scope)
        if package is None or package.name == "main":
            return None
        found = self.names.global_name(path, self.join(package.qualified_name, name))
        return found if isinstance(found, Symbol) and found.kind in ("function", "method", "constant") else None

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if name.startswith(("$", "@", "%")) or name in (*self.self_names, *self.super_names):
            return self.names.lookup(path, scope, name)
        name = name.removeprefix("::")
        package, _, last = name.rpartition("::")
        if package == "main":
            return self.names.bound(path, package, last) or self.names.bound(path, "", last)
        found = self.names.global_name(path, name)
        if isinstance(found, Symbol) and (package or found.kind in ("class", "module")):
            return found
        if self.index.files_defining(self.family, package or name):
            return None if package else self.names.lookup(path, scope, name)
        return (None if package else self.names.lookup(path, scope, name)) or OUTSIDE

    def member_files(self, owner: Symbol, name: str) -> Sequence[str]:
        return self.index.files_defining(self.family, self.join(owner.qualified_name, name))

    def visible(self, path: str, qualified_name: str, files: Sequence[str]) -> Sequence[str]:
        """Many files may reopen a package, but one is named after it. Of several, Perl would look above `path`."""
        tail = f"{qualified_name.replace('::', '/')}.pm"
        named = [file for file in files if f"/{file}".endswith(f"/{tail}")]
        if len(named) > 1 and not self.imported_files(path).intersection(named):
            named = [file for file in _usual_places(path, tail) if file in named][:1] or named
        return super().visible(path, qualified_name, named or files)

    def _library_folders(self, path: str) -> list[str]:
        """A path in `use lib` may be relative to the script, or to any folder above it that the script is run from."""
        libraries = [found.module for found in self.index.outline(path).imports if found.kind == "path"]
        return [join(folder, library) for library in reversed(libraries) for folder in folders_above(path)]

    def _declares_no_package(self, path: str) -> bool:
        symbols = self.index.outline(path).symbols if self.index.exists(path) else ()
        return not any(symbol.kind in ("class", "module") for symbol in symbols)

    def _declared_for(self, path: str, found: Import) -> bool:
        """A package with no file of its own is still the project's, if it stands in this file or is a parent."""
        if found.module in self.index.symbols(path):
            return True
        return found.kind == "parent" and bool(self.index.files_defining(self.family, found.module))


def _usual_places(path: str, tail: str) -> Iterator[str]:
    return (join(folder, library, tail) for folder in folders_above(path) for library in ("lib", ""))
