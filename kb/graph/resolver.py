"""The rules of one language. A subclass gives `files`, and overrides whatever else its language does differently."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import ClassVar, Final, Protocol

from ..languages import LANGUAGES, PACKAGES
from ..outline import Call, Import, Outline, Symbol
from ..paths import folder_of
from .index import Index, last_part


@dataclass(frozen=True, slots=True)
class Module:
    """The top-level names of some files, with those that they import."""

    files: tuple[str, ...]
    folder: str | None = None
    """Where its submodules are."""
    scope: str = ""
    """The qualified name that its definitions stand under, such as a Go package's."""


@dataclass(frozen=True, slots=True)
class Namespace:
    """The qualified names that begin with `name`, in any file."""

    name: str


@dataclass(frozen=True, slots=True)
class Value:
    """A variable, whose `type` is to be read in `scope` of `path`."""

    path: str
    scope: str
    type: str


@dataclass(frozen=True, slots=True)
class Parents:
    """What `super` stands for inside `child`."""

    child: Symbol


class Outside:
    """Known not to be the project's."""


OUTSIDE: Final = Outside()

Target = Symbol | Module | Namespace | Value | Parents | Outside
"""What a name can stand for. `None`, where a target is expected, means that nothing settles it."""


class Lookup(Protocol):
    """What a resolver may ask in return. `Names` implements and documents it."""

    def resolve(self, path: str, scope: str, chain: str) -> Target | None: ...
    def qualified_in_scope(self, path: str, scope: str, name: str) -> Target | None: ...
    def lookup(self, path: str, scope: str, name: str) -> Target | None: ...
    def bound(self, path: str, scope: str, name: str) -> Target | None: ...
    def member(self, path: str, owner: Target | None, name: str) -> Target | None: ...
    def global_name(self, path: str, qualified_name: str) -> Symbol | Namespace | None: ...
    def defined(self, path: str, qualified_name: str) -> Symbol | None: ...
    def lineage(self, child: Symbol) -> Sequence[Symbol | None]: ...
    def enclosing_class(self, path: str, scope: str) -> Symbol | None: ...


class Resolver:
    self_names: ClassVar[tuple[str, ...]] = ("this",)
    super_names: ClassVar[tuple[str, ...]] = ("super",)
    constructors: ClassVar[tuple[str, ...]] = ()
    """Methods that give an instance of the class they are called on."""
    builtins: ClassVar[frozenset[str]] = frozenset()
    """Names that, where nothing else binds them, are the language's own."""
    inert_bases: ClassVar[frozenset[str]] = frozenset()
    """Parents outside the project that cannot hide a later parent's method."""
    open_types: ClassVar[str] = ""
    """A pattern for the declared types from outside that often stand for, or point to, an object of the project's."""
    implicit_self: ClassVar[bool] = False
    """A bare name inside a method can be a member of its class."""
    open_classes: ClassVar[bool] = False
    """A bare name inside a method can be something that its class defines or imports, but not inherits."""
    global_names: ClassVar[bool] = False
    """A qualified name means the same in every file, and needs no import."""
    nested_namespaces: ClassVar[bool] = False
    """Code in `a.b` sees the names of `a`."""
    exact_arity: ClassVar[bool] = False
    """A function whose parameters are counted takes exactly that many arguments."""
    variables_hide_functions: ClassVar[bool] = True
    methods_are_values: ClassVar[bool] = True
    """A method can be named with no call and no special syntax, as in `callback = self.save`."""
    modules_are_values: ClassVar[bool] = True
    """A call on an unknown object may reach a function that stands in no class or package."""
    duck_typed: ClassVar[bool] = False
    """An object may have members that its class does not declare."""
    virtual_properties: ClassVar[bool] = False
    """Though it is not duck-typed, a subclass can override a property."""
    closed_classes: ClassVar[bool] = False
    """All of a class's members stand in its own file."""
    ignores_case: ClassVar[bool] = False
    falls_through: ClassVar[bool] = False
    """A definition may run only because the one above it did, and a whole program can be called."""
    initializers: ClassVar[tuple[str, ...]] = ()
    """Methods that run when an object is made, besides one that bears the name of its class."""
    importer: ClassVar[str] = ""
    """The function of a package that runs whenever a file imports the package."""
    catch_all: ClassVar[str] = ""
    """The method that gets the calls for which a class has none, so that its objects can stand in for any other."""
    implicit_names: ClassVar[str] = "main"
    """A pattern for the functions that the language or its runtime calls by itself."""
    library_methods: ClassVar[frozenset[str]] = frozenset()
    """Methods of built-in and very common types. On an unknown object, one is probably not the project's."""

    def __init__(self, family: str, index: Index, names: Lookup) -> None:
        self.family = family
        self.separator = LANGUAGES[family].separator if family in LANGUAGES else "."
        self.index = index
        self.names = names

    @classmethod
    def keys(cls, family: str, path: str, outline: Outline) -> set[str]:
        """The keys under which `Index` is to find a file of this language."""
        separator = LANGUAGES[family].separator if family in LANGUAGES else "."
        names = {symbol.qualified_name for symbol in outline.symbols if symbol.kind != "section"}
        namespaces: set[str] = set()
        for name in names:
            while (name := name.rpartition(separator)[0]) and name not in namespaces:
                namespaces.add(name)
        return {f"definition:{family}:{name}" for name in names} | {f"?namespace:{family}:{n}" for n in namespaces}

    @classmethod
    def is_private(cls, symbol: Symbol) -> bool:
        """Whether the language itself keeps other files from it. A naming habit does not."""
        return not symbol.public and "private" in symbol.signature.partition("(")[0].split()

    @classmethod
    def is_exported(cls, symbol: Symbol, outline: Outline) -> bool:
        """Whether it is offered to code outside the project."""
        return any(export.local == symbol.name for export in outline.exports)

    @classmethod
    def loaded_for(cls, path: str, others: Iterable[str]) -> Iterable[str]:
        """Those of the other files for which this one is loaded, though they do not name it."""
        return ()

    def files(self, path: str, found: Import) -> Sequence[str] | None:
        """The files that an import links to. None of them makes it external; `None` makes it no dependency at all."""
        return ()

    def implied_links(self, path: str) -> Iterator[tuple[str, int]]:
        """Files that `path` uses with no import that names them, each with the line that proves it."""
        for reference in self.index.outline(path).references:
            target = self.names.resolve(path, reference.scope, reference.name)
            if isinstance(target, Symbol) and target.kind != "module":
                yield target.path, reference.line

    def used_files(self, path: str) -> Iterator[tuple[str, int]]:
        """Likewise, for files that must be loaded and that `path` leaves to another file to load."""
        return iter(())

    def use_kind(self) -> str:
        """What the edges to `used_files` are called."""
        return "use"

    def callees(self, path: str, call: Call) -> Sequence[Symbol] | None:
        """For a language with no scopes or types to follow: what a call means, by rules of its own."""
        return None

    def local_name(self, found: Import) -> str:
        """The name that an import binds: `*` for all that its target offers, or empty for none."""
        return found.alias or found.name

    def target(self, path: str, found: Import) -> Target | None:
        """What that name stands for; for `*`, the thing whose members it brings in."""
        files = self.files(path, found)
        if not files:
            return OUTSIDE
        module = Module(tuple(files))
        return module if found.name in ("", "*") else self.names.member(path, module, found.name)

    def offers(self, target: Target, name: str) -> bool:
        """Whether importing `*` from `target` can bring in `name`."""
        return True

    def submodule(self, module: Module, name: str) -> Target | None:
        """`name` as a member of a module whose files do not define it."""
        return None

    def ambient(self, path: str, scope: str, name: str) -> Target | None:
        """A name that no enclosing scope and no import binds, such as one from another file of a Go package."""
        is_foreign = self.global_names and name[:1].isupper() and not self.index.providers(f"name:{name}")
        return OUTSIDE if is_foreign else None

    def shares_globals(self, path: str) -> bool:
        """Whether a name that nothing binds may be another file's, as among the scripts of a page."""
        return False

    def first_name(self, path: str, scope: str, name: str) -> Target | None:
        """The start of a chain, up to its first dot. It may be qualified, as `a::b` is."""
        return self.names.qualified_in_scope(path, scope, name)

    def member_files(self, owner: Symbol, name: str) -> Sequence[str]:
        """Other files that may add the member `name` to a class, under the class's qualified name."""
        if (self.closed_classes and owner.kind == "class") or not self.global_names:
            return ()
        return self.index.files_defining(self.family, self.join(owner.qualified_name, name))

    def visible(self, path: str, qualified_name: str, files: Sequence[str]) -> Sequence[str]:
        """Of the other files that define a global name, those that `path` can mean. It is settled if there is one."""
        if len(files) < 2:
            return files
        first = self.names.defined(files[0], qualified_name)
        if first and first.kind in ("class", "module") and len(set(map(folder_of, files))) == 1:
            return files[:1]  # the parts of one class or namespace
        linked = self.imported_files(path)
        return [file for file in files if file in linked] or [f for f in files if folder_of(f) == folder_of(path)]

    def implementation(self, path: str, callee: Symbol) -> Symbol | None:
        """What a call in `path` runs, in languages that declare a function apart from its body."""
        return callee

    def parent_meant(self, child: Symbol, parent: Symbol) -> Symbol | None:
        """Which class `child` extends, in languages where several can bear the full name of `parent`."""
        return parent

    def implemented(self, owner: Symbol) -> Iterator[Symbol]:
        """The interfaces that a type satisfies without saying so."""
        return iter(())

    def dispatches(self, owner: Symbol) -> bool:
        """Whether a call on this type may run the method of another."""
        return True

    def is_structural(self, owner: Symbol) -> bool:
        """Whether any object with the right methods can stand for this type."""
        return False

    def makes_outside_object(self, chain: str) -> bool:
        """Whether this call of something from outside the project cannot return an object of the project's."""
        name = last_part(chain.removesuffix("()"))
        return name == "new" or (name[:1].isupper() and "()" not in chain[:-2])

    def extension(self, path: str, call: Call) -> Target | None:
        """A method that is added to a type from elsewhere. `OUTSIDE` if there is none with the call's name."""
        return OUTSIDE

    def likely_class(self, receiver: str, /) -> Symbol | None:
        """The class that an object of unknown type is named after."""
        return None

    def imported_files(self, path: str) -> frozenset[str]:
        return self.index.once(self._imported_files, path) or frozenset()

    def _imported_files(self, path: str) -> frozenset[str]:
        return frozenset(file for found in self.index.outline(path).imports for file in self.files(path, found) or ())

    def initializers_of(self, made: Symbol) -> Sequence[str]:
        """`initializers`, where they depend on the class."""
        return self.initializers

    def is_constructor(self, symbol: Symbol) -> bool:
        """One that bears its class's name, and so must not hide the class."""
        is_method = symbol.kind in ("method", "declaration")
        return self.implicit_self and is_method and symbol.name == last_part(symbol.parent)

    def join(self, scope: str, name: str) -> str:
        return f"{scope}{self.separator}{name}" if scope else name


@cache
def resolver_class(family: str) -> type[Resolver]:
    name = f"{PACKAGES.get(family)}.resolver"
    members = vars(import_module(name)).values() if family in PACKAGES and find_spec(name) else ()
    return next(
        (m for m in members if isinstance(m, type) and issubclass(m, Resolver) and m.__module__ == name), Resolver
    )
