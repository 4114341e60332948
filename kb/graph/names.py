"""Settles what a name means at a place in a file, by scope, import and declared type. It never guesses."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal

from ..outline import BUILT_IN, UNKNOWN, Import, Outline, Symbol
from .index import TABLES_KEPT, Index, last_part
from .resolver import OUTSIDE, Module, Namespace, Outside, Parents, Resolver, Target, Value, resolver_class

CALLABLE = ("function", "method", "declaration")
CONTAINERS = ("class", "module")
_HOLDS_ANYTHING = frozenset({"Result", "Value", "current", "first", "obj", "second", "user", "value"})
"""Fields in which a library's object keeps what it was given, as a pair, a task or a request does."""

Purpose = Literal["value", "call", "read"]
"""Why a name is looked up. No variable hides a `read`: the scanner has dropped those that one does."""


class Bindings:
    """The names that one file binds other than by defining them, by scope."""

    def __init__(self, outline: Outline, resolver: Resolver) -> None:
        self.variables = {(found.scope, found.name): found for found in outline.variables}
        self.renamed_exports = {found.name: found.local for found in outline.exports if found.name != found.local}
        self.imports: dict[tuple[str, str], list[Import]] = {}
        for found in outline.imports:
            if name := resolver.local_name(found):
                self.imports.setdefault((found.scope, name), []).append(found)
        self.names = {*self.variables, *self.imports, *((symbol.parent, symbol.name) for symbol in outline.symbols)}
        self.functions = {symbol.qualified_name for symbol in outline.symbols if symbol.kind in CALLABLE}
        """The scopes that bind nothing but `names`."""
        self.functions -= {symbol.qualified_name for symbol in outline.symbols if symbol.kind not in CALLABLE}
        self.functions -= {scope for scope, name in self.imports if name == "*"}
        self.parents: dict[str, list[str]] = {}
        for parent in outline.parents:
            self.parents.setdefault(parent.child, []).append(parent.name)


class Names:
    """Not thread-safe."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._resolvers = cache(self._load_resolver)
        self._read_bindings = lru_cache(TABLES_KEPT)(self._make_bindings)

    def resolver(self, path: str) -> Resolver:
        return self._resolvers(self.index.family(path))

    def resolve(self, path: str, scope: str, chain: str) -> Target | None:
        """A chain of names and calls, such as `self.pool.get()`."""
        if chain == UNKNOWN:
            return None
        return self.index.once(self._follow, path, scope, chain)

    def member(self, path: str, owner: Target | None, name: str) -> Target | None:
        """`name` inside `owner`, as `path` sees it."""
        if owner is None or isinstance(owner, Outside):
            return owner
        if isinstance(owner, Symbol) and owner.kind == "class":
            path = owner.path  # every file sees the same, so they can share the answer
        return self.index.once(self._member, path, owner, name)

    def qualified_in_scope(self, path: str, scope: str, name: str) -> Target | None:
        first, *rest = name.split(self.resolver(path).separator)
        target = self.lookup(path, scope, first) if first else Namespace("")
        for part in rest:
            target = self.member(path, target, part)
        return target

    def lookup(self, path: str, scope: str, name: str, purpose: Purpose = "value") -> Target | None:
        """One name, from the innermost scope outwards."""
        resolver = self.resolver(path)
        if name in resolver.self_names:
            return self.enclosing_class(path, scope)
        if name in resolver.super_names:
            child = self.enclosing_class(path, scope)
            return child and Parents(child)
        for outer, holder in self._holders(path, scope):
            is_class = holder and holder.kind == "class"
            if is_class and outer != scope and not (resolver.implicit_self or resolver.open_classes):
                continue
            found = self.bound(path, outer, name, purpose)
            if not holder and isinstance(found, Symbol) and found.kind == "method" and not resolver.implicit_self:
                continue  # of an object literal, or of a type from outside the project
            if found is None and holder and resolver.implicit_self:
                inherited = self.member(path, holder, name)
                found = inherited if isinstance(inherited, Symbol) and not resolver.is_constructor(inherited) else None
            if found:
                return found
        return resolver.ambient(path, scope, name) or (OUTSIDE if name in resolver.builtins else None)

    def bound(self, path: str, scope: str, name: str, purpose: Purpose = "value") -> Target | None:
        """What exactly this scope binds `name` to."""
        bindings = self._bindings(path)
        if scope in bindings.functions and (scope, name) not in bindings.names:
            return None  # the most common answer, and not worth remembering
        return self.index.once(self._bound, path, scope, name, purpose)

    def global_name(self, path: str, qualified_name: str) -> Symbol | Namespace | None:
        """A definition in any file. Where several files have one, `path` must be or import exactly one of them."""
        resolver = self.resolver(path)
        files = self.index.files_defining(resolver.family, qualified_name)
        files = [path] if path in files else resolver.visible(path, qualified_name, files)
        if len(files) == 1:
            return self.defined(files[0], qualified_name)
        return Namespace(qualified_name) if self.index.is_namespace(resolver.family, qualified_name) else None

    def defined(self, path: str, qualified_name: str) -> Symbol | None:
        symbols = self.index.symbols(path).get(qualified_name)
        return principal(symbols) if symbols else None

    def enclosing_class(self, path: str, scope: str) -> Symbol | None:
        return next((holder for _, holder in self._holders(path, scope) if holder), None)

    def base(self, path: str, child: str, name: str) -> Target | None:
        """The parent that class `child` calls `name`."""
        symbol = self.defined(path, child)
        outer = symbol.parent if symbol else child.rpartition(self.resolver(path).separator)[0]
        found = self.resolve(path, outer, name)
        if isinstance(found, Symbol) and found.kind not in CONTAINERS:
            found = self.type_of(found)
        if symbol and isinstance(found, Symbol):
            found = self.resolver(path).parent_meant(symbol, found)
        return None if found == symbol else found

    def type_of(self, target: Target | None) -> Target | None:
        """The type of a value. Anything else stands for itself."""
        if isinstance(target, Value) or (isinstance(target, Symbol) and target.kind not in CONTAINERS):
            return self.index.once(self._type_of, target)
        return target

    def aliased(self, symbol: Symbol) -> Target | None:
        """What an alias is another name for."""
        found = self.resolve(symbol.path, symbol.parent, symbol.alias) if symbol.alias else None
        return None if found == symbol else found

    def lineage(self, child: Symbol) -> Sequence[Symbol | None]:
        """The class and its ancestors, each after all its children. `None` stands for one outside the project."""
        return self.index.once(self._lineage, child) or [child]

    def inherited(self, owner: Symbol, name: str) -> list[Symbol]:
        """The members with this name in the ancestors of a class, nearest first."""
        members = (self._own_member(owner.path, ancestor, name) for ancestor in self.lineage(owner)[1:] if ancestor)
        return [member for member in members if isinstance(member, Symbol)]

    def _load_resolver(self, family: str) -> Resolver:
        return resolver_class(family)(family, self.index, self)

    def _bindings(self, path: str) -> Bindings:
        self.index.depend_on(path)
        return self._read_bindings(path)

    def _make_bindings(self, path: str) -> Bindings:
        return Bindings(self.index.outline(path), self.resolver(path))

    def _holders(self, path: str, scope: str) -> Sequence[tuple[str, Symbol | None]]:
        """The scopes from this one outwards, each with the class that it stands for."""
        holders = self.index.once(self._find_holders, path, scope)
        return holders or [(outer, self._class_named(path, outer, "")) for outer in self._scopes(path, scope)]

    def _find_holders(self, path: str, scope: str) -> list[tuple[str, Symbol | None]]:
        return [(outer, self._class_named(path, outer, scope)) for outer in self._scopes(path, scope)]

    def _scopes(self, path: str, scope: str) -> Iterator[str]:
        resolver, symbols = self.resolver(path), self.index.symbols(path)
        while scope:
            yield scope
            inner = symbols.get(scope)
            if inner and not resolver.nested_namespaces:
                scope = inner[0].parent
            else:
                scope = scope.rpartition(resolver.separator)[0]
        yield ""

    def _class_named(self, path: str, name: str, inside: str) -> Symbol | None:
        """The class that a scope stands for, which may be in another file when its methods are defined outside it."""
        symbols = self.index.symbols(path)
        if not name or name in symbols:
            found = self.defined(path, name)
            return found if found and found.kind in CONTAINERS else None
        if not any(method.kind == "method" and method.parent == name for method in symbols.get(inside, ())):
            return None
        resolver = self.resolver(path)
        found = self.global_name(path, name) if resolver.global_names else None
        outer, _, last = name.rpartition(resolver.separator)
        found = found or self.resolve(path, outer, last)
        return found if isinstance(found, Symbol) and found.kind in CONTAINERS else None

    def _bound(self, path: str, scope: str, name: str, purpose: Purpose) -> Target | None:
        resolver, bindings = self.resolver(path), self._bindings(path)
        own = self.defined(path, resolver.join(scope, name))
        if own and resolver.is_constructor(own):
            return None
        if own and own.kind not in ("variable", "constant"):
            return own
        if imports := bindings.imports.get((scope, name)):
            targets = [resolver.target(path, found) for found in imports]
            inside = next((target for target in targets if target and target is not OUTSIDE), None)
            return inside or own or targets[0] or Value(path, scope, "")
        if own:
            return own
        variable = bindings.variables.get((scope, name))
        hides_calls = variable and variable.hides_calls and resolver.variables_hide_functions
        if variable and (purpose == "value" or (purpose == "call" and hides_calls)):
            return Value(path, scope, variable.type)
        holder = self.defined(path, scope)
        is_closed = holder and (holder.kind in CALLABLE or (holder.kind == "class" and resolver.closed_classes))
        shared = self.global_name(path, resolver.join(scope, name)) if resolver.global_names and not is_closed else None
        if isinstance(shared, Symbol):
            return None if resolver.is_constructor(shared) else shared
        # After `using namespace a`, a body written as `B::f` makes `B` look like a namespace, yet it is `a::B`.
        for wildcard in reversed(bindings.imports.get((scope, "*"), ())):
            source = resolver.target(path, wildcard)
            found = self.member(path, source, name) if source and resolver.offers(source, name) else None
            if found and found is not OUTSIDE and (not shared or (isinstance(found, Symbol) and found.kind == "class")):
                return found
        return shared

    def _follow(self, path: str, scope: str, chain: str) -> Target | None:
        if chain == BUILT_IN:
            return OUTSIDE
        resolver = self.resolver(path)
        target: Target | None = None
        steps = chain.split(".")
        for position, step in enumerate(steps):
            name = step.removesuffix("()")
            if position == 0:
                target = resolver.first_name(path, scope, name)
            elif name in resolver.constructors and isinstance(target, Symbol) and target.kind in CONTAINERS:
                continue
            else:
                target = self.member(path, target, name)
                target = None if target is OUTSIDE and step in _HOLDS_ANYTHING else target
            if step == name or isinstance(target, Parents):
                continue
            # A function from outside may return one of the project's objects, but a constructor does not.
            if target is not OUTSIDE or not resolver.makes_outside_object(".".join(steps[: position + 1])):
                target = self._result_of(target)
        return target

    def _result_of(self, called: Target | None) -> Target | None:
        if isinstance(called, Symbol) and called.alias:
            called = self.aliased(called)
        if not isinstance(called, Symbol):
            return None
        if called.kind == "class" or called.role == "constructor":
            return called
        return self.type_of(called) if called.kind in CALLABLE else None

    def _type_of(self, value: Symbol | Value) -> Target | None:
        if not value.type:
            return self.type_of(self.aliased(value)) if isinstance(value, Symbol) else None
        scope = value.scope if isinstance(value, Value) else value.qualified_name
        if value.type in ("Self", "self", "static", "this"):
            return self.enclosing_class(value.path, scope)
        found = self.resolve(value.path, scope if isinstance(value, Value) else value.parent, value.type)
        if isinstance(found, Symbol) and found.kind not in CONTAINERS and (found.type or found.kind != "type"):
            return self.type_of(found)
        if found is OUTSIDE and re.fullmatch(self.resolver(value.path).open_types, last_part(value.type)):
            return None
        return found

    def _member(self, path: str, owner: Target, name: str) -> Target | None:
        match owner:
            case Module():
                for file in owner.files:
                    local = self._bindings(file).renamed_exports.get(name, name)
                    if found := self.bound(file, owner.scope, local):
                        return found
                return self.resolver(path).submodule(owner, name)
            case Namespace():
                return self.global_name(path, self.resolver(path).join(owner.name, name))
            case Parents():
                return self._inherited(path, self.lineage(owner.child)[1:], name)
            case Symbol() if owner.kind in CONTAINERS:
                own = self._own_member(path, owner, name)
                if isinstance(own, Symbol) and own.kind == "property" and own.signature.startswith(("self.", "this.")):
                    # An assignment does not hide a parent's property: it runs its setter.
                    return next((found for found in self.inherited(owner, name) if found.role == "property"), own)
                return own or self._inherited(path, self.lineage(owner)[1:], name)
            case Symbol() if _is_method(own := self._own_member(path, owner, name)):
                return own  # of an object literal, a prototype, or a named type that is no class
            case Symbol() | Value():
                return self.member(path, self.type_of(owner), name)
            case _:
                return None

    def _own_member(self, path: str, owner: Symbol, name: str) -> Target | None:
        found = self._under(path, owner, name)
        # Perl's package `URI::file` is no method `file` of `URI`.
        is_package = isinstance(found, Symbol) and found.kind in CONTAINERS and not found.parent
        return None if is_package and self.resolver(owner.path).open_classes else found

    def _under(self, path: str, owner: Symbol, name: str) -> Target | None:
        resolver = self.resolver(owner.path)
        qualified_name = resolver.join(owner.qualified_name, name)
        if found := self.defined(owner.path, qualified_name):
            return found
        elsewhere = [s for file in resolver.member_files(owner, name) if (s := self.defined(file, qualified_name))]
        if len(elsewhere) == 1:
            return elsewhere[0]
        if owner.kind != "module":
            return None
        found = self.global_name(path, qualified_name) if resolver.global_names else None
        return found or self.bound(owner.path, owner.qualified_name, name)

    def _inherited(self, path: str, ancestors: Sequence[Symbol | None], name: str) -> Target | None:
        for ancestor in ancestors:
            if ancestor is None:
                return None  # a parent that cannot be read may define it first
            if found := self._own_member(path, ancestor, name):
                return found
        return None

    def _lineage(self, child: Symbol) -> list[Symbol | None]:
        resolver = self.resolver(child.path)
        line: list[Symbol | None] = [child]
        for name in self._bindings(child.path).parents.get(child.qualified_name, ()):
            parent = self.base(child.path, child.qualified_name, name)
            if isinstance(parent, Symbol):
                ancestors = [ancestor for ancestor in self.lineage(parent) if ancestor != child]
                line = [earlier for earlier in line if earlier is None or earlier not in ancestors] + ancestors
            elif last_part(name) not in resolver.inert_bases:
                line.append(None)
        first_outside = line.index(None) if None in line else -1
        return [found for at, found in enumerate(line) if found or at == first_outside]


def _is_method(target: Target | None) -> bool:
    return isinstance(target, Symbol) and (target.kind == "method" or bool(target.alias))


def principal(namesakes: Sequence[Symbol]) -> Symbol:
    """Of a file's symbols with one name: a type or value before a function, and an implementation before its stubs."""
    if len(namesakes) == 1:
        return namesakes[0]
    return max(namesakes, key=lambda s: (s.kind in CONTAINERS, s.kind not in CALLABLE, s.length))
