"""What the model is told about a draft, within the room that it has."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import shorten
from typing import TYPE_CHECKING

from ...kb.outline import Symbol
from ...prompts import render
from ...tools.tokens import count_tokens, fit, fits
from .figure import Arrow, Diagram, Node

if TYPE_CHECKING:
    from ...kb import Snapshot

_NOTE_LENGTHS = (240, 80, 0)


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
