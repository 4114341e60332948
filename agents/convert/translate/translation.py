"""One round of work on a file: ask for its pending units, or check them together. The graph repeats the rounds."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ....tools.tokens import count_tokens
from ...model import ModelError, PromptTooLargeError, StoppedError
from ..assembly import assemble, shown_code, stub_blocks
from ..ledger import Entry
from ..plan.batches import SMALLEST_BATCH, cost, pack
from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..targets.target import Block, UnparsableError
from ..workspace import Workspace, full_name
from .attempts import CUT_OFF, Attempt, feedback, try_batch, try_parts
from .checks import MAIN_GUARD
from .imports import check_cycles, check_imports


@dataclass
class Retry:
    """How one unit has fared in this run."""

    asked: int = 0
    tries: int = 0
    """The requests that count against `--repairs`."""
    rejected: Attempt | None = None
    """Its last attempt, while that waits to be mended."""
    best: Attempt | None = None


@dataclass
class Retries:
    """What the graph's state holds of a file between rounds."""

    batch_tokens: int = 0
    """Less than the plan's, once replies have been cut off."""
    units: dict[str, Retry] = field(default_factory=dict[str, Retry])

    def of(self, unit: Unit) -> Retry:
        return self.units.setdefault(unit.key, Retry())


class Translation:
    def __init__(self, work: Workspace, file: FilePlan, retries: Retries | None = None) -> None:
        self._work, self._file = work, file
        self.retries = retries or Retries()

    def pending(self) -> list[Unit]:
        """Units that were sent back, and those that this run has not touched and that lack up-to-date code."""
        entries, outdated = self._work.entries(self._file), self._work.outdated(self._file)

        def is_due(unit: Unit) -> bool:
            if (entry := entries.get(unit.key)) is None or self.retries.units.get(unit.key, Retry()).rejected:
                return True
            return entry.run != self._work.run and (entry.status == "failed" or unit.key in outdated)

        return list(filter(is_due, self._file.units))

    def convert(self) -> None:
        """Asks once for each pending unit."""
        for batch in pack(self.pending(), self._limit, self._size):
            try:
                self._try(batch)
            except StoppedError:
                return

    def check(self, is_cycle_whole: bool) -> None:
        """Sends back the units whose faults show only in the whole file."""
        for number, problems in check_file(self._work, self._file, is_cycle_whole).items():
            if number:
                unit = self._file.units[number - 1]
                blocks = self._work.entries(self._file)[unit.key].blocks
                code = shown_code(self._work.plan.target, blocks)
                self._reject(unit, Attempt(code, blocks, problems=tuple(dict.fromkeys(problems))))

    def give_up_pending(self) -> None:
        for unit in self.pending():
            self.give_up(unit, f"the run stopped: {self._work.caller.stopped}")

    def give_up(self, unit: Unit, reason: str) -> None:
        """An earlier run's code stays, marked as out of date. Only a unit that has none gets a stub."""
        work, file, retry, target = self._work, self._file, self.retries.of(unit), self._work.plan.target
        best, retry.rejected = retry.best or Attempt(), None
        if earlier := work.earlier_code(file, unit):
            conventions = earlier.conventions if unit.key in work.outdated(file) else ""
            entry = replace(earlier, kept=True, conventions=conventions)
        else:
            # Other units may lean on its imports, but only the language's own are sure to load.
            imports = (block for block in best.blocks if block.kind == "import")
            safe = (b for b in imports if all(target.is_standard(each.module) for each in target.imported(b.text, "")))
            entry = Entry("failed", (*safe, *stub_blocks(target, file, unit, reason)))
        entry = replace(
            entry, reason=reason, best_attempt=best.code, attempts=retry.asked, unit=unit.name, run=work.run
        )
        work.keep(file, {**work.entries(file), unit.key: entry})

    @property
    def _limit(self) -> int:
        return self.retries.batch_tokens or self._work.plan.sizes.batch_tokens

    def _size(self, unit: Unit) -> int:
        earlier = feedback(self.retries.of(unit).rejected, self._work.plan.sizes.batch_tokens)
        return max(cost(unit), count_tokens(earlier))

    def _try(self, batch: Sequence[Unit]) -> None:
        work, file, first = self._work, self._file, batch[0]
        asked = [self.retries.of(unit).asked for unit in batch]
        earlier = {unit.number: rejected for unit in batch if (rejected := self.retries.of(unit).rejected)}
        is_too_large = False
        try:
            if len(batch) == 1 and cost(first) > self._limit:
                attempts = {first.number: try_parts(work, file, first, self._limit, earlier.get(first.number), asked)}
            else:
                attempts = try_batch(work, file, batch, earlier, asked)
        except ModelError as error:
            attempts = {unit.number: Attempt(problems=(str(error),)) for unit in batch}
            is_too_large = isinstance(error, PromptTooLargeError)
        made_progress = any(attempt.blocks and not attempt.problems for attempt in attempts.values())
        if is_too_large or (not made_progress and any(CUT_OFF in each.problems for each in attempts.values())):
            self.retries.batch_tokens = max(SMALLEST_BATCH, min(self._limit, sum(map(cost, batch)) // 2))
        accepted: dict[str, Entry] = {}
        for unit in batch:
            attempt, retry = attempts[unit.number], self.retries.of(unit)
            retry.asked += 1
            # A unit that a useful reply did not get to has not had its turn.
            retry.tries += not (made_progress and CUT_OFF in attempt.problems)
            if attempt.problems:
                self._reject(unit, attempt)
            else:
                accepted[unit.key], retry.rejected = new_entry(work, file, unit, attempt, retry.asked), None
        work.keep(file, {**work.entries(file), **accepted})

    def _reject(self, unit: Unit, attempt: Attempt) -> None:
        retry = self.retries.of(unit)
        retry.rejected, retry.best = attempt, min(attempt, retry.best or attempt, key=lambda each: each.rank)
        if retry.tries > self._work.job.repairs:
            self.give_up(unit, "; ".join(retry.best.problems[:3]))


def new_entry(work: Workspace, file: FilePlan, unit: Unit, attempt: Attempt, attempts: int) -> Entry:
    return Entry(
        "omitted" if attempt.omitted else "converted",
        attempt.blocks,
        attempt.omitted,
        attempts=attempts,
        conventions=work.conventions(file),
        unit=unit.name,
        run=work.run,
        previous=work.earlier_code(file, unit),
    )


def check_file(work: Workspace, file: FilePlan, is_cycle_whole: bool = True) -> dict[int, list[str]]:
    """What shows only when the units are put together, by unit. Under 0 is what new code for no unit could mend."""
    target, entries = work.plan.target, work.entries(file)
    units = {unit.number: entries[unit.key] for unit in file.units if unit.needs_model}
    converted = {number: entry for number, entry in units.items() if entry.status == "converted"}
    found: defaultdict[int, list[str]] = defaultdict(list)
    helpers: dict[str, Block] = {}
    for number, entry in converted.items():
        problems = [*check_imports(work, file, entry.blocks, () if is_cycle_whole else file.cycle)]
        problems += check_cycles(work, file, entry.blocks) if is_cycle_whole else ()
        for block in (block for block in entry.blocks if block.kind == "function" and not target.overloads):
            other = helpers.setdefault(full_name(block), block)
            if other not in entry.blocks and not re.search(r"\.setter|\.deleter|\b[gs]et ", block.signature):
                problems.append(f"another unit already defines `{block.name}`: use that, or another name")
        found[number] += problems
    assembled = assemble(target, file, entries)
    # A failed unit may be where a name or a test should have come from.
    is_whole = all(unit.kind != "code" or entries[unit.key].status != "failed" for unit in file.units)
    try:
        target.parse(assembled.text)
        for line, name in target.undefined_names(assembled.text) if is_whole else ():
            found[assembled.unit_at(line)].append(f"`{name}` is not defined in the file: import or define it")
    except UnparsableError as error:
        found[assembled.unit_at(error.line)].append(f"in the whole file, it {error}")
    is_new = bool(converted) and all(entry.run == work.run for entry in converted.values())
    if file.is_test and file.is_program and is_whole and is_new and not target.test_mark.search(assembled.text):
        found[max(converted)].append(f"the file has no test that {target.test_library} would collect")
    is_guarded = any(re.search(MAIN_GUARD, unit.text, re.M) for unit in file.units)
    mains = (unit.number for unit in file.units if any(each.target == "main" for each in unit.definitions))
    if is_guarded and (main := next(mains, 0)) in converted and not target.program_mark.search(assembled.text):
        found[main].append(f"the source can be run as a program, and this cannot: {target.program_hint}")
    mendable = {number for number, entry in converted.items() if not (entry.kept and entry.run == work.run)}
    by_unit = {number: found[number] for number in sorted(mendable) if found[number]}
    rest = [problem for number in sorted(found.keys() - mendable) for problem in found[number]]
    return by_unit | ({0: rest} if rest else {})
