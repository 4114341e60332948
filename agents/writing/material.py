"""What a model is given to write from, and how it is cut to fit a request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from posixpath import commonpath

from ...kb import Snapshot
from ...kb.outline import FUNCTION_KINDS, Symbol
from ...kb.paths import is_test
from ...kb.records import Span, text_hash
from ...kb.text import counted
from ...tools.context.excerpts import Excerpts
from ...tools.rendered import numbered
from ...tools.tokens import clip, count_tokens
from .purpose import file_purpose, first_sentence, shorten

_VALUES = ("variable", "constant", "property")
_MOST_DEFINITIONS = 150
_MOST_HEADINGS = 8


@dataclass(frozen=True, slots=True)
class Note:
    """Text about a file or a run of files. Its first line says which."""

    path: str
    text: str
    tokens: int

    @classmethod
    def of(cls, path: str, text: str) -> "Note":
        return cls(path, text, count_tokens(text) + 1)


@dataclass(frozen=True)
class WritingTask:
    prompt: str
    """The name of the template that says what to write."""
    subject: str
    paths: tuple[str, ...]
    notes: tuple[Note, ...]
    """All of them reach the model, condensed by it if need be."""
    facts: str = ""
    excerpts: tuple[Span, ...] = ()
    """The most telling first. They fill the room that is left."""
    words: int = 400


def source_note(snapshot: Snapshot, path: str) -> Note:
    lines = (numbered(number, line) for number, line in enumerate(snapshot.lines(path), 1) if line.strip())
    return Note.of(path, "\n".join([_heading(snapshot, path), *lines]))


def outline_note(snapshot: Snapshot, path: str) -> Note:
    """A file in about a tenth of its tokens: its purpose, then each definition's lines, signature and doc."""
    outline = snapshot.outline(path).symbols
    functions = {symbol.qualified_name for symbol in outline if symbol.kind in FUNCTION_KINDS}
    values = [symbol.name for symbol in outline if symbol.kind in _VALUES and symbol.public]
    symbols = [symbol for symbol in outline if symbol.kind not in _VALUES and symbol.parent not in functions]
    most = _MOST_DEFINITIONS if snapshot.files[path].parsed and not is_test(path) else _MOST_HEADINGS
    kept = set(sorted(symbols, key=lambda symbol: not symbol.public)[:most])
    purpose = file_purpose(snapshot, path)
    lines = [
        _heading(snapshot, path),
        *([first_sentence(purpose.text)] if purpose else []),
        *(_outline_line(symbol) for symbol in symbols if symbol in kept),
        *([f"({len(symbols) - most} more)"] if len(symbols) > most else []),
        *([f"Values: {', '.join(list(dict.fromkeys(values))[: most // 4])}"] if values else []),
    ]
    return Note.of(path, "\n".join(lines))


def show_excerpts(snapshot: Snapshot, spans: Sequence[Span], budget: int) -> str:
    """No span takes more than its share, so that one long function does not crowd out the rest."""
    excerpts = Excerpts(snapshot, max(0, budget))
    share = max(400, budget // min(8, len(spans) or 1))
    for span in spans:
        if excerpts.room < 50:
            break
        excerpts.take(span.path, range(span.start_line, span.end_line + 1), share, rank=0, least=8)
    return excerpts.render().rstrip()


def size(notes: Sequence[Note]) -> int:
    return sum(note.tokens for note in notes)


def joined(notes: Sequence[Note]) -> str:
    return "\n\n".join(note.text for note in notes)


def batches(notes: Sequence[Note], room: int) -> list[list[Note]]:
    """Runs of neighbours that each fit the room.

    A run ends at the highest folder boundary near its end, and ties are settled by the path and not by the
    position. So after an edit the runs soon fall back into step, and their cached summaries are used again.
    """
    pending = [part for note in notes for part in _split(note, room)]
    runs: list[list[Note]] = []
    while size(pending) > room:
        totals = list(accumulate(note.tokens for note in pending))
        fitting = [count for count, total in enumerate(totals, 1) if total <= room]
        ends = [count for count in fitting if totals[count - 1] >= 0.7 * room] or fitting[-1:]
        end = min(ends, key=lambda count: _boundary(pending[count - 1], pending[count]))
        runs.append(pending[:end])
        pending = pending[end:]
    return [*runs, pending]


def _boundary(before: Note, after: Note) -> tuple[int, str]:
    return len(commonpath([before.path, after.path])), text_hash(after.path)


def _split(note: Note, room: int) -> Iterator[Note]:
    if note.tokens <= room:
        yield note
        return
    heading, *lines = note.text.split("\n")
    heading = clip(heading, room // 4)
    space = room - count_tokens(heading) - 4
    part: list[str] = []
    spent = 0
    for whole in lines:
        line = clip(whole, space - 2) if 4 * len(whole) > space else whole
        cost = count_tokens(line) + 1
        if spent + cost > space:
            yield Note(note.path, "\n".join([heading, *part]), room - space + spent)
            part, spent = [], 0
        part.append(line)
        spent += cost
    yield Note(note.path, "\n".join([heading, *part]), room - space + spent)


def _heading(snapshot: Snapshot, path: str) -> str:
    return f"File {path} ({counted(snapshot.files[path].lines, 'line')})"


def _outline_line(symbol: Symbol) -> str:
    head = shorten(" ".join((symbol.signature or symbol.name).split()), 120)
    doc = f"  # {first_sentence(symbol.doc, 120)}" if symbol.doc and symbol.public else ""
    return f"{symbol.start_line}-{symbol.end_line}{'   ' if symbol.parent else ' '}{head}{doc}"
