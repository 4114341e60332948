"""C#: nested namespaces, `using` in all its forms, partial classes and extension methods."""

import re
from collections.abc import Iterator, Sequence

from ...graph.index import last_part, nearest, remembered
from ...graph.resolver import OUTSIDE, Namespace, Resolver, Target, Value
from ...outline import Call, Import, Outline, Symbol
from ...paths import folder_of, folders_above

TYPE = "type:"
"""Begins a read that can only be a type's, as the first `Color` of `Color Color` is."""

_EXTENDED_TYPE = re.compile(r"\bthis\s+(?:ref\s+|in\s+)?([\w.]+)")


class CSharpResolver(Resolver):
    virtual_properties = True
    modules_are_values = False
    implicit_names = (
        r"Main|Finalize|Deconstruct|GetEnumerator|GetAwaiter|Configure\w*|Invoke(Async)?|Page_\w+|operator .*"
        r"|ShouldSerialize\w+"
    )
    library_methods = frozenset(
        """Add Any Append Clear Contains Count Dispose Equals First Remove Select ToArray ToList ToString
        TryGetValue Where""".split()  # noqa: SIM905
    )
    super_names = ("base",)
    open_types = "IComparable|IComparer|ICommand|IDisposable"
    implicit_self = True
    global_names = True
    exact_arity = True
    nested_namespaces = True
    builtins = frozenset({"nameof", "string", "int", "long", "double", "decimal", "bool", "char", "Console", "Math"})
    inert_bases = frozenset({"object", "IDisposable", "IAsyncDisposable", "IEquatable", "IComparable"})

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        keys = {f"csharp:extension:{symbol.name}" for symbol in outline.symbols if symbol.role == "extension"}
        keys.update("csharp:global using" for found in outline.imports if found.kind == "global")
        return super().keys(family, path, outline) | keys

    @classmethod
    def is_private(cls, symbol: Symbol) -> bool:
        return False  # another part of a partial class may use it

    def makes_outside_object(self, chain: str) -> bool:
        return False  # methods are spelled like constructors

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        target = self.target(path, found)
        if isinstance(target, Symbol):
            return [target.path]
        return None if isinstance(target, Namespace) else ()

    def target(self, path: str, found: Import) -> Target | None:
        """A `using` inside a namespace may be relative to it."""
        scope = found.scope
        while True:
            name = self.join(scope, found.module)
            files = self.index.files_defining(self.family, name)
            symbol = self.names.defined(files[0], name) if files else None
            if symbol and symbol.kind != "module":
                return self.names.global_name(path, name)
            if symbol or (found.alias and self.index.is_namespace(self.family, name)):
                return Namespace(name)
            if not scope:
                return OUTSIDE
            scope = scope.rpartition(".")[0]

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if name.startswith(TYPE):
            return self._named(path, scope, name := name.removeprefix(TYPE)) or self.names.global_name(path, name)
        return super().first_name(path, scope, name)

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        for file, found in self._global_usings(self._project_of(path)):
            if found.alias == name:
                return self.target(file, found)
            member = None if found.alias else self.names.member(path, self.target(file, found), name)
            if isinstance(member, Symbol):
                return member
        return super().ambient(path, scope, name)

    def visible(self, path: str, qualified_name: str, files: Sequence[str]) -> Sequence[str]:
        """Of the files of a partial class, the one named after it stands for all."""
        own_name = f"/{last_part(qualified_name)}.cs"
        main = nearest(path, (file for file in files if f"/{file}".endswith(own_name))) if len(files) > 1 else None
        return [main] if main else super().visible(path, qualified_name, files)

    def implied_links(self, path: str) -> Iterator[tuple[str, int]]:
        outline = self.index.outline(path)
        for reference in outline.references:
            if target := self._named(path, reference.scope, reference.name):
                is_whole = target.name == last_part(reference.name)
                yield (self._with_arity(target, reference.arguments) if is_whole else target).path, reference.line
        for call in outline.calls:
            if call.receiver and isinstance(method := self.extension(path, call), Symbol):
                yield method.path, call.line

    def parent_meant(self, child: Symbol, parent: Symbol) -> Symbol:
        written = re.search(rf"[:,.]\s*{re.escape(parent.name)}\b\s*(<?.*)", child.signature)
        return self._with_arity(parent, _count_type_arguments(written[1])) if written else parent

    def _with_arity(self, found: Symbol, count: int) -> Symbol:
        """`Result` and `Result<T>` are two types with one name."""
        if found.kind != "class" or found.parameters == count:
            return found
        files = self.index.files_defining(self.family, found.qualified_name)
        namesakes = (symbol for file in files for symbol in self.index.symbols(file)[found.qualified_name])
        return next((symbol for symbol in namesakes if symbol.parameters == count), found)

    def _named(self, path: str, scope: str, chain: str) -> Symbol | None:
        """The type that a chain names, or the member that it takes straight from that type."""
        first, *rest = chain.split(".")
        target, found = self.names.lookup(path, scope, first), None
        if isinstance(target, Symbol) and target.kind not in ("class", "type", "module"):
            # A property may bear the name of its own type, as in `Color Color`.
            outer = self.names.enclosing_class(path, scope)
            target = self.names.lookup(path, outer.parent, first) if outer and target.type == first else None
        while isinstance(target, Namespace) or (isinstance(target, Symbol) and target.kind in ("class", "module")):
            found = target if isinstance(target, Symbol) and target.kind == "class" else found
            if not rest:
                return found
            target = self.names.member(path, target, rest.pop(0))
        if isinstance(target, Symbol) and (target.kind == "type" or (found and target.parent == found.qualified_name)):
            return target
        return found

    def extension(self, path: str, call: Call) -> Target | None:
        methods = self._extensions(call.name)
        if not methods:
            return OUTSIDE
        receiver = self.names.resolve(path, call.caller, call.receiver)
        declared = last_part(receiver.type.removesuffix("()")) if isinstance(receiver, Value | Symbol) else ""
        fitting = (method for extended, method in methods if extended == declared)
        return next((method for method in fitting if self._named(path, call.caller, last_part(method.parent))), None)

    @remembered
    def _project_of(self, path: str) -> str:
        folders = set(map(folder_of, self.index.with_extension(".csproj")))
        return next((folder for folder in folders_above(path) if folder in folders), "")

    @remembered
    def _global_usings(self, project: str) -> list[tuple[str, Import]]:
        usings: list[tuple[str, Import]] = []
        for path in sorted([*self.index.with_extension(".csproj"), *self.index.providers("csharp:global using")]):
            if self._project_of(path) != project:
                continue
            if path.endswith(".csproj"):
                listed = re.findall(r'<Using\s+Include="([\w.]+)"\s*/>', self.index.text(path))
                usings += [(path, Import(namespace, 1, "*")) for namespace in listed]
            else:
                usings += [(path, using) for using in self.index.outline(path).imports if using.kind == "global"]
        return usings

    @remembered
    def _extensions(self, name: str) -> list[tuple[str, Symbol]]:
        """Each with the type that it extends."""
        return [
            (last_part(extended[1]), symbol)
            for path in self.index.providers(f"csharp:extension:{name}")
            for symbol in self.index.outline(path).symbols
            if symbol.name == name and (extended := _EXTENDED_TYPE.search(symbol.signature))
        ]


def _count_type_arguments(text: str) -> int:
    """Of the list that `text` opens with, if it does."""
    depth = commas = 0
    for character in text:
        depth += (character in "<([") - (character in ">)]")
        if not depth:
            break
        commas += character == "," and depth == 1
    return commas + 1 if text.startswith("<") else 0
