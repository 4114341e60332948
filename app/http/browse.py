"""What is stored: the project, its files, their symbols, the graph and its diagrams."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ...agents.diagram import Kind, draw, to_png, to_svg
from ...agents.diagram.draw import MAX_DEPTH, MAX_EDGES, MAX_NODES
from ...agents.diagram.figure import Size
from ...kb import InputError
from ..shapes import Json, dependencies_json, files_json, symbols_json
from .parameters import Base, Model, Name, OptionalName, View, stored_path
from .syntax import Run, styled_lines

MOST_LINES = 5_000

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


@router.get("/project")
def project(kb: Base, snapshot: View, model: Model) -> dict[str, object]:
    """The project's size and languages, the snapshots to choose from, and the model in use."""
    files = Counter(file.language for file in snapshot.files.values())
    lines = Counter[str]()
    for file in snapshot.files.values():
        lines[file.language] += file.lines
    return {
        "name": snapshot.name,
        "target": snapshot.is_target,
        "rev": snapshot.rev,
        "files": files.total(),
        "lines": lines.total(),
        "languages": [{"language": name, "files": files[name], "lines": count} for name, count in lines.most_common()],
        "snapshots": [{"target": each.is_target, "rev": each.rev, "commit": each.commit} for each in kb.snapshots()],
        "model": model and model.name,
    }


@router.get("/files")
def files(snapshot: View) -> Json:
    """Every indexed file, and the skipped ones with their reasons."""
    return files_json(snapshot)


@router.get("/file", response_model=FileText)
def file(snapshot: View, path: Name, start_line: Line = 1, end_line: Line = 10**9, styled: bool = False) -> Response:
    """Up to 5,000 lines of a stored file. `styled` adds each line as `[style, text]` runs."""
    record = snapshot.files[stored_path(snapshot, path)]
    if start_line > max(1, min(end_line, record.lines)):
        raise InputError(f"those lines are not in {record.path}, which has {record.lines:,}")
    end_line = min(end_line, record.lines, start_line + MOST_LINES - 1)
    lines = snapshot.lines(record.path)
    text = "\n".join(lines[start_line - 1 : end_line])
    runs = styled_lines(record.path, lines, start_line, end_line) if styled else None
    found = FileText(record.path, record.language, record.lines, record.notice, start_line, end_line, text, runs)
    return JSONResponse(vars(found))


@router.get("/symbols")
def symbols(snapshot: View, path: OptionalName = None, name: OptionalName = None) -> Json:
    """The definitions in a file, a folder or the project; with `name`, only those so named."""
    paths = snapshot.select(path or None)
    if name:
        within = set(paths)
        return symbols_json(symbol for symbol in snapshot.graph.find(name) if symbol.path in within)
    return symbols_json(symbol for each in paths for symbol in snapshot.symbols(each))


@router.get("/graph")
def graph(snapshot: View, path: OptionalName = None) -> Json:
    """Which files use which, each with the line that proves it. With `path`, its edges both ways."""
    return dependencies_json(snapshot, path or None)


@router.get("/diagrams/{kind}", responses={200: {"content": {"image/svg+xml": {}, "image/png": {}, "text/plain": {}}}})
def diagram(
    snapshot: View,
    kind: Kind,
    scope: OptionalName = None,
    about: OptionalName = None,
    depth: Annotated[int, Query(ge=1, le=MAX_DEPTH)] = Size().depth,
    max_nodes: Annotated[int | None, Query(ge=2, le=MAX_NODES)] = None,
    max_edges: Annotated[int | None, Query(ge=1, le=MAX_EDGES)] = None,
    format: Literal["json", "mermaid", "svg", "png"] = "json",
) -> Response:
    """A diagram of a file, folder or symbol. As JSON, every arrow comes with the line that proves it."""
    drawn = draw(snapshot, kind, scope, about=about, depth=depth, max_nodes=max_nodes, max_edges=max_edges)
    match format:
        case "json":
            return JSONResponse(drawn.as_json())
        case "mermaid":
            return PlainTextResponse(drawn.mermaid)
        case "svg":
            return Response(to_svg(drawn), media_type="image/svg+xml")
        case "png":
            return Response(to_png(drawn), media_type="image/png")
