"""One try at some units: the request, the reading of its reply, and the checks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ....prompts import render
from ....tools.tokens import count_tokens, fit
from ...model.caller import Completion
from ..assembly import shown_code
from ..plan.batches import SMALLEST_BATCH, cost, shown
from ..plan.plan import FilePlan
from ..plan.units import Part, Unit, split_unit
from ..targets.target import Block, UnparsableError, indentation
from ..workspace import Workspace
from .briefing import briefing
from .checks import check_abridged, check_unit, may_be_omitted
from .replies import Answer, code_in, distribute, read_answers, read_blocks

CUT_OFF = "the reply was cut off"
MISSING = "the reply has no code for it"
UNNEEDED = "it needs no code in the target"
SPARE_OUTPUT_TOKENS = 600


@dataclass(frozen=True)
class Attempt:
    code: str = ""
    blocks: tuple[Block, ...] = ()
    omitted: str = ""
    problems: tuple[str, ...] = ()

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Lower is better."""
        return not self.code, not self.blocks, len(self.problems)


def feedback(attempt: Attempt | None, tokens: int) -> str:
    if attempt is None or set(attempt.problems) <= {CUT_OFF}:
        return ""
    problems = fit("\n".join(f"- {problem}" for problem in attempt.problems), tokens // 3 + 20)
    return render("convert/feedback", problems=problems, code=fit(attempt.code, tokens - count_tokens(problems) - 30))


def try_batch(
    work: Workspace, file: FilePlan, units: Sequence[Unit], earlier: Mapping[int, Attempt], tries: object
) -> dict[int, Attempt]:
    limit = work.plan.sizes.batch_tokens
    texts = [f"{shown(unit)}\n{feedback(earlier.get(unit.number), limit)}".rstrip() for unit in units]
    task = render("convert/batch", file=file, units=texts, target=work.plan.target)
    room = output_room(work, sum(map(cost, units)))
    said = work.ask(work.plan.sizes.system, task, briefing(work, file, units), room, tries)
    attempts = judge(work, file, units, said)
    unanswered = Attempt(problems=(CUT_OFF if said.cut_off else MISSING,))
    is_whole = bool(attempts) and not said.cut_off
    unneeded = Attempt(omitted=UNNEEDED)
    return {u.number: attempts.get(u.number, unneeded if is_whole and may_be_omitted(u) else unanswered) for u in units}


def judge(work: Workspace, file: FilePlan, units: Sequence[Unit], said: Completion) -> dict[int, Attempt]:
    """An attempt for each of the units that the reply speaks of."""
    asked = {unit.number: unit for unit in units}
    answers = read_answers(said.text, said.cut_off)
    if not answers or (len(units) == len(answers) == 1):
        only = next(iter(answers.values()), Answer(code_in(said.text), cut_off=said.cut_off))
        answers = {units[0].number if len(units) == 1 else 0: only}
    attempts: dict[int, Attempt] = {}
    read: dict[int, list[Block]] = {}
    for number, answer in answers.items():
        if number and number not in asked:
            continue
        unit = asked.get(number) or next((each for each in units if each.owner), units[0])
        try:
            if answer.cut_off:
                attempts[number] = Attempt(answer.code, problems=(CUT_OFF,))
            elif answer.omitted:
                attempts[number] = _omission(unit, answer.omitted)
            else:
                read[number] = read_blocks(work.plan.target, file, unit, answer.code)
        except UnparsableError as error:
            attempts[number] = Attempt(answer.code, problems=(f"it {error}",))
    if 0 in attempts:
        return dict.fromkeys(asked, replace(attempts[0], code=""))
    for number, blocks in distribute(file, units, read).items():
        attempts[number] = _checked(work, file, asked[number], blocks)
    return attempts


def _checked(work: Workspace, file: FilePlan, unit: Unit, blocks: Sequence[Block]) -> Attempt:
    if all(block.kind == "comment" for block in blocks) and may_be_omitted(unit):
        return Attempt(omitted=" ".join(block.text.lstrip("#/ ") for block in blocks) or UNNEEDED)
    problems = tuple(dict.fromkeys(check_unit(work, file, unit, blocks)))
    return Attempt(shown_code(work.plan.target, blocks), tuple(blocks), problems=problems)


def _omission(unit: Unit, reason: str) -> Attempt:
    if may_be_omitted(unit):
        return Attempt(omitted=reason)
    return Attempt(
        problems=(f"it may not be omitted, as it {'has definitions' if unit.definitions else 'does something'}",)
    )


def try_parts(
    work: Workspace, file: FilePlan, unit: Unit, limit: int, earlier: Attempt | None, tries: object
) -> Attempt:
    """Each request goes on where the last reply ended, and the whole is checked as one."""
    parts, written = split_unit(unit, limit), ""
    problems = feedback(earlier and replace(earlier, code=""), limit // 3)
    is_first = True
    while parts:
        part = parts.pop(0)
        so_far = _ends(written, work.plan.sizes.batch_tokens * 2 // 3)
        task = render(
            "convert/part",
            target=work.plan.target,
            file=file,
            unit=shown(unit, part),
            so_far=so_far,
            is_last=not parts,
            feedback=problems,
        )
        size = count_tokens(part.text)
        said = work.ask(
            work.plan.sizes.system, task, briefing(work, file, [unit], part.text), output_room(work, size), tries
        )
        answer = next(
            iter(read_answers(said.text, said.cut_off).values()), Answer(code_in(said.text), "", said.cut_off)
        )
        if answer.cut_off and size > SMALLEST_BATCH and size > limit // 4:
            parts[:0] = split_unit(part, size * 2 // 3)
            continue
        written = answer.code if is_first else _continued(written, answer.code, not work.plan.target.class_end)
        is_first = False
        if found := _part_problems(part, answer):
            return Attempt(written, problems=found)
    try:
        blocks = read_blocks(work.plan.target, file, unit, written)
    except UnparsableError as error:
        return Attempt(written, problems=(f"put together, it {error}",))
    return _checked(work, file, unit, distribute(file, [unit], {unit.number: blocks})[unit.number])


def _part_problems(part: Part, answer: Answer) -> tuple[str, ...]:
    if answer.cut_off:
        return (CUT_OFF,)
    return tuple(
        f"lines {part.start_line}-{part.end_line}: {found}" for found in check_abridged(part.text, answer.code)
    )


def _ends(code: str, tokens: int) -> str:
    """The opening, which names the variables, and the last lines, which show the nesting."""
    if count_tokens(code) <= tokens:
        return code
    tail = fit("\n".join(reversed(code.split("\n"))), tokens // 2)
    return "\n".join([fit(code, tokens // 2), "[lines not shown]", *reversed(tail.split("\n"))])


def _continued(written: str, more: str, by_indentation: bool) -> str:
    """Models repeat the opening line, and in Python lose the margin of the function that they are in."""
    lines, before = more.split("\n"), written.split("\n")
    openings = [
        line for line in before if re.match(r"\s*(?:(?:export|public|static|async) )*(?:class|def|function) ", line)
    ]
    repeated = False
    while lines and lines[0].strip() in (line.strip() for line in openings[:2]):
        lines, repeated = lines[1:], True
    functions = [line for line in openings if re.match(r"\s*(?:async )?def ", line)]
    code = [line for line in lines if line.strip()]
    if by_indentation and functions and code and (repeated or indentation(code[0]) <= indentation(functions[0])):
        lost = indentation(functions[0]) + 4 - min(map(indentation, code))
        lines = [" " * lost + line for line in lines]
    return "\n".join([*before, *lines])


def output_room(work: Workspace, source_tokens: int) -> int:
    return min(work.job.max_output_tokens, SPARE_OUTPUT_TOKENS + 4 * source_tokens)
