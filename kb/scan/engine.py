"""Scans one file, in this process."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from ..facts.extract import extract
from ..facts.frameworks import frameworks_for
from ..files.decode import decode
from ..languages import LANGUAGES, PACKAGES, family_of, language_of
from ..outline import Outline
from ..records import FileRecord, Piece
from ..secrets.find import find_secrets
from ..settings import Limits
from .chunks import Cutter
from .describe import ir_pieces, overview_pieces
from .renders import rendered_templates
from .result import FileScan, RawFile
from .scanner import Scanned, SourceFile, UnscannableError, load_scanner

MINIFIED_SIZE = 10_000
MINIFIED_LINE = 1_000
"""A file of that size, whose lines are this long on average, was written by a program."""
NODES_PER_BYTE = 0.75
"""Of the largest size that is parsed. Ordinary code has a quarter of this."""
BYTES_PER_SYMBOL = 20
"""Likewise: a file with more symbols than this allows is generated, and would swamp the main process."""

Watchdog = Callable[[], AbstractContextManager[object]]


def scan_file(
    path: str,
    data: bytes,
    limits: Limits,
    watchdog: Watchdog = nullcontext,
    encoding: str | None = None,
    language: str | None = None,
) -> FileScan:
    """`watchdog` is entered around the work of the scanner, which some input can hang or crash."""
    file = _File(path, data, encoding, language, limits)
    language = file.record.language
    if language not in PACKAGES:
        return file.without_scanner(watchdog)
    size = len(file.text.encode())
    if size > limits.max_parse_bytes:
        return file.in_windows(f"over {limits.max_parse_bytes:,} bytes")
    has_long_lines = size >= MINIFIED_LINE * file.record.lines
    if language in LANGUAGES and size >= MINIFIED_SIZE and (has_long_lines or ".min." in path.rpartition("/")[2]):
        return file.in_windows("minified")
    try:
        return file.scanned(watchdog)
    except UnscannableError as error:
        reason = str(error)
    except Exception as error:  # one file's failure must never stop the rest
        reason = f"the scanner failed ({type(error).__name__}: {str(error)[:200]})"
    return file.in_windows(reason)  # here, the failed attempt's memory is free again


def scan_unparsed(file: RawFile, limits: Limits, reason: str) -> FileScan:
    """For a file that the parser did not survive."""
    return _File(*file, limits).in_windows(reason)


class _File:
    def __init__(self, path: str, data: bytes, encoding: str | None, language: str | None, limits: Limits) -> None:
        decoded = decode(path, data, encoding)
        self.text = decoded.text
        self._notebook = decoded.notebook
        self._limits = limits
        self._room = max(limits.max_parse_bytes, Limits.max_parse_bytes)
        self._cutter = Cutter(self.text, limits)
        digest = hashlib.sha256(data).hexdigest()
        language = language or language_of(path, self.text)
        secrets = len(find_secrets(path, self.text))
        self.record = FileRecord(
            path, language, decoded.encoding, self._cutter.lines.count, digest, len(data), secrets=secrets
        )

    def in_windows(self, reason: str = "") -> FileScan:
        notice = reason and f"{reason}: cut into line windows, without symbols"
        return self._scan(replace(self.record, notice=notice), Outline(), self._cutter.in_windows())

    def without_scanner(self, watchdog: Watchdog) -> FileScan:
        """A file of settings has facts all the same."""
        with watchdog():
            facts = extract(self.record, self.text, Outline(), None) if self.record.size <= self._room else ""
        return self._scan(self.record, Outline(facts=facts), self._cutter.in_windows())

    def scanned(self, watchdog: Watchdog) -> FileScan:
        scanner, cutter = load_scanner(self.record.language), self._cutter
        frameworks_for(self.record.language)  # importing them is no part of a file's time
        source = SourceFile(self.record.path, self.text, int(NODES_PER_BYTE * self._room), self._notebook)
        with watchdog():
            found = scanner.scan(source)
            outline = self._with_application(found)
        code = cutter.at_definitions(outline, found.cuts) if found.cut_at_definitions else cutter.at_lines(found.cuts)
        return self._scan(replace(self.record, parsed=found.is_code, notice=found.notice), outline, code, found.tree)

    def _with_application(self, found: Scanned) -> Outline:
        """The outline, with the templates that the file renders and its facts."""
        outline = found.outline
        language = LANGUAGES.get(self.record.language)
        if language and not language.is_markup:
            outline = replace(outline, templates=rendered_templates(family_of(language.name), self.text))
        if (len(outline.symbols) + len(outline.calls) // 3) * BYTES_PER_SYMBOL > self._room:
            raise UnscannableError("too many symbols" if found.is_code else "too many headings")
        return replace(outline, facts=extract(self.record, self.text, outline, found.root))

    def _scan(self, record: FileRecord, outline: Outline, code: list[Piece], tree: bytes | None = None) -> FileScan:
        described = overview_pieces(record, outline, self._limits)
        if record.parsed:
            described += ir_pieces(record, outline, self._limits)
        return FileScan(record, outline, (*code, *described), tree)
