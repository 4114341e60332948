"""The diagram agent: code draws from the scan, and a model, if there is one, groups, names and chooses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from langgraph.channels import EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command
from typing_extensions import TypedDict

from ...kb import KnowledgeBase
from ...prompts import render
from ..model import Gateway, Model, ModelError, StoppedError, Usage
from ..model.gateway import CallOptions, Reply
from ..runs import Data, Services, compile_agent, from_data, to_data
from .arrange import Arrangement, Start, arrange, arrange_prompt, parse, start_prompt
from .draw import MAX_EDGES, build, checked_size, find_scope
from .figure import Diagram, Size
from .scope import Scope
from .sequence import starting_points

_STARTS_OFFERED = 12


class DiagramInput(TypedDict, total=False):
    """Each lasts for one step, so that the next run on a thread does not inherit it."""

    kind: Annotated[str, EphemeralValue]
    """`architecture` (the default), `dependencies`, `classes`, `sequence` or `data`."""
    scope: Annotated[str | None, EphemeralValue]
    about: Annotated[str | None, EphemeralValue]
    depth: Annotated[int, EphemeralValue]
    max_nodes: Annotated[int | None, EphemeralValue]
    max_edges: Annotated[int | None, EphemeralValue]


class DiagramOutput(TypedDict):
    diagram: Diagram
    mermaid: str
    problems: list[str]
    """What the model proposed that the scan lacks, or why the model could not be used."""
    usage: Usage


class _State(DiagramInput, DiagramOutput):
    asked: Data
    """The checked input, and for a sequence the `start` that the model chose."""
    drawn: Data
    spent: Data


def diagram_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None
) -> CompiledStateGraph[Any, Any, DiagramInput, DiagramOutput]:
    """If the model fails or invents, the diagram from the scan is still returned."""
    builder: Any = StateGraph(_State, input_schema=DiagramInput, output_schema=DiagramOutput)
    for node in (_read_input, _choose_start, _draft, _arrange, _finish):
        builder.add_node(node.__name__.lstrip("_"), node)
    builder.add_edge(START, "read_input").add_edge("choose_start", "draft").add_edge("arrange", "finish")
    return compile_agent(builder, "diagram", kb, Gateway.of(model, max_prompt_tokens))


def _read_input(state: _State) -> Command[Literal["choose_start", "draft"]]:
    kind = state.get("kind", "architecture")
    size = checked_size(kind, state.get("depth", Size().depth), state.get("max_nodes"), state.get("max_edges"))
    asked = {"kind": kind, "size": to_data(size), "scope": state.get("scope"), "about": state.get("about")}
    update: Data = {"asked": asked, "problems": [], "spent": {}}
    return Command(update=update, goto="choose_start" if kind == "sequence" else "draft")


def _choose_start(state: _State, runtime: Runtime[Services]) -> Data:
    services = runtime.context
    snapshot, scope = services.kb.snapshot(), _scope(state, services)
    if services.gateway is None or scope.entry:
        return {}
    if len(candidates := starting_points(snapshot, scope)[:_STARTS_OFFERED]) < 2:
        return {}
    update: Data = {}
    try:
        prompt = partial(start_prompt, snapshot, scope.title, candidates)
        reply = _ask(services, services.gateway, prompt)
        update["spent"] = to_data(reply.usage)
        number = parse(reply.text, Start).start
    except (ModelError, StoppedError) as error:
        return update | {"problems": [f"drawn without the model: {error}"]}
    if not 1 <= number <= len(candidates):
        return update | {"problems": ["the model chose a function that was not offered"]}
    start = candidates[number - 1]
    return update | {"asked": state["asked"] | {"start": [start.path, start.qualified_name, start.start_line]}}


def _draft(state: _State, runtime: Runtime[Services]) -> Command[Literal["arrange", "finish"]]:
    services, asked = runtime.context, state["asked"]
    snapshot, scope = services.kb.snapshot(), _scope(state, services)
    if "start" in asked and asked["start"][0] in snapshot.files:
        path, name, line = asked["start"]
        chosen = [
            each for each in snapshot.outline(path).symbols if (each.qualified_name, each.start_line) == (name, line)
        ]
        scope = replace(scope, symbols=(chosen[0],), retrieved=False) if chosen else scope
    diagram = build(snapshot, asked["kind"], scope, Size(**asked["size"]))
    can_arrange = services.gateway and diagram.kind not in ("sequence", "data") and len(diagram.nodes) > 1
    return Command(update={"drawn": to_data(diagram)}, goto="arrange" if can_arrange else "finish")


def _arrange(state: _State, runtime: Runtime[Services]) -> Data:
    services, draft = runtime.context, from_data(Diagram, state["drawn"])
    if services.gateway is None:
        return {}
    snapshot, size = services.kb.snapshot(), replace(Size(**state["asked"]["size"]), edges=MAX_EDGES)
    fullest = build(snapshot, draft.kind, _scope(state, services), size)
    # Ids mean the same in both unless the project was indexed again in between.
    is_alike = [node.files for node in fullest.nodes] == [node.files for node in draft.nodes]
    proven = fullest.edges if is_alike else draft.edges
    update: Data = {}
    try:
        reply = _ask(services, services.gateway, partial(arrange_prompt, snapshot, draft, proven))
        update["spent"] = to_data(reply.usage)
        diagram, problems = arrange(draft, proven, parse(reply.text, Arrangement))
    except (ModelError, StoppedError) as error:
        return update | {"problems": [f"drawn without the model: {error}"]}
    return update | {"drawn": to_data(diagram), "problems": problems}


def _finish(state: _State) -> Data:
    diagram = from_data(Diagram, state["drawn"])
    return {"diagram": diagram, "mermaid": diagram.mermaid, "usage": Usage(**state["spent"])}


def _ask(services: Services, gateway: Gateway, prompt: Callable[[int], str]) -> Reply:
    return gateway.complete(render("diagram/system"), prompt, options=CallOptions(services.stop))


def _scope(state: _State, services: Services) -> Scope:
    kind, scope, about = (state["asked"][name] for name in ("kind", "scope", "about"))
    return services.shared(Scope, lambda: find_scope(services.kb.snapshot(), kind, scope, about))
