"""Takes one file's units to an end: converted, omitted, or failed after a bounded number of repairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....tools.tokens import count_tokens
from ...model import ModelError, PromptTooLargeError
from ..asker import StoppedError
from ..ledger import Entry
from ..plan.batches import SMALLEST_BATCH, cost, pack
from ..plan.plan import FilePlan
from ..plan.units import Unit
from ..targets.target import Block, UnparsableError
from ..workspace import Workspace, full_name
from .assembly import Assembled, assemble, shown_code, stub_blocks
from .attempts import CUT_OFF, Attempt, feedback, try_batch, try_parts
from .imports import check_cycles, check_imports


class Translation:
    def __init__(self, work: Workspace, file: FilePlan) -> None:
        self.work, self.file, self.target = work, file, work.plan.target
        self.problems: list[str] = []
        """Those of the file as a whole."""
        self.is_edited = False
        self.is_unfinished = False
        """The run stopped first, so the whole file that an earlier run wrote was left in place."""
        self.fresh: set[int] = set()
        self._compiled = False
        self._limit = work.plan.sizes.batch_tokens
        self._tries, self._asked = Counter[int](), Counter[int]()
        self._latest: dict[int, Attempt] = {}
        self._best: dict[int, Attempt] = {}
        self._stored = stored = work.entries(file)
        conventions = work.conventions(file)
        self.entries = {unit.key: self._by_code(unit) for unit in file.units if not unit.needs_model} | {
            unit.key: entry
            for unit in file.units
            if unit.needs_model and (entry := stored.get(unit.key))
            if entry.status != "failed" and entry.conventions == conventions
        }

    def pending(self) -> list[Unit]:
        """Units with no entry, and those from an earlier run that call something whose signature has changed."""
        signatures = self.work.signatures(self.file)
        for unit in self.file.units:
            relied = self.entries[unit.key].relies_on if unit.key in self.entries else {}
            if unit.number not in self.fresh and any(signatures.get(key, old) != old for key, old in relied.items()):
                del self.entries[unit.key]
        return [unit for unit in self.file.units if unit.key not in self.entries]

    def run(self) -> None:
        while True:
            while pending := self.pending():
                for batch in pack(pending, self._limit, self._size):
                    self._try(batch)
                    self.work.keep(self.file, self.entries)
            found = self._check_whole()
            if not found:
                break
            self._send_back(found)
        self.write()

    def repair(self, problems: Mapping[int, Sequence[str]], may_retry: bool) -> None:
        """For what the toolchain found. Without `may_retry` the units fail."""
        self._compiled = True
        for number in problems:
            self._tries[number] = self.work.job.repairs + (not may_retry)
        self._send_back(problems)
        self.run()

    def revise(self, attempts: Mapping[int, Attempt]) -> bool:
        """Puts in new code for some units, unless it fails a check."""
        before = dict(self.entries)
        if not attempts or any(attempt.problems for attempt in attempts.values()):
            return False
        for number, attempt in attempts.items():
            unit = self.file.units[number - 1]
            self._asked[number] = before[unit.key].attempts + 1
            self._accept(unit, attempt)
        if self._check_whole():
            self.restore(before)
        return self.entries != before

    def redo(self, unit: Unit, problem: str, round_: int) -> dict[int, Attempt]:
        earlier = Attempt(problems=(problem,))
        return {unit.number: try_parts(self.work, self.file, unit, self._limit, earlier, ("redo", round_))}

    def restore(self, entries: Mapping[str, Entry]) -> None:
        self.entries = dict(entries)
        self._check_whole()

    def write(self) -> None:
        self.work.keep(self.file, self.entries)
        self.entries |= self.work.stamped(self.file, [self.file.units[number - 1].key for number in self.fresh])
        self.work.keep(self.file, self.entries)
        if self.is_unfinished:
            done = {key: entry for key, entry in self.entries.items() if entry.status != "failed"}
            self.work.output.ledger.put("units", self.file.target, {**self._stored, **done})
        else:
            self.work.output.ledger.put("units", self.file.target, self.entries)
            self.is_edited = not self.work.output.write(self.file.target, self.assembled().text)

    def assembled(self) -> Assembled:
        return assemble(self.target, self.file, self.entries)

    def _accept(self, unit: Unit, attempt: Attempt) -> None:
        status, attempts = "omitted" if attempt.omitted else "converted", self._asked[unit.number]
        conventions = self.work.conventions(self.file)
        self.entries[unit.key] = Entry(status, attempt.blocks, attempt.omitted, "", attempts, conventions)
        self.fresh.add(unit.number)

    def _size(self, unit: Unit) -> int:
        return max(cost(unit), count_tokens(feedback(self._latest.get(unit.number), self.work.plan.sizes.batch_tokens)))

    def _try(self, batch: Sequence[Unit]) -> None:
        first, size = batch[0], sum(map(cost, batch))
        tries = [self._asked[unit.number] for unit in batch]
        try:
            if cost(first) > self._limit:
                earlier = self._latest.get(first.number)
                attempts = {first.number: try_parts(self.work, self.file, first, self._limit, earlier, tries)}
            else:
                attempts = try_batch(self.work, self.file, batch, self._latest, tries)
        except StoppedError as error:
            was_whole = {entry.status for entry in self._stored.values()} in ({"converted"}, {"converted", "omitted"})
            is_there = (self.work.output.folder / self.file.target).exists()
            self.is_unfinished = was_whole and is_there and not self._compiled
            for unit in batch:
                self._fail(unit, f"the run stopped: {error}")
            return
        except ModelError as error:
            attempts = {unit.number: Attempt(problems=(str(error),)) for unit in batch}
            if isinstance(error, PromptTooLargeError):
                self._shrink(size)
        made_progress = any(attempt.blocks and not attempt.problems for attempt in attempts.values())
        if not made_progress and any(CUT_OFF in attempt.problems for attempt in attempts.values()):
            self._shrink(size)
        for unit in batch:
            attempt = attempts[unit.number]
            self._asked[unit.number] += 1
            # A unit that a useful reply did not get to has not had its turn.
            self._tries[unit.number] += not (made_progress and CUT_OFF in attempt.problems)
            if attempt.problems:
                self._reject(unit, attempt)
            else:
                self._accept(unit, attempt)

    def _shrink(self, size: int) -> None:
        self._limit = max(SMALLEST_BATCH, min(self._limit, size // 2))

    def _reject(self, unit: Unit, attempt: Attempt) -> None:
        self.entries.pop(unit.key, None)
        self._latest[unit.number] = attempt
        self._best[unit.number] = min(attempt, self._best.get(unit.number, attempt), key=lambda each: each.rank)
        if self._tries[unit.number] > self.work.job.repairs:
            self._fail(unit, "; ".join(self._best[unit.number].problems[:3]))

    def _fail(self, unit: Unit, reason: str) -> None:
        best = self._best.get(unit.number, Attempt())
        # Other units may lean on its imports, but only the language's own are sure to load.
        imports = [block for block in best.blocks if block.kind == "import" and not self._compiled]
        imports = [
            b for b in imports if all(self.target.is_standard(i.module) for i in self.target.imported(b.text, ""))
        ]
        blocks = (*imports, *stub_blocks(self.target, self.file, unit, reason))
        self.entries[unit.key] = Entry("failed", blocks, reason, best.code, self._asked[unit.number])
        self.fresh.add(unit.number)

    def _send_back(self, problems: Mapping[int, Sequence[str]]) -> None:
        for number, found in problems.items():
            unit = self.file.units[number - 1]
            blocks = self.entries[unit.key].blocks
            self._reject(unit, Attempt(shown_code(self.target, blocks), blocks, problems=tuple(dict.fromkeys(found))))

    def _check_whole(self) -> dict[int, list[str]]:
        """What shows only when the units are put together, by the unit at fault."""
        units = {u.number: self.entries[u.key] for u in self.file.units if u.needs_model}
        converted = {number: entry for number, entry in units.items() if entry.status == "converted"}
        found: defaultdict[int, list[str]] = defaultdict(list)
        helpers: dict[str, Block] = {}
        for number, entry in converted.items():
            for check in (check_imports, check_cycles):
                for problem in check(self.work, self.file, entry.blocks):
                    found[number].append(problem)
            for block in entry.blocks:
                if block.kind == "function" and not self.target.overloads:
                    other = helpers.setdefault(full_name(block), block)
                    if other not in entry.blocks and not re.search(r"\.setter|\.deleter|\b[gs]et ", block.signature):
                        found[number].append(f"another unit already defines `{block.name}`: use that, or another name")
        assembled = self.assembled()
        try:
            self.target.parse(assembled.text)
            # A failed unit may be where a name should have come from.
            is_whole = all(u.kind != "code" or self.entries[u.key].status != "failed" for u in self.file.units)
            for line, name in self.target.undefined_names(assembled.text) if is_whole else ():
                found[assembled.unit_at(line)].append(f"`{name}` is not defined in the file: import or define it")
        except UnparsableError as error:
            found[assembled.unit_at(error.line)].append(f"in the whole file, it {error}")
        self.problems = [problem for number in found.keys() - converted.keys() for problem in found[number]]
        return {number: problems for number, problems in found.items() if number in converted}

    def _by_code(self, unit: Unit) -> Entry:
        if unit.kind == "filler":
            return Entry("omitted", reason=f"it has no meaning in {self.target.title}")
        if unit.kind == "data":
            block = Block("statement", self.target.data(f"{unit.text}\n".partition("\n")[2]), "DATA")
            return Entry("converted", (replace(block, owner=self.target.file_class(self.file.target)),))
        is_comment = unit.text.lstrip().startswith(("#", "//"))
        text = re.sub(r"^[ \t]*(?:#|//) ?", "", unit.text, flags=re.M) if is_comment else unit.text
        return Entry("converted", (Block("comment", self.target.commented(text)),))
