"""What the converter needs to know about a source language. The defaults suit those that declare everything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ....kb import Snapshot
from ....kb.outline import FUNCTION_KINDS, Symbol
from ....kb.records import FileRecord

_COMMENT = re.compile(r"(?:^|\s)(?:#|//)[^\n]*|/\*.*?\*/|\"\"\".*?\"\"\"|'''.*?'''", re.S)


@dataclass(frozen=True)
class Region:
    """Lines of a file that are not code."""

    kind: Literal["docs", "data"]
    start_line: int
    end_line: int


@dataclass(frozen=True)
class Section:
    """A piece of documentation, as plain text."""

    text: str
    about: str = ""
    """The function that it describes; empty for the file as a whole."""


class SourceFile:
    """One file's definitions, and the shape of each."""

    has_inner_functions = True

    def __init__(self, snapshot: Snapshot, path: str) -> None:
        self.lines = snapshot.lines(path)
        symbols = snapshot.outline(path).symbols if has_tree(snapshot, path) else ()
        self.symbols = self._without_overloads(symbols, snapshot.files[path].language)

    def code(self, symbol: Symbol) -> str:
        return "\n".join(self.lines[symbol.start_line - 1 : symbol.end_line])

    def is_class(self, symbol: Symbol) -> bool:
        return symbol.kind != "module"

    def is_function(self, symbol: Symbol) -> bool:
        """It has a body of its own to convert."""
        is_getter = symbol.kind == "property" and re.match(r"(async )?def |(\w+ )*[gs]et \w+\(", symbol.signature)
        return symbol.kind in FUNCTION_KINDS or bool(is_getter)

    def is_accessor(self, symbol: Symbol) -> bool:
        """A method that some statement makes."""
        return False

    def is_member(self, symbol: Symbol) -> bool:
        """Whether it belongs to the class that it is declared in, and not to the module."""
        return True

    def is_alias(self, symbol: Symbol) -> bool:
        """A variable that only gives a type another name."""
        return False

    def is_conditional(self, symbol: Symbol) -> bool:
        """Inside a top-level `if` or `try`, with which it must be converted."""
        return False

    def is_test(self, symbol: Symbol) -> bool:
        lead = "\n".join(self.lines[symbol.lead_line - 1 : symbol.start_line + 3]).partition(f"{symbol.name}(")[0]
        return bool(re.search(r"@\w*[Tt]est\b|\[(?:Test|Fact|Theory)", lead))

    def plain_name(self, symbol: Symbol) -> str:
        """What to call it outside any class."""
        return bare_name(symbol)

    def special_name(self, symbol: Symbol) -> str:
        """For a method that the language itself calls: Python's name for its job, which each target knows."""
        return ""

    def _without_overloads(self, symbols: Sequence[Symbol], language: str) -> list[Symbol]:
        """The overload signatures of Python and TypeScript become the lead of the one function that they describe."""
        kept: list[Symbol] = []
        leads: dict[str, int] = {}
        symbols = sorted(symbols, key=lambda symbol: (symbol.start_line, -symbol.end_line))
        last = {symbol.qualified_name: symbol for symbol in symbols}
        for symbol in symbols:
            lead = "\n".join(self.lines[symbol.lead_line - 1 : symbol.start_line])
            is_bodiless = language in ("typescript", "tsx") and self.lines[symbol.end_line - 1].rstrip().endswith(";")
            is_signature = is_bodiless or re.search(r"^\s*@(\w+\.)?overload\b", lead, re.M)
            if is_signature and symbol.kind in FUNCTION_KINDS and symbol is not last[symbol.qualified_name]:
                leads.setdefault(symbol.qualified_name, symbol.lead_line)
            else:
                kept.append(replace(symbol, lead_line=leads.pop(symbol.qualified_name, symbol.lead_line)))
        return kept


@dataclass(frozen=True)
class Source:
    constructor: str = ""
    """Empty where a constructor bears the name of its class."""
    hash_comments: bool = False
    only_programs: bool = False
    has_packages: bool = False
    """A package is a class or a module only by how it is used, and has no body of its own."""
    guide: str = ""
    """Names the prompts on its traps: `convert/GUIDE_to_TARGET`."""
    can_be_called: bool = False
    """Its functions can be run one by one, to compare a port with."""

    def read(self, snapshot: Snapshot, path: str) -> SourceFile:
        return SourceFile(snapshot, path)

    def is_program(self, file: FileRecord) -> bool:
        """Whether loading it would run it."""
        return self.only_programs or not file.parsed

    def is_old_dialect(self, snapshot: Snapshot, path: str) -> bool:
        """Whether it needs converting even to its own language."""
        return False

    def is_built_in(self, module: str) -> bool:
        """Whether it is part of the language, and needs no library in another."""
        return False

    def uses_without_import(self, snapshot: Snapshot, path: str) -> set[str]:
        return set()

    def regions(self, lines: Sequence[str]) -> list[Region]:
        return []

    def documentation(self, text: str, functions: Sequence[str]) -> list[Section]:
        """The sections of a `docs` region. Empty for text that is an ordinary comment."""
        return []

    def is_filler(self, code: str) -> bool:
        """Whether it means nothing in any other language."""
        return not code.strip("{}; \t\n")

    def is_comment(self, text: str) -> bool:
        comment = r"^[ \t]*#[^\n]*" if self.hash_comments else r"^[ \t]*(?://[^\n]*|/\*.*?\*/)"
        return not re.sub(comment, "", text, flags=re.M | re.S).strip()


def has_tree(snapshot: Snapshot, path: str) -> bool:
    """A file without one, such as COBOL, is converted by windows: its paragraphs are not functions."""
    return snapshot.files[path].parsed and snapshot.tree(path) is not None


def without_comments(code: str) -> str:
    return _COMMENT.sub(" ", code)


def bare_name(symbol: Symbol) -> str:
    return symbol.name.rpartition("::")[2].lstrip("$@%&*#")
