"""Scans one file, in this process."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from ..files.decode import decode
from ..languages import LANGUAGES, language_of
from ..outline import Outline
from ..records import FileRecord, Piece
from ..settings import Limits
from .chunks import Cutter
from .describe import ir_pieces, overview_pieces
from .notebooks import python_of
from .prose import HEADINGS, pod_headings, prose_outline
from .result import FileScan
from .syntax import pack_tree

MINIFIED_SIZE = 10_000
MINIFIED_LINE = 1_000
"""A file of that size, whose lines are this long on average, was written by a program."""
NODES_PER_BYTE = 0.75
"""Of the largest size that is parsed. Ordinary code has a quarter of this."""
BYTES_PER_SYMBOL = 20
"""Likewise: a file with more symbols than this allows is generated, and would swamp the main process."""

Watchdog = Callable[[], AbstractContextManager[object]]


def scan_file(path: str, data: bytes, limits: Limits, watchdog: Watchdog = nullcontext) -> FileScan:
    """`watchdog` is entered around all work of the parser, which some input can hang or crash."""
    file = _File(path, data, limits)
    language = file.record.language
    if language not in LANGUAGES and language not in HEADINGS:
        return file.in_windows()
    size = len(file.text.encode())
    if size > limits.max_parse_bytes:
        return file.in_windows(f"over {limits.max_parse_bytes:,} bytes")
    if language in HEADINGS:
        return file.by_headings()
    if size >= MINIFIED_SIZE and (size >= MINIFIED_LINE * file.record.lines or ".min." in path.rpartition("/")[2]):
        return file.in_windows("minified")
    try:
        return file.by_syntax(watchdog)
    except Exception as error:  # one file's failure must never stop the rest
        reason = f"the scanner failed ({type(error).__name__}: {str(error)[:200]})"
    return file.in_windows(reason)  # here, the failed attempt's memory is free again


def scan_unparsed(path: str, data: bytes, limits: Limits, reason: str) -> FileScan:
    """For a file that the parser did not survive."""
    return _File(path, data, limits).in_windows(reason)


class _File:
    def __init__(self, path: str, data: bytes, limits: Limits) -> None:
        decoded = decode(path, data)
        self.text = decoded.text
        self._notebook = decoded.notebook
        self._limits = limits
        self._room = max(limits.max_parse_bytes, Limits.max_parse_bytes)
        self._cutter = Cutter(self.text, limits)
        digest = hashlib.sha256(data).hexdigest()
        language = language_of(path, self.text)
        self.record = FileRecord(path, language, decoded.encoding, self._cutter.lines.count, digest, len(data))

    def in_windows(self, reason: str = "") -> FileScan:
        notice = reason and f"{reason}: cut into line windows, without symbols"
        return self._scan(replace(self.record, notice=notice), Outline(), self._cutter.in_windows())

    def by_headings(self) -> FileScan:
        outline = prose_outline(self.record.path, self.record.language, self.text)
        if self._is_swamping(outline):
            return self.in_windows("too many headings")
        return self._scan(self.record, outline, self._cutter.at_lines(found.start_line for found in outline.symbols))

    def by_syntax(self, watchdog: Watchdog) -> FileScan:
        # A process that only reads or cuts files never loads the parser.
        from .extract import extract_outline
        from .grammar import load_grammar

        language, source = self.record.language, self.text.encode()
        cells: list[int] = []
        if language == "notebook":
            if self._notebook is None:
                return self.in_windows("not a valid notebook")
            cells = [cell.start_line for cell in self._notebook.cells]
            if self._notebook.language != "python":
                return self._scan(self.record, Outline(), self._cutter.at_lines(cells))
            source = python_of(self._notebook)
        grammar = load_grammar(language)
        with watchdog():
            tree, is_whole = grammar.parse(source)
            if tree.root_node.descendant_count > NODES_PER_BYTE * self._room:
                return self.in_windows("too many syntax nodes")
            outline = extract_outline(self.record.path, source, tree.root_node, grammar)
            if self._is_swamping(outline):
                return self.in_windows("too many symbols")
            packed = pack_tree(tree, language)
        notice = "" if is_whole else "syntax that the grammar cannot read: some symbols may be missing"
        record = replace(self.record, parsed=True, notice=notice)
        code = self._cutter.at_lines(cells) if cells else self._cutter.at_definitions(outline, self._pod(outline))
        return self._scan(record, outline, code, packed)

    def _is_swamping(self, outline: Outline) -> bool:
        return (len(outline.symbols) + len(outline.calls) // 3) * BYTES_PER_SYMBOL > self._room

    def _pod(self, outline: Outline) -> list[int]:
        """The headings of embedded POD, but for those that lead or lie in a sub."""
        if "\n=head" not in self.text:
            return []
        subs = [symbol for symbol in outline.symbols if symbol.kind in ("function", "method")]
        taken = {line for symbol in subs for line in range(symbol.lead_line, symbol.end_line + 1)}
        return [heading.line for heading in pod_headings(self.text.split("\n")) if heading.line not in taken]

    def _scan(self, record: FileRecord, outline: Outline, code: list[Piece], tree: bytes | None = None) -> FileScan:
        described = overview_pieces(record, outline, self._limits)
        if record.parsed:
            described += ir_pieces(record, outline, self._limits)
        return FileScan(record, outline, (*code, *described), tree)
