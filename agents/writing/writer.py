"""The graph that writes one text: condense the notes until they fit, draft, check, and repair once."""

import logging
import operator
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send
from typing_extensions import TypedDict

from ...kb import Snapshot
from ...kb.records import text_hash
from ...prompts import render
from ...tools.tokens import count_tokens, fit
from ..model import CapTooSmallError, Gateway, ModelError, PromptTooLargeError, StoppedError, Usage
from ..model.caller import Caller, Completion
from ..runs import Data, Services, from_data, to_data
from .budget import REPLY_TOKENS, Budget
from .material import Note, WritingTask, batches, joined
from .review import Review, Reviewer

log = logging.getLogger(__name__)

DEFAULT_JOBS = 4
MAX_REPAIRS = 1
_SMALLEST_WINDOW = 2_000


class SummaryCache:
    """Replies kept by a hash of what was asked, so that the same material is never paid for twice."""

    def __init__(self, kb_directory: Path) -> None:
        self._folder = kb_directory / "summaries"

    @staticmethod
    def key(*request: str) -> str:
        return text_hash("\0".join(request))[:32]

    def get(self, key: str) -> Completion | None:
        try:
            text = (self._folder / f"{key}.md").read_text("utf-8")
        except (OSError, UnicodeDecodeError):
            return None
        return Completion(text) if text else None

    def put(self, key: str, completion: Completion) -> None:
        draft = self._folder / f"{uuid4().hex}.tmp"
        try:
            self._folder.mkdir(exist_ok=True)
            draft.write_text(_whole_lines(completion), "utf-8", "replace")
            draft.replace(self._folder / f"{key}.md")
        except OSError as error:
            log.warning("a summary could not be cached in %s: %s", self._folder, error.strerror)


@dataclass(frozen=True)
class Written:
    review: Review | None
    """None if no text could be had, for the reason in `failure`."""
    failure: str
    usage: Usage


@dataclass(init=False, eq=False)
class Writer:
    """The services of the writing graph. One serves all the texts of a run, with `jobs` requests at a time."""

    snapshot: Snapshot
    reviewer: Reviewer
    model: str
    limit: int
    """The size of a request. It is halved when the server finds one too large."""

    def __init__(
        self, services: Services, gateway: Gateway, snapshot: Snapshot, reviewer: Reviewer, jobs: int = DEFAULT_JOBS
    ) -> None:
        self.snapshot = snapshot
        self.reviewer = reviewer
        self.model = gateway.name
        self.limit = gateway.limit
        self._caller = Caller(gateway, SummaryCache(services.kb.directory), stop=services.stop, jobs=jobs)
        self._jobs = gateway.parallel(jobs)
        self._counted = Usage()
        self._counting = threading.Lock()

    def write(self, task: WritingTask) -> Written:
        """Called from a node, it runs as a subgraph, so a checkpointer keeps each reply."""
        state = _GRAPH.invoke({"task": to_data(task)}, {"max_concurrency": self._jobs}, context=self)
        review = from_data(Review, state["review"]) if "review" in state else None
        return Written(review, state.get("failure", ""), sum((Usage(**each) for each in state["usage"]), Usage()))

    def ask(self, system: str, user: str, tokens: int, *, cached: bool = False) -> str:
        key = SummaryCache.key(self.model, system, user) if cached else None
        if text := _whole_lines(self._caller.complete(system, user, 2 * tokens, key=key)):
            return text
        raise ModelError(f"{self.model} sent an empty reply; run this again, or try another --model")

    def halve_limit(self, limit: int, error: Exception) -> bool:
        """Whether the error means that smaller requests may succeed."""
        if isinstance(error, CapTooSmallError):
            raise error
        if not isinstance(error, PromptTooLargeError) or limit // 2 < _SMALLEST_WINDOW:
            return False
        self.limit = min(self.limit, limit // 2)
        return True

    def new_usage(self) -> list[Data]:
        """What was spent since the last time of asking. Each node adds that to its state, so the sum is exact."""
        with self._counting:
            before, self._counted = self._counted, self._caller.usage
            return [to_data(self._counted - before)]


class _State(TypedDict, total=False):
    task: Data
    limit: int
    notes: list[Data]
    condensed: Annotated[list[Data], operator.add]
    """For each batch of each round: its `note`, or a `failure`, or neither if it must be cut smaller."""
    gathered: int
    """How many of `condensed` belong to earlier rounds."""
    draft: str
    review: Data
    repairs: int
    failure: str
    usage: Annotated[list[Data], operator.add]


class _Batch(TypedDict):
    limit: int
    path: str
    system: str
    user: str
    tokens: int


def _start(state: Data, runtime: Runtime[Writer]) -> Data:
    """Also where the graph returns to after an overflow: the notes are cut smaller, and none is left out."""
    limit = min(runtime.context.limit, state["limit"] // 2) if "limit" in state else runtime.context.limit
    return {"limit": limit, "notes": state["task"]["notes"], "gathered": len(state["condensed"])}


def _divide(state: Data) -> Command[Literal["condense", "draft"]]:
    budget, notes = _budget(state), _notes(state)
    if budget.holds(notes):
        return Command(goto="draft")

    def batch(run: list[Note]) -> _Batch:
        user = render("summary/batch", notes=joined(run), words=budget.note_tokens // 3)
        return _Batch(
            limit=state["limit"], path=run[0].path, system=budget.condense_system, user=user, tokens=budget.note_tokens
        )

    return Command(goto=[Send("condense", batch(run)) for run in batches(notes, budget.batch_room)])


def _condense(state: _Batch, runtime: Runtime[Writer]) -> Data:
    writer, outcome = runtime.context, Data()
    try:
        if state["limit"] <= writer.limit:
            reply = writer.ask(state["system"], state["user"], state["tokens"], cached=True)
            text = fit(f"Summary of files from {state['path']} on\n{reply}", state["tokens"])
            outcome = {"note": to_data(Note.of(state["path"], text))}
    except (ModelError, StoppedError) as error:
        outcome = {} if writer.halve_limit(state["limit"], error) else {"failure": str(error)}
    return {"condensed": [outcome], "usage": writer.new_usage()}


def _gather(state: Data) -> Command[Literal["start", "divide", "__end__"]]:
    outcomes = state["condensed"][state["gathered"] :]
    if failures := [each["failure"] for each in outcomes if "failure" in each]:
        return Command(update={"failure": failures[0]}, goto="__end__")
    if not all(outcomes):
        return Command(goto="start")
    notes = [each["note"] for each in outcomes]
    return Command(update={"notes": notes, "gathered": len(state["condensed"])}, goto="divide")


def _draft(state: Data, runtime: Runtime[Writer]) -> Command[Literal["start", "check", "__end__"]]:
    writer, budget = runtime.context, _budget(state)
    try:
        draft = writer.ask(budget.system, budget.request(writer.snapshot, _notes(state)), REPLY_TOKENS)
    except (ModelError, StoppedError) as error:
        if writer.halve_limit(state["limit"], error):
            return Command(goto="start")
        return Command(update={"failure": str(error), "usage": writer.new_usage()}, goto="__end__")
    return Command(update={"draft": draft, "usage": writer.new_usage()}, goto="check")


def _check(state: Data, runtime: Runtime[Writer]) -> Command[Literal["repair", "__end__"]]:
    review = runtime.context.reviewer.review(state["draft"], state["task"]["paths"])
    may_repair = review.faults and state.get("repairs", 0) < MAX_REPAIRS
    return Command(update={"review": to_data(review)}, goto="repair" if may_repair else "__end__")


def _repair(state: Data, runtime: Runtime[Writer]) -> Data:
    """If no repair can be had, the draft is kept without its faults, since it is paid for."""
    writer, draft = runtime.context, state["draft"]
    faults = fit("\n".join(f"- {fault}" for fault in from_data(Review, state["review"]).faults), REPLY_TOKENS)
    system, user = render("summary/repair"), render("summary/faults", draft=draft, faults=faults, notes="")
    room = min(writer.limit - count_tokens(system + user) - 60, writer.limit // 3)
    relevant = sorted(_notes(state), key=lambda note: note.path.rpartition("/")[2] not in faults)
    try:
        user = render("summary/faults", draft=draft, faults=faults, notes=fit(joined(relevant), room))
        draft = writer.ask(system, user, REPLY_TOKENS)
    except (ModelError, StoppedError) as error:
        log.warning("a text could not be repaired, so its faults are removed: %s", error)
    return {"draft": draft, "repairs": state.get("repairs", 0) + 1, "usage": writer.new_usage()}


def _budget(state: Data) -> Budget:
    return Budget.of(from_data(WritingTask, state["task"]), state["limit"])


def _notes(state: Data) -> tuple[Note, ...]:
    return tuple(Note(**note) for note in state["notes"])


def _whole_lines(completion: Completion) -> str:
    """A reply that was cut off may end in half a name or half a citation."""
    text = completion.text
    return ((text.rpartition("\n")[0] or text) if completion.cut_off else text).strip()


def _build() -> Any:
    builder: Any = StateGraph(_State)
    for node in (_start, _divide, _condense, _gather, _draft, _check, _repair):
        builder.add_node(node.__name__.lstrip("_"), node)
    builder.add_edge(START, "start").add_edge("start", "divide").add_edge("condense", "gather")
    return builder.add_edge("repair", "check").compile(name="write")


_GRAPH = _build()
