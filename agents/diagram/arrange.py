"""What a model is told about a diagram, and what it may do to it. Whatever the scan lacks is refused."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from textwrap import shorten
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...kb import Snapshot
from ...kb.outline import Symbol
from ...kb.text import counted
from ...prompts import render
from ...tools.tokens import count_tokens, fit, fits
from ..model import ModelError
from .figure import Arrow, Diagram, Node

_LONGEST_NAME = 60
_NOTE_LENGTHS = (240, 80, 0)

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


def arrange_prompt(snapshot: Snapshot, draft: Diagram, proven: Sequence[Arrow], room: int) -> str:
    """The notes on each box shrink first, and then the arrows that the draft did not use are dropped."""
    notes = {node.id: _note(snapshot, node) for node in draft.nodes}

    def prompt(note_length: int, arrows: Sequence[Arrow]) -> str:
        boxes = [
            f"{node.id} {node.label}" + (f": {shorten(notes[node.id], note_length)}" if note_length else "")
            for node in draft.nodes
        ]
        uses = [
            f"{node.id} -> {', '.join(targets)}"
            for node in draft.nodes
            if (targets := [f"{arrow.target} ({arrow.weight})" for arrow in arrows if arrow.source == node.id])
        ]
        return render(
            "diagram/arrange",
            title=draft.title,
            may_group=draft.kind != "classes",
            may_choose_arrows=len(arrows) > len(draft.edges),
            most_arrows=len(draft.edges),
            listing="\n".join(["Boxes:", *boxes, "", "Arrows, from user to used (pairs of files):", *uses]),
        )

    fuller = (prompt(length, proven) for length in _NOTE_LENGTHS)
    return next((text for text in fuller if fits(text, room)), prompt(0, draft.edges))


def start_prompt(snapshot: Snapshot, subject: str, candidates: Sequence[Symbol], room: int) -> str:
    def row(number: int, symbol: Symbol) -> str:
        callees = dict.fromkeys(site.callee.name for site in snapshot.graph.calls_from(symbol))
        notes = f"{shorten(symbol.doc, 160)} Calls: {shorten(', '.join(callees), 200)}"
        return f"{number}. {symbol.qualified_name} in {symbol.path}. {notes}"

    listing = "\n".join(row(number, symbol) for number, symbol in enumerate(candidates, 1))
    frame = count_tokens(render("diagram/start", subject=subject, listing="")) + 2
    return render("diagram/start", subject=subject, listing=fit(listing, max(1, room - frame)))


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
    # The number of arrows stays the same: a short list is filled up from the draft, unlinked boxes first.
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


def _note(snapshot: Snapshot, node: Node) -> str:
    """A class's own doc; else the box's largest files and their largest definitions."""
    largest = sorted(node.files, key=lambda path: (not snapshot.files[path].parsed, -snapshot.files[path].lines))[:6]
    outlines = [snapshot.outline(path) for path in largest]
    if own := [symbol for symbol in outlines[0].symbols if symbol.qualified_name == node.label and symbol.doc]:
        return own[0].doc
    symbols = [s for outline in outlines for s in outline.symbols if s.public and s.kind in ("class", "function")]
    main = sorted(symbols, key=lambda symbol: -symbol.length)[:6]
    about = outlines[0].doc if len(largest) == 1 else ", ".join("/".join(path.split("/")[-2:]) for path in largest)
    return f"{shorten(about, 130)} Defines {', '.join(symbol.name for symbol in main) or 'nothing'}"


def _name(text: str) -> str:
    return shorten(text, _LONGEST_NAME, placeholder="…")
