"""The conversion agent: plan, convert each wave of files, compile, compare, and deliver. Each repair is a loop."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, cast
from uuid import uuid4

import msgspec
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Overwrite, Send

from ...kb import InputError, KnowledgeBase
from ...kb.records import Progress, silent
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model
from ..runs import Data, Services, compile_agent, run_stoppable
from .application.templates import NOT_AT_FAULT, convert_template
from .job import MAX_JOBS, Job
from .output import Output, check_output_folder, exclusive
from .plan.plan import Group, make_plan
from .project.delivery import deliver, prepare, write_manifest
from .repair.blueprint import review_page
from .repair.compiler import Compiler
from .repair.mismatches import Behaviour
from .repair.patches import Fault, Patch, propose_patch
from .repair.programs import Programs
from .report.evidence import planned
from .report.results import Conversion
from .state import Outcome, Request, State, Task
from .translate.skeleton import settle_skeleton
from .translate.translation import Retries, Translation
from .workspace import Workspace

Context = Runtime[Services]
Next = str | Sequence[Send]

MAX_STEPS = 1_000_000
ROUNDS_PER_REPAIR = 4
"""A repair that helps is not counted against `--repairs`, but the rounds are bounded all the same."""

Agent = CompiledStateGraph[State, Any, Request, Outcome]


def conversion_agent(
    kb: KnowledgeBase,
    model: Model,
    *,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    progress: Progress = silent,
) -> Agent:
    """Invoke it with `{"to": "python", "output": "out"}`. With no model it gives the plan."""

    def plan(state: State, runtime: Context) -> dict[str, Any]:
        return {**_plan(state, runtime), "cap": max_prompt_tokens}

    graph: Any = StateGraph(State, Services, input_schema=Request, output_schema=Outcome)
    converting = (plan, review, outline, outlined, convert, settle, template, manifest)
    for step in (*converting, mend, keep, stub, collect, compare, start_outside, outside, report):
        graph.add_node(step)
    graph.add_node("compile", compile_)
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", _after_plan, ["review", "outline", "report"])
    graph.add_conditional_edges("review", _after_review, ["review", "report"])
    graph.add_edge("outline", "outlined")
    graph.add_conditional_edges("outlined", _pending_files, ["convert", "settle"])
    graph.add_edge("convert", "settle")
    graph.add_conditional_edges("settle", _after_settle, ["convert", "outline", "template", "manifest", "report"])
    graph.add_edge("template", "manifest")
    graph.add_conditional_edges("manifest", _after_manifest, ["compile", "report"])
    graph.add_conditional_edges("compile", _after_compile, ["mend", "stub", "collect", "start_outside", "report"])
    graph.add_edge("stub", "compile")
    graph.add_edge("mend", "keep")
    graph.add_conditional_edges("keep", _after_keep, ["compile", "compare", "outside"])
    graph.add_edge("collect", "compare")
    graph.add_conditional_edges("compare", _after_compare, ["mend", "start_outside", "report"])
    graph.add_edge("start_outside", "outside")
    graph.add_conditional_edges("outside", _after_outside, ["mend", "report"])
    graph.add_edge("report", END)
    agent = compile_agent(graph, "conversion", kb, Gateway.of(model, max_prompt_tokens), checkpointer)
    hooks = {} if progress is silent else {"progress": progress}
    return agent.with_config(configurable=hooks, max_concurrency=MAX_JOBS, recursion_limit=MAX_STEPS)


def convert_project(
    kb: KnowledgeBase,
    model: Model,
    job: Job,
    max_prompt_tokens: int = DEFAULT_MAX_PROMPT_TOKENS,
    progress: Progress = silent,
) -> Conversion:
    agent = conversion_agent(kb, model, max_prompt_tokens=max_prompt_tokens)
    return msgspec.convert(run_stoppable(agent, msgspec.to_builtins(job), progress)["result"], Conversion)


def _plan(state: State, runtime: Context) -> dict[str, Any]:
    names = [field.name for field in fields(Job)]
    job = {"output": "", **{name: value for name in names if (value := state.get(name)) is not None}}
    start: State = {"job": job, "run": uuid4().hex, "line": 0, "wave": 0}
    if _needs_model(start, runtime):
        work = _work(start, runtime)
        if work.job.run_code and not work.job.blueprint_only:
            _compiler(start, runtime).require()
            _behaviour(start, runtime).require()
            _programs(start, runtime).require()
        prepare(work)
    # The request is cleared, so that the next one on this thread does not inherit from it.
    return {**dict.fromkeys(names), **start, **_start_check("compile"), "retries": Overwrite({})}


def _after_plan(state: State, runtime: Context) -> Next:
    if not _needs_model(state, runtime):
        return "report"
    return "review" if _job(state).blueprint_only else _next_wave(state, runtime)


def review(state: State, runtime: Context) -> State:
    """The model improves one page of the blueprint."""
    return {"line": review_page(_work(state, runtime), state.get("line") or 0, runtime.context.progress)}


def _after_review(state: State) -> Next:
    return "report" if state.get("line") is None else "review"


def outline(state: Task, runtime: Context) -> None:
    """In turn, so that each member of a cycle sees the skeletons before its own."""
    work = _work(state, runtime)
    for file in (work.plan.project[source] for source in state.get("sources", ())):
        settle_skeleton(work, file, Translation(work, file).pending())


def outlined(state: State) -> None:
    """Runs once, when every skeleton of the wave is done."""


def _pending_files(state: State, runtime: Context) -> Next:
    sources = (source for group in _wave(state, runtime) for source in group)
    pending = (source for source in sources if _translation(state, runtime, source).pending())
    retries = state.get("retries", {})
    tasks = [_send("convert", state, sources=[each], retries={each: retries.get(each, {})}) for each in pending]
    return tasks or "settle"


def convert(state: Task, runtime: Context) -> State:
    [source] = state.get("sources", [])
    translation, work = _translation(state, runtime, source), _work(state, runtime)
    translation.convert()
    runtime.context.progress("Converting", sum(map(work.is_converted, work.plan.files)), len(work.plan.files))
    return {"retries": {source: msgspec.to_builtins(translation.retries)}}


def settle(state: State, runtime: Context) -> dict[str, Any]:
    """Checks each file whose units are all there. The wave ends when none has been sent back."""
    work, retries, is_done = _work(state, runtime), dict[str, Data](), True
    for group in _wave(state, runtime):
        translations = {source: _translation(state, runtime, source) for source in group}
        ready = [source for source, each in translations.items() if not each.pending()]
        is_cycle_whole = len(ready) == len(group)
        for source in ready:  # one member that is sent back may be enough to mend the cycle
            translations[source].check(is_cycle_whole)
            is_cycle_whole &= not translations[source].pending()
        for source, each in translations.items():
            is_done &= not each.pending()
            if work.caller.stopped:
                each.give_up_pending()
            retries[source] = msgspec.to_builtins(each.retries)
    if not (is_done or work.caller.stopped):
        return {"retries": retries}
    for source in retries:
        work.write(work.plan.project[source])
    return {"retries": Overwrite({}), "wave": state.get("wave", 0) + 1}


def _after_settle(state: State, runtime: Context) -> Next:
    if _work(state, runtime).caller.stopped:
        return "report"
    return _pending_files(state, runtime) if state.get("retries") else _next_wave(state, runtime)


def _next_wave(state: State, runtime: Context) -> Next:
    tasks = [_send("outline", state, sources=list(group)) for group in _wave(state, runtime)]
    tasks = tasks or [_send("template", state, sources=[each]) for each in _work(state, runtime).plan.templates]
    return tasks or "manifest"


def template(state: Task, runtime: Context) -> None:
    """After the code, so that a template can call it by its new names."""
    convert_template(_work(state, runtime), *state.get("sources", ()))


def manifest(state: State, runtime: Context) -> None:
    """Before any code runs, since the manifest says how it is built and loaded."""
    write_manifest(_work(state, runtime))


def _after_manifest(state: State, runtime: Context) -> Next:
    return "compile" if _job(state).run_code and not _work(state, runtime).caller.stopped else "report"


def compile_(state: State, runtime: Context) -> None:
    runtime.context.progress("Compiling", 0, 1)
    _compiler(state, runtime).result()
    runtime.context.progress("Compiling", 1, 1)


def _after_compile(state: State, runtime: Context) -> Next:
    if _work(state, runtime).caller.stopped:
        return "report"
    if tasks := _repairs(state, runtime, _compiler(state, runtime)):
        return tasks
    if _compiler(state, runtime).has_new_errors():
        return "stub"
    return "collect" if _behaviour(state, runtime).sources else _to_outside(state, runtime)


def stub(state: State, runtime: Context) -> None:
    _compiler(state, runtime).give_up()


def collect(state: State, runtime: Context) -> dict[str, Any]:
    """Records cases, varies them, and asks the model for those that reach what is left."""
    runtime.context.progress("Collecting cases", 0, 1)
    _behaviour(state, runtime).collect()
    runtime.context.progress("Collecting cases", 1, 1)
    return _start_check("compare")


def compare(state: State, runtime: Context) -> None:
    runtime.context.progress("Comparing", 0, 1)
    _behaviour(state, runtime).verdicts()
    runtime.context.progress("Comparing", 1, 1)


def _after_compare(state: State, runtime: Context) -> Next:
    return _repairs(state, runtime, _behaviour(state, runtime)) or _to_outside(state, runtime)


def _to_outside(state: State, runtime: Context) -> Next:
    return "start_outside" if _programs(state, runtime).suite and not _work(state, runtime).caller.stopped else "report"


def start_outside(state: State) -> dict[str, Any]:
    return _start_check("outside")


def outside(state: State, runtime: Context) -> None:
    runtime.context.progress("Comparing from outside", 0, 1)
    _programs(state, runtime).result()
    runtime.context.progress("Comparing from outside", 1, 1)


def _after_outside(state: State, runtime: Context) -> Next:
    return _repairs(state, runtime, _programs(state, runtime)) or "report"


def _start_check(check: str) -> dict[str, Any]:
    return {"check": check, "round": 0, "rejections": {}, "patches": Overwrite([])}


def _repairs(state: State, runtime: Context, check: Compiler | Behaviour | Programs) -> list[Send]:
    work, rejections = _work(state, runtime), state.get("rejections", {})
    if work.caller.stopped or state.get("round", 0) >= ROUNDS_PER_REPAIR * work.job.repairs:
        return []
    given_up = {source for source, each in rejections.items() if len(each) >= work.job.repairs or NOT_AT_FAULT in each}
    faults = check.faults(given_up)
    return [
        _send("mend", state, fault=msgspec.to_builtins(each), rejections={each.source: rejections.get(each.source, [])})
        for each in faults
    ]


def mend(state: Task, runtime: Context) -> State:
    fault = msgspec.convert(state.get("fault"), Fault)
    rejections = state.get("rejections", {})[fault.source]
    patch = propose_patch(_work(state, runtime), fault, rejections, state.get("round", 0))
    return {"patches": [msgspec.to_builtins(patch)]}


def keep(state: State, runtime: Context) -> dict[str, Any]:
    """Tries the round's patches one at a time, each on top of those that were kept."""
    check = {"compile": _compiler, "compare": _behaviour, "outside": _programs}[state.get("check", "")](state, runtime)
    rejections = dict(state.get("rejections", {}))
    for patch in msgspec.convert(state.get("patches"), list[Patch]):
        if reason := check.try_patch(patch):
            rejections[patch.source] = [*rejections.get(patch.source, []), reason]
    return {"patches": Overwrite([]), "rejections": rejections, "round": state.get("round", 0) + 1}


def _after_keep(state: State) -> Next:
    return state.get("check", "compile")


def report(state: State, runtime: Context) -> State:
    services, job = runtime.context, _job(state)
    if _needs_model(state, runtime) and not job.blueprint_only:
        has_run = job.run_code and state.get("wave") == len(_work(state, runtime).plan.waves)
        compiler = _compiler(state, runtime) if has_run else None
        has_compared = state.get("check") != "compile" and _behaviour(state, runtime).sources
        behaviour = _behaviour(state, runtime) if has_compared else None
        programs = _programs(state, runtime) if state.get("check") == "outside" else None
        return {"result": msgspec.to_builtins(deliver(_work(state, runtime), compiler, behaviour, programs))}
    cap = services.gateway.limit if services.gateway else state.get("cap", DEFAULT_MAX_PROMPT_TOKENS)
    plan = make_plan(services.kb.snapshot(), job, cap)
    caller = _work(state, runtime).caller if _needs_model(state, runtime) else None
    if job.blueprint_only and not job.plan_only:
        _lock(job, services)
        plan.draft.save(Output(job.folder), plan.blueprint())
    return {"result": msgspec.to_builtins(planned(plan, job, caller))}


def _needs_model(state: State, runtime: Context) -> bool:
    return runtime.context.gateway is not None and not _job(state).plan_only


def _job(state: State) -> Job:
    try:
        return msgspec.convert(state.get("job"), Job)
    except msgspec.ValidationError as error:
        raise InputError(f"the conversion's request is wrong: {error}") from error


def _lock(job: Job, services: Services) -> Job:
    def hold() -> Job:
        check_output_folder(job, services.kb)
        services.hold(exclusive(job.folder))
        return job

    return services.shared(Job, hold)


def _work(state: State, runtime: Context) -> Workspace:
    services = runtime.context

    def open_workspace() -> Workspace:
        job, gateway = _lock(_job(state), services), cast(Gateway, services.gateway)
        return Workspace(services.kb, gateway, job, state.get("run", ""), services.stop)

    return services.shared(Workspace, open_workspace)


def _compiler(state: State, runtime: Context) -> Compiler:
    return runtime.context.shared(Compiler, lambda: Compiler(_work(state, runtime)))


def _behaviour(state: State, runtime: Context) -> Behaviour:
    return runtime.context.shared(Behaviour, lambda: Behaviour(_work(state, runtime), runtime.context.hold))


def _programs(state: State, runtime: Context) -> Programs:
    return runtime.context.shared(Programs, lambda: Programs(_work(state, runtime)))


def _translation(state: State, runtime: Context, source: str) -> Translation:
    work, retries = _work(state, runtime), msgspec.convert(state.get("retries", {}).get(source, {}), Retries)
    return Translation(work, work.plan.project[source], retries)


def _wave(state: State, runtime: Context) -> tuple[Group, ...]:
    waves, wave = _work(state, runtime).plan.waves, state.get("wave", 0)
    return waves[wave] if wave < len(waves) else ()


def _send(step: str, state: State, **task: object) -> Send:
    return Send(step, {"run": state.get("run"), "job": state.get("job"), "round": state.get("round"), **task})
