"""What every language gives the engine: a `Scanner`, made by `scanner(language)` in its folder's `scanner.py`."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Protocol

from tree_sitter import Node

from ..files.notebook import Notebook
from ..languages import PACKAGES
from ..outline import Outline


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    text: str
    """With `\\n` for every line ending."""
    most_nodes: int
    """A syntax tree that is larger is not worth reading."""
    notebook: Notebook | None = None


@dataclass(frozen=True, slots=True)
class Scanned:
    outline: Outline
    is_code: bool = True
    """False if the outline says nothing of what the file imports and calls."""
    cuts: tuple[int, ...] = ()
    """Lines at which a chunk must begin."""
    cut_at_definitions: bool = True
    tree: bytes | None = None
    """Packed by `syntax.py`."""
    notice: str = ""
    """Why the outline may be incomplete."""
    root: Node | None = None
    """Of the tree, for the rules that find facts."""


class UnscannableError(Exception):
    """The file is to be cut into line windows, for the reason given."""


class Scanner(Protocol):
    def scan(self, file: SourceFile) -> Scanned:
        """Runs in a worker that has limits on time and memory, so it may hang or crash."""
        ...


@cache
def load_scanner(language: str) -> Scanner:
    return import_module(f"{PACKAGES[language]}.scanner").scanner(language)
