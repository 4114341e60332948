"""The map of names: what each source definition is called in the target, and where it stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from ....kb.languages import family_of
from ....kb.outline import FUNCTION_KINDS, Symbol
from ..sources import perl
from ..targets.target import Target

CONSTRUCTORS = {
    "perl": "new",
    "python": "__init__",
    "php": "__construct",
    "ruby": "initialize",
    "javascript": "constructor",
}
"""In other languages a constructor bears the name of its class."""
BOOKKEEPING = frozenset({"ISA", "EXPORT", "EXPORT_OK", "EXPORT_TAGS", "__all__", "__slots__", "serialVersionUID"})
"""Variables that speak to the source language itself, and so need no counterpart."""
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)[^\n]*|/\*.*?\*/|\"\"\".*?\"\"\"|'''.*?'''", re.S)
_NO_WORK = re.compile(r"(?:(?:die|croak|confess|throw|raise)\b[^;\n]*|return( undef| null| None| \(\))?|pass|\.\.\.|)")


@dataclass(frozen=True)
class Definition:
    name: str
    """Qualified, as in the source."""
    kind: Literal["class", "type", "function", "accessor", "variable"]
    """A class's members are units of their own; a type is converted whole. An accessor has no body to convert."""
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


def map_definitions(
    symbols: Sequence[Symbol], lines: Sequence[str], language: str, target: Target, path: str
) -> tuple[Definition, ...]:
    """In source order. `path` is the target file's."""
    if language == "perl":
        symbols = [*symbols, *perl.unlisted(lines, symbols)]
    return _Mapper(symbols, lines, language, target, path).definitions()


def without_comments(code: str) -> str:
    return _COMMENT.sub(" ", code)


class _Mapper:
    def __init__(self, symbols: Sequence[Symbol], lines: Sequence[str], language: str, target: Target, path: str):
        kept = (s for s in symbols if s.kind not in ("section", "declaration") and _bare(s) not in BOOKKEEPING)
        self.symbols = _without_overloads(sorted(kept, key=lambda s: (s.start_line, -s.end_line)), lines, language)
        self.lines, self.target, self.family = lines, target, family_of(language)
        self.is_perl = language == "perl"
        self.file_class = target.file_class(path)
        self.usage = perl.Usage(self._perl_code(1, len(lines))) if self.is_perl else None
        self.taken: set[tuple[str, str]] = set()
        self.classes: dict[str, str] = {}

    def definitions(self) -> tuple[Definition, ...]:
        found: dict[Symbol, Definition] = {}
        members: list[tuple[Symbol, bool]] = []
        closed_until, in_function = 0, False
        for symbol in self.symbols:
            inside = symbol.end_line <= closed_until and not self._shares_line(symbol, members)
            if inside and (in_function or symbol.kind in ("class", "type", "module")):
                continue
            if symbol.kind in ("class", "type", "module"):
                if definition := self._class(symbol):
                    found[symbol] = definition
                    if definition.kind == "type":
                        closed_until, in_function = symbol.end_line, False
            else:
                members.append((symbol, inside or symbol.end_line < closed_until or self._is_conditional(symbol)))
                if symbol.end_line > closed_until:
                    closed_until, in_function = symbol.end_line, self._is_callable(symbol)
        # Functions choose first, so that a field gives way to the method of the same name.
        for symbol, nested in sorted(members, key=lambda member: not self._is_callable(member[0])):
            found[symbol] = self._member(symbol, nested)
        return tuple(found[symbol] for symbol in self.symbols if symbol in found)

    def _shares_line(self, symbol: Symbol, members: Sequence[tuple[Symbol, bool]]) -> bool:
        """Lines alone cannot tell a neighbour from an inner function, but its parent can. Perl has no inner subs."""
        if self.is_perl and self._is_callable(symbol):
            return True
        last, is_nested = members[-1] if members else (symbol, True)
        is_alike = last.parent == symbol.parent and self._is_callable(last) == self._is_callable(symbol)
        return is_alike and last.end_line == symbol.start_line and not is_nested

    def _is_conditional(self, symbol: Symbol) -> bool:
        """Inside a top-level `if` or `try`, with which it must be converted."""
        return self.family == "python" and not symbol.parent and self.lines[symbol.start_line - 1][:1].isspace()

    def _class(self, symbol: Symbol) -> Definition | None:
        if symbol.qualified_name in self.classes:
            return None
        if self.is_perl:
            inherits = set(symbol.bases) - {"Exporter"}
            if not (inherits or perl.is_class(self._perl_code(symbol.start_line, symbol.end_line))):
                return None
        elif symbol.kind == "module":
            return None
        name = self._claim("", self.target.class_name(re.split(r"::|[.\\]", symbol.name)[-1]))
        self.classes[symbol.qualified_name] = name
        whole = symbol.kind == "type" or re.search(r"\b(interface|enum|record|struct|trait) ", symbol.signature)
        has_members = any(s.parent == symbol.qualified_name and s.start_line > symbol.end_line for s in self.symbols)
        kind = "type" if whole and not has_members else "class"
        return Definition(symbol.qualified_name, kind, name, "", symbol)

    def _member(self, symbol: Symbol, nested: bool) -> Definition:
        code = "\n".join(self.lines[symbol.start_line - 1 : symbol.end_line])
        bare = _bare(symbol)
        owner = self.classes.get(symbol.parent, "")
        is_function = self._is_callable(symbol)
        is_accessor = self.is_perl and not is_function and symbol.kind in ("function", "method", "property")
        if self.usage and not (is_accessor or (is_function and self.usage.is_method(bare, code))):
            owner = ""
        static = not owner or symbol.role == "static" or bool(re.match(r"[\w ]*\bstatic ", symbol.signature))
        constructor_name = CONSTRUCTORS.get(self.family) or re.split(r"::|[.\\]", symbol.parent)[-1]
        constructor = is_function and bool(owner) and bare == constructor_name
        name = self.target.method_name(bare) if owner else self.target.function_name(bare)
        owner = owner or self.file_class
        if constructor and (self.target.overloads or (owner, self.target.constructor_name(owner)) not in self.taken):
            name = self.target.constructor_name(owner)
            self.taken.add((owner, name))
        elif constructor:
            name, constructor, static = self._claim(owner, "create"), False, True
        elif not is_function and bare.isupper():
            name = self._claim(owner, self.target.identifier(bare))
        elif not (is_function and "property" in (symbol.kind, symbol.role) and (owner, name) in self.taken):
            name = self._claim(owner, name, may_hide=not is_function)
        kind = "function" if is_function else "accessor" if is_accessor else "variable"
        trivial = is_function and _is_trivial(code, constructor)
        return Definition(symbol.qualified_name, kind, name, owner, symbol, constructor, static, trivial, nested)

    def _is_callable(self, symbol: Symbol) -> bool:
        if self.is_perl:
            opening = " ".join(self.lines[symbol.start_line - 1 : symbol.start_line + 1])
            declared = rf"\b(?:sub|method)\s+(?:\w+::)*{re.escape(symbol.name.rpartition('::')[2])}\b"
            return symbol.kind in FUNCTION_KINDS and bool(re.search(declared, opening))
        is_getter = symbol.kind == "property" and re.match(r"(async )?def |(\w+ )*[gs]et \w+\(", symbol.signature)
        return symbol.kind in FUNCTION_KINDS or bool(is_getter)

    def _claim(self, owner: str, name: str, may_hide: bool = False) -> str:
        def candidates() -> Iterator[str]:
            yield from (name, f"_{name}") if may_hide and not name.startswith("_") else (name,)
            yield from (f"{name}_{number}" for number in count(2))

        chosen = next(candidate for candidate in candidates() if (owner, candidate) not in self.taken)
        self.taken.add((owner, chosen))
        return chosen

    def _perl_code(self, start: int, end: int) -> str:
        text = "\n".join(self.lines[start - 1 : end])
        return re.sub(r"^=[a-z].*?(?:^=cut|\Z)|^[ \t]*#[^\n]*", "", text, flags=re.S | re.M)


def _bare(symbol: Symbol) -> str:
    return symbol.name.rpartition("::")[2].lstrip("$@%&*#")


def _without_overloads(symbols: Sequence[Symbol], lines: Sequence[str], language: str) -> list[Symbol]:
    """The overload signatures of Python and TypeScript become the lead of the one function that they describe."""
    kept: list[Symbol] = []
    leads: dict[str, int] = {}
    last = {symbol.qualified_name: symbol for symbol in symbols}
    for symbol in symbols:
        lead = "\n".join(lines[symbol.lead_line - 1 : symbol.start_line])
        is_bodiless = language in ("typescript", "tsx") and lines[symbol.end_line - 1].rstrip().endswith(";")
        is_signature = is_bodiless or re.search(r"^\s*@(\w+\.)?overload\b", lead, re.M)
        if is_signature and symbol.kind in FUNCTION_KINDS and symbol is not last[symbol.qualified_name]:
            leads.setdefault(symbol.qualified_name, symbol.lead_line)
        else:
            kept.append(replace(symbol, lead_line=leads.pop(symbol.qualified_name, symbol.lead_line)))
    return kept


def _is_trivial(code: str, constructor: bool) -> bool:
    code = without_comments(code).strip()
    if constructor:  # one that stores nothing only makes the object, which the target does unasked
        return code.count(";") <= 4 and not re.search(r"=>|->\{|\bthis\.|\bself\.|\bsuper\b|SUPER|bless.*[@%]", code)
    if match := re.match(r"(?:async )?def\b.*?\)[^:]*:(.*)", code, re.S) or re.search(r"\{(.*)\}", code, re.S):
        body = re.sub(r"my\s+(?:\([^)]*\)|\$\w+)\s*=\s*(?:@_|shift);", "", match[1])
        return bool(_NO_WORK.fullmatch(" ".join(body.split()).rstrip("; ")))
    return code.endswith(";") and "=" not in code
