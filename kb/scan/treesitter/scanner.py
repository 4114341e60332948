"""A language's grammar, query and dialect, put together as a `Scanner`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

import tree_sitter

from ...languages import LANGUAGES, PACKAGES
from ..scanner import Scanned, SourceFile, UnscannableError
from ..syntax import pack_tree
from .captures import read_captures
from .draft import Draft
from .extract import extract_outline


@dataclass
class TreeSitterScanner:
    language: str
    load_grammar: Callable[[], object]
    refine: Callable[[Draft], None]
    """Edits the query's findings, for what a query cannot say."""
    queries: str = ""
    """The `.scm` files of the language's folder to join, if not just the one with its name."""
    prepare: Callable[[bytes], bytes] | None = None
    """Rewrites the source for the parser, without moving a byte."""
    repair: Callable[[bytes, Callable[[bytes], tree_sitter.Tree]], bytes] | None = None
    """Does the same after a syntax error."""

    def __post_init__(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # some wheels still hand over an address, not a capsule
            self.grammar = tree_sitter.Language(self.load_grammar())
        folder, names = files(PACKAGES[self.language]), (self.queries or self.language).split()
        query = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in names)
        self._query = tree_sitter.Query(self.grammar, query)

    def scan(self, file: SourceFile) -> Scanned:
        source = file.text.encode()
        tree, is_whole = self._parse(source)
        if tree.root_node.descendant_count > file.most_nodes:
            raise UnscannableError("too many syntax nodes")
        draft = read_captures(Draft(file.path, source, tree.root_node), self._query, self._settings)
        self.refine(draft)
        return Scanned(
            extract_outline(draft, LANGUAGES[self.language].separator),
            cuts=tuple(draft.cuts),
            tree=pack_tree(tree, self.language),
            notice="" if is_whole else "syntax that the grammar cannot read: some symbols may be missing",
            root=tree.root_node,
        )

    def read_part(self, draft: Draft, node: tree_sitter.Node) -> Draft:
        """Parse as code what the grammar took for text, such as a macro's arguments."""
        span = tree_sitter.Range(node.start_point, node.end_point, node.start_byte, node.end_byte)
        root = tree_sitter.Parser(self.grammar, included_ranges=[span]).parse(draft.source).root_node
        return read_captures(Draft(draft.path, draft.source, root), self._query, self._settings)

    @cached_property
    def _settings(self) -> list[dict[str, str]]:
        """The `#set!` directives of each pattern."""
        directives = map(self._query.pattern_settings, range(self._query.pattern_count))
        return [{key: value or "" for key, value in found.items()} for found in directives]

    def _parse(self, source: bytes) -> tuple[tree_sitter.Tree, bool]:
        """The tree, and whether the grammar could read all of the source."""
        parse = tree_sitter.Parser(self.grammar).parse
        source = self.prepare(source) if self.prepare else source
        tree = parse(source)
        is_whole = not tree.root_node.has_error
        if not is_whole and self.repair and (repaired := self.repair(source, parse)) != source:
            tree = parse(repaired)
        return tree, is_whole
