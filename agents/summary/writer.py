"""The graph that writes one text: condense the notes until they fit, draft, check, and repair once."""

import logging
import operator
import threading
from typing import Annotated, Any, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from ...kb import Snapshot
from ...prompts import render
from ...tools.tokens import count_tokens, fit
from ..model import CapTooSmallError, Gateway, ModelError, ModelUnavailableError, PromptTooLargeError, Usage
from .allowance import REPLY_TOKENS, Allowance
from .cache import ReplyCache
from .material import Assignment, Note, batches, joined
from .review import Review, Reviewer

log = logging.getLogger(__name__)

DEFAULT_JOBS = 4
_SMALLEST_WINDOW = 2_000


class _State(TypedDict):
    allowance: Allowance
    notes: tuple[Note, ...]
    condensed: Annotated[list[Note], operator.add]
    gathered: int
    """How many of `condensed` belong to earlier rounds."""
    draft: NotRequired[str]
    review: NotRequired[Review]


class _Batch(TypedDict):
    allowance: Allowance
    notes: list[Note]


class Writer:
    """Serves many threads, with at most `jobs` requests in flight. Once `stop` is set it sends no more."""

    def __init__(
        self,
        snapshot: Snapshot,
        gateway: Gateway,
        reviewer: Reviewer,
        cache: ReplyCache,
        jobs: int = DEFAULT_JOBS,
        stop: threading.Event | None = None,
    ) -> None:
        self._snapshot = snapshot
        self._gateway = gateway
        self._reviewer = reviewer
        self._cache = cache
        self._limit = gateway.limit
        self._stop = stop or threading.Event()
        self._slots = threading.BoundedSemaphore(jobs)
        self._outage: ModelUnavailableError | None = None
        self._spent: list[Usage] = []

        builder: Any = StateGraph(_State)
        builder.add_node("condense", self._condense)
        builder.add_node("gather", self._gather)
        builder.add_node("draft", self._draft)
        builder.add_node("repair", self._repair)
        for start in (START, "gather"):
            builder.add_conditional_edges(start, self._condense_or_draft, ["condense", "draft"])
        builder.add_edge("condense", "gather")
        builder.add_conditional_edges("draft", _has_faults, {True: "repair", False: END})
        builder.add_edge("repair", END)
        self._graph = builder.compile(name="write", checkpointer=False).with_config(max_concurrency=jobs)

    @property
    def usage(self) -> Usage:
        return sum(self._spent, Usage())

    def write(self, assignment: Assignment) -> Review:
        """If the server has less room than the cap, the notes are cut smaller, and none is left out."""
        while True:
            limit = self._limit
            allowance = Allowance.of(assignment, limit)
            try:
                state = self._graph.invoke({"allowance": allowance, "notes": assignment.notes, "gathered": 0})
            except PromptTooLargeError as error:
                if isinstance(error, CapTooSmallError) or limit // 2 < _SMALLEST_WINDOW:
                    raise
                self._limit = min(self._limit, limit // 2)
            else:
                return state["review"]

    def _condense_or_draft(self, state: _State) -> str | list[Send]:
        allowance = state["allowance"]
        if allowance.holds(state["notes"]):
            return "draft"
        runs = batches(state["notes"], allowance.batch_room)
        return [Send("condense", _Batch(allowance=allowance, notes=run)) for run in runs]

    def _condense(self, state: _Batch) -> dict[str, object]:
        allowance, notes = state["allowance"], state["notes"]
        user = render("summary/batch", notes=joined(notes), words=allowance.note_tokens // 3)
        request = (self._gateway.name, allowance.condense_system, user)
        if (reply := self._cache.get(*request)) is None:
            reply = self._ask(allowance.condense_system, user, allowance.note_tokens)
            self._cache.put(*request, reply=reply)
        note = fit(f"Summary of files from {notes[0].path} on\n{reply}", allowance.note_tokens)
        return {"condensed": [Note.of(notes[0].path, note)]}

    def _gather(self, state: _State) -> dict[str, object]:
        return {"notes": tuple(state["condensed"][state["gathered"] :]), "gathered": len(state["condensed"])}

    def _draft(self, state: _State) -> dict[str, object]:
        allowance = state["allowance"]
        draft = self._ask(allowance.system, allowance.request(self._snapshot, state["notes"]), REPLY_TOKENS)
        return {"draft": draft, "review": self._reviewer.review(draft, allowance.assignment.paths)}

    def _repair(self, state: _State) -> dict[str, object]:
        """The draft is paid for, so it stands, less its faults, if the repair cannot be had."""
        assert "draft" in state and "review" in state
        system, faults = render("summary/repair"), "\n".join(f"- {fault}" for fault in state["review"].faults)
        user = render("summary/faults", draft=state["draft"], faults=fit(faults, REPLY_TOKENS), notes="")
        room = min(self._limit - count_tokens(system + user) - 60, self._limit // 3)
        relevant = sorted(state["notes"], key=lambda note: note.path.rpartition("/")[2] not in faults)
        notes = fit(joined(relevant), room)
        try:
            user = render("summary/faults", draft=state["draft"], faults=fit(faults, REPLY_TOKENS), notes=notes)
            repaired = self._ask(system, user, REPLY_TOKENS)
        except ModelError as error:
            log.warning("a text could not be repaired, so its faults are removed: %s", error)
            return {}
        return {"review": self._reviewer.review(repaired, state["allowance"].assignment.paths)}

    def _ask(self, system: str, user: str, tokens: int) -> str:
        with self._slots:
            if self._stop.is_set():
                raise ModelUnavailableError("interrupted; run this again to go on")
            if self._outage:
                raise ModelUnavailableError(str(self._outage))
            try:
                reply = self._gateway.complete(system, user, max_output_tokens=2 * tokens)
            except ModelUnavailableError as error:
                self._outage = error
                raise
        self._spent.append(reply.usage)
        # What was cut off may end in half a name or half a citation.
        text = (reply.text.rpartition("\n")[0] or reply.text) if reply.cut_off else reply.text
        if not text.strip():
            raise ModelError(f"{self._gateway.name} sent an empty reply; run this again, or try another --model")
        return text.strip()


def _has_faults(state: _State) -> bool:
    return "review" in state and bool(state["review"].faults)
