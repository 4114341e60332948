"""The documentation agent: components side by side, then the overview that sums them up, then the site."""

from __future__ import annotations

import logging
import operator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NotRequired

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send
from typing_extensions import TypedDict

from ...kb import InputError
from ...kb.records import silent
from ..latest import record_folder
from ..model import DEFAULT_MAX_PROMPT_TOKENS, Gateway, Model, Usage
from ..summary.cache import ReplyCache
from ..summary.writer import DEFAULT_JOBS, Writer
from .contents import Page
from .edition import Edition
from .folder import OutputFolder, sole_writer
from .report import PageResult, Problem
from .run import Mode, Run
from .site.build import build_site, stale_site

if TYPE_CHECKING:
    from ...kb import KnowledgeBase

log = logging.getLogger(__name__)


class DocsInput(TypedDict):
    output: str | Path
    mode: NotRequired[Mode]
    """`plan` and `check` write nothing and call no model."""
    html: NotRequired[bool | None]
    source_url: NotRequired[str | None]
    """This and `html` are remembered by the folder; None leaves them as they were."""
    force: NotRequired[bool]
    """Overwrite pages that a person edited or wrote."""
    rewrite: NotRequired[bool]
    """Ask the model again for text that is still up to date."""


class DocsOutput(TypedDict):
    pages: list[PageResult]
    problems: list[Problem]
    ok: bool
    start: str
    """The file to open first."""
    usage: Usage
    """What was spent; in a plan, what would be."""


class _State(DocsInput, DocsOutput):
    run: Run
    results: Annotated[list[PageResult], operator.add]


class _Task(TypedDict):
    run: Run
    page: Page


def docs_agent(
    kb: KnowledgeBase, model: Model = None, *, max_prompt_tokens: int | None = None, jobs: int = DEFAULT_JOBS
) -> CompiledStateGraph[Any, None, DocsInput, DocsOutput]:
    """A run's `configurable` may hold `progress(stage, done, total)`, and an event `stop` that ends spending."""
    gateway = Gateway.of(model, max_prompt_tokens)

    def survey(state: _State, config: RunnableConfig) -> dict[str, object]:
        folder = OutputFolder(Path(state["output"]), force=state.get("force", False))
        if (html := state.get("html")) is not None:
            folder.manifest.html = html
        if (url := state.get("source_url")) is not None:
            folder.manifest.source_url = url
        edition = Edition(kb.snapshot(), folder)
        if edition.snapshot.rev and not folder.manifest.source_url:
            log.warning("links lead to the working tree, not to %s; --source-url mends that", edition.snapshot.rev)
        if state.get("rewrite") and gateway:
            edition.prose.clear()
        hooks, cache = config.get("configurable", {}), ReplyCache(kb.directory)
        writer = gateway and Writer(edition.snapshot, gateway, edition.reviewer, cache, jobs, hooks.get("stop"))
        limit = gateway.limit if gateway else max_prompt_tokens or DEFAULT_MAX_PROMPT_TOKENS
        return {"run": Run(edition, state.get("mode", "write"), writer, limit, hooks.get("progress", silent))}

    def finish(state: _State) -> dict[str, object]:
        run = state["run"]
        edition, writer = run.edition, run.writer
        order = [page.path for page in edition.contents.pages]
        pages = sorted(state["results"], key=lambda result: order.index(result.path))
        notices: list[Problem] = []
        failures: list[Problem] = []
        if run.mode == "write":
            kept = edition.folder.remove(edition.obsolete)
            notices = [
                Problem(name, "its component is gone, but it was edited by hand, so it is kept") for name in kept
            ]
            failures = build_site(edition, run.progress)
            record_folder(kb.directory, "docs", edition.folder.path)
        elif run.mode == "check":
            failures = [Problem(name, "its component is gone; run `codeken docs`") for name in edition.obsolete]
            failures += stale_site(edition)
        return {
            "pages": pages,
            "problems": [*(problem for page in pages for problem in page.problems), *notices, *failures],
            "ok": not failures and all(page.status != "failed" for page in pages),
            "start": "index.html" if edition.folder.manifest.html else edition.contents.overview.path,
            "usage": sum((page.estimate for page in pages), writer.usage if writer else Usage()),
        }

    builder: Any = StateGraph(_State, input_schema=DocsInput, output_schema=DocsOutput)
    builder.add_node("survey", survey)
    builder.add_node("page", _page)
    builder.add_node("overview", _overview)
    builder.add_node("finish", finish)
    builder.add_edge(START, "survey")
    builder.add_conditional_edges("survey", _each_page, ["page"])
    builder.add_edge("page", "overview")
    builder.add_edge("overview", "finish")
    builder.add_edge("finish", END)
    return _alone_in_folder(builder.compile(name="pages"), kb).with_config(max_concurrency=jobs if gateway else 1)


def _alone_in_folder(steps: Any, kb: KnowledgeBase) -> CompiledStateGraph[Any, None, DocsInput, DocsOutput]:
    """A graph has no `finally`, so the steps run as a subgraph of the one node that holds the folder's lock."""

    def document(state: DocsInput, config: RunnableConfig) -> DocsOutput:
        mode = state.get("mode", "write")
        if mode not in ("write", "plan", "check") or "output" not in state:
            raise InputError("give an output folder, and write, plan or check as the mode")
        with sole_writer(kb.directory, Path(state["output"])) if mode == "write" else nullcontext():
            return steps.invoke(state, config)

    builder: Any = StateGraph(_State, input_schema=DocsInput, output_schema=DocsOutput)
    return builder.add_node("document", document).add_edge(START, "document").compile(name="docs")


def _each_page(state: _State) -> list[Send]:
    contents = state["run"].edition.contents
    return [Send("page", _Task(run=state["run"], page=page)) for page in (*contents.components, contents.risks)]


def _page(state: _Task) -> dict[str, object]:
    return {"results": [state["run"].do(state["page"])]}


def _overview(state: _State) -> dict[str, object]:
    return {"results": [state["run"].do(state["run"].edition.contents.overview)]}
