"""The similar and clones commands."""

import logging
from typing import Annotated

import typer

from ...kb import InputError
from ...kb.text import counted
from .options import AsJson, Where
from .output import print_code, print_json, print_line

SHOWN_LINES = 12

log = logging.getLogger(__name__)


def similar(
    where: Where,
    place: Annotated[str, typer.Argument(metavar="FILE:LINE", help="Any line of a function.")],
    k: Annotated[int, typer.Option("-k", min=1, help="How many results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find functions like this one: its copies, even renamed or edited, then those with the same purpose."""
    file, _, lines = place.rpartition(":")
    line = lines.partition("-")[0]  # a citation's range may be pasted as it is
    if not file or not line.isdecimal() or len(line) > 18:
        raise InputError(f"give a place as FILE:LINE, such as app.py:120, not {place}")
    snapshot = where.open().snapshot()
    hits = snapshot.similar(file, int(line), k)
    if as_json:
        print_json({"results": hits})
        return
    if not hits:
        log.warning("No function is like this one.")
    for hit in hits:
        text = hit.text.split("\n")
        print_line(f"{hit.path}:{hit.start_line}-{hit.end_line}  {hit.score:.2f}", "bold cyan")
        print_code("\n".join(text[:SHOWN_LINES]), hit.path, hit.start_line)
        print_line("...\n" if len(text) > SHOWN_LINES else "", "dim")


def clones(
    where: Where,
    file: Annotated[
        str | None, typer.Option("--file", help="Only groups with a member in this file or folder.")
    ] = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="1 keeps exact copies only, and 0.9 renamed ones too.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """List groups of functions that are copies of each other, those that repeat the most code first."""
    snapshot = where.open().snapshot()
    paths = set(snapshot.select(file))
    groups = [group for group in snapshot.clones(min_score) if any(each.path in paths for each in group.members)]
    if as_json:
        keys = ("name", "qualified_name", "path", "start_line", "end_line")
        listed = [
            {"score": group.score, "members": [{key: getattr(each, key) for key in keys} for each in group.members]}
            for group in groups
        ]
        print_json({"groups": listed})
        return
    if not groups:
        log.warning("No copies found.")
    for group in groups:
        print_line(f"{counted(len(group.members), 'function')}, {group.score:.0%} alike", "bold")
        for member in group.members:
            print_line(f"  {member.path}:{member.start_line}-{member.end_line}  {member.qualified_name}")
