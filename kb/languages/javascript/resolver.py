"""JavaScript and TypeScript: what an import binds, in ES modules and CommonJS alike."""

from collections.abc import Sequence
from functools import cached_property

from ...graph.resolver import OUTSIDE, Module, Resolver, Target
from ...outline import Call, Import, Symbol
from .specifiers import ModuleFinder


class JavaScriptResolver(Resolver):
    duck_typed = True
    open_types = "Promise"
    initializers = ("constructor",)
    implicit_names = r"constructor|default|toString|toJSON|valueOf|then|next|handleEvent|\[.*|ng[A-Z]\w+"
    library_methods = frozenset(
        """add apply bind call catch concat delete every filter find forEach get has includes indexOf join keys map
        match on pop push reduce replace set shift slice some sort splice split test then toString trim
        values""".split()  # noqa: SIM905
    )
    builtins = frozenset(
        {"Array", "Boolean", "Date", "Error", "JSON", "Map", "Math", "Number", "Object", "Promise", "Set", "String"}
        | {"Buffer", "console", "document", "process", "require", "string", "number"}
    )

    @classmethod
    def is_private(cls, symbol: Symbol) -> bool:
        return symbol.role == "local" or super().is_private(symbol)

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        file = self._finder.find(path, found.module)
        return [file] if file else ()

    def target(self, path: str, found: Import) -> Target | None:
        files = self.files(path, found)
        if not files:
            return OUTSIDE
        module = Module(tuple(files))
        if found.name == "*" or not (found.name or found.kind == "require"):
            return module
        member = self.names.member(path, module, found.name or "default")
        if found.name:
            return member or (module if found.name == "default" else None)
        # `module.exports` may be a class or an object of its own; a function's properties stay with the module.
        return member if isinstance(member, Symbol) and member.kind != "function" else module

    def offers(self, target: Target, name: str) -> bool:
        own = self.names.defined(target.files[0], name) if isinstance(target, Module) else None
        return own is None or own.public

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        if name in ("exports", "module"):
            return Module((path,)) if name == "exports" else None
        return self._this(path, scope) if name == "this" else self.names.lookup(path, scope, name)

    def _this(self, path: str, scope: str) -> Symbol | None:
        """The class or object of the nearest method. A `function` in between has a `this` of its own."""
        symbol = self.names.defined(path, scope)
        while symbol and symbol.kind == "function" and "function" not in symbol.signature:
            symbol = self.names.defined(path, symbol.parent)
        if symbol and symbol.kind in ("method", "property"):
            owner = self.names.defined(path, symbol.parent)
            return owner if owner and owner.kind != "method" else None
        return symbol if symbol and (symbol.kind == "class" or symbol.role == "constructor") else None

    def extension(self, path: str, call: Call) -> Target | None:
        """As `String.prototype.shout = ...` adds one."""
        added = (self.index.files_defining(self.family, f"{kind}.{call.name}") for kind in ("Array", "Date", "String"))
        return None if any(added) else OUTSIDE

    def shares_globals(self, path: str) -> bool:
        outline = self.index.outline(path)
        return not outline.exports and not any(found.name or found.alias for found in outline.imports)

    def is_structural(self, owner: Symbol) -> bool:
        """Who inherits from a prototype is not known, so any namesake may override its methods."""
        return owner.role in ("interface", "constructor")

    @cached_property
    def _finder(self) -> ModuleFinder:
        return ModuleFinder(self.index)
