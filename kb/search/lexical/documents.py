"""What the lexical index holds about a file and about each of its passages."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import tantivy

from ...languages import LANGUAGES
from ...outline import FUNCTION_KINDS, Outline, Symbol
from ...paths import role_of
from ...records import FileRecord
from ...text import lines_of
from .passages import TYPE_KINDS, Passage, cut
from .terms import qualifiers, slices, terms

Level = Literal["files", "passages"]
FIELDS: dict[Level, tuple[str, ...]] = {
    "files": ("text", "path", "names"),
    "passages": ("text", "name", "defines"),
}

DOC_CHARS = 300
FILE_CHARS = 1_000_000
"""A file is judged as a whole by this much of it. Its passages hold all of it."""

OTHER, FUNCTION, TYPE = range(3)

_SIGILS = "$@%?!"


class Project(Protocol):
    """The part of a snapshot that the lexical index is made from."""

    @property
    def digest(self) -> str: ...
    @property
    def cache_directory(self) -> Path: ...
    @property
    def files(self) -> Mapping[str, FileRecord]: ...
    @property
    def scan_keys(self) -> Mapping[str, str]: ...
    def text(self, path: str) -> str: ...
    def lines(self, path: str) -> Sequence[str]: ...
    def definitions(self, path: str) -> Outline: ...


class Place(NamedTuple):
    """Where a passage stands. A long function has several, which share its `first_line` and `last_line`."""

    file: int
    start_line: int
    end_line: int
    first_line: int
    last_line: int
    anchor: int
    """The line by which its vector is known."""
    kind: int


def schema(level: Level) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in FIELDS[level]:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    return builder.add_unsigned_field("id", fast=True).add_unsigned_field("file", indexed=True).build()


def passage_id(file: int, row: int) -> int:
    return file << 32 | row


def file_of(passage: int) -> int:
    return passage >> 32


def row_of(passage: int) -> int:
    return passage & 0xFFFFFFFF


def folded(name: str) -> str:
    return "".join(name.replace("_", "").casefold().split())[:100]


def documents(project: Project, path: str, file: int, row: int) -> Iterator[tuple[tantivy.Document, Place | None]]:
    """Each passage with its place, numbered from `row`; then the file itself, with none."""
    # Not `project.lines`, whose cache would keep large files alive.
    lines, outline = lines_of(project.text(path)), project.definitions(path)
    opening: list[str] = []
    first_row, room = row, FILE_CHARS
    is_script = _is_script(project.files[path], outline)
    for passage in cut(lines, outline.symbols, is_script):
        # The index holds a document in memory whole, so minified lines become several documents with one place.
        for part in slices("\n".join(lines[passage.start_line - 1 : passage.end_line])):
            text = terms(part)
            if not text and row > first_row:
                continue  # closing braces
            fields = _passage_fields(passage, text)
            yield _document("passages", passage_id(file, row), file, fields), _place(file, passage, is_script)
            row += 1
            if room > 0:
                opening.append(fields[0])
                room -= len(fields[0]) + 1
    if opening:
        names = " ".join(dict.fromkeys(symbol.name for symbol in outline.symbols))
        yield _document("files", file, file, (" ".join(opening)[:FILE_CHARS], terms(path), terms(names))), None


def _is_script(file: FileRecord, outline: Outline) -> bool:
    """Whether its statements do the work that functions do elsewhere, as in a CGI program, a schema or a page."""
    if file.language == "xml":
        return role_of(file.path) == "source"
    language = LANGUAGES.get(file.language)
    is_copybook = file.language == "cobol" and all(symbol.kind != "module" for symbol in outline.symbols)
    is_program = 1 in outline.entry_points or file.language == "sql"
    return is_copybook or is_program or bool(language and language.host)


def _passage_fields(passage: Passage, text: str) -> tuple[str, str, str]:
    owner = passage.owner
    if owner and owner.doc and owner.lead_line == owner.start_line == passage.start_line:
        # Perl documents a function far from its code. A docstring is in `text` already.
        doc = terms(owner.doc[:DOC_CHARS])
        text = text if doc[:20] in text else f"{text} {doc}"
    return (
        text,
        terms(" ".join(qualifiers(owner.qualified_name)[-2:])) if owner else "",
        " ".join(_definition_terms(symbol) for symbol in passage.defined if symbol.kind != "section"),
    )


def _definition_terms(symbol: Symbol) -> str:
    """Each way to name it, marked by a first letter: exact, by its kind, and qualified."""
    name = qualifiers(symbol.name)[-1].strip(_SIGILS)
    kind = "t" if symbol.kind in TYPE_KINDS else "f" if symbol.kind in FUNCTION_KINDS else "v"
    qualified = ".".join([*qualifiers(symbol.qualified_name)[-2:-1], name])
    return f"e{''.join(name.split())[:100]} {kind}{folded(name)} q{folded(qualified)}"


def _place(file: int, passage: Passage, is_script: bool) -> Place:
    start, end, owner = passage.start_line, passage.end_line, passage.owner
    if owner and owner.kind in FUNCTION_KINDS:
        return Place(file, start, end, min(owner.lead_line, start), owner.end_line, owner.start_line, FUNCTION)
    if is_script and (owner.kind != "module" if owner else start > 1):  # its first lines are a heading and imports
        return Place(file, start, end, start, end, max(owner.start_line, start) if owner else start, FUNCTION)
    if owner and start <= owner.start_line <= end:
        return Place(file, start, end, start, end, owner.start_line, TYPE if owner.kind in TYPE_KINDS else OTHER)
    return Place(file, start, end, start, end, start, OTHER)


def _document(level: Level, identity: int, file: int, fields: Sequence[str]) -> tantivy.Document:
    document = tantivy.Document()
    document.add_unsigned("id", identity)
    document.add_unsigned("file", file)
    for name, text in zip(FIELDS[level], fields, strict=True):
        document.add_text(name, text)
    return document
