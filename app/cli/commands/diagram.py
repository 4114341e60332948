"""The `diagram` command."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ....agents.diagram import Diagram, Kind, draw, to_png, to_svg
from ....agents.diagram.draw import checked_size
from ....agents.diagram.figure import Size
from ....kb import CodekenError, InputError
from ....kb.text import counted
from ..model_options import ModelOptions
from ..options import AsJson, Where
from ..output import print_json, print_line

log = logging.getLogger(__name__)

_FORMATS = (".mmd", ".svg", ".png")


def diagram(
    where: Where,
    model: ModelOptions,
    kind: Annotated[Kind, typer.Argument(help="What to draw.")] = "architecture",
    scope: Annotated[
        str | None, typer.Option(metavar="NAME", help="A file, folder, component, symbol, table or entry point.")
    ] = None,
    about: Annotated[str | None, typer.Option(metavar="TOPIC", help="Find the scope by searching for this.")] = None,
    depth: Annotated[int, typer.Option(metavar="N", help="Levels of calls in a sequence.")] = Size().depth,
    max_nodes: Annotated[int | None, typer.Option(metavar="N", help="At most this many boxes.")] = None,
    max_edges: Annotated[int | None, typer.Option(metavar="N", help="At most this many arrows.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .mmd, .svg or .png file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draw the architecture, dependencies, classes, tables or a sequence of calls. A line proves every arrow."""
    checked_size(kind, depth, max_nodes, max_edges)
    if output and (output.suffix.lower() not in _FORMATS or output.is_dir()):
        raise InputError(f"cannot write a diagram to {output}; name a file that ends in {', '.join(_FORMATS)}")
    kb = where.open(create=True)
    snapshot = kb.masked().snapshot()
    problems: list[str] = []
    if gateway := model.gateway(snapshot.root):
        from ....agents.diagram.graph import DiagramInput, diagram_agent

        result = diagram_agent(kb, gateway).invoke(  # pyright: ignore[reportUnknownMemberType]
            DiagramInput(kind=kind, scope=scope, about=about, depth=depth, max_nodes=max_nodes, max_edges=max_edges)
        )
        drawn, problems = result["diagram"], result["problems"]
        if gateway.usage.requests:
            log.warning("%s", gateway.usage)
    else:
        drawn = draw(snapshot, kind, scope, about=about, depth=depth, max_nodes=max_nodes, max_edges=max_edges)

    for notice in (*problems, *(f"Left out: {phrase}." for phrase in drawn.omitted)):
        log.warning("%s", notice)
    if not drawn.nodes:
        log.warning("%s: there are none to draw.", drawn.title)
    if output:
        _save(drawn, output)
    if as_json:
        print_json(drawn.as_json() | {"problems": problems} | ({"usage": gateway.usage} if gateway else {}))
    elif output:
        print_line(
            f"{drawn.title}: {counted(len(drawn.nodes), 'node')}, {counted(len(drawn.edges), 'arrow')}, in {output}"
        )
    else:
        print_line(drawn.mermaid.rstrip())


def _save(drawn: Diagram, file: Path) -> None:
    ending = file.suffix.lower()
    content = to_png(drawn) if ending == ".png" else (to_svg(drawn) if ending == ".svg" else drawn.mermaid).encode()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise CodekenError(f"{file} could not be written: {error.strerror}; name another file") from error
