"""Resolves one file: the files that it depends on, and the definition that each of its names means."""

import hashlib
import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ..languages import LANGUAGES, family_of
from ..outline import UNKNOWN, Call, Dependencies, Edge, External, Outline, Resolution, Symbol, Use
from ..records import FileRecord
from .index import Index, Project, last_part, path_keys
from .names import CALLABLE, CONTAINERS, Names
from .overloads import overloads
from .resolver import OUTSIDE, Module, Parents, Resolver, Target, Value, resolver_class
from .templates import template_edges, template_keys, template_uses

_LONGEST_ALIAS_CHAIN = 8

_Kind = Literal["call", "implied", "reference", "read"]


def definition_id(path: str, qualified_name: str) -> str:
    """Names a definition, with all its overloads, wherever in its file it stands."""
    return f"{path}\0{qualified_name}"


def id_of(symbol: Symbol) -> str:
    return definition_id(symbol.path, symbol.qualified_name)


def member_key(class_id: str, name: str) -> str:
    return f"member:{class_id}\0{name}"


def unsettled_key(family: str, name: str) -> str:
    return f"unsettled:{family}:{name}"


def provided_keys(file: FileRecord, outline: Outline) -> dict[str, str]:
    """The keys by which a file can be looked up, each with a digest of what is found there."""
    family = family_of(file.language)
    keys = {*path_keys(file.path), *template_keys(file)}
    keys.update(f"name:{name}" for symbol in outline.symbols for name in (symbol.name, last_part(symbol.name)))
    if file.parsed:
        keys |= resolver_class(family).keys(family, file.path, outline)
    if outline.dynamic_loads:
        keys.add("dynamic")
    if outline.facts:
        keys.add("facts")
    content = _interface(outline) if file.parsed else file.sha256
    digest = hashlib.sha256(ascii((file.language, content)).encode()).hexdigest()[:16]
    return dict.fromkeys(sorted(keys), "") | {f"file:{file.path}": digest}


def _interface(outline: Outline) -> object:
    """All that another file's resolution can see."""
    symbols = outline.symbols
    outer_scopes = {"", *(s.parent for s in symbols), *(s.qualified_name for s in symbols if s.kind not in CALLABLE)}
    lengths: dict[str, list[int]] = {}  # of namesakes, the longest is preferred
    for symbol in symbols:
        lengths.setdefault(symbol.qualified_name, []).append(symbol.length)
    return (
        [
            (s.name, s.qualified_name, s.kind, s.signature, s.role, s.public, s.type, s.parameters, s.alias)
            for s in symbols
        ],
        [[sorted(group).index(length) for length in group] for group in lengths.values() if len(group) > 1],
        [(found.module, found.name, found.alias, found.kind, found.scope) for found in outline.imports],
        [(parent.child, parent.name) for parent in outline.parents],
        [variable for variable in outline.variables if variable.scope in outer_scopes],
        outline.exports,
        bool(outline.entry_points),
    )


class _Meaning(NamedTuple):
    target: Symbol | None
    on: str = ""
    certain: bool = False
    is_implied: bool = False


class Linker:
    """Keep one for as long as the project does not change: it remembers its answers. Not thread-safe."""

    def __init__(self, project: Project) -> None:
        self._index = Index(project)
        self._names = Names(self._index)

    def resolve(self, path: str) -> Resolution:
        try:
            links = _FileLinks(self._names, path)
            uses = tuple(sorted(dict.fromkeys(links.uses()), key=lambda use: use.line))
            dependencies = links.dependencies()
            targets = {key for use in uses for key in _target_keys(use, path, self._index.family(path))}
            targets.update(f"file:{edge.target}" for edge in dependencies.edges)
        finally:
            looked_up = self._index.take_keys()
        return Resolution(dependencies, uses, tuple(sorted(targets)), tuple(sorted(looked_up)))

    def meaning(self, path: str, scope: str, chain: str) -> Symbol | str | None:
        target = self._names.resolve(path, scope, chain)
        self._index.take_keys()
        if isinstance(target, Module):
            return next(iter(target.files), None)
        return target if isinstance(target, Symbol) else None


def _target_keys(use: Use, path: str, family: str) -> Iterator[str]:
    if use.kind in ("inherit", "implement"):
        yield from (use.target, f"children:{use.target}") if use.target else ()
        if not use.on.startswith(definition_id(path, "")):
            yield f"parents:{use.on}"
    elif use.kind == "member":
        yield member_key(use.target, use.name)
    elif use.kind != "field":
        if use.target:
            yield use.target
        if use.on not in ("", UNKNOWN):
            yield member_key(use.on, use.name)
        elif not use.target:
            yield unsettled_key(family, use.name)


class _FileLinks:
    def __init__(self, names: Names, path: str) -> None:
        self._names = names
        self._path = path
        self._outline = names.index.outline(path)
        self._resolver: Resolver = names.resolver(path)
        self._answers: dict[Hashable, list[tuple[_Kind, str, str, str, int, bool]]] = {}
        self._variables = {(found.scope, found.name): found for found in self._outline.variables}
        binding = {s.parent for s in self._outline.symbols} | {found.scope for found in self._outline.imports}
        methods = (s for s in self._outline.symbols if s.kind == "method" and s.qualified_name not in binding)
        self._plain_methods = {method.qualified_name: method.parent for method in methods}

    def dependencies(self) -> Dependencies:
        """Each edge has the first line that proves it."""
        path, resolver = self._path, self._resolver
        proofs: list[tuple[int, str, str]] = []
        external: dict[str, External] = {}
        for found in self._outline.imports:
            files = resolver.files(path, found)
            proofs += [(found.line, file, "import") for file in files or ()]
            if files is not None and not files:
                external.setdefault(found.module, External(path, found.module, found.line))
        imported = {file for _, file, _ in proofs}
        proofs += [(line, file, "import") for file, line in resolver.implied_links(path) if file not in imported]
        for parent in self._outline.parents:
            base = self._names.base(path, parent.child, parent.name)
            if isinstance(base, Symbol) and not self._is_unnamed(parent.child):
                proofs.append((parent.line, base.path, "inherit"))
        linked = {file for _, file, _ in proofs}
        proofs += [(line, file, resolver.use_kind()) for file, line in resolver.used_files(path) if file not in linked]
        proofs += template_edges(self._names.index, path)
        edges: dict[tuple[str, str], Edge] = {}
        for line, file, kind in sorted(proofs):
            if file != path:
                edges.setdefault((file, kind), Edge(path, file, kind, line))
        return Dependencies(tuple(edges.values()), tuple(external.values()))

    def uses(self) -> Iterator[Use]:
        if self._resolver.family not in LANGUAGES:
            return
        yield from self._hierarchy()
        for line, symbol in template_uses(self._names.index, self._path):
            yield Use(line, "", "template", symbol.name, id_of(symbol))
        for call in self._outline.calls:
            kind = "reference" if call.is_reference else "call"
            yield from self._uses(kind, call.name, call.line, call.caller, call.receiver, call.arguments)
        for name, line, scope, receiver in self._outline.reads:
            yield from self._uses("read", name, line, scope, receiver, -1)

    def _uses(self, kind: _Kind, name: str, line: int, scope: str, receiver: str, arguments: int) -> list[Use]:
        question = (kind, self._view_from(scope, receiver or name), receiver, name, arguments)
        answers = self._answers.get(question)
        if answers is None:
            answers = self._answers[question] = []
            for meaning in self._meanings(Call(name, line, scope, receiver, arguments), calling=kind != "read"):
                used = "implied" if meaning.is_implied and kind == "call" else kind
                named, target = (
                    (meaning.target.name, id_of(meaning.target)) if meaning.target else (last_part(name), "")
                )
                answers.append((used, named, target, meaning.on, arguments, meaning.certain))
        return [Use(line, scope, *answer) for answer in answers]

    def _view_from(self, scope: str, chain: str) -> Hashable:
        """The plain methods of a class see the same names but for their variables, and so can share most answers."""
        parent = self._plain_methods.get(scope)
        if parent is None:
            return scope
        variable = self._variables.get((scope, _head(chain)))
        if variable is None:
            return parent, None
        return (
            scope if (scope, _head(variable.type)) in self._variables else (parent, variable.type, variable.hides_calls)
        )

    def _hierarchy(self) -> Iterator[Use]:
        names, path = self._names, self._path
        for parent in self._outline.parents:
            base = names.base(path, parent.child, parent.name)
            child = names.defined(path, parent.child) or names.resolve(path, "", parent.child)
            child_id = id_of(child) if isinstance(child, Symbol) else definition_id(path, parent.child)
            target = id_of(base) if isinstance(base, Symbol) else ""
            yield Use(parent.line, parent.child, "inherit", parent.name, target, child_id, certain=True)
        for symbol in self._outline.symbols:
            line, name = symbol.start_line, symbol.qualified_name
            if symbol.kind in ("class", "type"):
                for found in self._resolver.implemented(symbol):
                    yield Use(line, name, "implement", found.name, id_of(found), id_of(symbol), certain=True)
            elif symbol.kind == "property" and (held := _container(names.type_of(symbol))):
                yield Use(line, name, "field", held.name, id_of(held), certain=True)
            elif symbol.kind == "method" and not names.defined(path, symbol.parent):
                owner = names.enclosing_class(path, name)
                if owner and last_part(owner.name) == last_part(symbol.parent):
                    yield Use(line, name, "member", symbol.name, id_of(owner), certain=True)

    def _meanings(self, call: Call, calling: bool) -> Iterator[_Meaning]:
        names, resolver, path = self._names, self._resolver, self._path
        if (callees := resolver.callees(path, call)) is not None:
            yield from (_Meaning(each, certain=len(callees) == 1 and call.receiver != UNKNOWN) for each in callees)
            return
        receiver: Target | None = None
        if call.receiver:
            receiver = names.resolve(path, call.caller, call.receiver)
            target = names.member(path, receiver, call.name)
        elif calling and resolver.separator not in call.name:
            target = names.lookup(path, call.caller, call.name, "call")
        else:
            target = names.resolve(path, call.caller, call.name)
            if isinstance(target, Value) and not calling:
                target = names.lookup(path, call.caller, call.name, "read")
        if calling and isinstance(target, Module):  # a module that is itself called, as in CommonJS
            target = names.member(path, target, "default")
        if calling and isinstance(target, Parents):  # `super(...)`
            parent = next(iter(names.lineage(target.child)[1:]), None)
            yield from self._constructors(parent) if parent else ()
        elif calling and isinstance(target, Value):
            yield from self._called_value(target)
        elif calling and call.name in resolver.constructors and (made := _container(names.type_of(receiver))):
            yield from self._new(call, made, receiver, target)
        elif isinstance(target, Symbol):
            yield from self._settled(call, target, receiver, calling)
        elif call.receiver and calling and (added := resolver.extension(path, call)) is not OUTSIDE:
            yield _Meaning(added, certain=True) if isinstance(added, Symbol) else _Meaning(None, UNKNOWN)
        elif target is None and (calling or (call.receiver and not isinstance(receiver, Module))):
            yield from self._unsettled(call, receiver)
        elif target is None and not call.receiver and resolver.shares_globals(path):
            yield _Meaning(None)

    def _settled(self, call: Call, target: Symbol, receiver: Target | None, calling: bool) -> Iterator[_Meaning]:
        names, resolver = self._names, self._resolver
        if not calling and target.kind in CALLABLE and not resolver.methods_are_values:
            return
        body = resolver.implementation(self._path, target)
        found = [] if body is None else overloads(names, body, call.arguments) if calling else [body]
        owner = self._dispatched_on(call, receiver) if target.kind not in CONTAINERS else None
        is_virtual = owner and _container(names.defined(target.path, target.parent)) and self._can_override(target)
        on = id_of(owner) if owner and is_virtual and (call.receiver or target.kind != "function") else ""
        yield from (_Meaning(each, on, certain=len(found) == 1) for each in found)
        if not found:
            yield _Meaning(None, on or (call.receiver and UNKNOWN))
        typed = owner or (receiver if call.receiver in resolver.self_names else None)
        if isinstance(typed, Symbol) and call.receiver and resolver.is_structural(typed):
            yield _Meaning(None, UNKNOWN)
        if calling and len(found) == 1:
            yield from self._implied(found[0])

    def _implied(self, callee: Symbol) -> Iterator[_Meaning]:
        """What else runs when `callee` is called."""
        for _ in range(_LONGEST_ALIAS_CHAIN):
            if not isinstance(aliased := self._names.aliased(callee), Symbol):
                break
            callee = aliased
            yield _Meaning(callee, certain=True, is_implied=True)
        if callee.kind == "class":
            yield from self._constructors(callee)
        elif callee.kind in ("variable", "constant", "property") and callee.role != "property":
            yield from self._called_value(callee)

    def _called_value(self, value: Symbol | Value) -> Iterator[_Meaning]:
        if (held := _container(self._names.type_of(value))) is None:
            return
        if value.type == "Self":  # `cls(...)`
            yield _Meaning(held, certain=True, is_implied=True)
            yield from self._constructors(held, id_of(held))
        elif isinstance(method := self._names.member(self._path, held, "__call__"), Symbol):
            yield _Meaning(method, certain=True, is_implied=True)

    def _new(self, call: Call, made: Symbol, receiver: Target | None, method: Target | None) -> Iterator[_Meaning]:
        """`Class->new`, where a constructor is a method like any other."""
        owner = self._dispatched_on(call, receiver)
        on = id_of(owner) if owner else ""
        if isinstance(method, Symbol):
            yield _Meaning(method, on, certain=True)
        else:
            yield from (_Meaning(found, on, is_implied=True) for found in self._names.inherited(made, call.name)[:1])
        yield _Meaning(made, certain=True, is_implied=isinstance(method, Symbol))
        yield from self._constructors(made, on)

    def _constructors(self, made: Symbol, on: str = "") -> Iterator[_Meaning]:
        names, resolver = self._names, self._names.resolver(made.path)
        for name in resolver.initializers_of(made):
            found = names.member(made.path, made, name)
            is_certain = isinstance(found, Symbol)
            for method in [found] if isinstance(found, Symbol) else names.inherited(made, name)[:1]:
                yield _Meaning(method, on, is_certain, is_implied=True)
        # A parent's constructor runs too: without being named, if it takes no arguments.
        is_nearest = True
        for ancestor in filter(None, names.lineage(made)) if resolver.implicit_self else ():
            found = names.member(made.path, ancestor, last_part(ancestor.name))
            if isinstance(found, Symbol) and resolver.is_constructor(found):
                rivals = names.index.symbols(found.path)[found.qualified_name]
                if is_nearest or any(rival.parameters == 0 for rival in rivals):
                    yield _Meaning(resolver.implementation(self._path, found) or found, "", is_nearest, is_implied=True)
                is_nearest = False

    def _unsettled(self, call: Call, receiver: Target | None) -> Iterator[_Meaning]:
        names = self._names
        if isinstance(receiver, Parents):
            yield from (_Meaning(found) for found in names.inherited(receiver.child, call.name)[:1])
            return
        owner = _container(names.type_of(receiver)) if call.receiver else self._dispatched_on(call, None)
        if owner is None or owner.kind == "module":
            if isinstance(
                likely := names.member(self._path, self._resolver.likely_class(call.receiver), call.name), Symbol
            ):
                yield _Meaning(likely)
            yield _Meaning(None, call.receiver and UNKNOWN)
            return
        # A parent from outside may define it first, or only a subclass may.
        inherited = names.inherited(owner, call.name)
        on = id_of(owner) if self._dispatched_on(call, receiver) else ""
        yield from [_Meaning(inherited[0], on)] if inherited else [_Meaning(None, on)] if on else []
        if not inherited and (not call.receiver or (self._resolver.duck_typed and None not in names.lineage(owner))):
            yield _Meaning(None, call.receiver and UNKNOWN)

    def _dispatched_on(self, call: Call, receiver: Target | None) -> Symbol | None:
        """The class of the receiver, if the object may really be of a subclass."""
        names, resolver = self._names, self._resolver
        if not call.receiver:
            is_own = resolver.implicit_self and resolver.separator not in call.name
            owner = names.enclosing_class(self._path, call.caller) if is_own else None
        else:
            owner = _container(names.type_of(receiver))
            made_by = receiver.type if isinstance(receiver, Value) and receiver.type.endswith(")") else ""
            spelled = made_by or (call.receiver if receiver == owner else "")
            is_named = owner and last_part(spelled.removesuffix("()").removesuffix(".new")) == last_part(owner.name)
            is_named = is_named and owner and (owner.role != "interface" or resolver.duck_typed)  # `Trait::f(x)`
            if owner and is_named and not (spelled.removesuffix("()").endswith(".new") and self._has_factory(owner)):
                return None  # the class is named, or the object was made right here
        return owner if owner and resolver.dispatches(owner) else None

    def _has_factory(self, owner: Symbol) -> bool:
        """Whether its `new` may return an object of another class."""
        constructor = self._names.member(self._path, owner, "new")
        return isinstance(constructor, Symbol) and constructor.type == UNKNOWN

    def _can_override(self, member: Symbol) -> bool:
        is_fixed = member.role == "static" and not self._resolver.duck_typed
        is_field = member.kind not in CALLABLE and not (self._resolver.duck_typed or self._resolver.virtual_properties)
        return not (is_fixed or is_field or self._resolver.is_private(member))

    def _is_unnamed(self, child: str) -> bool:
        return last_part(child) == "anonymous" and not self._names.defined(self._path, child)


def _container(target: Target | None) -> Symbol | None:
    return target if isinstance(target, Symbol) and target.kind in CONTAINERS else None


@lru_cache(4096)
def _head(chain: str) -> str:
    return re.split(r"[.(:\\]", chain, maxsplit=1)[0]
