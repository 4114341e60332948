"""Gives each block of a reply to the unit that it belongs to, wherever the model put it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..targets.target import Block, Scope, Target

DOCSTRING = ('"""', "'''", 'r"""')


def read_blocks(target: Target, file: FilePlan, unit: Unit, code: str) -> list[Block]:
    """Raises UnparsableError."""
    file_class = target.file_class(file.target)
    owner = unit.owner or file_class
    members = {each.target for each in file.definitions if owner and each.owner == owner}
    classes = {each.target for each in file.definitions if each.kind in ("class", "type")} | {file_class}
    blocks = target.read(code, Scope(owner, members, classes))
    if not file_class:
        return blocks
    # With every function in some class, a bare one says nothing of which, but the map of names does.
    homes = {each.target: each.owner for each in unit.definitions if each.kind != "class"}
    wrapped = {block.name for block in blocks if block.kind == "header"}
    return [b if b.owner in wrapped else replace(b, owner=b.owner and homes.get(b.name, b.owner)) for b in blocks]


def distribute(file: FilePlan, asked: Sequence[Unit], read: Mapping[int, Sequence[Block]]) -> dict[int, list[Block]]:
    """`read` has the blocks found under each unit's number, and under 0 those of a reply that named no unit.

    A planned definition found under another unit moves to its own, unless that has one or was not asked for.
    """
    homes = {(each.owner, each.target): unit.number for unit in file.units for each in unit.definitions}
    homes |= {("", each.target): unit.number for unit in asked for each in unit.definitions if each.kind == "class"}
    own = {(unit.number, each.owner, each.target) for unit in asked for each in unit.definitions}
    given = {(number, block.owner, block.name) for number, blocks in read.items() for block in blocks}
    loose = next((unit for unit in reversed(asked) if not unit.definitions), asked[0]).number
    numbers = {unit.number for unit in asked}
    placed: dict[int, list[Block]] = {number: [] for number in read if number}
    for number, blocks in read.items():
        previous = number or asked[0].number
        for block in blocks:
            home = homes.get((block.owner, block.name)) if block.name else None
            if home is None and block.owner and block.text.startswith(DOCSTRING):
                home = homes.get(("", block.owner))
            if (number, block.owner, block.name) in own:  # a getter and its setter, say, share one name
                home = number
            elif home is None:
                is_loose = not number and block.kind == "statement" and not block.owner
                home = number or (loose if is_loose else previous)
            elif block.kind == "statement" and block.name and number and not block.owner:
                home = number  # assigning to a variable again is not defining it again
            elif home not in numbers or (home != number and (home, block.owner, block.name) in given):
                continue
            given.add((home, block.owner, block.name))
            placed.setdefault(home, []).append(block)
            previous = home
    return placed
