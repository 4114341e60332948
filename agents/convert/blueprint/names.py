"""What each source definition is called in the target, and what shape it has there."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from posixpath import commonprefix
from typing import Literal

from ....kb.outline import Symbol
from ..sources.source import Source, SourceFile, bare_name, without_comments
from ..targets.target import Target
from .blueprint import Name

BOOKKEEPING = frozenset(
    {"ISA", "EXPORT", "EXPORT_OK", "EXPORT_FAIL", "EXPORT_TAGS", "__all__", "__slots__", "serialVersionUID"}
)
"""Variables that speak to the source language itself, and so need no counterpart."""
_CONTAINERS = ("class", "type", "module")
_MEMBERS = ("constructor", "method", "static method", "attribute")
_NO_WORK = re.compile(r"(?:(?:die|croak|confess|throw|raise)\b[^;\n]*|return( undef| null| None| \(\))?|pass|\.\.\.|)")


@dataclass(frozen=True)
class Definition:
    name: str
    """Qualified, as in the source."""
    kind: Literal["class", "type", "function", "accessor", "variable", "alias"]
    """A class's members are units of their own; a type is converted whole. An accessor has no body to convert.

    An alias of a type needs no counterpart, since not every language has them.
    """
    target: str
    owner: str
    """The target class that holds it."""
    symbol: Symbol
    constructor: bool = False
    static: bool = False
    trivial: bool = False
    """It does nothing in the source, so it may do nothing in the target."""
    nested: bool = False
    """Inside a type, a variable or a statement, where the target may give it any form."""

    @property
    def full_target(self) -> str:
        return f"{self.owner}.{self.target}" if self.owner else self.target


class Mapper:
    """Maps one file. `given` holds the blueprint's choices, and `wrong` makes the error for one of them."""

    def __init__(
        self,
        source: Source,
        file: SourceFile,
        target: Target,
        path: str,
        is_test: bool,
        given: Mapping[str, Name],
        wrong: Callable[[str, str], Exception],
    ) -> None:
        self._source, self._file, self._target, self._is_test = source, file, target, is_test
        self._given, self._wrong = given, wrong
        self._file_class = target.file_class(path)
        self._taken: dict[tuple[str, str], Symbol] = {}
        self._classes: dict[str, str] = {}
        self._names: dict[Symbol, Name] = {}
        self._keys: dict[Symbol, str] = {}
        seen = Counter[str]()
        for symbol in dict.fromkeys(file.symbols):
            is_bookkeeping = bare_name(symbol) in BOOKKEEPING or symbol.name.endswith("$AUTOLOAD")
            if symbol.kind not in ("section", "declaration") and not is_bookkeeping:
                seen[name := symbol.qualified_name] += 1
                self._keys[symbol] = name if seen[name] == 1 else f"{name}#{seen[name]}"
        self._first = {symbol.qualified_name: symbol for symbol in reversed(self._keys)}
        self._bare_names = {bare_name(symbol).lower() for symbol in file.symbols}
        self._reserved = {("", each.name) for each in given.values() if each.shape in ("class", "type")}
        found = self._map()
        self.definitions = tuple(found[symbol] for symbol in self._keys if symbol in found)
        """In source order."""
        self.names = {key: self._names[symbol] for symbol, key in self._keys.items() if symbol in self._names}
        """The blueprint's entries for the file, with those that it lacked drafted."""

    def _map(self) -> dict[Symbol, Definition]:
        found: dict[Symbol, Definition] = {}
        members: list[tuple[Symbol, bool]] = []
        closed_until, in_function = 0, False
        for symbol in self._keys:
            inside = symbol.end_line <= closed_until and not self._shares_line(symbol, members)
            if inside and (in_function or symbol.kind in _CONTAINERS):
                continue
            if symbol.kind in _CONTAINERS:
                if definition := self._class(symbol):
                    found[symbol] = definition
                    if definition.kind == "type":
                        closed_until, in_function = symbol.end_line, False
            else:
                members.append((symbol, inside or symbol.end_line < closed_until or self._file.is_conditional(symbol)))
                if symbol.end_line > closed_until:
                    closed_until, in_function = symbol.end_line, self._file.is_function(symbol)
        given = ((symbol, self._given.get(self._keys[symbol])) for symbol, _ in members)
        self._reserved |= {self._place(symbol, name) for symbol, name in given if name}
        # Functions choose first, so that a field gives way to the method of the same name.
        for symbol, nested in sorted(members, key=lambda member: not self._file.is_function(member[0])):
            found[symbol] = self._member(symbol, nested)
        return found

    def _shares_line(self, symbol: Symbol, members: Sequence[tuple[Symbol, bool]]) -> bool:
        """Lines alone cannot tell a neighbour from an inner function, but its parent can."""
        is_function = self._file.is_function
        if is_function(symbol) and not self._file.has_inner_functions:
            return True
        last, is_nested = members[-1] if members else (symbol, True)
        is_alike = last.parent == symbol.parent and is_function(last) == is_function(symbol)
        return is_alike and last.end_line == symbol.start_line and not is_nested

    def _class(self, symbol: Symbol) -> Definition | None:
        if symbol.qualified_name in self._classes or not (self._source.has_packages or self._file.is_class(symbol)):
            return None
        name = self._chosen(symbol, ("class", "type", "module")) or self._drafted_class(symbol)
        self._names[symbol] = name
        if name.shape == "module":
            return None
        self._take(symbol, ("", name.name))
        self._classes[symbol.qualified_name] = name.name
        return Definition(symbol.qualified_name, "type" if name.shape == "type" else "class", name.name, "", symbol)

    def _drafted_class(self, symbol: Symbol) -> Name:
        if not self._file.is_class(symbol):
            return Name("module")
        *outer, last = re.split(r"::|[.\\]", symbol.name)
        has_tests = self._is_test and any(
            self._is_test_case(s) for s in self._keys if s.parent == symbol.qualified_name
        )
        spelled = self._target.test_class_name if has_tests else self._target.class_name
        longer = spelled("_".join([*outer[-1:], last]))
        name = self._free(
            "", longer if spelled(last).endswith("_") else spelled(last), longer
        )  # `_` marks a reserved one
        whole = symbol.kind == "type" or re.search(r"\b(interface|enum|record|struct|trait) ", symbol.signature)
        has_members = any(s.parent == symbol.qualified_name and s.start_line > symbol.end_line for s in self._keys)
        return Name("type" if whole and not has_members else "class", name)

    def _member(self, symbol: Symbol, nested: bool) -> Definition:
        is_function, is_accessor = self._file.is_function(symbol), self._file.is_accessor(symbol)
        shapes = ("constructor", "method", "static method", "function") if is_function or is_accessor else ()
        name = self._chosen(symbol, shapes or ("attribute", "variable")) or self._drafted_member(symbol)
        if name.shape in _MEMBERS and symbol.parent not in self._classes:
            problem = f"it can't be a {name.shape}, as {symbol.parent or 'its file'} is not a class"
            raise self._wrong(self._keys[symbol], problem)
        self._names[symbol] = name
        owner, called = self._place(symbol, name)
        self._take(symbol, (owner, called))
        constructor = name.shape == "constructor"
        static = name.shape in ("static method", "function", "variable") or (not shapes and _is_static(symbol))
        value = "alias" if self._file.is_alias(symbol) else "variable"
        kind = "function" if is_function else "accessor" if is_accessor else value
        trivial = is_function and _is_trivial(self._file.code(symbol), constructor)
        return Definition(symbol.qualified_name, kind, called, owner, symbol, constructor, static, trivial, nested)

    def _drafted_member(self, symbol: Symbol) -> Name:
        target, bare, is_function = self._target, bare_name(symbol), self._file.is_function(symbol)
        plain = self._file.plain_name(symbol)
        if target.has_private and re.fullmatch(r"_[A-Za-z]\w*", bare) and bare[1:].lower() not in self._bare_names:
            bare, plain = bare[1:], plain.removeprefix("_")
        is_member = symbol.parent in self._classes and self._file.is_member(symbol)
        owner = self._classes[symbol.parent] if is_member else self._file_class
        special = self._file.special_name(symbol) if is_member else ""
        name = target.method_name(special or bare) if is_member else target.function_name(plain)
        if not (is_function or self._file.is_accessor(symbol)):
            name = target.identifier(bare) if bare.isupper() or self._file.is_alias(symbol) else name
            name = bare.strip("_").upper() if re.fullmatch(r"__[a-z]+__", bare) and target.name != "python" else name
            hidden = () if bare.isupper() or name.startswith("_") else (f"_{name}",)
            return Name("attribute" if is_member else "variable", self._free(owner, name, *hidden))
        constructor_name = self._source.constructor or re.split(r"::|[.\\]", symbol.parent)[-1]
        if is_function and is_member and (bare == constructor_name or special == "__init__"):
            if target.overloads or self._is_free(owner, target.constructor_name(owner)):
                return Name("constructor")
            return Name("static method", self._free(owner, "create", *self._by_parameters("create", symbol)))
        if self._is_test and self._is_test_case(symbol):
            name = target.test_name(name)
        if not self._is_property(symbol, (owner, name)):
            name = self._free(owner, name, *self._by_parameters(name, symbol))
        return Name("function" if not is_member else "static method" if _is_static(symbol) else "method", name)

    def _by_parameters(self, name: str, symbol: Symbol) -> list[str]:
        """For an overload: its name with the types that set it apart from the first."""
        types, first = _parameter_types(symbol), _parameter_types(self._first[symbol.qualified_name])
        own = types[len(commonprefix([types, first])) :]
        return [self._target.method_name(f"{name}_with_{'_'.join(own)}")] if own else []

    def _is_test_case(self, symbol: Symbol) -> bool:
        return self._file.is_function(symbol) and (self._file.is_test(symbol) or symbol.name.startswith("test"))

    def _is_property(self, symbol: Symbol, place: tuple[str, str]) -> bool:
        """A setter shares the name of its getter."""
        return place in self._taken and self._file.is_function(symbol) and "property" in (symbol.kind, symbol.role)

    def _chosen(self, symbol: Symbol, shapes: Sequence[str]) -> Name | None:
        key = self._keys[symbol]
        if (name := self._given.get(key)) is None:
            return None
        if name.shape not in shapes:
            raise self._wrong(key, f"it can't be a {name.shape}; choose from {', '.join(shapes)}")
        as_member = self._target.method_name(name.name) if name.shape in _MEMBERS else ""
        if name.name and name.name not in (self._target.identifier(name.name), as_member):
            raise self._wrong(key, f"{name.name} is not a legal name in {self._target.title}")
        return name

    def _place(self, symbol: Symbol, name: Name) -> tuple[str, str]:
        owner = self._classes.get(symbol.parent, "") if name.shape in _MEMBERS else self._file_class
        return owner, name.name or self._target.constructor_name(owner)

    def _take(self, symbol: Symbol, place: tuple[str, str]) -> None:
        other = self._taken.get(place)
        is_overload = other and self._target.overloads and other.qualified_name == symbol.qualified_name
        if other and not (is_overload or self._is_property(symbol, place)):
            raise self._wrong(self._keys[symbol], f"{place[1]} is already the name of {other.qualified_name}")
        self._taken[place] = symbol

    def _is_free(self, owner: str, name: str) -> bool:
        return (owner, name) not in self._taken and (owner, name) not in self._reserved

    def _free(self, owner: str, name: str, *others: str) -> str:
        def candidates() -> Iterator[str]:
            yield from (name, *others)
            yield from (f"{name}_{number}" for number in count(2))

        return next(candidate for candidate in candidates() if self._is_free(owner, candidate))


def _parameter_types(symbol: Symbol) -> list[str]:
    """Where the language writes a type before each name."""
    listed = re.sub(r"@\w+(?:\([^)]*\))?|<[^()]*?>+|\s*=[^,)]*", " ", symbol.signature).partition("(")[2]
    return re.findall(r"([A-Za-z]\w*)[\s.*&?]+\w+\s*[,)]", listed.replace("[]", "Array"))


def _is_static(symbol: Symbol) -> bool:
    return symbol.role == "static" or bool(re.match(r"[\w ]*\bstatic ", symbol.signature))


def _is_trivial(code: str, constructor: bool) -> bool:
    code = without_comments(code).strip()
    if constructor:  # one that stores nothing only makes the object, which the target does unasked
        return code.count(";") <= 4 and not re.search(r"=>|->\{|\bthis\.|\bself\.|\bsuper\b|SUPER|bless.*[@%]", code)
    if match := re.match(r"(?:async )?def\b.*?\)[^:]*:(.*)", code, re.S) or re.search(r"\{(.*)\}", code, re.S):
        body = re.sub(r"my\s+(?:\([^)]*\)|\$\w+)\s*=\s*(?:@_|shift);", "", match[1])
        return bool(_NO_WORK.fullmatch(" ".join(body.split()).rstrip("; ")))
    return code.endswith(";") and "=" not in code
