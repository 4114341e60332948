"""The short texts that are embedded: one for each file, definition, prose section and bare window.

Embedding whole chunks is twenty times slower, and a sentence model reads words better than syntax.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..outline import Outline, Symbol
from ..paths import is_test, role_of
from ..records import Piece
from ..text import STOP_WORDS, words

if TYPE_CHECKING:
    from ..scan.result import FileScan

DEFINITION_WORDS = 24
DOC_WORDS = 18
FILE_WORDS = 48
MAX_PHRASE_CHARS = 400
MAX_BARE_WINDOWS = 40
READ_LINES = 40
READ_CHARS = 1_500

_EMBEDDED_KINDS = frozenset({"class", "function", "method", "type", "section"})
_DULL_PATH_WORDS = frozenset({"src", "lib", "main", "java", "org", "com", "init", "index", "mod"})
_KEYWORDS = STOP_WORDS | frozenset(
    """args async await bool boolean break char class cls const def elif else elsif end err false final fn func function
    int kwargs let mut new nil none not null override param private protected pub public raise return self shift static
    str string struct sub throw true try unless var void""".split()  # noqa: SIM905
)
_DOC_END = re.compile(r"\n\s*\n|\n\s*[@:]\w|(?<=[a-z)]{2}\.)\s")
_MARKUP = re.compile(r"</?\w+[^<>]{0,80}>|\{@\w+|https?://\S+")


@dataclass(frozen=True, slots=True)
class Summary:
    text: str
    start_line: int
    end_line: int


def summaries(scan: "FileScan") -> list[Summary]:
    """The file's own summary comes first, and spans all its lines."""
    code = [piece for piece in scan.pieces if piece.chunk_type == "code"]
    if not code:
        return []
    path, outline = scan.file.path, scan.outline
    found = [Summary(_of_file(path, outline, code[0].text), 1, max(scan.file.lines, 1))]
    topic = _path_words(path)[-1:] if outline.symbols else _path_words(path)[-3:]
    definitions = [symbol for symbol in outline.symbols if _is_worth_a_vector(symbol)]
    # A test's name says what it tests, and its body would double the time that embedding it takes.
    lines = _lines(code, scan.file.lines) if definitions and not (scan.file.parsed and is_test(path)) else []
    found += [Summary(_of_definition(each, topic, lines), each.start_line, each.end_line) for each in definitions]
    if not definitions and len(code) > 1:
        # The later windows of a large data file say what the first ones did.
        bare = code[: 4 if role_of(path) in ("data", "vendored") else MAX_BARE_WINDOWS]
        found += [Summary(_phrase(topic, _opening(each.text)), each.start_line, each.end_line) for each in bare]
    return [summary for summary in found if summary.text]


def _is_worth_a_vector(symbol: Symbol) -> bool:
    """The name of a bare one-liner is all there is to it, and the lexical index has that."""
    return symbol.kind in _EMBEDDED_KINDS and (bool(symbol.doc) or symbol.end_line > symbol.start_line)


def _of_file(path: str, outline: Outline, opening: str) -> str:
    outer_first = sorted(outline.symbols, key=lambda symbol: (not symbol.public, symbol.kind != "class"))
    doc = outline.doc or next((each.doc for each in outer_first if each.doc and each.kind in ("class", "module")), "")
    names = _distinct(words(" ".join(symbol.name for symbol in outer_first[:60] if symbol.kind != "module")))
    return _phrase(_path_words(path), [*_first_sentence(doc)[:DOC_WORDS], *(names or _opening(opening))], FILE_WORDS)


def _of_definition(symbol: Symbol, topic: Sequence[str], lines: Sequence[str]) -> str:
    owner = words(re.split(r"[.:\\]", symbol.parent)[-1]) or topic
    title = list(dict.fromkeys([*owner, *words(symbol.name)]))
    body = "\n".join(lines[symbol.start_line - 1 : min(symbol.end_line, symbol.start_line + READ_LINES)])
    if symbol.kind == "section":
        return _phrase(title, _opening(body.partition("\n")[2]), FILE_WORDS)
    described = _first_sentence(symbol.doc)[:DOC_WORDS]
    said = {*title, *described}
    mentioned = [word for word in _distinct(words(body[:READ_CHARS])) if word not in said]
    return _phrase(title, described + mentioned, DEFINITION_WORDS)


def _phrase(title: Sequence[str], rest: Sequence[str], limit: int = FILE_WORDS) -> str:
    title = title[-limit // 2 :]
    parts = (title, rest[: limit - len(title)])
    return ": ".join(" ".join(part)[:MAX_PHRASE_CHARS] for part in parts if part)


def _first_sentence(doc: str) -> list[str]:
    return words(_DOC_END.split(_MARKUP.sub(" ", doc[:MAX_PHRASE_CHARS]).strip(), maxsplit=1)[0]) if doc else []


def _opening(text: str) -> list[str]:
    return words(_MARKUP.sub(" ", text[:READ_CHARS]))


def _distinct(found: Iterable[str]) -> list[str]:
    return [word for word in dict.fromkeys(found) if len(word) > 2 and word not in _KEYWORDS and not word.isdigit()]


def _path_words(path: str) -> list[str]:
    *folders, name = path.split("/")
    named = words(" ".join([*folders[-2:], name.rpartition(".")[0] or name]))
    return [word for word in dict.fromkeys(named) if word not in _DULL_PATH_WORDS]


def _lines(code: Iterable[Piece], count: int) -> list[str]:
    lines = [""] * count
    for piece in code:
        held = piece.text.split("\n")
        lines[piece.start_line - 1 : piece.start_line - 1 + len(held)] = held
    return lines
