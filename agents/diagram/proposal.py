"""What a model may do to a diagram: group, name and choose. Whatever the scan lacks is refused."""

from collections.abc import Iterable
from dataclasses import replace
from textwrap import shorten
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...kb.text import counted
from ..model import ModelError
from .figure import Arrow, Diagram

_LONGEST_NAME = 60

Shape = TypeVar("Shape", bound=BaseModel)


class Group(BaseModel):
    name: str
    boxes: list[str]


class Arrangement(BaseModel):
    title: str = ""
    captions: dict[str, str] = {}
    groups: list[Group] = []
    arrows: list[tuple[str, str]] = []
    hide: list[str] = []


class Start(BaseModel):
    start: int


def parse(reply: str, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError as error:
        raise ModelError("the model's reply was not the JSON that was asked for") from error


def arrange(draft: Diagram, proven: Iterable[Arrow], proposal: Arrangement) -> tuple[Diagram, list[str]]:
    """The draft as the model would have it, and what had to be refused. `proven` holds the arrows to choose from."""
    labels = {node.id: node.label for node in draft.nodes}
    by_ends = {(arrow.source, arrow.target): arrow for arrow in proven}
    groups = {box: group.name for group in proposal.groups for box in group.boxes}
    named = dict.fromkeys([*proposal.captions, *groups, *proposal.hide])
    problems = [f"the model named a box that the scan lacks: {_name(box)!r}" for box in named if box not in labels]
    problems += [
        "the model drew an arrow that the scan lacks: " + " -> ".join(repr(labels.get(end, _name(end))) for end in ends)
        for ends in proposal.arrows
        if ends not in by_ends
    ]

    nodes = [node for node in draft.nodes if node.id not in proposal.hide or node.in_cycle] or draft.nodes
    if draft.kind != "classes":
        captions = {box: (_name(caption),) for box, caption in proposal.captions.items() if _name(caption)}
        nodes = [
            replace(node, details=captions.get(node.id, ()) + node.details, group=_name(groups.get(node.id, "")))
            for node in nodes
        ]
    # Choosing only reorders the claims on a fixed number of places, so no box loses its last arrow to a short list.
    chosen = [by_ends[ends] for ends in proposal.arrows if ends in by_ends]
    linked = {end for arrow in chosen for end in (arrow.source, arrow.target)}
    fallback = sorted(draft.edges, key=lambda arrow: {arrow.source, arrow.target} <= linked)
    places = list(dict.fromkeys([*chosen, *fallback]))[: len(draft.edges)]
    shown = {node.id for node in nodes}
    arrows = tuple(arrow for arrow in by_ends.values() if arrow in places and {arrow.source, arrow.target} <= shown)

    omitted = draft.omitted
    if hidden := [label for box, label in labels.items() if box not in shown]:
        omitted += (f"{counted(len(hidden), 'box', 'boxes')} that the model found off the point ({', '.join(hidden)})",)
    return Diagram(draft.kind, _name(proposal.title) or draft.title, tuple(nodes), arrows, omitted), problems


def _name(text: str) -> str:
    return shorten(text, _LONGEST_NAME, placeholder="…")
