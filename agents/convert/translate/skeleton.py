"""Settles a file's signatures before its bodies, so that its batches and the members of its cycle agree."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model import ModelError, StoppedError
from ..plan.batches import cost, pack, shown
from ..plan.plan import FilePlan
from ..plan.units import Part, Unit
from ..targets.target import UnparsableError
from ..workspace import NOTES, Skeleton, Workspace, full_name
from .briefing import briefing
from .replies import code_in, read_answers, read_blocks

OPENING_TOKENS = 200
TOKENS_PER_OUTLINE = 120


def settle_skeleton(work: Workspace, file: FilePlan, pending: Sequence[Unit]) -> None:
    """Where the model gives no usable outline, the map of names alone stands."""
    limit, skeleton = work.plan.sizes.batch_tokens, work.skeleton(file)
    converted = {full_name(block) for block in work.blocks(file)}
    units = [
        unit
        for unit in pending
        if unit.key not in skeleton.covers and any(each.full_target not in converted for each in unit.definitions)
    ]
    if not units or not (file.cycle or len(pack(pending, limit)) > 1):
        return
    opening = 2 * limit if sum(map(cost, units)) <= 2 * limit else min(OPENING_TOKENS, limit // 2)
    texts = {unit.number: _opening(unit, opening) for unit in units}
    for batch in pack(
        units, 2 * limit, lambda unit: max(count_tokens(texts[unit.number]), TOKENS_PER_OUTLINE * 2 // 3)
    ):
        task = render("convert/skeleton", file=file, units=[texts[unit.number] for unit in batch])
        room = min(work.job.max_output_tokens, 1_000 + TOKENS_PER_OUTLINE * sum(len(u.definitions) for u in batch))
        try:
            said = work.ask(work.plan.sizes.system, task, briefing(work, file, batch), room, 0)
        except (StoppedError, ModelError):
            return
        outlines = _outlines(work, file, batch, said.text)
        outlines = (
            skeleton.outlines
            | outlines
            | {NOTES: f"{skeleton.outlines.get(NOTES, '')}\n{outlines.get(NOTES, '')}".strip()}
        )
        skeleton = Skeleton(outlines, (*skeleton.covers, *(unit.key for unit in batch)))
        work.output.ledger.put("skeleton", file.target, skeleton)


def _opening(unit: Unit, tokens: int) -> str:
    if unit.tokens <= tokens:
        return shown(unit)
    return shown(unit, Part(unit.start_line, unit.end_line, f"{fit(unit.text, tokens)}\n[the rest is not shown]"))


def _outlines(work: Workspace, file: FilePlan, batch: Sequence[Unit], reply: str) -> dict[str, str]:
    planned = {each.full_target for unit in batch for each in unit.definitions}
    by_number = {unit.number: unit for unit in batch}
    answers = {number: answer.code for number, answer in read_answers(reply, False).items()} or {0: code_in(reply)}
    outlines: dict[str, str] = {}
    for number, code in answers.items():
        try:
            blocks = read_blocks(work.plan.target, file, by_number.get(number, replace(batch[-1], number=0)), code)
        except UnparsableError:
            continue
        for block in blocks:
            preamble, text = _without_preamble(block.text, work.plan.target.comment)
            name = full_name(block)
            if name not in planned:
                name = block.owner if block.owner in planned and block.kind == "statement" else NOTES
            if block.kind != "import":
                for key, more in ((NOTES, preamble), (name, text.removesuffix("...").rstrip())):
                    if more not in outlines.get(key, ""):
                        outlines[key] = f"{outlines.get(key, '')}\n{more}".lstrip()
    return outlines


def _without_preamble(text: str, comment: str) -> tuple[str, str]:
    """A comment that a blank line parts from the code below is about the whole file."""
    preamble = re.match(rf"(?:{comment}.*\n)+\n+", text)
    return (preamble[0].strip(), text[preamble.end() :]) if preamble else ("", text)
