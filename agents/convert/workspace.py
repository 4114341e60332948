"""What the steps of one run share: the plan, the model, and each unit's entry in the ledger."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...kb import KnowledgeBase, Snapshot
from ...kb.records import text_hash
from ...tools.tokens import count_tokens, fit
from ..model import Gateway
from ..model.caller import Caller, Completion
from .assembly import Assembled, assemble, formatted
from .job import Job
from .ledger import Entry, Replies
from .output import Output
from .plan.estimate import MAX_CONTEXT_TOKENS
from .plan.plan import FilePlan, make_plan
from .plan.runtime import Runtime, choose_runtime
from .plan.units import Unit
from .secrecy import Secrets
from .sources.source import bare_name
from .targets.target import Block

NOTES = "(notes)"

Entries = Mapping[str, Entry]
"""A file's, by unit key."""


@dataclass(frozen=True)
class Skeleton:
    outlines: dict[str, str] = field(default_factory=dict[str, str])
    """A signature and its contract, by target name. Under `NOTES`, whatever else the model settled."""
    covers: tuple[str, ...] = ()
    """The keys of the units that it was asked for."""


class Workspace:
    """All that it holds can be read again from the source and the ledger, so a resumed run just opens another."""

    def __init__(self, kb: KnowledgeBase, gateway: Gateway, job: Job, run: str, stop: threading.Event) -> None:
        self.kb, self.job, self.run = kb, job, run
        self.snapshot = kb.snapshot()
        self.plan = make_plan(self.snapshot, job, gateway.limit)
        self.output = Output(job.folder)
        self.caller = Caller(
            gateway, Replies(self.output.ledger), stop=stop, jobs=job.jobs, max_total_tokens=job.max_total_tokens
        )
        self._entries: dict[str, Entries] = {}
        self._texts: dict[str, tuple[Entries, Assembled]] = {}

    def ask(
        self, system: str, task: str, context: Callable[[int], str], output_tokens: int, attempt: object
    ) -> Completion:
        """`context` fills the room that the task leaves. `attempt` tells repeats of one task apart.

        The caller conceals what a program printed, in which a secret may be cut short.
        """
        task = self.snapshot.conceal(task, only_whole=True)
        task_tokens = count_tokens(task) + 4

        def user(room: int) -> str:
            shown = context(room := min(room - task_tokens, MAX_CONTEXT_TOKENS))
            concealed = self.snapshot.conceal(shown, only_whole=True)
            return f"{shown if concealed == shown else fit(concealed, max(room, 0))}\n\n{task}".lstrip()

        key = text_hash(repr((self.caller.gateway.name, system, task, attempt)))
        return self.caller.complete(system, user, output_tokens, key=key)

    @cached_property
    def files(self) -> list[FilePlan]:
        """Every converted file of the output folder: this run's, then those that only earlier runs wrote."""
        written, project = set(self.output.ledger.keys("units")), self.plan.project
        earlier = (source for source, path in project.targets.items() if path in written)
        return [*self.plan.files, *(project[source] for source in earlier if source not in self.plan.chosen)]

    def entries(self, file: FilePlan) -> Entries:
        """The mapping is replaced, never changed, so other threads may read it."""
        if file.source not in self._entries:
            stored = self.output.ledger.get("units", file.target, dict[str, Entry]) or {}
            copied = {unit.key: self._copied(file, unit) for unit in file.units if not unit.needs_model}
            self._entries.setdefault(file.source, _matched(file, stored) | copied)
        return self._entries[file.source]

    def keep(self, file: FilePlan, entries: Entries, save: bool = True) -> None:
        self._entries[file.source] = entries
        if save:
            self.output.ledger.put("units", file.target, entries)

    def is_converted(self, file: FilePlan) -> bool:
        return all(unit.key in self.entries(file) for unit in file.units)

    def outdated(self, file: FilePlan) -> set[str]:
        """The keys of units whose text, rules or mappings have changed, or the signature of something they call."""
        entries, conventions, signatures = self.entries(file), self.conventions(file), self._signatures(file)
        return {
            unit.key
            for unit in file.units
            if unit.needs_model and (entry := entries.get(unit.key)) and entry.status != "failed"
            if entry.kept or entry.run != self.run
            if entry.conventions != conventions
            or any(signatures.get(k, old) != old for k, old in entry.relies_on.items())
        }

    def earlier_code(self, file: FilePlan, unit: Unit) -> Entry | None:
        """What an earlier run made of a unit, which only better code may replace."""
        entry = self.entries(file).get(unit.key)
        if entry is None or entry.status == "failed":
            return None
        return replace(entry, previous=None) if entry.kept or entry.run != self.run else entry.previous

    def text(self, file: FilePlan) -> Assembled:
        """The file as it is delivered, with the secrets' values back in it."""
        entries = self.entries(file)
        if file.source not in self._texts or self._texts[file.source][0] != entries:
            command = self.plan.target.formatter(file.target, self.examples.root if self.examples else None)
            assembled = assemble(self.plan.target, file, entries)
            sorter = self.plan.target.import_sorter(self.plan.distributions & set(re.findall(r"\w+", assembled.text)))
            revealed = replace(assembled, text=self.snapshot.reveal(assembled.text))
            self._texts[file.source] = entries, formatted(revealed, sorter, command)
        return self._texts[file.source][1]

    def texts(self) -> dict[str, bytes]:
        """This run's files as they now stand, but for those that a person has edited."""
        ours = (file for file in self.plan.files if not self.output.is_edited(file.target))
        return {path: text.encode() for file in ours for path, text in self._with_runtime(file).items()}

    def write(self, file: FilePlan) -> None:
        """Also records the signatures that new code relies on, so that a later run can tell what a change reaches."""
        by_word: dict[str, dict[str, str]] = {}
        for key, signature in self._signatures(file).items():
            *_, outer, name = re.split(r"[:.]", key)
            is_constructor = name == self.plan.target.constructor_name(outer)
            by_word.setdefault(outer if is_constructor else name, {})[key] = signature

        def stamped(entry: Entry) -> Entry:
            called = {word for block in entry.blocks for word in re.findall(r"(\w+)\(", block.text)}
            relies_on = {key: value for word in sorted(called) for key, value in by_word.get(word, {}).items()}
            return replace(entry, relies_on=relies_on) if entry.run == self.run and not entry.kept else entry

        self.keep(file, {key: stamped(entry) for key, entry in self.entries(file).items()})
        for path, text in self._with_runtime(file).items():
            self.output.write(path, text)

    def skeleton(self, file: FilePlan) -> Skeleton:
        return self.output.ledger.get("skeleton", file.target, Skeleton) or Skeleton()

    def blocks(self, file: FilePlan) -> Iterator[Block]:
        converted = (entry for entry in self.entries(file).values() if entry.status == "converted")
        return (block for entry in converted for block in entry.blocks if block.kind != "doc")

    def conventions(self, file: FilePlan) -> str:
        chosen = self.plan.conventions
        counterparts = list(filter(None, map(chosen.counterpart, file.external)))
        return text_hash(repr((chosen.rules, counterparts)))[:16]

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.snapshot)

    @cached_property
    def runtime(self) -> Runtime | None:
        taken = {entry.target for entry in self.plan.draft.files.values()}
        return choose_runtime(self.snapshot, self.plan.target, self.plan.project.targets, taken)

    @cached_property
    def examples(self) -> Snapshot | None:
        """The project whose conventions to follow."""
        is_indexed = any(each.is_target and not each.rev for each in self.kb.snapshots())
        return self.kb.at(target=True, rev=None).snapshot() if is_indexed and not self.snapshot.is_target else None

    @cached_property
    def own_example_modules(self) -> set[str]:
        """What the target project defines."""
        target = self.plan.target
        paths = (path for path in (self.examples.files if self.examples else ()) if path.endswith(target.suffix))
        return {target.module(each) for path in paths for each in (path, path.removeprefix("src/"))}

    @cached_property
    def example_modules(self) -> set[str]:
        """What the target project defines or imports, which converted code may therefore import too."""
        imported = self.examples.dependencies().external if self.examples else ()
        return self.own_example_modules | {found.module for found in imported}

    def _with_runtime(self, file: FilePlan) -> dict[str, str]:
        texts, runtime = {file.target: self.text(file).text}, self.runtime
        is_used = runtime and re.search(rf"\b{runtime.module.rpartition('.')[2]}\b", texts[file.target])
        if runtime and is_used and not self.output.is_edited(runtime.path):
            texts[runtime.path] = runtime.text
        return texts

    def _signatures(self, file: FilePlan) -> dict[str, str]:
        """Of the converted functions that a file can call: its own, and those of the files it uses."""
        return {
            f"{other.target}:{full_name(block)}": block.signature
            for other in (self.plan.project[path] for path in (file.source, *file.uses))
            for block in self.blocks(other)
            if block.kind == "function"
        }

    def _copied(self, file: FilePlan, unit: Unit) -> Entry:
        """A unit that needs no model."""
        target = self.plan.target
        if unit.kind == "filler":
            return Entry("omitted", reason=f"it has no meaning in {target.title}")
        if unit.kind == "data":
            data = target.data(f"{unit.text}\n".partition("\n")[2])
            return Entry("converted", (Block("statement", data, "DATA", target.file_class(file.target)),))
        # Of namesakes, the one that follows the documentation is the one that it describes.
        functions = (each for each in file.definitions if each.kind in ("function", "accessor"))
        nearest = sorted(functions, key=lambda each: (each.symbol.start_line < unit.start_line, each.symbol.start_line))
        places = {bare_name(each.symbol): (each.target, each.owner) for each in reversed(nearest)}
        if sections := file.source_language.documentation(unit.text, list(places)):
            return Entry("converted", tuple(Block("doc", s.text, *places.get(s.about, ("", ""))) for s in sections))
        is_comment = unit.text.lstrip().startswith(("#", "//"))
        text = re.sub(r"^[ \t]*(?:#|//) ?", "", unit.text, flags=re.M) if is_comment else unit.text
        return Entry("converted", (Block("comment", target.commented(text)),))


def full_name(block: Block) -> str:
    return f"{block.owner}.{block.name}" if block.owner else block.name


def _matched(file: FilePlan, stored: Entries) -> dict[str, Entry]:
    """The stored entries of a file's units. One whose source has changed gets its old code, marked as out of date."""
    entries = {unit.key: stored[unit.key] for unit in file.units if unit.key in stored}
    left = [entry for key, entry in stored.items() if key not in entries and entry.status == "converted"]
    for unit in file.units:
        if unit.needs_model and unit.key not in entries and (found := next(_versions_of(unit, left), None)):
            left.remove(found)
            entries[unit.key] = replace(found, conventions="", run="")
    return entries


def _versions_of(unit: Unit, entries: Iterable[Entry]) -> Iterator[Entry]:
    names = {each.full_target for each in unit.definitions}
    for entry in entries:
        code = [block for block in entry.blocks if block.kind in ("function", "type", "header", "statement")]
        if code and (entry.unit == unit.name or names & set(map(full_name, code))):
            yield entry
        elif code and not (entry.unit or names) and all(block.kind == "statement" for block in code):
            yield entry  # top-level code, from a ledger that did not name its units
