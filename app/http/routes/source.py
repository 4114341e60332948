"""What a view of source needs: a file's lines, what its names mean, and where marked lines have gone."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from ....agents import pins
from ....kb import InputError
from ....kb.outline import Symbol
from ....kb.records import Span
from ..parameters import MAX_NAME_CHARS, Masked, Name, OptionalName, View, stored_path
from ..syntax import Run, styled_lines

MOST_LINES = 5_000
MOST_PLACES = 500
_LONGEST_QUOTE = 300

router = APIRouter(tags=["browse"])

Line = Annotated[int, Query(ge=1, le=10**9)]


@dataclass(frozen=True)
class FileText:
    path: str
    language: str
    lines: int
    notice: str
    start_line: int
    end_line: int
    text: str
    styled: list[list[Run]] | None


@dataclass(frozen=True)
class Meaning:
    """A definition or, with no `symbol`, a file."""

    symbol: str
    kind: str
    path: str
    line: int
    certain: bool


class SourceLine(BaseModel):
    path: str = Field(max_length=MAX_NAME_CHARS)
    line: int = Field(ge=0, le=10**9)


@router.get("/file", response_model=FileText)
def file(
    snapshot: View, path: Name, start_line: Line = 1, end_line: Line = 10**9, styled: bool = False, exact: bool = False
) -> Response:
    """Up to 5,000 lines of a stored file. `styled` adds each line as `[style, text]` runs.

    With `exact`, the path is never taken for the tail of another.
    """
    if exact and path not in snapshot.files and all(skip.path != path for skip in snapshot.skipped):
        raise HTTPException(404, f"{path} is not in this snapshot; it may have been moved or deleted")
    record = snapshot.files[stored_path(snapshot, path)]
    if start_line > max(1, min(end_line, record.lines)):
        raise InputError(f"those lines are not in {record.path}, which has {record.lines:,}")
    end_line = min(end_line, record.lines, start_line + MOST_LINES - 1)
    lines = snapshot.lines(record.path)
    text = "\n".join(lines[start_line - 1 : end_line])
    runs = styled_lines(record.path, lines, start_line, end_line) if styled else None
    found = FileText(record.path, record.language, record.lines, record.notice, start_line, end_line, text, runs)
    return JSONResponse(vars(found))


@router.post("/lines")
def lines(snapshot: Masked, places: Annotated[list[SourceLine], Body(max_length=MOST_PLACES)]) -> dict[str, list[str]]:
    """The text of each line, trimmed and with secrets masked; empty for one that is not there."""
    texts = (snapshot.excerpt(at.path, at.line, at.line) if at.path in snapshot.files else "" for at in places)
    return {"lines": [text.strip()[:_LONGEST_QUOTE] for text in texts]}


@router.get("/names")
def names(snapshot: View, path: Name, start_line: Line = 1, end_line: Line = 10**9) -> Response:
    """By line and then by spelling, the definitions and files of the project that the names there stand for."""
    path, within = stored_path(snapshot, path), range(start_line, min(end_line + 1, start_line + MOST_LINES))
    found: defaultdict[int, defaultdict[str, list[Meaning]]] = defaultdict(lambda: defaultdict(list))
    for symbol in snapshot.outline(path).symbols:
        if symbol.kind != "section" and symbol.start_line in within:
            head = snapshot.lines(path)[symbol.start_line - 1 : symbol.end_line]
            line = next((n for n, text in enumerate(head, symbol.start_line) if symbol.name in text), symbol.start_line)
            found[line][symbol.name].append(_meaning(symbol, certain=True))
    for site in snapshot.graph.uses_in(path, within.start, within.stop - 1):
        is_spelled = site.callee.name.lower() in snapshot.excerpt(path, site.line, site.line).lower()
        spelling = site.callee.name if is_spelled else site.callee.parent  # a constructor, by its class
        found[site.line][spelling.rpartition(".")[2]].append(_meaning(site.callee, site.certain))
    for edge in snapshot.links(path).edges:
        stem = PurePosixPath(edge.target).name.partition(".")[0]
        if edge.source == path and edge.line in within and not any(name.endswith(stem) for name in found[edge.line]):
            found[edge.line][stem].append(Meaning("", "file", edge.target, 1, certain=True))
    by_line = {line: {name: [vars(m) for m in own[name]] for name in own if name} for line, own in found.items()}
    return JSONResponse({"names": by_line})


@router.get("/follow")
def follow(
    snapshot: Masked, path: Name, start_line: Line, end_line: Line, pin: OptionalName = None
) -> dict[str, object]:
    """Where pinned lines are now: `same`, `moved`, `changed`, `gone` or `unknown`. Without a `pin`, this gives one."""
    if end_line < start_line:
        raise InputError(f"{start_line}-{end_line} is not a range of lines")
    span = Span(path, start_line, end_line)
    pin = pin or pins.pin(snapshot, span)
    return {**asdict(pins.follow(snapshot, span, pin)), "pin": pin}


def _meaning(symbol: Symbol, certain: bool) -> Meaning:
    return Meaning(symbol.qualified_name, symbol.kind, symbol.path, symbol.start_line, certain)
