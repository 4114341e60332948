"""The summary agent: a file, a folder or the project in a few checked paragraphs."""

from __future__ import annotations

from posixpath import commonpath
from typing import TYPE_CHECKING, Any, NotRequired

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from ...kb import InputError
from ...kb.records import Span
from ..citations import Citation, check_citations
from ..model import Gateway, Model, Usage
from .briefing import assign
from .cache import ReplyCache
from .plain import plain_summary
from .review import Reviewer
from .survey import Survey
from .writer import Writer

if TYPE_CHECKING:
    from ...kb import KnowledgeBase


class SummaryInput(TypedDict):
    scope: NotRequired[str | None]
    """A file or a folder; the whole project if left out."""


class SummaryOutput(TypedDict):
    summary: str
    citations: list[Citation]
    problems: list[str]
    """What was removed from the model's text."""
    usage: Usage


class _State(SummaryInput, SummaryOutput):
    survey: Survey
    subject: str
    paths: list[str]


def summary_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None
) -> CompiledStateGraph[Any, None, SummaryInput, SummaryOutput]:
    gateway = Gateway.of(model, max_prompt_tokens)
    cache = ReplyCache(kb.directory)

    def describe(state: _State) -> dict[str, object]:
        snapshot, scope = kb.snapshot(), state.get("scope")
        paths = snapshot.select(scope)
        if not paths:
            raise InputError("the knowledge base has no files; index a folder that has some")
        subject = paths[0] if len(paths) == 1 else commonpath(paths) if scope else ""
        survey, subject = Survey(snapshot), subject or snapshot.name
        summary = plain_summary(survey, subject, paths)
        return {
            "survey": survey,
            "subject": subject,
            "paths": paths,
            "summary": summary,
            "problems": [],
            "usage": Usage(),
        }

    def write(state: _State, config: RunnableConfig) -> dict[str, object]:
        assert gateway is not None
        survey, paths = state["survey"], state["paths"]
        key = (gateway.name, state["subject"], survey.digest(paths))
        reviewer = Reviewer(survey.snapshot)
        # A cached text may also speak of files outside its scope, which can change without it.
        if (cached := cache.get(*key)) and not reviewer.review(cached).faults:
            return {"summary": cached}
        writer = Writer(survey.snapshot, gateway, reviewer, cache, stop=config.get("configurable", {}).get("stop"))
        assignment = assign(survey, "summary/write", state["subject"], paths, gateway.limit, read_all=len(paths) == 1)
        review = writer.write(assignment)
        cache.put(*key, reply=review.text)
        problems = [f"removed {fault}" for fault in review.faults]
        return {"summary": review.text or state["summary"], "problems": problems, "usage": writer.usage}

    def cite(state: _State) -> dict[str, object]:
        snapshot = state["survey"].snapshot
        everything = [Span(path, 1, file.lines) for path, file in snapshot.files.items()]
        citations = check_citations(state["summary"], snapshot, everything).citations
        return {"citations": [citation for citation in citations if citation.verified]}

    builder: Any = StateGraph(_State, input_schema=SummaryInput, output_schema=SummaryOutput)
    builder.add_sequence([describe, write, cite] if gateway else [describe, cite])
    builder.add_edge(START, "describe")
    builder.add_edge("cite", END)
    return builder.compile(name="summary")
