"""What is stored: the files, their symbols, the graph and its diagrams."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ....agents.diagram import Kind, draw, to_png, to_svg
from ....agents.diagram.draw import MAX_DEPTH, MAX_EDGES, MAX_NODES
from ....agents.diagram.figure import Size
from ...shapes import Json, dependencies_json, files_json, symbols_json
from ..parameters import Masked, OptionalName, View

router = APIRouter(tags=["browse"])


@router.get("/files")
def files(snapshot: View) -> Json:
    """Every indexed file, and the skipped ones with their reasons."""
    return files_json(snapshot)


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
    snapshot: Masked,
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
