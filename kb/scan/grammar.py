"""Loads a language's parser, query and dialect, each once."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import tree_sitter

from .draft import Draft, Settings
from .languages import LANGUAGES, Language, family_of

QUERIES = Path(__file__).with_name("queries")


@dataclass(frozen=True)
class Grammar:
    language: Language
    syntax: tree_sitter.Language
    query: tree_sitter.Query
    settings: tuple[Settings, ...]
    """The `#set!` directives of each pattern."""
    prepare: Callable[[bytes], bytes] | None
    refine: Callable[[Draft], None] | None


@cache
def load_grammar(name: str) -> Grammar:
    language = LANGUAGES[name]
    module, _, function = language.grammar.partition(":")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # some wheels still hand over an address, not a capsule
        load: Callable[[], object] = getattr(import_module(module), function or "language")
        syntax = tree_sitter.Language(load())
    files = (language.queries or name).split()
    query = tree_sitter.Query(syntax, "\n".join((QUERIES / f"{file}.scm").read_text("utf-8") for file in files))
    settings = tuple(
        {key: value or "" for key, value in query.pattern_settings(pattern).items()}
        for pattern in range(query.pattern_count)
    )
    dialect_name = f"{__package__}.dialects.{family_of(name)}"
    dialect = import_module(dialect_name) if find_spec(dialect_name) else None
    return Grammar(
        language, syntax, query, settings, getattr(dialect, "prepare", None), getattr(dialect, "refine", None)
    )
