"""The conversion agent: plan, then for each wave of files outline, convert and settle, then run the code and report."""

# LangGraph's generics are partly untyped.
# pyright: reportUnknownMemberType=false

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import fields
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

import msgspec
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send
from typing_extensions import TypedDict

from ...kb import InputError
from ...kb.records import Progress, silent
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model
from .job import Job
from .output import exclusive
from .plan.plan import make_plan
from .report.evidence import planned
from .report.results import Conversion
from .run import Run, check_output_folder

if TYPE_CHECKING:
    from ...kb import KnowledgeBase

log = logging.getLogger(__name__)

PARALLEL_FILES = 4
MAX_STEPS = 1_000_000


class Request(TypedDict, total=False):
    """The fields of `Job`."""

    to: str
    output: str
    files: list[str]
    plan_only: bool
    run_code: bool
    test_command: str
    repairs: int
    max_output_tokens: int
    max_total_tokens: int | None
    run_seconds: float


class Outcome(TypedDict):
    result: dict[str, Any]
    """What `convert --json` prints."""


class State(Request, total=False):
    run: str
    job: dict[str, Any]
    wave: int
    result: dict[str, Any]


class Task(TypedDict):
    run: str
    job: dict[str, Any]
    wave: int
    sources: list[str]


Agent = CompiledStateGraph[State, None, Request, Outcome]


class _Steps:
    """The ledger holds the work, so a checkpoint needs only the job and the wave that it has reached."""

    def __init__(
        self, kb: "KnowledgeBase", gateway: Gateway | None, max_prompt_tokens: int, progress: Progress
    ) -> None:
        self.kb, self.gateway, self.progress = kb, gateway, progress
        self.cap = gateway.limit if gateway else max_prompt_tokens
        self.runs: dict[str, Run] = {}
        self.interrupt = threading.Event()
        self.starting = threading.Lock()

    def plan(self, state: State) -> dict[str, Any]:
        names = [field.name for field in fields(Job)]
        given = {name: value for name in names if (value := state.get(name)) is not None}
        # The request is cleared, so that the next one on this thread does not inherit from it.
        return {**dict.fromkeys(names), "job": {"output": "", **given}, "run": uuid4().hex, "wave": 0}

    def after_plan(self, state: State) -> str | list[Send]:
        return "report" if self.gateway is None or _job(state).plan_only else self.next_wave(state)

    def next_wave(self, state: State) -> str | list[Send]:
        if groups := self._wave(state):
            return [_send("outline", state, group) for group in groups]
        return "compile" if _job(state).run_code and not self._run(state).work.asker.stopped else "report"

    def outline(self, state: Task) -> None:
        self._run(state).outline(tuple(state["sources"]))

    def each_file(self, state: State) -> list[Send]:
        return [_send("convert", state, (source,)) for group in self._wave(state) for source in group]

    def convert(self, state: Task) -> None:
        self._run(state).convert(state["sources"][0])

    def settle(self, state: State) -> State:
        for group in self._wave(state):
            self._run(state).settle(group)
        return {"wave": state.get("wave", 0) + 1}

    def compile(self, state: State) -> None:
        self._run(state).compile()

    def each_module(self, state: State) -> str | list[Send]:
        return [_send("propose", state, (source,)) for source in self._run(state).comparable] or "report"

    def propose(self, state: Task) -> None:
        self._run(state).propose(state["sources"][0])

    def compare(self, state: State) -> None:
        self._run(state).compare()

    def report(self, state: State) -> State:
        if self.gateway is None or _job(state).plan_only:
            result = planned(make_plan(self.kb.snapshot(), _job(state), self.cap))
        else:
            result = self._run(state).finish()
            del self.runs[state.get("run", "")]
        return {"result": msgspec.to_builtins(result)}

    def _wave(self, state: State) -> tuple[tuple[str, ...], ...]:
        waves, wave = self._run(state).work.plan.waves, state.get("wave", 0)
        return waves[wave] if wave < len(waves) else ()

    def _run(self, state: State | Task) -> Run:
        with self.starting:
            if (key := state.get("run", "")) not in self.runs:
                assert self.gateway is not None
                self.runs[key] = Run(self.kb, self.gateway, _job(state), self.progress, self.interrupt)
                self.runs[key].catch_up(state.get("wave", 0))
            return self.runs[key]


def conversion_agent(
    kb: "KnowledgeBase",
    model: Model,
    *,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    progress: Progress = silent,
) -> Agent:
    """Invoke it with `{"to": "python", "output": "out"}`. With no model it gives the plan."""
    return _graph(_Steps(kb, Gateway.of(model, max_prompt_tokens), max_prompt_tokens, progress), checkpointer)


def _graph(steps: _Steps, checkpointer: BaseCheckpointSaver[Any] | None) -> Agent:
    graph = StateGraph(State, input_schema=Request, output_schema=Outcome)
    for name in ("plan", "outline", "convert", "settle", "compile", "propose", "compare", "report"):
        graph.add_node(name, getattr(steps, name))
    graph.add_node("outlined", _wait)
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", steps.after_plan, ["outline", "report"])
    graph.add_edge("outline", "outlined")
    graph.add_conditional_edges("outlined", steps.each_file, ["convert"])
    graph.add_edge("convert", "settle")
    graph.add_conditional_edges("settle", steps.next_wave, ["outline", "compile", "report"])
    graph.add_conditional_edges("compile", steps.each_module, ["propose", "report"])
    graph.add_edge("propose", "compare")
    graph.add_edge("compare", "report")
    graph.add_edge("report", END)
    compiled = graph.compile(checkpointer or InMemorySaver(), name="conversion")
    return compiled.with_config(
        configurable={"thread_id": "conversion"}, max_concurrency=PARALLEL_FILES, recursion_limit=MAX_STEPS
    )


def convert_project(
    kb: "KnowledgeBase",
    model: Model,
    job: Job,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    progress: Progress = silent,
) -> Conversion:
    """Runs the agent, with the output folder closed to other conversions meanwhile."""
    writes = model is not None and not job.plan_only
    if writes:
        check_output_folder(job, kb)
    steps = _Steps(kb, Gateway.of(model, max_prompt_tokens), max_prompt_tokens, progress)
    # The graph waits for its threads before it lets Ctrl-C through, so it runs where Ctrl-C does not land.
    with exclusive(job.folder) if writes else nullcontext(), ThreadPoolExecutor(1) as beside:
        running = beside.submit(lambda: _graph(steps, None).invoke(cast(Request, msgspec.to_builtins(job))))
        try:
            return msgspec.convert(running.result()["result"], Conversion)
        except KeyboardInterrupt:
            steps.interrupt.set()
            log.warning("Stopping once the replies under way are saved.")
            raise


def _wait(state: State) -> None:
    """Runs once, when every skeleton of the wave is done."""


def _job(state: State | Task) -> Job:
    try:
        return msgspec.convert(state.get("job"), Job)
    except msgspec.ValidationError as error:
        raise InputError(f"the conversion's request is wrong: {error}") from error


def _send(step: str, state: State, sources: tuple[str, ...]) -> Send:
    place = {"run": state.get("run"), "job": state.get("job"), "wave": state.get("wave")}
    return Send(step, {**place, "sources": list(sources)})
