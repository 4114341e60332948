"""How one request's tokens are shared out, and what a writing task will cost."""

import math
from dataclasses import dataclass

from ...kb import Snapshot
from ...prompts import render
from ...tools.tokens import count_tokens, fit
from ..model import CapTooSmallError, Usage
from .material import Note, WritingTask, batches, joined, show_excerpts, size

LEAST_ROOM = 400
REPLY_TOKENS = 1_500
_SUBJECT_TOKENS = 60
_FRAME_TOKENS = 60
"""The tags around the parts of a request, and what the API adds to each message."""


@dataclass(frozen=True)
class Budget:
    task: WritingTask
    system: str
    condense_system: str
    facts: str
    room: int
    """For notes and excerpts in the final request."""
    batch_room: int
    """For notes in a request that condenses them."""

    @classmethod
    def of(cls, task: WritingTask, limit: int) -> "Budget":
        system, condense_system = (
            render(name, subject=fit(task.subject, _SUBJECT_TOKENS), words=task.words)
            for name in (task.prompt, "summary/condense")
        )
        room, batch_room = (limit - count_tokens(text) - _FRAME_TOKENS for text in (system, condense_system))
        if room < LEAST_ROOM:
            # Pages differ in their instructions, and the advice should do for all of them.
            enough = math.ceil((limit - room + LEAST_ROOM + _SUBJECT_TOKENS) / 500) * 500
            raise CapTooSmallError(f"a cap of {limit:,} tokens is too small; raise --max-prompt-tokens to {enough:,}")
        facts = fit(task.facts, room // 5)
        return cls(task, system, condense_system, facts, room - count_tokens(facts), batch_room)

    @property
    def note_tokens(self) -> int:
        """A condensed note is so much shorter than its batch that every round shrinks the whole."""
        return min(900, self.room // 4)

    def holds(self, notes: tuple[Note, ...]) -> bool:
        return size(notes) <= self.room * (0.7 if self.task.excerpts else 1)

    def request(self, snapshot: Snapshot, notes: tuple[Note, ...]) -> str:
        code = show_excerpts(snapshot, self.task.excerpts, self.room - size(notes))
        return render("summary/material", facts=self.facts, notes=joined(notes), code=code)

    def estimate(self, snapshot: Snapshot) -> Usage:
        """With nothing cached, no repair, and replies of the usual length."""
        notes, usage = self.task.notes, Usage(estimated=True)
        while not self.holds(notes):
            runs = batches(notes, self.batch_room)
            read = size(notes) + len(runs) * count_tokens(self.condense_system)
            notes = tuple(Note(run[0].path, "", self.note_tokens) for run in runs)
            usage += Usage(read, size(notes), requests=len(runs))
        unwritten = size([note for note in notes if not note.text])
        read = count_tokens(self.system + self.request(snapshot, notes)) + unwritten
        return usage + Usage(read, REPLY_TOKENS * 2 // 3, requests=1)
