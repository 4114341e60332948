"""The summary agent: a file, a folder or the project in a few checked paragraphs."""

from posixpath import commonpath
from typing import Annotated, Any

from langgraph.channels import EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from ..kb import InputError, KnowledgeBase
from ..kb.records import Span
from .citations import Citation, check_citations
from .model import Gateway, Model, ModelError, Usage
from .model.caller import Completion
from .runs import Data, Services, compile_agent, to_data
from .writing.plain import plain_summary
from .writing.review import Reviewer
from .writing.selection import plan_task
from .writing.survey import Survey
from .writing.writer import SummaryCache, Writer


class SummaryInput(TypedDict, total=False):
    scope: Annotated[str | None, EphemeralValue]
    """A file or a folder; the whole project if left out."""


class SummaryOutput(TypedDict):
    summary: str
    citations: list[Citation]
    problems: list[str]
    """What was removed from the model's text."""
    usage: Usage


class _State(SummaryInput, SummaryOutput):
    subject: str
    paths: list[str]
    spent: Data


def summary_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None
) -> CompiledStateGraph[Any, Any, SummaryInput, SummaryOutput]:
    builder: Any = StateGraph(_State, input_schema=SummaryInput, output_schema=SummaryOutput)
    builder.add_sequence([("describe", _describe), ("write", _write), ("cite", _cite)]).add_edge(START, "describe")
    return compile_agent(builder, "summary", kb, Gateway.of(model, max_prompt_tokens))


def _describe(state: _State, runtime: Runtime[Services]) -> Data:
    survey, scope = _survey(runtime.context), state.get("scope")
    paths = survey.snapshot.select(scope)
    if not paths:
        raise InputError("the knowledge base has no files; index a folder that has some")
    subject = (paths[0] if len(paths) == 1 else commonpath(paths) if scope else "") or survey.snapshot.name
    summary = plain_summary(survey, subject, paths)
    return {"subject": subject, "paths": paths, "summary": summary, "problems": [], "spent": {}}


def _write(state: _State, runtime: Runtime[Services]) -> Data:
    services, subject, paths = runtime.context, state["subject"], state["paths"]
    if (gateway := services.gateway) is None:
        return {}
    survey, cache = _survey(services), SummaryCache(services.kb.directory)
    key, reviewer = cache.key(gateway.name, subject, survey.digest(paths)), Reviewer(survey.snapshot)
    # A cached text may also speak of files outside its scope, which can change without it.
    if (cached := cache.get(key)) and not reviewer.review(cached.text).faults:
        return {"summary": cached.text}
    task = plan_task(survey, "summary/write", subject, paths, gateway.limit, read_all=len(paths) == 1)
    written = Writer(services, gateway, survey.snapshot, reviewer).write(task)
    if written.review is None:
        raise ModelError(written.failure)
    cache.put(key, Completion(written.review.text))
    problems = [f"removed {fault}" for fault in written.review.faults]
    return {"summary": written.review.text or state["summary"], "problems": problems, "spent": to_data(written.usage)}


def _cite(state: _State, runtime: Runtime[Services]) -> Data:
    snapshot = _survey(runtime.context).snapshot
    everything = [Span(path, 1, file.lines) for path, file in snapshot.files.items()]
    citations = check_citations(state["summary"], snapshot, everything).citations
    return {"citations": [citation for citation in citations if citation.verified], "usage": Usage(**state["spent"])}


def _survey(services: Services) -> Survey:
    return services.shared(Survey, lambda: Survey(services.kb.snapshot()))
