"""The diagram agent: code draws from the scan, and a model, if there is one, groups, names and chooses."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from ...prompts import render
from ..model import Gateway, Model, ModelError
from .briefing import arrange_prompt, start_prompt
from .draw import MAX_EDGES, build, checked_size, find_scope
from .figure import Diagram, Size
from .proposal import Arrangement, Start, arrange, parse
from .scope import Scope
from .sequence import starting_points

if TYPE_CHECKING:
    from ...kb import KnowledgeBase

_STARTS_OFFERED = 12


class DiagramInput(TypedDict):
    kind: NotRequired[str]
    """`architecture` (the default), `dependencies`, `classes` or `sequence`."""
    scope: NotRequired[str | None]
    about: NotRequired[str | None]
    depth: NotRequired[int]
    max_nodes: NotRequired[int | None]
    max_edges: NotRequired[int | None]


class DiagramOutput(TypedDict):
    diagram: Diagram
    mermaid: str
    problems: Annotated[list[str], operator.add]
    """What the model proposed that the scan lacks, or why the model could not be used."""


class _State(DiagramInput, DiagramOutput):
    found: Scope
    size: Size


def diagram_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None
) -> CompiledStateGraph[Any, None, DiagramInput, DiagramOutput]:
    """A model that fails or invents costs only its polish: the diagram from the scan is always returned."""
    gateway = Gateway.of(model, max_prompt_tokens)
    system = render("diagram/system")

    def locate(state: _State) -> dict[str, object]:
        kind = state.get("kind", "architecture")
        size = checked_size(kind, state.get("depth", Size().depth), state.get("max_nodes"), state.get("max_edges"))
        found = find_scope(kb.snapshot(), kind, state.get("scope"), state.get("about"))
        return {"kind": kind, "size": size, "found": found}

    def choose_start(state: _State) -> dict[str, object]:
        snapshot, found = kb.snapshot(), state["found"]
        candidates = starting_points(snapshot, found)[:_STARTS_OFFERED]
        if gateway is None or len(candidates) < 2:
            return {}
        try:
            reply = gateway.complete(system, partial(start_prompt, snapshot, found.title, candidates))
            number = parse(reply.text, Start).start
        except ModelError as error:
            return {"problems": [f"drawn without the model: {error}"]}
        if not 1 <= number <= len(candidates):
            return {"problems": ["the model chose a function that was not offered"]}
        return {"found": replace(found, symbols=(candidates[number - 1],), retrieved=False)}

    def draft(state: _State) -> dict[str, object]:
        diagram = build(kb.snapshot(), state.get("kind", ""), state["found"], state["size"])
        return {"diagram": diagram, "mermaid": diagram.mermaid}

    def polish(state: _State) -> dict[str, object]:
        snapshot, drafted = kb.snapshot(), state["diagram"]
        if gateway is None or len(drafted.nodes) < 2:
            return {}
        fullest = build(snapshot, drafted.kind, state["found"], replace(state["size"], edges=MAX_EDGES))
        # Ids mean the same in both unless the project was indexed again in between.
        is_alike = [node.files for node in fullest.nodes] == [node.files for node in drafted.nodes]
        proven = fullest.edges if is_alike else drafted.edges
        try:
            reply = gateway.complete(system, partial(arrange_prompt, snapshot, drafted, proven))
            diagram, problems = arrange(drafted, proven, parse(reply.text, Arrangement))
        except ModelError as error:
            return {"problems": [f"drawn without the model: {error}"]}
        return {"diagram": diagram, "mermaid": diagram.mermaid, "problems": problems}

    def is_sequence(state: _State) -> bool:
        return state.get("kind") == "sequence"

    builder: Any = StateGraph(_State, input_schema=DiagramInput, output_schema=DiagramOutput)
    for step in (locate, choose_start, draft, polish):
        builder.add_node(step)
    builder.add_edge(START, "locate")
    builder.add_conditional_edges("locate", is_sequence, {True: "choose_start", False: "draft"})
    builder.add_edge("choose_start", "draft")
    builder.add_conditional_edges("draft", is_sequence, {True: END, False: "polish"})
    builder.add_edge("polish", END)
    return builder.compile(name="diagram")
