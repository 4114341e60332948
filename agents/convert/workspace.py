"""What the steps of one run share: the plan, the model, and each file's entries in the ledger."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...kb.records import text_hash
from .asker import Asker
from .job import Job
from .ledger import Entry
from .output import Output
from .plan.plan import FilePlan, Plan
from .targets.target import Block

if TYPE_CHECKING:
    from ...kb import Snapshot


NOTES = "(notes)"


@dataclass(frozen=True)
class Skeleton:
    outlines: dict[str, str] = field(default_factory=dict[str, str])
    """A signature and its contract, by target name. Under `NOTES`, whatever else the model settled."""
    covers: tuple[str, ...] = ()
    """The keys of the units that it was asked for."""


@dataclass
class Workspace:
    job: Job
    plan: Plan
    snapshot: "Snapshot"
    examples: "Snapshot | None"
    output: Output
    asker: Asker
    settled: set[str] = field(default_factory=set[str])
    """Files whose units have all been through this run."""
    _entries: dict[str, Mapping[str, Entry]] = field(default_factory=dict[str, Mapping[str, Entry]])

    def entries(self, file: FilePlan) -> Mapping[str, Entry]:
        """By unit key. The mapping is replaced, never changed, so other threads may read it."""
        if file.source not in self._entries:
            stored = self.output.ledger.get("units", file.target, dict[str, Entry])
            self._entries.setdefault(file.source, stored or {})
        return self._entries[file.source]

    def keep(self, file: FilePlan, entries: Mapping[str, Entry]) -> None:
        self._entries[file.source] = dict(entries)

    def skeleton(self, file: FilePlan) -> Skeleton:
        return self.output.ledger.get("skeleton", file.target, Skeleton) or Skeleton()

    def blocks(self, file: FilePlan) -> Iterator[Block]:
        return (block for entry in self.entries(file).values() if entry.status == "converted" for block in entry.blocks)

    def signatures(self, file: FilePlan) -> dict[str, str]:
        """Of the converted functions that a file can call: its own, and those of the files it uses."""
        return {
            f"{other.target}:{full_name(block)}": block.signature
            for other in (self.plan.project[path] for path in (file.source, *file.uses))
            for block in self.blocks(other)
            if block.kind == "function"
        }

    def stamped(self, file: FilePlan, keys: Iterable[str]) -> dict[str, Entry]:
        """These entries with the signatures that each relies on, so that a later run can tell what a change reaches."""
        by_word: dict[str, dict[str, str]] = {}
        for key, signature in self.signatures(file).items():
            *_, outer, name = re.split(r"[:.]", key)
            is_constructor = name == self.plan.target.constructor_name(outer)
            by_word.setdefault(outer if is_constructor else name, {})[key] = signature

        def stamp(entry: Entry) -> Entry:
            called = {word for block in entry.blocks for word in re.findall(r"(\w+)\(", block.text)}
            return replace(entry, relies_on={k: v for word in sorted(called) for k, v in by_word.get(word, {}).items()})

        return {key: stamp(self.entries(file)[key]) for key in keys}

    def conventions(self, file: FilePlan) -> str:
        chosen = self.plan.conventions
        counterparts = list(filter(None, map(chosen.counterpart, file.external)))
        return text_hash(repr((chosen.rules, counterparts)))[:16]

    @cached_property
    def example_modules(self) -> set[str]:
        """What the target project defines or imports, which converted code may therefore import too."""
        if self.examples is None:
            return set()
        target = self.plan.target
        own = {target.module(path.removeprefix("src/")) for path in self.examples.files if path.endswith(target.suffix)}
        return own | {found.module for found in self.examples.dependencies().external}


def full_name(block: Block) -> str:
    return f"{block.owner}.{block.name}" if block.owner else block.name
