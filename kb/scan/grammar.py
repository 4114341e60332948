"""Loads a language's parser, query and dialect, each once."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import tree_sitter

from ..languages import LANGUAGES, Language, family_of
from .draft import Draft, Settings

QUERIES = Path(__file__).with_name("queries")


@dataclass(frozen=True)
class Grammar:
    language: Language
    syntax: tree_sitter.Language
    query: tree_sitter.Query
    settings: tuple[Settings, ...]
    """The `#set!` directives of each pattern."""
    prepare: Callable[[bytes], bytes] | None
    repair: Callable[[bytes, Callable[[bytes], tree_sitter.Tree]], bytes] | None
    refine: Callable[[Draft], None] | None

    def parse(self, source: bytes) -> tuple[tree_sitter.Tree, bool]:
        """The tree, and whether the grammar could read all of the source."""
        parse = tree_sitter.Parser(self.syntax).parse
        source = self.prepare(source) if self.prepare else source
        tree = parse(source)
        is_whole = not tree.root_node.has_error
        if not is_whole and self.repair and (mended := self.repair(source, parse)) != source:
            tree = parse(mended)
        return tree, is_whole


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
    prepare, repair, refine = (getattr(dialect, hook, None) for hook in ("prepare", "repair", "refine"))
    return Grammar(language, syntax, query, settings, prepare, repair, refine)
