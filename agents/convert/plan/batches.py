"""How much source goes into one request."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ....kb import InputError
from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ..blueprint.names import Definition
from ..job import Conventions
from ..targets.target import Target
from .units import Part, Unit

log = logging.getLogger(__name__)

FRAME_TOKENS = 350
"""Kept for the words of a request around its units."""
SMALLEST_BATCH = 100
SHARES = 3
"""A request holds the source, an earlier attempt and context, and a reply may be twice as long as its source."""


@dataclass(frozen=True)
class Sizes:
    system: str
    system_tokens: int
    batch_tokens: int


def choose_sizes(
    target: Target, conventions: Conventions, guides: Sequence[str], cap: int, max_output_tokens: int
) -> Sizes:
    """`guides` name the prompts on the source languages' traps."""
    needed = 0
    for with_guide in (True, False) if guides else (False,):
        system = render("convert/system", target=target, rules=conventions.rules, guides=guides if with_guide else ())
        tokens = count_tokens(system)
        needed = tokens + FRAME_TOKENS + SHARES * SMALLEST_BATCH
        if cap >= needed + (tokens if with_guide else 0):
            return Sizes(
                system, tokens, max(SMALLEST_BATCH, min(cap - tokens - FRAME_TOKENS, max_output_tokens) // SHARES)
            )
        if with_guide:
            log.warning("the guide to the source's traps is left out, as a cap of %d tokens has no room for it", cap)
    raise InputError(f"a conversion needs requests of at least {needed:,} tokens; raise --max-prompt-tokens")


def expectation(definition: Definition) -> str:
    if definition.kind == "alias":
        return f"type {definition.full_target} (only if it is of use)"
    if definition.nested:
        return definition.target
    if definition.kind in ("class", "type"):
        return f"{definition.kind} {definition.target}"
    if definition.kind == "function":
        word = "constructor" if definition.constructor else "method" if definition.owner else "module-level function"
        return f"{'static ' if definition.static and definition.owner else ''}{word} {definition.full_target}"
    return f"{'member' if definition.owner else 'module-level'} {definition.full_target}"


def shown(unit: Unit, part: Part | None = None) -> str:
    """A unit as the model sees it."""
    span = part or unit
    held = [d for d in unit.definitions if span.start_line <= d.symbol.start_line <= span.end_line]
    names = ", ".join(map(expectation, held))
    defines = f' defines="{fit(names, 40 + count_tokens(span.text) // 2) if part else names}"' if held else ""
    inside = f' within="class {unit.owner}"' if unit.owner and not held else ""
    return f'<source id="u{unit.number}"{defines}{inside}>\n{span.text}\n</source>'


def cost(unit: Unit) -> int:
    return unit.tokens + count_tokens(shown(unit, Part(unit.start_line, unit.end_line, ""))) + 8 * len(unit.definitions)


def pack(units: Iterable[Unit], limit: int, size_of: Callable[[Unit], int] = cost) -> list[list[Unit]]:
    """Consecutive units, up to `limit` tokens together. A larger one stands alone."""
    batches: list[list[Unit]] = []
    total = 0
    for unit in units:
        size = size_of(unit)
        if not batches or total + size > limit:
            batches.append([])
            total = 0
        batches[-1].append(unit)
        total += size
    return batches
